"""Saving a label file's labels as people's decisions or ratings, all or none."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from core.dataset.answers.read import MOST_NAMED, Answers, read_answers, shown_names
from core.dataset.dataset import Dataset
from core.dataset.formats.table import Table
from core.dataset.names import listing
from core.dataset.reader import anchored, open_table
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.errors import NOTHING_SAVED, AuditError, Question
from core.findings.wording import counted
from core.snapshots.exchange.taken import TakenBack, Taking
from core.support.arrays import Bools, Floats
from core.workspace.people import FROM_A_FILE, Author
from core.workspace.records import Receipt
from core.workspace.store.log import DecisionLog, Entry
from core.workspace.workspace import Workspace

TOO_ALIKE = 10
"""Two people seldom give so many of the same labels with none that differs."""


def take_answers(
    table: Table | None, source: Source, frame: pd.DataFrame | None, taking: Taking, workspace: Workspace
) -> TakenBack:
    """The labels are `who`'s, or else those of the annotators that the file names."""
    if taking.rate and taking.bulk:
        raise AuditError(f"A rating is someone's opinion, so it can't be given in bulk. {NOTHING_SAVED}")
    source, dataset = anchored(source), workspace.imported().dataset
    table = table or open_table(source, frame)
    answers = read_answers(table, source, dataset, taking.annotator)
    lines = _with_labels(answers.given, dataset)
    authors = _authors(lines["annotator"].unique().tolist(), taking)
    if "audit_blind" in table.cells and lines["as_given"].all():
        # The queue's own sheet, sent back as it is, would otherwise pass every suspect off as confirmed.
        raise AuditError(
            "These labels are just those that the queue printed. Change the wrong ones, "
            f"or fill in the columns audit_id,action,value. {NOTHING_SAVED}"
        )
    if not taking.confirm and (doubts := list(_doubts(lines, source, dataset))):
        raise Question(
            f"{' '.join(doubts)} {NOTHING_SAVED} Mend that, or confirm that you mean it.", "confirm"
        )

    batches: dict[Author, list[Entry]] = {author: [] for author in authors.values()}
    for name, audit_id, label, given in (
        lines[["annotator", "audit_id", "label", "given"]].to_numpy().tolist()
    ):
        batches[authors[name]].append(Entry(audit_id, "rate" if taking.rate else "set", label, given))
    receipts = workspace.log.append_answers(batches, taking.bulk)
    written, excluded = (sum(getattr(each, n) for each in receipts.values()) for n in ("written", "spared"))
    notes = tuple(_notes(answers, lines, receipts, workspace.log)) if written else ()
    return TakenBack(receipts, taking, answers.blank, len(lines) - written - excluded, excluded, notes)


def _with_labels(lines: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With each answer's `label` as text, the `given` one, and whether the answer is `as_given`."""
    rows, values = dataset.rows[["given", "value"]].iloc[lines["audit_id"]], lines["value"].to_numpy()
    given, as_given = rows["given"].to_numpy(object), values == rows["value"].to_numpy()
    labels = pd.array(np.where(as_given, given, dataset.scale.format_all(values)), dtype="str")
    return lines.assign(label=labels, given=given, as_given=as_given)


def _authors(annotators: list[str], taking: Taking) -> dict[str, Author]:
    if taking.who and len(named := sorted(filter(None, annotators))) > 1:
        raise Question(
            f"The file has answers by {len(named):,} annotators: {listing(named)}. {NOTHING_SAVED} "
            f"Give no name to keep each one's own, or say which of them {taking.who} is.",
            "annotator",
            named,
        )
    # Label Studio may know a person only by a number.
    own = {name: f"annotator {name}" if name.isdecimal() else name for name in annotators}
    return {name: Author.named(taking.who or own[name] or taking.unnamed, FROM_A_FILE) for name in annotators}


def _doubts(lines: pd.DataFrame, source: Source, dataset: Dataset) -> Iterator[str]:
    """All that needs confirming is asked at once, so that one yes covers nothing unseen."""

    def named(some: pd.DataFrame) -> pd.Series:
        return shown_names(some["audit_id"], some["name"], dataset)

    if len(matches := lines[lines["doubtful"]].drop_duplicates("name")):
        yield (
            f"These may be other images than the audit's, since only their file names agree, and not their "
            f"folders or their bytes ({len(matches):,}): {listing(matches['name'].tolist(), MOST_NAMED)}. "
            f"The first would be taken for {named(matches.head(1)).iloc[0]!r}."
        )
    if len(off := lines[_off_the_scale(lines["value"].to_numpy(), dataset.scale) & ~lines["as_given"]]):
        labels = (named(off) + ": " + off["label"]).tolist()
        yield (
            f"Outside the scale, which runs {dataset.scale.describe()} ({len(off):,}): "
            f"{listing(labels, MOST_NAMED)}."
        )
    if source.labels and source.labels == dataset.source.labels and len(lines) and lines["as_given"].all():
        yield "These are the very labels that are being audited, and all would count as checked."


def _off_the_scale(values: Floats, scale: Scale) -> Bools:
    """A long scale's ends are only the labels seen so far, but a 5 among grades of 0 to 4 is a slip."""
    beyond = (values < scale.low) | (values > scale.high) if scale.codes else (values < 0) & (scale.low >= 0)
    return beyond | scale.is_stray(values)


def _notes(
    answers: Answers, lines: pd.DataFrame, receipts: Mapping[str, Receipt], log: DecisionLog
) -> Iterator[str]:
    place = f" in the column {answers.column!r}" if answers.column else ""
    differing = (~lines["as_given"]).sum()
    yield f"Answers{place} that differ from the given label: {differing:,} of {len(lines):,}."
    if replaced := {each.audit_id: each.who for receipt in receipts.values() for each in receipt.overwritten}:
        others = listing(list(dict.fromkeys(replaced.values())))
        yield f"They replace {counted(len(replaced), 'decision')} by {others}, whose opinions still count."
    if len(receipts) == 1 and len(lines) >= TOO_ALIKE and (twin := _twin(lines, next(iter(receipts)), log)):
        yield (
            f"They repeat every answer of batch {twin[0]}, by {twin[1]}. If that is the same person, "
            "undo one of the two, or she will count twice."
        )


def _twin(lines: pd.DataFrame, who: str, log: DecisionLog) -> tuple[int, str] | None:
    """A batch under another name that these answers repeat, as when a file was first taken without one."""
    theirs = log.standing(log.revision()).query("who != @who and not bulk")
    same = theirs["label"] == theirs["audit_id"].map(lines.groupby("audit_id")["label"].last())
    batches = same.groupby([theirs["batch"], theirs["who"]]).agg(["all", "size"])
    return next(iter(batches.index[batches["all"] & (batches["size"] >= TOO_ALIKE)]), None)
