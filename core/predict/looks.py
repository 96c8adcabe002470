"""What new images look like to a round's models, and whether they look like anything it has seen."""

import numpy as np
import pandas as pd

from core.evidence.frozen import FrozenModel
from core.evidence.image_features import ImageFeatures
from core.evidence.kernel import ROWS_PER_BLOCK, Features, KernelMap
from core.evidence.predictor import Predictor
from core.support.arrays import Bools, Floats, Ints

REMOTE_SHARE = 0.02
"""An image is remote if it is further from its nearest audited one than all but this share of those are."""
MOST_TO_CALIBRATE = 512


class Onlooker(Predictor):
    """Its rows have the evidence itself: the `centre`, whether it is `remote`, and an image's `digest`."""

    def _table(
        self, model: FrozenModel, features: Features, problems: np.ndarray, extra: dict[str, Floats]
    ) -> pd.DataFrame:
        rows = np.flatnonzero(problems == "")
        centre, remote = np.full(len(problems), np.nan), np.zeros(len(problems), bool)
        if len(rows):
            centre[rows] = self._centres(model, features, rows, extra)
            remote[rows] = _remote(model.kernel, features, rows)
        table = pd.DataFrame({"centre": centre, "remote": remote, "problem": problems})
        if isinstance(features, ImageFeatures):
            table["digest"] = np.asarray(features.first.digests, dtype="S").astype(object)
        return table


def _remote(kernel: KernelMap, features: Features, rows: Ints) -> Bools:
    landmarks = kernel.landmarks.astype(np.float32)
    lengths = np.square(landmarks).sum(1)

    def distances(points: Floats) -> Floats:
        return np.square(points).sum(1)[:, None] + lengths - 2 * points @ landmarks.T

    among = distances(landmarks[:MOST_TO_CALIBRATE])
    np.fill_diagonal(among, np.inf)
    nearest = [
        distances((features[block].astype(np.float32) - kernel.mean) / kernel.spread).min(1)
        for block in np.split(rows, range(ROWS_PER_BLOCK, len(rows), ROWS_PER_BLOCK))
    ]
    return np.concatenate(nearest) > np.quantile(among.min(1), 1 - REMOTE_SHARE)
