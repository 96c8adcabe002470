"""How much better the labels are, split by split, and whether the test set can be trusted."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd

from core.dataset.images.copies import crossing_copies
from core.dataset.splits import NO_SPLIT
from core.findings.totals.outcome import Figures, Totals
from core.findings.totals.sign_off import MOST_WRONG, SplitChecks
from core.support.arrays import Bools

if TYPE_CHECKING:
    from core.snapshots.snapshot import Snapshot

MOST_SPLITS = 12
Trust = Literal["unchecked", "wrong labels", "in doubt", "leaks", "moved", "signed off"]


@dataclass(frozen=True)
class ModelScore:
    """The mean distance from labels to predictions that never saw the image, its copies or its group."""

    on_given: float
    on_corrected: float
    """With people's corrections only. A label that was moved in bulk counts as given."""
    left_out: int
    """Images whose label is an accepted suggestion, with no value of a person's own to score against."""


@dataclass(frozen=True)
class SplitOutcome:
    figures: Figures
    is_test: bool
    checks: SplitChecks
    model: ModelScore
    leaking: int
    """Its images that share a group, or a copy, with another split."""
    moved: int
    """Its labels that were changed in bulk."""

    @property
    def trust(self) -> Trust:
        """Only `signed off` is an all-clear. The others say what stands in its way, the weightiest first."""
        checks, left = self.checks, self.figures.wrong_left
        if not checks.measured:
            return "unchecked"
        if checks.high > MOST_WRONG:
            return "wrong labels"
        if left.estimate > MOST_WRONG * self.figures.kept:
            return "in doubt"
        return "leaks" if self.leaking else "moved" if self.moved else "signed off"


@dataclass(frozen=True)
class Outcome:
    whole: Figures
    splits: dict[str, SplitOutcome]
    groups_across_splits: list[str]
    has_groups: bool
    """Without them, nobody can say who is on both sides."""
    copies_across_splits: int
    """Sets of copies."""
    moved: int
    """Labels that were changed in bulk, and that nobody has looked at."""
    tests_of_moves: int
    """People's answers about labels that the model would have moved unasked."""

    @classmethod
    def of(cls, snapshot: "Snapshot") -> Self:
        rows, splits, learned = snapshot.rows, snapshot.splits, snapshot.learned()
        totals = Totals(learned, snapshot.scores)
        kept = ((rows["position"] >= 0) & (rows["action"] != "exclude")).to_numpy()
        side = np.where(kept, splits.of_row, NO_SPLIT)
        groups = np.where(rows["group"] == "", -1, pd.factorize(rows["group"])[0])
        copies = snapshot.result.copies
        by_group, by_copy = (_on_both_sides(each, side) for each in (groups, copies))
        moved = (rows["bulk"] & rows["changed"]).to_numpy()
        sizes = np.bincount(side[learned.audited] + 1, minlength=len(splits.names) + 1)[1:]
        largest = set(np.argsort(-sizes, kind="stable")[:MOST_SPLITS].tolist())
        by_split = {}
        for place, name in enumerate(splits.names):
            if place in largest and sizes[place]:
                members = splits.of_row == place
                by_split[name] = SplitOutcome(
                    totals.of_part(members),
                    is_test=name in splits.tests,
                    checks=snapshot.checks_of(name),
                    model=_model_score(snapshot, members & learned.audited & kept),
                    leaking=int((members & (by_group | by_copy)).sum()),
                    moved=int((members & moved).sum()),
                )
        return cls(
            replace(totals.of_all(), wrong_left=snapshot.scores.left),
            by_split,
            groups_across_splits=rows["group"][by_group].value_counts().index.tolist(),
            has_groups=bool((groups >= 0).any()),
            copies_across_splits=len(np.unique(copies[by_copy])),
            moved=int((moved & (rows["opinions"] == 0)).sum()),
            tests_of_moves=learned.checks.tests_of_moves,
        )


def _on_both_sides(family: np.ndarray, side: np.ndarray) -> Bools:
    """The rows of families, such as groups, that lie in more than one split. -1 is no family."""
    crossing, chosen = np.zeros(len(side), bool), (family >= 0) & (side != NO_SPLIT)
    crossing[chosen] = crossing_copies(family[chosen], side[chosen])
    return crossing


def _model_score(snapshot: "Snapshot", members: Bools) -> ModelScore:
    """A label that the model itself proposed would agree with it, so none is scored against."""
    rows, first, predicted = snapshot.rows, snapshot.first_looks, snapshot.image_centres
    members = members & ~rows["stray"].to_numpy()
    given = snapshot.original
    corrected = np.where(rows["verified"], rows["label"], given)
    accepted = (rows["verified"] & (rows["action"] == "accept")).to_numpy() & (corrected != given)
    corrected = np.where(accepted, np.where(first.own, first.value, np.nan), corrected)
    on_given, on_corrected = (
        float(pd.Series(np.abs(predicted - labels)[members]).mean()) for labels in (given, corrected)
    )
    return ModelScore(on_given, on_corrected, int(np.isnan(corrected[members]).sum()))
