"""A user's own vectors, standing in for images."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from core.errors import AuditError
from core.support.files import written_whole

_ROWS_AT_ONCE = 16_384


def load_embeddings(path: Path | str) -> np.ndarray:
    """The .npy file, memory-mapped in its own number type: (rows, dimensions)."""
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
    return _checked(vectors, str(path))


def save_embeddings(vectors: ArrayLike, folder: Path) -> Path:
    """A .npy file in `folder`, named by its content. A tensor or a DataFrame will do as the array."""
    try:
        array = np.ascontiguousarray(vectors)
        array = np.stack(array.tolist()) if array.dtype == object else array  # A column of vectors.
    except (ValueError, TypeError, RuntimeError) as error:
        raise AuditError(f"The embeddings can't be made an array of (rows, dimensions): {error}") from error
    digest = hashlib.sha256(_checked(array, "The array").reshape(-1).view(np.uint8).data)
    digest.update(repr((array.shape, array.dtype.str)).encode())
    path = folder / f"{digest.hexdigest()[:16]}.npy"
    if not path.exists():
        with written_whole(path) as partial, partial.open("wb") as file:
            np.save(file, array)
    return path


def _checked(vectors: np.ndarray, name: str) -> np.ndarray:
    if vectors.dtype.kind not in "fiub" or vectors.ndim != 2 or vectors.shape[1] == 0:
        raise AuditError(
            f"{name} holds {vectors.dtype} values of shape {vectors.shape}. "
            "Embeddings must be numbers of shape (rows, dimensions)."
        )
    return vectors


def vector_indices(path: Path, first_rows: NDArray[np.intp], data_rows: int) -> NDArray[np.intp]:
    """Each image's vector. With a row for each vote, the file may have one per row or one per image."""
    count = len(load_embeddings(path))
    if count == data_rows:
        return first_rows
    if count == len(first_rows):
        return np.arange(count)
    raise AuditError(
        f"{path} has {count:,} vectors but the labels have {data_rows:,} rows. "
        "Give one vector per row, in the same order."
    )


def vector_names(path: Path) -> pd.Series:
    """A name made from each vector, so that rows without an id keep their identity when reordered."""
    vectors = load_embeddings(path)
    multipliers = pd.util.hash_array(np.arange(1, vectors.shape[1] + 1)) | np.uint64(1)
    hashes = [
        np.ascontiguousarray(vectors[start : start + _ROWS_AT_ONCE], np.float32).view(np.uint32) @ multipliers
        for start in range(0, len(vectors), _ROWS_AT_ONCE)
    ]
    return "vector " + pd.Series(np.concatenate(hashes)).astype("str")


def vector_problems(vectors: np.ndarray) -> list[str]:
    """Why each row can't be used; empty if it can."""
    starts = range(0, len(vectors), _ROWS_AT_ONCE)
    finite = np.concatenate([np.isfinite(vectors[start : start + _ROWS_AT_ONCE]).all(1) for start in starts])
    return ["" if usable else "its embedding has a missing or infinite value" for usable in finite.tolist()]
