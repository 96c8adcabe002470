"""The clean file: the input again, with corrected labels and without the excluded images."""

from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.formats.detect import read_table
from core.dataset.formats.table import Edits, Table, unique_names
from core.dataset.formats.writers import WRITERS
from core.dataset.numbers import PLAIN_NUMBER, dressed_like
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
    edits = Edits(
        column,
        _in_her_style(table[column], labels[changed], source),
        frozenset(np.flatnonzero(excluded).tolist()),
    )
    original = _original(suffix, source) if column == source.label_column else None
    if original and original.rewrite:
        if original.cells.shape != table.shape or (original.cells.to_numpy() != table.to_numpy()).any():
            raise AuditError(
                f"{source.labels} has changed since it was read. Run the audit again, then export."
            )
        try:
            original.rewrite(edits, out)
        except UnicodeEncodeError as error:
            raise AuditError(
                f"A new label can't be written in the file's encoding, {error.encoding}. Save the label file as UTF-8."
            ) from None
    elif suffix in WRITERS:
        WRITERS[suffix](_edited(table, edits, typed=suffix not in (".csv", ".tsv")), out)
    else:
        raise AuditError(
            f"This clean file can't be written as {suffix or 'that'}. End its name with .csv instead."
        )


def _original(suffix: str, source: Source) -> Table | None:
    path = source.labels
    if path is None or not path.is_file() or path.suffix.lower() != suffix:
        return None
    return None if source.votes == "rows" or source.label_pattern else read_table(path, source)


def _in_her_style(column: pd.Series, labels: pd.Series, source: Source) -> dict[int, str]:
    """New numbers take the decimal mark, padding and unit of the ones they replace."""
    with_comma, with_point = (column.str.contains(rf"^[^(\[]*\d[{mark}]\d").sum() for mark in ",.")
    comma = source.decimal == "comma" or (
        source.decimal is None
        and with_comma > with_point
        and column.str.contains(r",(?:\d{1,2}|\d{4,})\b").any()
    )
    is_number = labels.str.fullmatch(PLAIN_NUMBER) & (not source.order)
    return {
        row: dressed_like(old, new, bool(comma)) if number else new
        for row, old, new, number in zip(
            labels.index.tolist(),
            column[labels.index].tolist(),
            labels.tolist(),
            is_number.tolist(),
            strict=True,
        )
    }


def _edited(table: pd.DataFrame, edits: Edits, typed: bool) -> pd.DataFrame:
    """In a format that has types, numeric labels are stored as numbers, which is how a training script wants them."""
    labels = table[edits.column].copy()
    labels.iloc[list(edits.labels)] = list(edits.labels.values())
    if typed and labels.str.fullmatch(f"(?:{PLAIN_NUMBER})?").all():
        labels = labels.mask(labels == "").astype(float).convert_dtypes()
    return table.assign(**{edits.column: labels}).drop(index=list(edits.dropped))
