"""Which column holds the labels, and which the raters, groups and split."""

import math
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from enum import Enum, auto

import numpy as np
import pandas as pd

from core.dataset.formats.table import sample_of
from core.dataset.labels.numbers import split_unit
from core.dataset.labels.ranges import date_problem
from core.dataset.labels.spelling import as_number, as_range, is_blank, word_key
from core.dataset.labels.words import sound_ordered, spelling_key
from core.dataset.names import SPLIT_NAMES, Role, is_image_name, listing, role_of, words_of
from core.dataset.paths.locate import with_path_column
from core.dataset.paths.patterns import columns_in
from core.dataset.source import NO_GROUPS, Source
from core.dataset.votes.columns import columns_of_run, find_runs, holds_lists, possible_histogram
from core.errors import Question

_MIN_GROUPS = 10
_COLUMN_OPTIONS = (
    "path_column",
    "label_column",
    "group_column",
    "split_column",
    "rater_column",
    "predictions_column",
)


class _Fit(Enum):
    """Why a column might hold the labels."""

    NAMED = auto()
    ORDERED = auto()
    LAST_RESORT = auto()
    NONE = auto()


def with_real_names(source: Source, columns: list[str]) -> Source:
    """The source with each column spelled as in the table. One may also be given by its number, from 1."""
    for option in _COLUMN_OPTIONS:
        wanted = getattr(source, option)
        if wanted is None or wanted in columns or (option, wanted) == ("group_column", NO_GROUPS):
            continue
        if (option, wanted) == ("predictions_column", "none"):
            source = replace(source, predictions_column=None)
            continue
        if option == "label_column" and (source.label_pattern or columns_of_run(wanted, columns)):
            continue
        alike = [name for name in columns if word_key(name) == word_key(wanted)]
        if not alike and wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
            alike = [columns[int(wanted) - 1]]
        if alike == [""] and option == "path_column":
            source = with_path_column(source, "")
        elif len(alike) == 1 and alike[0]:
            source = source.answer(option, alike[0])
        else:
            named = [name for name in columns if name]
            message = f"There is no column {wanted!r}. The columns are {listing(named, 20)}."
            raise Question(message, option, get_close_matches(wanted, named, cutoff=0.8) or named)
    return source


def with_side_columns(cells: pd.DataFrame, source: Source) -> Source:
    """The source with the rater, group and split columns that the table names plainly."""
    taken = (source.path_column, source.label_column, source.predictions_column)
    free = [name for name in cells.columns if name not in taken]

    def only(names: list[str]) -> str | None:
        return names[0] if len(names) == 1 else None

    raters = [name for name in free if role_of(name) is Role.RATER]
    groups = [name for name in free if role_of(name) is Role.GROUP and cells[name].nunique() >= _MIN_GROUPS]
    splits = [name for name in free if _is_split(cells[name])]
    return replace(
        source,
        rater_column=source.rater_column or only(raters),
        group_column=source.group_column or only(groups),
        split_column=source.split_column or only(splits),
    )


def find_label_column(cells: pd.DataFrame, source: Source, ordered: Collection[str]) -> str:
    """The one plausible column of labels, or run of vote columns. Between two, it asks.

    `ordered` are the columns whose type says that they have an order.
    """
    sample = sample_of(cells)
    taken = {"", *(getattr(source, option) for option in _COLUMN_OPTIONS)}
    taken |= {name for name in columns_in(source.path_pattern or "") if role_of(name) is not Role.LABEL}
    free = [name for name in cells.columns if name not in taken and "audit" not in words_of(name)]
    runs = find_runs(sample[free])
    in_runs = {name for run in runs for name in columns_of_run(run, free)}
    fits: dict[_Fit, list[str]] = {fit: [] for fit in _Fit}
    for name in sorted(free, key=lambda name: sample[name].nunique() < 2):
        if name not in in_runs:
            fits[_fit(sample[name], cells[name], source.order, name in ordered)].append(name)
    if len(named := fits[_Fit.NAMED]) == 1 and words_of(named[0]) in (["label"], ["labels"]):
        return named[0]
    # Beside a column that is named as labels, a yes-or-no flag is no rival.
    plausible = named + [name for name in fits[_Fit.ORDERED] if not named or not _is_flag(sample[name])]
    plausible += [run for run in runs if not any(_sums_up(sample, name, run) for name in plausible)]
    candidates = plausible or fits[_Fit.LAST_RESORT]
    if len(candidates) == 1:
        return candidates[0]
    if not named and not runs and (histogram := possible_histogram(sample[free])):
        raise Question(
            f"The columns {histogram} look like counts of votes for each score. Are those the labels, "
            "or does one column hold them?",
            "label_column",
            [histogram, *(name for name in candidates if name not in columns_of_run(histogram, free))],
        )
    if not candidates:
        raise Question(
            f"None of the columns seems to hold ordered labels: {listing(list(cells.columns))}. "
            "Which one does? Labels that are in the file names need a label pattern instead.",
            "label_column",
            free,
        )
    message = f"Which column holds the labels: {listing(candidates)}?"
    raise Question(message, "label_column", candidates)


