"""Small painting tools shared by the banana and the table. Colours are sRGB from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor

Field = NDArray[np.floating]


def colour(name: str) -> Field:
    return np.array(ImageColor.getrgb(name), dtype=np.float32) / 255


def smoothstep(start: float, end: float, x: ArrayLike) -> Field:
    """0 at `start`, 1 at `end`, eased between them."""
    t = np.clip((np.asarray(x) - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def blend(under: Field, over: Field, opacity: Field) -> Field:
    return under + (over - under) * opacity[..., None]


def clouds(
    shape: tuple[int, int], cells: tuple[int, int], rng: np.random.Generator, octaves: int = 3
) -> Field:
    """Smooth noise of about unit spread, whose largest blobs number `cells` down and across."""
    total = np.zeros(shape, dtype=np.float32)
    for octave in range(octaves):
        coarse = rng.standard_normal((cells[0] << octave, cells[1] << octave), dtype=np.float32)
        total += (
            np.asarray(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC)) / 1.8**octave
        )
    return (total - total.mean()) / total.std()
