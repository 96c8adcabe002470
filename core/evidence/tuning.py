"""Evidence from a fine-tuned backbone, which `thorough` adds to that of the frozen one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.evidence.result import RoundInput
from core.features.backbone import Backbone
from core.features.devices import pick_device
from core.features.encoder import proven_device
from core.settings import Settings
from core.support.arrays import Floats, Ints
from core.support.progress import Progress
from core.training.finetune.run import FineTuning
from core.training.finetune.tuned import FoldFile, TunedModel
from core.training.labels import Labels
from core.training.tuning_settings import TuneSettings

FOLDER = "tuning"
"""One for all rounds, since each continues from the last one's weights."""


def tuned_evidence(
    inputs: RoundInput,
    rows: Ints,
    digests: np.ndarray,
    labels: Labels,
    folds: Ints,
    progress: Progress,
    seen_by: Sequence[Backbone] = (),
) -> Floats:
    """The out-of-fold ranks of `rows`, whose frozen features come from the backbones `seen_by`."""
    assert inputs.paths is not None
    settings = inputs.settings
    device = proven_device(settings.backbone_to_tune(seen_by, pick_device().type)).type
    if settings.preset:
        # The paper has one noise width for all labels.
        tuning, labels = TuneSettings.paper(), replace(labels, sigma=np.full(len(labels), np.nan))
    else:
        tuning = TuneSettings.for_device(device)
        tuning = replace(tuning, train=replace(tuning.train, method=settings.method))
    job = FineTuning(
        inputs.paths[rows].tolist(),
        labels,
        folds,
        settings.backbone_to_tune(seen_by, device),
        inputs.folder / FOLDER,
        replace(tuning, train=replace(tuning.train, seed=settings.seed)),
        digests.astype(str).tolist(),
    )
    return job.run(progress).predicted


def tuned_predictions(
    workspace: Path, settings: Settings, paths: list[Path | str], progress: Progress
) -> Floats:
    folder, single = workspace / FOLDER, settings.frozen_backbone()
    # The round may have run on another machine, so the weights say which backbone it chose.
    tuned = FoldFile.at(folder, 0).notes.get("backbone")
    backbone = next((each for each in (single, *settings.backbones()) if each.name == tuned), single)
    return TunedModel(folder, backbone).predict(paths, progress).predicted
