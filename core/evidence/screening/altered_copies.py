"""Mirrored, cropped and slightly rotated copies: features and outlines propose pairs, detail decides."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn import functional

from core.dataset.images.copies import LUMA_SIDE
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
OUTLINE_SIDE, OUTLINE_WIDTH = 11, 48
ROWS_IN_CACHE = 32
TURNS = (0.0, -6.5, 6.5, -13.0, 13.0)
"""In degrees."""


def candidate_pairs(images: ImageFeatures, rows: Ints) -> Ints:
    """(pairs, 2) of places in `rows`, which come in a random order; the likeliest copies first.

    Features see through a crop. Where images all look alike a rotation misleads them, but not the outlines.
    """
    lists = likely_pairs(_whitened(images, rows)), _alike_in_outline(images.first.fingerprints[rows])
    in_turn = np.concatenate(lists)[np.argsort(np.r_[: len(lists[0]), : len(lists[1])], kind="stable")]
    return in_turn[np.sort(_first_of_each(in_turn[:, 0], in_turn[:, 1], len(rows)))]


def _alike_in_outline(fingerprints: np.ndarray) -> Ints:
    luma = torch.from_numpy(fingerprints[:, : LUMA_SIDE**2]).float()
    views = torch.stack([_view(turn, mirror) for mirror in (1, -1) for turn in TURNS])
    sample = luma[:WHITENING_ROWS] @ views[0]
    mean = sample.mean(0)
    _, strengths, axes = torch.linalg.svd(sample - mean, full_matrices=False)
    whitening = (axes.T / strengths.clamp(min=1))[:, : min(OUTLINE_WIDTH, max(len(sample) // 4, 1))]

    def outlines(rows: Tensor, view: Tensor) -> Tensor:
        return functional.normalize(rows @ (view @ whitening) - mean @ whitening)

    def similarity(members: Ints) -> Tensor:
        own = luma[members]
        seen = torch.stack([outlines(own, view) for view in views], 1)
        upright, best = seen[:, 0].T.contiguous(), torch.empty(len(own), len(own))
        for rows, out in zip(seen.split(ROWS_IN_CACHE), best.split(ROWS_IN_CACHE), strict=True):
            torch.amax(rows @ upright, 1, out=out)
        return best

    return likely_pairs(outlines(luma, views[0]).numpy(), similarity)


def _view(turn: float, mirror: int) -> Tensor:
    """The matrix that takes a fingerprint's luma to its middle, turned and perhaps mirrored."""
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    motion = torch.tensor([[[cos * mirror, sin, 0], [-sin * mirror, cos, 0]]]) * OUTLINE_SIDE / LUMA_SIDE
    grid = functional.affine_grid(motion, [1, 1, OUTLINE_SIDE, OUTLINE_SIDE], align_corners=False)
    pixels = torch.eye(LUMA_SIDE**2).view(1, -1, LUMA_SIDE, LUMA_SIDE)
    return functional.grid_sample(pixels, grid, "bicubic", "border", align_corners=False)[0].flatten(1)


def _whitened(images: ImageFeatures, rows: Ints) -> Floats:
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


def altered_families(
    count: int, pairs: Ints, agreement: Callable[[Ints], Floats], progress: Progress
) -> Ints:
    """An id for each of `count` images, shared by copies. `agreement` judges an array of pairs.

    Pairs are tried in their order, for as long as copies keep turning up.
    """
    patience, since_last = max(2 * PAIRS_AT_ONCE, count // 4), 0
    links = [np.empty((0, 2), int)]
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        progress(STAGE, start, min(start + patience - since_last, len(pairs)))
        batch = pairs[start : start + PAIRS_AT_ONCE]
        links.append(batch[agreement(batch) >= LEAST_AGREEMENT])
        since_last = 0 if len(links[-1]) else since_last + PAIRS_AT_ONCE
        if since_last >= patience:
            break
    left, right = np.concatenate(links).T
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    joined = connected_components(graph, directed=False)[1]
    return np.where(np.bincount(joined)[joined] <= LARGEST_FAMILY, joined, count + np.arange(count))


def likely_pairs(points: Floats, compare: Callable[[Ints], Tensor] | None = None) -> Ints:
    """(pairs, 2): near neighbours, first those that are far nearer than the others around them.

    `compare` gives some points' similarities to one another, in place of their products.
    """
    found, crowd = [], np.full(len(points), -1.0, np.float32)
    for members in _cells(points):
        own = torch.from_numpy(points[members])
        among = compare(members) if compare else own @ own.T
        similarity, nearest = among.fill_diagonal_(-1).topk(min(NEIGHBOURS, len(members) - 1))
        crowd[members] = np.maximum(crowd[members], similarity[:, -1].numpy())
        found.append((members.repeat(nearest.shape[1]), members[nearest.numpy().ravel()], similarity.ravel()))
    if not found:
        return np.empty((0, 2), int)
    left, right, similarities = map(np.concatenate, zip(*found, strict=True))
    first = _first_of_each(left, right, len(points))
    lead = similarities[first] - (crowd[left[first]] + crowd[right[first]]) / 2
    best = first[np.argsort(-lead, kind="stable")[: NEIGHBOURS * len(points)]]
    return np.column_stack([left[best], right[best]])


def _first_of_each(left: Ints, right: Ints, count: int) -> Ints:
    """Where each pair first appears, either way round."""
    return np.unique(np.minimum(left, right) * count + np.maximum(left, right), return_index=True)[1]


def _cells(points: Floats) -> Iterator[Ints]:
    """Overlapping groups of similar points, so that the work grows in step with their number."""
    groups = [np.arange(len(points))]
    if len(points) > MOST_COMPARED:
        leading = torch.from_numpy(points[:, :CELL_WIDTH])
        centres = functional.normalize(leading[: len(points) // ROWS_PER_CELL])
        homes = torch.cat([(part @ centres.T).topk(CELLS_PER_ROW).indices for part in leading.split(4096)])
        order = np.argsort(homes.numpy().ravel(), kind="stable")
        groups = np.split(order // CELLS_PER_ROW, np.cumsum(np.bincount(homes.ravel()))[:-1])
    for group in groups:
        if len(group) > 1:
            yield from np.array_split(group, -(-len(group) // MOST_COMPARED))
