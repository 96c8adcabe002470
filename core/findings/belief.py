"""The true label of each cell of rows, averaged over the hypotheses in three ways for three uses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.findings.noise.fit import Fitted
from core.findings.noise.model import MOSTLY_EXACT, Model
from core.findings.noise.observations import Binned
from core.findings.noise.posterior import Posterior
from core.findings.noise.reviewers import mean_kernels
from core.support.arrays import Bools, Floats, Ints

PLAUSIBLE = 0.002
BURDEN_OF_PROOF = 4
"""Changing good labels is this many times worse than leaving near misses."""
SCEPTICISM = 1.5
"""A change must also help if unrelated labels are this many standard errors rarer."""
OPEN_MINDEDNESS = 0.5
"""The power of the weights in an interval, which should hold under a hypothesis that is merely unlikely."""


@dataclass(frozen=True)
class Belief:
    given: Floats
    likely: Posterior
    """For probabilities, and for the best label."""
    sceptical: Posterior
    """Inclined to trust the given label. Only a change that helps even so is suggested."""
    cautious: Posterior
    """Inclined to doubt it, for intervals."""

    @classmethod
    def of(cls, model: Model, fitted: Fitted, cells: Binned, unseen_share: float) -> Self:
        """`unseen_share` of the labels are wrong though the evidence agrees with them."""
        fits = [fit for fit in fitted.fits if fit.weight >= PLAUSIBLE]
        weights = np.array([fit.weight for fit in fits])
        posteriors = [Posterior.of(model, fit.theta, cells) for fit in fits]
        trusting = Posterior.of(model, fits[0].with_fewer_unrelated(SCEPTICISM), cells)
        is_exact = np.array([fit.hypothesis == MOSTLY_EXACT for fit in fits])
        is_sparse = np.array([not fit.hypothesis.widespread for fit in fits])
        burden = np.where(is_sparse if fitted.model.is_coarse else is_exact, BURDEN_OF_PROOF, 1)
        doubting = np.where(is_exact, weights, weights**OPEN_MINDEDNESS)
        elsewhere = model.truth_shares * (1 - model.grid.within_tolerance(model.grid.given.values))

        def with_unseen(posterior: Posterior) -> Posterior:
            return posterior.mixed_with(elsewhere[cells.given], unseen_share)

        given = model.grid.given.values[cells.given]
        cautious = with_unseen(Posterior.average(posteriors, doubting))
        if fitted.unattributed:  # The interval should also hold if she is the one who is right.
            kernel = mean_kernels(model, fitted.ways, fitted.kinds.sum(1))[0]
            as_she_sees = cautious.whole(model.grid.truth.index(given)) @ kernel
            cautious = cautious.mixed_with(as_she_sees, fitted.unattributed / 2)
        return cls(
            given,
            likely=with_unseen(Posterior.average(posteriors, weights)),
            sceptical=Posterior.average([trusting, *posteriors[1:]], weights * burden),
            cautious=cautious,
        )

    def of_rows(self, cells: Ints, given: Floats, stray: Bools, looks: Floats) -> Self:
        """Single rows of these cells. Of a stray label's row, only what the image `looks` like is known."""
        parts = [each.take(cells) for each in (self.likely, self.sceptical, self.cautious)]
        for part in parts:
            part.rest[stray], part.exact[stray] = looks, 0
        return type(self)(given, *parts)

    def times(self, chances: Floats, own_cell: Ints) -> Self:
        parts = (each.times(chances, own_cell) for each in (self.likely, self.sceptical, self.cautious))
        return type(self)(self.given, *parts)
