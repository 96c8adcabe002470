"""The clean file: the input again, with corrected labels and without the excluded images."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from core.dataset.formats.detect import read_table
from core.dataset.formats.frame import edited_frame
from core.dataset.formats.parquet import shards_of
from core.dataset.formats.table import Edits, Table, sample_of, unique_names
from core.dataset.formats.writers import WRITERS
from core.dataset.labels.numbers import PLAIN_NUMBER, decimal_mark, split_unit
from core.dataset.labels.spelling import as_number, is_blank
from core.dataset.labels.units import unit_of
from core.dataset.paths.patterns import columns_in
from core.dataset.source import Source
from core.errors import AuditError

_JSON = (".json", ".jsonl", ".ndjson")
_TYPED = (".xlsx", ".xlsm", ".parquet", "", *_JSON)


@dataclass(frozen=True)
class Cleaning:
    """A table, each row's label after the decisions, and which rows they changed or excluded.

    `frame` is the DataFrame that the table was read from, if it was.
    """

    table: pd.DataFrame
    labels: pd.Series
    changed: NDArray[np.bool_]
    excluded: NDArray[np.bool_]
    source: Source
    frame: pa.Table | None = None

    def write(self, out: Path, suffix: str) -> None:
        """Patch a copy of the input where the export has its format; otherwise write the table afresh."""
        if original := self._original(suffix):
            self._patch(original, out, suffix)
        elif suffix not in WRITERS:
            raise AuditError("This clean file can't have the input's format. End its name with .csv instead.")
        elif suffix == ".parquet" and self._edits_the_frame:
            frame = self.as_frame()
            # Row numbers are no part of her data, and would turn up as a column in other libraries.
            numbered = frame.index.name is None and frame.index.equals(
                pd.Index(np.flatnonzero(~self.excluded))
            )
            frame.to_parquet(out, index=False if numbered else None)
        else:
            with out.open("wb") as file:
                WRITERS[suffix](self._plain_table(typed=suffix in _TYPED), file)

    def as_frame(self) -> pd.DataFrame:
        """Her own DataFrame, corrected; from a file, its columns as text and numeric labels as numbers."""
        if self._edits_the_frame:
            return edited_frame(self.frame, self._edits(self.table, self.source.label_column or ""))
        return self._plain_table(typed=True)

    @property
    def _has_own_column(self) -> bool:
        """Votes are what people said, so they are never edited: their clean file gains a column of labels."""
        return self.source.label_column in self.table and self.source.votes not in ("counts", "raters")

    @property
    def _edits_the_frame(self) -> bool:
        as_read = not self.source.label_pattern and self.source.votes != "rows"
        return self.frame is not None and self._has_own_column and as_read

    def _original(self, suffix: str) -> Table | None:
        path, source = self.source.labels, self.source
        if path is None or not self._has_own_column or source.label_pattern:
            return None
        if suffix not in own_suffixes(path) or (source.votes == "rows" and suffix not in _JSON):
            return None
        if not path.exists():
            raise AuditError(
                f"{path} is gone, and a clean file of its format is a copy of it.", remedy="relink"
            )
        original = read_table(path, source)
        return original if original.rewrite and (source.votes != "rows" or original.of_tasks) else None

    def _patch(self, original: Table, out: Path, suffix: str) -> None:
        source, cells = self.source, original.cells
        # A task's annotations are one row of the table.
        names = [source.path_column] if source.votes == "rows" else list(self.table.columns)
        image = np.arange(len(cells))
        if source.votes == "rows" and source.path_column in cells:
            image = pd.factorize(cells[source.path_column])[0]
        first = cells.iloc[np.unique(image, return_index=True)[1]].reset_index(drop=True)
        names = [name for name in names if name not in original.images]
        if not set(names) <= set(cells.columns) or not first[names].equals(self.table[names].astype("str")):
            raise AuditError(f"{source.labels} has changed since it was read.", remedy="relink")
        own = self._edits(self.table, source.label_column or "", in_text=suffix not in _TYPED)
        labels = {row: own.labels[at] for row, at in enumerate(image.tolist()) if at in own.labels}
        dropped = frozenset(np.flatnonzero(self.excluded[image]).tolist())
        identifying = (source.path_column or "", *columns_in(source.path_pattern or ""))
        edits = Edits(own.column, labels, dropped, identifying)
        if not suffix and source.labels and source.labels.is_dir():
            out.mkdir()
        try:
            assert original.rewrite
            original.rewrite(edits, out)
        except UnicodeEncodeError as error:
            message = f"A new label can't be written in {error.encoding}. Save the label file as UTF-8."
            raise AuditError(message) from None

    def _edits(self, table: pd.DataFrame, column: str, in_text: bool = False) -> Edits:
        """`in_text`: all of the file's cells are text, so its other numbers show its decimal mark too."""
        others = table.drop(columns=column) if in_text else None
        labels = _styled(self.labels, self.changed, table[column], others, self.source.decimal)
        return Edits(column, labels, frozenset(np.flatnonzero(self.excluded).tolist()))

    def _plain_table(self, typed: bool) -> pd.DataFrame:
        """In a format that has types, numeric labels are stored as numbers, as a training script wants."""
        table, column = self.table, self.source.label_column or ""
        if not self._has_own_column:
            column = unique_names([*table.columns, "label"])[-1]
            table = table.assign(**{column: self.labels})
        edits, labels = self._edits(table, column), table[column].copy()
        labels.iloc[list(edits.labels)] = list(edits.labels.values())
        if typed and labels.str.fullmatch(f"(?:{PLAIN_NUMBER})?").all():
            labels = labels.mask(labels == "").astype(float).convert_dtypes()
        return table.assign(**{column: labels})[~self.excluded]


