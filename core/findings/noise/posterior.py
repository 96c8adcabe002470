"""The distribution of the true label for each cell of rows, and its summaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.findings.noise.grid import Grid
from core.findings.noise.model import Model
from core.findings.noise.observations import Binned
from core.support.arrays import Floats, Ints

COVERAGE = 0.9


@dataclass(frozen=True)
class Posterior:
    """Probabilities over the truth cells, (cells, truth). `exact` is the part on the given label itself."""

    rest: Floats
    exact: Floats

    @classmethod
    def of(cls, model: Model, theta: Floats, cells: Binned) -> Self:
        looks = model.appearance(theta, cells.centres, cells.doubts)
        return cls.under(model, theta, looks, *model.noise(theta), cells)

    @classmethod
    def under(
        cls, model: Model, theta: Floats, looks: Floats, exact: Floats, rest: Floats, cells: Binned
    ) -> Self:
        """With this appearance and these two parts of the noise, in place of those of `theta`."""
        looks, exact, rest = (part.astype(np.float32) for part in (looks, exact, rest))
        on_given = (looks @ exact)[cells.level, cells.bin, cells.given]
        hidden = model.hidden_error(theta).astype(np.float32)
        return cls._normalised(looks[cells.bin] * rest[cells.level, :, cells.given] @ hidden, on_given)

    @classmethod
    def average(cls, posteriors: Sequence[Self], weights: Floats) -> Self:
        pairs = list(zip((weights / weights.sum()).astype(np.float32), posteriors, strict=True))
        return cls(
            np.asarray(sum(share * each.rest for share, each in pairs)),
            np.asarray(sum(share * each.exact for share, each in pairs)),
        )

    @classmethod
    def _normalised(cls, rest: Floats, exact: Floats) -> Self:
        total = exact + rest.sum(1)
        return cls(rest / total[:, None], exact / total)

    def take(self, cells: Ints) -> Self:
        return type(self)(self.rest[cells], self.exact[cells])

    def times(self, chances: Floats, own_cell: Ints) -> Self:
        """Bayes' rule, for an observation with these chances under each truth."""
        return self._normalised(self.rest * chances, self.exact * chances[np.arange(len(chances)), own_cell])

    def mixed_with(self, weights: Floats, share: float) -> Self:
        """With `share` of the probability moved to the truths that have `weights`, where any do."""
        totals = weights.sum(1)
        moved = (share * (totals > 0)).astype(np.float32)
        added = weights.astype(np.float32) * (moved / np.maximum(totals, 1e-12)).astype(np.float32)[:, None]
        return type(self)(self.rest * (1 - moved[:, None]) + added, self.exact * (1 - moved))

    def p_wrong(self, grid: Grid, given: Floats, label: Floats) -> Floats:
        """The chance that `label` is a tolerance or more from the truth."""
        distinct, which = np.unique(label, return_inverse=True)
        elsewhere = np.einsum("ct,ct->c", self.rest, (1 - grid.within_tolerance(distinct))[which])
        return np.clip(elsewhere + self.exact * grid.scale.differs(label, given), 0, 1)

    def expected_error(self, grid: Grid, given: Floats, label: Floats) -> Floats:
        """The expected distance from `label` to the truth."""
        return self._expected_distance(grid.truth.values, given, label)

    def expected_loss(self, grid: Grid, given: Floats, label: Floats) -> Floats:
        """The same between positions, so that on a long tail the largest values don't decide alone."""
        return self._expected_distance(grid.truth.positions, *map(grid.scale.position, (given, label)))

    def _expected_distance(self, truths: Floats, given: Floats, label: Floats) -> Floats:
        distance = np.abs(truths.astype(np.float32) - label.astype(np.float32)[:, None])
        return np.einsum("ct,ct->c", self.rest, distance) + self.exact * np.abs(label - given)

    def whole(self, own_cell: Ints) -> Floats:
        """Both parts as one distribution over the truth cells."""
        whole = self.rest.copy()
        whole[np.arange(len(whole)), own_cell] += self.exact
        return whole


def quantile_cell(cumulative: Floats, level: float) -> Ints:
    return np.minimum((cumulative < level).sum(1), cumulative.shape[1] - 1)


def shortest_interval(cumulative: Floats, coverage: float = COVERAGE) -> tuple[Ints, Ints]:
    """The first and last cell of a short run that holds `coverage`; the most central among equals."""
    left_out = (1 - coverage) * np.array([0.5, 0.25, 0.75, 0.02, 0.98])
    first = np.array([quantile_cell(cumulative, below) for below in left_out])
    last = np.array([quantile_cell(cumulative, below + coverage) for below in left_out])
    best = (last - first).argmin(0), np.arange(len(cumulative))
    return first[best], last[best]
