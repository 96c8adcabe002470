"""What is said of a true label, given a belief about it: an interval and a suggestion."""

from typing import NamedTuple

import numpy as np

from core.findings.belief import Belief
from core.findings.noise.grid import Grid
from core.findings.noise.posterior import quantile_cell, shortest_interval
from core.support.arrays import Bools, Floats, Ints

CLEAR_GAIN = 0.3
"""The share of a label's expected error that a change must remove. It shrinks as opinions come in."""
GAIN_FOR_A_GRADE = 0.2
"""Its least on a coarse scale, where changes on a toss-up gain nothing and only empty the end grades."""
GAIN_TO_OVERRULE = 0.05
"""The same, for a label that a person chose."""


class Summary(NamedTuple):
    suggested: Floats
    low: Floats
    high: Floats


def best_labels(grid: Grid, belief: Belief, n_opinions: int, is_coarse: bool) -> Floats:
    """The median of the true label where it is clearly better than the given label, and otherwise that."""
    given, own_cell = belief.given, grid.truth.index(belief.given)
    median = quantile_cell(belief.likely.whole(own_cell).cumsum(1), 0.5)
    candidate = grid.scale.snap(grid.truth.values[median])
    before, after = (belief.sceptical.expected_loss(grid, given, each) for each in (given, candidate))
    clear_gain = max(CLEAR_GAIN / (1 + n_opinions / 5), GAIN_FOR_A_GRADE * is_coarse)
    moves = (median != own_cell) | grid.scale.is_stray(given)
    return np.where(moves & (after < (1 - clear_gain) * before), candidate, given)


def best_after_decisions(grid: Grid, belief: Belief, best: Floats, decided: Floats, open_: Bools) -> Floats:
    """A decided label stands, unless it is `open_` to doubt and the combination is better."""
    on_scale = np.clip(decided, grid.scale.low, grid.scale.high)
    before, after = (belief.likely.expected_loss(grid, belief.given, each) for each in (on_scale, best))
    overruled = open_ & (after < (1 - GAIN_TO_OVERRULE) * before) & ~grid.scale.is_stray(decided)
    return np.where(np.isnan(decided) | overruled, best, decided)


def summarise(grid: Grid, belief: Belief, suggested: Floats, between_codes: bool) -> Summary:
    """With `between_codes` the truth is a mean of judgements, so an interval spans its end codes' cells."""
    scale, truths, own_cell = grid.scale, grid.truth.values, grid.truth.index(belief.given)
    best_cell = grid.truth.index(suggested)

    def end(cell: Ints, side: int) -> Floats:
        values = truths[cell]
        if grid.resolution or between_codes:  # The cell's whole width was counted.
            values = np.clip(values + side * grid.truth.widths[cell] / 2, scale.low, scale.high)
        if scale.codes and (grid.resolution or between_codes):
            values = np.round(values, 2 - int(np.log10(scale.high - scale.low) // 1))
        else:
            values = scale.snap(values)
        if between_codes:
            return values
        values = np.where((cell == own_cell) & ~scale.is_stray(belief.given), belief.given, values)
        return np.where((low == high) & (cell == best_cell), suggested, values)

    low, high = shortest_interval(belief.cautious.whole(own_cell).cumsum(1))
    return Summary(suggested, end(low, -1), end(high, 1))
