"""Images to features, through the cache. Torch is imported only if some image has to be encoded."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.dataset.images.copies import FINGERPRINT_BYTES
from core.dataset.images.decode import ImageProblem, load_image
from core.dataset.images.files import levels_carried
from core.dataset.images.levels import Levels
from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.cache import NO_DIGEST, FeatureCache
from core.support.distributed import join_world, own_share, wait_for_all
from core.support.progress import Progress, silent

SHARED_CACHE_VARIABLE = "ORDINAL_AUDIT_CACHE"
CHANGED = "the image file changed while it was being read"
MAX_BYTES_IN_MEMORY = 512 * 2**20


@dataclass(frozen=True)
class Encoded:
    """One entry per path. An image with a problem has features and a fingerprint of zeros."""

    features: np.ndarray
    """float16 (images, dim); memory-mapped when large."""
    digests: list[str]
    """The file's content, in hexadecimal; empty if it could not be read."""
    problems: list[str]
    """Why the image can't be used; empty if it can."""
    fingerprints: np.ndarray
    """uint8 (images, bytes), for `find_copies`."""
    last_block: np.ndarray
    """bool (dim,): which columns come from the backbone's last pooled block."""


def encode_images(
    paths: Sequence[Path | str], backbone: Backbone, cache_dir: Path, progress: Progress = silent
) -> Encoded:
    """Every image's features. Work is saved as it goes, and under torchrun it is shared out."""
    files = as_files(paths)
    cache = open_cache(cache_dir, backbone, levels_of(files))
    digests = cache.digests(files, progress)
    readable = {digest: file for digest, file in zip(digests, files, strict=True) if digest != NO_DIGEST}

    if join_world()[1] > 1:
        share = {digest: readable[digest] for digest in own_share(readable, int.from_bytes)}
        with suppress(AuditError):  # The others must not wait for ever. It is met again just below.
            _encode_missing(share, backbone, cache, progress)
        wait_for_all()
        cache.refresh()
    problems = _encode_missing(readable, backbone, cache, progress)

    earlier, width = cache.earlier_blocks.width, cache.earlier_blocks.width + cache.last_block.width
    features = _zeros((len(files), width), cache.folder)
    cache.earlier_blocks.read(digests, features[:, :earlier])
    cache.last_block.read(digests, features[:, earlier:])
    fingerprints = np.zeros((len(files), FINGERPRINT_BYTES), np.uint8)
    cache.fingerprints.read(digests, fingerprints)
    return Encoded(
        features,
        ["" if digest == NO_DIGEST else digest.hex() for digest in digests],
        [
            (_decoding_problem(file) or CHANGED) if digest == NO_DIGEST else problems.get(digest, "")
            for digest, file in zip(digests, files, strict=True)
        ],
        fingerprints,
        np.arange(width) >= earlier,
    )


def as_files(paths: Sequence[Path | str]) -> list[Path]:
    """A data set's own paths are kept as they are, since they tell the decoder about their set."""
    return [path if isinstance(path, Path) else Path(path) for path in paths]


def levels_of(paths: Iterable[Path | str]) -> Levels:
    """Black and white for one set's images of more than 8 bits."""
    return next(map(levels_carried, paths), ())


def open_cache(cache_dir: Path, backbone: Backbone, levels: Levels = ()) -> FeatureCache:
    return FeatureCache(cache_folder(cache_dir), backbone, levels)


def cache_folder(cache_dir: Path) -> Path:
    """`cache_dir`, unless the environment names a folder that all workspaces share."""
    return Path(os.environ.get(SHARED_CACHE_VARIABLE) or cache_dir)


def _encode_missing(
    files: dict[bytes, Path], backbone: Backbone, cache: FeatureCache, progress: Progress
) -> dict[bytes, str]:
    """Fill the cache for these files, and say what is wrong with those that can't be decoded."""
    missing = {digest: file for digest, file in files.items() if digest not in cache}
    problems = {}
    for digest, file in missing.items():  # Damaged files alone are no reason to load the model.
        if not (problem := _decoding_problem(file)):
            from core.features.workers import fill_cache

            return fill_cache(missing, backbone, cache, progress)
        problems[digest] = problem
    return problems


def _decoding_problem(path: Path) -> str:
    try:
        load_image(path, 1)
    except ImageProblem as problem:
        return problem.reason
    return ""


def _zeros(shape: tuple[int, int], folder: Path) -> np.ndarray:
    if shape[0] * shape[1] * np.dtype(np.float16).itemsize <= MAX_BYTES_IN_MEMORY:
        return np.zeros(shape, np.float16)
    with tempfile.TemporaryFile(dir=folder) as file:  # It has no name, so it goes with the array.
        if hasattr(os, "posix_fallocate"):  # On a full disk, an error now rather than SIGBUS later.
            os.posix_fallocate(file.fileno(), 0, shape[0] * shape[1] * np.dtype(np.float16).itemsize)
        return np.memmap(file, np.float16, "w+", shape=shape)
