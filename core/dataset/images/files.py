"""From the rows of a table to the files that the decoder opens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def image_files(folder: Path, paths: Sequence[str]) -> NDArray[np.object_]:
    """A path that is absolute already stays as it is."""
    return np.fromiter((folder / path for path in paths), object, len(paths))
