"""Fine-tune a backbone per fold with the same loop as the heads, resumably and out of fold across rounds."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.cache import file_digest, levels_suffix
from core.features.devices import can_compile, pick_device
from core.features.encode import levels_of
from core.features.network import load_model
from core.support.distributed import own_share, wait_for_all
from core.support.durations import duration
from core.support.files import remove
from core.support.progress import Progress, silent
from core.training.finetune.pace import fitting_memory, measure_pace
from core.training.finetune.pixels import decode_pixels
from core.training.finetune.tuned import FoldFile, Recipe, TunedModel, image_encoder, look_both_ways
from core.training.judging import conclude, fold_outputs, join, judged_rows, training_masks
from core.training.labels import Labels
from core.training.loop import Schedule, Training, fetch
from core.training.results import Trained
from core.training.tuning_settings import TuneSettings
from core.training.weights import read_notes, read_tensors, write_tensors

CHECKPOINT_EVERY_SECONDS = 30.0
COMPILE_FROM_SECONDS = 600
"""Compiling takes about a minute, which a shorter run would not win back."""


@dataclass(frozen=True)
class FoldJob:
    """The training that one fold still needs."""

    fold: int
    settings: TuneSettings
    continues: bool
    schedule: Schedule


class FineTuning:
    """One round of fine-tuning, whose weights and checkpoints live in `folder`.

    `folds` must keep groups and copies together. A fold continues from its last weights only while every
    image file, and the fold that it is in, stays the same. Nothing less is safe: a re-saved image, or a new
    one of the same person, can't be told from one that the weights never saw. `digests` are the files'
    content hashes, if known already. Under torchrun the processes share out the folds, and `folder` must be
    the same one for all.
    """

    def __init__(
        self,
        paths: Sequence[Path | str],
        labels: Labels,
        folds: NDArray[np.integer],
        backbone: Backbone,
        folder: Path,
        settings: TuneSettings | None = None,
        digests: Sequence[str] | None = None,
        device: torch.device | None = None,
    ) -> None:
        self.paths, self.labels, self.folds, self.folder = paths, labels, folds, folder
        self.device = device or pick_device()
        self.recipe = Recipe(backbone, settings or TuneSettings.for_device(self.device.type), labels.n_ranks)
        self.rows, self.masks = judged_rows(folds), training_masks(folds, labels)
        digests = digests or [file_digest(Path(path)).hex() for path in paths]
        images = list(zip(digests, folds.tolist(), strict=True))
        self.lineage = _hash(self.recipe.identity, sorted(images))
        """Weights of the same lineage have only ever trained on images that are in other folds today."""
        taught = [each.tolist() for each in (labels.taught, labels.ranks, labels.verified, labels.sigma)]
        self.fingerprint = _hash(self.lineage, images, taught, levels_suffix(levels_of(paths)))
        own = (self._job(fold) for fold in own_share(range(len(self.rows)), int))
        self.jobs = [job for job in own if job]

    @cached_property
    def seconds(self) -> float:
        """How long `run` will train for, from timing a few real steps on this machine."""
        if not self.jobs:
            return 0.0
        pace = measure_pace(self.recipe, self._pretrained, self.device, self.jobs[0].schedule.batch_size)
        return sum(pace.seconds(job.schedule, self.rows.shape[1]) for job in self.jobs)

    def run(self, progress: Progress = silent) -> Trained[TunedModel]:
        if self.jobs:
            self.folder.mkdir(parents=True, exist_ok=True)
            progress(f"Fine-tuning will take about {duration(self.seconds)}", 0, 1)
            pixels = decode_pixels(self.paths, self.recipe.settings.decoded_pixels, self.folder, progress)
            for job in self.jobs:
                fitting_memory(job.settings, partial(self._tune, job, pixels, progress))
            progress(self._stage, 1000, 1000)
        wait_for_all()
        files = [FoldFile.at(self.folder, fold) for fold in range(len(self.rows))]
        if any(file.notes.get("job") != self.fingerprint for file in files):
            raise AuditError(
                f"Some folds are missing from {self.folder}. Put it where all machines share it."
            )
        outputs, model = (
            join(file.outputs() for file in files),
            TunedModel(self.folder, self.recipe.backbone),
        )
        return conclude(outputs, self.rows, self.labels, self.recipe.settings.train, model)

    @property
    def _stage(self) -> str:
        return f"Fine-tuning (about {duration(self.seconds)})"

    @cached_property
    def _compiling_pays(self) -> bool:
        return (
            self.device.type == "cuda" and self.seconds >= COMPILE_FROM_SECONDS and can_compile(self.device)
        )

    @cached_property
    def _pretrained(self) -> nn.Module:
        return load_model(self.recipe.backbone)

    def _job(self, fold: int) -> FoldJob | None:
        last, settings = FoldFile.at(self.folder, fold), self.recipe.settings
        if last.notes.get("job") == self.fingerprint:
            return None
        continues = last.notes.get("lineage") == self.lineage and settings.continued_share > 0
        settings = settings.continued() if continues else settings
        schedule = Schedule.plan(int(self.masks[fold].sum()), settings.train)
        return FoldJob(fold, settings, continues, schedule)

    def _tune(
        self, job: FoldJob, pixels: NDArray[np.uint8], progress: Progress, settings: TuneSettings
    ) -> None:
        training = self._start(job, pixels, settings)
        checkpoint = self.folder / f"checkpoint-{job.fold}.safetensors"
        # A checkpoint belongs to one start (pretrained, or which saved weights) and one length of run.
        file = FoldFile.at(self.folder, job.fold)
        run = {"job": self.fingerprint, "from": file.notes["job"] if job.continues else ""}
        if read_notes(checkpoint) == run:
            training.restore(read_tensors(checkpoint))
        costs = [other.schedule.epochs * other.schedule.epoch_rows for other in self.jobs]
        at = [other.fold for other in self.jobs].index(job.fold)

        def on_step(done: float) -> None:
            progress(self._stage, int(1000 * (sum(costs[:at]) + done * costs[at]) / sum(costs)), 1000)

        saved_at = time.monotonic()
        for _ in training.epochs(on_step):
            if time.monotonic() - saved_at >= CHECKPOINT_EVERY_SECONDS:
                write_tensors(checkpoint, training.state(), run)
                saved_at = time.monotonic()
        look_both_ways(training.network)
        notes = {
            "job": self.fingerprint,
            "lineage": self.lineage,
            "backbone": self.recipe.backbone.name,
            "settings": settings.to_json(),
            "folds": str(len(self.rows)),
            "ranks": str(self.labels.n_ranks),
        }
        file.write(training.network, fold_outputs(training, self.rows[[job.fold]]), notes)
        remove(checkpoint)

    def _start(self, job: FoldJob, pixels: NDArray[np.uint8], settings: TuneSettings) -> Training:
        network = replace(self.recipe, settings=settings).build(self._pretrained, self.device)
        encoder, mask = image_encoder(network), self.masks[job.fold]
        if job.continues:
            FoldFile.at(self.folder, job.fold).load_into(network)
        elif not settings.is_headless:
            rows = np.random.default_rng(0).permutation(np.flatnonzero(mask))[: 2 * settings.train.batch_size]
            encoder.standardise_on(fetch(pixels, rows[None], self.device))
        if self._compiling_pays if settings.compile is None else settings.compile:
            encoder.use_compiler()
        return Training(network, pixels, self.labels, mask[None])


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
