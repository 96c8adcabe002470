"""The two halves of the posterior: p(true label | evidence) and p(given label | true label).

Labels are taken as positions on the scale, and lengths are in
units of the evidence's typical residual, so that one set of priors serves every scale.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.findings.noise.grid import Grid
from core.support.arrays import Floats, Ints

CURVE_KNOTS = 6
WEIGHT_KNOTS = 12
APPEARANCE = slice(0, 2 * CURVE_KNOTS + WEIGHT_KNOTS + 2)
_SHIFT = slice(0, CURVE_KNOTS)
_WIDTH = slice(CURVE_KNOTS, 2 * CURVE_KNOTS)
_WEIGHT = slice(2 * CURVE_KNOTS, APPEARANCE.stop - 2)
_DOUBT, _TAIL = APPEARANCE.stop - 2, APPEARANCE.stop - 1
NEAR, UNRELATED, MISS, MISS_SLOPE, MISS_TAIL, BIAS, UNIFORM, HIDDEN = np.arange(8) + APPEARANCE.stop
N_PARAMETERS = APPEARANCE.stop + 8

MOST_UNRELATED = 0.6


@dataclass(frozen=True)
class Hypothesis:
    """One account of the label noise. Without opinions, the data can hardly tell them apart."""

    prior: float
    near: float
    """The share of related labels that are near misses."""
    miss: float
    """Their size, as a share of the typical distance between evidence and label."""
    bias_sd: float = 0.02
    needs_exact_reviewer: bool = False
    """A fallible reviewer's own error would look just the same, so she can't be what shows it."""

    @property
    def widespread(self) -> bool:
        return self.near > 0.5


MOSTLY_EXACT = Hypothesis(prior=0.4, near=0.01, miss=1.0)
SOME_NEAR = Hypothesis(prior=0.14, near=0.25, miss=1.2, bias_sd=0.5)
ALL_NEAR = (
    Hypothesis(prior=0.06, near=0.97, miss=0.55),
    Hypothesis(prior=0.17, near=0.97, miss=0.77),
    Hypothesis(prior=0.18, near=0.97, miss=0.91),
    Hypothesis(prior=0.07, near=0.97, miss=0.5, bias_sd=0.8, needs_exact_reviewer=True),
)


def hypotheses(labelled_by: str | None) -> tuple[Hypothesis, ...]:
    """The accounts that such labels allow, the most trusting first."""
    if labelled_by == "eye":
        return ALL_NEAR
    if labelled_by == "records":
        return MOSTLY_EXACT, replace(SOME_NEAR, needs_exact_reviewer=True)
    return MOSTLY_EXACT, SOME_NEAR, *ALL_NEAR


@dataclass(frozen=True)
class Model:
    """The fixed facts about a data set that the two distributions are expressed in."""

    grid: Grid
    label_quantiles: Floats
    centre_quantiles: Floats
    residual: float
    """The typical distance between evidence and given label."""
    vote_sds: Floats
    """Levels of known per-image noise; a single 0 without votes."""
    difficulty: Floats
    """(2, knots): rising evidence, and the residual there relative to the typical one."""
    blur: float
    """The width over which the labels' overall distribution is smoothed on a fine scale."""

    def level(self, centres: Floats) -> Floats:
        """Where centres lie among all centres, 0 to 1: half by quantile, so dense ends are resolved."""
        return _level(centres, self.centre_quantiles)

    def appearance(self, theta: Floats, centres: Floats, doubts: Ints) -> Floats:
        """p(true | evidence), a Student t times a weight per rank: (centres, truth)."""
        return self._student(theta, centres, doubts)[0]

    def appearance_slopes(self, theta: Floats, centres: Floats, doubts: Ints) -> tuple[Floats, Floats]:
        """`appearance`, and its derivative by each of its parameters: (parameters, centres, truth)."""
        density, curve, distance, width, freedom = self._student(theta, centres, doubts)
        pull = (freedom + 1) * distance / (freedom + distance**2)
        by_width = pull * distance * (1 - self._least_width / width)
        slopes = np.empty((APPEARANCE.stop, *density.shape))
        slopes[_SHIFT] = curve[..., None] * (pull * self.residual / width)
        slopes[_WIDTH] = curve[..., None] * by_width
        slopes[_WEIGHT] = self._weight_curve[:, None]
        slopes[_DOUBT] = doubts[:, None] * by_width
        slopes[_TAIL] = (freedom - 2) / 2 * (pull * distance / freedom - np.log1p(distance**2 / freedom))
        slopes -= np.einsum("pct,ct->pc", slopes, density)[..., None]
        slopes *= density
        return density, slopes

    def _student(
        self, theta: Floats, centres: Floats, doubts: Ints
    ) -> tuple[Floats, Floats, Floats, Floats, float]:
        curve = _hats(self.level(centres), CURVE_KNOTS)
        mean = centres + self.residual * (theta[_SHIFT] @ curve)
        log_width = theta[_WIDTH] @ curve + theta[_DOUBT] * doubts
        width = self.residual * np.exp(log_width[:, None]) + self._least_width
        freedom = 2 + np.exp(theta[_TAIL])
        distance = (self.grid.truth.positions - mean[:, None]) / width
        log_density = theta[_WEIGHT] @ self._weight_curve - (freedom + 1) / 2 * np.log1p(
            distance**2 / freedom
        )
        log_density += self._log_spacing
        density = np.exp(log_density - log_density.max(1, keepdims=True))
        return density / density.sum(1, keepdims=True), curve, distance, width, freedom

    def noise(self, theta: Floats) -> tuple[Floats, Floats]:
        """p(given | true) as its exact part and the rest, each (..., vote levels, truth, given)."""
        theta = theta[..., None, None, None, :]
        exact, near, unrelated = shares(theta)
        truth = self.grid.truth.positions[:, None]
        level = self._truth_levels[:, None] - 0.5
        miss = np.exp(theta[..., MISS] + theta[..., MISS_SLOPE] * level) * self._miss_unit[..., None]
        distance = (self.grid.given.cuts - truth - self.residual * theta[..., BIAS]) / miss
        below = error_cdf(distance, logistic(theta[..., MISS_TAIL]))
        near_miss = np.diff(below, prepend=0, append=1)
        uniform = logistic(theta[..., UNIFORM])
        anywhere = uniform / len(self.grid.given) + (1 - uniform) * self._label_shares
        rest = near * near_miss + unrelated * anywhere
        return np.broadcast_to(exact * self._same_cell, rest.shape), rest

    def hidden_error(self, theta: Floats) -> Floats:
        """Where a label is not exact, p(true | what the image seems to show): (..., truth, truth).

        An error that follows the image is learned by the evidence too, so no residual shows it.
        """
        truth = self.grid.truth
        width = self.residual * np.exp(theta[..., HIDDEN, None, None])
        return np.diff(error_cdf((truth.cuts - truth.positions[:, None]) / width, 0), prepend=0, append=1)

    def miss_size(self, theta: Floats) -> float:
        """The standard deviation of a near miss, in positions."""
        return float(np.exp(theta[MISS]) * (self.vote_sds.mean() or self.residual))

    def prior(self, hypothesis: Hypothesis, may_be_biased: bool) -> tuple[Floats, Floats]:
        """The mean and precision matrix of a Gaussian prior on the parameters."""
        mean, sd = np.zeros(N_PARAMETERS), np.ones(N_PARAMETERS)
        mean[_WIDTH] = np.log(1 - min(hypothesis.near * hypothesis.miss**2, 0.8)) / 2 - 0.2
        mean[_DOUBT], sd[_DOUBT] = 0.1, 0.1
        mean[_TAIL], sd[_TAIL] = 2.2, 0.6
        mean[NEAR], sd[NEAR] = _logit(hypothesis.near), 0.3
        mean[UNRELATED], sd[UNRELATED] = _logit(0.08 / MOST_UNRELATED), 1.3
        # Left free, the size would follow quirks of the labels' shape, and the hypotheses would merge.
        pinned = hypothesis.widespread and not hypothesis.needs_exact_reviewer
        mean[MISS], sd[MISS] = np.log(hypothesis.miss), 0.04 if pinned else 0.3
        if self.vote_sds.any():
            mean[MISS], sd[MISS] = 0, 0.2
        mean[UNIFORM], sd[UNIFORM] = -1.5, 2.0
        # Held narrow, or a fallible reviewer's scatter would pass for an exact one's view of hidden errors.
        mean[HIDDEN], sd[HIDDEN] = np.log(0.12 if hypothesis.needs_exact_reviewer else 0.28), 0.2
        mean[MISS_TAIL], sd[MISS_TAIL] = 0, 1.5
        # Labels alone can't show a bias: left free, it would only soak up quirks of their shape.
        sd[MISS_SLOPE], sd[BIAS] = 0.3, hypothesis.bias_sd if may_be_biased else 0.02
        precision = np.diag(sd**-2.0)
        for curve, roughness in ((_SHIFT, 0.4), (_WIDTH, 0.4), (_WEIGHT, self._weight_roughness)):
            steps = np.diff(np.eye(N_PARAMETERS)[curve], axis=0)
            precision += steps.T @ steps / roughness**2
        return mean, precision

    @property
    def is_coarse(self) -> bool:
        """Whether a step of the scale is about as large as the residual."""
        return bool(self.grid.scale.codes) and self.grid.given.spacing.min() > 0.7 * self.residual

    @property
    def tolerance(self) -> float:
        """At the median label, in positions."""
        scale = self.grid.scale
        middle = scale.at_position(np.median(self.label_quantiles))
        return float(scale.tolerance_between(middle, middle) * scale.slope(middle))

    @property
    def truth_shares(self) -> Floats:
        """Roughly how common each true label is."""
        return np.interp(self.grid.truth.positions, self.grid.given.positions, self._label_shares)

    @cached_property
    def local_difficulty(self) -> Floats:
        """The residual at each true label, relative to the typical one. A few grades can't show it."""
        truth = self.grid.truth
        return (
            np.interp(truth.positions, *self.difficulty) if len(truth) > WEIGHT_KNOTS else np.ones(len(truth))
        )

    @cached_property
    def _log_spacing(self) -> Floats:
        truth = self.grid.truth
        return np.log(truth.spacing) * (len(truth) > WEIGHT_KNOTS)

    @cached_property
    def _least_width(self) -> float:
        return 0.05 * self.grid.truth.spacing.min()

    @cached_property
    def _truth_levels(self) -> Floats:
        return _level(self.grid.truth.positions, self.label_quantiles)

    @property
    def _weight_roughness(self) -> float:
        return 2.0 if len(self.grid.truth) <= WEIGHT_KNOTS else 0.5

    @cached_property
    def _weight_curve(self) -> Floats:
        truth = self.grid.truth
        if len(truth) <= WEIGHT_KNOTS:
            return np.eye(WEIGHT_KNOTS, len(truth))
        return _hats(self._truth_levels, WEIGHT_KNOTS)

    @cached_property
    def _miss_unit(self) -> Floats:
        """(vote levels, truth)."""
        return self.vote_sds[:, None] if self.vote_sds.any() else self.residual * self.local_difficulty[None]

    @cached_property
    def _same_cell(self) -> Floats:
        return np.eye(len(self.grid.given))[self.grid.given.index(self.grid.truth.values)]

    @cached_property
    def _label_shares(self) -> Floats:
        given = self.grid.given
        counts = np.bincount(np.searchsorted(given.cuts, self.label_quantiles), minlength=len(given)).astype(
            float
        )
        if len(given) > WEIGHT_KNOTS:
            blur = np.exp(-(((given.positions[:, None] - given.positions) / self.blur) ** 2) / 2)
            counts = blur @ counts / blur.sum(1)
        counts += 0.01 * counts.mean()
        return counts / counts.sum()


