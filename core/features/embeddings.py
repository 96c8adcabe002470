"""A user's own vectors, standing in for images."""

import numpy as np

ROWS_PER_CHECK = 16_384


def vector_problems(vectors: np.ndarray) -> list[str]:
    """Why each row can't be used; empty if it can."""
    starts = range(0, len(vectors), ROWS_PER_CHECK)
    finite = np.concatenate([np.isfinite(vectors[start : start + ROWS_PER_CHECK]).all(1) for start in starts])
    return ["" if usable else "its embedding has a missing or infinite value" for usable in finite.tolist()]
