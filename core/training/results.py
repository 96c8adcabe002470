"""What training returns. Arrays have one entry per image, in ranks. Imports no torch."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.support.arrays import Floats

Model = TypeVar("Model")


@dataclass(frozen=True)
class Estimates:
    """Predicted ranks. The fields of a method that was not trained are NaN."""

    predicted: Floats
    """The method's own best estimate; for `both`, the mean of SOL's and CASSOR's."""
    sol_rank: Floats
    """The soft minimum of the dissimilarities."""
    sol_nearest: Floats
    """The paper's own read-out: the least dissimilar rank (eq. 18)."""
    sol_lean: Floats
    """How much nearer the upper centroids are than the lower, in no unit. It goes on past the end ones."""
    cassor_mean: Floats
    cassor_spread: Floats
    """The standard deviation of the two networks' mixture. It is not calibrated."""


@dataclass(frozen=True)
class Judged(Estimates):
    """Each image as seen by the models that never trained on its fold."""

    embedding: Floats
    """(images, at most 32), of unit length, with all folds rotated into one space."""
    centroids: Floats
    """(ranks, same width)."""


@dataclass(frozen=True)
class Epoch(Judged):
    """The state of training after an epoch. Selection and relabelling are those of the first fold's model."""

    number: int
    """From 1 to `total`."""
    total: int
    selected: NDArray[np.bool_]
    """The images that this epoch trained on."""
    refined: Floats
    """The labels that this epoch trained on, after SOL's relabelling so far."""
    selection_ratios: Floats
    """(bands,): the part of each band that was selected; NaN for an empty band."""


@dataclass(frozen=True)
class Trained(Judged, Generic[Model]):
    sol_refined: Floats
    """The label after SOL's rule (eq. 19 to 21), applied once to the out-of-fold estimates."""
    sol_outlier: NDArray[np.bool_]
    cassor_dropped: NDArray[np.bool_]
    """Left out by CASSOR's selection, applied once to the out-of-fold estimates at the last ratios."""
    selection_ratios: Floats
    """(epochs, bands), averaged over folds: 1 during the warm-up, NaN for an empty band."""
    band_edges: Floats
    """(bands + 1,): band b holds the ranks from edge b to edge b + 1."""
    model: Model
    """Predicts new images."""
    inner: Estimates | None = None
    """(folds, images): by heads that saw neither that fold nor the image's; NaN for the fold's own images."""
