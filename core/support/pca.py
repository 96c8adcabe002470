"""Principal component analysis."""

import numpy as np

from core.support.arrays import Floats


def principal_axes(vectors: np.ndarray, count: int | None = None) -> Floats:
    """The directions in which (rows, width) `vectors` vary most, as float32 columns, the widest first."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    return np.linalg.svd(centred, full_matrices=False).Vh[:count].T.astype(np.float32)
