"""From trained networks to out-of-fold results in one shared space."""

from collections.abc import Iterable
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from core.methods import sol
from core.training.labels import Labels
from core.training.loop import Training, outputs_of
from core.training.network import Network
from core.training.results import Estimates, Judged, Model, Trained
from core.training.settings import TrainSettings

ESTIMATES = [field.name for field in fields(Estimates)]
WIDEST_EMBEDDING = 32
ANCHORS = 512
"""How many images every fold embeds, to find the rotation between their spaces."""


class FoldOutputs(NamedTuple):
    """What some folds' models say, on the CPU. Each field starts with the folds, so they concatenate."""

    estimates: Tensor
    """(folds, judged images, fields of `Estimates`), padded to the largest fold."""
    embeddings: Tensor
    anchors: Tensor
    centroids: Tensor
    ratios: Tensor
    """(folds, epochs, bands)."""


def judged_rows(folds: NDArray[np.integer]) -> NDArray[np.intp]:
    """(folds, images): each fold's rows, repeated up to the largest. Fold 0 takes those of fold -1."""
    owners = np.maximum(folds, 0)
    members = [np.flatnonzero(owners == fold) for fold in np.unique(owners)]
    return np.stack([np.resize(rows, max(map(len, members))) for rows in members])


def training_masks(folds: NDArray[np.integer], labels: Labels) -> NDArray[np.bool_]:
    """(folds, images): true where a fold's model may train."""
    masks = folds != np.unique(np.maximum(folds, 0))[:, None]
    return masks if labels.excluded is None else masks & ~labels.excluded


@torch.no_grad()
def read_out(
    network: Network, inputs: NDArray, rows: NDArray[np.integer], batch_size: int
) -> tuple[Tensor, Tensor]:
    """Estimates (folds, images, fields) and embeddings (folds, images, width), in bounded memory."""
    estimates, embeddings = [], []
    for at in range(0, rows.shape[1], 4096):
        outputs = outputs_of(network, inputs, rows[:, at : at + 4096], batch_size)
        known = network.objective.estimate(outputs)
        missing = torch.full_like(known["predicted"], torch.nan)
        estimates.append(torch.stack([known.get(name, missing) for name in ESTIMATES], -1).cpu())
        embeddings.append(network.objective.embed(outputs).cpu())
    return torch.cat(estimates, 1), torch.cat(embeddings, 1)


def as_estimates(table: Tensor) -> Estimates:
    return Estimates(*table.T.contiguous().numpy())


def fold_outputs(training: Training, rows: NDArray[np.integer]) -> FoldOutputs:
    network, inputs, batch_size = training.network, training.inputs, training.schedule.looking_size
    anchors = np.linspace(0, len(inputs) - 1, min(ANCHORS, len(inputs))).astype(int)[None]
    return FoldOutputs(
        *read_out(network, inputs, rows, batch_size),
        read_out(network, inputs, anchors, batch_size)[1],
        network.objective.centroids.cpu().clone(),
        training.ratios.transpose(0, 1).cpu().clone(),
    )


def join(parts: Iterable[FoldOutputs]) -> FoldOutputs:
    """Folds that trained for fewer epochs than the others keep their last selection ratios."""
    parts = list(parts)
    epochs = torch.arange(max(part.ratios.shape[1] for part in parts))
    padded = [
        part._replace(ratios=part.ratios[:, epochs.clamp(max=part.ratios.shape[1] - 1)]) for part in parts
    ]
    return FoldOutputs(*(torch.cat(field) for field in zip(*padded, strict=True)))


def alignment(anchors: Tensor) -> Tensor:
    """For each fold, the rotation that lays its anchors on the first fold's (orthogonal Procrustes)."""
    left, _, right = torch.linalg.svd(anchors.mT @ anchors[0])
    rotations = left @ right
    if anchors.shape[-1] <= WIDEST_EMBEDDING:
        return rotations
    return rotations @ torch.linalg.svd(anchors[0]).Vh[:WIDEST_EMBEDDING].T


def judge(outputs: FoldOutputs, rows: NDArray[np.integer]) -> Judged:
    rotations = alignment(outputs.anchors)
    _, first_place = np.unique(rows, return_index=True)
    return Judged(
        **vars(as_estimates(outputs.estimates.flatten(0, 1)[first_place])),
        embedding=normalize((outputs.embeddings @ rotations).flatten(0, 1)[first_place], dim=-1).numpy(),
        centroids=normalize((outputs.centroids @ rotations).mean(0), dim=-1).numpy(),
    )


def conclude(
    outputs: FoldOutputs, rows: NDArray[np.integer], labels: Labels, settings: TrainSettings, model: Model
) -> Trained[Model]:
    judged = judge(outputs, rows)
    refined = torch.tensor(labels.ranks, dtype=torch.float32).clamp(0, labels.n_ranks - 1)
    outliers = torch.zeros(len(labels), dtype=torch.bool)
    if settings.method in ("sol", "both"):
        estimates, verified = torch.from_numpy(judged.sol_rank).round(), torch.tensor(labels.verified)
        outliers = sol.detect_outliers(
            refined, estimates, labels.n_ranks, settings.sol.outlier_beta, verified
        )
        refined = sol.relabel(refined, estimates, outliers, labels.n_ranks)
    n_bands = outputs.ratios.shape[-1]
    return Trained(
        **vars(judged),
        sol_refined=refined.numpy(),
        sol_outlier=outliers.numpy(),
        selection_ratios=outputs.ratios.nanmean(0).numpy(),
        band_edges=(np.ceil(np.arange(n_bands + 1) * labels.n_ranks / n_bands) - 0.5).astype(np.float32),
        model=model,
    )
