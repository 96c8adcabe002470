"""What findings are computed from. Every array has one entry per row, and values are on the scale."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from core.dataset.scale import Scale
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
    unusual: Bools | None = None
    """The image is not one of the kind that the set is about, so its evidence means nothing."""
    supplied: bool = False
    """It rests on the user's own embeddings alone, which may have memorised the labels."""


@dataclass(frozen=True)
class Given:
    """The given labels."""

    value: Floats
    label_sd: Floats | None = None
    """The standard error of a consensus of votes; NaN or None where labels are not votes."""
    original: Floats | None = None
    """The labels as they were when decided on. In a corrected file, only these show the noise."""
    labelled_by: str | None = None
    """`eye`, `records`, or None if the user has not said."""


class Verdict(IntEnum):
    """What a person did with an image, and what that says of her opinion."""

    NONE = 0
    ACCEPT = 1  # within the tolerance of the suggestion shown
    REJECT = 2  # within the tolerance of the given label
    SET = 3  # this very value
    EXCLUDE = 4
    UNSURE = 5
    BULK = 6  # changed or kept, but nobody looked
    RATE = 7  # this very value, given blind; it changes no label


DECIDING = (Verdict.ACCEPT, Verdict.REJECT, Verdict.SET)
OPINING = (*DECIDING, Verdict.RATE)


@dataclass(frozen=True)
class Opinions:
    """One entry for each person who has judged an image, rather than for each row."""

    row: Ints
    reviewer: Ints
    """A place in `names`."""
    verdict: Ints
    value: Floats
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Ints | Bools) -> Self:
        return type(self)(
            self.row[which], self.reviewer[which], self.verdict[which], self.value[which], self.names
        )


@dataclass(frozen=True)
class Reviews:
    """The decisions in force, and everyone's opinions."""

    verdict: Ints
    value: Floats
    """The label after the decision, where it gives one."""
    opinions: Opinions
    clash: Bools
    """Two people's opinions are a tolerance or more apart, and nobody has looked a third time."""

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls.by_one_reviewer(np.zeros(n_rows, np.int8), np.full(n_rows, np.nan))

    @classmethod
    def by_one_reviewer(cls, verdict: Ints, value: Floats) -> Self:
        """`value` holds her ratings too."""
        rows = np.flatnonzero(np.isin(verdict, OPINING))
        opinions = Opinions(rows, np.zeros(len(rows), int), verdict[rows], value[rows], ("reviewer",))
        labels = np.where(np.isin(verdict, (*DECIDING, Verdict.BULK)), value, np.nan)
        return cls(verdict, labels, opinions, np.zeros(len(verdict), bool))

    @property
    def verified(self) -> Bools:
        """The label in force is one that a person chose while looking."""
        return (self.verdict >= Verdict.ACCEPT) & (self.verdict <= Verdict.SET)

    @property
    def judged(self) -> Bools:
        """Somebody has an opinion of the image."""
        return np.bincount(self.opinions.row, minlength=len(self.verdict)) > 0

    @property
    def looked_at(self) -> Bools:
        return self.judged | ((self.verdict != Verdict.NONE) & (self.verdict != Verdict.BULK))

    def of_rows(self, kept: Bools) -> Self:
        opinions = self.opinions.take(kept[self.opinions.row])
        opinions = replace(opinions, row=(np.cumsum(kept) - 1)[opinions.row])
        return type(self)(self.verdict[kept], self.value[kept], opinions, self.clash[kept])


@dataclass(frozen=True)
class FirstLooks:
    """The first answer about each image. Later ones may have been swayed by a suggestion."""

    value: Floats
    """NaN where there is none."""
    own: Bools
    """She gave a value of her own, rather than choose one that was shown."""
    label: Floats
    """The image's label at that time; without an answer, today's."""

    def differs(self, scale: Scale) -> Bools:
        return scale.differs(self.value, self.label)
