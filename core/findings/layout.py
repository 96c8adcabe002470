"""The map: a round's embedding and centroids in two dimensions. UMAP is imported only when it runs."""

import warnings
from dataclasses import dataclass

import numpy as np

LANDMARKS = 5000
NEIGHBOURS = 15
MIN_ROWS_FOR_UMAP = 2 * NEIGHBOURS
EPOCHS = 200
RADIUS = 5.0
"""The root mean square distance from the centre that UMAP's maps roughly have."""

ANCHORS_PER_POINT = 5
ANCHORS_PER_CENTROID = 30
ROWS_PER_SEARCH = 1024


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
    sample = embedding[landmarks].astype(np.float32)
    centre = sample.mean(axis=0)
    variances, directions = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    axes = np.zeros((embedding.shape[1], 2), np.float32)
    axes[:, : embedding.shape[1]] = (
        directions[:, ::-1][:, :2] * RADIUS / np.sqrt(variances[-2:].sum() + 1e-12)
    )
    return _oriented(Layout((embedding - centre) @ axes, (centroids - centre) @ axes, True), previous)


def umap_layout(
    embedding: np.ndarray, centroids: np.ndarray, previous: np.ndarray | None = None, seed: int = 0
) -> Layout:
    """UMAP of some thousands of landmarks, with the other rows and the centroids placed among them.

    `previous` holds the last round's points, NaN for new rows. The map starts there and stays close.
    """
    flat = provisional_layout(embedding, centroids, previous)
    landmarks = _landmarks(embedding)
    if len(landmarks) < MIN_ROWS_FOR_UMAP:
        return Layout(flat.points, flat.centroids)
    anchors = embedding[landmarks].astype(np.float32)
    start, resumed = flat.points[landmarks], False
    if previous is not None and (known := np.isfinite(previous[landmarks, 0])).sum() >= MIN_ROWS_FOR_UMAP:
        start, resumed = previous[landmarks].astype(np.float32), True
        start[~known] = _placed(anchors[~known], anchors[known], start[known], ANCHORS_PER_POINT)
    places = _umap(anchors, start, resumed, seed)

    points = np.full((len(embedding), 2), np.nan, np.float32)
    others = np.setdiff1d(np.flatnonzero(np.isfinite(embedding).all(axis=1)), landmarks)
    points[landmarks] = places
    points[others] = _placed(embedding[others], anchors, places, ANCHORS_PER_POINT)
    return _oriented(Layout(points, _placed(centroids, anchors, places, ANCHORS_PER_CENTROID)), previous)


def _landmarks(embedding: np.ndarray) -> np.ndarray:
    """A random sample of the usable rows. A row keeps its lot from round to round, even if rows are added."""
    lots = np.random.default_rng(0).random(len(embedding))
    usable = np.flatnonzero(np.isfinite(embedding).all(axis=1))
    return np.sort(usable[np.argsort(lots[usable])[:LANDMARKS]])


def _umap(vectors: np.ndarray, start: np.ndarray, resumed: bool, seed: int) -> np.ndarray:
    from umap import UMAP

    neighbours, distances = _nearest(vectors, vectors, NEIGHBOURS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that a seed and given neighbours rule out other features.
        return UMAP(
            n_neighbors=NEIGHBOURS,
            min_dist=0.3,
            n_epochs=EPOCHS,
            learning_rate=0.1 if resumed else 1.0,
            init=start,
            precomputed_knn=(neighbours, distances),
            force_approximation_algorithm=True,
            random_state=seed,
        ).fit_transform(vectors)


def _nearest(queries: np.ndarray, anchors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest anchors and their distances, nearest first."""
    from sklearn.neighbors import NearestNeighbors

    distances, indices = (
        NearestNeighbors(n_neighbors=count, algorithm="brute")
        .fit(anchors)
        .kneighbors(queries.astype(np.float32))
    )
    return indices, distances.astype(np.float32)


def _placed(vectors: np.ndarray, anchors: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """Where on the map these vectors belong, given the places of the anchors nearest to each."""
    if len(vectors) == 0:
        return np.empty((0, 2), np.float32)
    indices, distances = _nearest(vectors, anchors, count)
    weights = 1 / (distances**2 + 1e-12)
    return np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), places[indices])


def _oriented(layout: Layout, previous: np.ndarray | None) -> Layout:
    """The layout moved and turned onto `previous`; without one, so that rank grows from left to right."""
    shared = np.isfinite(layout.points[:, 0]) & (previous is not None and np.isfinite(previous[:, 0]))
    if previous is not None and shared.sum() >= 3:
        source, target = layout.points[shared], previous[shared]
    else:
        source, target = layout.centroids, np.outer(np.linspace(-1, 1, len(layout.centroids)), [1, 0])
    left, _, right = np.linalg.svd((source - source.mean(axis=0)).T @ (target - target.mean(axis=0)))

    def moved(places: np.ndarray) -> np.ndarray:
        return ((places - source.mean(axis=0)) @ left @ right + target.mean(axis=0)).astype(np.float32)

    return Layout(moved(layout.points), moved(layout.centroids), layout.provisional)
