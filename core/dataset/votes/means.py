"""Whether labels are the means of a few votes, though the votes themselves are gone."""

import numpy as np

from core.support.arrays import Floats

ROUNDING = 0.0051
"""Means are mostly written with two decimals or more."""
RULER_PARTS, VOTER_PARTS = (4, 5), (6, 7)
"""Halves, quarters and fifths may be steps of a ruler. Thirds, sixths and sevenths seldom are."""


def look_like_means(labels: Floats) -> bool:
    """Nearly all could be means of up to seven whole numbers, and many could hardly be anything else."""
    of_ruler, of_voters = (
        (np.abs(labels - np.round(labels * parts) / parts) <= ROUNDING).any(0)
        for parts in np.array([RULER_PARTS, VOTER_PARTS])[..., None]
    )
    return bool((of_ruler | of_voters).sum() > 0.95 * len(labels) and (of_voters & ~of_ruler).mean() >= 0.2)
