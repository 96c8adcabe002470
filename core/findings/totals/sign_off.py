"""What random checks of one split say of its labels, with no help from the model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.dataset.scale import Scale
from core.findings.inputs import FirstLooks, Reviews, Verdict
from core.findings.scores import Scores
from core.findings.totals.checks import ENOUGH_CHECKS, lottery_reached
from core.support.arrays import Bools, Floats

MOST_WRONG = 0.05
"""A split is signed off only if no more than this share of its labels can be wrong."""
NARROW = 0.1
"""The widest interval, as a share of the split, that counts as a measurement."""


@dataclass(frozen=True)
class SplitChecks:
    made: int
    """Random checks that were answered blind, with a value of her own."""
    needed: int
    """At least: ENOUGH_CHECKS, or all of a smaller split."""
    differed: int
    """Of all the images that the lottery has reached, however they were answered."""
    low: float
    """With `high`, a 90% interval for the share of today's labels that a blind look would differ from."""
    high: float
    complete: bool
    """Every image has been looked at."""

    @classmethod
    def of(
        cls, members: Bools, scores: Scores, centre: Floats, reviews: Reviews, first: FirstLooks, scale: Scale
    ) -> Self:
        kept = members & np.isfinite(scores.p_wrong) & (reviews.verdict != Verdict.EXCLUDE)
        answered, waiting = kept & np.isfinite(first.value), kept & ~reviews.looked_at
        sample, differs = lottery_reached(scores.lottery, kept, waiting) & answered, first.differs(scale)
        # The checks speak for the images that wait, so not those plainer in error than any of these.
        residual = np.abs(scale.position(first.label) - scale.position(centre))
        open_ = kept & ~answered
        alike = sample & (residual <= residual[open_].max(initial=-1))
        n, found = int(alike.sum()), int(differs[alike].sum())
        today = np.where(np.isnan(reviews.value), scores.given, reviews.value)
        # A label that was moved to suit her own answer is no more tested by it than the one that she saw.
        untested = (reviews.verdict == Verdict.BULK) & differs
        known = int((answered & ~reviews.verified & (scale.differs(first.value, today) | untested)).sum())
        rng, rest = np.random.default_rng(0), int(open_.sum())
        low, high = (  # Clopper and Pearson's bounds, for the rest of a finite set.
            np.quantile(rng.binomial(rest, rng.beta(found + more, n - found + 1 - more, 4000)), level)
            for more, level in ((1e-9, 0.05), (1 - 1e-9, 0.95))
        )
        size = max(int(kept.sum()), 1)
        return cls(
            int((sample & first.own).sum()),
            min(ENOUGH_CHECKS, size),
            int(differs[sample].sum()),
            float(low + known) / size,
            float(high + known) / size,
            complete=not waiting.any(),
        )

    @property
    def enough(self) -> bool:
        return self.made >= self.needed

    @property
    def narrow(self) -> bool:
        """More checks would not change the answer."""
        one_sided = self.high <= MOST_WRONG or self.low > MOST_WRONG
        return self.enough and self.high - self.low <= NARROW and one_sided

    @property
    def measured(self) -> bool:
        return self.narrow or (self.complete and self.enough)
