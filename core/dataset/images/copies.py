"""Exact and near copies of images, and what they say about the labels.

Two rows are near copies when they lie far closer together than chance allows among their own
look-alikes, so a set of aligned faces or X-rays is held to a stricter standard than holiday photos.
"""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from PIL import Image

NO_COPY = -1

LUMA_SIDE, CHROMA_SIDE = 16, 4
FINGERPRINT_BYTES = LUMA_SIDE**2 + 2 * CHROMA_SIDE**2
MAX_GREY_LEVELS = 6.0
"""The most that the fingerprints of copies differ, as a root mean square. Re-encoding moves them by 2."""

CROWD = 32
"""A row's look-alikes reach as far as this many neighbours."""
MAX_SHARE_OF_CROWD = 0.3
CHANCE_PAIRS_PER_ROW = 1e-4

SKETCH_WIDTH = 128
BLOCK_ROWS = 512
SORTINGS = 8
ROWS_PER_READ = 16_384


def fingerprint(image: "Image.Image") -> np.ndarray:
    """A picture so small that resizing and re-encoding hardly change it: uint8 (FINGERPRINT_BYTES,)."""
    from PIL import Image

    tiny = image.resize((LUMA_SIDE, LUMA_SIDE), Image.Resampling.BILINEAR)
    luma, *chroma = tiny.convert("YCbCr").split()
    planes = [luma, *(plane.reduce(LUMA_SIDE // CHROMA_SIDE) for plane in chroma)]
    return np.concatenate([np.asarray(plane).ravel() for plane in planes])


def find_copies(vectors: np.ndarray) -> np.ndarray:
    """The same id for exact and near copies, NO_COPY for the rest. Row order makes no difference.

    `vectors` holds a fingerprint or an embedding per row. Rows of zeros, or with a NaN, match nothing.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    copies = np.full(len(vectors), NO_COPY)
    usable, digests = _usable_rows(vectors)
    if len(usable) < 2:
        return copies
    _, first, distinct_of_row = np.unique(digests, return_index=True, return_inverse=True)
    are_fingerprints = vectors.dtype == np.uint8 and vectors.shape[1] == FINGERPRINT_BYTES
    limit = MAX_GREY_LEVELS * np.sqrt(FINGERPRINT_BYTES) if are_fingerprints else np.inf
    left, right = _near_pairs(_sketch(vectors, usable[first]), limit)
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(len(first), len(first)))
    family = connected_components(links, directed=False)[1][distinct_of_row]
    shared = np.bincount(family)[family] > 1
    copies[usable[shared]] = np.unique(family[shared], return_inverse=True)[1]
    return copies


def disagreeing_copies(copies: np.ndarray, values: np.ndarray, tolerance: float = 0.0) -> np.ndarray:
    """Which rows are in a set of copies whose labels differ, by `tolerance` or more. NaN is no label."""
    labels = pd.Series(values, dtype=float).groupby(copies)
    spread = (labels.transform("max") - labels.transform("min")).to_numpy()
    return (copies != NO_COPY) & (spread > 0) & ((spread >= tolerance) | np.isclose(spread, tolerance))


def crossing_copies(copies: np.ndarray, splits: np.ndarray | pd.Series) -> np.ndarray:
    """Which rows are in a set of copies found in two splits, such as train and test. Blank is no split."""
    names = pd.Series(np.asarray(splits), dtype="string").str.strip().str.casefold().replace("", None)
    return (copies != NO_COPY) & (names.groupby(copies).transform("nunique").to_numpy() > 1)


def _usable_rows(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that stand for an image, and a digest of each."""
    usable = np.zeros(len(vectors), bool)
    digests = bytearray()
    for start in range(0, len(vectors), ROWS_PER_READ):
        part = np.ascontiguousarray(vectors[start : start + ROWS_PER_READ])
        usable[start : start + ROWS_PER_READ] = part.any(axis=1) & np.isfinite(part).all(axis=1)
        digests += b"".join(hashlib.sha256(row).digest()[:16] for row in part)
    return np.flatnonzero(usable), np.frombuffer(digests, "S16")[usable]


def _sketch(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows, centred and at most SKETCH_WIDTH wide, with their distances nearly kept."""
    width = vectors.shape[1]
    projection = np.linalg.qr(np.random.default_rng(0).normal(size=(width, min(width, SKETCH_WIDTH))))[0]
    projection = (projection * np.sqrt(width / projection.shape[1])).astype(np.float32)
    centre = np.median(vectors[rows[:BLOCK_ROWS]].astype(np.float32), axis=0)
    sketch = np.empty((len(rows), projection.shape[1]), np.float32)
    for start in range(0, len(rows), ROWS_PER_READ):
        part = slice(start, start + ROWS_PER_READ)
        sketch[part] = (vectors[rows[part]].astype(np.float32) - centre) @ projection
    return sketch


def _near_pairs(points: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """Enough pairs of near copies to link each family. No two points are equal."""
    rng = np.random.default_rng(0)
    reach = np.minimum(_reach(points, rng, limit), limit).astype(np.float32) ** 2
    pairs = [np.empty((2, 0), int)]
    for rows, squared in _blocks(points, rng, SORTINGS):
        near = squared < np.minimum.outer(reach[rows], reach[rows])
        linked = near.any(axis=1)
        pairs.append(np.stack([rows[linked], rows[near[linked].argmax(axis=1)]]))
    left, right = np.unique(np.concatenate(pairs, axis=1), axis=1)
    # Distances from dot products are rough for the closest pairs, so these are measured again.
    confirmed = np.square(points[left] - points[right]).sum(axis=1) < np.minimum(reach[left], reach[right])
    return left[confirmed], right[confirmed]


def _reach(points: np.ndarray, rng: np.random.Generator, limit: float) -> np.ndarray:
    """For each point, the distance within which another would hardly ever lie by chance."""
    if len(points) < 8:  # Too few to tell what chance looks like.
        return np.full(len(points), limit if np.isfinite(limit) else 0.0)
    half = min(CROWD, len(points) // 2) // 2
    squared_radii = np.full((len(points), 2), np.inf)
    # One sorting may part a point from its look-alikes, so the tightest of several counts.
    for rows, squared in _blocks(points, rng, SORTINGS // 2):
        squared_radii[rows] = np.minimum(squared_radii[rows], np.sort(squared)[:, [half - 1, 2 * half - 1]])
    inner, outer = np.sqrt(squared_radii.clip(np.finfo("f4").tiny)).T
    # In d dimensions a ball holds radius ** d points, and from `inner` to `outer` their number doubles.
    inverse_dimension = np.median(np.log2(outer / inner))
    return outer * min((CHANCE_PAIRS_PER_ROW / (2 * half)) ** inverse_dimension, MAX_SHARE_OF_CROWD)


def _blocks(
    points: np.ndarray, rng: np.random.Generator, sortings: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of similar rows, each with its squared distances (infinite on the diagonal).

    Sorting by which side of some random planes a point lies on puts near points in one block more
    often than not, and each sorting draws new planes.
    """
    for _ in range(sortings if len(points) > BLOCK_ROWS else 1):
        planes = rng.normal(size=(points.shape[1], 32)).astype(np.float32)
        order = np.argsort(np.packbits(points @ planes > 0, axis=1).view(">u4").ravel(), kind="stable")
        for rows in np.array_split(order, -(-len(order) // BLOCK_ROWS)):
            block = points[rows]
            block -= block.mean(axis=0)
            lengths = np.square(block).sum(axis=1)
            squared = (-2 * block) @ block.T
            squared += lengths
            squared += lengths[:, None]
            np.fill_diagonal(squared, np.inf)
            yield rows, squared
