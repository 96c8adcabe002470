"""What the banana lies on. Nothing here depends on its ripeness."""

import numpy as np

from core.lab.sample.texture import Field, blend, clouds, colour, smoothstep

WOODS = ("#c9a173", "#dcc19b", "#b5835a", "#e6dccb", "#9fb3b8")
CLOTHS = ("#4f7fb5", "#c9575a", "#5f9e94", "#8a8fa3")
PAPERS = ("#f2b8c0", "#9fd0de", "#b9b3e0", "#f4a98c", "#a9dcc5", "#5f8fc4", "#e9e4da")
STONES = ("#eceae6", "#dfe3e6", "#66707c", "#e8ddd3")
PLATES = ("#f6f4ef", "#e3edf2", "#f3e6e0", "#7fa3bd")


def paint_table(x: Field, y: Field, rng: np.random.Generator) -> Field:
    """A random surface over the pixel grid `x`, `y`, which runs from -1 to 1."""
    surfaces = (_wood, _gingham, _paper, _marble, _tiles)
    table = surfaces[rng.choice(len(surfaces), p=(0.27, 0.13, 0.3, 0.17, 0.13))](x, y, rng)
    table = np.rot90(table, int(rng.integers(4)))
    return _with_plate(table, x, y, rng) if rng.random() < 0.25 else table


def _wood(x: Field, y: Field, rng: np.random.Generator) -> Field:
    planks = (y + rng.random()) * rng.uniform(1.1, 1.8)
    tone = rng.normal(0, 0.035, 8)[np.floor(planks).astype(int)]
    rings = np.sin(38 * y + 2.2 * clouds(x.shape, (5, 2), rng, octaves=2) + 90 * tone)
    grain = 0.022 * rings + 0.028 * clouds(x.shape, (44, 3), rng)
    return colour(rng.choice(WOODS)) * (1 + tone + grain - 0.33 * _joints(planks, 0.016))[..., None]


def _gingham(x: Field, y: Field, rng: np.random.Generator) -> Field:
    folds = clouds(x.shape, (3, 3), rng, octaves=2)
    u, v = turned(x + 0.008 * folds, y - 0.008 * folds, rng.uniform(0, np.pi))
    frequency = rng.uniform(13, 22)
    dye = smoothstep(-0.2, 0.2, np.sin(frequency * u)) + smoothstep(-0.2, 0.2, np.sin(frequency * v))
    cloth = blend(colour("#f3f0ea"), colour(rng.choice(CLOTHS)), 0.33 * dye)
    return cloth * (1 + 0.015 * folds + 0.012 * clouds(x.shape, (120, 120), rng, octaves=1))[..., None]


def _paper(x: Field, y: Field, rng: np.random.Generator) -> Field:
    first, second = rng.choice(PAPERS, 2, replace=False)
    across = turned(x, y, rng.uniform(0, np.pi))[0] - rng.uniform(0, 1.8)
    sheets = blend(colour(first), colour(second), smoothstep(0, 0.008, across))
    edge = smoothstep(-0.04, 0, across) * (across < 0)
    return sheets * (1 - 0.1 * edge + 0.006 * clouds(x.shape, (40, 40), rng, octaves=2))[..., None]


def _marble(x: Field, y: Field, rng: np.random.Generator) -> Field:
    swirl = clouds(x.shape, (3, 3), rng, octaves=6)
    veins = np.exp(-5 * np.abs(np.sin(2.4 * (x + 0.6 * y) + 0.7 * swirl)))
    return blend(colour(rng.choice(STONES)), colour("#9b9ca3"), 0.4 * veins) * (1 + 0.012 * swirl)[..., None]


def _tiles(x: Field, y: Field, rng: np.random.Generator) -> Field:
    u, v = turned(x + rng.random(), y + rng.random(), rng.uniform(0, np.pi))
    count = rng.uniform(1.4, 2.4)
    glaze = colour(rng.choice(PAPERS)) * (1 + 0.018 * clouds(x.shape, (5, 5), rng))[..., None]
    return blend(glaze, colour("#f5f2ec"), np.maximum(_joints(u * count, 0.03), _joints(v * count, 0.03)))


def _with_plate(table: Field, x: Field, y: Field, rng: np.random.Generator) -> Field:
    centre, radius = rng.normal(0, 0.04, 2), rng.uniform(0.9, 1.08)
    out = np.hypot(x - centre[0], y - centre[1]) / radius
    table = table * (1 - 0.3 * smoothstep(1.09, 0.96, out))[..., None]
    slope = np.exp(-(((out - 0.76) / 0.06) ** 2)) * (0.05 * (x + y) - 0.03)
    plate = colour(rng.choice(PLATES)) * (1 + slope)[..., None]
    plate = blend(plate, colour(rng.choice(CLOTHS)), 0.7 * smoothstep(0.012, 0.004, np.abs(out - 0.955)))
    return blend(table, plate, smoothstep(1.004, 0.996, out))


def _joints(position: Field, width: float) -> Field:
    return smoothstep(width, width / 3, np.abs(position - np.round(position)))


def turned(x: Field, y: Field, angle: float) -> tuple[Field, Field]:
    """The same points, in axes turned by `angle`."""
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * x + sin * y, cos * y - sin * x
