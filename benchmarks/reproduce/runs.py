"""One run: a method trained on one trial, with its predictions at every checkpoint. Runs are kept on disk."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import torch
from filelock import FileLock
from torch import Tensor, nn

from benchmarks.reproduce.data import Experiment, Trial
from benchmarks.reproduce.methods import CONTROL, METHODS, Epoch, Task

WATCHED = 192
"""How many of the training images are scored, to see whether their labels get memorised."""


@dataclass(frozen=True)
class Run:
    """Each field has one row for each checkpoint."""

    train: Tensor
    validation: Tensor
    test: Tensor
    labels: Tensor
    selected: Tensor

    @classmethod
    def of(cls, method: Callable[[Task], Iterator[Epoch]], trial: Trial, backbone: nn.Module) -> Self:
        task = Task(
            backbone, trial.train.pixels, trial.train.given, trial.n_ranks, trial.protocol, trial.seed
        )
        rows = [
            (
                *map(
                    epoch.predict, (trial.train.pixels[:WATCHED], trial.validation.pixels, trial.test.pixels)
                ),
                epoch.labels,
                torch.ones(1, len(epoch.labels), dtype=torch.bool)
                if epoch.selected is None
                else epoch.selected,
            )
            for number, epoch in enumerate(method(task), 1)
            if number in trial.protocol.checkpoints
        ]
        return cls(*map(torch.stack, zip(*rows, strict=True)))


@dataclass(frozen=True)
class Store:
    """Finished runs, one file each. Several processes may share a folder."""

    folder: Path

    def run(
        self, experiment: Experiment, method: str, trial: Trial, backbone: nn.Module, wait: bool = True
    ) -> Run:
        """The stored run, trained first if need be. Without `wait`, one under way raises `Timeout`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / f"{trial.seed} {experiment} {method}.pt"
        with FileLock(file.with_suffix(".lock"), blocking=wait):
            if not file.exists():
                start, unfinished = time.process_time(), file.with_suffix(".part")
                if method == CONTROL:
                    trial = replace(trial, train=replace(trial.train, given=trial.train.truth))
                torch.save(asdict(Run.of(METHODS[experiment][method], trial, backbone)), unfinished)
                unfinished.replace(file)
                print(f"{file.stem}: {time.process_time() - start:.0f} CPU-seconds", flush=True)
        return Run(**torch.load(file))
