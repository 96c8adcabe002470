"""From the rows of a table to the files that the decoder opens."""

import os
from collections.abc import Sequence
from pathlib import Path, PosixPath, WindowsPath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.dataset.images.levels import Levels

if TYPE_CHECKING:
    _LocalPath = Path
else:  # Path itself can be subclassed only from Python 3.12.
    _LocalPath = WindowsPath if os.name == "nt" else PosixPath


class _PathWithLevels(_LocalPath):
    levels: Levels = ()


def image_files(folder: Path, paths: Sequence[str], levels: Levels = ()) -> NDArray[np.object_]:
    """A path that is absolute already stays as it is.

    Each file carries its set's `levels` to the decoder, so pass it on as it is: `Path(file)` drops them.
    """
    base = _PathWithLevels(folder) if levels else folder
    files = np.fromiter((base / path for path in paths), object, len(paths))
    for file in files if levels else ():
        file.levels = levels
    return files


def levels_carried(file: Path | str) -> Levels:
    return file.levels if isinstance(file, _PathWithLevels) else ()
