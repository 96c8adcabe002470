"""p(opinion | true label). Each reviewer is one of many kinds, and her opinions say which.

A kind is a way of seeing (scatter, bias, and how much of the model's error she shares) and a way of lapsing.
Summing over the kinds, rather than fitting one, keeps the doubt about someone who has judged few images.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from core.findings.inputs import Opinions, Verdict
from core.findings.noise.grid import Grid
from core.findings.noise.model import Model, logistic
from core.support.arrays import Bools, Floats, Ints

EXACT_PRIOR = 0.15
SCATTERS = np.geomspace(0.25, 4.5, 17)
"""Standard deviations, in units of the evidence's typical residual."""
BIASES = np.array([-1.9, -1.35, -0.9, -0.55, -0.25, 0, 0.25, 0.55, 0.9, 1.35, 1.9])
"""In units of her scatter."""
BIAS_PRIOR = np.array([1, 2, 4, 7, 14, 44, 14, 7, 4, 2, 1]) / 100
SHARED_ERRORS = (0.0, 0.25, 0.5, 0.75)
LAPSES = np.array(
    [
        # prior, answers at random, accepts whatever is shown, keeps whatever is shown
        (0.62, 0.004, 0, 0),
        (0.22, 0.03, 0, 0),
        (0.06, 0.1, 0, 0),
        (0.01, 0.25, 0, 0),
        (0.03, 0.01, 0.5, 0),
        (0.03, 0.01, 0.97, 0),
        (0.015, 0.01, 0, 0.5),
        (0.015, 0.01, 0, 0.97),
    ]
)
LAPSE_PRIOR, SLIPS, ACCEPTS, KEEPS = LAPSES.T
CAREFUL = SLIPS + ACCEPTS + KEEPS < 0.05


@dataclass(frozen=True)
class Ways:
    """The ways of seeing, an entry each. The first is exact. Lengths are in positions on the scale."""

    scatter: Floats
    bias: Floats
    shared: Floats
    prior: Floats
    exact: Bools
    """As good as exact on this scale."""

    @classmethod
    def of(cls, model: Model, shares_errors: bool) -> Self:
        """Sharing the model's error looks just like near misses in the labels, so a fit allows only one."""
        unit = max(model.residual, model.tolerance / 2)
        shared, scatter, bias = (
            each.ravel()
            for each in np.meshgrid(SHARED_ERRORS if shares_errors else [0], SCATTERS, BIASES, indexing="ij")
        )
        prior = np.exp(-((np.log(scatter) / 0.7) ** 2) / 2) * np.resize(BIAS_PRIOR, len(bias))
        scatter, bias, shared = (
            np.append(0, each) for each in (unit * scatter, unit * scatter * bias, shared)
        )
        finest = 0 if model.grid.resolution else model.grid.truth.spacing.min()
        return cls(
            scatter,
            bias,
            shared,
            np.append(EXACT_PRIOR, (1 - EXACT_PRIOR) * prior / prior.sum()),
            exact=(2 * scatter + np.abs(bias) <= finest / 2) & (shared == 0),
        )

    def kernels(self, model: Model, which: Ints) -> Floats:
        """p(opinion | what she perceives): (ways, truth, truth). She errs most where the model does."""
        truth = model.grid.truth
        local = np.sqrt(model.local_difficulty)
        width = np.maximum(self.scatter[which, None, None] * local[:, None], 1e-6 * truth.spacing.min())
        offset = (truth.cuts - truth.positions[:, None]).astype("f4") - self.bias[which, None, None].astype(
            "f4"
        )
        # Logistic, since people's errors have heavier tails than a Gaussian.
        below = logistic(offset * (np.pi / np.sqrt(3) / width).astype("f4"))
        return np.diff(below, prepend=np.float32(0), append=np.float32(1))


@dataclass(frozen=True)
class Answers:
    """Opinions as the model reads them, an entry each."""

    reviewer: Ints
    allowed: Floats
    """(opinions, truth): where her own estimate may lie. A button says less than a typed value."""
    centre: Floats
    attentive: Floats
    """(opinions, lapses): the chance that she answered from what she saw."""
    lapsed: Floats
    """(opinions, lapses): the chance of this very answer otherwise."""

    @classmethod
    def of(cls, grid: Grid, opinions: Opinions, given: Floats, centre: Floats) -> Self:
        verdict, given = opinions.verdict, given[opinions.row]
        value = np.clip(opinions.value, grid.scale.low, grid.scale.high)
        allowed = grid.within_tolerance(value)
        own_cell = np.arange(len(value)), grid.truth.index(value)
        # Accepting also says that she would not keep the given label.
        far = (verdict == Verdict.ACCEPT) & grid.scale.differs(value, given)
        allowed[far] *= 1 - grid.within_tolerance(given[far])
        near = (verdict == Verdict.ACCEPT) & ~far
        to_value, to_given = (np.abs(grid.truth.values - each[near, None]) for each in (value, given))
        allowed[near] *= to_value <= to_given
        allowed[np.isin(verdict, (Verdict.SET, Verdict.RATE))] = 0
        allowed[own_cell] = 1
        shown, accepted, kept = (
            each[:, None]
            for each in (verdict != Verdict.RATE, verdict == Verdict.ACCEPT, verdict == Verdict.REJECT)
        )
        attentive = 1 - SLIPS - (ACCEPTS + KEEPS) * shown
        lapsed = SLIPS * allowed.mean(1)[:, None] + ACCEPTS * accepted + KEEPS * kept
        return cls(
            opinions.reviewer, allowed, centre[opinions.row], attentive.astype("f4"), lapsed.astype("f4")
        )


