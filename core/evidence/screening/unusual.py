"""Images that don't belong with the rest of their set. Labels play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from core.evidence.image_features import ImageFeatures
from core.evidence.result import UNUSUAL_REASONS
from core.support.arrays import Floats, Ints

FILE = "usual.safetensors"
BLANK, NOISE, BLURRED, OFF_TOPIC = map(UNUSUAL_REASONS.index, ("blank", "noise", "blurred", "off topic"))
REFERENCES = 512
NEAREST_SHARE = 0.1
"""An image is as far from the set as from this nearest part of it, so strays can't vouch for each other."""
MOST_UNUSUAL_SHARE = 0.15
"""Noise or blur that is commoner than this is a part of what the set is about."""
LEAST_NOISE_CONTRAST = 8.0


@dataclass(frozen=True)
class Usual:
    """What a set's images are like."""

    references: Floats
    """Some images' descriptors, of unit length."""
    limits: Floats
    """The least contrast, smoothness and sharpness, and the greatest distance, that are usual."""

    @classmethod
    def fit(cls, images: ImageFeatures, rows: Ints, quality: Floats) -> tuple[Self, Ints]:
        """Also each row's place in UNUSUAL_REASONS, or -1. `rows` come in a random order."""
        references = _unit(next(images.descriptors(rows[:REFERENCES]))[0]).astype(np.float16)
        distances = _distances(images, rows, references)
        contrast, _, smoothness, sharpness = quality.T
        distance = np.median(distances)
        limits = np.array(
            [
                0.08 * np.median(contrast),
                min(0.3, np.median(smoothness) - 0.3),
                np.median(sharpness) - max(1.8, 3 * _spread(sharpness)),
                # Unrelated pictures are about 1 apart.
                distance + max(0.4 * (1 - distance), 4 * _spread(distances), 0.1),
            ]
        )
        codes = cls(references, limits)._codes(quality, distances)
        for code in (NOISE, BLURRED):
            if np.mean(codes == code) > MOST_UNUSUAL_SHARE:
                limits[code] = -np.inf
        usual = cls(references, limits)
        return usual, usual._codes(quality, distances)

    def codes(self, images: ImageFeatures, rows: Ints, quality: Floats) -> Ints:
        return self._codes(quality, _distances(images, rows, self.references))

    def _codes(self, quality: Floats, distances: Floats) -> Ints:
        contrast, fine_contrast, smoothness, sharpness = quality.T
        far = distances > self.limits[OFF_TOPIC]
        tests: Sequence[tuple[np.ndarray, int]] = (
            ((smoothness < self.limits[NOISE]) & (fine_contrast > LEAST_NOISE_CONTRAST), NOISE),
            (contrast <= self.limits[BLANK], BLANK),
            (sharpness < self.limits[BLURRED], BLURRED),
            # The heaviest blur takes the outline too, and so leaves nothing to recognise.
            (far & (sharpness < self.limits[BLURRED] + 1), BLURRED),
            (far, OFF_TOPIC),
        )
        return np.select([met for met, _ in tests], [code for _, code in tests], -1).astype(np.int8)

    def save(self, folder: Path) -> None:
        save_file({name: np.ascontiguousarray(part) for name, part in vars(self).items()}, folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_file(folder / FILE))


def _distances(images: ImageFeatures, rows: Ints, references: Floats) -> Floats:
    known = references.astype(np.float32).T
    # The very nearest may be the image itself.
    nearest = min(max(round(NEAREST_SHARE * len(references)), 2), len(references) - 1)
    gaps = [
        np.partition(1 - _unit(parts[0]) @ known, nearest)[:, nearest] for parts in images.descriptors(rows)
    ]
    return np.sqrt(np.concatenate(gaps).clip(0))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _spread(values: Floats) -> float:
    """A standard deviation that ignores the strays."""
    return float(1.4826 * np.median(np.abs(values - np.median(values))))
