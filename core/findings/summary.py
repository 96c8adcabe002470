"""From fitted hypotheses to what is said of each cell of rows: chances, an interval and a suggestion."""

from dataclasses import dataclass

import numpy as np

from core.dataset.scale import Scale
from core.findings.fit import Fit
from core.findings.model import Model
from core.findings.observations import Binned
from core.findings.posterior import Posterior, quantile_cell, shortest_interval
from core.support.arrays import Floats, Ints

PLAUSIBLE = 0.03
"""A change is suggested only if it helps under every hypothesis that has at least this weight."""
CLEAR_GAIN = 0.3
"""The share of a label's expected error that a change must remove. It shrinks as labels are verified."""
SCEPTICISM = 1.5
"""It must also help if unrelated labels are this many standard errors rarer."""
LOOKS_LEVELS = (0.05, 0.1, 0.5, 0.9, 0.95)


@dataclass(frozen=True)
class Summary:
    """One entry per cell. Where `suggested`, `low` or `high` is NaN, it is the given label itself."""

    p_wrong: Floats
    low: Floats
    high: Floats
    suggested: Floats
    p_suggested_wrong: Floats
    expected_error: Floats
    remaining_error: Floats
    distributions: Floats
    looks: Floats
    """(levels, evidence bins): the true label at LOOKS_LEVELS, from the evidence alone."""


def summarise(
    model: Model, fits: list[Fit], cells: Binned, scale: Scale, n_verified: int, may_suggest: bool
) -> Summary:
    grid, truths = model.grid, model.grid.truth.values
    plausible = [fit for fit in fits if fit.weight >= PLAUSIBLE]
    posteriors = [Posterior.of(model, fit.theta, cells) for fit in plausible]
    posterior = Posterior.average(posteriors, [fit.weight for fit in plausible])
    label = grid.given.values[cells.given]
    own_cell = grid.truth.index(label)
    distributions = posterior.whole(own_cell)
    cumulative = distributions.cumsum(1)

    median = quantile_cell(cumulative, 0.5)
    candidate = scale.snap(truths[median])
    helps = (median != own_cell) & may_suggest
    clear_gain = CLEAR_GAIN / (1 + n_verified / 5)
    sceptic = Posterior.of(model, plausible[0].with_fewer_unrelated(SCEPTICISM), cells)
    for each in (*posteriors, sceptic):
        before = each.expected_error(grid, label, label)
        helps &= each.expected_error(grid, label, candidate) < (1 - clear_gain) * before
    best = np.where(helps, candidate, label)
    near_best = grid.within_tolerance(truths).astype(np.float32)[grid.truth.index(best)]

    def interval_end(truth_cell: Ints, side: int) -> Floats:
        values = truths[truth_cell]
        if grid.resolution:  # The cell's whole width was counted.
            values = np.clip(values + side * grid.truth.widths[truth_cell] / 2, scale.low, scale.high)
        if scale.codes and grid.resolution:  # The truth lies between the codes.
            values = np.round(values, 2 - int(np.log10(scale.high - scale.low) // 1))
        else:
            values = scale.snap(values)
        return np.where(truth_cell == own_cell, np.nan, values)

    low, high = shortest_interval(cumulative)
    looks = posterior.looks.cumsum(1)
    return Summary(
        p_wrong=np.clip(posterior.p_wrong(grid, cells.given), 0, 1),
        low=interval_end(low, -1),
        high=interval_end(high, 1),
        suggested=np.where(helps, candidate, np.nan),
        p_suggested_wrong=np.clip(1 - np.einsum("ct,ct->c", distributions, near_best), 0, 1),
        expected_error=posterior.expected_error(grid, label, label),
        remaining_error=posterior.expected_error(grid, label, best),
        distributions=distributions,
        looks=np.array([truths[quantile_cell(looks, level)] for level in LOOKS_LEVELS]),
    )
