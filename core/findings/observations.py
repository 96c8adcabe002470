"""Rows gathered into cells, so that the cost of a fit doesn't depend on their number."""

from dataclasses import dataclass

import numpy as np

from core.findings.grid import Grid
from core.findings.inputs import Evidence, Given, Reviews, Verdict
from core.findings.model import Model
from core.support.arrays import Bools, Floats, Ints

QUANTILES = np.linspace(0, 1, 513)
VOTE_LEVELS = 3
DOUBT_LEVELS = 3


@dataclass(frozen=True)
class Rows:
    """The audited rows."""

    centre: Floats
    doubt: Ints
    given: Floats
    label_sd: Floats
    """0 without votes."""
    reviews: Reviews
    lottery: Floats

    @classmethod
    def of(cls, evidence: Evidence, given: Given, reviews: Reviews, audited: Bools) -> "Rows":
        label_sd = np.zeros(len(audited)) if given.label_sd is None else np.nan_to_num(given.label_sd)
        return cls(
            evidence.centre[audited],
            np.ones(audited.sum(), int) if evidence.doubt is None else evidence.doubt[audited],
            (given.value if given.original is None else given.original)[audited],
            label_sd[audited],
            Reviews(reviews.verdict[audited], reviews.value[audited]),
            evidence.lottery[audited],
        )

    def model(self, grid: Grid) -> Model:
        # A sample of a large set gives the same quantiles; the lottery picks it in any row order.
        sample = self.lottery < 20_000 / len(self.lottery)
        centre, given, label_sd = self.centre[sample], self.given[sample], self.label_sd[sample]
        residual = max(1.25 * float(np.abs(given - centre).mean()), 0.1 * float(grid.truth.widths.min()))
        vote_sds = np.zeros(1)
        if label_sd.any():
            levels = np.quantile(label_sd, (np.arange(VOTE_LEVELS) + 0.5) / VOTE_LEVELS)
            vote_sds = np.unique(np.maximum(levels, 0.05 * residual))
        labels = np.quantile(given, QUANTILES, method="nearest")
        grid = grid.around_heaps(given)
        blur = max(0.7 * float(grid.given.widths.max()), float(np.ptp(grid.given.values)) / 40)
        return Model(grid, labels, np.quantile(centre, QUANTILES), residual, vote_sds, blur)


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
    of_row: Ints
    """Each row's combination."""

    @classmethod
    def of(cls, rows: Rows, model: Model, n_bins: int) -> "Binned":
        knots = np.unique(model.centre_quantiles)
        cuts = np.interp(np.arange(1, n_bins) / n_bins, model.position(knots), knots)
        bins = np.searchsorted(cuts, rows.centre) * DOUBT_LEVELS + rows.doubt
        n_bins *= DOUBT_LEVELS
        levels = np.searchsorted((model.vote_sds[1:] + model.vote_sds[:-1]) / 2, rows.label_sd)
        shape = (n_bins, len(model.vote_sds), len(model.grid.given))
        flat = np.ravel_multi_index((bins, levels, model.grid.given.index(rows.given)), shape)
        counts = np.bincount(flat)
        used = np.flatnonzero(counts)
        centres = np.bincount(bins, rows.centre, n_bins) / np.maximum(np.bincount(bins, minlength=n_bins), 1)
        bin_, level, given = np.unravel_index(used, shape)
        doubts = np.arange(n_bins) % DOUBT_LEVELS - 1
        return cls(centres, doubts, bin_, level, given, counts[used], (np.cumsum(counts > 0) - 1)[flat])


def allowed_truths(grid: Grid, verdict: Ints, decided: Floats, given: Floats) -> tuple[Floats, Floats]:
    """What verified labels allow: a share of each truth cell, and the given label itself or not.

    Accept and reject say only that the truth is within the tolerance; taking them as exact would make
    intervals far too narrow.
    """
    distance = np.abs(decided - given)
    is_set, same = verdict == Verdict.SET, distance <= 1e-6 * grid.tolerance
    allowed = grid.within_tolerance(decided)
    replaced = (verdict == Verdict.ACCEPT) & (distance >= grid.tolerance)
    allowed[replaced] *= 1 - grid.within_tolerance(given[replaced])
    hit = min(grid.resolution / grid.truth.widths.min(), 1) or 1
    own_cell = np.eye(len(grid.truth))[grid.truth.index(decided[is_set])]
    allowed[is_set] = own_cell * np.where(same[is_set], hit, 1)[:, None]
    return allowed, np.where(is_set, same, distance < grid.tolerance).astype(float)
