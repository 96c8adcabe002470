"""Evidence from a fine-tuned backbone, which `thorough` adds to that of the frozen one."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.evidence.result import RoundInput
from core.features.devices import pick_device
from core.settings import Settings
from core.support.arrays import Floats, Ints
from core.support.progress import Progress
from core.training.finetune.run import FineTuning, default_settings
from core.training.finetune.tuned import TunedModel
from core.training.labels import Labels
from core.training.results import Estimates
from core.training.tuning_settings import TuneSettings

FOLDER = "tuning"
"""One for all rounds, since each continues from the last one's weights."""


def tuned_evidence(
    inputs: RoundInput, rows: Ints, digests: np.ndarray, labels: Labels, folds: Ints, progress: Progress
) -> Floats:
    """The out-of-fold ranks of `rows`."""
    assert inputs.paths is not None
    settings = inputs.settings
    tuning = TuneSettings.paper() if settings.preset else default_settings(pick_device())
    method = tuning.train.method if settings.preset else settings.method
    job = FineTuning(
        inputs.paths[rows].tolist(),
        labels,
        folds,
        settings.frozen_backbone(),
        inputs.folder / FOLDER,
        replace(tuning, train=replace(tuning.train, seed=settings.seed, method=method)),
        keys=digests.astype(str).tolist(),
        groups=inputs.groups[rows].tolist(),
    )
    return _ranks(job.run(progress))


def tuned_predictions(
    workspace: Path, settings: Settings, paths: list[Path | str], progress: Progress
) -> Floats:
    return _ranks(TunedModel(workspace / FOLDER, settings.frozen_backbone()).predict(paths, progress))


def _ranks(estimates: Estimates) -> Floats:
    """A short fine-tuning leaves CASSOR's head well ahead of SOL's, so it weighs more where both trained."""
    mixed = 0.75 * estimates.cassor_mean + 0.25 * estimates.sol_rank
    return np.where(np.isnan(mixed), estimates.predicted, mixed)
