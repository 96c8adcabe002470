"""The flattened peel of a banana at a given ripeness: rows go round the fruit, columns from tip to stem."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from core.lab.sample.texture import Field, blend, clouds, colour, smoothstep

SHAPE = (160, 480)
FACES = 5  # A banana's cross-section is a rounded pentagon.
STAGE_COLOURS = {
    0.0: "#2f7524",
    1.0: "#448f27",
    2.0: "#83b52f",
    3.0: "#b4c936",
    4.0: "#f0da43",
    5.0: "#fbd53c",
    6.0: "#f7c934",
    7.0: "#e9b22c",
    8.0: "#c88d28",
    9.0: "#7a4c22",
    10.0: "#4a2e1b",
}


def paint_peel(ripeness: float, roll: float, rng: np.random.Generator) -> Field:
    """`ripeness` runs from 1 (green) through 5 (yellow) to 9 (brown); `roll` turns the ridges, in radians."""
    along = np.linspace(0, 1, SHAPE[1], dtype=np.float32)[None, :]
    around = np.linspace(-np.pi / 2, np.pi / 2, SHAPE[0], dtype=np.float32)[:, None]
    ridges = smoothstep(-0.9, -1.0, np.cos(FACES * (around + roll)))
    ends = smoothstep(0.23, 0.02, along) + smoothstep(0.63, 0.87, along)
    streaks = clouds(SHAPE, (14, 3), rng)

    # The ends and ridges stay green for longer than the belly.
    lag = np.interp(ripeness, [1, 2, 3, 4, 5, 6], [0.5, 0.9, 1.5, 2.0, 0.6, 0.1])
    local = ripeness - lag * (ends + 0.12 * ridges) + 0.13 * streaks
    stages, colours = list(STAGE_COLOURS), np.array([colour(name) for name in STAGE_COLOURS.values()])
    peel = np.stack([np.interp(local, stages, channel) for channel in colours.T], axis=-1).astype(np.float32)

    scuffs = smoothstep(0.0, 2.0, clouds(SHAPE, (5, 9), rng)) * ridges
    peel = blend(peel, colour("#5d4220"), scuffs * np.interp(ripeness, [1, 5, 7], [0.25, 0.45, 0.9]))
    peel = blend(peel, colour("#63391a"), _freckles(ripeness, rng))

    bruising = clouds(SHAPE, (5, 6), rng, octaves=5) + 0.7 * ridges + 0.6 * ends
    edge = float(np.interp(ripeness, [5, 6, 7, 8, 9, 10], [5.5, 4.0, 2.1, 0.3, -1.2, -2.2]))
    peel = blend(peel, colour("#3f2718"), 0.93 * smoothstep(edge - 0.9, edge + 0.7, bruising))

    ragged = along + 0.005 * streaks
    stem = smoothstep(0.84, 0.97, ragged) * np.interp(ripeness, [1, 5, 7], [0.15, 0.45, 0.95])
    peel = blend(peel, colour("#5a4521"), stem)
    peel = blend(peel, colour("#2e2117"), smoothstep(0.042, 0.02, ragged) + smoothstep(0.968, 0.99, ragged))
    return peel * (1 + 0.014 * clouds(SHAPE, (50, 24), rng, octaves=2))[..., None]


def _freckles(ripeness: float, rng: np.random.Generator) -> Field:
    count = np.interp(ripeness, [1, 5.2, 6, 7, 8], [2, 5, 120, 520, 900]) * rng.uniform(0.8, 1.25)
    size = np.interp(ripeness, [5, 6, 7, 8], [1.3, 1.7, 2.1, 2.6])
    canvas = Image.new("L", SHAPE[::-1])
    draw = ImageDraw.Draw(canvas)
    for x, y, opacity in rng.uniform((0, 0, 130), (SHAPE[1], SHAPE[0], 255), (round(count), 3)):
        radius = size * rng.lognormal(-0.15, 0.42)
        draw.ellipse((x - 1.1 * radius, y - radius, x + 1.1 * radius, y + radius), fill=int(opacity))
    return np.asarray(canvas.filter(ImageFilter.GaussianBlur(0.8)), dtype=np.float32) / 255
