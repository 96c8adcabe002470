"""What findings are computed from. Every array has one entry per row, and values are on the scale."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from core.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Evidence:
    """What the images say, from models that saw neither the image nor its copies nor its group."""

    centre: Floats
    """The value that the image looks like; NaN for a row that was not audited."""
    lottery: Floats
    """A seeded uniform draw per image. Random checks are made in this order."""
    doubt: Ints | None = None
    """0, 1 or 2: the image is clearer than others that look like the same value, as clear, or less clear."""


@dataclass(frozen=True)
class Given:
    """The given labels."""

    value: Floats
    label_sd: Floats | None = None
    """The standard error of a consensus of votes; NaN or None where labels are not votes."""
    original: Floats | None = None
    """The labels as they were when decided on. In a corrected file, only these show the noise."""


class Verdict(IntEnum):
    """What a decision says about the true label."""

    NONE = 0
    ACCEPT = 1  # within the tolerance of the suggestion shown
    REJECT = 2  # within the tolerance of the given label
    SET = 3  # this very value
    EXCLUDE = 4
    UNSURE = 5
    BULK = 6  # changed or kept, but nobody looked


@dataclass(frozen=True)
class Reviews:
    """The decisions in force."""

    verdict: Ints
    value: Floats
    """The label after the decision, where it gives one."""

    @classmethod
    def none(cls, n_rows: int) -> "Reviews":
        return cls(np.zeros(n_rows, np.int8), np.full(n_rows, np.nan))

    @property
    def verified(self) -> Bools:
        return (self.verdict >= Verdict.ACCEPT) & (self.verdict <= Verdict.SET)
