"""The one training loop: every method, on cached features or on images, for any number of folds at once."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.errors import AuditError
from core.methods.cassor import class_sizes
from core.training.labels import Labels
from core.training.network import DRAWS, Network
from core.training.objectives import Batch
from core.training.settings import TrainSettings
from core.training.steps import Stepper

MOST_EPOCHS_PER_ASKED = 6
"""A large set gets more epochs than the settings ask for, but at most this many times as many."""


def fetch(inputs: NDArray, rows: NDArray[np.integer], device: torch.device) -> Tensor:
    """Those rows of a possibly memory-mapped array, on the device, without waiting for it."""
    if device.type != "cuda":
        return torch.from_numpy(np.take(inputs, rows, 0)).to(device)
    kind = getattr(torch, inputs.dtype.name)
    pinned = torch.empty(*rows.shape, *inputs.shape[1:], dtype=kind, pin_memory=True)
    np.take(inputs, rows, 0, pinned.numpy(), mode="clip")  # The default mode would copy twice.
    return pinned.to(device, non_blocking=True)


@torch.no_grad()
def outputs_of(network: Network, inputs: NDArray, rows: NDArray[np.integer], batch_size: int) -> Tensor:
    """rows (folds or 1, images) -> (folds, networks, images, width)."""
    starts = range(0, rows.shape[1], batch_size)
    return torch.cat(
        [network(fetch(inputs, rows[:, at : at + batch_size], network.device)) for at in starts], 2
    )


def looking_size(batch_size: int) -> int:
    """The batch for passes without gradients. A small training batch means that memory is short."""
    return 4 * batch_size if batch_size >= 16 else batch_size


@dataclass(frozen=True)
class Schedule:
    """How long a run is, and how it is cut up."""

    epoch_rows: int
    batch_size: int
    steps: int
    """In an epoch."""
    epochs: int
    warmup: int

    @property
    def looking_size(self) -> int:
        return looking_size(self.batch_size)

    @classmethod
    def plan(cls, available: int, settings: TrainSettings) -> "Schedule":
        """For folds of which the smallest has `available` images to train on."""
        if available < 2:
            raise AuditError("A fold has nothing to learn from. Add images, or group them less coarsely.")
        rows = min(available, settings.epoch_rows)
        batch_size = min(settings.batch_size, max(rows // 8, 16), rows)
        needed = math.ceil(settings.passes * available / rows)
        epochs = max(settings.epochs, min(needed, MOST_EPOCHS_PER_ASKED * settings.epochs))
        return cls(
            rows, batch_size, math.ceil(rows / batch_size), epochs, math.ceil(settings.warmup_share * epochs)
        )


class Training:
    """A run in progress. Fold f's model trains on the rows where `trains_on[f]` is true, and no others."""

    def __init__(
        self, network: Network, inputs: NDArray, labels: Labels, trains_on: NDArray[np.bool_]
    ) -> None:
        self.network, self.inputs, self.labels, self.trains_on = network, inputs, labels, trains_on
        self.settings = network.objective.settings
        self.schedule = Schedule.plan(int(trains_on.sum(1).min()), self.settings)
        self.stepper = Stepper(network)
        self.epoch = 0

        def on_device(values: NDArray) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=network.device)

        sigma = np.where(np.isnan(labels.sigma), network.objective.sigma, labels.sigma)
        self.sigma = on_device(np.where(labels.verified, 0, sigma))
        self.verified = on_device(labels.verified).bool()
        self.ranks = on_device(labels.ranks).clamp(0, labels.n_ranks - 1)
        self.refined = self.ranks.repeat(network.n_folds, 1)
        self.selected = torch.zeros_like(self.refined, dtype=torch.bool)
        self.ratios = self.ranks.new_zeros(self.schedule.epochs, network.n_folds, network.objective.n_bands)

    def epochs(self, on_step: Callable[[float], None] = lambda done: None) -> Iterator[int]:
        """Train, yielding the number of each epoch as it ends, with the centroids brought up to date.

        `on_step` hears what part of the run is over.
        """
        upcoming = self._survey()
        while self.epoch < self.schedule.epochs:
            self._train(*upcoming, on_step)
            self.epoch += 1
            upcoming = self._survey()
            yield self.epoch

    def _random(self, purpose: int) -> np.random.Generator:
        # Seeded by the epoch, so that a resumed run draws what an uninterrupted one would have.
        return np.random.default_rng([self.settings.seed, self.epoch, purpose])

    def _draw_rows(self) -> NDArray[np.intp]:
        """Each fold's images for the coming epoch, shuffled; verified ones get in first."""
        priority, order = self._random(0).random((2, len(self.labels)))
        priority -= self.labels.verified
        drawn = []
        for allowed in self.trains_on:
            rows = np.flatnonzero(allowed)
            rows = rows[
                np.argpartition(priority[rows], self.schedule.epoch_rows - 1)[: self.schedule.epoch_rows]
            ]
            drawn.append(rows[np.argsort(order[rows])])
        return np.stack(drawn)

    @torch.no_grad()
    def _survey(self) -> tuple[NDArray[np.intp], Batch]:
        """Between epochs: centroids, selection and relabelling, each from a fold's own training images."""
        rows, objective = self._draw_rows(), self.network.objective
        index = torch.from_numpy(rows).to(self.network.device)
        outputs = outputs_of(self.network, self.inputs, rows, self.schedule.looking_size)
        everything = outputs.new_ones(outputs.shape[:3])
        batch = Batch(
            self.ranks[index],
            self.refined.gather(1, index),
            self.sigma[index],
            self.verified[index],
            everything,
        )
        return rows, objective.survey(outputs, batch, self.epoch >= self.schedule.warmup)

    def _train(self, rows: NDArray[np.intp], labels: Batch, on_step: Callable[[float], None]) -> None:
        device, plan = self.network.device, self.schedule
        self._record(torch.from_numpy(rows).to(device), labels)
        # The last batch wraps round, so that all have one shape.
        places = np.arange(plan.steps * plan.batch_size).reshape(plan.steps, -1) % plan.epoch_rows
        draws = torch.from_numpy(self._random(1).random((*places.shape, DRAWS), np.float32)).to(device)
        index = torch.from_numpy(places).to(device)
        fields = [field[..., index] for field in labels]
        for step, place in enumerate(places):
            batch = Batch(*(field[..., step, :] for field in fields))
            done = (self.epoch + (step + 0.5) / plan.steps) / plan.epochs
            self.stepper.step(fetch(self.inputs, rows[:, place], device), draws[step], batch, done)
            on_step(done)

    def _record(self, index: Tensor, labels: Batch) -> None:
        objective = self.network.objective
        self.refined.scatter_(1, index, labels.refined)
        self.selected.zero_().scatter_(1, index, labels.selected[:, -1] > 0)
        bands = objective.bands[labels.ranks.round().long()]
        chosen = torch.zeros_like(self.ratios[0]).scatter_add(1, bands, labels.selected[:, 0])
        self.ratios[self.epoch] = chosen / class_sizes(bands, objective.n_bands)

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to carry on after the epoch just ended."""
        own = {"epoch": torch.tensor(self.epoch), "refined": self.refined, "ratios": self.ratios}
        return own | self.network.state_dict(prefix="network.") | self.stepper.state()

    def restore(self, state: dict[str, Tensor]) -> None:
        self.epoch = int(state["epoch"])
        self.refined.copy_(state["refined"])
        self.ratios.copy_(state["ratios"])
        self.network.load_state_dict({name: state[f"network.{name}"] for name in self.network.state_dict()})
        self.stepper.restore(state)
