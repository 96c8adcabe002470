"""Deciding on many images at once: first a plan to look at, then exactly that plan."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.audit import Audit
from core.review.search import undecided
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Floats, Ints
from core.workspace.records import Action, Receipt

USUAL_CONFIDENCE = 0.8
"""Where the slider of a bulk accept starts."""


@dataclass(frozen=True)
class BulkPlan:
    action: Action
    audit_ids: Ints
    """The least sure first."""
    labels: Floats
    """What each label will be."""
    p_wrong_before: Floats
    p_wrong_after: Floats
    already_decided: int
    """Chosen images that the plan leaves alone, because a decision on them stands."""
    unchanged: int
    """Chosen images that have no change to accept, or none that is sure enough."""
    held_back: int
    """Test labels whose suggestions are left out."""
    surest: float | None
    """The highest confidence at which there would be a suggestion to accept."""

    @property
    def expected_mistakes(self) -> float:
        return float(self.p_wrong_after.sum())


def plan_bulk(
    snapshot: Snapshot, chosen: Ints, action: Action, value: float | None = None, confidence: float = 0
) -> BulkPlan:
    """Plan `action` on the chosen images that are audited and undecided.

    Accepting takes only suggestions that change the label and are right with at least `confidence`. It takes
    those of test labels only if no other image was chosen.
    """
    rows, scores = snapshot.rows, snapshot.scores
    waiting = chosen[undecided(rows)[chosen]]
    ids = waiting[np.isfinite(scores.p_wrong[waiting])]
    is_test = snapshot.splits.is_test
    held_back = is_test[ids] & (action == "accept" and not is_test[chosen].all())
    ids, given = ids[~held_back], rows["value"].to_numpy()
    changing = ids[(scores.suggested[ids] != given[ids]) & (snapshot.result.unusual_codes[ids] < 0)]
    sure = 1 - scores.p_suggested_wrong[changing]
    if action == "accept":
        ids = changing[sure >= confidence]
        labels, after = scores.suggested[ids], scores.p_suggested_wrong[ids]
    elif value is not None:
        labels, after = np.full(len(ids), value), _p_far_from(snapshot, ids, value)
    else:
        labels, after = given[ids], scores.p_wrong[ids]
    order = np.argsort(-after, kind="stable")
    before = scores.p_wrong[ids[order]]
    left_out = (
        len(chosen) - len(waiting),
        len(waiting) - len(ids) - int(held_back.sum()),
        int(held_back.sum()),
    )
    surest = float(sure.max()) if len(sure) else None
    return BulkPlan(action, ids[order], labels[order], before, after[order], *left_out, surest)


def apply_bulk(
    audit: Audit, plan: BulkPlan, session: str = "", confirm: bool = False, who: str | None = None
) -> Receipt:
    """Write the plan as one batch that nobody looked at, sparing images decided since it was made."""
    snapshot = audit.snapshot(wait=False)
    waiting = undecided(snapshot.rows)[plan.audit_ids]
    values = snapshot.scale.format_all(plan.labels[waiting]) if plan.action in ("accept", "set") else ""
    decisions = pd.DataFrame({"audit_id": plan.audit_ids[waiting], "action": plan.action, "value": values})
    return audit.decide(decisions, bulk=True, who=who, session=session, confirm=confirm)


def _p_far_from(snapshot: Snapshot, audit_ids: Ints, value: float) -> Floats:
    scores = snapshot.scores
    far = snapshot.scale.differs(scores.truth_values, value)
    return (scores.cell_distributions @ far)[scores.cell_of_row[audit_ids]]
