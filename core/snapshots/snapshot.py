"""Everything known about an audit at one moment: the data set, a round, the decisions and the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.dataset import Dataset, Votes
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.evidence.result import RoundResult
from core.findings import wording
from core.findings.inputs import Reviews, Verdict
from core.findings.queue import next_reviews
from core.findings.scores import Scores
from core.snapshots.decisions import Decided
from core.support.arrays import Bools, Floats, Ints
from core.workspace.records import Overview
from core.workspace.store.rounds import StoredRound
from core.workspace.store.table import image_path, in_file_order

NOT_YET_AUDITED = "not audited yet: the next round will include it"
RECENT_REVIEWS = 50

AuditIds = Sequence[int] | Ints


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Every array and frame here is indexed by audit id, and is shared: read it, don't change it."""

    dataset: Dataset
    table_version: str
    """Changes whenever the label file is read anew."""
    round: StoredRound
    result: RoundResult
    decided: Decided
    revision: int
    scores: Scores
    scored_revision: int
    """Behind `revision` while the newest decisions are still being learned from."""

    @property
    def scale(self) -> Scale:
        return self.dataset.scale

    @property
    def source(self) -> Source:
        return self.dataset.source

    @property
    def table(self) -> pd.DataFrame:
        """The user's own columns, as text."""
        return self.dataset.table

    @property
    def votes(self) -> Votes | None:
        return self.dataset.votes

    @property
    def reviews(self) -> Reviews:
        return self.decided.reviews

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The data set's rows with their decisions and scores. Labels are values on the scale.

        Beside the columns of `Dataset.rows`: `audit_id`; `action` (empty if none), `entry` (its place in the
        log, or 0), `bulk`, `verified`; `label` (after decisions) and `changed`; `conflict` (the label file
        changed under the decision) and `decided_on` (the given label at the time); `undecided` (no
        decision, or one in conflict); `p_wrong`, `low`, `high`, `suggested`, `flagged` (probably wrong) and
        `suspect` (worth a look).
        """
        decided, scores = self.decided, self.scores
        return self.dataset.rows.assign(
            audit_id=np.arange(len(self._given)),
            problem=self._problems,
            action=decided.text_column("action"),
            entry=decided.column("entry", 0),
            bulk=decided.column("bulk", False),
            verified=self.reviews.verified,
            label=self._labels,
            changed=self._changed,
            conflict=decided.column("conflict", False),
            undecided=(decided.column("entry", 0) == 0) | decided.column("conflict", False),
            decided_on=decided.text_column("given"),
            p_wrong=scores.p_wrong,
            low=scores.low,
            high=scores.high,
            suggested=scores.suggested,
            flagged=scores.flagged,
            suspect=scores.suspect,
        )

    @cached_property
    def overview(self) -> Overview:
        verdict, table = self.reviews.verdict, self.decided.table
        present = self.dataset.rows["position"].to_numpy() >= 0
        counts = np.bincount(verdict[present], minlength=len(Verdict)).tolist()
        recent = table.index[self.reviews.verified[table.index]][-RECENT_REVIEWS:]
        problems = self._problems[present]
        return Overview(
            images=int(present.sum()),
            set_aside=int(((problems != "") & (problems != NOT_YET_AUDITED)).sum()),
            flagged=int((self.scores.flagged & (verdict == Verdict.NONE)).sum()),
            suspects=int((self.scores.suspect & (verdict == Verdict.NONE)).sum()),
            reviewed=int((~table["bulk"] & ~table["conflict"] & present[table.index]).sum()),
            verified=int((self.reviews.verified & present).sum()),
            changed=int((self._changed & present).sum()),
            bulk=counts[Verdict.BULK],
            excluded=counts[Verdict.EXCLUDE],
            unsure=counts[Verdict.UNSURE],
            conflicts=int(table["conflict"].sum()),
            recent_reviews=len(recent),
            recent_hits=int(self.scale.differs(self._labels[recent], self.decided.original[recent]).sum()),
            decisions_since_round=int(((table["entry"] > self.round.revision) & ~table["bulk"]).sum()),
        )

    @property
    def advice(self) -> wording.Advice:
        """The one next step: review, check, retrain or stop."""
        return wording.advice(self.scores, self.reviews, self.overview.decisions_since_round)

    def next_reviews(self, n: int, on_screen: AuditIds = ()) -> tuple[Ints, Bools]:
        """The audit ids to review next, and which of them are random checks. Conflicts come first.

        Images `on_screen` count as looked at: they are on someone's screen, and their decisions will follow.
        """
        verdict = self.reviews.verdict.copy()
        taken = np.asarray(on_screen, dtype=int)
        verdict[taken[verdict[taken] == Verdict.NONE]] = Verdict.UNSURE
        audit_ids, is_check = next_reviews(self.scores, replace(self.reviews, verdict=verdict), n)
        conflicts = self.decided.table.index[self.decided.table["conflict"]].to_numpy()
        waiting = (verdict[conflicts] == Verdict.NONE) & np.isfinite(self.scores.p_wrong[conflicts])
        first = conflicts[waiting]
        rest = ~np.isin(audit_ids, first)
        checks = np.append(np.zeros(len(first), bool), is_check[rest])
        return np.append(first, audit_ids[rest])[:n], checks[:n]

    def suggestions(self, audit_ids: AuditIds) -> dict[int, str]:
        """The suggested labels of those of these images that have one."""
        ids = np.flatnonzero(np.isfinite(self.scores.suggested))
        ids = ids[np.isin(ids, audit_ids)]
        return dict(zip(ids.tolist(), self.as_text(ids)[1]["audit_suggested"].tolist(), strict=True))

    def image_path(self, audit_id: int) -> Path | None:
        return image_path(self.dataset, audit_id)

    def findings(self, audit_ids: AuditIds | None = None) -> pd.DataFrame:
        """The user's columns and the export's `audit_` columns, for these images or for the whole file.

        Labels are numbers on a numeric scale, and words otherwise.
        """
        ids = in_file_order(self.dataset) if audit_ids is None else np.asarray(audit_ids, dtype=int)
        table, audit = self.as_text(ids)
        if not self.scale.words:
            audit = audit.assign(**self._label_columns(ids))
        return table.drop(columns=audit.columns, errors="ignore").join(audit).set_axis(ids)

    def as_text(self, audit_ids: Ints) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The user's columns, and the `audit_` columns with each unchanged label exactly as she wrote it."""
        given_text = self.dataset.rows["given"].iloc[audit_ids].to_numpy(dtype=object)
        labels = {}
        for name, values in self._label_columns(audit_ids).items():
            as_given = values == self._given[audit_ids]
            if name in ("audit_label", "audit_suggested"):
                as_given |= np.isnan(values)
            labels[name] = np.where(
                as_given, given_text, self.scale.format_all(np.where(as_given, np.nan, values))
            )
        decisions = self.decided.table.reindex(audit_ids)
        problems = self._problems.iloc[audit_ids].to_numpy(dtype=object, copy=True)
        conflicts = decisions["conflict"].eq(True).to_numpy()
        problems[conflicts] = [
            f"conflict: decided ({f'{action} {label}'.strip()}) when the label was {was}, but it is now {now}"
            for action, label, was, now in zip(
                *(decisions[name][conflicts] for name in ("action", "label", "given")),
                given_text[conflicts],
                strict=True,
            )
        ]
        audit = {
            "audit_id": audit_ids,
            **labels,
            "audit_p_wrong": self.scores.p_wrong[audit_ids],
            "audit_flagged": self.scores.flagged[audit_ids],
            "audit_decision": decisions["action"].fillna("").array,
            "audit_problem": problems,
        }
        return self.table.iloc[audit_ids].reset_index(drop=True), pd.DataFrame(audit)

    def _label_columns(self, audit_ids: Ints) -> dict[str, NDArray]:
        label, suggested = self._labels[audit_ids], self.scores.suggested[audit_ids]
        return {
            "audit_label": label,
            "audit_suggested": np.where(np.isnan(suggested), label, suggested),
            "audit_low": self.scores.low[audit_ids],
            "audit_high": self.scores.high[audit_ids],
        }

    @cached_property
    def _given(self) -> Floats:
        return self.dataset.rows["value"].to_numpy()

    @cached_property
    def _labels(self) -> Floats:
        return self.decided.labels(self._given)

    @cached_property
    def _changed(self) -> Bools:
        return (self._labels != self._given) & ~np.isnan(self._labels)

    @cached_property
    def _problems(self) -> pd.Series:
        problems = self.dataset.rows["problem"]
        unjudged = np.flatnonzero(np.isnan(self.result.centre) & self.dataset.usable)
        if len(unjudged):
            reasons = np.array([*self.result.problem_texts, NOT_YET_AUDITED], dtype=object)
            problems = problems.copy()
            problems.iloc[unjudged] = reasons[self.result.problem_codes[unjudged]]
        return problems


def changes_between(before: Snapshot, after: Snapshot) -> pd.DataFrame:
    """Undecided images whose flag changed, or whose suggestion moved by the tolerance; most suspect first."""
    old, new = before.scores, after.scores
    kinds = {
        "newly flagged": new.flagged & ~old.flagged,
        "no longer flagged": old.flagged & ~new.flagged,
        "new suggestion": after.scale.differs(old.suggested, new.suggested),
    }
    waiting = (after.reviews.verdict == Verdict.NONE) & np.isfinite(new.p_wrong)
    ids = np.flatnonzero(np.any(list(kinds.values()), axis=0) & waiting)
    ids = ids[np.argsort(-new.p_wrong[ids], kind="stable")]
    return pd.DataFrame(
        {
            "audit_id": ids,
            "change": np.select([applies[ids] for applies in kinds.values()], list(kinds), ""),
            "p_wrong_before": old.p_wrong[ids],
            "p_wrong_after": new.p_wrong[ids],
            "suggested_before": old.suggested[ids],
            "suggested_after": new.suggested[ids],
        }
    )
