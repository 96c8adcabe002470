"""What the noise model learned of the labels and of the reviewers, in the scale's units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.findings.inputs import Opinions
from core.findings.noise.fit import FEWEST_OPINIONS, Fitted
from core.findings.noise.model import BIAS, Model, shares
from core.findings.noise.reviewers import CAREFUL
from core.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Noise:
    """Three shares of the labels that sum to 1, and the size of near misses."""

    exact: float
    near: float
    unrelated: float
    miss_size: float
    bias: float
    """How far near misses lie above the truth on average."""
    opinions: int
    """How many it was learned from."""
    undecided_gain: float
    """How much more the suggestions could do if the kind of noise were certain; see `value_of_knowing`."""

    @classmethod
    def of(cls, fitted: Fitted, opinions: int, undecided_gain: float) -> Self:
        model, weights, thetas = fitted.model, fitted.weights, np.array([fit.theta for fit in fitted.fits])
        exact, near, unrelated = shares(thetas)
        of_misses = weights * near / (weights @ near) * _values_per_position(model)
        return cls(
            exact=float(weights @ exact),
            near=float(weights @ near),
            unrelated=float(weights @ unrelated),
            miss_size=float(of_misses @ [model.miss_size(theta) for theta in thetas]),
            bias=float(of_misses @ thetas[:, BIAS] * model.residual),
            opinions=opinions,
            undecided_gain=undecided_gain,
        )


@dataclass(frozen=True)
class Reviewers:
    """An entry for each person who has given an opinion."""

    names: np.ndarray
    opinions: Ints
    scatter: Floats
    """The standard deviation of her opinions around the truth."""
    bias: Floats
    """How far above the truth they lie on average."""
    p_exact: Floats
    p_careful: Floats
    """The chance that she seldom slips, and doesn't just take whatever is shown."""

    @classmethod
    def of(cls, fitted: Fitted, opinions: Opinions) -> Self:
        by_way, unit = fitted.kinds.sum(1), _values_per_position(fitted.model)
        return cls(
            np.array(opinions.names, dtype=str),
            np.bincount(opinions.reviewer, minlength=len(opinions.names)),
            scatter=by_way @ fitted.ways.scatter * unit,
            bias=by_way @ fitted.ways.bias * unit,
            p_exact=by_way @ fitted.ways.exact,
            p_careful=fitted.kinds.sum(2) @ CAREFUL,
        )

    @property
    def fallible(self) -> Bools:
        """Shown to be inexact or careless. Until then, nothing is suggested against her decisions."""
        return (self.opinions >= FEWEST_OPINIONS) & (self.p_exact * self.p_careful < 0.1)


def _values_per_position(model: Model) -> float:
    """At the median label."""
    scale = model.grid.scale
    return float(1 / scale.slope(scale.at_position(np.median(model.label_quantiles))))
