"""The cells over which the posterior is computed."""

from dataclasses import dataclass, replace

import numpy as np

from core.dataset.scale import Scale
from core.support.arrays import Floats, Ints

HEAP_SHARE = 0.02


@dataclass(frozen=True)
class Cells:
    """Increasing values that cut the scale at their midpoints."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cuts(self) -> Floats:
        return (self.values[1:] + self.values[:-1]) / 2

    @property
    def widths(self) -> Floats:
        return np.gradient(self.values)

    def index(self, values: Floats) -> Ints:
        return np.searchsorted(self.cuts, values)


@dataclass(frozen=True)
class Grid:
    """The cells of true labels and of given labels. They differ when truth lies between a scale's codes."""

    truth: Cells
    given: Cells
    tolerance: float
    resolution: float
    """The distance between possible true labels, or 0 when the truth cells are those very labels."""

    @classmethod
    def of(cls, scale: Scale, set_values: Floats, most_cells: int) -> "Grid":
        span = scale.high - scale.low
        even = Cells(np.linspace(scale.low, scale.high, most_cells))
        if scale.codes:
            codes = Cells(np.array(scale.codes, dtype=float))
            off_code = np.abs(scale.snap(set_values) - set_values) > 1e-6 * span
            # One stray value must not turn grades into a continuum.
            if off_code.sum() > max(1, 0.03 * len(set_values)):
                return cls(even, codes, scale.tolerance, span / 1000)
            return cls(codes, codes, scale.tolerance, 0)
        steps = round(span / scale.step)
        if steps < most_cells:
            every = Cells(np.linspace(scale.low, scale.high, steps + 1))
            return cls(every, every, scale.tolerance, 0)
        return cls(even, even, scale.tolerance, scale.step)

    def around_heaps(self, labels: Floats) -> "Grid":
        """Given cells centred on the round values that raters favour, if most labels are on such values.

        Finer cells would be alternately full and empty, which only "unrelated" labels could explain.
        """
        values, counts = np.unique(labels, return_counts=True)
        heaps = values[counts >= HEAP_SHARE * len(labels)]
        if self.given is not self.truth or len(heaps) < 3:
            return self
        spacing = np.ptp(heaps) / round(np.ptp(heaps) / np.median(np.diff(heaps)))
        steps = (labels - heaps[0]) / spacing
        on_a_heap = np.abs(steps - np.round(steps)) < 0.05
        if spacing < 1.2 * self.given.widths.max() or on_a_heap.mean() < 0.7:
            return self
        first, last = np.round((self.given.values[[0, -1]] - heaps[0]) / spacing)
        return replace(self, given=Cells(heaps[0] + spacing * np.arange(first, last + 1)))

    def within_tolerance(self, values: Floats) -> Floats:
        """The share of each truth cell that is less than the tolerance from each value: (values, truth)."""
        slack = self.tolerance - np.abs(self.truth.values - values[:, None])
        if not self.resolution:
            return (slack > 1e-6 * self.tolerance).astype(float)
        return np.clip((slack - self.resolution / 2) / self.truth.widths + 0.5, 0, 1)
