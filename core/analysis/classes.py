"""The findings class by class. On a long scale, a class is one of CASSOR's bands of neighbouring ranks."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from core.dataset.scale import Scale


@dataclass(frozen=True)
class Classes:
    """A scale cut into a few classes, from lowest to highest."""

    names: tuple[str, ...]
    cuts: np.ndarray
    """The values between neighbouring classes."""
    centres: np.ndarray
    bands: np.ndarray
    """The band of CASSOR's in which each class was selected."""

    @classmethod
    def of(cls, scale: Scale, band_edges: np.ndarray) -> Self:
        """Each code of a coded scale, or else each band. `band_edges` are a round's, in values."""
        cuts = np.asarray(band_edges[1:-1], dtype=float)
        if scale.codes:
            codes = np.array(scale.codes)
            bands = np.searchsorted(cuts, codes)
            return cls(tuple(map(scale.show, codes)), (codes[:-1] + codes[1:]) / 2, codes, bands)
        # Since the round, edits to the label file may have shortened the scale.
        below, cuts = int((cuts <= scale.low).sum()), cuts[(cuts > scale.low) & (cuts <= scale.high)]
        edges = np.array([scale.low, *cuts, scale.high])
        firsts = [scale.low, *np.ceil(cuts / scale.step) * scale.step]
        lasts = [*(first - scale.step for first in firsts[1:]), scale.high]
        spans = [(scale.show(first), scale.show(last)) for first, last in zip(firsts, lasts, strict=True)]
        names = tuple(first if first == last else f"{first} to {last}" for first, last in spans)
        centres = np.array([(low + high) / 2 for low, high in pairwise(edges)])
        return cls(names, cuts, centres, below + np.arange(len(names)))

    def index(self, values: ArrayLike) -> np.ndarray:
        """Each value's class; -1 for NaN."""
        numbers = np.asarray(values, dtype=float)
        return np.where(np.isnan(numbers), -1, np.searchsorted(self.cuts, numbers, side="right"))


def given_class(rows: pd.DataFrame, classes: Classes) -> np.ndarray:
    """The class of each row's given label; -1 for a stray, or a row that was not audited."""
    return classes.index(rows["value"].where(rows["p_wrong"].notna() & ~rows["stray"]))


def best_label(rows: pd.DataFrame) -> np.ndarray:
    """The label that a person chose, where she changed it, and the suggested one elsewhere."""
    return np.where(rows["changed"], rows["label"], rows["suggested"])


def class_table(rows: pd.DataFrame, classes: Classes, dropped: np.ndarray) -> pd.DataFrame:
    """One row per class, by given label. `dropped` marks the rows that CASSOR leaves out.

    The columns are `name`, `images`, `flagged`, `changed`, `share_wrong` (the mean probability that a given
    label is wrong), `dropped`, and `dropped_wrong` (how many of those are expected to be wrong).
    """
    member = given_class(rows, classes)
    audited = member >= 0

    def total(per_row: ArrayLike) -> np.ndarray:
        return np.bincount(member[audited], np.asarray(per_row)[audited], minlength=len(classes.names))

    images = np.bincount(member[audited], minlength=len(classes.names))
    return pd.DataFrame(
        {
            "name": classes.names,
            "images": images,
            "flagged": total(rows["flagged"]).astype(int),
            "changed": total(rows["changed"]).astype(int),
            "share_wrong": total(rows["p_wrong"]) / np.where(images > 0, images, np.nan),
            "dropped": total(dropped).astype(int),
            "dropped_wrong": total(dropped * rows["p_wrong"]),
        }
    )


def transition_cells(rows: pd.DataFrame, classes: Classes) -> np.ndarray:
    """Each row's cell, `given class * classes + suggested class`; -1 if it was not audited."""
    given, suggested = given_class(rows, classes), classes.index(best_label(rows))
    return np.where((given >= 0) & (suggested >= 0), given * len(classes.names) + suggested, -1)


def transition_counts(rows: pd.DataFrame, classes: Classes) -> np.ndarray:
    """How many images go from each given class (rows) to each suggested class (columns)."""
    cells, size = transition_cells(rows, classes), len(classes.names)
    return np.bincount(cells[cells >= 0], minlength=size * size).reshape(size, size)
