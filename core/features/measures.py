"""Measurements that take pixels but no network, through the cache."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from core.dataset.images.alignment import SIDE, detail_agreement
from core.dataset.images.decode import ImageProblem, load_image
from core.dataset.images.quality import MEASURES
from core.features.chunk_store import ChunkStore, key_of
from core.features.encode import cache_folder, levels_of
from core.features.pixel_cache import DECODE_PIXELS, Measured, PixelCache, measure
from core.support.arrays import Floats, Ints
from core.support.progress import Progress, silent

IMAGES_PER_CHUNK = 1024


class Measurer:
    """Of some images that have been decoded before, by their place in `paths`."""

    def __init__(self, paths: Sequence[Path | str], digests: Sequence[str], cache_dir: Path) -> None:
        self._paths, self._digests = paths, digests
        self._cache = PixelCache(cache_folder(cache_dir), levels_of(paths))

    def quality(self, rows: Ints, progress: Progress) -> Floats:
        """(rows, MEASURES)."""
        return _read(self._cache.qualities, self._cached(rows, progress), len(MEASURES))

    def agreement(self, pairs: Ints) -> Floats:
        """`detail_agreement` of each of (pairs, 2), whichever way round is better."""
        agreements = self._cache.agreements
        keys = [key_of("".join(sorted(self._digests[row] for row in pair))) for pair in pairs]
        if new := [at for at, key in enumerate(keys) if key not in agreements]:
            thumbnails = _read(self._cache.thumbnails, self._cached(pairs[new].ravel(), silent), SIDE**2)
            both = thumbnails.reshape(-1, 2, SIDE, SIDE)
            ways = [detail_agreement(both[:, first], both[:, 1 - first]) for first in (0, 1)]
            agreements.add([keys[at] for at in new], np.maximum(*ways)[:, None])
        return _read(agreements, keys, 1)[:, 0]

    def _cached(self, rows: Ints, progress: Progress) -> list[bytes]:
        """Their digests. Images whose features came without measurements, as the sample's do, get them."""
        keys = [bytes.fromhex(self._digests[row]) for row in rows]
        new = list({key: row for key, row in zip(keys, rows, strict=True) if key not in self._cache}.items())
        for start in range(0, len(new), IMAGES_PER_CHUNK):
            progress("Checking image quality", start, len(new))
            chunk = dict(new[start : start + IMAGES_PER_CHUNK])
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                self._cache.add(dict(zip(chunk, pool.map(self._measured, chunk.values()), strict=True)))
        return keys

    def _measured(self, row: int) -> Measured:
        with suppress(ImageProblem):
            return measure(load_image(self._paths[row], DECODE_PIXELS))
        raise ImageProblem(f"{self._paths[row]} changed while the round was reading it. Start again.")


def _read(store: ChunkStore, keys: Sequence[bytes], width: int) -> np.ndarray:
    rows = np.zeros((len(keys), width), store.dtype)
    store.read(keys, rows)
    return rows
