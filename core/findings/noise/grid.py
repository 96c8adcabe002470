"""The cells over which the posterior is computed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.dataset.scale import Scale
from core.support.arrays import Floats, Ints

HEAP_SHARE = 0.02


@dataclass(frozen=True)
class Cells:
    """Increasing values that cut the scale at their midpoints."""

    values: Floats
    positions: Floats
    """The values as `Scale.position` has them. Errors are of like size in these, even on a long tail."""

    @classmethod
    def at(cls, values: Floats, scale: Scale) -> Self:
        return cls(values, scale.position(values))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cuts(self) -> Floats:
        """Between the positions."""
        return (self.positions[1:] + self.positions[:-1]) / 2

    @cached_property
    def widths(self) -> Floats:
        """In values."""
        return np.gradient(self.values)

    @cached_property
    def spacing(self) -> Floats:
        """In positions."""
        return np.gradient(self.positions)

    def index(self, values: Floats) -> Ints:
        return np.searchsorted((self.values[1:] + self.values[:-1]) / 2, values)


@dataclass(frozen=True)
class Grid:
    """The cells of true labels and of given labels. They differ when truth lies between a scale's codes."""

    truth: Cells
    given: Cells
    scale: Scale
    resolution: float
    """The distance between possible true labels, or 0 when the truth cells are those very labels."""

    @classmethod
    def of(cls, scale: Scale, typed_values: Floats, most_cells: int) -> Self:
        span = scale.high - scale.low
        positions = np.linspace(scale.position(scale.low), scale.position(scale.high), most_cells)
        even = Cells(scale.at_position(positions), positions)
        if scale.codes:
            codes = Cells.at(np.array(scale.codes, dtype=float), scale)
            inside = typed_values[(scale.low < typed_values) & (typed_values < scale.high)]
            off_code = np.abs(scale.snap(inside) - inside) > 1e-6 * span
            # One stray value must not turn grades into a continuum.
            if off_code.sum() > max(1, 0.03 * len(typed_values)):
                return cls(even, codes, scale, span / 1000)
            return cls(codes, codes, scale, 0)
        steps = round(span / scale.step)
        if steps < most_cells:
            every = Cells.at(np.linspace(scale.low, scale.high, steps + 1), scale)
            return cls(every, every, scale, 0)
        if even.widths.min() < scale.step:  # The dense end of a long tail has fewer labels than cells.
            even = Cells.at(np.unique(scale.snap(even.values)), scale)
        return cls(even, even, scale, scale.step)

    def around_heaps(self, labels: Floats) -> Self:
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
        return replace(self, given=Cells.at(heaps[0] + spacing * np.arange(first, last + 1), self.scale))

    def within_tolerance(self, values: Floats) -> Floats:
        """The share of each truth cell that is less than the tolerance from each value: (values, truth)."""
        tolerance = self.scale.tolerance_between(self.truth.values, values[:, None])
        slack = tolerance - np.abs(self.truth.values - values[:, None])
        if not self.resolution:
            return (slack > 1e-6 * tolerance).astype(np.float32)
        shares = np.clip((slack - self.resolution / 2) / self.truth.widths + 0.5, 0, 1)
        return shares.astype(np.float32)