class OpinionLikelihood:
    """The likelihood of some answers, given a distribution of the true label for each."""

    def __init__(self, model: Model, ways: Ways, answers: Answers, n_reviewers: int) -> None:
        self.ways, self.answers = ways, answers
        kernels = ways.kernels(model, np.flatnonzero(ways.shared == 0))
        plain = np.tensordot(answers.allowed, kernels.transpose(2, 1, 0), 1)
        sharing = [
            _as_perceived(plain[..., 1:], model.grid, answers.centre, np.full(len(plain), share))
            for share in np.unique(ways.shared)[1:]
        ]
        self._chances = np.concatenate([plain, *sharing], -1)  # (answers, truth, ways)
        self._whose = (answers.reviewer == np.arange(n_reviewers)[:, None]).astype("f4")

    def __call__(self, truths: Floats, only_exact: bool = False) -> "ReviewerPosterior":
        attentive, lapsed = self.answers.attentive[..., None], self.answers.lapsed[..., None]
        chances = truths.astype("f4")[:, None] @ self._chances * attentive + lapsed
        log_likelihood = np.tensordot(self._whose, np.log(chances), 1).astype(float)
        prior = LAPSE_PRIOR[:, None] * self.ways.prior * (self.ways.exact if only_exact else 1)
        return ReviewerPosterior(prior, log_likelihood, self._whose.sum(1), chances)

    def slopes(self, reviewers: "ReviewerPosterior") -> Floats:
        """How the log likelihood grows with each answer's chance of each truth: (answers, truth)."""
        shares = reviewers.kinds().astype("f4")[self.answers.reviewer] / reviewers.chances
        return (self._chances @ (self.answers.attentive[:, None] @ shares).swapaxes(1, 2))[..., 0]


@dataclass(frozen=True)
class ReviewerPosterior:
    """What the answers say of each reviewer's kind."""

    prior: Floats
    """(lapses, ways)."""
    log_likelihood: Floats
    """(reviewers, lapses, ways)."""
    n_answers: Floats
    chances: Floats
    """(answers, lapses, ways)."""

    @cached_property
    def log_evidence(self) -> float:
        peak = self._peak(self.log_likelihood)
        rest = (self.prior * np.exp(np.minimum(self.log_likelihood - peak, 0))).sum((1, 2))
        return float(peak.sum() + np.log(rest).sum())

    def kinds(self, but_one: bool = False) -> Floats:
        """The posterior over kinds. `but_one` discounts one answer, so that none vouches for itself."""
        share = 1 - but_one / np.maximum(self.n_answers, 1)
        log_likelihood = self.log_likelihood * share[:, None, None]
        weights = self.prior * np.exp(np.minimum(log_likelihood - self._peak(log_likelihood), 0))
        return weights / weights.sum((1, 2), keepdims=True)

    def _peak(self, log_likelihood: Floats) -> Floats:
        return log_likelihood.max((1, 2), keepdims=True, where=self.prior > 0, initial=-np.inf)


def mean_kernels(model: Model, ways: Ways, weights: Floats) -> Floats:
    """p(opinion | what she perceives), averaged by (reviewers, ways) weights: (reviewers, truth, truth)."""
    likely = np.flatnonzero(weights.max(0, initial=0) > 1e-4)
    return np.tensordot(weights[:, likely].astype("f4"), ways.kernels(model, likely), 1)


def answer_chances(model: Model, ways: Ways, kinds: Floats, answers: Answers) -> Floats:
    """p(answer | true label) for reviewers of these kinds: (answers, truth)."""
    by_lapse = kinds.sum(2)[answers.reviewer]
    chances = attentive_chances(model, ways, kinds, answers)
    chances *= (by_lapse * answers.attentive).sum(1, keepdims=True)
    chances += (by_lapse * answers.lapsed).sum(1, keepdims=True)
    return chances


def attentive_chances(model: Model, ways: Ways, kinds: Floats, answers: Answers) -> Floats:
    """The same, if nobody lapses."""
    by_way, chances = kinds.sum(1), np.empty_like(answers.allowed)
    for reviewer, kernel in enumerate(mean_kernels(model, ways, by_way)):
        hers = answers.reviewer == reviewer
        chances[hers] = answers.allowed[hers] @ kernel.T
    if not ways.shared.any():
        return chances
    return _as_perceived(chances, model.grid, answers.centre, (by_way @ ways.shared)[answers.reviewer])


def _as_perceived(chances: Floats, grid: Grid, centres: Floats, shared: Floats) -> Floats:
    """Read (answers, truth, ...) where each truth seems to be, to one who shares the model's error."""
    truth = grid.truth.positions
    place = np.interp(truth + shared[:, None] * (centres[:, None] - truth), truth, np.arange(len(truth)))
    below, rows = np.minimum(place.astype(int), len(truth) - 2), np.arange(len(chances))[:, None]
    part = np.expand_dims((place - below).astype("f4"), tuple(range(2, chances.ndim)))
    return (1 - part) * chances[rows, below] + part * chances[rows, below + 1]
