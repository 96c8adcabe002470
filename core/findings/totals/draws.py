"""Plausible states of the world, from which any total over rows gets its interval."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from core.dataset.scale import Scale
from core.findings.noise.fit import Fit, Fitted
from core.findings.noise.observations import Rows
from core.findings.noise.posterior import Posterior
from core.findings.totals.checks import NEEDLESS_SHARES, UNSEEN_SHARES, Checks
from core.support.arrays import Bools, Floats

DRAWS, REPEATS = 40, 100
MODEL_DOUBT = 0.45
"""The standard deviation, in log odds, of the factor by which the model itself may be off."""
MOST_BLUNDERS = 0.04
"""On up to this share of right labels the model may be so far off that they look wrong."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 90% interval."""

    estimate: float
    low: float
    high: float
    known: bool = True
    """False while neither the images nor random checks say anything of it."""

    @classmethod
    def of(cls, estimate: float, draws: Floats, known: bool = True) -> Self:
        low, high = np.quantile(draws, [0.05, 0.95])
        return cls(float(estimate), float(min(low, estimate)), float(max(high, estimate)), known)

    def per(self, count: int) -> "Estimate":
        estimate, low, high = (
            round(each / max(count, 1), 6) for each in (self.estimate, self.low, self.high)
        )
        return Estimate(estimate, low, high, self.known and count > 0)


class Total(NamedTuple):
    expected: float
    draws: Floats


@dataclass(frozen=True)
class Loss:
    """What one label of each row costs: 1 if it is wrong, or else its distance from the truth."""

    label: Floats
    expected: Floats
    variance: Floats
    is_count: bool

    @classmethod
    def of_wrong_labels(cls, label: Floats, p_wrong: Floats) -> Self:
        return cls(label, p_wrong, p_wrong * (1 - p_wrong), is_count=True)


def real_shares(rates: Floats, rng: np.random.Generator) -> Floats:
    """For each share of labels that look wrong, a draw of how much of it is not the model's own blunders."""
    blunders = np.maximum(rng.uniform(-MOST_BLUNDERS, MOST_BLUNDERS, rates.shape), 0)
    return np.maximum(1 - blunders / np.maximum(rates, 1e-9), 0)


def drawn_fits(fitted: Fitted) -> list[Fit]:
    """The hypothesis of each draw."""
    places = np.searchsorted(np.cumsum(fitted.weights), (np.arange(DRAWS) + 0.5) / DRAWS)
    return [fitted.fits[place] for place in places]