def _fit(sample: pd.Series, column: pd.Series, order: tuple[str, ...], is_ordered: bool) -> _Fit:
    role = role_of(str(sample.name))
    counts = sample.str.strip().value_counts()
    if len(counts) < 3:  # A rank may be so rare that the sample missed it.
        counts = column.str.strip().value_counts().iloc[: len(sample)]
    counts = counts[[not is_blank(text) for text in counts.index]]
    if counts.empty or is_image_name(counts.index[0]):
        return _Fit.NONE
    if order:
        listed = set(map(spelling_key, order))
        if 2 * counts[[spelling_key(text) in listed for text in counts.index]].sum() > counts.sum():
            return _Fit.NAMED if role is Role.LABEL else _Fit.ORDERED
        return _Fit.LAST_RESORT if role is Role.LABEL else _Fit.NONE
    if role is Role.LABEL:
        return _Fit.NAMED
    if role not in (Role.UNKNOWN, Role.DETAIL, Role.GROUP):
        return _Fit.NONE
    if holds_lists(sample):
        return _Fit.LAST_RESORT
    is_ordered = is_ordered or _is_ordered(counts)
    if role is Role.UNKNOWN and is_ordered and len(counts) > 1 and not _is_serial(sample):
        return _Fit.ORDERED
    return _Fit.LAST_RESORT if is_ordered or 1 < len(counts) <= counts.sum() / 2 else _Fit.NONE


def _is_ordered(counts: pd.Series) -> bool:
    repeats = 2 * len(counts) <= counts.sum()

    def is_quantity(text: str) -> bool:
        if not math.isnan(as_number(text)) or as_range(text):
            return True
        parts = None if date_problem(text) else split_unit(text)
        return parts is not None and (repeats or not parts[0])

    quantities = counts[[is_quantity(text) for text in counts.index]].sum()
    return 2 * quantities > counts.sum() or (len(counts) <= 20 and sound_ordered(list(counts.index)))


def _is_flag(sample: pd.Series) -> bool:
    return bool(sample.str.strip().isin(["0", "1", "0.0", "1.0", ""]).all())


def _is_serial(sample: pd.Series) -> bool:
    """Whether a column only numbers the rows."""
    steps = pd.to_numeric(sample, errors="coerce").diff().iloc[1:]
    return len(steps) > 10 and steps.nunique(dropna=False) == 1 and steps.iloc[0] >= 1


def _sums_up(sample: pd.DataFrame, name: str, run: str) -> bool:
    """Whether a column is the data set's own summary of a run of vote columns."""
    numbers = sample[[name, *columns_of_run(run, list(sample.columns))]].map(as_number)
    votes = numbers.iloc[:, 1:].fillna(0)
    summaries = [
        votes.mul(np.arange(votes.shape[1])).sum(axis=1) / votes.sum(axis=1),
        numbers.iloc[:, 1:].mean(axis=1),
    ]
    return numbers[name].nunique() > 1 and any(
        mean.nunique() > 1 and mean.corr(numbers[name]) > 0.85 for mean in summaries
    )


def _is_split(column: pd.Series) -> bool:
    if column.iloc[:100].str.strip().str.lower().isin(SPLIT_NAMES).mean() < 0.5:
        return role_of(str(column.name)) is Role.SPLIT and 2 <= column.nunique() <= 4
    return True
