"""A file that comes back: a sheet of decisions, or a label file whose labels become someone's answers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.formats.detect import read_table
from core.dataset.formats.table import Table
from core.dataset.source import Source
from core.errors import NOTHING_SAVED, AuditError
from core.snapshots.decisions import entries_of
from core.snapshots.exchange.taken import TakenBack, Taking
from core.snapshots.snapshot import Snapshot
from core.workspace.people import Author
from core.workspace.workspace import Workspace


def take_back(
    source: Source,
    frame: pd.DataFrame | None,
    taking: Taking,
    workspace: Workspace,
    now: Callable[[], Snapshot],
) -> TakenBack:
    table = _sheet_or_labels(source, frame)
    if not isinstance(table, pd.DataFrame):
        from core.snapshots.exchange.answers import take_answers  # A sheet is saved without loading Pillow.

        return take_answers(table, source, frame, taking, workspace)
    if taking.rate or taking.annotator:
        raise AuditError(
            "This is a sheet of decisions, which says what each one is and has no annotators. "
            f"For a rating, write the action rate. {NOTHING_SAVED}"
        )
    author = Author.named(taking.who or taking.unnamed)
    entries = entries_of(table, workspace, now, taking.bulk, taking.confirm)
    return TakenBack({author.who: workspace.log.append(entries, author, taking.bulk)}, taking)


def _sheet_or_labels(source: Source, frame: pd.DataFrame | None) -> pd.DataFrame | Table | None:
    """The cells of a sheet of decisions, or else a label file's table if it was read on the way."""
    if frame is not None:
        return frame if _is_sheet(list(frame.columns)) else None
    path = source.labels
    if path is None or not path.exists():
        raise AuditError(f"There is no file of decisions or labels at {path}. Check the path.")
    if path.is_dir():
        return None
    if _is_empty(path):
        raise AuditError(
            f"{path.name} is empty. It needs images and their labels, or the columns audit_id,action,value."
        )
    with suppress(AuditError):
        table = read_table(path, source)
        if len(table.cells) and not _is_sheet([*table.cells.columns, *table.cells.iloc[0]]):
            return table
    # A sheet's first line is its header, whatever the lines below it suggest.
    table = read_table(path, replace(source, header=source.header or 1))
    if not _is_sheet(list(table.cells.columns)):
        return None
    if table.overlong.any():
        line = np.broadcast_to(table.lines, len(table.cells))[np.argmax(table.overlong)]
        raise AuditError(
            f"{path.name} has more cells than columns in line {line}. Put a value with a comma in quotes."
        )
    return table.cells


def _is_empty(path: Path) -> bool:
    with path.open("rb") as file:
        return not any(piece.strip() for piece in iter(lambda: file.read(4096), b""))


def _is_sheet(names: list[object]) -> bool:
    keys = {str(name).strip().lower() for name in names}
    return "audit_id" in keys and bool(keys & {"action", "value"})
