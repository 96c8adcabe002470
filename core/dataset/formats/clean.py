"""The clean file: the input again, with corrected labels and without the excluded images."""

import re
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.formats.detect import read_table
from core.dataset.formats.table import Edits, Table, unique_names
from core.dataset.formats.writers import WRITERS
from core.dataset.labels.numbers import PLAIN_NUMBER, decimal_mark, split_unit
from core.dataset.labels.spelling import is_blank
from core.dataset.source import Source
from core.errors import AuditError


def write_clean(
    out: BinaryIO,
    suffix: str,
    table: pd.DataFrame,
    labels: pd.Series,
    changed: NDArray[np.bool_],
    excluded: NDArray[np.bool_],
    source: Source,
) -> None:
    """Patch a copy of the input where the export has its format; otherwise write the table afresh.

    Votes are what people said, so they are never edited: their clean file has one label for each image.
    """
    column = source.label_column or ""
    if column not in table:
        column = unique_names([*table.columns, "label"])[-1]
        table = table.assign(**{column: labels})
    dropped = frozenset(np.flatnonzero(excluded).tolist())
    edits = Edits(column, _styled(labels[changed], table[column], source), dropped)
    original = _original(suffix, source) if column == source.label_column else None
    if original and original.rewrite:
        if original.cells.shape != table.shape or (original.cells.to_numpy() != table.to_numpy()).any():
            raise AuditError(f"{source.labels} has changed since it was read. Export again.")
        try:
            original.rewrite(edits, out)
        except UnicodeEncodeError as error:
            message = f"A new label can't be written in {error.encoding}. Save the label file as UTF-8."
            raise AuditError(message) from None
    elif suffix in WRITERS:
        WRITERS[suffix](_edited(table, edits, typed=suffix not in (".csv", ".tsv")), out)
    else:
        raise AuditError("This clean file can't have the input's format. End its name with .csv instead.")


def _original(suffix: str, source: Source) -> Table | None:
    path = source.labels
    if path is None or not path.is_file() or path.suffix.lower() != suffix:
        return None
    return None if source.votes == "rows" or source.label_pattern else read_table(path, source)


def _styled(labels: pd.Series, column: pd.Series, source: Source) -> dict[int, str]:
    """New numbers take the column's unit and decimal mark, and the padding of the cells that they replace."""
    counts = column.str.strip().value_counts()
    parts = [split_unit(text) for text in counts.index[:1000] if not is_blank(text)]
    found = pd.DataFrame([part for part in parts if part], columns=["before", "number", "after"], dtype="str")
    units = found.value_counts(["before", "after"])
    before, after = units.index[0] if len(units) and 2 * units.iloc[0] > len(parts) else ("", "")
    comma = found["number"].str.contains(",").any() and decimal_mark(found["number"], source.decimal) == ","
    # Among 0, 1+ and 2+, the 0 is a label as it stands.
    is_number = labels.str.fullmatch(PLAIN_NUMBER) & ~(labels.isin(counts.index) & bool(before or after))
    numbers = labels[is_number]
    styled = [
        before + _padded_like(old, new).replace(".", "," if comma else ".") + after
        for old, new in zip(column[numbers.index].tolist(), numbers.tolist(), strict=True)
    ]
    return dict(zip([*labels.index, *numbers.index], [*labels.tolist(), *styled], strict=True))


def _padded_like(old: str, number: str) -> str:
    """`3` is `03` in place of `01`, and `3.00` in place of `1.50`."""
    whole, _, fraction = number.partition(".")
    if re.fullmatch(r"0\d+", old := old.strip()):
        whole = whole.zfill(len(old))
    if padded := re.fullmatch(r"-?\d+[.,](\d{0,5}0|\d{1,2})", old):
        fraction = fraction.ljust(len(padded[1]), "0")
    return f"{whole}.{fraction}" if fraction else whole


def _edited(table: pd.DataFrame, edits: Edits, typed: bool) -> pd.DataFrame:
    """In a format that has types, numeric labels are stored as numbers, as a training script wants them."""
    labels = table[edits.column].copy()
    labels.iloc[list(edits.labels)] = list(edits.labels.values())
    if typed and labels.str.fullmatch(f"(?:{PLAIN_NUMBER})?").all():
        labels = labels.mask(labels == "").astype(float).convert_dtypes()
    return table.assign(**{edits.column: labels}).drop(index=list(edits.dropped))
