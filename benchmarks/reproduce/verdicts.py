"""The one rule by which every claim is judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats


@dataclass(frozen=True)
class Difference:
    """A method's error minus its rival's, with a 95% interval. The claim is that it is below zero."""

    mean: float
    low: float
    high: float

    @classmethod
    def between(cls, errors: NDArray[np.floating], rivals: NDArray[np.floating]) -> Self:
        """From paired errors of shape (seeds, images).

        Seeds and images are crossed random effects, and the degrees of freedom are Satterthwaite's.
        Neither effect's variance may be negative, so seeds that agree by luck don't narrow the interval.
        """
        paired = errors.astype(float) - rivals
        seeds, images = paired.shape
        mean, by_seed, by_image = paired.mean(), paired.mean(1), paired.mean(0)
        residual = np.square(paired - by_seed[:, None] - by_image + mean).sum() / ((seeds - 1) * (images - 1))
        of_seeds = max(by_seed.var(ddof=1) / seeds, residual / paired.size)
        of_images = max(by_image.var(ddof=1) / images - residual / paired.size, 0)
        variance = of_seeds + of_images
        if not variance:
            return cls(mean, mean, mean)
        freedom = variance**2 / (of_seeds**2 / (seeds - 1) + of_images**2 / (images - 1))
        return cls(mean, *stats.t.interval(0.95, freedom, mean, np.sqrt(variance)))

    @property
    def verdict(self) -> str:
        if self.high < 0:
            return "holds"
        return "does not hold" if self.low > 0 else "can't tell"

    def __str__(self) -> str:
        return f"**{self.verdict}**: {self.mean:+.2f} ({self.low:+.2f} to {self.high:+.2f})".replace("-", "−")
