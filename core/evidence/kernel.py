"""A map from features to the leading components of a Gaussian kernel (Nyström's method)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from core.support.arrays import Bools, Floats, Ints

MOST_LANDMARKS = 2048
ROWS_PER_BLOCK = 4096
BANDWIDTH = 4.0
"""In mean squared distances from the centre. Wide, so that the kernel is only gently nonlinear."""
TRIAL_ROWS = 1024
LAST_BLOCK_SHARES = (0.2, 0.8)
"""Ages show in a backbone's last block and joint spaces in an earlier one, so the labels pick the mix."""
PENALTIES = (0.01, 0.04, 0.12, 0.3, 0.7, 1.5, 4.0)


@dataclass(frozen=True)
class KernelMap:
    mean: Floats
    spread: Floats
    landmarks: Floats
    """(landmarks, features), standardised."""
    level: Floats
    """The mean similarity to each landmark."""

    @classmethod
    def fit(cls, sample: Floats, emphasis: Floats) -> tuple[Self, Floats]:
        """The map on these landmarks, and the projection to its components, the strongest first."""
        mean, spread = sample.mean(0), _spread(sample) / np.sqrt(emphasis)
        landmarks = ((sample - mean) / spread).astype(np.float16)  # Rounded now, as they are when saved.
        points = landmarks.astype(np.float32)
        similarity = _gaussian(points @ points.T, points, points)
        level = similarity.mean(0)
        similarity -= level + (level - level.mean())[:, None]
        strengths, directions = (part[..., ::-1] for part in eigh(similarity, driver="evd", overwrite_a=True))
        kept = max(int((strengths > 1e-4).sum()), 1)
        projection = directions[:, :kept] / np.sqrt(np.maximum(strengths[:kept], 1e-4))
        return cls(mean, spread, landmarks, level), projection

    def blocks(self, features: np.ndarray, rows: Ints) -> Iterator[tuple[slice, Floats]]:
        """The centred similarities of `rows` to the landmarks, a block of rows at a time."""
        landmarks = self.landmarks.astype(np.float32)
        for start in range(0, len(rows), ROWS_PER_BLOCK):
            block = slice(start, start + ROWS_PER_BLOCK)
            points = (features[rows[block]].astype(np.float32) - self.mean) / self.spread
            similarity = _gaussian(points @ landmarks.T, points, landmarks)
            similarity -= self.level
            similarity -= similarity.mean(1, keepdims=True)
            yield block, similarity


def choose_kernel(sample: Floats, ranks: Floats, last_block: Bools) -> tuple[Floats, float]:
    """Each feature's emphasis and the ridge penalty, by marginal likelihood.

    This uses labels from every fold. The choices are few and far apart, so that they say next to
    nothing about any one label.
    """
    points = (sample - sample.mean(0)) / _spread(sample)
    parts = [part for part in (last_block, ~last_block) if part.any()]
    products = [(own := points[:, part]) @ own.T / part.sum() for part in parts]
    labels = (ranks - ranks.mean()).astype(np.float32)
    trials = []
    for shares in [(share, 1 - share) for share in LAST_BLOCK_SHARES] if len(parts) == 2 else [(1.0,)]:
        mixed = np.tensordot(np.array(shares, np.float32), products, 1)
        lengths = mixed.diagonal()
        similarity = np.exp((2 * mixed - lengths - lengths[:, None]) / np.float32(BANDWIDTH))
        for penalty in PENALTIES:
            factor = cho_factor(similarity + np.float32(penalty) * np.eye(len(labels), dtype=np.float32))
            misfit = np.log(labels @ cho_solve(factor, labels) + 1e-12) * len(labels) / 2
            trials.append((misfit + np.log(factor[0].diagonal()).sum(), penalty, shares))
    _, penalty, shares = min(trials)
    emphasis = np.sum([share * part / part.sum() for share, part in zip(shares, parts, strict=True)], axis=0)
    return emphasis.astype(np.float32), penalty


def _spread(sample: Floats) -> Floats:
    sd = sample.std(0)
    return np.maximum(sd, 0.05 * sd.mean() or 1)


def _gaussian(products: Floats, points: Floats, landmarks: Floats) -> Floats:
    products *= 2
    products -= np.einsum("ij,ij->i", points, points)[:, None]
    products -= np.einsum("ij,ij->i", landmarks, landmarks)
    products /= BANDWIDTH
    return np.exp(products, out=products)
