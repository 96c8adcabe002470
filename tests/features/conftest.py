"""Tiny untrained backbones and a few pictures, so that these tests are quick."""

from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_model

from core.features.backbone import Backbone


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    def backbone(name: str) -> Backbone:
        weights = tmp_path_factory.mktemp("weights") / "model.safetensors"
        torch.manual_seed(0)
        save_model(timm.create_model(name), weights)
        return Backbone(name, weights, pixels=64)

    return backbone


@pytest.fixture(scope="session")
def tiny(untrained) -> Backbone:
    return untrained("test_vit")


@pytest.fixture
def pictures(tmp_path) -> list[Path]:
    rng = np.random.default_rng(0)
    paths = [tmp_path / f"{number}.png" for number in range(90)]
    for path in paths:
        Image.fromarray(rng.integers(0, 256, (6, 6, 3), np.uint8)).resize((48, 40)).save(path)
    return paths
