"""A map from features to the leading components of a Gaussian kernel (Nyström's method)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from core.support.arrays import Floats, Ints

MOST_LANDMARKS = 2048
ROWS_PER_BLOCK = 4096
BANDWIDTH = 4.0
"""In mean squared distances from the centre. Wide, so that the kernel is only gently nonlinear."""
TRIAL_ROWS = 1024
PART_WEIGHTS, SWEEPS = (1, 4, 16), 2
"""Ages show in a backbone's last block and joint spaces in an earlier one, so the labels pick the mix."""
PENALTIES = (0.01, 0.04, 0.12, 0.3, 0.7, 1.5, 4.0)


class Features(Protocol):
    """Anything that gives the features of some rows."""

    def __getitem__(self, rows: Ints, /) -> np.ndarray: ...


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

    def blocks(self, features: Features, rows: Ints) -> Iterator[tuple[slice, Floats]]:
        """The centred similarities of `rows` to the landmarks, a block of rows at a time."""
        landmarks = self.landmarks.astype(np.float32)
        for start in range(0, len(rows), ROWS_PER_BLOCK):
            block = slice(start, start + ROWS_PER_BLOCK)
            points = (features[rows[block]].astype(np.float32) - self.mean) / self.spread
            similarity = _gaussian(points @ landmarks.T, points, landmarks)
            similarity -= self.level
            similarity -= similarity.mean(1, keepdims=True)
            yield block, similarity


def choose_kernel(sample: Floats, ranks: Floats, parts: Ints) -> tuple[Floats, float]:
    """Each feature's emphasis and the ridge penalty, by marginal likelihood. `parts` groups the features.

    This uses labels from every fold. The choices are few and far apart, so that they say next to
    nothing about any one label.
    """
    _, part_of, sizes = np.unique(parts, return_inverse=True, return_counts=True)
    trials = KernelTrials(sample, ranks, parts)
    weights = (PART_WEIGHTS[1],) * len(sizes)
    misfit = partial(trials.misfit, penalty=trials.best_penalty(weights))
    for part in [*range(len(sizes))] * SWEEPS if len(sizes) > 1 else ():
        weights = min(((*weights[:part], each, *weights[part + 1 :]) for each in PART_WEIGHTS), key=misfit)
    emphasis = (np.array(weights) / sum(weights) / sizes)[part_of]
    return emphasis.astype(np.float32), trials.best_penalty(weights)


class KernelTrials:
    """How well kernels that weigh the parts of the features differently explain a sample's ranks."""

    def __init__(self, sample: Floats, ranks: Floats, parts: Ints) -> None:
        points = (sample - sample.mean(0)) / _spread(sample)
        by_part = (points.compress(parts == part, axis=1) for part in np.unique(parts))
        self._products = np.stack([own @ own.T / own.shape[1] for own in by_part])
        self._labels = (ranks - ranks.mean()).astype(np.float32)
        self._misfits: dict[tuple[tuple[int, ...], float], float] = {}

    def best_penalty(self, weights: tuple[int, ...]) -> float:
        return min(PENALTIES, key=partial(self.misfit, weights))

    def misfit(self, weights: tuple[int, ...], penalty: float) -> float:
        """The negative logarithm of the marginal likelihood, but for a constant."""
        if (weights, penalty) not in self._misfits:
            mixed = np.tensordot(np.array(weights, np.float32) / sum(weights), self._products, 1)
            lengths, labels = mixed.diagonal(), self._labels
            similarity = np.exp((2 * mixed - lengths - lengths[:, None]) / np.float32(BANDWIDTH))
            similarity[np.diag_indices(len(labels))] += penalty
            factor = cho_factor(similarity.T, overwrite_a=True, check_finite=False)
            error = np.log(labels @ cho_solve(factor, labels) + 1e-12) * len(labels) / 2
            self._misfits[weights, penalty] = float(error + np.log(factor[0].diagonal()).sum())
        return self._misfits[weights, penalty]


def _spread(sample: Floats) -> Floats:
    sd = sample.std(0)
    return np.maximum(sd, 0.05 * sd.mean() or 1)


def _gaussian(products: Floats, points: Floats, landmarks: Floats) -> Floats:
    products *= 2
    products -= np.einsum("ij,ij->i", points, points)[:, None]
    products -= np.einsum("ij,ij->i", landmarks, landmarks)
    products /= BANDWIDTH
    return np.exp(products, out=products)
