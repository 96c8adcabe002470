"""The map: a round's embedding and centroids in two dimensions.

UMAP is imported only when it runs. Its first run on a machine compiles for about a minute, and numba
keeps the result.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from core.support.pca import principal_axes

LANDMARKS = 5000
LANDMARK_SEED = 0x1A2D3A7C
"""Not a usual seed: a data set drawn with the same one would give a lopsided sample."""
NEIGHBOURS = 15
MIN_ROWS_FOR_UMAP = 2 * NEIGHBOURS
EPOCHS = 200
LEARNING_RATE = 0.1
"""The start is good already: a gentle rate keeps its shape, and is as faithful as UMAP's usual one."""
SMOOTHING_STEPS = 2
SEARCH_SLACK = 2.0
"""The k-d tree may stop early by this much. On a SOL embedding it still finds nearly every neighbour."""
RADIUS = 5.0
"""Every map's root mean square distance from its centre."""


@dataclass(frozen=True)
class Layout:
    """Places on the map, float32."""

    points: np.ndarray
    """(rows, 2); NaN where the embedding is."""
    centroids: np.ndarray
    """(ranks, 2), in rank order."""
    provisional: bool = False
    """Principal components, to be shown until UMAP has finished."""


def provisional_layout(
    embedding: np.ndarray, centroids: np.ndarray, previous: np.ndarray | None = None
) -> Layout:
    """A map that takes a moment: principal components, turned to match `previous`, else low ranks left."""
    landmarks = _landmarks(embedding)
    if len(landmarks) == 0:
        return Layout(np.full((len(embedding), 2), np.nan, "f4"), np.zeros((len(centroids), 2), "f4"), True)
    axes = principal_axes(embedding[landmarks], 2)
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
    return _oriented(Layout(embedding @ axes, centroids @ axes, provisional=True), previous)


def umap_layout(
    embedding: np.ndarray, centroids: np.ndarray, previous: np.ndarray | None = None, seed: int = 0
) -> Layout:
    """UMAP of some thousands of landmarks, with the other rows and the centroids placed among them.

    `previous` holds the last round's points, NaN for new rows. The map starts there and stays close.
    """
    flat = provisional_layout(embedding, centroids, previous)
    landmarks = _landmarks(embedding)
    if len(landmarks) < MIN_ROWS_FOR_UMAP or not np.ptp(embedding[landmarks], axis=0).any():
        return Layout(flat.points, flat.centroids)
    axes = principal_axes(embedding[landmarks])  # A k-d tree is quickest along them.
    vectors, centres = embedding @ axes, centroids @ axes
    anchors = vectors[landmarks]

    start = flat.points[landmarks]
    if previous is not None and (known := np.isfinite(previous[landmarks, 0])).sum() >= MIN_ROWS_FOR_UMAP:
        start = previous[landmarks]
        start[~known] = _placed(anchors[~known], anchors[known], start[known])
    places = _umap(anchors, start, seed)

    usable = np.isfinite(vectors[:, 0])
    points = np.full((len(embedding), 2), np.nan, np.float32)
    points[usable] = places if usable.sum() == len(anchors) else _spread(vectors[usable], anchors, places)
    return _oriented(Layout(points, _placed(centres, anchors, places)), previous)


def _landmarks(embedding: np.ndarray) -> np.ndarray:
    """A random sample of the usable rows. A row keeps its lot from round to round, even if rows are added."""
    lots = np.random.default_rng(LANDMARK_SEED).random(len(embedding))
    usable = np.flatnonzero(np.isfinite(embedding).all(axis=1))
    return np.sort(usable[np.argsort(lots[usable])[:LANDMARKS]])


def _umap(vectors: np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
    from umap import UMAP

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that a seed and given neighbours rule out other features.
        return UMAP(
            n_neighbors=NEIGHBOURS,
            min_dist=0.3,
            n_epochs=EPOCHS,
            learning_rate=LEARNING_RATE,
            init=start,
            precomputed_knn=_nearest(vectors, vectors, slack=0),
            force_approximation_algorithm=True,
            compatibility_layout=False,
            random_state=seed,
            n_jobs=1,  # Its threads spin while they wait for each other, and the app needs a core.
        ).fit_transform(vectors)


def _nearest(queries: np.ndarray, anchors: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest anchors and their distances, nearest first."""
    from scipy.spatial import KDTree

    distances, indices = KDTree(anchors, leafsize=32).query(queries, NEIGHBOURS, eps=slack, workers=-1)
    return indices, distances.astype(np.float32)


def _placed(vectors: np.ndarray, anchors: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Where on the map these vectors belong: amid the places of the anchors nearest to each."""
    indices, distances = _nearest(vectors, anchors, SEARCH_SLACK)
    weights = ((distances[:, :1] + 1e-12) / (distances + 1e-12)) ** 6
    return np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), places[indices])


def _spread(vectors: np.ndarray, anchors: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Every row placed among the anchors, then drawn toward its own neighbours among all rows."""
    points = _placed(vectors, anchors, places)
    neighbours = _nearest(vectors, vectors, SEARCH_SLACK)[0]
    for _ in range(SMOOTHING_STEPS):
        points = points[neighbours].mean(axis=1)
    return points


def _oriented(layout: Layout, previous: np.ndarray | None) -> Layout:
    """The layout at the usual size, turned onto `previous`, or else so that rank grows from left to right."""
    usable = np.isfinite(layout.points[:, 0])
    if previous is not None and (shared := usable & np.isfinite(previous[:, 0])).sum() >= 3:
        source, target = layout.points[shared], previous[shared]
    else:
        source, target = layout.centroids, np.outer(np.linspace(-1, 1, len(layout.centroids)), [1, 0])
    origin, destination = source.mean(axis=0, dtype=float), target.mean(axis=0, dtype=float)
    left, _, right = np.linalg.svd((source - origin).T @ (target - destination))
    turn = left @ right * RADIUS / (np.linalg.norm(layout.points[usable].std(axis=0, dtype=float)) or 1.0)
    points, centroids = (
        ((places - origin) @ turn + destination).astype(np.float32)
        for places in (layout.points, layout.centroids)
    )
    return Layout(points, centroids, layout.provisional)
