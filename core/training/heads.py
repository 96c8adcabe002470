"""Train SOL, CASSOR or both on cached features, with all folds and networks as one batched model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from core.errors import AuditError
from core.support.progress import Progress, silent
from core.training.judging import (
    as_estimates,
    conclude,
    fold_outputs,
    held_out_folds,
    inner_estimates,
    judge,
    judged_rows,
    on_ranks,
    read_out,
    training_masks,
)
from core.training.labels import Labels
from core.training.loop import Training
from core.training.network import Encoder, Network
from core.training.objectives import OBJECTIVES, Objective
from core.training.results import Epoch, Estimates, Trained
from core.training.settings import TrainSettings
from core.training.weights import read_notes, read_tensors, write_tensors

DEFAULTS = TrainSettings()


@dataclass(frozen=True)
class HeadModel:
    """The heads of every fold. A new image gets the mean of their predictions."""

    network: Network
    n_ranks: int
    """Of the labels' scale, which may be longer than the one that the heads trained on."""

    def predict(self, features: NDArray[np.floating]) -> Estimates:
        """`features` must be prepared as those of training were."""
        estimates, _ = read_out(self.network, features, np.arange(len(features))[None], 4096)
        return as_estimates(estimates.mean(0) * (self.n_ranks - 1) / (self.network.objective.n_ranks - 1))

    def save(self, path: Path) -> None:
        notes = {"settings": self.network.objective.settings.to_json(), "ranks": str(self.n_ranks)}
        write_tensors(path, self.network.state_dict(), notes)

    @classmethod
    def load(cls, path: Path) -> "HeadModel":
        tensors, notes = read_tensors(path), read_notes(path)
        n_folds, n_ranks, _ = tensors["objective.centroids"].shape
        settings = TrainSettings.from_json(notes["settings"])
        network = Network.build(Encoder(), tensors["heads.first"].shape[1], settings, n_folds, n_ranks)
        network.load_state_dict(tensors)
        return cls(network, int(notes.get("ranks", n_ranks)))


def train_heads(
    features: NDArray[np.floating],
    labels: Labels,
    folds: NDArray[np.integer],
    settings: TrainSettings = DEFAULTS,
    progress: Progress = silent,
    device: torch.device | str = "cpu",
) -> Trained[HeadModel]:
    """Train one model per fold, and judge each image with the model that never saw it.

    `features` (images, width) should be centred, with a mean square near 1. A float16 memory map will do.
    An image of fold -1 is trained on by every model and judged by the first, so folds of -1 and 0 make a
    training and a test set.
    """
    training, rows, held_out = _prepare(
        features, labels, folds, settings, device, OBJECTIVES[settings.method]
    )
    progress("Training", 0, training.schedule.epochs)
    for number in training.epochs():
        progress("Training", number, training.schedule.epochs)
    outputs = fold_outputs(training, rows)
    trained = conclude(outputs, rows, labels, settings, HeadModel(training.network, labels.n_ranks))
    if held_out.shape[1] == 1:
        return trained
    return replace(trained, inner=inner_estimates(on_ranks(outputs, labels.n_ranks), rows, folds, held_out))


def head_epochs(
    features: NDArray[np.floating],
    labels: Labels,
    folds: NDArray[np.integer],
    settings: TrainSettings = DEFAULTS,
    objective: type[Objective] | None = None,
) -> Iterator[Epoch]:
    """The same training as `train_heads`, shown after every epoch.

    `objective` runs a method of your own in place of `settings.method`.
    """
    training, rows, _ = _prepare(
        features, labels, folds, settings, "cpu", objective or OBJECTIVES[settings.method]
    )
    for number in training.epochs():
        yield Epoch(
            **vars(judge(on_ranks(fold_outputs(training, rows), labels.n_ranks), rows)),
            number=number,
            total=training.schedule.epochs,
            selected=training.selected[0].numpy().copy(),
            refined=training.refined[0].numpy() * ((labels.n_ranks - 1) / (training.labels.n_ranks - 1)),
            selection_ratios=training.ratios[number - 1, 0].numpy().copy(),
        )


def _prepare(
    features: NDArray[np.floating],
    labels: Labels,
    folds: NDArray[np.integer],
    settings: TrainSettings,
    device: torch.device | str,
    objective: type[Objective],
) -> tuple[Training, NDArray[np.intp], NDArray[np.integer]]:
    if not len(features) == len(labels) == len(folds):
        raise AuditError("Features, labels and folds differ in length. Give one entry per image in each.")
    held_out = held_out_folds(folds, labels, settings.nested)
    labels = labels.on_ranks(min(labels.n_ranks, settings.most_ranks or labels.n_ranks))
    network = Network(Encoder(), features.shape[1], objective(settings, len(held_out), labels.n_ranks))
    training = Training(network.to(device), features, labels, training_masks(folds, labels, held_out))
    return training, judged_rows(folds, held_out), held_out
