"""The types of NumPy arrays, of any precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
