"""Train every method on the same noisy labels, an epoch each in turn, through the product's own loop."""

import threading
from copy import copy
from dataclasses import replace

import numpy as np

from core.lab.lesson import Lesson
from core.lab.material import Material
from core.lab.metrics import mae
from core.lab.noise import Values
from core.training.labels import Labels
from core.training.results import Epoch
from core.training.settings import CassorSettings, SolSettings, TrainSettings

RACERS = {"plain": "Plain", "sol": "SOL", "cassor": "CASSOR", "both": "Both"}
ONE_THRESHOLD = "threshold"
"""CASSOR with one threshold for all classes. It runs too, to compare the selections."""


class Race:
    """The epochs so far of each method. `run` fills them in; `start` does so in the background."""

    def __init__(self, material: Material, lesson: Lesson) -> None:
        self.material, self.lesson = material, lesson
        self.given = lesson.damage(material)
        self.truth = material.truth[: material.n_taught]
        self.epochs: list[dict[str, Epoch]] = []
        self.failure: Exception | None = None
        self._cancelled = threading.Event()

    @property
    def finished(self) -> bool:
        return len(self.epochs) >= self.lesson.epochs

    def run(self) -> "Race":
        from core.training.heads import head_epochs  # Torch loads here, while the page is already drawing.

        material, scale = self.material, self.material.scale
        held_out = np.arange(len(material.truth)) >= material.n_taught
        # The held-out labels are never trained on; they are blanked all the same.
        ranks = np.concatenate([scale.to_rank(self.given), np.zeros(held_out.sum())])
        labels, folds = Labels.of_ranks(ranks, scale.n_ranks), np.where(held_out, 0, -1)
        entrants = _entrants(self.lesson)
        runs = [head_epochs(material.features, labels, folds, settings) for settings in entrants.values()]
        for epochs in zip(*runs, strict=True):
            self.epochs.append(dict(zip(entrants, epochs, strict=True)))
            if self._cancelled.is_set():
                break
        return self

    def start(self) -> "Race":
        threading.Thread(target=self._run_and_keep_failure, name="lab-race", daemon=False).start()
        return self

    def cancel(self) -> None:
        self._cancelled.set()

    def so_far(self) -> "Race":
        """A copy that holds still, so that figures drawn side by side show the same epoch."""
        still = copy(self)
        still.epochs = self.epochs[:]
        return still

    def errors(self, method: str) -> list[float]:
        """After each epoch, the mean distance from the truth on the held-out images."""
        start = self.material.n_taught
        return [mae(values[start:], self.material.truth[start:]) for values in self._predictions(method)]

    def distances_from_labels(self, method: str) -> list[float]:
        """After each epoch, the mean distance from the noisy labels that it trains on. Zero is memorised."""
        return [mae(values[: len(self.given)], self.given) for values in self._predictions(method)]

    def refined(self, method: str) -> Values:
        """The labels after SOL's relabelling so far."""
        scale, ranks = self.material.scale, self.epochs[-1][method].refined[: len(self.given)]
        moved = np.abs(ranks - scale.to_rank(self.given)) > 1e-4  # Training rounds ranks to float32.
        return np.where(moved, scale.from_rank(ranks), self.given)

    def selected(self, method: str) -> np.ndarray:
        """The images that the latest epoch trained on."""
        return self.epochs[-1][method].selected[: len(self.given)]

    def _predictions(self, method: str) -> list[Values]:
        return [self.material.scale.from_rank(epoch[method].predicted) for epoch in self.epochs]

    def _run_and_keep_failure(self) -> None:
        try:
            self.run()
        except Exception as error:  # Whoever is watching raises it; otherwise they would wait for ever.
            self.failure = error


def _entrants(lesson: Lesson) -> dict[str, TrainSettings]:
    # The same network for all, unregularised: only the method stands between it and the noise.
    plain = TrainSettings(
        method="plain",
        seed=lesson.seed,
        epochs=lesson.epochs,
        warmup_share=0.1,
        learning_rate=1e-3,
        weight_decay=0.0,
        feature_noise=0.0,
        hidden=256,
        sol=SolSettings(sigma=lesson.sigma),
    )
    return {
        "plain": plain,
        "sol": replace(plain, method="sol"),
        "cassor": replace(plain, method="cassor"),
        "both": replace(plain, method="both"),
        ONE_THRESHOLD: replace(plain, method="cassor", cassor=CassorSettings(class_aware=False)),
    }
