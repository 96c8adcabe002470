"""The user's own model as further sources: its predictions, or a probe on its embeddings."""

import numpy as np

from core.dataset.images.embeddings import vector_problems
from core.evidence.folds import Folds
from core.evidence.frozen import probe_evidence
from core.evidence.result import RoundInput
from core.evidence.screening.memorised import has_memorised, memorised_note
from core.support.arrays import Floats, Ints
from core.support.limits import MIN_IMAGES
from core.support.progress import Progress
from core.training.labels import Labels

PREDICTIONS, EMBEDDINGS = OWN_SOURCES = ("predictions", "extra embeddings")
MOST_WEIGHT = 0.75
"""The images always keep a say, since a source may have memorised its labels a little."""


def with_own_model(
    inputs: RoundInput, rows: Ints, centres: Floats, labels: Labels, folds: Folds, progress: Progress
) -> tuple[Floats, dict[str, Floats], list[str]]:
    """The combined ranks of `rows`, the sources that joined, and a note on each that did not."""
    offered = {}
    if inputs.extra_vectors is not None:
        offered[EMBEDDINGS] = _probed(inputs, rows, labels, folds, progress)
    if inputs.predictions is not None:
        offered[PREDICTIONS] = _calibrated(
            inputs.scale.to_rank(inputs.predictions[rows]), labels, folds.probe
        )
    given, images = inputs.scale.to_rank(inputs.given_values[rows]), centres
    joined, notes = {}, []
    for name, ranks in offered.items():
        if np.isfinite(ranks).sum() < MIN_IMAGES:
            notes.append(f"Too few of your {name} could be read, so they were left out.")
        elif has_memorised(ranks, images, given):
            notes.append(memorised_note(name))
        else:
            lead = np.nan_to_num(ranks - centres)
            weights = _weights(lead, labels.ranks - centres, labels, folds.probe)
            if weights.any():
                joined[name], centres = centres + lead, centres + weights * lead
            else:
                notes.append(f"Your {name} add nothing to what the images show, so they were left out.")
    return centres, joined, notes


def _probed(inputs: RoundInput, rows: Ints, labels: Labels, folds: Folds, progress: Progress) -> Floats:
    vectors, at = inputs.extra_vectors, inputs.vector_places(rows)
    assert vectors is not None
    ranks, usable = np.full(len(rows), np.nan), np.flatnonzero(np.array(vector_problems(vectors))[at] == "")
    if len(usable) >= MIN_IMAGES and len(np.unique(folds.networks[usable])) > 1:
        parts, seed = np.zeros(vectors.shape[1], int), inputs.settings.seed
        probe = probe_evidence(
            vectors, at[usable], parts, labels.take(usable), folds.take(usable), seed, progress
        )
        ranks[usable] = probe.source.outer[:, 0]
    return ranks


def _calibrated(predictions: Floats, labels: Labels, folds: Ints) -> Floats:
    """Ranks, put through the straight line that fits the other folds' labels: a model may be biased."""
    ranks = np.full(len(folds), np.nan)
    for fold in np.unique(folds):
        taught = (folds != fold) & labels.taught & np.isfinite(predictions)
        if len(np.unique(predictions[taught])) > 1:
            line = np.polyfit(predictions[taught], labels.ranks[taught], 1)
            ranks[folds == fold] = np.polyval(line, predictions[folds == fold]).clip(0, labels.n_ranks - 1)
    return ranks


def _weights(lead: Floats, residuals: Floats, labels: Labels, folds: Ints) -> Floats:
    """For each row, the share of a source's lead that best explains the other folds' residuals."""
    products, squares = (np.bincount(folds, lead * each * labels.taught) for each in (residuals, lead))
    weights = (products.sum() - products) / np.maximum(squares.sum() - squares, 1e-12)
    return np.where(weights < 0.1, 0, np.minimum(weights, MOST_WEIGHT))[folds]
