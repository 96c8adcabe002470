"""From trained networks to out-of-fold results in one shared space."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from core.methods import cassor, sol
from core.training.labels import Labels
from core.training.loop import Training, outputs_of
from core.training.network import Network
from core.training.results import Estimates, Judged, Model, Trained
from core.training.settings import TrainSettings

ESTIMATES = [field.name for field in fields(Estimates)]
WIDEST_EMBEDDING = 32
LEAST_NESTED_SHARE = 0.4
"""Heads are nested only if any two folds leave this much of the images to train on."""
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


def held_out_folds(folds: NDArray[np.integer], labels: Labels, nested: bool) -> NDArray[np.integer]:
    """(models, 1 or 2): the folds that each model never trains on."""
    names = np.unique(np.maximum(folds, 0))
    pairs = np.array([*combinations(names, 2)] if nested else [])
    least = max(LEAST_NESTED_SHARE * labels.taught.sum(), 2)
    return (
        pairs if len(pairs) and training_masks(folds, labels, pairs).sum(1).min() >= least else names[:, None]
    )


def judged_rows(folds: NDArray[np.integer], held_out: NDArray[np.integer] | None = None) -> NDArray[np.intp]:
    """(models, images): each model's rows, repeated up to the most. Fold 0 takes those of fold -1."""
    owners = np.maximum(folds, 0)
    members = [np.flatnonzero(np.isin(owners, own)) for own in _or_each(held_out, folds)]
    return np.stack([np.resize(rows, max(map(len, members))) for rows in members])


def training_masks(
    folds: NDArray[np.integer], labels: Labels, held_out: NDArray[np.integer] | None = None
) -> NDArray[np.bool_]:
    """(models, images): true where a model may train."""
    return np.stack([~np.isin(folds, own) for own in _or_each(held_out, folds)]) & labels.taught


def _or_each(held_out: NDArray[np.integer] | None, folds: NDArray[np.integer]) -> NDArray[np.integer]:
    return np.unique(np.maximum(folds, 0))[:, None] if held_out is None else held_out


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
    return Estimates(*table.movedim(-1, 0).contiguous().numpy())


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


def on_ranks(outputs: FoldOutputs, n_ranks: int) -> FoldOutputs:
    """The outputs of models that trained on a shorter scale, on one of `n_ranks`."""
    centroids = interpolate(outputs.centroids.mT, n_ranks, mode="linear", align_corners=True).mT
    stretch = (n_ranks - 1) / (outputs.centroids.shape[1] - 1)
    return outputs._replace(estimates=stretch * outputs.estimates, centroids=centroids)


def judge(outputs: FoldOutputs, rows: NDArray[np.integer]) -> Judged:
    rotations = alignment(outputs.anchors)
    return Judged(
        **vars(as_estimates(_mean_of_models(outputs.estimates, rows))),
        embedding=normalize(_mean_of_models(outputs.embeddings @ rotations, rows), dim=-1).numpy(),
        centroids=normalize((outputs.centroids @ rotations).mean(0), dim=-1).numpy(),
    )


def _mean_of_models(values: Tensor, rows: NDArray[np.integer]) -> Tensor:
    """(models, judged images, width) -> (images, width)."""
    totals, counts = values.new_zeros(rows.max() + 1, values.shape[-1]), torch.zeros(rows.max() + 1, 1)
    for own_values, own_rows in zip(values, rows, strict=True):
        unpadded = own_rows[: own_rows.argmax() + 1]
        totals[unpadded] += own_values[: len(unpadded)]
        counts[unpadded] += 1
    return totals / counts


def inner_estimates(
    outputs: FoldOutputs, rows: NDArray[np.integer], folds: NDArray[np.integer], pairs: NDArray[np.integer]
) -> Estimates:
    """`Trained.inner`, from the models of `pairs` of folds."""
    table = torch.full((folds.max() + 1, len(folds), len(ESTIMATES)), torch.nan)
    for estimates, own_rows, pair in zip(outputs.estimates, rows, pairs, strict=True):
        table[pair.sum() - folds[own_rows], own_rows] = estimates
    return as_estimates(table)


def conclude(
    outputs: FoldOutputs, rows: NDArray[np.integer], labels: Labels, settings: TrainSettings, model: Model
) -> Trained[Model]:
    n_trained, n_bands = outputs.centroids.shape[1], outputs.ratios.shape[-1]
    stretch = (labels.n_ranks - 1) / (n_trained - 1)
    edges = stretch * (np.ceil(np.arange(1, n_bands) * n_trained / n_bands) - 0.5)
    judged, ratios = judge(on_ranks(outputs, labels.n_ranks), rows), outputs.ratios.nanmean(0)
    ranks = refined = torch.tensor(labels.ranks, dtype=torch.float32).clamp(0, labels.n_ranks - 1)
    verified, taught = torch.tensor(labels.verified), torch.tensor(labels.taught)
    outliers, dropped = torch.zeros(2, len(labels), dtype=torch.bool)
    if settings.method in ("sol", "both"):
        estimates = torch.from_numpy(judged.sol_rank).round()
        outliers = sol.detect_outliers(ranks, estimates, labels.n_ranks, settings.sol.outlier_beta, verified)
        refined = sol.relabel(ranks, estimates, outliers, labels.n_ranks)
    if settings.method in ("cassor", "both"):
        losses = (ranks - torch.from_numpy(judged.cassor_mean)).abs() * ~verified
        bands = torch.from_numpy(np.searchsorted(edges, labels.ranks, side="right"))
        dropped[taught] = ~cassor.select_small_loss(losses[taught], bands[taught], ratios[-1].nan_to_num(1))
    return Trained(
        **vars(judged),
        sol_refined=refined.numpy(),
        sol_outlier=outliers.numpy(),
        cassor_dropped=(dropped & ~verified).numpy(),
        selection_ratios=ratios.numpy(),
        band_edges=np.array([-0.5, *edges, labels.n_ranks - 0.5], np.float32),
        model=model,
    )
