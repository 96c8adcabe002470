"""Evidence from cached features: the kernel probe, and SOL and CASSOR heads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from core.findings.inputs import Bools, Floats, Ints
from core.pipeline.kernel import KernelMap
from core.pipeline.probe import fit_probe
from core.progress import Progress
from core.training.heads import HeadModel, train_heads
from core.training.labels import Labels
from core.training.results import Estimates, Trained
from core.training.settings import TrainSettings

HEAD_COMPONENTS = 256
APPEARANCE_COMPONENTS = 40
MOST_PROBE_ROWS = 60_000
PROBE_FILE = "probe.safetensors"
HEADS_FILE = "heads.safetensors"


@dataclass(frozen=True)
class FrozenModel:
    """Predicts the ranks of new images from their features, as the mean over folds."""

    kernel: KernelMap
    probe_weights: Floats
    """(landmarks, folds)."""
    probe_intercepts: Floats
    head_projection: Floats
    heads: HeadModel

    def sources(self, features: np.ndarray) -> dict[str, Floats]:
        rows = np.arange(len(features))
        probe = self.kernel.apply(features, rows, self.probe_weights) + self.probe_intercepts
        inputs = self.kernel.apply(features, rows, self.head_projection, np.float16)
        return _sources(probe.mean(1), self.heads.predict(inputs))

    def save(self, folder: Path) -> None:
        own = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        kernel = vars(self.kernel) | {"projection": self.kernel.projection[:, :0]}  # Only training needs it.
        parts = own | {f"kernel.{name}": part for name, part in kernel.items()}
        save_file({name: np.ascontiguousarray(part) for name, part in parts.items()}, folder / PROBE_FILE)
        self.heads.save(folder / HEADS_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        parts = load_file(folder / PROBE_FILE)
        kernel = {name.removeprefix("kernel."): parts.pop(name) for name in list(parts) if "." in name}
        return cls(KernelMap(**kernel), **parts, heads=HeadModel.load(folder / HEADS_FILE))


@dataclass(frozen=True)
class FrozenEvidence:
    sources: dict[str, Floats]
    """Out-of-fold ranks by each source."""
    appearance: Floats
    trained: Trained
    model: FrozenModel


def frozen_evidence(
    features: np.ndarray,
    rows: Ints,
    labels: Labels,
    folds: tuple[Ints, Ints],
    settings: TrainSettings,
    progress: Progress,
) -> FrozenEvidence:
    """Judge `features[rows]`, which come in a random order, each by models of its own fold."""
    probe_folds, network_folds = folds
    progress("Comparing images", 0, 3)
    kernel = KernelMap.fit(features, rows)
    progress("Comparing images", 1, 3)
    taught = _probe_rows(labels.verified)
    probe = fit_probe(
        kernel.apply(features, rows[taught], kernel.projection),
        labels.ranks[taught],
        labels.verified[taught],
        probe_folds[taught],
        int(probe_folds.max()) + 1,
    )
    progress("Comparing images", 2, 3)
    leading = kernel.projection[:, :HEAD_COMPONENTS]
    # Strong components stay stronger, but less so; a column's length is one over the root of its strength.
    leading = leading * np.sqrt(np.linalg.norm(leading, axis=0))
    size = np.sqrt(np.square(kernel.apply(features, rows[:512], leading)).mean())
    head_projection = leading / max(size, np.float32(1e-12))
    probe_weights = kernel.projection @ probe.weights
    both = kernel.apply(features, rows, np.hstack([head_projection, probe_weights]))
    inputs, by_fold = np.split(both, [head_projection.shape[1]], axis=1)
    probed = by_fold[np.arange(len(rows)), probe_folds] + probe.intercepts[probe_folds]
    progress("Comparing images", 3, 3)
    trained = train_heads(inputs, labels, network_folds, settings, progress)
    model = FrozenModel(kernel, probe_weights, probe.intercepts, head_projection, trained.model)
    return FrozenEvidence(_sources(probed, trained), inputs[:, :APPEARANCE_COMPONENTS], trained, model)


def _probe_rows(verified: Bools) -> Ints:
    return np.sort(np.argsort(~verified, kind="stable")[:MOST_PROBE_ROWS])


def _sources(probe: Floats, heads: Estimates) -> dict[str, Floats]:
    every = {"probe": probe, "sol": heads.sol_rank, "cassor": heads.cassor_mean}
    return {name: ranks for name, ranks in every.items() if np.isfinite(ranks).any()}
