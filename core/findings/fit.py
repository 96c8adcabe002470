"""Fit the model to the given labels and the verified ones, once per hypothesis about the noise."""

from dataclasses import dataclass

import numpy as np

from core.findings.inputs import Verdict
from core.findings.model import (
    APPEARANCE,
    HYPOTHESES,
    N_PARAMETERS,
    SLIP,
    UNRELATED,
    Hypothesis,
    Model,
    logistic,
)
from core.findings.observations import Binned, Rows, allowed_truths
from core.support.arrays import Floats

EVIDENCE_BINS = 28
MOST_VERIFIED = 600
"""More verified labels than this settle nothing further; a sample of them stands for all."""
FIT_ROWS = 2000
WEIGHING_ROWS = 100
"""The model is never quite right, so unverified labels count as at most this many rows when hypotheses are
weighed, and as FIT_ROWS when one is fitted. Otherwise a quirk of shape would outvote what people verified."""
FIRST_DOUBT = 0.4
VERIFIED_TO_SETTLE = 6
"""Until some labels are verified no hypothesis is ruled out: this share of the weight follows the prior."""
_NUDGE = 1e-5


@dataclass(frozen=True)
class Fit:
    """The parameters under one hypothesis, their covariance, and the hypothesis' posterior weight."""

    theta: Floats
    covariance: Floats
    weight: float

    def with_fewer_unrelated(self, standard_errors: float) -> Floats:
        """The likeliest parameters if the share of unrelated labels is lower than fitted."""
        along = self.covariance[UNRELATED]
        return self.theta - standard_errors * along / np.sqrt(along[UNRELATED])


class Likelihood:
    """Log p(given | evidence) per cell, followed by log p(decision | given, evidence) per verified row.

    Which rows were reviewed depends only on their evidence and given label, so the second part is unbiased.
    """

    def __init__(self, model: Model, rows: Rows) -> None:
        self.model = model
        self.cells = Binned.of(rows, model, EVIDENCE_BINS)
        kept = self.cells.of_row[rows.reviews.verdict != Verdict.EXCLUDE]
        self.count = np.bincount(kept, minlength=len(self.cells.count))
        verified = np.flatnonzero(rows.reviews.verified)
        self.n_verified = len(verified)
        # A second draw from the lottery, whose first order is that of the random checks.
        verified = verified[np.argsort(rows.lottery[verified] * 4096 % 1)[:MOST_VERIFIED]]
        self.checked = self.cells.of_row[verified]
        self.allowed, self.allows_given = allowed_truths(
            model.grid, rows.reviews.verdict[verified], rows.reviews.value[verified], rows.given[verified]
        )
        self.by_chance = np.maximum(self.allowed.mean(1), 0.1 / len(model.grid.truth))

    def weights(self, most_rows: int) -> Floats:
        count = self.count
        return np.concatenate([count * min(most_rows / max(count.sum(), 1), 1), np.ones(len(self.checked))])

    def __call__(self, theta: Floats) -> Floats:
        return self._terms(self._appearance(theta), *self.model.noise(theta), theta)

    def jacobian(self, theta: Floats, terms: Floats) -> Floats:
        """Finite differences, (parameters, terms). Each half is recomputed for its own parameters only."""
        nudged = theta + _NUDGE * np.eye(N_PARAMETERS)
        looks, noise = nudged[APPEARANCE], nudged[APPEARANCE.stop :]
        model = self.model
        by_looks = self._terms(self._appearance(looks), *model.noise(theta), theta)
        by_noise = self._terms(self._appearance(theta), *model.noise(noise), noise)
        return (np.concatenate([by_looks, by_noise]) - terms) / _NUDGE

    def _appearance(self, theta: Floats) -> Floats:
        return self.model.appearance(theta, self.cells.centres, self.cells.doubts)

    def _terms(self, appearance: Floats, exact: Floats, rest: Floats, theta: Floats) -> Floats:
        """`theta` is read for the reviewer's parameters alone."""
        reviewer_noise = self.model.reviewer_noise(theta)
        cells, checked = self.cells, self.checked
        given = (appearance[..., None, :, :] @ (exact + rest))[..., cells.level, cells.bin, cells.given]
        looks = appearance[..., cells.bin[checked], :]
        at = (Ellipsis, cells.level[checked], cells.given[checked], slice(None))
        agreeing = rest.swapaxes(-1, -2)[at] * (self.allowed @ reviewer_noise.swapaxes(-1, -2))
        agreeing += exact.swapaxes(-1, -2)[at] * self.allows_given[:, None]
        decision = np.einsum("...rt,...rt->...r", looks, agreeing) / given[..., checked]
        slip = logistic(theta[..., SLIP, None])
        return np.log(np.concatenate([given, (1 - slip) * decision + slip * self.by_chance], -1))


def fit_hypotheses(model: Model, rows: Rows) -> list[Fit]:
    """One fit per hypothesis, in their order, weighted by how well each explains labels and decisions."""
    likelihood = Likelihood(model, rows)
    fits = [_fit(likelihood, hypothesis) for hypothesis in HYPOTHESES]
    support = np.array([log_support for _, _, log_support in fits])
    weights = np.exp(support - support.max())
    doubt = FIRST_DOUBT * np.exp(-likelihood.n_verified / VERIFIED_TO_SETTLE)
    weights = (1 - doubt) * weights / weights.sum() + doubt * np.array([each.prior for each in HYPOTHESES])
    return [Fit(theta, covariance, w) for (theta, covariance, _), w in zip(fits, weights, strict=True)]


def _fit(likelihood: Likelihood, hypothesis: Hypothesis) -> tuple[Floats, Floats, float]:
    """The posterior mode by Fisher scoring, its covariance and the hypothesis' log support."""
    mean, precision = likelihood.model.prior(hypothesis, likelihood.n_verified)
    weights = likelihood.weights(FIT_ROWS)

    def objective(theta: Floats, terms: Floats) -> float:
        return float(weights @ terms - (theta - mean) @ precision @ (theta - mean) / 2)

    theta, terms = mean, likelihood(mean)
    for _ in range(25):
        jacobian = likelihood.jacobian(theta, terms)
        information = (jacobian * weights) @ jacobian.T + precision
        gradient = jacobian @ weights - precision @ (theta - mean)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 0.05:
            break
        step /= max(np.abs(step).max() / 1.5, 1)
        for _ in range(6):
            trial = likelihood(theta + step)
            if objective(theta + step, trial) > objective(theta, terms):
                theta, terms = theta + step, trial
                break
            step /= 2
        else:
            break
    noise = slice(APPEARANCE.stop, None)
    surprise = (theta - mean)[noise] @ precision[noise, noise] @ (theta - mean)[noise] / 2
    support = np.log(hypothesis.prior) + likelihood.weights(WEIGHING_ROWS) @ terms - surprise
    return theta, np.linalg.inv(information), float(support)
