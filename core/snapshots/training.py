"""The labels that the next round learns from."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from core.errors import AuditError
from core.findings.inputs import Verdict
from core.snapshots.decided import applied
from core.snapshots.scoring import Snapshots
from core.support.arrays import Bools, Floats
from core.workspace.workspace import Workspace

SURE_BELOW = 0.25
"""A combination less likely than this to be wrong counts as verified: never dropped or refined."""


class TrainingLabels(NamedTuple):
    values: Floats
    """NaN for a row that is set aside."""
    verified: Bools
    excluded: Bools
    given: Floats
    """Before any decision; NaN where it can't be used."""


def training_labels(workspace: Workspace, revision: int) -> TrainingLabels:
    """Where someone has an opinion, its combination with the label and the evidence; else the given label.

    A label changed in bulk is the model's own guess: training on it would let the model confirm itself.
    """
    imported = workspace.imported()
    dataset = imported.dataset
    decided = applied(workspace.log.standing(revision), dataset)
    reviews, verified = decided.reviews, decided.reviews.verified
    values = np.where(verified, reviews.value, decided.original)
    if len(reviews.opinions):
        # With no round to score, or a damaged one, her decisions serve as they are.
        with suppress(AuditError):
            scores = Snapshots(workspace).at(revision, imported, decided).scores
            combined = reviews.judged & np.isfinite(scores.suggested)
            values = np.where(combined, scores.suggested, values)
            verified = (verified & (values == reviews.value)) | (
                combined & (scores.p_suggested_wrong < SURE_BELOW)
            )
    # A label that a person set makes up for one that the file lacks.
    trainable = dataset.usable | (reviews.verified & (dataset.rows["position"].to_numpy() >= 0))
    excluded = (reviews.verdict == Verdict.EXCLUDE) | dataset.scale.is_stray(values)
    given = np.where(dataset.usable & ~dataset.scale.is_stray(decided.original), decided.original, np.nan)
    return TrainingLabels(np.where(trainable, values, np.nan), verified, excluded, given)
