"""The two halves of the posterior: p(true label | evidence) and p(given label | true label).

Parameters may carry leading batch dimensions. Lengths are in units of the given labels' standard deviation
or of the evidence's typical residual, so that one set of priors serves every scale.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.findings.grid import Grid
from core.support.arrays import Floats, Ints

CURVE_KNOTS = 6
WEIGHT_KNOTS = 12
APPEARANCE = slice(0, 2 * CURVE_KNOTS + WEIGHT_KNOTS + 2)
_SHIFT = slice(0, CURVE_KNOTS)
_WIDTH = slice(CURVE_KNOTS, 2 * CURVE_KNOTS)
_WEIGHT = slice(2 * CURVE_KNOTS, APPEARANCE.stop - 2)
_DOUBT, _TAIL = APPEARANCE.stop - 2, APPEARANCE.stop - 1
NEAR, UNRELATED, MISS, MISS_SLOPE, BIAS, UNIFORM, REVIEWER_NOISE, SLIP = range(
    APPEARANCE.stop, APPEARANCE.stop + 8
)
N_PARAMETERS = SLIP + 1

MOST_UNRELATED = 0.6


@dataclass(frozen=True)
class Hypothesis:
    """One account of the label noise. Until labels are verified, the data can hardly tell them apart."""

    prior: float
    near: float
    """The share of related labels that are near misses."""
    miss: float
    """Their size, as a share of the typical distance between evidence and label."""
    bias_sd: float = 0.05


HYPOTHESES = (
    Hypothesis(prior=0.4, near=0.01, miss=1.0),
    Hypothesis(prior=0.2, near=0.25, miss=1.2, bias_sd=0.5),
    Hypothesis(prior=0.15, near=0.97, miss=0.5, bias_sd=0.6),
    Hypothesis(prior=0.25, near=0.97, miss=0.85),
)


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
    blur: float
    """The width over which the labels' overall distribution is smoothed on a fine scale."""

    def position(self, centres: Floats) -> Floats:
        """Where centres lie among all centres, 0 to 1: half by quantile, so dense ends are resolved."""
        return _position(centres, self.centre_quantiles)

    def appearance(self, theta: Floats, centres: Floats, doubts: Ints) -> Floats:
        """p(true | evidence), a Student t times a weight per rank: (..., centres, truth)."""
        curve = _hats(self.position(centres), CURVE_KNOTS)
        mean = centres + self.residual * (theta[..., _SHIFT] @ curve)
        log_width = theta[..., _WIDTH] @ curve + theta[..., _DOUBT, None] * doubts
        width = self.residual * np.exp(log_width) + 0.05 * self.grid.truth.widths.min()
        freedom = 2 + np.exp(theta[..., _TAIL, None, None])
        distance = (self.grid.truth.values - mean[..., None]) / width[..., None]
        log_density = -(freedom + 1) / 2 * np.log1p(distance**2 / freedom)
        log_density += (theta[..., _WEIGHT] @ self._weight_curve)[..., None, :]
        density = np.exp(log_density - log_density.max(-1, keepdims=True))
        return density / density.sum(-1, keepdims=True)

    def noise(self, theta: Floats) -> tuple[Floats, Floats]:
        """p(given | true) as its exact part and the rest, each (..., vote levels, truth, given)."""
        theta = theta[..., None, None, None, :]
        exact, near, unrelated = shares(theta)
        truth = self.grid.truth.values[:, None]
        level = _position(truth, self.label_quantiles) - 0.5
        miss = np.exp(theta[..., MISS] + theta[..., MISS_SLOPE] * level) * self._miss_unit[:, None, None]
        below = _normal_cdf((self.grid.given.cuts - truth - self.residual * theta[..., BIAS]) / miss)
        near_miss = np.diff(below, prepend=0, append=1)
        uniform = logistic(theta[..., UNIFORM])
        anywhere = uniform / len(self.grid.given) + (1 - uniform) * self._label_shares
        rest = near * near_miss + unrelated * anywhere
        return np.broadcast_to(exact * self._same_cell, rest.shape), rest

    def reviewer_noise(self, theta: Floats) -> Floats:
        """Where a label is not exact, p(a careful reviewer's value | true): (..., truth, truth).

        Reviewers differ a little too, and intervals have to cover the value that one would set.
        """
        truth = self.grid.truth
        width = self.residual * np.exp(theta[..., REVIEWER_NOISE, None, None])
        return np.diff(_normal_cdf((truth.cuts - truth.values[:, None]) / width), prepend=0, append=1)

    def miss_size(self, theta: Floats) -> float:
        """The standard deviation of a near miss, in the scale's units."""
        return float(np.exp(theta[MISS]) * self._miss_unit.mean())

    def prior(self, hypothesis: Hypothesis, n_verified: int) -> tuple[Floats, Floats]:
        """The mean and precision matrix of a Gaussian prior on the parameters."""
        mean, sd = np.zeros(N_PARAMETERS), np.ones(N_PARAMETERS)
        mean[_WIDTH] = np.log(1 - min(hypothesis.near * hypothesis.miss**2, 0.7)) / 2 - 0.2
        mean[_DOUBT], sd[_DOUBT] = 0.1, 0.1
        mean[_TAIL], sd[_TAIL] = 2.2, 0.6
        mean[NEAR], sd[NEAR] = _logit(hypothesis.near), 0.7
        mean[UNRELATED], sd[UNRELATED] = _logit(0.08 / MOST_UNRELATED), 1.3
        mean[MISS], sd[MISS] = np.log(hypothesis.miss), 0.15 if hypothesis.near > 0.5 else 0.3
        if self.vote_sds.any():
            mean[MISS] = 0
        mean[UNIFORM], sd[UNIFORM] = -1.5, 2.0
        mean[REVIEWER_NOISE], sd[REVIEWER_NOISE] = np.log(0.2), 0.7
        mean[SLIP] = _logit(0.02)
        # Unverified labels can't show a bias: left free, it would only soak up quirks of their shape.
        checked = (n_verified + 0.2) / (n_verified + 10)
        sd[MISS_SLOPE], sd[BIAS] = 0.3, hypothesis.bias_sd * checked
        precision = np.diag(sd**-2.0)
        for curve, roughness in ((_SHIFT, 0.4), (_WIDTH, 0.4), (_WEIGHT, self._weight_roughness)):
            steps = np.diff(np.eye(N_PARAMETERS)[curve], axis=0)
            precision += steps.T @ steps / roughness**2
        return mean, precision

    @property
    def _weight_roughness(self) -> float:
        return 2.0 if len(self.grid.truth) <= WEIGHT_KNOTS else 0.5

    @cached_property
    def _weight_curve(self) -> Floats:
        truth = self.grid.truth
        if len(truth) <= WEIGHT_KNOTS:
            return np.eye(WEIGHT_KNOTS, len(truth))
        return _hats(_position(truth.values, self.label_quantiles), WEIGHT_KNOTS)

    @cached_property
    def _miss_unit(self) -> Floats:
        return self.vote_sds if self.vote_sds.any() else np.array([self.residual])

    @cached_property
    def _same_cell(self) -> Floats:
        return np.eye(len(self.grid.given))[self.grid.given.index(self.grid.truth.values)]

    @cached_property
    def _label_shares(self) -> Floats:
        given = self.grid.given
        counts = np.bincount(given.index(self.label_quantiles), minlength=len(given)).astype(float)
        if len(given) > WEIGHT_KNOTS:
            blur = np.exp(-(((given.values[:, None] - given.values) / self.blur) ** 2) / 2)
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


def _normal_cdf(z: Floats) -> Floats:
    # Within 0.0002 of the true curve, and spares the command line an import of SciPy.
    return (1 + np.tanh(z * (0.7978845608 + 0.0356774081 * z * z))) / 2


def _position(values: Floats, quantiles: Floats) -> Floats:
    distinct, first, counts = np.unique(quantiles, return_index=True, return_counts=True)
    by_rank = np.interp(values, distinct, (first + (counts - 1) / 2) / (len(quantiles) - 1))
    return (by_rank + np.interp(values, quantiles[[0, -1]], [0, 1])) / 2


def _hats(positions: Floats, knots: int) -> Floats:
    """The basis of piecewise linear curves on 0 to 1: (knots, positions)."""
    return np.maximum(1 - np.abs(positions * (knots - 1) - np.arange(knots)[:, None]), 0)
