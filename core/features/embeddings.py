"""A user's own vectors, standing in for images."""

from pathlib import Path

import numpy as np

from core.errors import AuditError

ROWS_PER_CHECK = 16_384


def load_embeddings(path: Path | str, n_rows: int) -> np.ndarray:
    """The .npy file, memory-mapped in its own number type: (n_rows, dim). See also `vector_problems`."""
    try:
        vectors = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise AuditError(
            f"The embeddings file {path} can't be opened: {error.strerror}. Check the path."
        ) from error
    except (ValueError, EOFError) as error:
        raise AuditError(
            f"{path} is not a whole .npy file of numbers. Write it with numpy.save(path, vectors)."
        ) from error
    if vectors.dtype.kind not in "fiub" or vectors.ndim != 2 or vectors.shape[1] == 0:
        raise AuditError(
            f"{path} holds {vectors.dtype} values of shape {vectors.shape}. "
            "Embeddings must be numbers of shape (rows, dimensions)."
        )
    if len(vectors) != n_rows:
        raise AuditError(
            f"{path} has {len(vectors):,} vectors but the label file has {n_rows:,} rows. "
            "Give one vector per row, in the same order."
        )
    return vectors


def vector_problems(vectors: np.ndarray) -> list[str]:
    """Why each row can't be used; empty if it can."""
    starts = range(0, len(vectors), ROWS_PER_CHECK)
    finite = np.concatenate([np.isfinite(vectors[start : start + ROWS_PER_CHECK]).all(1) for start in starts])
    return ["" if usable else "its embedding has a missing or infinite value" for usable in finite.tolist()]
