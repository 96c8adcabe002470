"""What a round will cost on this machine, before it starts. Imports no torch.

The work is counted in multiplications and divided by the rate that a brief probe measures. A running round
replaces this with its own pace.
"""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from core.features.backbone import DEFAULT_MODEL, SIGLIP, Backbone, encoding_stage
from core.features.hardware import expected_hardware
from core.settings import Effort, Settings
from core.support.durations import duration
from core.training.tuning_settings import PAPER_BACKBONE, TuneSettings

__all__ = ["download_megabytes", "duration", "expected_hardware", "expected_seconds"]

FAST_LOOK = "Fast look"
"""The start of the name of each stage before the first findings."""
SHAPES = {DEFAULT_MODEL: (14, 384), SIGLIP: (16, 768)}
"""The side of a patch and the width. Any other model but VGG16 is reckoned as the first."""
VGG16_OPERATIONS_A_PIXEL = 612_000
BLOCKS, FOLDS = 12, 5
DINOV2_MEGABYTES = 88
VNNI_GAIN, ENCODING_GAIN, TUNING_GAIN = 3.0, 1.2, 1.5
"""How much faster than the float32 probe the network runs, thanks to narrower number formats."""
START_SECONDS = 8
DECODING_SECONDS = 0.001
TRAINING_SECONDS = 0.0006
"""Per image: the probe and the heads."""


def expected_seconds(
    effort: Effort, images: int, from_embeddings: bool = False, cached: bool = False
) -> float:
    """A first round at this effort; with `cached`, one whose images have been encoded already."""
    return sum(expected_stages(Settings(effort), images, from_embeddings, cached).values())


def expected_stages(
    settings: Settings, images: int, from_embeddings: bool = False, cached: bool = False, device: str = "cpu"
) -> dict[str, float]:
    """The same for each long stage, in order: the work that `device` is given, at the processor's pace."""
    training = START_SECONDS + images * TRAINING_SECONDS
    if from_embeddings:
        return {"Training": training}
    rate = _operations_a_second() * (VNNI_GAIN if _has_vnni() else ENCODING_GAIN)
    stages = {
        encoding_stage(backbone): images * (DECODING_SECONDS + operations(backbone) / rate)
        for backbone in (() if cached else settings.backbones())
    }
    if settings.chosen_effort == "thorough":
        tuning = TuneSettings.paper() if settings.preset else TuneSettings.for_device(device)
        rows = min(images * (FOLDS - 1) / FOLDS, tuning.train.epoch_rows)
        # Each epoch surveys the images, then runs them forward and, through the tuned blocks, backward.
        passes = FOLDS * rows * tuning.train.epochs * (2 + 2 * tuning.tuned_share) + 2 * images
        tuned = settings.backbone_to_tune(settings.backbones(), device)
        each = operations(replace(tuned, pixels=tuning.pixels))
        training += passes * each / (TUNING_GAIN * _operations_a_second())
    return stages | {"Training": training}


def download_megabytes(effort: Effort | None = None) -> int:
    """What a first round on images would download at this effort; 0 once this machine has the models."""
    from core.features.weights import SIGLIP_TOWER, cached_file

    names = {backbone.name for backbone in Settings(effort).backbones()}
    tower = SIGLIP in names and not SIGLIP_TOWER.on_disk()
    return tower * SIGLIP_TOWER.megabytes + (not cached_file(f"timm/{DEFAULT_MODEL}")) * DINOV2_MEGABYTES


def operations(backbone: Backbone) -> float:
    """The multiplications and additions in a backbone's matrix products, for one image."""
    if backbone.name == PAPER_BACKBONE:
        return VGG16_OPERATIONS_A_PIXEL * backbone.pixels**2
    patch, width = SHAPES.get(backbone.name, SHAPES[DEFAULT_MODEL])
    tokens = (backbone.pixels // patch) ** 2 + (backbone.name != SIGLIP)
    return BLOCKS * tokens * (24 * width**2 + 4 * tokens * width)


def _has_vnni() -> bool:
    return "AVX512_ICL" in np.show_config("dicts")["SIMD Extensions"].get("found", ())


@cache
def _operations_a_second() -> float:
    matrix, times = np.ones((512, 512), np.float32), []
    for _ in range(12):
        started = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(times)
