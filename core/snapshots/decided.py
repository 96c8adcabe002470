"""The standing decisions, applied to the labels of today."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.dataset import Dataset
from core.dataset.scale import Scale
from core.errors import AuditError
from core.findings.inputs import FirstLooks, Reviews, Verdict
from core.snapshots.opinions import opinions_of
from core.workspace.records import ACTIONS

_VERDICTS = {action: Verdict[action.upper()] for action in ACTIONS}
_GIVING_A_LABEL = ("accept", "reject", "set")


@dataclass(frozen=True)
class Decided:
    """The standing decisions, applied to the data set."""

    table: pd.DataFrame
    """By audit id, oldest first: each image's last decision, or else its last rating, and `conflict`."""
    reviews: Reviews
    original: NDArray[np.floating]
    """Each image's given value; where the file has since taken a decided label, the value before that."""
    looks: pd.DataFrame
    """Every answer that a person gave while looking, oldest first, with its `verdict` and `value`."""

    def first_looks(self, given: NDArray[np.floating]) -> FirstLooks:
        first = self.looks.dropna(subset="value").drop_duplicates("audit_id")
        ids, value, own = (
            first["audit_id"].to_numpy(),
            np.full(len(given), np.nan),
            np.zeros(len(given), bool),
        )
        value[ids], own[ids] = first["value"], first["action"].isin(("rate", "set"))
        label = self.labels(given)
        moved_before = self.column("bulk", False)[ids] & (self.column("entry", 0)[ids] < first["entry"])
        label[ids] = np.where(moved_before, label[ids], self.original[ids])
        return FirstLooks(value, own, label)

    def labels(self, given: NDArray[np.floating]) -> NDArray[np.floating]:
        """Each image's value after the decisions."""
        return np.where(np.isnan(self.reviews.value), given, self.reviews.value)

    def column(self, name: str, default: float | bool) -> NDArray:
        """One of the table's numeric columns, for every image."""
        values = np.full(len(self.reviews.verdict), default)
        values[self.table.index] = self.table[name]
        return values

    def text_column(self, name: str) -> pd.Series:
        return self.table[name].reindex(pd.RangeIndex(len(self.reviews.verdict)), fill_value="")


def applied(standing: pd.DataFrame, dataset: Dataset) -> Decided:
    """A decision whose given label has since changed in the file is a conflict, and changes no label.

    If the file now says what the decision said (a clean export replaced it, say), the two agree.
    """
    is_rating = standing["action"] == "rate"
    undecided = ~standing["audit_id"].isin(standing["audit_id"][~is_rating])
    table = standing[~is_rating | undecided].drop_duplicates("audit_id", keep="last").set_index("audit_id")
    rows = dataset.rows[["given", "value", "position"]].iloc[table.index]
    given_text, given = rows["given"].array, rows["value"].to_numpy()

    def values_of(column: str) -> NDArray[np.float64]:
        return np.where(table[column].array == given_text, given, parsed(table[column], dataset.scale))

    def same(values: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.isclose(values, given, rtol=1e-9, atol=0)

    decided, decided_on = values_of("label"), values_of("given")
    edited = (table["given"].array != given_text) & ~same(decided_on)
    if dataset.votes is not None:  # Every consensus shifts a little when votes are added.
        edited &= dataset.scale.differs(decided_on, given) | np.isnan(decided_on - given)
    labelled = table["action"].isin(_GIVING_A_LABEL).to_numpy()
    kept = labelled & (table["label"] == table["given"]).to_numpy()
    off_the_scale = labelled & ~kept & np.isnan(decided)
    conflict = ((edited & ~same(decided)) | off_the_scale) & (rows["position"].to_numpy() >= 0)
    conflict &= ~table["action"].isin(("exclude", "rate")).to_numpy()  # These are about the image alone.
    value = np.where(labelled & ~kept & ~conflict, decided, given)

    verdict = table["action"].map(_VERDICTS).to_numpy(dtype=np.int8, copy=True)
    verdict[labelled & table["bulk"].to_numpy()] = Verdict.BULK
    verdict[conflict | (labelled & np.isnan(value))] = Verdict.NONE
    n_rows = len(dataset.rows)
    verdicts, values = np.zeros(n_rows, np.int8), np.full(n_rows, np.nan)
    verdicts[table.index], values[table.index] = verdict, np.where(labelled & ~conflict, value, np.nan)
    void = table.index[conflict | (table["action"] == "exclude").to_numpy()]
    looks = _with_values(standing[~standing["bulk"] & ~standing["audit_id"].isin(void)], dataset)
    reviews = Reviews(verdicts, values, *opinions_of(looks, n_rows, dataset.scale))
    original = dataset.rows["value"].to_numpy(copy=True)
    taken_over = labelled & edited & ~conflict & np.isfinite(decided_on)
    original[table.index[taken_over]] = decided_on[taken_over]
    return Decided(table.assign(conflict=conflict), reviews, original, looks)


def _with_values(entries: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With each entry's `verdict` and `value`. A label spelt as in her file has that one's value."""
    rows = dataset.rows[["given", "value"]].iloc[entries["audit_id"]]
    as_given = entries["label"].array == rows["given"].array
    values = np.where(as_given, rows["value"], parsed(entries["label"], dataset.scale))
    return entries.assign(verdict=entries["action"].map(_VERDICTS).astype(np.int8), value=values)


def parsed(texts: Iterable[str], scale: Scale) -> NDArray[np.float64]:
    def value_of(text: str) -> float:
        try:
            return scale.parse(text)
        except AuditError:
            return math.nan

    codes, distinct = pd.factorize(pd.Series(texts))
    return np.array([value_of(text) for text in distinct], dtype=float)[codes]
