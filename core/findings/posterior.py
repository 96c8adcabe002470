"""The distribution of the true label for each cell of rows, and its summaries."""

from dataclasses import dataclass

import numpy as np

from core.findings.grid import Grid
from core.findings.model import Model
from core.findings.observations import Binned
from core.support.arrays import Floats, Ints

COVERAGE = 0.9


@dataclass(frozen=True)
class Posterior:
    """Probabilities over the truth cells, (cells, truth). `exact` is the part on the given label itself."""

    rest: Floats
    exact: Floats
    looks: Floats
    """From the evidence alone, per evidence bin."""

    @classmethod
    def of(cls, model: Model, theta: Floats, cells: Binned) -> "Posterior":
        looks = model.appearance(theta, cells.centres, cells.doubts).astype(np.float32)
        exact, rest = (part.astype(np.float32) for part in model.noise(theta))
        on_given = (looks @ exact)[cells.level, cells.bin, cells.given]
        elsewhere = (
            looks[cells.bin] * rest[cells.level, :, cells.given] @ model.reviewer_noise(theta).astype("f4")
        )
        total = on_given + elsewhere.sum(1)
        return cls(elsewhere / total[:, None], on_given / total, looks)

    @classmethod
    def average(cls, posteriors: list["Posterior"], weights: list[float]) -> "Posterior":
        shares = (np.array(weights) / sum(weights)).astype(np.float32)
        parts = zip(*((each.rest, each.exact, each.looks) for each in posteriors), strict=True)
        return cls(*(np.tensordot(shares, part, 1) for part in parts))

    def p_wrong(self, grid: Grid, given: Ints) -> Floats:
        wrong = 1 - grid.within_tolerance(grid.given.values).astype(np.float32)
        return np.einsum("ct,ct->c", self.rest, wrong[given])

    def expected_error(self, grid: Grid, given: Floats, label: Floats) -> Floats:
        """The expected distance from `label` to the truth."""
        distance = np.abs(grid.truth.values.astype(np.float32) - label.astype(np.float32)[:, None])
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
