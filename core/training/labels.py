"""What training knows about each image's label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.errors import AuditError


@dataclass(frozen=True)
class Labels:
    """One entry per image. Ranks run from 0 to `n_ranks` - 1 and may be fractional."""

    ranks: NDArray[np.floating]
    verified: NDArray[np.bool_]
    """A verified label is always selected, has no noise and is never relabelled."""
    sigma: NDArray[np.floating]
    """The label's own noise in ranks, as known from votes; NaN takes the scale's default."""
    n_ranks: int
    excluded: NDArray[np.bool_] | None = None
    """Never trained on, but still judged by its fold's model."""
    given_ranks: NDArray[np.floating] | None = None
    """The ranks before any review, if some have been reviewed."""

    def __post_init__(self) -> None:
        if self.n_ranks < 2:
            raise AuditError("Training needs at least two ranks. Check the label column.")
        if not len(self.ranks) == len(self.verified) == len(self.sigma):
            raise AuditError("Ranks, verified and sigma differ in length. Give one entry per image in each.")
        if not np.isfinite(self.ranks).all():
            raise AuditError("Some ranks are missing. Leave out the images that have no label.")

    @classmethod
    def of_ranks(cls, ranks: ArrayLike, n_ranks: int) -> "Labels":
        """Labels that nobody has verified, with the default noise."""
        values = np.asarray(ranks, dtype=float)
        return cls(values, np.zeros(len(values), bool), np.full(len(values), np.nan), n_ranks)

    @property
    def taught(self) -> NDArray[np.bool_]:
        return np.ones(len(self), bool) if self.excluded is None else ~self.excluded

    def take(self, rows: NDArray[np.integer]) -> "Labels":
        return Labels(
            self.ranks[rows], self.verified[rows], self.sigma[rows], self.n_ranks, ~self.taught[rows]
        )

    def on_ranks(self, n_ranks: int) -> "Labels":
        """The same labels on a scale of another length."""
        factor = (n_ranks - 1) / (self.n_ranks - 1)
        return Labels(self.ranks * factor, self.verified, self.sigma * factor, n_ranks, self.excluded)

    def __len__(self) -> int:
        return len(self.ranks)
