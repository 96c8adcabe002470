"""What screening needs of an image's pixels, kept from its first decoding, since photos decode slowly."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from core.dataset.images.alignment import thumbnail_of
from core.dataset.images.levels import Levels
from core.dataset.images.quality import measure_quality
from core.features.cache import levels_suffix
from core.features.chunk_store import ChunkStore

RECIPE = 2
"""Raise this whenever the same files would give other measurements."""
DECODE_PIXELS = 224
"""No image is decoded smaller, so its fingerprint and measurements are the same at every effort."""
Measured = tuple[np.ndarray, np.ndarray]
"""An image's quality and its thumbnail."""


def measure(image: Image.Image) -> Measured:
    return measure_quality(image), thumbnail_of(image).ravel()


class PixelCache:
    def __init__(self, folder: Path, levels: Levels) -> None:
        self.qualities, self.thumbnails, self.agreements = (
            ChunkStore(folder / f"{name}-{RECIPE}{levels_suffix(levels)}", dtype)
            for name, dtype in (("quality", np.float32), ("thumbnails", np.uint8), ("agreement", np.float32))
        )

    def __contains__(self, digest: bytes) -> bool:
        return digest in self.qualities and digest in self.thumbnails

    def add(self, measured: Mapping[bytes, Measured]) -> None:
        for at, store in enumerate((self.qualities, self.thumbnails)):
            store.add(list(measured), np.array([parts[at] for parts in measured.values()]))
