"""Votes that lie across columns: a histogram (`c1..c5`), or one column for each rater."""

import re
from itertools import groupby

import numpy as np
import pandas as pd

from core.dataset.formats.table import sample_of
from core.dataset.labels.numbers import read_numbers
from core.dataset.labels.spelling import as_number
from core.dataset.names import Role, role_of, words_of
from core.dataset.source import Source, split_list
from core.errors import Question
from core.support.arrays import Floats
from core.support.limits import MAX_VOTE_COLUMNS

_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_LIST = r'[\[(]?[-\d.,;"\s]*[\])]?'
_FEWEST_UNNAMED = 5
_TOTALS = frozenset(["total", "count", "n", "num", "votes", "ratings", "sum"])


def columns_of_run(run: str, columns: list[str]) -> list[str]:
    """The columns that `first..last` covers, by name or by number from 1; none if it is not such a run."""
    places = {str(place + 1): place for place in range(len(columns))}
    places |= {name: place for place, name in enumerate(columns)}
    first, _, last = (part.strip() for part in run.partition(".."))
    if run in columns or not last or first not in places or last not in places:
        return []
    return columns[places[first] : places[last] + 1]


def find_runs(sample: pd.DataFrame) -> list[str]:
    """Runs of neighbouring columns whose names and numbers both say that they hold votes."""

    def family(place: int) -> object:
        name = sample.columns[place]
        if _names_a_rater(name):
            return Role.RATER
        match = _NUMBERED.fullmatch(name)
        return (match[1], match[3], int(match[2]) - place) if match and match[1] != "column " else place

    runs = []
    for _, places in groupby(range(sample.shape[1]), family):
        names = [sample.columns[place] for place in places]
        could_be = 2 < len(names) <= MAX_VOTE_COLUMNS and role_of(names[0]) is not Role.DETAIL
        if (could_be or (len(names) > 1 and _names_a_rater(names[0]))) and _kind(sample[names], None):
            runs.append(f"{names[0]}..{names[-1]}")
    return runs


def possible_histogram(sample: pd.DataFrame) -> str | None:
    """A run that only its numbers suggest, as in a file without a header: one to offer, not to assume.

    Neighbouring columns of a histogram rise and fall together, and its tails dwindle.
    """
    if not _FEWEST_UNNAMED <= sample.shape[1] <= MAX_VOTE_COLUMNS:
        return None
    numbers = pd.DataFrame(as_numbers(sample, None))
    numbers = numbers.loc[:, (numbers >= 0).all()].reindex(columns=numbers.columns)
    linked = np.diagonal(numbers.rank().corr().to_numpy(), offset=1) > 0.3
    chains = [list(places) for is_linked, places in groupby(range(len(linked)), linked.item) if is_linked]
    if not chains:
        return None
    chain, means = max(chains, key=len), numbers.mean().tolist()
    first, last = chain[0], chain[-1] + 1
    while first > 0 and means[first - 1] <= 1.5 * means[first]:
        first -= 1
    while last + 1 < len(means) and means[last + 1] <= 1.5 * means[last]:
        last += 1
    run = sample.iloc[:, first : last + 1]
    is_histogram = run.shape[1] >= _FEWEST_UNNAMED and _kind(run, None) == "counts"
    return f"{run.columns[0]}..{run.columns[-1]}" if is_histogram else None


def holds_lists(column: pd.Series) -> bool:
    """Whether the cells are lists of numbers, as in `[0, 3, 5, 2, 1]`. A list of two may be a range."""
    texts = column.iloc[:: max(1, len(column) // 300)].str.strip()
    lists = texts[texts.str.startswith("[") & texts.str.fullmatch(_LIST)]
    return 2 * len(lists) > (texts != "").sum() and bool((lists.str.count(r"-?[\d.]+") > 2).any())


def listed_numbers(column: pd.Series) -> pd.Series:
    """The numbers in all the lists, as text, each indexed by its row."""
    texts = column.str.strip()
    items = texts.where(texts.str.fullmatch(_LIST), "").str.findall(r"-?[\d.]+").explode()
    return items.fillna("").astype("str")


def as_numbers(cells: pd.DataFrame, decimal: str | None) -> Floats:
    which, distinct = pd.factorize(stacked(cells).str.strip())
    return read_numbers(pd.Series(distinct, dtype="str"), decimal)[which].reshape(cells.shape[::-1]).T


def stacked(cells: pd.DataFrame) -> pd.Series:
    return pd.concat([column for _, column in cells.items()], ignore_index=True)


def kind_of_run(cells: pd.DataFrame, source: Source) -> str:
    """Whether the columns are `counts` or `raters`."""
    if source.votes in ("counts", "raters"):
        return source.votes
    if kind := _kind(sample_of(cells), source.decimal):
        return kind
    raise Question(
        f"Do the numbers in {source.label_column} count the votes for each score, "
        "or hold one rater's vote each?",
        "votes",
        {"counts": "they count the votes for each score", "raters": "each column is one rater"},
    )


def _names_a_rater(name: str) -> bool:
    """`reader 2` or `rater_ann` does; `rater`, `rater_id` and `worker_age` are about one."""
    words = words_of(name)
    if not words or role_of(words[0]) is not Role.RATER:
        return False
    return any(map(str.isdigit, name)) or role_of(name) in (Role.UNKNOWN, Role.LABEL)


def _kind(cells: pd.DataFrame, decimal: str | None) -> str | None:
    """Raters rise and fall together, at much the same level. In a histogram only neighbours do."""
    if all(map(_names_a_rater, cells.columns)):
        return "raters"
    numbers = pd.DataFrame(as_numbers(cells, decimal))
    counts = numbers.fillna(0)
    totals = counts.sum(axis=1)
    together = numbers.corr(min_periods=5).to_numpy()
    if totals.any() and (counts >= 0).all(axis=None):
        if np.isclose(totals, totals.median(), rtol=0.02).mean() > 0.9:
            return "counts"
        shares = counts.div(totals, axis=0).corr().to_numpy()
        apart = np.abs(np.subtract.outer(np.arange(len(shares)), np.arange(len(shares))))
        near, far = (pd.Series(shares[pairs]).mean() for pairs in (apart == 1, apart >= len(apart) / 2))
        if (counts == counts.round()).all(axis=None) and (near > far + 0.25 or (together < -0.4).any()):
            return "counts"
    known = together[np.isfinite(together)]
    level = np.ptp(numbers.mean().fillna(numbers.mean(axis=None))) < 2 * numbers.std().mean()
    return "raters" if len(known) and (known > 0.2).all() and level else None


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
            f"The vote values must be {len(names)} different numbers, as {from_one} does.",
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
        f"Do the columns {names[0]} to {names[-1]} count votes for {as_written} or for {from_one}?",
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
