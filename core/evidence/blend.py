"""How the sources of evidence become one. The weights are fixed; labels only decide if `tuned` joins."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from core.support.arrays import Floats, Ints

TUNED = "tuned"
WEIGHTS = {"probe": 0.7, "sol": 0.15, "cassor": 0.15, TUNED: 0.6}
NEIGHBOURS = 61


def blend(sources: Mapping[str, Floats]) -> Floats:
    return np.average(list(sources.values()), axis=0, weights=[WEIGHTS[name] for name in sources])


def with_tuned(sources: dict[str, Floats], tuned: Floats, ranks: Floats) -> dict[str, Floats]:
    """The fine-tuned evidence joins only if the blend then follows the labels better, out of fold.

    A short fine-tuning can fall well behind frozen features, as it does on X-rays.
    """
    joined = sources | {TUNED: tuned}
    before, after = (np.corrcoef(blend(each), ranks)[0, 1] for each in (sources, joined))
    return joined if after > before else sources


def doubt_levels(centres: Floats, uncertainty: Floats) -> Ints:
    """0, 1 or 2: the third that an image's uncertainty falls in, among images of nearly the same evidence."""
    order = np.argsort(centres, kind="stable")
    around = pd.Series(uncertainty[order]).rolling(NEIGHBOURS, min_periods=1, center=True)
    levels = np.empty(len(centres), np.int8)
    above = uncertainty[order] > around.quantile(2 / 3).to_numpy()
    levels[order] = (uncertainty[order] >= around.quantile(1 / 3).to_numpy()).astype(int) + above
    return levels