def own_suffixes(labels: Path) -> tuple[str, ...]:
    """The endings of a clean file in the input's own format. Shards make one file, or a folder."""
    if labels.is_dir():
        return (".parquet", "") if shards_of(labels) else ()
    return (labels.suffix.lower(),) if labels.suffix or labels.exists() else (".parquet", "")


def _styled(
    labels: pd.Series,
    changed: NDArray[np.bool_],
    column: pd.Series,
    others: pd.DataFrame | None,
    decimal: str | None,
) -> dict[int, str]:
    """New numbers take the column's unit and decimal mark, and the padding of the cells that they replace."""
    counts = column.str.strip().value_counts()
    converted = _converted_units(column[~changed], labels[~changed])
    texts = [text for text in counts.index[:1000] if not is_blank(text) and unit_of(text) not in converted]
    parts = list(map(split_unit, texts))
    found = pd.DataFrame([part for part in parts if part], columns=["before", "number", "after"], dtype="str")
    units = found.value_counts(["before", "after"])
    before, after = units.index[0] if len(units) and 2 * units.iloc[0] > len(parts) else ("", "")
    if found["number"].str.contains("[.,]").any():
        comma = decimal_mark(found["number"], decimal) == ","
    else:
        comma = others is not None and (decimal == "comma" if decimal else _has_decimal_commas(others))
    labels = labels[changed]
    # Among 0, 1+ and 2+, the 0 is a label as it stands.
    is_number = labels.str.fullmatch(PLAIN_NUMBER) & ~(labels.isin(counts.index) & bool(before or after))
    numbers = labels[is_number]
    even = found["number"].str.replace(r"^[^.,]*", "", regex=True).str.len().nunique() == 1
    styled = [
        before + _padded_like(old, new, even).replace(".", "," if comma else ".") + after
        for old, new in zip(column[numbers.index].tolist(), numbers.tolist(), strict=True)
    ]
    return dict(zip([*labels.index, *numbers.index], [*labels.tolist(), *styled], strict=True))


def _converted_units(column: pd.Series, labels: pd.Series) -> set[str]:
    """The units that labels are not counted in, as months are not among ages in years."""
    pairs = pd.DataFrame({"cell": column, "label": labels})[column != labels].drop_duplicates("cell")
    return {
        unit_of(cell)
        for cell, label in pairs.iloc[:5000].to_numpy().tolist()
        if (parts := split_unit(cell)) and abs(as_number(parts[1]) - as_number(label)) > 1e-9
    } - {""}


def _has_decimal_commas(cells: pd.DataFrame) -> bool:
    texts = sample_of(cells).stack().astype("str").str.strip()
    return bool(
        texts.str.fullmatch(r"-?\d+,(?:\d{1,2}|\d{4,})|-?0,\d+").sum()
        > texts.str.fullmatch(r"-?\d+\.\d+").sum()
    )


def _padded_like(old: str, number: str, even: bool) -> str:
    """`3` is `03` in place of `01`, and `3.00` in place of `1.50`, or of `1.25` in an `even` column."""
    whole, _, fraction = number.partition(".")
    if re.fullmatch(r"0\d+", old := old.strip()):
        whole = whole.zfill(len(old))
    if (padded := re.fullmatch(r"-?\d+[.,](\d{1,6})", old)) and (even or old.endswith("0")):
        fraction = fraction.ljust(len(padded[1]), "0")
    return f"{whole}.{fraction}" if fraction else whole
