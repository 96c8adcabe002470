"""Where a scale of numbers really ends: which values are strays, and whether it has a long tail."""

import numpy as np

from core.support.arrays import Floats
from core.support.limits import MIN_IMAGES

MOST_STRAYS = 0.1
"""Their share at either end."""
LEAST_GAP_IN_STEPS = 4
"""So that a rare grade is no stray merely because the grade below it is absent."""
STRAY_IN_A_TAIL = 10
"""The gap, in lengths of the scale, that makes a stray even of a long tail's value."""
LONG_TAIL = 3.0
"""How many times further the ninth decile lies from the median than the first does."""


def without_strays(numbers: Floats, lengths: float) -> Floats:
    """Without the few values that a gap of more than so many `lengths` of the scale parts from the rest."""
    distinct = np.unique(numbers)
    if len(distinct) < 3 or len(numbers) < MIN_IMAGES:
        return numbers
    first, last = np.searchsorted(
        distinct, np.quantile(numbers, [MOST_STRAYS, 1 - MOST_STRAYS], method="nearest")
    )
    gaps = np.diff(distinct)
    if first == last:  # Nearly all labels are one value: the scale is at least that and its nearer neighbour.
        below, above = np.concatenate([[np.inf], gaps, [np.inf]])[first : first + 2]
        first, last = (first - 1, last) if below < above else (first, last + 1)
    least = LEAST_GAP_IN_STEPS * np.median(gaps[first:last])
    while True:  # What one end gains lengthens the scale for the other.
        wide_above = gaps[last:] > np.maximum(lengths * (distinct[last:-1] - distinct[first]), least)
        wide_below = gaps[:first] > np.maximum(lengths * (distinct[last] - distinct[1 : first + 1]), least)
        up, down = (int(np.append(wide, True).argmax()) for wide in (wide_above, wide_below[::-1]))
        if not up and not down:
            return numbers[(distinct[first] <= numbers) & (numbers <= distinct[last])]
        first, last = first - down, last + up


def start_of_tail(numbers: Floats) -> float:
    """For counts, prices and the like, a small value past which ratios matter; 0 for any other numbers."""
    lowest, low, median, high, highest = np.quantile(numbers, [0.02, 0.1, 0.5, 0.9, 0.98])
    goes_on = highest - high > (high - median) * 0.75
    if lowest < 0 or high - median <= LONG_TAIL * (median - low) or not goes_on or high < 3 * median:
        return 0.0
    return float(np.quantile(numbers[numbers > 0], 0.1))
