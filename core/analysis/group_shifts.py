"""Whether a group's labels sit higher or lower than those of other images that look the same.

Plain residuals would not do. Evidence shrinks toward the middle, so a group that is merely older has
positive ones. Regressing the label on the evidence errs that way, and regressing the evidence on the label
errs the other, so the two bracket the true shift (Frisch's bounds for errors in variables). A shift counts
only if both find it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from core.analysis.group_tests import design_effect
from core.support.arrays import Bools, Floats, Ints

LEAST_IMAGES = 10
KNOTS = (0.2, 0.4, 0.6, 0.8)
"""The quantiles at which a regression may bend."""
GROSS_DEVIATIONS = 4


@dataclass(frozen=True)
class GroupShifts:
    """One entry per group, in the labels' units; NaN where there are too few images to say."""

    shift: Floats
    low: Floats
    high: Floats
    differs: Bools


def shifts_against_the_rest(
    given: Floats, looks: Floats, member: Ints, subjects: Ints, n_groups: int, level: float, notable: float
) -> GroupShifts:
    """The first four arrays have one entry per image. All intervals hold together, but for `level`.

    A group differs if its interval excludes 0 and its shift is `notable`. The clearest such group then
    leaves the comparison: while it stays in, it makes every ordinary group look shifted the other way.
    """
    shift, low, high = np.full((3, n_groups), np.nan)
    found = GroupShifts(shift, low, high, np.zeros(n_groups, bool))
    if not np.isfinite(looks).all():
        return found
    kept = _without_gross_errors(given - looks, member)
    given, looks, member, subjects = given[kept], looks[kept], member[kept], subjects[kept]
    sizes = np.bincount(member, minlength=n_groups)
    given_within, looks_within = _within_groups(np.column_stack([given, looks]), member).T
    if (covariance := given_within @ looks_within) <= 0:
        return found
    forward, reverse = _Offsets(given, looks, member, subjects), _Offsets(looks, given, member, subjects)
    # Labels that are too high make their images look lower than labelled, by the slope of looks on labels.
    to_labels = np.array([1, -(given_within @ given_within) / covariance])
    z = ndtri(1 - level / 2 / (n_groups if n_groups > 2 else 1))
    while True:
        staying = np.where(found.differs, 0, sizes)
        testable = np.flatnonzero((staying >= LEAST_IMAGES) & (staying.sum() - staying >= LEAST_IMAGES))
        for group in testable.tolist():
            estimates, errors = np.transpose([fit.contrast(group, staying) for fit in (forward, reverse)])
            estimates, reach = estimates * to_labels, z * errors * np.abs(to_labels)
            found.shift[group] = estimates.mean()
            found.low[group], found.high[group] = (estimates - reach).min(), (estimates + reach).max()
        clear = (found.low * found.high > 0) & (np.abs(found.shift) >= notable)
        if not len(candidates := testable[clear[testable]]):
            return found
        clearness = (np.abs(found.shift) / (found.high - found.low))[candidates].round(6)
        # Of two groups, each is shifted against the other: the smaller is the one to name.
        found.differs[candidates[np.lexsort((sizes[candidates], -clearness))[0]]] = True


class _Offsets:
    """An analysis of covariance: `y` is one bent line in `x`, plus an offset for each group."""

    def __init__(self, y: Floats, x: Floats, member: Ints, subjects: Ints) -> None:
        bends = np.maximum(x[:, None] - np.quantile(x, KNOTS), 0)
        columns = pd.DataFrame(np.column_stack([y, x, bends]))
        within = _within_groups(columns.to_numpy(), member)
        inverse = np.linalg.pinv(within[:, 1:].T @ within[:, 1:], rcond=1e-10, hermitian=True)
        slopes = inverse @ within[:, 1:].T @ within[:, 0]
        residual = within[:, 0] - within[:, 1:] @ slopes
        sizes, means = np.bincount(member), columns.groupby(member).mean().to_numpy()
        pooled, inflation = np.mean(residual**2), design_effect(residual, subjects)
        self._basis = means[:, 1:]
        self._offsets = means[:, 0] - self._basis @ slopes
        self._variances = inflation * np.maximum(np.bincount(member, residual**2) / sizes, pooled) / sizes
        self._slope_covariance = inflation * pooled * inverse

    def contrast(self, group: int, sizes: Ints) -> tuple[float, float]:
        """A group's offset minus the others', weighted by `sizes`, and the standard error of that."""
        weights = -sizes / (sizes.sum() - sizes[group])
        weights[group] = 1
        apart = weights @ self._basis
        variance = weights**2 @ self._variances + apart @ self._slope_covariance @ apart
        return weights @ self._offsets, np.sqrt(variance)


def _within_groups(columns: Floats, member: Ints) -> Floats:
    return columns - pd.DataFrame(columns).groupby(member).transform("mean").to_numpy()


def _without_gross_errors(residual: Floats, member: Ints) -> Bools:
    """They would drown a shift. Each is measured from its own group's median, so that no shift is cut off."""
    distance = np.abs(residual - pd.Series(residual).groupby(member).transform("quantile", 0.5, "lower"))
    return (distance <= GROSS_DEVIATIONS * distance.median() / ndtri(0.75)).to_numpy()
