"""Settling sets of copies: one label for all of them, and one side of the split."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

import numpy as np
import pandas as pd

from core.analysis.copy_sets import copy_sets
from core.audit import Audit
from core.errors import AuditError
from core.review.tiles import file_names
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Ints
from core.workspace.people import FROM_A_PAGE, reviewer_name, same_person
from core.workspace.records import Decision

MOST_SHOWN = 12
MOST_CHOICES = 8


@dataclass(frozen=True)
class Copy:
    audit_id: int
    name: str
    split: str
    given: str
    label: str
    """After the decisions."""
    excluded: bool


@dataclass(frozen=True)
class Step:
    """One answer about a set, which is undone as a whole."""

    batch: int
    who: str
    label: str = ""
    split: str = ""


@dataclass(frozen=True)
class CopySet:
    first: int
    """The audit id of one copy, which names the set in any round."""
    state: str
    """Changes with the set's members, labels and decisions. An answer must name the state that it saw."""
    size: int
    shown: list[Copy]
    looks: str
    labels: dict[float, str]
    """The labels to choose from, commonest first; empty once they agree."""
    splits: list[str]
    """The splits to choose from; empty once the copies that are left lie in one."""
    settled: bool
    steps: list[Step]


class Duplicates:
    """One workspace's sets of copies. All its tabs may share it."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._steps: dict[int, list[Step]] = defaultdict(list)

    @staticmethod
    @lru_cache(maxsize=4)
    def of(audit: Audit) -> "Duplicates":
        return Duplicates(audit)

    @staticmethod
    def sets(snapshot: Snapshot) -> pd.DataFrame:
        """One row for each set, as `copy_sets` gives them."""
        return copy_sets(snapshot.rows, snapshot.result.copies, snapshot.splits.column)

    @staticmethod
    def audit_ids(snapshot: Snapshot, sets: pd.DataFrame) -> Ints:
        return np.flatnonzero(np.isin(snapshot.result.copies, sets.index))

    def describe(self, snapshot: Snapshot, copy_set: pd.Series, who: str | None = None) -> CopySet:
        """`copy_set` is a row of `sets`. The steps to undo are `who`'s own."""
        scale = snapshot.scale
        rows = _members(snapshot, int(np.argmax(snapshot.result.copies == copy_set.name)))
        on_scale = rows["label"][~scale.is_stray(rows["label"])]
        labels = on_scale.value_counts().index[: MOST_CHOICES if copy_set["still_disagree"] else 0]
        kept = rows[(rows["action"] != "exclude") & (rows["split"] != "")]
        splits = kept["split"].drop_duplicates()[:MOST_CHOICES]
        # One of each label and split comes first, so that a large set's disagreement is on screen.
        shown = rows.iloc[np.argsort(rows.duplicated(["value", "split"]), kind="stable")[:MOST_SHOWN]]
        first, amiss = int(rows.index[0]), copy_set["disagree"] or copy_set["crosses"]
        hers = (step for step in self._steps[first] if same_person(step.who, who))
        return CopySet(
            first=first,
            state=_state(rows),
            size=len(rows),
            shown=[
                Copy(
                    row["audit_id"],
                    PurePath(row["name"]).name,
                    row["split"],
                    scale.show(row["value"]),
                    scale.show(row["label"]),
                    row["action"] == "exclude",
                )
                for row in shown.to_dict("records")
            ],
            looks=scale.show(float(scale.snap(pd.Series(snapshot.result.centre[rows.index]).mean()))),
            labels={float(value): scale.show(value) for value in labels},
            splits=splits.tolist() if copy_set["still_crosses"] else [],
            settled=bool(amiss and not copy_set["still_disagree"] and not copy_set["still_crosses"]),
            steps=[step for step in hers if step.batch in rows["batch"].to_numpy()],
        )

    def members(self, first: int) -> Ints:
        return _members(self._audit.snapshot(wait=False), first).index.to_numpy()

    def use_label(self, first: int, state: str, value: float, who: str | None = None) -> None:
        """Give this label to every copy that is not excluded."""
        rows = self._as_seen(first, state)
        kept = rows[rows["action"] != "exclude"]
        decisions = [
            Decision(audit_id, "reject") if given == value else Decision(audit_id, "set", value)
            for audit_id, given in zip(kept["audit_id"].tolist(), kept["value"], strict=True)
        ]
        self._decide(first, decisions, len(rows), who, label=self._audit.scale.show(value))

    def keep_in(self, first: int, state: str, split: str, who: str | None = None) -> None:
        """Exclude the copies that lie in another split."""
        rows = self._as_seen(first, state)
        elsewhere = ~rows["split"].str.casefold().isin([split.casefold(), ""]) & (rows["action"] != "exclude")
        decisions = [Decision(audit_id, "exclude") for audit_id in rows.index[elsewhere].tolist()]
        self._decide(first, decisions, len(rows), who, split=split)

    def undo(self, batch: int, who: str | None = None) -> None:
        self._audit.undo(batch=batch, who=who)

    def _as_seen(self, first: int, state: str) -> pd.DataFrame:
        rows = _members(self._audit.snapshot(wait=False), first)
        if _state(rows) != state:
            raise AuditError("Those copies had changed since they were shown, so nothing was saved.")
        return rows

    def _decide(
        self, first: int, decisions: list[Decision], size: int, who: str | None, **answer: str
    ) -> None:
        """Copies that were not on screen were not looked at, so a large set is decided in bulk."""
        if batch := self._audit.decide(decisions, bulk=size > MOST_SHOWN, who=who, session=FROM_A_PAGE).batch:
            self._steps[first].append(Step(batch, reviewer_name(who), **answer))


def _members(snapshot: Snapshot, audit_id: int) -> pd.DataFrame:
    copies = snapshot.result.copies
    ids = np.flatnonzero(copies == copies[audit_id]) if copies[audit_id] >= 0 else np.array([audit_id])
    return snapshot.rows.take(ids).assign(
        name=file_names(snapshot).take(ids), split=snapshot.splits.column.take(ids)
    )


def _state(rows: pd.DataFrame) -> str:
    return hashlib.sha256(rows[["given", "entry", "split"]].to_csv().encode()).hexdigest()[:16]
