import numpy as np
import pytest
from scipy.spatial import KDTree

from core.analysis import layout
from core.analysis.layout import RADIUS, provisional_layout, umap_layout

N_RANKS = 8


def on_an_arc(ranks: np.ndarray) -> np.ndarray:
    return np.pad(np.column_stack([np.cos(ranks / 3), np.sin(ranks / 3)]), ((0, 0), (0, 6))).astype("f4")


def a_round(seed: int, rows: int = 900) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same images every time, in a space that is turned differently and a little shaken."""
    images, rng = np.random.default_rng(0), np.random.default_rng(seed)
    ranks = images.uniform(0, N_RANKS - 1, 1000)
    embedding = on_an_arc(ranks) + images.normal(0, 0.05, (1000, 8)) + rng.normal(0, 0.01, (1000, 8))
    turn = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    return (embedding[:rows] @ turn).astype("f4"), on_an_arc(np.arange(N_RANKS)) @ turn, ranks[:rows]


@pytest.fixture(autouse=True, params=[300, 5000], ids=["some landmarks", "all landmarks"])
def _landmarks(request, monkeypatch):
    monkeypatch.setattr(layout, "LANDMARKS", request.param)


@pytest.mark.parametrize("draw", [provisional_layout, umap_layout])
def test_images_lie_by_their_own_centroid_and_rank_grows_rightwards(draw):
    embedding, centroids, ranks = a_round(1)
    embedding[:5] = np.nan
    drawn = draw(embedding, centroids)
    assert np.isnan(drawn.points[:5]).all()
    assert np.abs(KDTree(drawn.centroids).query(drawn.points[5:])[1] - ranks[5:]).mean() < 0.4
    assert drawn.centroids[0, 0] < drawn.centroids[-1, 0]
    assert drawn.provisional == (draw is provisional_layout)
    np.testing.assert_array_equal(draw(embedding, centroids).points, drawn.points)


def test_the_map_holds_still_when_the_next_round_adds_rows():
    before = umap_layout(*a_round(1)[:2]).points
    previous = np.pad(before[:, ::-1] + 3, ((0, 100), (0, 0)), constant_values=np.nan)
    after = umap_layout(*a_round(2, rows=1000)[:2], previous).points
    assert np.isfinite(after).all()
    assert np.linalg.norm(after - previous, axis=1)[:900].mean() < 0.15 * RADIUS


@pytest.mark.parametrize(
    "embedding", [np.ones((60, 4)), np.eye(4), np.arange(60.0)[:, None], np.eye(4)[np.arange(60) % 2]]
)
def test_degenerate_embeddings_still_get_a_map(embedding):
    drawn = umap_layout(embedding, embedding[:2])
    assert drawn.points.shape == (len(embedding), 2)
    assert np.isfinite(drawn.points).all()
    assert np.isfinite(drawn.centroids).all()
