"""Small problems whose truth is known."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from core.features.backbone import Backbone
from core.training.labels import Labels
from core.training.tuning_settings import TuneSettings


@dataclass(frozen=True)
class Problem:
    features: np.ndarray
    labels: Labels
    folds: np.ndarray
    truth: np.ndarray
    planted: np.ndarray

    @classmethod
    def make(cls, n: int = 300, n_ranks: int = 9, wrong: float = 0.1) -> "Problem":
        """Ranks show in two directions of 24; planted errors are half the scale away."""
        random = np.random.default_rng(0)
        truth = random.permutation(np.linspace(0, n_ranks - 1, n).round())
        place = 2 * truth / (n_ranks - 1) - 1
        signal = np.stack([place, place**2 - 1 / 3], 1) @ random.normal(size=(2, 24))
        features = (signal + 0.4 * random.normal(size=(n, 24))).astype(np.float32)
        planted = random.random(n) < wrong
        given = np.where(planted, (truth + n_ranks // 2) % n_ranks, truth)
        return cls(
            features / features.std(), Labels.of_ranks(given, n_ranks), np.arange(n) % 3, truth, planted
        )


@pytest.fixture(scope="session")
def make_problem():
    return Problem.make


@dataclass(frozen=True)
class Pictures:
    paths: list[Path]
    labels: Labels
    folds: np.ndarray
    backbone: Backbone
    settings: TuneSettings


@pytest.fixture(scope="session")
def make_backbone(tmp_path_factory):
    def make(name: str) -> Backbone:
        """One of timm's tiny test models, with random weights in a local file."""
        torch.manual_seed(0)
        weights = tmp_path_factory.mktemp("weights") / "model.safetensors"
        save_file(timm.create_model(name).state_dict(), weights)
        return Backbone(name, weights)

    return make


@pytest.fixture(scope="session")
def pictures(tmp_path_factory, make_backbone) -> Pictures:
    """Noise that gets redder with the rank."""
    folder, random = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    ranks = np.arange(80) % 5
    paths = [folder / f"{row}.png" for row in range(len(ranks))]
    for path, rank in zip(paths, ranks, strict=True):
        colour = np.array([40 * rank, 80, 160 - 40 * rank])
        Image.fromarray((colour + random.integers(0, 90, (32, 32, 3))).astype(np.uint8)).save(path)
    train = replace(TuneSettings().train, epochs=4, batch_size=16, learning_rate=5e-3)
    settings = TuneSettings(train, pixels=32, mixed_precision=False)
    return Pictures(
        paths, Labels.of_ranks(ranks, 5), np.arange(80) % 2, make_backbone("test_vit.r160_in1k"), settings
    )
