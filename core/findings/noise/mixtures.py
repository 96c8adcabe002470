"""The noise of one part of the labels, such as a split or a new batch, which may not be that of the rest.

What the images say is taken from the audit. Only the shares of the kinds of noise are learned anew.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from core.findings.noise.model import BIAS, MISS, NEAR, UNIFORM, UNRELATED, Model
from core.findings.noise.observations import Binned
from core.findings.noise.posterior import Posterior
from core.support.arrays import Floats, Ints

NEAR_MISSES = ((1.0, 0.0), (1.8, 0.0), (0.7, 1.5), (0.7, -1.5))
"""Their size and their shift, in typical residuals. The size that the audit fitted is one more."""
UNRELATED_SHARES = np.geomspace(0.005, 0.95, 28)
NEAR_SHARES = np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85, 0.97])
NO_UNRELATED, NO_NEAR_MISSES = 0.4, 0.75
"""The prior chances."""
MOST_ROWS = 400
"""The model is never quite right, so more rows than this count as this many."""
_SURE = 30.0


@dataclass(frozen=True)
class Kinds:
    """Each kind of noise as if it were the only one: exact, unrelated, then the near misses."""

    likelihood: Floats
    """(kinds, cells): of the given label."""
    posteriors: list[Posterior]

    @classmethod
    def of(cls, model: Model, theta: Floats, cells: Binned) -> Self:
        thetas = np.tile(theta, (3 + len(NEAR_MISSES), 1))
        thetas[:, UNRELATED], thetas[:, NEAR], thetas[:2, NEAR] = -_SURE, _SURE, -_SURE
        thetas[1, UNRELATED], thetas[1, UNIFORM] = _SURE, -1.5
        unit = model.residual / (model.vote_sds.mean() or model.residual)
        thetas[3:, MISS], thetas[3:, BIAS] = np.array([(np.log(s * unit), b) for s, b in NEAR_MISSES]).T
        looks = model.appearance(theta, cells.centres, cells.doubts)
        likelihood, posteriors = [], []
        for kind, each in enumerate(thetas):
            exact, rest = model.noise(each)
            if kind == 1:  # The model's own mixture stops short of all labels being unrelated.
                exact, rest = 0 * exact, rest / rest.sum(-1, keepdims=True)
            likelihood.append(chance_of_given(looks, exact + rest, cells))
            posteriors.append(Posterior.under(model, each, looks, exact, rest + 1e-20, cells))
        return cls(np.array(likelihood), posteriors)

    def with_opinions(self, cells: Ints, chances: Floats, own_cell: Ints) -> Self:
        """Single rows of these cells, whose opinions have these `chances` under each truth."""
        single = [each.take(cells) for each in self.posteriors]
        told = np.array([(each.whole(own_cell) * chances).sum(1) for each in single])
        return type(self)(
            self.likelihood[:, cells] * told, [each.times(chances, own_cell) for each in single]
        )

    def mean(self, shares: Floats, of_kinds: Floats) -> Floats:
        """Of something that is known under each kind, (kinds, cells), for (..., kinds) `shares` of them."""
        return shares @ (self.likelihood * of_kinds) / (shares @ self.likelihood)

    def posterior(self, shares: Floats) -> Posterior:
        weights = shares[:, None] * self.likelihood
        pairs = list(zip((weights / weights.sum(0)).astype("f4"), self.posteriors, strict=True))
        return Posterior(
            np.asarray(sum(weight[:, None] * each.rest for weight, each in pairs)),
            np.asarray(sum(weight * each.exact for weight, each in pairs)),
        )

    def log_likelihood(self, count: Floats | Ints) -> Floats:
        """Of each of the `mixtures`, with so many rows in each cell."""
        used = count > 0
        return np.log(mixtures()[0] @ self.likelihood[:, used]) @ count[used]


def chance_of_given(looks: Floats, noise: Floats, cells: Binned) -> Floats:
    return np.maximum((looks @ noise)[cells.level, cells.bin, cells.given], 1e-30)


def tempered(count: Ints) -> Floats:
    return count * min(MOST_ROWS / max(count.sum(), 1), 1)


@cache
def mixtures() -> tuple[Floats, Floats]:
    """The mixtures that are weighed, as (mixtures, kinds) shares, and the logarithm of their prior."""
    n_near = 1 + len(NEAR_MISSES)
    related = np.zeros((1 + n_near * len(NEAR_SHARES), 2 + n_near))
    related[1:, 2:] = np.kron(np.eye(n_near), NEAR_SHARES[:, None])
    related[:, 0] = 1 - related.sum(1)
    unrelated = np.append(0, UNRELATED_SHARES)
    shares = (1 - unrelated[:, None, None]) * related
    shares[..., 1] = unrelated[:, None]

    def prior(of_none: float, others: int) -> Floats:
        return np.append(of_none, np.full(others, (1 - of_none) / others))

    priors = np.outer(prior(NO_UNRELATED, len(unrelated) - 1), prior(NO_NEAR_MISSES, len(related) - 1))
    return shares.reshape(-1, shares.shape[-1]), np.log(priors.ravel())


def chances_of(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()
