"""The errors of one experiment's runs, image by image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.reproduce.data import Trial
from benchmarks.reproduce.runs import WATCHED, Run

Errors = NDArray[np.floating]


@dataclass(frozen=True)
class Results:
    """Errors have the shape (seeds, checkpoints, images), or (seeds, images) where no epoch has a part."""

    trials: list[Trial]
    runs: dict[str, list[Run]]
    """For each method, one run for each trial."""

    @property
    def checkpoints(self) -> list[int]:
        return self.trials[0].protocol.checkpoints

    def of(self, method: str) -> list[tuple[Run, Trial]]:
        return list(zip(self.runs[method], self.trials, strict=True))

    def noise(self) -> Errors:
        """The damage to the training labels."""
        return np.abs(np.stack([trial.train.given - trial.train.truth for trial in self.trials]))

    def labels(self, method: str) -> Errors:
        """The damage that is left after the method's relabelling."""
        return np.abs(np.stack([run.labels - trial.train.truth for run, trial in self.of(method)]))

    def train(self, method: str) -> Errors:
        """Against the damaged labels. A network that predicted the truth would be off by the noise."""
        return np.abs(np.stack([run.train - trial.train.given[:WATCHED] for run, trial in self.of(method)]))

    def test(self, method: str) -> Errors:
        return np.abs(np.stack([run.test - trial.test.truth for run, trial in self.of(method)]))

    def chosen(self, method: str) -> NDArray[np.intp]:
        """For each seed, the checkpoint that is closest to the damaged validation labels."""
        errors = np.abs(np.stack([run.validation - trial.validation.given for run, trial in self.of(method)]))
        return errors.mean(-1).argmin(-1)

    def final(self, method: str) -> dict[str, Errors]:
        """Test errors under both rules for when to stop."""
        errors = self.test(method)
        return {
            "Last epoch": errors[:, -1],
            "Chosen epoch": errors[np.arange(len(errors)), self.chosen(method)],
        }
