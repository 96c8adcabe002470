"""A fine-tuned network per fold: its file, and its predictions for new images.

`fold-N.safetensors` holds the weights, their out-of-fold outputs and a hash of what they were trained on, so
the three can never disagree.
"""

import copy
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.cache import file_digest
from core.features.encoder import proven_device
from core.features.network import load_model
from core.support.progress import Progress, silent
from core.training.finetune.headless import HeadlessNetwork
from core.training.finetune.image_encoder import ImageEncoder
from core.training.finetune.pixels import decode_pixels
from core.training.judging import FoldOutputs, as_estimates, read_out
from core.training.network import Network
from core.training.results import Estimates
from core.training.tuning_settings import TuneSettings
from core.training.weights import read_notes, read_tensors, write_tensors


@dataclass(frozen=True)
class Recipe:
    """All that is needed to build a fold's network."""

    backbone: Backbone
    settings: TuneSettings
    n_ranks: int

    def build(self, pretrained: nn.Module, device: torch.device) -> Network:
        encoder = ImageEncoder(copy.deepcopy(pretrained), self.backbone, self.settings, device)
        kind, train = Network, self.settings.train
        if self.settings.is_headless:
            kind, train = HeadlessNetwork, replace(train, embedding_size=encoder.width)
        return kind.build(encoder, encoder.width, train, 1, self.n_ranks).to(device)

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells it from other recipes. A weights file counts by its content, wherever it lies."""
        backbone = self.backbone
        weights = backbone.weights and file_digest(backbone.weights).hex()
        return backbone.name, weights, backbone.blocks, self.settings.to_json(), self.n_ranks


@dataclass(frozen=True)
class FoldFile:
    path: Path

    @classmethod
    def at(cls, folder: Path, fold: int) -> "FoldFile":
        return cls(folder / f"fold-{fold}.safetensors")

    @cached_property
    def notes(self) -> dict[str, str]:
        """Empty if there is no such file yet."""
        return read_notes(self.path)

    def outputs(self) -> FoldOutputs:
        return FoldOutputs(**read_tensors(self.path, "verdicts."))

    def load_into(self, network: Network) -> None:
        network.load_state_dict(read_tensors(self.path, "network."))

    def write(self, network: Network, outputs: FoldOutputs, notes: dict[str, str]) -> None:
        def compact(name: str, tensor: Tensor) -> Tensor:
            is_backbone_matrix = name.startswith("network.encoder.model.") and tensor.ndim > 1
            return tensor.half() if is_backbone_matrix else tensor

        tensors = {name: compact(name, part) for name, part in network.state_dict(prefix="network.").items()}
        tensors |= {f"verdicts.{name}": part for name, part in outputs._asdict().items()}
        write_tensors(self.path, tensors, notes)


@dataclass(frozen=True)
class TunedModel:
    """The fine-tuned networks in `folder`. A new image gets the mean of their predictions."""

    folder: Path
    backbone: Backbone
    """The backbone that was tuned."""

    def predict(self, paths: Sequence[Path | str], progress: Progress = silent) -> Estimates:
        notes = FoldFile.at(self.folder, 0).notes
        if not notes:
            raise AuditError(f"{self.folder} holds no fine-tuned weights.", "effort", ["thorough"])
        settings, n_folds = TuneSettings.from_json(notes["settings"]), int(notes["folds"])
        files = [FoldFile.at(self.folder, fold) for fold in range(n_folds)]
        if notes.get("backbone", self.backbone.name) != self.backbone.name or any(
            file.notes.get("lineage") != notes["lineage"] for file in files
        ):
            raise AuditError("Fine-tuning was interrupted, so its networks are incomplete.", remedy="run")
        recipe = Recipe(self.backbone, settings, int(notes["ranks"]))
        network = recipe.build(load_model(self.backbone), proven_device(self.backbone))
        look_both_ways(network)
        pixels = decode_pixels(paths, settings.decoded_pixels, Path(tempfile.gettempdir()), progress)
        tables = []
        for fold, file in enumerate(files):
            progress("Predicting", fold, n_folds)
            file.load_into(network)
            tables.append(
                read_out(network, pixels, np.arange(len(paths))[None], settings.train.batch_size)[0]
            )
        progress("Predicting", n_folds, n_folds)
        return as_estimates(torch.cat(tables).mean(0))


def image_encoder(network: Network) -> ImageEncoder:
    assert isinstance(network.encoder, ImageEncoder)
    return network.encoder


def look_both_ways(network: Network) -> None:
    """For final outputs and predictions, an image's features are averaged with its mirror's, if asked."""
    encoder = image_encoder(network)
    encoder.both_ways = encoder.settings.mirrored_outputs
