"""One trial: train every method on one set, noise level and seed, and score it."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.reproduce.data import TEST, TRAIN, VALIDATION, Damage, ImageSet
from benchmarks.reproduce.methods import BASELINES, CASSOR_ABLATIONS, PUBLISHED, SOL_ABLATIONS, Contender
from core.features.backbone import Backbone
from core.lab import metrics
from core.training.finetune.run import FineTuning
from core.training.heads import head_epochs
from core.training.labels import Labels
from core.training.tuning_settings import TuneSettings

FEATURE_NOISES = (0.1, 0.6)


@dataclass(frozen=True)
class Trial:
    """One image set with one draw of the split and of the noise."""

    images: ImageSet
    damage: Damage
    seed: int

    def contenders(self) -> list[Contender]:
        return [
            *BASELINES,
            *(SOL_ABLATIONS if self.damage.protocol == "sol" else CASSOR_ABLATIONS),
            *PUBLISHED,
        ]


class Scorer:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.split = trial, trial.images.split(trial.seed)
        self.truth, self.given, self.scale = trial.damage.apply(trial.images.values, trial.seed)
        self.labels = Labels.of_ranks(self.scale.to_rank(self.given), self.scale.n_ranks)
        self.folds = np.where(self.split == TRAIN, -1, 0)

    def validation_error(self, ranks: NDArray[np.floating]) -> float:
        return float(np.abs(ranks - self.labels.ranks)[self.split == VALIDATION].mean())

    def row(self, method: str, ranks: NDArray[np.floating]) -> dict[str, object]:
        """Test figures of predictions rounded to a rank. CS counts those within 5% of the scale."""
        trial, scale, test = self.trial, self.scale, self.split == TEST
        predicted, truth = scale.from_rank(ranks[test].round()), self.truth[test]
        within = (scale.n_ranks // 20 + 1e-6) * scale.rank_width
        return {
            "set": trial.images.name,
            "protocol": trial.damage.protocol,
            "noise": trial.damage.name,
            "seed": trial.seed,
            "method": method,
            "MAE": metrics.mae(predicted, truth),
            "RMSE": metrics.rmse(predicted, truth),
            "CS": 100 * metrics.cumulative_score(predicted, truth, within),
        }

    def label_errors(self, refined: NDArray[np.floating]) -> dict[str, object]:
        train = self.split == TRAIN
        return {
            "label MAE before": metrics.mae(self.given[train], self.truth[train]),
            "label MAE after": metrics.mae(self.scale.from_rank(refined[train]), self.truth[train]),
        }


def on_features(trial: Trial) -> list[dict[str, object]]:
    torch.set_num_threads(1)
    scorer, rows = Scorer(trial), []
    for contender in trial.contenders():
        epochs = (
            epoch
            for noise in FEATURE_NOISES
            for epoch in head_epochs(
                trial.images.features,
                scorer.labels,
                scorer.folds,
                replace(contender.settings, feature_noise=noise, seed=trial.seed),
                contender.objective,
            )
            # Before this, a method has not yet done what sets it apart.
            if epoch.number > epoch.total // 2
        )
        best = min(epochs, key=lambda epoch: scorer.validation_error(epoch.predicted))
        rows.append(scorer.row(contender.name, best.predicted) | scorer.label_errors(best.refined))
    return rows


def fine_tuned(
    trial: Trial, backbone: Backbone, tuning: TuneSettings, names: list[str]
) -> Iterator[dict[str, object]]:
    """The methods that the product ships, with the backbone trained too, at their last epoch."""
    scorer = Scorer(trial)
    for contender in trial.contenders():
        if contender.objective is None and (not names or contender.name in names):
            own = contender.settings
            sol = replace(own.sol, tau=tuning.train.sol.tau)
            if sol.sigma is None:
                sol = replace(sol, sigma=tuning.train.sol.sigma)
            train = replace(tuning.train, method=own.method, sol=sol, cassor=own.cassor, seed=trial.seed)
            with tempfile.TemporaryDirectory() as folder:
                settings = replace(tuning, train=train)
                run = FineTuning(
                    trial.images.paths, scorer.labels, scorer.folds, backbone, Path(folder), settings
                )
                yield scorer.row(contender.name, run.run().predicted)
