"""Decode and encode batches on every core, saving as they finish."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from core.dataset.images.copies import fingerprint
from core.dataset.images.decode import ImageProblem, load_image
from core.features.backbone import Backbone, encoding_stage
from core.features.cache import FeatureCache
from core.features.encoder import FrozenEncoder
from core.features.network import to_pixels, weights_file
from core.features.pixel_cache import DECODE_PIXELS, Measured, PixelCache, measure
from core.support.progress import Progress

SAVE_EVERY_SECONDS = 3


@dataclass(frozen=True)
class EncodedBatch:
    """What a batch of images gave."""

    digests: list[bytes]
    """The images that could be decoded."""
    rows: tuple[np.ndarray, ...]
    """Their fingerprints and features, as `FeatureCache.add` takes them."""
    measured: dict[bytes, Measured]
    """Of those that no other backbone has decoded."""
    problems: dict[bytes, str]


def fill_cache(
    files: dict[bytes, Path], backbone: Backbone, cache: FeatureCache, progress: Progress
) -> dict[bytes, str]:
    """Encode the files (by digest) into the cache, and return the problems of those that won't decode."""
    weights_file(backbone, progress)
    stage = encoding_stage(backbone)
    progress(stage, 0, len(files))
    encoder, pixel_cache = FrozenEncoder(backbone), PixelCache(cache.folder, cache.levels)
    encode = partial(_encode_batch, encoder, backbone.pixels, pixel_cache)
    items, size = list(files.items()), encoder.batch_size
    batches = [dict(items[start : start + size]) for start in range(0, len(items), size)]
    problems: dict[bytes, str] = {}
    unsaved: list[EncodedBatch] = []
    saved_at = time.monotonic()
    try:
        with closing(_on_every_core(encode, batches)) as done:
            for number, batch in enumerate(done, 1):
                problems.update(batch.problems)
                unsaved.append(batch)
                if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    _save(unsaved, cache, pixel_cache)
                    unsaved, saved_at = [], time.monotonic()
                progress(stage, min(number * size, len(items)), len(items))
    finally:
        _save(unsaved, cache, pixel_cache)
    return problems


def _save(done: list[EncodedBatch], cache: FeatureCache, pixel_cache: PixelCache) -> None:
    pixel_cache.add({digest: each for batch in done for digest, each in batch.measured.items()})
    if digests := [digest for batch in done for digest in batch.digests]:
        arrays = zip(*(batch.rows for batch in done if batch.digests), strict=True)
        cache.add(digests, [np.concatenate(parts) for parts in arrays])


def _encode_batch(
    encoder: FrozenEncoder, side: int, pixel_cache: PixelCache, files: dict[bytes, Path]
) -> EncodedBatch:
    fingerprints, pixels, measured, problems = {}, [], {}, {}
    for digest, file in files.items():
        try:
            image = load_image(file, max(side, DECODE_PIXELS))
        except ImageProblem as problem:
            problems[digest] = problem.reason
        else:
            fingerprints[digest] = fingerprint(image)
            pixels.append(to_pixels(image, side))
            if digest not in pixel_cache:
                measured[digest] = measure(image)
    rows = (np.array(list(fingerprints.values())), *encoder(torch.stack(pixels))) if pixels else ()
    return EncodedBatch(list(fingerprints), rows, measured, problems)


def _on_every_core(
    work: Callable[[dict[bytes, Path]], EncodedBatch], batches: Sequence[dict[bytes, Path]]
) -> Generator[EncodedBatch, None, None]:
    """One single-threaded worker per core: decoding overlaps inference, and no core waits for another."""
    cores = torch.get_num_threads()
    pending: deque[Future[EncodedBatch]] = deque()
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
