"""How many wrong labels are left. Random checks test the model as a whole, and outrank it."""

from dataclasses import dataclass, replace

import numpy as np

from core.findings.inputs import Reviews, Verdict
from core.findings.noise.fit import Fitted
from core.findings.noise.observations import Rows
from core.findings.noise.posterior import Posterior
from core.findings.noise.reviewers import SLIPS, Answers, attentive_chances
from core.support.arrays import Bools, Floats

FEWEST_CHECKS = 5
ENOUGH_CHECKS = 30
DRAWS = 40
LEAST_LOOKED_AT = 0.25
MODEL_DOUBT = 0.45
"""The standard deviation, in log odds, of the factor by which the model itself may be off."""
UNSEEN_SHARES = np.append(0, np.geomspace(0.02, 0.6, 24))
"""The shares of labels that may be wrong though the evidence agrees with them."""
BLIND_MODEL = 0.02
"""The prior chance that there are any such labels."""
BLIND_SUPPLIED_MODEL = (0.25, 0.5), (0.6, 0.1)
"""The same with the user's own embeddings, at two residuals in tolerances: closer is more suspect."""
TOO_GOOD = 3.0
"""Supplied embeddings that predict labels this many times better than a person does have memorised them."""


@dataclass(frozen=True)
class ErrorsLeft:
    """Wrong labels after the decisions, with a 90% interval. A reviewed label may still be one."""

    estimate: float
    low: float
    high: float
    random_checks: int
    wrong_in_checks: int
    """Checks in which the reviewer differed from the given label by the tolerance."""
    by_reviewer_in_checks: float = 0
    """How many of those her own scatter should account for."""
    unattributed: bool = False
    """Nothing proves that those are hers, so `high` counts them as wrong labels."""
    outranked: bool = False
    """The checks found more wrong labels than the model can explain, so the estimate follows them."""
    known: bool = True
    """False while neither the images nor random checks say anything of the number."""

    @property
    def settled(self) -> bool:
        """Whether enough random checks stand behind the interval to act on it."""
        return self.random_checks >= ENOUGH_CHECKS


@dataclass(frozen=True)
class Checks:
    """The random checks so far, an entry each, beside what the model expected of them."""

    differed: Bools
    p_wrong: Floats
    p_differs: Floats
    """Also for a right label, since the reviewer may be the one who is off."""
    unseen: Floats
    """The chance of each of UNSEEN_SHARES."""

    @classmethod
    def of(cls, fitted: Fitted, rows: Rows, supplied: bool) -> "Checks":
        model, opinions = fitted.model, rows.reviews.opinions
        is_check = (random_checks(rows.lottery, rows.reviews) & rows.reviews.judged & rows.fitted)[
            opinions.row
        ]
        opinions = opinions.take(is_check)
        opinions = opinions.take(np.unique(opinions.row, return_index=True)[1])
        given, truths = rows.given[opinions.row], fitted.truths(rows, opinions.row)
        far = 1 - model.grid.within_tolerance(given)
        p_wrong = np.einsum("ct,ct->c", truths, far)
        differing = replace(Answers.of(model.grid, opinions, rows.given, rows.centre), allowed=far)
        p_differs = np.einsum(
            "ct,ct->c", truths, attentive_chances(model, fitted.ways, fitted.kinds, differing)
        )
        if supplied:
            too_good = fitted.kinds.sum(1) @ fitted.ways.scatter > TOO_GOOD * model.residual
            p_differs = np.where(too_good[opinions.reviewer], p_wrong, p_differs)
        p_differs = np.clip(p_differs + 2 * SLIPS[0], 0, 0.999)

        differed = model.grid.scale.differs(opinions.value, given)
        agrees = (1 - p_differs) * (1 - UNSEEN_SHARES[:, None])
        log_likelihood = np.log(np.where(differed, 1 - agrees, agrees)).sum(1)
        closeness = model.residual / model.tolerance
        blind = float(np.interp(closeness, *BLIND_SUPPLIED_MODEL)) if supplied else BLIND_MODEL
        sizes = UNSEEN_SHARES[1:] * np.exp(-UNSEEN_SHARES[1:] / 0.2)
        unseen = np.append(1 - blind, blind * sizes / sizes.sum()) * np.exp(
            log_likelihood - log_likelihood.max()
        )
        return cls(differed, p_wrong, p_differs, unseen / unseen.sum())

    @property
    def unseen_share(self) -> float:
        return float(self.unseen @ UNSEEN_SHARES)

    @property
    def outranked(self) -> bool:
        return bool(self.unseen[0] < 0.5 and self.differed.sum() >= 2)


