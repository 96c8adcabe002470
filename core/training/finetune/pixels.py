"""Images decoded once, so that a training step only has to copy bytes."""

import math
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from core.dataset.images.decode import ImageProblem, load_image
from core.errors import AuditError
from core.features.network import to_pixels
from core.support.progress import Progress

CHUNK = 512
MOST_BYTES_IN_MEMORY = 2**30


def decode_pixels(
    paths: Sequence[Path | str], side: int, scratch: Path, progress: Progress
) -> NDArray[np.uint8]:
    """uint8 (images, 3, side, side). A large set goes to a nameless file in the folder `scratch`."""
    pixels = _room_for((len(paths), 3, side, side), scratch)

    def decode(row: int) -> None:
        try:
            pixels[row] = to_pixels(load_image(paths[row], side), side).numpy()
        except ImageProblem as problem:
            raise AuditError(f"{paths[row]} can't be used: {problem.reason}.", remedy="run") from problem

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for start in range(0, len(paths), CHUNK):
            progress("Preparing images", start, len(paths))
            list(pool.map(decode, range(start, min(start + CHUNK, len(paths)))))
    return pixels


def _room_for(shape: tuple[int, ...], scratch: Path) -> NDArray[np.uint8]:
    size = math.prod(shape)
    if size <= MOST_BYTES_IN_MEMORY:
        return np.empty(shape, np.uint8)
    if shutil.disk_usage(scratch).free < 1.1 * size:
        raise AuditError(
            f"The decoded images need {size / 1e9:.0f} GB of free disk space in {scratch} while this runs.",
            "effort",
            ["standard"],
        )
    with tempfile.TemporaryFile(dir=scratch) as file:
        return np.memmap(file, np.uint8, "w+", shape=shape)
