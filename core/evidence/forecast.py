"""Roughly how long a round will take on this processor, before it starts. Imports no torch.

The work is counted in multiplications and divided by the rate that a brief probe measures. A running round
replaces this with its own pace.
"""

import shutil
import time
from functools import cache

import numpy as np

from core.settings import Effort, Settings
from core.training.tuning_settings import TuneSettings

# DINOv2-S, the default backbone.
PATCH_PIXELS, WIDTH, BLOCKS = 14, 384, 12
FOLDS = 5
ENCODING_GAIN, TUNING_GAIN = 3.0, 1.5
"""How much faster than the float32 probe the network runs, thanks to narrower number formats."""
START_SECONDS = 8
DECODING_SECONDS = 0.001
TRAINING_SECONDS = 0.0006
"""Per image: the probe and the heads."""


def expected_seconds(
    effort: Effort, images: int, from_embeddings: bool = False, cached: bool = False
) -> float:
    """A first round at this effort; with `cached`, one whose images have been seen at already."""
    seconds = START_SECONDS + images * TRAINING_SECONDS
    if from_embeddings:
        return seconds
    if not cached:
        pixels = Settings(effort=effort).frozen_backbone().pixels
        seconds += images * (
            DECODING_SECONDS + _operations(pixels) / (ENCODING_GAIN * _operations_a_second())
        )
    if effort == "thorough":
        tuning = TuneSettings.for_cpu()
        rows = min(images * (FOLDS - 1) / FOLDS, tuning.train.epoch_rows)
        # Each epoch surveys the images, then runs them forward and, through the tuned blocks, backward.
        passes = FOLDS * rows * tuning.train.epochs * (2 + 2 * tuning.tuned_share) + 2 * images
        seconds += passes * _operations(tuning.pixels) / (TUNING_GAIN * _operations_a_second())
    return seconds


def has_nvidia_driver() -> bool:
    """Whether a round will probably run on a GPU, and so take far less than `expected_seconds`."""
    return shutil.which("nvidia-smi") is not None


def _operations(pixels: int) -> float:
    tokens = (pixels // PATCH_PIXELS) ** 2 + 1
    return BLOCKS * tokens * (24 * WIDTH**2 + 4 * tokens * WIDTH)


@cache
def _operations_a_second() -> float:
    matrix, times = np.ones((512, 512), np.float32), []
    for _ in range(12):
        started = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(times)
