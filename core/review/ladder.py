"""The ladder: trusted look-alikes along the scale. People compare far better than they estimate."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from core.dataset.scale import Scale
from core.support.arrays import Bools, Floats, Ints

RUNGS = 5
PER_RUNG = 2
KEPT_PER_RANK = 200
MOST_CANDIDATES = 400
VERIFIED_BONUS = 0.25
LIKENESS_WEIGHT = 3
OFF_RUNG_WEIGHT = 8


def rungs_between(scale: Scale, given: float, other: float) -> Floats:
    """Rising values that take in the given label, the other one, steps between and steps beyond."""
    if scale.codes:
        codes = np.array(scale.codes)
        start, end = (int(np.abs(codes - value).argmin()) for value in (given, other))
        inner = np.linspace(start, end, min(abs(end - start) + 1, RUNGS - 1)).round()
        places = _extended(inner, 1 if end >= start else -1, 0, len(codes) - 1)
        return codes[np.unique(places.astype(int))]
    ends = np.clip([given, other], scale.low, scale.high)
    start, end = scale.position(ends)
    gap, tolerance = end - start, (scale.tolerance_between(*ends) * scale.slope(np.abs(ends).min())).item()
    steps = int(np.clip(round(abs(gap) / (tolerance / 2)), gap != 0, RUNGS - 2))
    spacing = np.clip(abs(gap) / steps, tolerance / 2, tolerance) if steps else tolerance
    inner, limits = np.linspace(start, end, steps + 1), scale.position([scale.low, scale.high])
    return scale.at_position(_extended(inner, np.copysign(spacing, gap), *limits))


def _extended(inner: Floats, step: float, low: float, high: float) -> Floats:
    """Fill up to RUNGS with steps past the last value and the first in turn, and then in the widest gaps."""
    reach = np.arange(1, RUNGS) * step
    beyond = np.column_stack([inner[-1] + reach, inner[0] - reach]).ravel()
    rungs = np.sort(np.concatenate([inner, beyond[(beyond >= low) & (beyond <= high)]])[:RUNGS])
    while 1 < len(rungs) < RUNGS:
        widest = np.diff(rungs).argmax()
        rungs = np.insert(rungs, widest + 1, rungs[widest : widest + 2].mean())
    return rungs


@dataclass(frozen=True)
class LookAlikes:
    """The most trustworthy images of each rank, in order of label."""

    audit_ids: Ints
    labels: Floats
    doubt: Floats
    likeness: Floats
    """Unit vectors of what each looks like apart from its rank."""
    appearance: Floats
    looks: Floats
    rank_direction: Floats
    scale: Scale

    @classmethod
    def of(
        cls, scale: Scale, labels: Floats, p_wrong: Floats, verified: Bools, looks: Floats, appearance: Floats
    ) -> Self:
        """Choose among images whose label is probably right; `labels` is NaN for those that may not serve.

        `looks` is the value that each image looks like. An example should be typical of its label: the
        youngest-looking sixty-year-old would make any wrong label seem plausible.
        """
        trusted = np.flatnonzero(np.isfinite(labels) & np.isfinite(looks) & (p_wrong < 0.5))
        tolerance = np.maximum(scale.tolerance_between(looks, labels), scale.rank_width / scale.slope(labels))
        atypical = (np.abs(looks - labels) / tolerance)[trusted]
        doubt = np.where(verified[trusted], atypical / 2 - VERIFIED_BONUS, atypical + 2 * p_wrong[trusted])
        rank = scale.to_rank(labels[trusted]).round()
        order = np.argsort(rank + np.arctan(doubt) / np.pi)
        place_in_rank = np.arange(len(order)) - np.searchsorted(rank[order], rank[order])
        kept = order[place_in_rank < KEPT_PER_RANK]
        kept = kept[np.argsort(labels[trusted[kept]], kind="stable")]
        ids = trusted[kept]
        powers = _powers(scale, looks[ids])
        direction = np.linalg.lstsq(powers, appearance[ids].astype(float))[0]
        likeness = _unit(appearance[ids] - powers @ direction)
        return cls(ids, labels[ids], doubt[kept], likeness, appearance, looks, direction, scale)

    @cached_property
    def rungs_across(self) -> Floats:
        """Rungs along the whole scale. They are the same for every image, so they say nothing of one."""
        if self.scale.codes:
            places = np.linspace(0, len(self.scale.codes) - 1, RUNGS).round().astype(int)
            return np.array(self.scale.codes)[np.unique(places)]
        if not len(self.labels):
            return self.labels
        first, last = self.scale.to_rank(np.quantile(self.labels, [0.02, 0.98]))
        return np.unique(self.scale.snap(self.scale.from_rank(np.linspace(first, last, RUNGS))))

    def like(self, audit_id: int, rungs: Floats, barred: Ints) -> list[list[int]]:
        """For each rung, the audit ids of the examples most like this image. None is used twice."""
        own = self.appearance[audit_id] - _powers(self.scale, self.looks[[audit_id]]) @ self.rank_direction
        own = _unit(own)[0]
        tolerances = self.scale.tolerance_between(rungs, rungs)
        reach = 0 if self.scale.codes else tolerances / 4
        firsts, lasts = (
            self.labels.searchsorted(rungs - reach),
            self.labels.searchsorted(rungs + reach, "right"),
        )
        taken = {audit_id, *barred.tolist()}
        chosen = []
        for rung, tolerance, first, last in zip(rungs, tolerances, firsts, lasts, strict=True):
            near = slice(first, last, max(1, (last - first) // MOST_CANDIDATES))
            off = np.abs(self.labels[near] - rung) / tolerance
            cost = self.doubt[near] + OFF_RUNG_WEIGHT * off - LIKENESS_WEIGHT * (self.likeness[near] @ own)
            best_first = self.audit_ids[near][np.argsort(cost)].tolist()
            chosen.append(list(islice((other for other in best_first if other not in taken), PER_RUNG)))
            taken.update(chosen[-1])
        return chosen


def _powers(scale: Scale, values: Floats) -> Floats:
    return np.vander(scale.to_rank(values) / (scale.n_ranks - 1), 3)


def _unit(vectors: Floats) -> Floats:
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)).astype(np.float32)
