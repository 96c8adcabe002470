"""A file that comes back: a sheet of decisions, or a label file whose labels become someone's answers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.formats.detect import read_table
from core.dataset.formats.table import Table
from core.dataset.names import listing
from core.dataset.source import Source
from core.errors import NOTHING_SAVED, AuditError, Question
from core.findings.wording import counted
from core.snapshots.decided import parsed
from core.snapshots.decisions import entries_of
from core.snapshots.snapshot import Snapshot
from core.workspace.people import FROM_A_FILE, Author
from core.workspace.records import Receipt
from core.workspace.store.log import Entry
from core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Taking:
    """The options of `Audit.take_back`."""

    who: str
    annotator: str | None
    unnamed: str | None
    rate: bool
    bulk: bool
    confirm: bool


@dataclass(frozen=True)
class TakenBack:
    """`receipts` has one for each person, by name."""

    receipts: dict[str, Receipt]
    taking: Taking
    blank: int = 0
    """Rows and tasks that were skipped or have no label."""
    repeated: int = 0
    """Answers that had been taken before."""

    @property
    def written(self) -> int:
        return sum(receipt.written for receipt in self.receipts.values())

    def summary(self) -> str:
        noun, how = "rating" if self.taking.rate else "decision", " in bulk" * self.taking.bulk
        said = [
            f"Saved {counted(receipt.written, noun)}{how} by {who} as batch {receipt.batch}."
            for who, receipt in self.receipts.items()
            if receipt.written
        ] or [f"Saved 0 {noun}s{how}."]
        if self.repeated:
            said.append(f"Passed over {counted(self.repeated, 'answer')} already taken.")
        if self.blank:
            said.append(f"Passed over {counted(self.blank, 'skipped or blank row')}.")
        return " ".join(said)


def take_back(
    source: Source,
    frame: pd.DataFrame | None,
    taking: Taking,
    workspace: Workspace,
    now: Callable[[], Snapshot],
) -> TakenBack:
    table = _sheet_or_labels(source, frame)
    if not isinstance(table, pd.DataFrame):
        from core.dataset.reader import anchored, open_table  # A sheet is saved without loading Pillow.

        source = anchored(source)
        return _take_labels(table or open_table(source, frame), source, taking, workspace)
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
    if not path.read_bytes().strip():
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


def _take_labels(table: Table, source: Source, taking: Taking, workspace: Workspace) -> TakenBack:
    """Record the table's labels, all or none, as `who`'s or else as those of the annotators that it names."""
    from core.dataset.answers import read_answers, shown_names

    who, annotator, unnamed, rate, bulk, confirm = astuple(taking)
    dataset = workspace.imported().dataset
    if rate and bulk:
        raise AuditError(f"A rating is someone's opinion, so it can't be given in bulk. {NOTHING_SAVED}")
    answers = read_answers(table, source, dataset, annotator)
    lines, scale = answers.given, dataset.scale
    if who and len(everyone := sorted(set(lines["annotator"]))) > 1:
        raise Question(
            f"The file has answers by {len(everyone):,} annotators: {listing(everyone)}. {NOTHING_SAVED} "
            f"Give no name to keep each one's own, or say which of them {who} is.",
            "annotator",
            everyone,
        )
    rows = dataset.rows[["given", "value"]].iloc[lines["audit_id"]]
    values, given = lines["value"].to_numpy(), rows["given"].to_numpy(object)
    _require_filled_in(table, values, dataset)
    as_given = values == rows["value"].to_numpy()
    labels = np.where(as_given, given, scale.format_all(values))
    if not confirm and (stray := scale.is_stray(values) & ~as_given).any():
        named = shown_names(lines[stray].assign(image=lines["audit_id"]), dataset) + ": " + labels[stray]
        raise Question(
            f"Far outside the scale, which runs {scale.describe()}: {listing(named.tolist())}. "
            f"{NOTHING_SAVED} Correct the file, or confirm that you mean it.",
            "confirm",
        )
    authors = {
        name: Author.named(who or _name_of(name) or unnamed, FROM_A_FILE)
        for name in lines["annotator"].unique()
    }
    batches: dict[Author, list[Entry]] = {author: [] for author in authors.values()}
    action = "rate" if rate else "set"
    for name, audit_id, label, was in zip(
        lines["annotator"].tolist(), lines["audit_id"].tolist(), labels, given, strict=True
    ):
        batches[authors[name]].append(Entry(audit_id, action, label, was))
    receipts = workspace.log.append_answers(batches, bulk)
    taken = TakenBack(receipts, taking, answers.blank)
    return replace(taken, repeated=len(lines) - taken.written)


def _is_sheet(names: list[object]) -> bool:
    keys = {str(name).strip().lower() for name in names}
    return "audit_id" in keys and bool(keys & {"action", "value"})


def _require_filled_in(table: Table, values: np.ndarray, dataset: Dataset) -> None:
    """The queue's own sheet, sent back as it is, would otherwise pass every suspect off as confirmed."""
    cells = table.cells
    if not {"audit_blind", "audit_label"} <= set(cells.columns) or len(values) != len(cells):
        return
    if np.allclose(parsed(cells["audit_label"], dataset.scale), values):
        raise AuditError(
            "These labels are just those that the queue printed. Change the wrong ones, "
            f"or fill in the columns audit_id,action,value. {NOTHING_SAVED}"
        )


def _name_of(annotator: str) -> str:
    """Label Studio may know a person only by a number."""
    return f"annotator {annotator}" if annotator.isdecimal() else annotator
