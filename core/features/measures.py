"""Measurements that take pixels but no network, through the cache."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from core.dataset.images.alignment import SIDE, detail_agreement, thumbnail_of
from core.dataset.images.decode import ImageProblem, load_image
from core.dataset.images.quality import MEASURES, measure_quality
from core.features.cache import levels_suffix
from core.features.chunk_store import ChunkStore, key_of
from core.features.encode import cache_folder, levels_of
from core.support.arrays import Floats, Ints
from core.support.progress import Progress

RECIPE = 1
"""Raise this whenever the same files would give other measurements."""
DECODE_PIXELS = 224
IMAGES_PER_CHUNK = 1024
THUMBNAILS_KEPT = 8192


class Measurer:
    """Of some images that have been decoded before, by their place in `paths`."""

    def __init__(self, paths: Sequence[Path | str], digests: Sequence[str], cache_dir: Path) -> None:
        self._paths, self._digests = paths, digests
        self._qualities, self._agreements = (
            ChunkStore(
                cache_folder(cache_dir) / f"{name}-{RECIPE}{levels_suffix(levels_of(paths))}", np.float32
            )
            for name in ("quality", "agreement")
        )
        self._thumbnail = lru_cache(THUMBNAILS_KEPT)(lambda row: thumbnail_of(self._picture(row, SIDE)))

    def quality(self, rows: Ints, progress: Progress) -> Floats:
        """(rows, MEASURES)."""
        keys = [bytes.fromhex(self._digests[row]) for row in rows]
        new = [at for at, key in enumerate(keys) if key not in self._qualities]
        for start in range(0, len(new), IMAGES_PER_CHUNK):
            progress("Checking image quality", start, len(new))
            chunk = new[start : start + IMAGES_PER_CHUNK]
            measured = _on_every_core(lambda row: measure_quality(self._picture(row)), rows[chunk].tolist())
            self._qualities.add([keys[at] for at in chunk], measured)
        return _read(self._qualities, keys, len(MEASURES))

    def agreement(self, pairs: Ints) -> Floats:
        """`detail_agreement` of each of (pairs, 2), whichever way round is better."""
        keys = [key_of("".join(sorted(self._digests[row] for row in pair))) for pair in pairs]
        if new := [at for at, key in enumerate(keys) if key not in self._agreements]:
            both = _on_every_core(self._thumbnail, pairs[new].ravel().tolist()).reshape(-1, 2, SIDE, SIDE)
            ways = [detail_agreement(both[:, first], both[:, 1 - first]) for first in (0, 1)]
            self._agreements.add([keys[at] for at in new], np.maximum(*ways)[:, None])
        return _read(self._agreements, keys, 1)[:, 0]

    def _picture(self, row: int, side: int = DECODE_PIXELS) -> Image.Image:
        with suppress(ImageProblem):
            return load_image(self._paths[row], side)
        raise ImageProblem(f"{self._paths[row]} changed while the round was reading it. Start again.")


def _on_every_core(work: Callable[[int], np.ndarray], rows: list[int]) -> np.ndarray:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return np.array(list(pool.map(work, rows)))


def _read(store: ChunkStore, keys: Sequence[bytes], width: int) -> Floats:
    rows = np.zeros((len(keys), width), np.float32)
    store.read(keys, rows)
    return rows
