"""Mirrored, cropped and slightly rotated copies: features propose pairs, and their pixels decide."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.evidence.image_features import ImageFeatures
from core.support.arrays import Floats, Ints
from core.support.progress import Progress

STAGE = "Looking for copies"
LEAST_AGREEMENT = 0.85
"""Copies reach 0.95, and look-alike faces or X-rays about half of that."""
LARGEST_FAMILY = 32
"""More than this are a series that changes little by little, such as the frames of a film."""
WHITENING_ROWS, WIDTH = 1024, 256
NEIGHBOURS = 8
PAIRS_AT_ONCE = 256
ROWS_PER_CELL, CELLS_PER_ROW, CELL_WIDTH = 1024, 3, 32
MOST_COMPARED = 8192


def whitened(images: ImageFeatures, rows: Ints) -> Floats:
    """Unit vectors in which what all images share counts for little. `rows` come in a random order."""
    sample = np.hstack(next(images.descriptors(rows[:WHITENING_ROWS])))
    mean, spread = sample.mean(0), sample.std(0).clip(1e-3)
    sample = (sample - mean) / spread
    width = min(WIDTH, max(len(sample) // 4, 1))
    strengths, mixes = (part[..., ::-1][..., :width] for part in np.linalg.eigh(sample @ sample.T))
    projection = sample.T @ mixes / strengths.clip(1e-3) / spread[:, None]
    points = np.concatenate([(np.hstack(parts) - mean) @ projection for parts in images.descriptors(rows)])
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
    return points


def altered_families(points: Floats, agreement: Callable[[Ints], Floats], progress: Progress) -> Ints:
    """An id for each point, shared by copies. `agreement` judges an array of pairs.

    Pairs are tried from the likeliest on, for as long as copies keep turning up.
    """
    pairs, family = likely_pairs(points), np.arange(len(points))
    patience, since_last = max(2 * PAIRS_AT_ONCE, len(points) // 4), 0
    links = [np.empty((0, 2), int)]
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        progress(STAGE, start, min(start + patience - since_last, len(pairs)))
        batch = pairs[start : start + PAIRS_AT_ONCE]
        links.append(batch[agreement(batch) >= LEAST_AGREEMENT])
        since_last = 0 if len(links[-1]) else since_last + PAIRS_AT_ONCE
        if since_last >= patience:
            break
    left, right = np.concatenate(links).T
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(len(points), len(points)))
    joined = connected_components(graph, directed=False)[1]
    return np.where(np.bincount(joined)[joined] <= LARGEST_FAMILY, joined, len(points) + family)


def likely_pairs(points: Floats) -> Ints:
    """(pairs, 2): near neighbours, first those that are far nearer than the others around them."""
    found, crowd = [], np.full(len(points), -1.0, np.float32)
    for members in _cells(points):
        own = torch.from_numpy(points[members])
        similarity, nearest = (own @ own.T).fill_diagonal_(-1).topk(min(NEIGHBOURS, len(members) - 1))
        crowd[members] = np.maximum(crowd[members], similarity[:, -1].numpy())
        found.append((members.repeat(nearest.shape[1]), members[nearest.numpy().ravel()], similarity.ravel()))
    if not found:
        return np.empty((0, 2), int)
    left, right, similarities = map(np.concatenate, zip(*found, strict=True))
    _, first = np.unique(np.minimum(left, right) * len(points) + np.maximum(left, right), return_index=True)
    lead = similarities[first] - (crowd[left[first]] + crowd[right[first]]) / 2
    best = first[np.argsort(-lead, kind="stable")[: NEIGHBOURS * len(points)]]
    return np.column_stack([left[best], right[best]])


def _cells(points: Floats) -> Iterator[Ints]:
    """Overlapping groups of similar points, so that the work grows in step with their number."""
    groups = [np.arange(len(points))]
    if len(points) > MOST_COMPARED:
        leading = torch.from_numpy(points[:, :CELL_WIDTH])
        centres = torch.nn.functional.normalize(leading[: len(points) // ROWS_PER_CELL])
        homes = torch.cat([(part @ centres.T).topk(CELLS_PER_ROW).indices for part in leading.split(4096)])
        order = np.argsort(homes.numpy().ravel(), kind="stable")
        groups = np.split(order // CELLS_PER_ROW, np.cumsum(np.bincount(homes.ravel()))[:-1])
    for group in groups:
        if len(group) > 1:
            yield from np.array_split(group, -(-len(group) // MOST_COMPARED))
