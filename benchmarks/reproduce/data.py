"""The reproduction's image sets, their splits, and the two papers' ways of damaging labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from core.dataset.images.copies import find_copies
from core.dataset.scale import Scale
from core.evidence.folds import linked_units
from core.features.backbone import Backbone
from core.features.encode import encode_images
from core.lab import noise

COMPONENTS = 256
MOST_CLASSES = 6
"""CASSOR was tested on four to six classes, so for its protocol a longer scale is cut into six."""

TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True)
class ImageSet:
    name: str
    paths: list[Path]
    values: NDArray[np.float64]
    units: NDArray[np.integer]
    """The same number for images of one group, and for copies."""
    features: NDArray[np.float32]

    @classmethod
    def read(cls, folder: Path, cache: Path, backbone: Backbone) -> "ImageSet":
        """From `clean.csv`, with the columns path, label and perhaps group."""
        table = pd.read_csv(folder / "clean.csv", dtype={"group": str}).sort_values("path")
        paths = [folder / path for path in table["path"]]
        encoded = encode_images(paths, backbone, cache)
        groups = table["group"] if "group" in table else pd.Series("", table.index)
        units = linked_units(groups.to_numpy(object), find_copies(encoded.fingerprints))
        return cls(
            folder.name, paths, table["label"].to_numpy(float), units, _leading_components(encoded.features)
        )

    def split(self, seed: int) -> NDArray[np.integer]:
        """TRAIN, VALIDATION or TEST for each image: 70, 10 and 20% of the groups."""
        names, unit = np.unique(self.units, return_inverse=True)
        return np.searchsorted([0.7, 0.8], np.random.default_rng(seed).permutation(len(names)) / len(names))[
            unit
        ]


def _leading_components(features: NDArray[np.floating]) -> NDArray[np.float32]:
    """Principal components of the standardised features. No label has a part in this."""
    values = torch.tensor(features, dtype=torch.float32)
    values = (values - values.mean(0)) / values.std(0).clamp(min=1e-6)
    torch.manual_seed(0)
    directions, strengths, _ = torch.svd_lowrank(values, min(COMPONENTS + 64, *values.shape))
    components = (directions * strengths)[:, :COMPONENTS]
    return (components / components.square().mean().sqrt()).numpy()


@dataclass(frozen=True)
class Damage:
    protocol: str
    """`sol` adds Gaussian noise of `level` = κ; `cassor` flips a share `level` = ρ."""
    level: float
    share: float = 1.0
    """The part of the labels that Gaussian noise touches."""

    @property
    def name(self) -> str:
        symbol = "κ" if self.protocol == "sol" else "ρ"
        return f"{symbol} {self.level}" + (f" on {self.share:.0%}" if self.share < 1 else "")

    def apply(
        self, values: NDArray[np.float64], seed: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], Scale]:
        """The true values, the damaged ones, and their scale."""
        random = np.random.default_rng([seed, 1])
        if self.protocol == "sol":
            damaged = noise.gaussian(values, self.level, random)
            given = np.where(random.random(len(values)) < self.share, damaged, values)
        else:
            if len(np.unique(values)) > MOST_CLASSES:
                values = pd.qcut(values, MOST_CLASSES, labels=False, duplicates="drop").astype(float)
            given = noise.flips(values, self.level, random)
        return values, given, Scale.of_values(values)


DAMAGES = [
    *(Damage("sol", kappa) for kappa in (0.2, 0.3, 0.4, 0.5)),
    Damage("sol", 0.5, share=0.1),
    *(Damage("cassor", rho) for rho in (0.2, 0.4)),
]
