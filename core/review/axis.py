"""The scale as a card draws it."""

from typing import Any

import numpy as np

from core.dataset.scale import Scale
from core.findings.scores import Scores
from core.support.arrays import Floats, Ints

MOST_TICKS = 10


def bar_values(scale: Scale, scores: Scores) -> Floats:
    """The value under each bar of the chart: the codes, or else the model's evenly spaced cells."""
    return np.array(scale.codes) if scale.codes else scores.truth_values


def bar_heights(scale: Scale, scores: Scores, audit_ids: Ints) -> Floats:
    """The probability of each bar being the true label: (images, bars)."""
    values, probabilities = scores.distribution(audit_ids)
    nearest_bar = np.abs(values[:, None] - bar_values(scale, scores)).argmin(1)
    return probabilities @ np.eye(len(bar_values(scale, scores)))[nearest_bar]


def describe_scale(scale: Scale, scores: Scores) -> dict[str, Any]:
    """What the browser needs to draw the scale and to step along it."""
    bars = bar_values(scale, scores)
    span = scale.high - scale.low
    if scale.codes:
        ticks = bars[:: -(-len(bars) // 12)]
    elif scale.tail_from:
        even = scale.from_rank(np.linspace(0, scale.n_ranks - 1, MOST_TICKS - 2))
        ticks = np.unique(scale.snap([float(f"{tick:.1g}") for tick in even]))
    else:
        gap = _round_step(span / MOST_TICKS, scale.step)
        ticks = np.arange(np.ceil(scale.low / gap), np.floor(scale.high / gap) + 1) * gap
    return {
        "low": scale.low,
        "high": scale.high,
        "tolerance": scale.tolerance,
        "growth": scale.tolerance_growth,
        "toleranceText": scale.describe_tolerance(),
        "coded": bool(scale.codes),
        "words": list(scale.words),
        "bars": bars.tolist(),
        "tailed": bool(scale.tail_from),
        "nudge": scale.step if scale.tail_from else _round_step(span / 120, scale.step),
        "ticks": [{"value": float(tick), "text": scale.show(tick)} for tick in ticks],
    }


def _round_step(least: float, step: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... steps that is at least `least`."""
    power = 10 ** max(0, int(np.floor(np.log10(least / step))))
    return step * power * next(figure for figure in (1, 2, 5, 10) if step * power * figure >= least)
