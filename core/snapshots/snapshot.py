"""Everything known about an audit at one moment: the data set, a round, the decisions and the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from core.analysis.agreement import reviewer_agreement
from core.dataset.dataset import Dataset, Votes
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.dataset.splits import Splits
from core.evidence.result import RoundResult
from core.findings.advice import Advice, Moves, advice, suggested_moves
from core.findings.inputs import Evidence, FirstLooks, Given, Opinions, Verdict
from core.findings.queue import SplitTurn, next_in_split, next_reviews
from core.findings.scores import Learned, Scores
from core.findings.totals.sign_off import SplitChecks
from core.snapshots.decided import Decided
from core.snapshots.outcome import Outcome
from core.support.arrays import Bools, Floats, Ints
from core.workspace.records import Overview
from core.workspace.store.rounds import StoredRound
from core.workspace.store.table import image_path

NOT_YET_AUDITED = "not audited yet: the next round will include it"
RECENT_REVIEWS = 50

AuditIds = Sequence[int] | Ints


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`rows` has every fact about each image, and `overview` counts them. `result` is the round's evidence,
    and `scores` the noise model's findings.

    Every array and frame here is indexed by audit id, and is shared: read it, don't change it.
    """

    dataset: Dataset
    table_version: str
    """Changes whenever the label file is read anew."""
    round: StoredRound
    result: RoundResult
    _decided: Decided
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

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The data set's rows with their decisions and scores. Labels are values on the scale.

        Beside the columns of `Dataset.rows`: `audit_id`; `action` (empty if none), `decided` (its label, as
        text), `entry` and `batch` (its place in the log, or 0), `bulk`, `verified`; `label` (after decisions)
        and `changed`; `conflict` (the label file changed under the decision) and `decided_on` (the given
        label at the time); `undecided` (no decision, only a rating, or one in conflict); `opinions` (how
        many people have one) and `clash` (two disagree, and a third is wanted); `stray` (the given label
        is far off the scale); `p_wrong`, `low`, `high`,
        `suggested`, `flagged` (probably wrong) and `suspect` (worth a look).
        """
        decided, reviews, scores = self._decided, self._decided.reviews, self.scores
        return self.dataset.rows.assign(
            audit_id=np.arange(len(self._given)),
            problem=self._problems,
            action=decided.text_column("action"),
            entry=decided.column("entry", 0),
            batch=decided.column("batch", 0),
            decided=decided.text_column("label"),
            bulk=decided.column("bulk", False),
            verified=reviews.verified,
            label=self._labels,
            changed=self._changed,
            conflict=decided.column("conflict", False),
            undecided=np.isin(reviews.verdict, (Verdict.NONE, Verdict.RATE)),
            opinions=np.bincount(reviews.opinions.row, minlength=len(self._given)),
            clash=reviews.clash,
            stray=self.scale.is_stray(self._given),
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
        verdict, table = self._decided.reviews.verdict, self._decided.table
        present = self.dataset.rows["position"].to_numpy() >= 0
        counts = np.bincount(verdict[present], minlength=len(Verdict)).tolist()
        # Her own answers, which a suggestion that was taken since may have replaced in the table.
        answers = self.looks[self.looks["action"] != "rate"].drop_duplicates("audit_id", keep="last")
        recent = answers[answers["action"] != "unsure"].dropna(subset="value").tail(RECENT_REVIEWS)
        hits = self.scale.differs(recent["value"].to_numpy(), self._decided.original[recent["audit_id"]])
        problems = self._problems[present]
        return Overview(
            images=int(present.sum()),
            set_aside=int(((problems != "") & (problems != NOT_YET_AUDITED)).sum()),
            flagged=int((self.scores.flagged & (verdict == Verdict.NONE)).sum()),
            suspects=int((self.scores.suspect & (verdict == Verdict.NONE)).sum()),
            reviewed=int((self._decided.reviews.looked_at & present).sum()),
            rated=counts[Verdict.RATE],
            verified=int((self._decided.reviews.verified & present).sum()),
            changed=int((self._changed & present).sum()),
            bulk=counts[Verdict.BULK],
            excluded=counts[Verdict.EXCLUDE],
            unsure=counts[Verdict.UNSURE],
            conflicts=int(table["conflict"].sum()),
            recent_reviews=len(recent),
            recent_hits=int(hits.sum()),
            decisions_since_round=int(((table["entry"] > self.round.revision) & ~table["bulk"]).sum()),
        )

    @property
    def advice(self) -> Advice:
        """The one next step: review, check, retrain, suggest or stop."""
        return advice(self.scores, self._decided.reviews, self.overview.decisions_since_round, self._spared())

    def moves(self, include_test: bool = False) -> Moves:
        return suggested_moves(self.scores, self._decided.reviews, self._spared(include_test))

    @cached_property
    def outcome(self) -> Outcome:
        """The label error before and now, by split too, and whether the test set can be trusted."""
        return Outcome.of(self)

    @property
    def splits(self) -> Splits:
        return self.dataset.splits

    def checks_of(self, split: str) -> SplitChecks:
        members, reviews = self.splits.members(split), self._decided.reviews
        return SplitChecks.of(members, self.scores, self.result.centre, reviews, self.first_looks, self.scale)

    @cached_property
    def first_looks(self) -> FirstLooks:
        return self._decided.first_looks(self._given)

    @property
    def opinions(self) -> Opinions:
        return self._decided.reviews.opinions

    @property
    def looks(self) -> pd.DataFrame:
        """Every answer given while looking, oldest first: `audit_id`, `who`, `action`, `entry`."""
        return self._decided.looks

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """A line for each reviewer, as `reviewer_agreement` gives them."""
        consensus = None if self.votes is None else self._given
        return reviewer_agreement(self.opinions, self.scores.reviewers, self.scale, consensus)

    @property
    def original(self) -> Floats:
        """The given labels, but where her file has since taken a correction, the label before that."""
        return self._decided.original

    @property
    def on_embeddings(self) -> bool:
        """Whether the round saw the user's own vectors in place of images."""
        return _on_embeddings(self.dataset, self.result)

    @cached_property
    def image_centres(self) -> Floats:
        """The evidence without the user's own model, which may know the labels and sees no new image."""
        return self.result.image_centres(self.scale)

    def learned(self, for_new_images: bool = False) -> Learned:
        """The noise model behind the scores, fitted again; or one on the evidence that new images have."""
        evidence, given = scoring_inputs(self.dataset, self.result, self._decided)
        if for_new_images:
            evidence = replace(evidence, centre=self.image_centres, doubt=None)
        return Learned.of(evidence, given, self._decided.reviews, self.scale)

    def next_reviews(self, n: int, on_screen: AuditIds = (), split: str | None = None) -> tuple[Ints, Ints]:
        """The audit ids to review next, and each one's `Purpose`: 0 unless it must be rated blind.

        Conflicts come first. Images `on_screen` count as looked at, since their answers will follow.
        """
        reviews, table = self._decided.reviews, self._decided.table
        verdict, clash, taken = reviews.verdict.copy(), reviews.clash.copy(), np.asarray(on_screen, dtype=int)
        verdict[taken[verdict[taken] == Verdict.NONE]], clash[taken] = Verdict.UNSURE, False
        reviews, offered = replace(reviews, verdict=verdict, clash=clash), np.isfinite(self.scores.p_wrong)
        if split is None:
            audit_ids, purposes = next_reviews(self.scores, reviews, self.scale, n)
        else:
            offered &= self.splits.members(split)
            done, offered[taken] = int((offered & reviews.looked_at).sum()), False
            is_test = self.splits.named(split) in self.splits.tests
            turn = SplitTurn(offered, done, self.checks_of(split).narrow, is_test)
            audit_ids, purposes = next_in_split(self.scores, reviews, self.first_looks, self.scale, n, turn)
        conflicts = table.index[table["conflict"]].to_numpy()
        first = conflicts[(verdict[conflicts] == Verdict.NONE) & offered[conflicts]]
        rest = ~np.isin(audit_ids, first)
        return np.append(first, audit_ids[rest])[:n], np.append(np.zeros(len(first), int), purposes[rest])[:n]

    def image_path(self, audit_id: int) -> Path | None:
        return image_path(self.dataset, audit_id)

    def _spared(self, include_test: bool = False) -> Bools:
        conflicts = self._decided.column("conflict", False)
        return conflicts if include_test else conflicts | self.splits.is_test

    @cached_property
    def _given(self) -> Floats:
        return self.dataset.rows["value"].to_numpy()

    @cached_property
    def _labels(self) -> Floats:
        return self._decided.labels(self._given)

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


def scoring_inputs(dataset: Dataset, result: RoundResult, decided: Decided) -> tuple[Evidence, Given]:
    rows, supplied = dataset.rows, _on_embeddings(dataset, result)
    values = rows["value"].where(dataset.usable).to_numpy()
    return (
        replace(result.evidence, unusual=result.unusual_codes >= 0, supplied=supplied),
        Given(values, rows["label_sd"].to_numpy(), decided.original, dataset.source.labelled_by),
    )


def _on_embeddings(dataset: Dataset, result: RoundResult) -> bool:
    return dataset.source.embeddings is not None and not result.backbones


def changes_between(before: Snapshot, after: Snapshot) -> pd.DataFrame:
    """Undecided images whose flag changed, or whose suggestion moved by the tolerance; most suspect first."""
    old, new = before.scores, after.scores
    kinds = {
        "newly flagged": new.flagged & ~old.flagged,
        "no longer flagged": old.flagged & ~new.flagged,
        "new suggestion": after.scale.differs(old.suggested, new.suggested),
    }
    waiting = after.rows["undecided"].to_numpy() & np.isfinite(new.p_wrong)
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
