"""Votes that lie across columns: a histogram (`c1..c5`), or one column for each rater."""

import re
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.formats.table import sample_of
from core.dataset.names import Role, role_of, words_of
from core.dataset.numbers import read_numbers
from core.dataset.source import Source, split_list
from core.dataset.spelling import as_number
from core.errors import Question

Floats = NDArray[np.float64]

_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_MOST_VOTE_COLUMNS = 101
_TOTALS = frozenset(["total", "count", "n", "num", "votes", "ratings", "sum"])


def columns_of_run(run: str, columns: list[str]) -> list[str]:
    """The columns that `first..last` covers, by name or by number from 1; none if it is not such a run."""
    places = {str(number): number - 1 for number in range(1, len(columns) + 1)} | {
        n: i for i, n in enumerate(columns)
    }
    first, _, last = (part.strip() for part in run.partition(".."))
    if run in columns or not last or first not in places or last not in places:
        return []
    return columns[places[first] : places[last] + 1]


def find_runs(sample: pd.DataFrame) -> list[str]:
    """Runs of neighbouring columns that hold votes."""

    def family(place_and_name: tuple[int, str]) -> object:
        place, name = place_and_name
        if (
            words_of(name)[:1]
            and role_of(words_of(name)[0]) is Role.RATER
            and role_of(name) is not Role.DETAIL
        ):
            return "raters"
        match = _NUMBERED.fullmatch(name)
        return (match[1], match[3], int(match[2]) - place) if match and match[1] != "column " else place

    runs = []
    for kind, members in groupby(enumerate(sample.columns), family):
        names = [name for _, name in members]
        if len(names) < (2 if kind == "raters" else 3) or (
            kind != "raters" and len(names) > _MOST_VOTE_COLUMNS
        ):
            continue
        numbers = as_numbers(sample[names], None) if kind != "raters" else None
        if numbers is None or (words_of(names[0])[:1] not in (["tag"], ["fold"]) and _kind(names, numbers)):
            runs.append(f"{names[0]}..{names[-1]}")
    return runs


def as_numbers(cells: pd.DataFrame, decimal: str | None) -> Floats:
    which, distinct = pd.factorize(stacked(cells).str.strip())
    return read_numbers(pd.Series(distinct, dtype="str"), decimal)[which].reshape(cells.shape[::-1]).T


def stacked(cells: pd.DataFrame) -> pd.Series:
    return pd.concat([column for _, column in cells.items()], ignore_index=True)


def kind_of_run(cells: pd.DataFrame, source: Source) -> str:
    """Whether the columns are `counts` or `raters`."""
    if source.votes in ("counts", "raters"):
        return source.votes
    if kind := _kind(list(cells.columns), as_numbers(sample_of(cells), source.decimal)):
        return kind
    raise Question(
        f"Do the columns {source.label_column} count the votes for each score (--votes counts), "
        "or hold one rater's vote each (--votes raters)?",
        "votes",
        ("counts", "raters"),
    )


def _kind(names: list[str], numbers: Floats) -> str | None:
    """Raters rise and fall together. In a histogram, many low votes mean few high ones."""
    if all(role_of(word) is Role.RATER for name in names for word in words_of(name)[:1] or ["?"]):
        return "raters"
    frame = pd.DataFrame(numbers)
    if frame.isna().all(axis=None):
        return None
    together = frame.corr(min_periods=5).to_numpy()
    counts = frame.fillna(0)
    totals = counts.sum(axis=1)
    whole = (counts == counts.round()).all(axis=None)
    shares = any(np.isclose(totals, total, rtol=0.02).mean() > 0.9 for total in (1, 100))
    looks_counted = (counts >= 0).all(axis=None) and whole and (counts == 0).any(axis=None)
    if shares or (looks_counted and (together < 0).any()):
        return "counts"
    return "raters" if (together[np.isfinite(together)] > 0.2).all() and np.isfinite(together).any() else None


def scores_counted(names: list[str], columns: list[str], option: str | None) -> Floats:
    """The score that each column of a histogram counts."""
    from_one = f"1..{len(names)}"
    if option:
        first, dots, last = option.partition("..")
        scores = np.array([as_number(text) for text in ((first, last) if dots else split_list(option))])
        scores = np.linspace(scores[0], scores[1], len(names)) if dots else scores
        if len(scores) == len(names) and np.isfinite(scores).all() and len(set(scores)) == len(names):
            return scores
        raise Question(
            f"--vote-values must give {len(names)} different numbers, as {from_one} does.",
            "vote_values",
            [from_one],
        )
    matches = [_NUMBERED.fullmatch(name) for name in names]
    written = [int(match[2]) for match in matches if match]
    # score2 to score11 as the second to eleventh columns are numbered by place, not by score.
    if len(written) < len(names) or written == [columns.index(name) + 1 for name in names]:
        return np.arange(1.0, len(names) + 1)
    if min(written) <= 1:
        return np.array(written, dtype=float)
    as_written = f"{written[0]}..{written[-1]}"
    raise Question(
        f"Do the columns {names[0]} to {names[-1]} count votes for {as_written} or for {from_one}? "
        "Choose with --vote-values.",
        "vote_values",
        (as_written, from_one),
    )


def vote_counts(cells: pd.DataFrame, names: list[str], decimal: str | None) -> Floats:
    """A histogram as counts. Shares are multiplied by their total, or by the fewest votes that fit."""
    counts = as_numbers(cells[names], decimal)
    counts[(counts < 0).any(axis=1)] = 0
    counts = np.nan_to_num(counts)
    if (counts == counts.round()).all():
        return counts
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
    totals = [name for name in cells.columns if name not in names and _TOTALS.intersection(words_of(name))]
    fewest = np.round(1 / np.where(shares > 1e-3, shares, 1).min(axis=1))
    total = as_numbers(cells[totals], decimal)[:, 0] if len(totals) == 1 else fewest
    return shares * np.where(total >= 1, total, fewest)[:, None]