def random_checks(lottery: Floats, reviews: Reviews) -> Bools:
    """The rows that the lottery has reached: up to its first that still waits, a fair sample of all rows."""
    first_waiting = lottery[reviews.verdict == Verdict.NONE].min(initial=np.inf)
    reached = np.flatnonzero(lottery < first_waiting)
    reached = reached[np.argsort(lottery[reached])]
    # Where bulk decisions cleared nearly all of the way, the few reviewed rows were picked as suspects.
    looked_at = reviews.looked_at
    fair = np.flatnonzero(np.cumsum(looked_at[reached]) >= LEAST_LOOKED_AT * np.arange(1, len(reached) + 1))
    checks = np.zeros(len(lottery), bool)
    checks[reached[: fair.max(initial=-1) + 1]] = True
    return checks & looked_at


def errors_left(fitted: Fitted, rows: Rows, checks: Checks, p_wrong: Floats) -> ErrorsLeft:
    """Allow for doubt about the hypothesis, its parameters, the model's form, what it can't see, and chance.

    `p_wrong` is of each row's label after the decisions.
    """
    rng, model, cells, reviews = np.random.default_rng(0), fitted.model, fitted.cells, rows.reviews
    kept = reviews.verdict != Verdict.EXCLUDE
    untouched = rows.fitted & np.isnan(reviews.value) & ~reviews.judged
    n_untouched, given = (
        np.bincount(cells.of_row[untouched], minlength=len(cells.count)),
        model.grid.given.values,
    )
    counts = []
    for place in np.searchsorted(np.cumsum(fitted.weights), (np.arange(DRAWS) + 0.5) / DRAWS):
        theta = rng.multivariate_normal(
            fitted.fits[place].theta, fitted.fits[place].covariance, method="cholesky"
        )
        labels = given[cells.given]
        counts.append(Posterior.of(model, theta, cells).p_wrong(model.grid, labels, labels) @ n_untouched)
    n = max(untouched.sum(), 1)
    rate = np.clip(np.array(counts) / n, 0.5 / (n + 1), 1 - 0.5 / (n + 1))
    # Each check narrows the doubt about the model, as far as it tells of the label and not of the reviewer.
    told = checks.p_wrong * (1 - checks.p_wrong) * np.minimum(checks.p_wrong / checks.p_differs, 1)
    off_by = np.exp(rng.normal(0, (MODEL_DOUBT**-2 + told.sum() / 4) ** -0.5, (DRAWS, 100)))
    odds = rate[:, None] / (1 - rate[:, None]) * off_by
    right = (1 - rng.choice(UNSEEN_SHARES, odds.shape, p=checks.unseen)) / (1 + odds)
    others = np.minimum(rng.poisson(p_wrong[kept & ~untouched].sum() * off_by), (kept & ~untouched).sum())
    low, high = np.quantile(rng.binomial(untouched.sum(), 1 - right) + others, [0.05, 0.95])
    estimate = float(p_wrong[kept].sum())
    hers = np.maximum(checks.p_differs - checks.p_wrong, 0)
    if unattributed := bool(fitted.unattributed > 0.5 and len(hers)):
        high = max(high, estimate + hers.mean() * untouched.sum())
    return ErrorsLeft(
        estimate,
        float(min(low, estimate)),
        float(max(high, estimate)),
        random_checks=len(checks.differed),
        wrong_in_checks=int(checks.differed.sum()),
        by_reviewer_in_checks=float(hers.sum()),
        unattributed=unattributed,
        outranked=checks.outranked,
    )


def errors_left_by_checks_alone(reviews: Reviews, checks: Checks) -> ErrorsLeft:
    """Where the images say nothing of the labels, every check that differs counts as a wrong label."""
    rng, n_checks, n_found = np.random.default_rng(0), len(checks.differed), int(checks.differed.sum())
    unverified = int((~reviews.verified & (reviews.verdict != Verdict.EXCLUDE)).sum())
    left = rng.binomial(unverified, rng.beta(n_found + 0.5, n_checks - n_found + 0.5, 4000))
    low, middle, high = np.quantile(left, [0.05, 0.5, 0.95]).tolist()
    return ErrorsLeft(middle, low, high, n_checks, n_found, known=n_checks >= FEWEST_CHECKS)
