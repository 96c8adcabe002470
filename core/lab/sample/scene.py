"""Photograph one banana: a bent, ridged tube wrapped in its peel, lit and laid on a table."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from core.lab.sample.peel import FACES, paint_peel
from core.lab.sample.tables import paint_table, turned
from core.lab.sample.texture import Field, blend, clouds, smoothstep

SIZE = 256
CANVAS = 352  # Drawn larger, then reduced, for smooth edges.


@dataclass(frozen=True)
class Lighting:
    tint: tuple[float, float, float]
    contrast: float  # How much of the light comes from one direction.
    blur: float  # Of the cast shadow, in pixels.


LIGHTINGS = {
    "daylight": Lighting((1.03, 1.02, 1.0), contrast=0.5, blur=4.0),
    "lamp": Lighting((1.04, 0.98, 0.88), contrast=0.56, blur=7.0),
    "shade": Lighting((0.94, 0.95, 0.99), contrast=0.38, blur=12.0),
}


@dataclass(frozen=True)
class Surface:
    """The fruit as each pixel sees it."""

    cover: Field  # 1 on the fruit, 0 beside it.
    along: Field  # 0 at the tip, 1 at the stem.
    around: Field  # Radians from the line nearest the camera.
    normal: Field


def photograph(ripeness: float, lighting: Lighting, rng: np.random.Generator) -> Image.Image:
    """One banana of this ripeness; its shape, pose, table and the light's direction are random."""
    axis = np.linspace(-1, 1, CANVAS, dtype=np.float32)
    x, y = np.meshgrid(axis, axis)
    roll = rng.uniform(0.2, 1.05)
    fruit = _pose(x, y, roll, rng)
    bearing = rng.uniform(-2.8, -0.35)  # From somewhere above, as the eye expects.
    light = np.array([0.66 * np.cos(bearing), 0.66 * np.sin(bearing), 0.75], dtype=np.float32)

    table = paint_table(x, y, rng) * _shadow(fruit.cover, light, lighting)
    banana = _shade(_wrap(paint_peel(ripeness, roll, rng), fruit), fruit, light, lighting, ripeness)
    picture = blend(table, banana, fruit.cover)

    falloff = 1 + 0.06 * (light[0] * x + light[1] * y) - 0.04 * (x * x + y * y)
    dapple = 1 - rng.choice([0.0, 0.1], p=[0.7, 0.3]) * smoothstep(-1, 1.8, clouds(x.shape, (4, 4), rng, 2))
    picture = picture * (falloff * dapple * rng.uniform(0.96, 1.06))[..., None] * lighting.tint
    pixels = (picture.clip(0, 1) * 255).round().astype(np.uint8)
    return Image.fromarray(pixels).resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def _pose(x: Field, y: Field, roll: float, rng: np.random.Generator) -> Surface:
    length, arc = rng.uniform(1.74, 2.02), rng.uniform(1.35, 2.05)
    girth, bend = length * rng.uniform(0.088, 0.108), length / arc
    heading, mirror = rng.normal(0, 0.75), rng.choice([-1, 1])
    u, v = turned(x - rng.normal(0, 0.035), y - rng.normal(0, 0.035), heading)
    v = v + bend * (1 + np.cos(arc / 2)) / 2 + girth / 3  # From the centre of the bend.
    along = 0.5 + mirror * np.arctan2(u, v) / arc

    steps = np.linspace(-0.05, 1.05, 441)
    widths = girth * _profile(steps)
    hook = rng.uniform(-0.02, 0.09) * smoothstep(0.72, 1.1, steps) - 0.02 * smoothstep(0.2, -0.05, steps)
    width = np.interp(along, steps, widths)
    distance = np.hypot(u, v)
    offset = distance - bend + np.interp(along, steps, hook)
    inside = np.minimum(width - np.abs(offset), np.minimum(along, 1 - along) * length)

    around = np.arcsin((offset / width).clip(-1, 1))
    facing = around - 0.8 * np.sin(FACES * (around + roll)) / FACES
    taper = -mirror * np.interp(along, steps, np.gradient(widths, steps * length))
    outward = np.sin(facing)
    across, down = turned(
        (outward * u + taper * v) / distance, (outward * v - taper * u) / distance, -heading
    )
    normal = np.stack([across, down, np.cos(facing)], axis=-1)
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
    return Surface(smoothstep(-0.004, 0.004, inside), along, around, normal.astype(np.float32))


def _profile(along: Field) -> Field:
    """The fruit's half-width from tip to stem, as a share of its widest."""
    knots = {0: 0.17, 0.025: 0.24, 0.06: 0.55, 0.13: 0.83, 0.25: 0.97, 0.45: 1.0, 0.65: 0.95, 0.76: 0.8}
    knots |= {0.82: 0.52, 0.865: 0.26, 0.94: 0.22, 1: 0.29}
    return ndimage.gaussian_filter1d(np.interp(along, list(knots), list(knots.values())), 5)


def _wrap(peel: Field, fruit: Surface) -> Field:
    rows = ((fruit.around / np.pi + 0.5) * (peel.shape[0] - 1)).round().astype(int)
    columns = (fruit.along.clip(0, 1) * (peel.shape[1] - 1)).round().astype(int)
    return peel[rows, columns]


def _shade(peel: Field, fruit: Surface, light: Field, lighting: Lighting, ripeness: float) -> Field:
    lit = ((fruit.normal @ light + 0.25) / 1.15).clip(0, 1)
    brightness = 1.05 - lighting.contrast * (1 - lit) - 0.14 * (1 - fruit.normal[..., 2]) ** 2
    halfway = light + np.array([0, 0, 1], dtype=np.float32)
    gloss = (fruit.normal @ (halfway / np.linalg.norm(halfway))).clip(0, 1) ** 26
    sheen = gloss * lighting.contrast * np.interp(ripeness, [1, 9], [0.36, 0.2])
    # Green fades faster than red in the shade, which keeps a yellow peel golden instead of olive.
    shaded = peel * brightness[..., None] ** np.array([0.85, 1.05, 1.2], dtype=np.float32)
    return blend(shaded, np.ones(3, dtype=np.float32), sheen)


def _shadow(cover: Field, light: Field, lighting: Lighting) -> Field:
    cast = ndimage.gaussian_filter(ndimage.shift(cover, -19 * light[1::-1], order=0), lighting.blur)
    contact = ndimage.gaussian_filter(cover, 4.0)
    darkness = 1 - (1 - 0.75 * lighting.contrast * cast) * (1 - 0.4 * contact)
    return 1 - darkness[..., None] * np.array([1.0, 1.0, 0.9])