def shares(theta: Floats) -> tuple[Floats, Floats, Floats]:
    """The shares of labels that are exact, near misses and unrelated to the image."""
    unrelated = MOST_UNRELATED * logistic(theta[..., UNRELATED])
    near = (1 - unrelated) * logistic(theta[..., NEAR])
    return 1 - near - unrelated, near, unrelated


def logistic(x: Floats) -> Floats:
    return (1 + np.tanh(x / 2)) / 2


def _logit(share: float) -> float:
    return float(np.log(share / (1 - share)))


def error_cdf(z: Floats, tail: Floats | float) -> Floats:
    """Of about unit variance: from the Gaussian (within 0.0002) at `tail` 0 to the logistic at 1."""
    return logistic(z * (1.5957691 + 0.2180303 * tail + 0.0713548 * (1 - tail) * z * z))


def _level(values: Floats, quantiles: Floats) -> Floats:
    distinct, first, counts = np.unique(quantiles, return_index=True, return_counts=True)
    by_rank = np.interp(values, distinct, (first + (counts - 1) / 2) / (len(quantiles) - 1))
    return (by_rank + np.interp(values, quantiles[[0, -1]], [0, 1])) / 2


def _hats(positions: Floats, knots: int) -> Floats:
    """The basis of piecewise linear curves on 0 to 1: (knots, positions)."""
    return np.maximum(1 - np.abs(positions * (knots - 1) - np.arange(knots)[:, None]), 0)
