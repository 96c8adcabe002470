"""How the sources of evidence become one: each is calibrated, and then weighed, on other folds' labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from core.support.arrays import Floats, Ints

PROBE, SOL, CASSOR, TUNED = "probe", "sol", "cassor", "tuned"
KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
OFFSET_PENALTY, SLOPE_PENALTY, BEND_PENALTY = 0.003, 0.4, 30.0
LEAST_ROWS = 12
"""With fewer labels to learn from, a source stays as it is and the weights are equal."""
WEIGHT_SD = 0.2
"""The prior's spread around equal weights. Sources are so alike that noisy labels alone can't weigh them."""
NEIGHBOURS = 61


@dataclass(frozen=True)
class Source:
    """A source's read-outs. The first is a rank."""

    outer: Floats
    """(rows, read-outs), out of fold."""
    inner: Floats
    """(folds, fitting rows, read-outs): without that fold's labels either; NaN where there is none."""

    @classmethod
    def unnested(cls, ranks: Floats, folds: Ints, fitting_rows: Ints) -> Self:
        """For a source too costly to nest. A fold's calibration then sees models that trained on the fold."""
        own = np.arange(folds.max() + 1)[:, None] == folds[fitting_rows]
        return cls(ranks[:, None], np.where(own, np.nan, ranks[fitting_rows])[..., None])


@dataclass(frozen=True)
class Calibration:
    """Corrects a source's rank by a piecewise linear function of each of its read-outs."""

    mean: Floats
    spread: Floats
    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, read_outs: Floats, ranks: Floats) -> Self:
        mean, spread = read_outs.mean(0, dtype=float), np.maximum(read_outs.std(0, dtype=float), 1e-3)
        standard = (read_outs - mean) / spread
        knots = np.quantile(standard, KNOT_QUANTILES, axis=0)
        terms = _terms(standard, knots)
        penalties = np.repeat([OFFSET_PENALTY, SLOPE_PENALTY, BEND_PENALTY], [1, len(mean), knots.size])
        moments = terms.T @ (ranks - read_outs[:, 0])
        return cls(mean, spread, knots, np.linalg.solve(terms.T @ terms + np.diag(penalties), moments))

    def __call__(self, read_outs: Floats) -> Floats:
        """Shapes: (rows, read-outs) -> (rows,)."""
        return read_outs[:, 0] + _terms((read_outs - self.mean) / self.spread, self.knots) @ self.coefficients


def _terms(standard: Floats, knots: Floats) -> Floats:
    bends = np.abs(standard[:, None] - knots).reshape(len(standard), knots.size)
    return np.column_stack([np.ones(len(standard)), standard, bends])


@dataclass(frozen=True)
class Blend:
    weights: Mapping[str, float]
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)

    @classmethod
    def fit(cls, read_outs: Mapping[str, Floats], ranks: Floats) -> Self:
        """Learn from the rows that every source has. The probe has calibrated itself."""
        known = np.isfinite(np.hstack(list(read_outs.values()))).all(1)
        equal = dict.fromkeys(read_outs, 1 / len(read_outs))
        if known.sum() < LEAST_ROWS:
            return cls(equal)
        read_outs, ranks = {name: each[known] for name, each in read_outs.items()}, ranks[known]
        fitted = {name: Calibration.fit(each, ranks) for name, each in read_outs.items() if name != PROBE}
        residuals = np.column_stack([*cls(equal, fitted).calibrated(read_outs).values()]) - ranks[:, None]
        return cls(dict(zip(read_outs, _weights(residuals).tolist(), strict=True)), fitted)

    def calibrated(self, read_outs: Mapping[str, Floats]) -> dict[str, Floats]:
        return {
            name: self.calibrations[name](each) if name in self.calibrations else each[:, 0]
            for name, each in read_outs.items()
        }

    def weighed(self, ranks: Mapping[str, Floats]) -> Floats:
        """The centres, from calibrated sources. Those that it has no weight for are passed over."""
        names = [name for name in ranks if name in self.weights]
        return np.average([ranks[name] for name in names], 0, [self.weights[name] for name in names])

    def to_dict(self) -> dict[str, Any]:
        calibrations = {
            name: {part: array.tolist() for part, array in vars(each).items()}
            for name, each in self.calibrations.items()
        }
        return {"weights": self.weights, "calibrations": calibrations}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        calibrations = {
            name: Calibration(**{part: np.array(array) for part, array in each.items()})
            for name, each in saved["calibrations"].items()
        }
        return cls(saved["weights"], calibrations)


FORMAT_1_BLEND = Blend({PROBE: 0.7, SOL: 0.15, CASSOR: 0.15, TUNED: 0.6})


def _weights(residuals: Floats) -> Floats:
    """The weights, none negative and summing to one, that leave the least of (rows, sources) residuals."""
    from scipy.optimize import nnls  # Reading a stored round should not wait for this import.

    n_sources = residuals.shape[1]
    noise = max(np.sqrt(np.square(residuals).mean(0).min()), 1e-6)
    # All other lines scale with the weights, so the last fixes their sum without changing their shares.
    prior = (np.eye(n_sources) - 1 / n_sources) / WEIGHT_SD
    lines = np.vstack([residuals / noise, prior, np.ones(n_sources)])
    weights, _ = nnls(lines, np.arange(len(lines)) == len(lines) - 1)
    return weights / weights.sum()


def cross_blend(
    sources: Mapping[str, Source], ranks: Floats, folds: Ints, fitting_rows: Ints
) -> tuple[Floats, dict[str, Floats], Blend]:
    """Each row's centre and calibrated sources, by a blend blind to its fold; and a blend for new images."""
    centres, calibrated = np.empty(len(folds)), {name: np.empty(len(folds)) for name in sources}
    ranks = ranks[fitting_rows]
    for fold in np.unique(folds):
        own = folds == fold
        blend = Blend.fit({name: each.inner[fold] for name, each in sources.items()}, ranks)
        of_fold = blend.calibrated({name: each.outer[own] for name, each in sources.items()})
        centres[own] = blend.weighed(of_fold)
        for name, each in of_fold.items():
            calibrated[name][own] = each
    whole = Blend.fit({name: each.outer[fitting_rows] for name, each in sources.items()}, ranks)
    return centres, calibrated, whole


def doubt_levels(centres: Floats, uncertainty: Floats) -> Ints:
    """0, 1 or 2: the third that an image's uncertainty falls in, among images of nearly the same evidence."""
    order = np.argsort(centres, kind="stable")
    around = pd.Series(uncertainty[order]).rolling(NEIGHBOURS, min_periods=1, center=True)
    levels = np.empty(len(centres), np.int8)
    above = uncertainty[order] > around.quantile(2 / 3).to_numpy()
    levels[order] = (uncertainty[order] >= around.quantile(1 / 3).to_numpy()).astype(int) + above
    return levels
