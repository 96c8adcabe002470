"""How many wrong labels are left."""

from dataclasses import dataclass

import numpy as np

from core.findings.inputs import Verdict
from core.findings.noise.fit import Fitted
from core.findings.noise.observations import Rows
from core.findings.totals.checks import ENOUGH_CHECKS, FEWEST_CHECKS, Checks
from core.findings.totals.draws import Draws, Estimate, Loss, Total, total_by_checks_alone
from core.support.arrays import Bools


@dataclass(frozen=True)
class ErrorsLeft(Estimate):
    """Wrong labels after the decisions. A reviewed label may still be one."""

    random_checks: int = 0
    wrong_in_checks: int = 0
    """Checks in which the reviewer differed from the given label by the tolerance."""
    by_reviewer_in_checks: float = 0
    """How many of those her own scatter should account for."""
    unattributed: bool = False
    """Nothing proves that those are hers, so `high` counts them as wrong labels."""
    outranked: bool = False
    """The checks found more wrong labels than the model can explain, so the estimate follows them."""

    @property
    def settled(self) -> bool:
        """Whether enough random checks stand behind the interval to act on it."""
        return self.random_checks >= ENOUGH_CHECKS


def errors_left(fitted: Fitted, rows: Rows, checks: Checks, wrong: Loss, informative: bool) -> ErrorsLeft:
    """`wrong` is of each row's label after the decisions."""
    kept = rows.reviews.verdict != Verdict.EXCLUDE
    made, differed = len(checks.differed), int(checks.differed.sum())
    if not informative:
        left = by_checks_alone(wrong, fitted, rows, checks, kept)
        return ErrorsLeft(left.estimate, left.low, left.high, left.known, made, differed)
    draws = Draws.of(fitted, rows, checks)
    left = with_interval(draws.total(wrong, kept), draws, wrong, kept)
    return ErrorsLeft(
        left.estimate,
        left.low,
        left.high,
        random_checks=made,
        wrong_in_checks=differed,
        by_reviewer_in_checks=float(checks.hers.sum()),
        unattributed=_unattributed(fitted, checks),
        outranked=checks.outranked,
    )


def with_interval(total: Total, draws: Draws, loss: Loss, part: Bools) -> Estimate:
    """Where nothing proves that a reviewer's differences are her own, the upper end counts them too."""
    found, checks, rows = Estimate.of(*total), draws.checks, draws.rows
    if not _unattributed(draws.fitted, checks):
        return found
    each = 1 if loss.is_count else draws.fitted.model.grid.scale.tolerance
    hers = each * checks.hers.mean() * (part & ~rows.reviews.judged).sum()
    most = part.sum() if loss.is_count else np.inf
    return Estimate(found.estimate, found.low, float(min(max(found.high, found.estimate + hers), most)))


def by_checks_alone(loss: Loss, fitted: Fitted, rows: Rows, checks: Checks, part: Bools) -> Estimate:
    total = total_by_checks_alone(loss, rows, checks, part, fitted.model.grid.scale)
    return Estimate.of(*total, known=len(checks.differed) >= FEWEST_CHECKS)


def _unattributed(fitted: Fitted, checks: Checks) -> bool:
    return bool(fitted.unattributed > 0.5 and len(checks.differed))
