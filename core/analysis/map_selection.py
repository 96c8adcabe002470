"""Which images the map draws, and which lie inside a lasso."""

import numpy as np
import pandas as pd

MAX_SUSPECTS = 60_000
MAX_OTHERS = 25_000


def unanswered(rows: pd.DataFrame) -> pd.Series:
    """Neither decided nor rated, as `Snapshot.overview` counts those that wait."""
    return rows["undecided"] & (rows["action"] != "rate")


def undecided_suspects(rows: pd.DataFrame) -> np.ndarray:
    """Which of a snapshot's rows are suspect and still wait for an answer."""
    return (rows["suspect"] & unanswered(rows)).to_numpy()


def points_to_draw(points: np.ndarray, p_wrong: np.ndarray, suspect: np.ndarray) -> np.ndarray:
    """The rows to draw: every suspect (past a browser's limit, the likeliest) and a sample of the rest.

    The sample depends on row numbers alone, so that it stays the same through decisions and rounds.
    """
    placed = np.isfinite(points[:, 0]) & np.isfinite(p_wrong)
    suspects = np.flatnonzero(placed & suspect)
    if len(suspects) > MAX_SUSPECTS:
        suspects = np.sort(suspects[np.argpartition(-p_wrong[suspects], MAX_SUSPECTS)[:MAX_SUSPECTS]])
    in_sample = np.random.default_rng(0).random(len(points)) < MAX_OTHERS / len(points)
    return np.concatenate([np.flatnonzero(placed & ~suspect & in_sample), suspects])


def inside_polygon(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """The rows of `points` (n, 2) that lie inside `polygon` (corners, 2), by the even-odd rule."""
    if len(polygon) < 3:
        return np.empty(0, int)
    (left, bottom), (right, top) = polygon.min(0), polygon.max(0)
    x, y = points.T
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    # Sorted by height, each edge meets one short slice of the points, however many edges there are.
    near = near[np.argsort(y[near])]
    x, y = x[near].astype(float), y[near].astype(float)
    inside = np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        if y0 != y1:
            inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return np.sort(near[inside])
