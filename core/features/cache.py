"""What is remembered about images: each file's digest, and each digest's fingerprint and features."""

import hashlib
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from core.dataset.images.levels import Levels
from core.features.backbone import Backbone
from core.features.chunk_store import KEY_BYTES, ChunkStore, key_of, pack_keys, unpack_keys
from core.support.limits import MAX_IMAGE_BYTES
from core.support.progress import Progress, silent

RECIPE = 2
"""Raise this whenever the same file and backbone would give other features or another fingerprint."""

NO_DIGEST = bytes(KEY_BYTES)
FILES_PER_CHUNK = 2048
SETTLED_SECONDS = 2
"""A file written more recently could change again without its time stamp moving."""


def file_digest(path: Path) -> bytes:
    """A key for the file's content; NO_DIGEST if it can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()[:KEY_BYTES]
    except OSError:
        return NO_DIGEST


def _stamp(path: Path) -> tuple[bytes, bool]:
    """A key that changes whenever the file does, and whether it is safe to remember yet."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return NO_DIGEST, False
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_IMAGE_BYTES:
        return NO_DIGEST, False
    key = key_of(f"{path.absolute()}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}")
    return key, abs(time.time() - status.st_mtime) > SETTLED_SECONDS


class FeatureCache:
    """The shelves that one backbone reads and fills."""

    def __init__(self, folder: Path, backbone: Backbone, levels: Levels = ()) -> None:
        self.folder, self.levels = folder, levels
        self._files = ChunkStore(folder / "files", np.uint8)
        self.fingerprints = ChunkStore(folder / f"fingerprints-{RECIPE}{levels_suffix(levels)}", np.uint8)
        recipe = _recipe_name(backbone) + levels_suffix(levels)
        self.earlier_blocks = ChunkStore(folder / f"earlier-blocks-{recipe}", np.float16)
        self.last_block = ChunkStore(folder / f"last-block-{recipe}", np.float16)
        self._shelves = (self.fingerprints, self.earlier_blocks, self.last_block)

    def __contains__(self, digest: bytes) -> bool:
        return all(digest in shelf for shelf in self._shelves)

    def add(self, digests: Sequence[bytes], rows: Sequence[np.ndarray]) -> None:
        """Keep these images' fingerprints, earlier blocks and last blocks: an array of each."""
        for shelf, array in zip(self._shelves, rows, strict=True):
            shelf.add(digests, array)

    def refresh(self) -> None:
        """Take in what other processes have encoded."""
        for shelf in self._shelves:
            shelf.refresh()

    def digests(self, paths: Sequence[Path], progress: Progress = silent) -> list[bytes]:
        """Each file's digest, reading only the files that are new or have changed."""
        stamps = [_stamp(path) for path in paths]
        digests = np.zeros((len(paths), KEY_BYTES), np.uint8)
        self._files.read([key for key, _ in stamps], digests)
        unread = [row for row, (key, _) in enumerate(stamps) if key != NO_DIGEST and key not in self._files]
        with ThreadPoolExecutor() as pool:
            for start in range(0, len(unread), FILES_PER_CHUNK):
                progress("Reading images", start, len(unread))
                rows = unread[start : start + FILES_PER_CHUNK]
                digests[rows] = pack_keys(list(pool.map(file_digest, [paths[row] for row in rows])))
                lasting = [row for row in rows if stamps[row][1] and digests[row].any()]
                self._files.add([stamps[row][0] for row in lasting], digests[lasting])
        return unpack_keys(digests)

    def export_to(self, file: Path, paths: Sequence[Path]) -> None:
        """Pack what is known of these images, all of them encoded already, into one safetensors file."""
        digests = sorted(set(self.digests(paths)))
        tensors = {"digests": pack_keys(digests)}
        for shelf in self._shelves:
            tensors[shelf.name] = np.zeros((len(digests), shelf.width), shelf.dtype)
            shelf.read(digests, tensors[shelf.name])
        save_file(tensors, file)

    def import_from(self, file: Path) -> None:
        """Take in a file from `export_to`. Features of another backbone are passed over."""
        tensors = load_file(file)
        digests = unpack_keys(tensors["digests"])
        for shelf in self._shelves:
            if shelf.name in tensors:
                shelf.add(digests, tensors[shelf.name])


def levels_suffix(levels: Levels) -> str:
    """For the name of whatever depends on pixels: the same file gives others under other levels."""
    return f"-{key_of(repr(levels)).hex()[:8]}" if levels else ""


def _recipe_name(backbone: Backbone) -> str:
    weights = file_digest(Path(backbone.weights)).hex() if backbone.weights else ""
    recipe = (RECIPE, backbone.name, weights, backbone.pixels, sorted(backbone.blocks), backbone.grid)
    return key_of(repr(recipe)).hex()[:16]
