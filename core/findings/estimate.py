"""How many wrong labels are left."""

from dataclasses import dataclass

import numpy as np

from core.findings.fit import EVIDENCE_BINS, Fit
from core.findings.inputs import Reviews, Verdict
from core.findings.model import Model
from core.findings.observations import Binned, Rows
from core.findings.posterior import Posterior
from core.support.arrays import Bools, Floats

FEWEST_CHECKS = 5
ENOUGH_CHECKS = 30
DRAWS = 40
LEAST_LOOKED_AT = 0.25
MODEL_DOUBT = 0.45
"""The standard deviation, in log odds, of the factor by which the model itself may be off."""


@dataclass(frozen=True)
class ErrorsLeft:
    """Wrong labels among those that nobody has verified or excluded, with a 90% interval."""

    estimate: float
    low: float
    high: float
    random_checks: int
    wrong_in_checks: int
    known: bool = True
    """False while neither the images nor random checks say anything of the number."""

    @property
    def settled(self) -> bool:
        """Whether enough random checks stand behind the interval to act on it."""
        return self.random_checks >= ENOUGH_CHECKS


def random_checks(lottery: Floats, reviews: Reviews) -> Bools:
    """The rows that the lottery has reached: up to its first that still waits, a fair sample of all rows."""
    first_waiting = lottery[reviews.verdict == Verdict.NONE].min(initial=np.inf)
    reached = np.flatnonzero(lottery < first_waiting)
    reached = reached[np.argsort(lottery[reached])]
    # Where bulk decisions cleared nearly all of the way, the few verified rows were picked as suspects.
    looked_at = np.cumsum(reviews.verdict[reached] != Verdict.BULK)
    fair = np.flatnonzero(looked_at >= LEAST_LOOKED_AT * np.arange(1, len(reached) + 1))
    checks = np.zeros(len(lottery), bool)
    checks[reached[: fair.max(initial=-1) + 1]] = True
    return checks & reviews.verified


def errors_left(
    model: Model, rows: Rows, fits: list[Fit], p_wrong: Floats, in_bulk: float, informative: bool
) -> ErrorsLeft:
    """Allow for doubt about the hypothesis, its parameters, the model's form and chance.

    `p_wrong` is each row's probability before its own decision; `in_bulk` is the expected number of wrong
    labels among those decided in bulk. Unless the evidence is `informative`, only random checks count.
    """
    rng = np.random.default_rng(0)
    waiting = (rows.reviews.verdict == Verdict.NONE) | (rows.reviews.verdict == Verdict.UNSURE)
    checks = random_checks(rows.lottery, rows.reviews)
    found = np.abs(rows.reviews.value - rows.given)[checks] >= model.grid.tolerance * (1 - 1e-6)
    n_checks, n_found = int(checks.sum()), int(found.sum())
    if not informative:
        unverified = int((waiting | (rows.reviews.verdict == Verdict.BULK)).sum())
        left = rng.binomial(unverified, rng.beta(n_found + 0.5, n_checks - n_found + 0.5, 4000))
        low, middle, high = np.quantile(left, [0.05, 0.5, 0.95])
        return ErrorsLeft(middle, low, high, n_checks, n_found, known=n_checks >= FEWEST_CHECKS)
    cells = Binned.of(rows, model, EVIDENCE_BINS)
    n_waiting = np.bincount(cells.of_row[waiting], minlength=len(cells.count))
    counts = []
    for share in (np.arange(DRAWS) + 0.5) / DRAWS:
        fit = fits[np.searchsorted(np.cumsum([fit.weight for fit in fits]), share)]
        theta = rng.multivariate_normal(fit.theta, fit.covariance, method="cholesky")
        counts.append(Posterior.of(model, theta, cells).p_wrong(model.grid, cells.given) @ n_waiting)
    n = max(waiting.sum(), 1)
    rate = np.clip(np.array(counts) / n, 0.5 / (n + 1), 1 - 0.5 / (n + 1))
    # Random checks test the model as a whole, so each narrows the doubt about it.
    doubt = (MODEL_DOUBT**-2 + (p_wrong * (1 - p_wrong))[checks].sum() / 4) ** -0.5
    odds = rate[:, None] / (1 - rate[:, None]) * np.exp(rng.normal(0, doubt, (DRAWS, 100)))
    left = rng.binomial(waiting.sum(), odds / (1 + odds)) + rng.poisson(in_bulk, odds.shape)
    estimate = float(p_wrong[waiting].sum()) + in_bulk
    low, high = np.quantile(left, [0.05, 0.95])
    return ErrorsLeft(estimate, min(low, estimate), max(high, estimate), n_checks, n_found)