@dataclass(frozen=True)
class Draws:
    """Allows for doubt about the hypothesis, its parameters, the model's form, what it can't see, what it
    only imagines, and chance."""

    fitted: Fitted
    rows: Rows
    checks: Checks
    p_wrong: Floats
    """(draws, cells): of the given label, before a row's own opinions."""
    error: Floats
    usual_error: Floats
    """(cells,): its mean over the draws for the whole set."""
    rate: Floats
    """(draws, 1): the share of wrong given labels, reviewed or not."""

    @classmethod
    def of(cls, fitted: Fitted, rows: Rows, checks: Checks) -> Self:
        rng, model, cells = np.random.default_rng(0), fitted.model, fitted.cells
        labels = model.grid.given.values[cells.given]
        p_wrong, error = np.empty((2, DRAWS, len(labels)))
        for draw, fit in enumerate(drawn_fits(fitted)):
            theta = rng.multivariate_normal(fit.theta, fit.covariance, method="cholesky")
            posterior = Posterior.of(model, theta, cells)
            p_wrong[draw] = posterior.p_wrong(model.grid, labels, labels)
            error[draw] = posterior.expected_error(model.grid, labels, labels)
        rate = p_wrong @ cells.count / max(cells.count.sum(), 1)
        return cls(fitted, rows, checks, p_wrong, error, error.mean(0), rate[:, None])

    def total(self, loss: Loss, part: Bools) -> Total:
        """The sum of `loss` over the rows of `part`."""
        rng, rows, checks, shape = np.random.default_rng(0), self.rows, self.checks, (DRAWS, REPEATS)
        off_by = np.exp(rng.normal(0, (MODEL_DOUBT**-2 + checks.told / 4) ** -0.5, shape))
        real = real_shares(np.broadcast_to(self.rate, shape), rng)
        unseen = rng.choice(UNSEEN_SHARES, shape, p=checks.unseen)
        needed = 1 - rng.choice(NEEDLESS_SHARES, shape, p=checks.needless)

        unjudged = part & ~rows.reviews.judged & ~rows.stray
        untouched = unjudged & rows.fitted & (loss.label == rows.given)
        moved = unjudged & (loss.label != rows.given)
        of_moved = self._per_cell(moved)
        # Where the given labels are better than was thought, that much of their moving was needless.
        needed *= np.minimum((self.error @ of_moved + 1e-12) / (self.usual_error @ of_moved + 1e-12), 1)[
            :, None
        ]
        p_exact = (self.fitted.kinds.sum(1) @ self.fitted.ways.exact).max(initial=0)

        def of_others(which: Bools, believed: Floats) -> Floats:
            """With the chance `believed` the model is right of a row; otherwise the given label is."""
            expected, variance = loss.expected[which], loss.variance[which]
            doubtful = np.minimum(expected, np.sqrt(variance)).sum()
            chance = rng.normal(0, np.sqrt(variance.sum()), shape)
            by_model = np.maximum(expected.sum() + (off_by - 1) * doubtful + chance, 0)
            return believed * by_model + (1 - believed) * self._if_given_is_true(loss, which)

        draws = (
            self._of_untouched(loss, untouched, off_by, real, unseen, rng)
            + of_others(moved, real * needed)
            + of_others(part & ~rows.stray & ~untouched & ~moved, real + (1 - real) * p_exact)
            + of_others(part & rows.stray, np.ones(shape))
        )
        doubted = checks.needless_share * (self._if_given_is_true(loss, moved) - loss.expected[moved].sum())
        draws = np.minimum(draws.round(), part.sum()) if loss.is_count else draws
        return Total(float(loss.expected[part].sum() + doubted), draws.ravel())

    def _of_untouched(
        self, loss: Loss, which: Bools, off_by: Floats, real: Floats, unseen: Floats, rng: np.random.Generator
    ) -> Floats:
        counts, n = self._per_cell(which), int(which.sum())
        rate = np.clip(self.p_wrong @ counts / max(n, 1), 0.5 / (n + 1), 1 - 0.5 / (n + 1))[:, None]
        odds = rate / (1 - rate) * off_by
        seen = real * odds / (1 + odds)
        if loss.is_count:
            return rng.binomial(n, seen + (1 - seen) * unseen)
        model = self.fitted.model
        apart = np.abs(model.grid.given.values[:, None] - model.grid.truth.values)
        elsewhere = model.truth_shares * (1 - model.grid.within_tolerance(model.grid.given.values))
        if_unseen = (apart * elsewhere).sum(1) / np.maximum(elsewhere.sum(1), 1e-12)
        mean = (1 - unseen) * (self.error @ counts)[:, None] * seen / rate
        mean += unseen * (if_unseen[self.fitted.cells.given] @ counts)
        spread = max(loss.variance[which].sum() / max(loss.expected[which].sum(), 1e-12), 1e-12)
        return rng.gamma(mean / spread, spread)

    def _per_cell(self, which: Bools) -> Floats:
        cells = self.fitted.cells
        return np.bincount(cells.of_row[which], minlength=len(cells.count)).astype(float)

    def _if_given_is_true(self, loss: Loss, which: Bools) -> float:
        label, given = loss.label[which], self.rows.given[which]
        scale = self.fitted.model.grid.scale
        return float((scale.differs(label, given) if loss.is_count else np.abs(label - given)).sum())


def total_by_checks_alone(loss: Loss, rows: Rows, checks: Checks, part: Bools, scale: Scale) -> Total:
    """Where the images say nothing of the labels, whatever a check differs by counts as the label's error.

    Half a right label and half a wrong one, a third of the scale off, stand for what was not seen.
    """
    rng, reviews, span = np.random.default_rng(0), rows.reviews, scale.high - scale.low
    seen = np.append(checks.differed, [0, 1]) if loss.is_count else np.append(checks.distance, [0, span / 3])
    means = rng.dirichlet(np.append(np.ones(len(seen) - 2), [0.5, 0.5]), DRAWS * REPEATS) @ seen
    verified, unverified = part & reviews.verified, int((part & ~reviews.verified).sum())
    if loss.is_count:
        known = scale.differs(loss.label, reviews.value)[verified].sum()
        draws = rng.binomial(unverified, means.clip(0, 1)) + known
    else:
        draws = unverified * means + np.abs(loss.label - reviews.value)[verified].sum()
    return Total(float(np.median(draws)), draws)
