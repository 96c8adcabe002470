"""The map against plain UMAP, on a round's own embedding."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from benchmarks.speed.bench import Bench, Row, duration, seconds_of, timing
from core.analysis.layout import NEIGHBOURS, provisional_layout, umap_layout

PROBES = 1000
WARM_UP_ROWS = 4200
"""Enough that plain UMAP compiles its code for large sets."""


def against_plain_umap(bench: Bench) -> Iterator[Row]:
    from umap import UMAP

    warnings.filterwarnings("ignore", "compatibility_layout", FutureWarning)
    result = bench.on_a_tenth_of_the_rows.audit.snapshot().result
    embedding, centroids = np.array(result.embedding), np.array(result.centroids)
    UMAP().fit_transform(embedding[:WARM_UP_ROWS])
    umap_layout(embedding[:WARM_UP_ROWS], centroids)

    start = time.perf_counter()
    ours = umap_layout(embedding, centroids).points
    between = time.perf_counter()
    plain = UMAP().fit_transform(embedding)
    our_seconds, plain_seconds = between - start, time.perf_counter() - between

    ratio = plain_seconds / our_seconds
    yield Row(f"Plain UMAP of {len(embedding):,} rows", duration(plain_seconds))
    yield Row("The map", f"{duration(our_seconds)}, {ratio:.1f}x its speed")
    (trust, kept), (plain_trust, plain_kept) = (_faithfulness(embedding, points) for points in (ours, plain))
    yield Row("Its trustworthiness", f"{trust:.3f} (plain UMAP {plain_trust:.3f})")
    yield Row(
        f"The {NEIGHBOURS} nearest neighbours that it keeps", f"{kept:.1%} (plain UMAP {plain_kept:.1%})"
    )
    yield timing("The provisional map", seconds_of(lambda: provisional_layout(embedding, centroids)))


def _faithfulness(embedding: np.ndarray, points: np.ndarray) -> tuple[float, float]:
    """Trustworthiness, and the share of true neighbours kept, estimated from the first PROBES rows."""
    on_the_map = KDTree(points).query(points[:PROBES], NEIGHBOURS + 1)[1][:, 1:]
    true_ranks = np.empty_like(on_the_map)
    for row, neighbours in enumerate(on_the_map):
        distances = cdist(embedding[row, None], embedding)[0]
        true_ranks[row] = (distances < distances[neighbours, None]).sum(axis=1)
    excess = np.maximum(true_ranks - NEIGHBOURS, 0).mean()
    return 1 - 2 * excess / (2 * len(embedding) - 3 * NEIGHBOURS - 1), (true_ranks <= NEIGHBOURS).mean()
