"""Filtering and sorting the gallery."""

import operator
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from core.analysis.map_selection import undecided_suspects
from core.errors import AuditError
from core.review.offers import offered_labels
from core.review.tiles import file_names
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Bools, Floats, Ints

DECISIONS = ("accept", "reject", "set", "exclude", "unsure")
MOST_CHOICES = 50
AS_GOOD_AS_CERTAIN = 0.99
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Query:
    """Which images to show, and in what order. An empty field doesn't filter."""

    show: str = "suspects"
    """One of `views`."""
    given_from: float | None = None
    given_to: float | None = None
    direction: str = ""
    """up or down: where the suggestion lies from the given label."""
    least_error: float | None = None
    name: str = ""
    column: str | None = None
    cell: str = ""
    """A whole cell of `column`, or else part of one; or a comparison such as `>30` or `10..20`."""
    sort: str = "suspicion"
    """suspicion, error, direction, given, suggested, decision, name, or `column:` and one of her columns."""
    reverse: bool = False


class Column:
    """A column of text, prepared once so that filtering and sorting work on its distinct cells."""

    def __init__(self, cells: pd.Series) -> None:
        self._codes, distinct = pd.factorize(cells.astype("str").fillna(""))
        self._distinct = pd.Series(distinct)

    @cached_property
    def _numbers(self) -> Floats:
        numeric = self._distinct.str.fullmatch(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?")
        return self._distinct.where(numeric).astype(float).to_numpy()

    @cached_property
    def _places(self) -> Ints:
        """Each distinct cell's place in order: numbers by size, then text by alphabet."""
        alphabetical = self._distinct.str.lower().argsort().to_numpy()
        order = alphabetical[np.argsort(self._numbers[alphabetical], kind="stable")]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return places

    def sort_keys(self) -> Ints:
        return self._places[self._codes]

    def choices(self) -> list[str]:
        """The distinct cells, if they are few enough to pick from."""
        return [] if len(self._distinct) > MOST_CHOICES else self._distinct[np.argsort(self._places)].tolist()

    def matching(self, text: str) -> Bools:
        whole_cell = (self._distinct == text).to_numpy()
        if whole_cell.any():  # Else "male" would find "female" too.
            found = whole_cell
        elif comparison := re.fullmatch(rf"\s*([<>]=?){_NUMBER}", text):
            found = _COMPARISONS[comparison[1]](self._numbers, float(comparison[2]))
        elif between := re.fullmatch(rf"{_NUMBER}\.\.{_NUMBER}", text):
            found = (self._numbers >= float(between[1])) & (self._numbers <= float(between[2]))
        else:
            found = _containing(self._distinct, text)
        return found[self._codes]


class Searcher:
    """Answers queries on one version of her table."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.table = snapshot.table
        self._paths = file_names(snapshot)
        self._columns: dict[str | None, Column] = {}

    def column(self, name: str | None) -> Column:
        """One of her columns, or the file names for None."""
        if name is not None and name not in self.table.columns:
            raise AuditError(f"The label file has no column {name!r}. Choose another.")
        if name not in self._columns:
            self._columns[name] = Column(self._paths if name is None else self.table[name])
        return self._columns[name]

    def find(self, snapshot: Snapshot, query: Query, among: Ints | None = None) -> Ints:
        """The audit ids that match, in order. Ties go to the larger expected error."""
        given = snapshot.rows["value"].to_numpy()
        shift = offered_labels(snapshot) - given
        keep = _shown(snapshot, query.show) & (snapshot.rows["position"].to_numpy() >= 0)
        if among is not None:
            keep &= np.isin(np.arange(len(keep)), among)
        if query.given_from is not None:
            keep &= given >= query.given_from
        if query.given_to is not None:
            keep &= given <= query.given_to
        if query.direction:
            keep &= shift > 0 if query.direction == "up" else shift < 0
        if query.least_error:
            keep &= np.abs(shift) >= query.least_error * (1 - 1e-9)
        if query.name:
            keep &= _containing(self._paths, query.name)
        if query.column is not None and query.cell:
            keep &= self.column(query.column).matching(query.cell)
        found = np.flatnonzero(keep)
        suspicion = -snapshot.scores.expected_error[found]
        keys = self._sort_keys(snapshot, query.sort, shift)[found]
        return found[np.lexsort((suspicion, -keys if query.reverse else keys))]

    def _sort_keys(self, snapshot: Snapshot, sort: str, shift: Floats) -> Floats | Ints:
        rows = snapshot.rows
        match sort.partition(":"):
            case ("suspicion", _, _):
                waiting = np.where(undecided(rows), rows["p_wrong"], rows["p_wrong"] - 2)
                return -np.minimum(waiting, AS_GOOD_AS_CERTAIN)
            case ("error", _, _):
                return -np.abs(shift)
            case ("direction", _, _):
                return shift
            case ("given", _, _):
                return rows["value"].to_numpy()
            case ("suggested", _, _):
                return offered_labels(snapshot)
            case ("decision", _, _):
                return np.where(
                    ~undecided(rows), pd.Index(DECISIONS).get_indexer(pd.Index(rows["action"])), np.nan
                )
            case ("name", _, _):
                return self.column(None).sort_keys()
            case ("column", _, name):
                return self.column(name).sort_keys()
        raise AuditError(f"The gallery can't sort by {sort!r}.")


def undecided(rows: pd.DataFrame) -> Bools:
    return rows["undecided"].to_numpy()


def views(snapshot: Snapshot) -> list[str]:
    """What the gallery can show of this audit. The suspects are the undecided ones."""
    usual = ["suspects", "all", "undecided", "decided", "changed", "bulk", *DECISIONS]
    return usual + [view for view in ("conflict", "rate", "unusual", "sol") if _shown(snapshot, view).any()]


def _shown(snapshot: Snapshot, show: str) -> Bools:
    rows = snapshot.rows
    match show:
        case "rate":
            return (rows["action"] == "rate").to_numpy()
        case "unusual":
            return snapshot.result.unusual_codes >= 0
        case "sol":
            return snapshot.result.sol_outlier & np.isfinite(snapshot.result.sol_refined)
        case "all":
            return np.ones(len(rows), bool)
        case "suspects":
            return undecided_suspects(rows)
        case "undecided":
            return undecided(rows)
        case "decided":
            return ~undecided(rows)
        case "changed" | "bulk" | "conflict":
            return rows[show].to_numpy()
        case action if action in DECISIONS:
            return (rows["action"] == action).to_numpy() & ~undecided(rows)
    raise AuditError(f"The gallery can't show {show!r}.")


def _containing(cells: pd.Series, text: str) -> Bools:
    return cells.astype("str").str.contains(text, case=False, regex=False).to_numpy(bool)
