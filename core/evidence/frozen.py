"""Evidence from cached features: the kernel probe, and SOL and CASSOR heads."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from core.evidence.blend import PROBE, Source
from core.evidence.folds import Folds
from core.evidence.heads import HEAD_COMPONENTS, head_scaling, head_settings, head_sources, read_outs
from core.evidence.kernel import (
    MOST_LANDMARKS,
    ROWS_PER_BLOCK,
    TRIAL_ROWS,
    Features,
    KernelMap,
    choose_kernel,
)
from core.evidence.probe import Probe, fit_probe
from core.settings import Settings
from core.support.arrays import Floats, Ints
from core.support.progress import Progress
from core.training.heads import HeadModel, train_heads
from core.training.labels import Labels
from core.training.results import Trained

APPEARANCE_COMPONENTS = 40
MOST_PROBE_ROWS = 40_000
PROBE_FILE = "probe.safetensors"
HEADS_FILE = "heads.safetensors"
STAGE = "Comparing images"


@dataclass(frozen=True)
class FrozenModel:
    """Predicts the ranks of new images from their features, as the mean over folds."""

    kernel: KernelMap
    probe: Probe
    head_projection: Floats
    heads: HeadModel

    def read_outs(self, features: Features, rows: Ints) -> dict[str, Floats]:
        probed, inputs = [], []
        for _, similarity in self.kernel.blocks(features, rows):
            probed.append(self.probe.ranks(similarity @ self.probe.weights).mean(1))
            inputs.append((similarity @ self.head_projection).astype(np.float16))
        heads = read_outs(self.heads.predict(np.concatenate(inputs)))
        return {PROBE: np.concatenate(probed)[:, None], **heads}

    def save(self, folder: Path) -> None:
        parts = {"head_projection": self.head_projection}
        for owner in ("kernel", "probe"):
            parts |= {f"{owner}.{name}": part for name, part in vars(getattr(self, owner)).items()}
        save_file({name: np.ascontiguousarray(part) for name, part in parts.items()}, folder / PROBE_FILE)
        self.heads.save(folder / HEADS_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        parts = load_file(folder / PROBE_FILE)
        kernel, probe = (
            {name.removeprefix(owner): part for name, part in parts.items() if name.startswith(owner)}
            for owner in ("kernel.", "probe.")
        )
        heads = HeadModel.load(folder / HEADS_FILE)
        return cls(KernelMap(**kernel), Probe(**probe), parts["head_projection"], heads)


@dataclass(frozen=True)
class FrozenEvidence:
    sources: dict[str, Source]
    fitting_rows: Ints
    """The rows that the probe was fitted on, and that the sources' inner read-outs are of."""
    uncertainty: Floats
    appearance: Floats
    trained: Trained
    model: FrozenModel


@dataclass(frozen=True)
class ProbeEvidence:
    source: Source
    fitting_rows: Ints
    uncertainty: Floats
    leading: Floats
    """Each row's leading kernel components, scaled for the heads."""
    head_noise: float
    kernel: KernelMap
    probe: Probe
    head_projection: Floats


def frozen_evidence(
    features: Features,
    rows: Ints,
    parts: Ints,
    labels: Labels,
    folds: Folds,
    settings: Settings,
    progress: Progress,
) -> FrozenEvidence:
    """Judge `features[rows]`, which come in a random order, each by the models of its own fold."""
    probed = probe_evidence(features, rows, parts, labels, folds, settings.seed, progress)
    training = head_settings(settings, labels.n_ranks, probed.head_noise)
    trained = train_heads(probed.leading, labels, folds.networks, training, progress)
    model = FrozenModel(probed.kernel, probed.probe, probed.head_projection, trained.model)
    sources = {PROBE: probed.source, **head_sources(trained, folds, probed.fitting_rows)}
    appearance = probed.leading[:, :APPEARANCE_COMPONENTS]
    return FrozenEvidence(sources, probed.fitting_rows, probed.uncertainty, appearance, trained, model)


def probe_evidence(
    features: Features, rows: Ints, parts: Ints, labels: Labels, folds: Folds, seed: int, progress: Progress
) -> ProbeEvidence:
    """The same by the kernel probe alone."""
    progress(STAGE, 0, 3)
    taught = np.flatnonzero(labels.taught)
    # Group mates make each other look predictable, so the trial takes one of each first.
    repeats = np.ones(len(taught), bool)
    repeats[np.unique(folds.units[taught], return_index=True)[1]] = False
    trial = taught[np.argsort(repeats, kind="stable")[:TRIAL_ROWS]]
    # Review removes just the labels that contradict the model, after which too flexible a kernel looks best.
    ranks = labels.ranks if labels.given_ranks is None else labels.given_ranks
    emphasis, penalty = choose_kernel(features[rows[trial]].astype("f4"), ranks[trial], parts)
    kernel, projection = KernelMap.fit(features[rows[:MOST_LANDMARKS]].astype("f4"), emphasis)

    progress(STAGE, 1, 3)
    # Folds are runs of the rows' order, so a part of a large set has to be drawn from all along it.
    drawn = np.random.default_rng(seed).random(len(taught)) - labels.verified[taught]
    taught = taught[np.sort(np.argsort(drawn)[:MOST_PROBE_ROWS])]
    kept = list(kernel.blocks(features, rows)) if len(rows) <= ROWS_PER_BLOCK else []
    components = np.empty((len(taught), projection.shape[1]), np.float32)
    of_taught = [(slice(None), kept[0][1][taught])] if kept else kernel.blocks(features, rows[taught])
    for block, similarity in of_taught:
        components[block] = similarity @ projection
    n_folds = int(folds.probe.max()) + 1
    probe, inner = fit_probe(components, labels.ranks[taught], folds.probe[taught], n_folds, penalty)
    probe = replace(probe, weights=projection @ probe.weights)
    gains, head_noise = head_scaling(components, penalty)
    head_projection = projection[:, :HEAD_COMPONENTS] * gains
    del components

    progress(STAGE, 2, 3)
    probed, uncertainty = np.empty((2, len(rows)))
    leading = np.empty((len(rows), head_projection.shape[1]), np.float16)
    for block, similarity in kept or kernel.blocks(features, rows):
        products, own_fold = similarity @ probe.weights, (np.arange(len(similarity)), folds.probe[block])
        probed[block] = probe.ranks(products)[own_fold]
        uncertainty[block] = probe.uncertainty(products)[own_fold]
        leading[block] = similarity @ head_projection
    progress(STAGE, 3, 3)
    source = Source(probed[:, None], inner[..., None])
    return ProbeEvidence(source, taught, uncertainty, leading, head_noise, kernel, probe, head_projection)
