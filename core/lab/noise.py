"""Damage labels whose truth is known, in the ways that people and papers do.

Every injector takes true values and returns damaged ones without touching its input. The result stays on
`levels`, the sorted labels that the scale allows, which default to the values that occur.
"""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

FLIP_WIDTH = 2.0  # CASSOR's σ, in levels.
FLIP_REACH = 12  # Past six widths a flip's weight is below 1e-7.


def gaussian(values: Values, kappa: float, rng: np.random.Generator, levels: Values | None = None) -> Values:
    """Add Gaussian noise of `kappa` standard deviations of the labels (SOL, eq. 22)."""
    noisy = values + rng.normal(0.0, kappa * values.std(), len(values))
    return _snap(noisy, _levels(values, levels))


def flips(values: Values, rho: float, rng: np.random.Generator, levels: Values | None = None) -> Values:
    """Move a share `rho` of the labels to another level, with weight exp(-distance² / 8) (CASSOR, 3.1)."""
    levels = _levels(values, levels)
    moved = _share_of(len(values), rho if len(levels) > 1 else 0.0, rng)
    offsets = np.delete(np.arange(-FLIP_REACH, FLIP_REACH + 1), FLIP_REACH)
    targets = nearest_level(values[moved], levels)[:, None] + offsets
    weights = np.exp(-(offsets**2) / (2 * FLIP_WIDTH**2)) * ((targets >= 0) & (targets < len(levels)))
    cumulative = weights.cumsum(axis=1)
    drawn = (cumulative > rng.random((len(moved), 1)) * cumulative[:, -1:]).argmax(axis=1)
    noisy = values.astype(float)
    noisy[moved] = levels[targets[np.arange(len(moved)), drawn]]
    return noisy


def gross_swaps(values: Values, share: float, rng: np.random.Generator) -> Values:
    """Give a share of the images another image's label, as when rows slip in a spreadsheet."""
    swapped = _share_of(len(values), share, rng)
    noisy = values.astype(float)
    noisy[swapped] = values[np.roll(swapped, 1)]
    return noisy


def biased_rater(
    values: Values, shift: float, share: float, rng: np.random.Generator, levels: Values | None = None
) -> Values:
    """One rater labels a share of the images, and always reads `shift` too high (too low if negative)."""
    rated = _share_of(len(values), share, rng)
    noisy = values.astype(float)
    noisy[rated] = _snap(values[rated] + shift, _levels(values, levels))
    return noisy


def rounding(
    values: Values, share: float, rng: np.random.Generator, levels: Values | None = None, base: float = 5.0
) -> Values:
    """Round a share of the labels to the nearest multiple of `base`, as people do when they guess an age."""
    rounded = _share_of(len(values), share, rng)
    noisy = values.astype(float)
    noisy[rounded] = _snap(np.round(values[rounded] / base) * base, _levels(values, levels))
    return noisy


def transition_matrix(true: Values, given: Values, levels: Values | None = None) -> Values:
    """The share of each true level (row) that was given each level (column); an empty row is all zeros."""
    levels = _levels(np.concatenate([true, given]), levels)
    counts = np.zeros((len(levels), len(levels)))
    np.add.at(counts, (nearest_level(true, levels), nearest_level(given, levels)), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)


def nearest_level(values: Values, levels: Values) -> NDArray[np.intp]:
    """The index in `levels` that is closest to each value."""
    return np.searchsorted((levels[:-1] + levels[1:]) / 2, values)


def _snap(values: Values, levels: Values) -> Values:
    return levels[nearest_level(values, levels)]


def _levels(values: Values, levels: Values | None) -> Values:
    return np.unique(values if levels is None else levels).astype(float)


def _share_of(count: int, share: float, rng: np.random.Generator) -> NDArray[np.int64]:
    # A prefix of one permutation: with the same seed, a larger share damages the same images and more.
    return rng.permutation(count)[: round(share * count)]
