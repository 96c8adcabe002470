"""What the map draws, and what a lasso takes."""

import numpy as np
import pytest

from core import Decision
from core.analysis import map_selection
from core.analysis.layout import provisional_layout
from core.analysis.map_selection import inside_polygon, points_to_draw
from core.errors import AuditError
from core.figures.embedding_map import embedding_map


def inside_one_by_one(point, polygon) -> bool:
    x, y = point
    crossings = 0
    for (x0, y0), (x1, y1) in zip(polygon, [*polygon[1:], polygon[0]], strict=True):
        crossings += (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
    return crossings % 2 == 1


@pytest.mark.parametrize("corners", [0, 2, 3, 4, 9, 40])
def test_a_lasso_takes_what_ray_casting_does_even_if_it_crosses_itself(corners):
    rng = np.random.default_rng(corners)
    points, polygon = rng.normal(size=(400, 2)).astype(np.float32), rng.normal(size=(corners, 2))
    points[::50] = np.nan
    expected = [row for row, point in enumerate(points) if corners and inside_one_by_one(point, polygon)]
    assert list(inside_polygon(points, polygon)) == expected
    assert bool(expected) == (corners > 2)


def test_a_large_set_is_sampled_steadily_and_keeps_its_suspects(monkeypatch):
    monkeypatch.setattr(map_selection, "MAX_OTHERS", 500)
    rng = np.random.default_rng(0)
    points, p_wrong = rng.normal(size=(20_000, 2)), rng.random(20_000)
    drawn = points_to_draw(points, p_wrong, p_wrong > 0.95)
    assert set(np.flatnonzero(p_wrong > 0.95)) <= set(drawn)
    assert 400 < (p_wrong[drawn] <= 0.95).sum() < 600
    assert set(points_to_draw(points, p_wrong, p_wrong > 0.99)) <= set(drawn)

    monkeypatch.setattr(map_selection, "MAX_SUSPECTS", 100)
    drawn = points_to_draw(points, p_wrong, p_wrong > 0.95)
    assert set(drawn[p_wrong[drawn] > 0.95]) == set(np.argsort(-p_wrong)[:100])


def sketch(snapshot):
    return provisional_layout(snapshot.result.embedding, snapshot.result.centroids)


@pytest.mark.parametrize(
    ("colour_by", "column"), [("given", "value"), ("suggested", "suggested"), ("suspicion", "p_wrong")]
)
def test_each_point_is_its_own_image(audit, colour_by, column):
    decided = int(np.flatnonzero(audit.snapshot().scores.flagged)[0])
    audit.decide(Decision(decided, "exclude"))
    snapshot = audit.snapshot()
    rows, layout = snapshot.rows, sketch(snapshot)
    figure = embedding_map(snapshot, layout, colour_by)
    images, suspects, centroids, _ = figure.data
    assert set(suspects.customdata[:, 0]) == set(np.flatnonzero(rows["suspect"])) - {decided}
    assert len(images.x) + len(suspects.x) == len(rows)
    for trace in (images, suspects):
        ids, given = trace.customdata[:, :2].astype(int).T
        np.testing.assert_array_equal(np.column_stack([trace.x, trace.y]), layout.points[ids])
        np.testing.assert_allclose(trace.marker.color, rows[column][ids], atol=1e-6)
        assert [figure.layout.meta["labels"][each] for each in given] == list(rows["given"][ids])
    np.testing.assert_array_equal(centroids.x, layout.centroids[:, 0])


def test_an_unknown_colouring_is_refused(audit):
    with pytest.raises(AuditError, match="given, suggested, suspicion"):
        embedding_map(audit.snapshot(), sketch(audit.snapshot()), "colour")
