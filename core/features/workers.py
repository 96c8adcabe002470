"""Decode and encode batches on every core, saving as they finish."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch

from core.dataset.duplicates import fingerprint
from core.dataset.images import ImageProblem, load_image
from core.features.backbone import Backbone
from core.features.cache import FeatureCache
from core.features.encoder import Encoder
from core.features.network import to_pixels
from core.features.shelf import Shelf
from core.progress import Progress

STAGE = "Encoding images"
SAVE_EVERY_SECONDS = 3
DECODE_PIXELS = 224
"""Smaller views are decoded at this size too, so a view's features don't depend on the other views."""


@dataclass
class Harvest:
    """What some images gave, not yet saved."""

    rows: dict[Shelf, dict[bytes, np.ndarray]] = field(default_factory=dict)
    problems: dict[bytes, str] = field(default_factory=dict)

    def absorb(self, other: "Harvest") -> None:
        self.problems.update(other.problems)
        for shelf, rows in other.rows.items():
            self.rows.setdefault(shelf, {}).update(rows)

    def save(self) -> None:
        while self.rows:
            shelf, rows = self.rows.popitem()
            shelf.add(list(rows), np.array(list(rows.values())))


def fill_cache(
    files: dict[bytes, Path], backbone: Backbone, cache: FeatureCache, progress: Progress
) -> dict[bytes, str]:
    """Encode the files (by digest) into the cache, and return the problems of those that won't decode."""
    progress(STAGE, 0, len(files))
    encoder = Encoder(backbone)
    items, size = list(files.items()), encoder.batch_size
    batches = [dict(items[start : start + size]) for start in range(0, len(items), size)]
    harvest, saved_at = Harvest(), time.monotonic()
    try:
        for number, result in enumerate(_on_every_core(partial(_encode_batch, encoder, cache), batches), 1):
            harvest.absorb(result)
            if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                harvest.save()
                saved_at = time.monotonic()
            progress(STAGE, min(number * size, len(items)), len(items))
    finally:
        harvest.save()
    return harvest.problems


def _encode_batch(encoder: Encoder, cache: FeatureCache, files: dict[bytes, Path]) -> Harvest:
    views = [view for view, shelf in cache.views.items() if any(digest not in shelf for digest in files)]
    size = max(DECODE_PIXELS, *(view.pixels for view in cache.views))
    harvest, fingerprints, pixels = Harvest(), {}, []
    for digest, file in files.items():
        try:
            image = load_image(file, size)
        except ImageProblem as problem:
            harvest.problems[digest] = problem.reason
        else:
            fingerprints[digest] = fingerprint(image)
            pixels.append([to_pixels(image, view) for view in views])
    harvest.rows[cache.fingerprints] = fingerprints
    for view, squares in zip(views, zip(*pixels, strict=True), strict=False):
        harvest.rows[cache.views[view]] = dict(zip(fingerprints, encoder(torch.stack(squares)), strict=True))
    return harvest


def _on_every_core(
    work: Callable[[dict[bytes, Path]], Harvest], batches: Sequence[dict[bytes, Path]]
) -> Iterator[Harvest]:
    """One single-threaded worker per core: decoding overlaps inference, and no core waits for another."""
    cores = torch.get_num_threads()
    pending: deque[Future[Harvest]] = deque()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for batch in batches:
            pending.append(pool.submit(work, batch))
            if len(pending) > 2 * cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
