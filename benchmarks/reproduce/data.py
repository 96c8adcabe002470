"""The images, their split, and the two papers' ways of damaging labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageOps
from torch import Tensor

from core.lab import noise

Experiment = Literal["gaussian", "flips"]
"""SOL's protocol on ages in years, and CASSOR's on age classes."""

KAPPA = 0.5
RHO = 0.4
CLASSES = 6
SIDE = 64


@dataclass(frozen=True)
class Protocol:
    """What every method shares. Images that neither train nor validate are the test set."""

    train: int = 448
    validation: int = 100
    epochs: int = 10
    batch_size: int = 32
    learning_rate: float = 1e-3

    @property
    def checkpoints(self) -> list[int]:
        """The epochs after which a network is scored."""
        return sorted({max(1, self.epochs * tenths // 10) for tenths in (1, 2, 4, 7, 10)})


@dataclass(frozen=True)
class Faces:
    pixels: Tensor
    """uint8, (images, height, width, 3)."""
    ages: noise.Values

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From `clean.csv`, with the columns path and label."""
        table = pd.read_csv(folder / "clean.csv").sort_values("path")
        images = [
            ImageOps.fit(Image.open(folder / path).convert("RGB"), (SIDE, SIDE), bleed=0.1)
            for path in table["path"]
        ]
        return cls(torch.from_numpy(np.array(images)), table["label"].to_numpy(float))


@dataclass(frozen=True)
class Part:
    pixels: Tensor
    given: Tensor
    truth: Tensor


@dataclass(frozen=True)
class Trial:
    """One seed's split and noise. Labels are ranks that count from 0."""

    protocol: Protocol
    seed: int
    n_ranks: int
    train: Part
    validation: Part
    test: Part

    @classmethod
    def draw(cls, faces: Faces, experiment: Experiment, protocol: Protocol, seed: int) -> Self:
        """The test images are the same for every seed, so that their part in a result can be measured."""
        random = np.random.default_rng([seed, 1])
        if experiment == "gaussian":
            truth = faces.ages.round() - faces.ages.round().min()
            given = noise.gaussian(truth, KAPPA, random, levels=np.arange(truth.max() + 1))
        else:
            truth = pd.qcut(faces.ages, CLASSES, labels=False).astype(float)
            given = noise.flips(truth, RHO, random)
        shuffled = np.random.default_rng(0).permutation(len(truth))
        labelled, test = np.split(shuffled, [protocol.train + protocol.validation])
        parts = (
            Part(faces.pixels[rows], torch.tensor(given[rows]).float(), torch.tensor(truth[rows]).float())
            for rows in (*np.split(random.permutation(labelled), [protocol.train]), test)
        )
        return cls(protocol, seed, int(truth.max()) + 1, *parts)
