"""A label-free map from features to the leading components of a Gaussian kernel (Nyström's method)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from core.findings.inputs import Floats, Ints

MOST_LANDMARKS = 2048
ROWS_PER_BLOCK = 4096
BANDWIDTH = 4.0
"""In mean squared distances from the centre. Wide, so that the kernel is only gently nonlinear."""


@dataclass(frozen=True)
class KernelMap:
    mean: Floats
    spread: Floats
    landmarks: Floats
    """(landmarks, features), standardised."""
    level: Floats
    """The mean similarity to each landmark."""
    projection: Floats
    """(landmarks, components), the strongest first."""

    @classmethod
    def fit(cls, features: np.ndarray, rows: Ints) -> Self:
        """The first of `rows` become the landmarks, so they should come in a random order."""
        sample = features[rows[:MOST_LANDMARKS]].astype(np.float32)
        mean, sd = sample.mean(0), sample.std(0)
        spread = np.maximum(sd, 0.05 * sd.mean() + np.finfo(np.float32).tiny) * np.float32(len(sd) ** 0.5)
        landmarks = ((sample - mean) / spread).astype(np.float16)  # Rounded now, as they are when saved.
        points = landmarks.astype(np.float32)
        similarity = _similarity(points, points)
        level = similarity.mean(0)
        centred = similarity - level - level[:, None] + level.mean()
        strengths, directions = (
            part.numpy()[..., ::-1] for part in torch.linalg.eigh(torch.from_numpy(centred))
        )
        kept = max(int((strengths > 1e-6 * strengths[0]).sum()), 1)
        projection = directions[:, :kept] / np.sqrt(np.maximum(strengths[:kept], 1e-12))
        return cls(mean, spread, landmarks, level, projection.astype(np.float32))

    def apply(self, features: np.ndarray, rows: Ints, weights: Floats, dtype: type = np.float32) -> Floats:
        """The centred similarities of `rows` to the landmarks, times `weights` (landmarks, outputs)."""
        landmarks = self.landmarks.astype(np.float32)
        result: Floats = np.empty((len(rows), weights.shape[1]), dtype)
        for start in range(0, len(rows), ROWS_PER_BLOCK):
            block = slice(start, start + ROWS_PER_BLOCK)
            points = (features[rows[block]].astype(np.float32) - self.mean) / self.spread
            similarity = _similarity(points, landmarks) - self.level
            result[block] = (similarity - similarity.mean(1, keepdims=True)) @ weights
        return result


def _similarity(points: Floats, landmarks: Floats) -> Floats:
    squared = points @ landmarks.T
    squared *= 2
    squared -= np.square(points).sum(1)[:, None]
    squared -= np.square(landmarks).sum(1)
    return np.exp(squared / np.float32(BANDWIDTH), out=squared)
