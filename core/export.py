"""The user's own table, with the audit's columns or with its corrections."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from core.dataset.formats.writers import WRITERS, csv_text
from core.dataset.source import Source
from core.errors import AuditError
from core.snapshots import columns
from core.snapshots.snapshot import Snapshot
from core.support.files import written_whole
from core.workspace.store.table import in_file_order

if TYPE_CHECKING:
    from core.dataset.formats.clean import Cleaning

ExportKind = Literal["audit", "changes", "clean", "training"]
KINDS = get_args(ExportKind)
SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl")

# A spreadsheet runs a cell that starts with = + - or @. Numbers and names that start so are left alone.
_SIGN = r"\s*[-+@=＝＋－＠]"
_NUMBER = r"[-+][0-9][0-9., ]*(?:[eE][-+]?[0-9]+)?%?|[-+][.,][0-9]+"
_FILE_NAME = r"[-+@][^=+()|!\[\]&*^\"]*(?: \([0-9]+\))?\.[A-Za-z]{3,4}"
_IDENTIFIER = r"-[-_0-9]*[A-Za-z_][-_0-9A-Za-z]*"
_HARMLESS = rf"\s*(?:[-+]+|{_NUMBER}|{_FILE_NAME}|{_IDENTIFIER})\s*"
_CELL_REFERENCE = r"\s*-+[A-Z]{1,3}[0-9]+(?:-[A-Z]{0,3}[0-9]+)*\s*"


def export_snapshot(snapshot: Snapshot, out: Path, kind: ExportKind) -> None:
    if kind == "training":
        ids, audit = columns.for_training(snapshot, as_written=out.suffix.lower() == ".csv")
        table = snapshot.table.iloc[ids]
    else:
        table, audit = _whole_file(snapshot)
    write_export(out, table, audit, snapshot.source, kind, snapshot.dataset.frame)


def write_export(
    out: Path,
    table: pd.DataFrame,
    audit: pd.DataFrame,
    source: Source,
    kind: ExportKind = "audit",
    frame: pa.Table | None = None,
) -> int:
    """Write `out` whole or not at all, in the format that its name asks for. Returns the number of rows.

    `audit` has the `audit_*` columns for the rows of `table`, in the same order. `frame` is the data set's.
    """
    if kind not in KINDS:
        raise AuditError(f"An export is one of {', '.join(KINDS)}, not {kind!r}.")
    _check_destination(out, source)
    table, audit = table.reset_index(drop=True), audit.reset_index(drop=True)
    suffix = out.suffix.lower()
    as_input = kind == "clean" and source.labels is not None and suffix in ("", source.labels.suffix.lower())
    if suffix not in WRITERS and not as_input:
        raise AuditError(
            f"An export can't be named {out.name!r}. End its name with one of {', '.join(SUFFIXES)}."
        )
    with written_whole(out) as partial:
        if kind == "clean":
            _cleaning(table, audit, source, frame).write(partial, suffix)
            return int((~_excluded(audit)).sum())
        rows = _with_audit(table, audit)
        if kind == "changes":
            rows = rows[_changed(table, audit, source) | _excluded(audit)]
        with partial.open("wb") as file:
            WRITERS[suffix](_neutralised(rows) if suffix in (".csv", ".tsv") else rows, file)
        return len(rows)


def clean_frame(snapshot: Snapshot) -> pd.DataFrame:
    """The clean export as a DataFrame, with the index and types of the one that was audited."""
    return _cleaning(*_whole_file(snapshot), snapshot.source, snapshot.dataset.frame).as_frame()


def audit_csv(table: pd.DataFrame, audit: pd.DataFrame) -> str:
    """The rows as the audit CSV has them."""
    return csv_text(_neutralised(_with_audit(table.reset_index(drop=True), audit.reset_index(drop=True))))


def default_name(source: Source, kind: ExportKind) -> str:
    """A name for an export. A clean file has the input's own format."""
    labels = source.labels
    if labels is None or labels.is_dir():
        from core.dataset.formats.parquet import shards_of

        suffix = ".parquet" if kind == "clean" and labels and shards_of(labels) else ".csv"
        return f"{labels.name if labels else 'labels'}-{kind}{suffix}"
    return f"{labels.stem}-{kind}{labels.suffix if kind == 'clean' else '.csv'}"


def _whole_file(snapshot: Snapshot) -> tuple[pd.DataFrame, pd.DataFrame]:
    return columns.as_text(snapshot, in_file_order(snapshot.dataset))


def _cleaning(table: pd.DataFrame, audit: pd.DataFrame, source: Source, frame: pa.Table | None) -> "Cleaning":
    from core.dataset.formats.clean import Cleaning  # It needs all the readers, which `queue` does not.

    labels = audit["audit_label"].astype("str")
    return Cleaning(table, labels, _changed(table, audit, source), _excluded(audit), source, frame)


def _check_destination(out: Path, source: Source) -> None:
    if out.is_dir():
        raise AuditError(f"{out} is a folder. Give the export a file name, such as {out / 'audit.csv'}.")
    among_shards = source.labels and source.labels.is_dir() and out.suffix.lower() in ("", ".parquet")
    if among_shards and source.labels and out.resolve().is_relative_to(source.labels.resolve()):
        raise AuditError(f"In {source.labels}, the export could be taken for labels. Choose another folder.")
    for given in (source.labels, source.vectors):
        if given and (
            out.resolve() == given.resolve() or (out.exists() and given.exists() and out.samefile(given))
        ):
            raise AuditError(
                f"{out} is an input of this audit, which is never overwritten. Choose another name."
            )


def _changed(table: pd.DataFrame, audit: pd.DataFrame, source: Source) -> np.ndarray:
    changed = audit["audit_decision"].isin(["accept", "set"])
    if source.label_column in table:
        changed &= audit["audit_label"] != table[source.label_column].str.strip()
    return changed.to_numpy()


def _excluded(audit: pd.DataFrame) -> np.ndarray:
    return (audit["audit_decision"] == "exclude").to_numpy()


def _with_audit(table: pd.DataFrame, audit: pd.DataFrame) -> pd.DataFrame:
    """An earlier export that is audited again keeps its old audit columns under other names."""
    names = {}
    for name in table.columns.intersection(audit.columns):
        names[name] = f"earlier_{name}"
        while names[name] in table:
            names[name] = f"earlier_{names[name]}"
    return pd.concat([table.rename(columns=names), audit], axis=1)


def _neutralised(rows: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before each cell that a spreadsheet would run."""

    def neutralise(texts: pd.Series) -> pd.Series:
        signed = texts[texts.str.match(_SIGN, na=False)]
        live = signed[~signed.str.fullmatch(_HARMLESS) | signed.str.fullmatch(_CELL_REFERENCE)]
        return texts.mask(texts.index.isin(live.index), "'" + live) if len(live) else texts

    safe = [
        column if pd.api.types.is_numeric_dtype(column) else neutralise(column.astype("str"))
        for _, column in rows.items()
    ]
    return pd.concat(safe, axis=1).set_axis(neutralise(pd.Series(rows.columns, dtype="str")), axis=1)
