"""Fitting fine-tuning to the machine: how fast it goes here, and how large a batch fits."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from core.errors import AuditError
from core.features.devices import with_smaller_batches
from core.training.finetune.tuned import Recipe
from core.training.judging import ANCHORS
from core.training.loop import Schedule, fetch, looking_size, outputs_of
from core.training.network import DRAWS, Network
from core.training.objectives import Batch
from core.training.steps import Stepper
from core.training.tuning_settings import TuneSettings

Result = TypeVar("Result")


@dataclass(frozen=True)
class Pace:
    """Seconds per image."""

    learning: float
    looking: float

    def seconds(self, schedule: Schedule, judged: int) -> float:
        """One fold: its steps, a survey before each epoch and after the last, and mirrored outputs."""
        looks = (schedule.epochs + 1) * schedule.epoch_rows + 2 * (judged + min(ANCHORS, schedule.epoch_rows))
        return schedule.epochs * schedule.steps * schedule.batch_size * self.learning + looks * self.looking


def measure_pace(recipe: Recipe, pretrained: nn.Module, device: torch.device, batch_size: int) -> Pace:
    """Time a throw-away network on blank images."""

    def measure(settings: TuneSettings) -> Pace:
        network, size = (
            replace(recipe, settings=settings).build(pretrained, device),
            settings.train.batch_size,
        )
        pixels = np.zeros((size, 3, settings.decoded_pixels, settings.decoded_pixels), np.uint8)
        rows = np.arange(4 * size if device.type == "cuda" else size)[None] % size
        repeats = 1 if device.type == "cpu" else 5
        learning = seconds_per_call(blank_step(network, pixels), device, repeats)
        looking = seconds_per_call(
            lambda: outputs_of(network, pixels, rows, looking_size(size)), device, repeats
        )
        return Pace(learning / size, looking / rows.size)

    settings = recipe.settings
    return fitting_memory(replace(settings, train=replace(settings.train, batch_size=batch_size)), measure)


def blank_step(network: Network, pixels: np.ndarray) -> Callable[[], None]:
    """A whole training step on these images with made-up labels, to be timed."""
    size, device, stepper = len(pixels), network.device, Stepper(network)
    ranks = torch.linspace(0, network.objective.n_ranks - 1, size, device=device)[None]
    selected = torch.ones(1, network.objective.networks, size, device=device)
    batch = Batch(ranks, ranks, torch.ones_like(ranks), ranks < 0, selected)
    draws, rows = torch.full((size, DRAWS), 0.5, device=device), np.arange(size)[None]
    return lambda: stepper.step(fetch(pixels, rows, device), draws, batch, 0.5)


def seconds_per_call(work: Callable[[], object], device: torch.device, repeats: int) -> float:
    """The first call sets things up, and isn't counted."""

    def wait() -> None:
        torch.zeros(1, device=device).item()  # Reading a value waits for all that was queued before it.

    work()
    wait()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    wait()
    return (time.perf_counter() - started) / repeats


def fitting_memory(settings: TuneSettings, work: Callable[[TuneSettings], Result]) -> Result:
    """Do the work with these settings, or with the largest batch that the device has room for."""
    refusal = AuditError(
        "The GPU has too little free memory to fine-tune this backbone.",
        "effort",
        ["standard"],
    )

    def at(size: int) -> Result:
        return work(replace(settings, train=replace(settings.train, batch_size=size)))

    return with_smaller_batches(at, settings.train.batch_size, 2, refusal)
