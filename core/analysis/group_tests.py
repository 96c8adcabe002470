"""Testing whether some groups have a rate of their own, at equal strata."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class GroupTests:
    """One entry per group."""

    expected: np.ndarray
    """The rate that the other groups would have at this one's mix of strata."""
    p_value: np.ndarray
    """Corrected for the number of groups."""
    differs: np.ndarray


def against_the_rest(
    hit: np.ndarray,
    member: np.ndarray,
    strata: np.ndarray,
    subjects: np.ndarray,
    n_groups: int,
    level: float,
    is_large: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> GroupTests:
    """Test each group's rate of `hit` against the others'. The arrays have one entry per image.

    A group differs if its p-value is under `level` and `is_large(rate, expected)`. The clearest such group
    then leaves the comparison: while it stays in, it makes every ordinary group look different too.
    """
    n_strata = int(strata.max(initial=0)) + 1
    cell = member * n_strata + strata
    sizes = np.bincount(cell, minlength=n_groups * n_strata).reshape(n_groups, -1)
    hits = np.bincount(cell, hit, minlength=n_groups * n_strata).reshape(n_groups, -1)
    images = np.maximum(sizes.sum(1), 1)
    inflation = design_effect(hit - (hits / np.maximum(sizes, 1)).ravel()[cell], subjects)
    # Of two groups, each one's test against the rest is the same test.
    n_tests = n_groups if n_groups > 2 else 1

    tests = GroupTests(hits.sum(1) / images, np.ones(n_groups), np.zeros(n_groups, bool))
    while (staying := ~tests.differs).sum() > 1:
        totals, all_hits = sizes[staying].sum(0), hits[staying].sum(0)
        pooled = all_hits / np.maximum(totals, 1)
        # Where a group has a stratum to itself, it can only be compared with itself.
        others = np.where(totals > sizes, (all_hits - hits) / np.maximum(totals - sizes, 1), pooled)
        tests.expected[staying] = ((sizes * others).sum(1) / images)[staying]
        by_chance = sizes @ pooled
        excess = (hits.sum(1) - by_chance) / np.sqrt(inflation)
        for group in np.flatnonzero(staying):
            p_value = stratified_p_value(by_chance[group] + excess[group], sizes[group], all_hits, totals)
            tests.p_value[group] = min(1, n_tests * p_value)
        found = np.flatnonzero(
            staying & (tests.p_value < level) & is_large(hits.sum(1) / images, tests.expected)
        )
        if not len(found):
            break
        # P-values reach zero on a large set, so standard scores rank them; of a mirrored pair, the smaller.
        variance = (sizes * (1 - sizes / np.maximum(totals, 1)))[found] @ (pooled * (1 - pooled))
        clearness = (np.abs(excess[found]) / np.sqrt(variance)).round(6)
        tests.differs[found[np.lexsort((images[found], -clearness))[0]]] = True
    return tests


def design_effect(residual: np.ndarray, subjects: np.ndarray) -> float:
    """Images of one subject go wrong together, which multiplies a variance by this much (Rao-Scott)."""
    return max(1.0, (np.bincount(subjects, residual) ** 2).sum() / max((residual**2).sum(), 1e-9))


def wilson_interval(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The low and the high ends of each share's 90% interval, sound for small counts too."""
    tests = (stats.binomtest(int(k), int(n)) for k, n in zip(hits, trials, strict=True))
    return np.transpose([test.proportion_ci(0.9, method="wilson") for test in tests])


def stratified_p_value(observed: float, sizes: np.ndarray, hits: np.ndarray, totals: np.ndarray) -> float:
    """The two-sided chance of `observed` hits in a group that draws `sizes` images from each stratum.

    A stratum has `hits` among its `totals`. This is the exact form of the Cochran-Mantel-Haenszel test.
    """
    first, chances = 0, np.ones(1)
    for size, hit, total in zip(sizes, hits, totals, strict=True):
        start, stratum = _hypergeometric(int(size), int(hit), int(total))
        first, chances = first + start, np.convolve(chances, stratum)
    counts = first + np.arange(len(chances))
    tail = min(chances[counts <= np.ceil(observed - 1e-9)].sum(), chances[counts >= observed // 1].sum())
    return min(1.0, 2 * float(tail))


def _hypergeometric(size: int, hits: int, total: int) -> tuple[int, np.ndarray]:
    """The least count that is at all likely, and the chances from there on."""
    if not size:
        return 0, np.ones(1)
    mean = size * hits / total
    reach = 7 * np.sqrt(mean) + 10
    counts = np.arange(max(0, int(mean - reach)), min(size, hits, int(mean + reach)) + 1)
    return int(counts[0]), np.exp(stats.hypergeom.logpmf(counts, total, hits, size))  # `pmf` is far slower.
