"""Rows gathered into cells, so that the cost of a fit doesn't depend on their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.dataset.scale import Scale
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.noise.grid import Grid
from core.findings.noise.model import Model
from core.support.arrays import Bools, Floats, Ints

QUANTILES = np.linspace(0, 1, 513)
VOTE_LEVELS = 3
DOUBT_LEVELS = 3
DIFFICULTY_KNOTS = 6


@dataclass(frozen=True)
class Rows:
    """The audited rows."""

    centre: Floats
    """As positions on the scale, like `label_sd`."""
    doubt: Ints
    given: Floats
    label_sd: Floats
    """0 without votes."""
    stray: Bools
    """The label is so far off the scale that it says nothing of the image, or of the other labels."""
    unusual: Bools
    reviews: Reviews
    lottery: Floats

    @classmethod
    def of(cls, evidence: Evidence, given: Given, reviews: Reviews, audited: Bools, scale: Scale) -> Self:
        labels = (given.value if given.original is None else given.original)[audited]
        label_sd = np.zeros(len(labels)) if given.label_sd is None else np.nan_to_num(given.label_sd[audited])
        return cls(
            scale.position(evidence.centre[audited]),
            np.ones(len(labels), int) if evidence.doubt is None else evidence.doubt[audited],
            labels,
            label_sd * scale.slope(labels),
            scale.is_stray(labels),
            np.zeros(len(labels), bool) if evidence.unusual is None else evidence.unusual[audited],
            reviews.of_rows(audited),
            evidence.lottery[audited],
        )

    @property
    def fitted(self) -> Bools:
        return ~self.stray & ~self.unusual & (self.reviews.verdict != Verdict.EXCLUDE)

    def model(self, grid: Grid) -> Model:
        # A sample of a large set gives the same quantiles; the lottery picks it in any row order.
        sample = (self.lottery < 20_000 / len(self.lottery)) & ~self.stray
        centre, label_sd = self.centre[sample], self.label_sd[sample]
        given = grid.scale.position(self.given[sample])
        residual = max(1.25 * float(np.abs(given - centre).mean()), 0.1 * float(grid.truth.spacing.min()))
        vote_sds = np.zeros(1)
        if label_sd.any():
            levels = np.quantile(label_sd, (np.arange(VOTE_LEVELS) + 0.5) / VOTE_LEVELS)
            vote_sds = np.unique(np.maximum(levels, 0.05 * residual))
        grid = grid.around_heaps(self.given[sample])
        return Model(
            grid,
            label_quantiles=np.quantile(given, QUANTILES, method="nearest"),
            centre_quantiles=np.quantile(centre, QUANTILES),
            residual=residual,
            vote_sds=vote_sds,
            difficulty=_difficulty(centre, np.abs(given - centre)),
            blur=max(0.7 * float(grid.given.spacing.max()), float(np.ptp(grid.given.positions)) / 40),
        )


def second_draw(lottery: Floats) -> Floats:
    """Another uniform number per row, unrelated to the order of the random checks."""
    return lottery * 4096 % 1


def _difficulty(centres: Floats, residuals: Floats) -> Floats:
    parts = np.array_split(np.lexsort((residuals, centres)), min(DIFFICULTY_KNOTS, len(centres) // 40 + 1))
    knots, typical = np.array([(centres[part].mean(), np.median(residuals[part])) for part in parts]).T
    return np.array([knots, np.clip(typical / max(typical.mean(), 1e-12), 0.2, 3)])


@dataclass(frozen=True)
class Binned:
    """The distinct combinations of evidence bin, vote level and given cell."""

    centres: Floats
    """The mean evidence of each bin."""
    doubts: Ints
    """Each bin's doubt, from -1 to 1."""
    bin: Ints
    level: Ints
    given: Ints
    count: Ints
    """How many fitted rows each has."""
    of_row: Ints
    """Each row's combination."""

    @classmethod
    def of(cls, rows: Rows, model: Model, n_bins: int) -> Self:
        knots = np.unique(model.centre_quantiles)
        cuts = np.interp(np.arange(1, n_bins) / n_bins, model.level(knots), knots)
        bins = np.searchsorted(cuts, rows.centre) * DOUBT_LEVELS + rows.doubt
        n_bins *= DOUBT_LEVELS
        levels = np.searchsorted((model.vote_sds[1:] + model.vote_sds[:-1]) / 2, rows.label_sd)
        shape = (n_bins, len(model.vote_sds), len(model.grid.given))
        flat = np.ravel_multi_index((bins, levels, model.grid.given.index(rows.given)), shape)
        is_used = np.bincount(flat) > 0
        of_row = (np.cumsum(is_used) - 1)[flat]
        centres = np.bincount(bins, rows.centre, n_bins) / np.maximum(np.bincount(bins, minlength=n_bins), 1)
        bin_, level, given = np.unravel_index(np.flatnonzero(is_used), shape)
        doubts = np.arange(n_bins) % DOUBT_LEVELS - 1
        count = np.bincount(of_row[rows.fitted], minlength=len(bin_))
        return cls(centres, doubts, bin_, level, given, count, of_row)
