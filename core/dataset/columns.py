"""Which column holds the labels, and which the raters, groups and split."""

import math
from dataclasses import replace

import pandas as pd

from core.dataset.names import SPLIT_NAMES, Role, is_image_name, listing, role_of, words_of
from core.dataset.numbers import undress
from core.dataset.path_patterns import columns_in
from core.dataset.ranges import date_problem
from core.dataset.source import Source, flag
from core.dataset.spelling import as_number, as_range, is_blank, word_key
from core.dataset.vote_columns import columns_of_run, find_runs
from core.dataset.words import sound_ordered, spelling_key
from core.errors import AuditError, Question

_SAMPLE_ROWS = 1_000
_MIN_GROUPS = 10
_COLUMN_OPTIONS = ("path_column", "label_column", "group_column", "split_column", "rater_column")


def with_real_names(source: Source, columns: list[str]) -> Source:
    """The source with each column spelled as in the table. A column may also be given by its number, from 1."""
    for option in _COLUMN_OPTIONS:
        wanted = getattr(source, option)
        if wanted is None or (option == "label_column" and source.label_pattern):
            continue
        if wanted in columns or (option == "label_column" and columns_of_run(wanted, columns)):
            continue
        alike = [name for name in columns if word_key(name) == word_key(wanted)]
        if not alike and wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
            alike = [columns[int(wanted) - 1]]
        if len(alike) != 1 or not alike[0]:
            raise Question(
                f"There is no column {wanted!r}. Choose {flag(option)} from {listing(columns, 20)}.",
                option,
                columns,
            )
        source = source.answer(option, alike[0])
    return source


def with_side_columns(cells: pd.DataFrame, source: Source) -> Source:
    """The source with the rater, group and split columns that the table names plainly."""
    free = [name for name in cells.columns if name not in (source.path_column, source.label_column)]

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


def find_label_column(cells: pd.DataFrame, source: Source) -> str:
    """The one plausible column of labels, or run of vote columns. Between two, it asks."""
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE_ROWS)]
    taken = {getattr(source, option) for option in _COLUMN_OPTIONS} | set(
        columns_in(source.path_pattern or "")
    )
    free = [name for name in cells.columns if name and (name not in taken or role_of(name) is Role.LABEL)]
    free = [name for name in free if name != source.path_column and not name.startswith("audit_")]
    runs = find_runs(sample[free])
    in_runs = {name for run in runs for name in columns_of_run(run, free)}
    merits = {name: _merit(sample[name], cells[name], source) for name in free if name not in in_runs}
    named = sorted(
        (name for name, merit in merits.items() if merit == 3), key=lambda name: sample[name].nunique() < 2
    )
    plausible = named + [name for name, merit in merits.items() if merit == 2]
    plausible += [run for run in runs if not any(_sums_up(sample, name, run) for name in plausible)]
    if len(named) == 1 and words_of(named[0]) in (["label"], ["labels"]):
        return named[0]
    candidates = plausible or [name for name, merit in merits.items() if merit == 1]
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise AuditError(
            f"No column holds ordered labels: the columns are {listing(list(cells.columns))}. "
            "Name one with --label-column, or use --label-pattern if the labels are in the file names."
        )
    raise Question(
        f"Which column holds the labels: {listing(candidates)}? Choose with --label-column.",
        "label_column",
        candidates,
    )


def _merit(sample: pd.Series, column: pd.Series, source: Source) -> int:
    """3: named like labels. 2: holds something ordered. 1: could be labels if nothing else is. 0: can't be."""
    role = role_of(str(sample.name))
    texts = (
        sample[~sample.map(is_blank).astype(bool)] if sample.str.strip().any() else column[column != ""][:100]
    )
    counts = texts.str.strip().value_counts()
    if counts.empty or any(map(is_image_name, counts.index[:3])):
        return 0
    if source.order:
        listed = set(map(spelling_key, source.order))
        if 2 * counts[[spelling_key(text) in listed for text in counts.index]].sum() > counts.sum():
            return 3 if role is Role.LABEL else 2
        return 1 if role is Role.LABEL else 0
    if role is Role.LABEL:
        return 3
    if len(counts) < 2:
        return int(
            (role is Role.UNKNOWN and column.nunique() > 1) or (column.nunique() == 1 and _is_ordered(counts))
        )
    if role is Role.UNKNOWN and _is_ordered(counts) and not _is_serial(sample):
        return 2
    return int(
        role in (Role.UNKNOWN, Role.DETAIL, Role.GROUP)
        and (_is_ordered(counts) or len(counts) < len(texts) / 2)
    )


def _is_ordered(counts: pd.Series) -> bool:
    repeats = 2 * len(counts) <= counts.sum()

    def is_quantity(text: str) -> bool:
        if not math.isnan(as_number(text)) or as_range(text):
            return True
        parts = None if date_problem(text) else undress(text)
        return parts is not None and (repeats or not parts[0])

    quantities = counts[[is_quantity(text) for text in counts.index]].sum()
    return 2 * quantities > counts.sum() or (len(counts) <= 20 and sound_ordered(list(counts.index)))


def _is_serial(sample: pd.Series) -> bool:
    """Whether a column only numbers the rows."""
    steps = pd.to_numeric(sample, errors="coerce").diff().iloc[1:]
    return len(steps) > 10 and steps.nunique(dropna=False) == 1 and steps.iloc[0] >= 1


def _sums_up(sample: pd.DataFrame, name: str, run: str) -> bool:
    """Whether a column is the data set's own summary of a run of vote columns."""
    numbers = sample[[name, *columns_of_run(run, list(sample.columns))]].map(as_number)
    votes = numbers.iloc[:, 1:].fillna(0)
    summaries = [
        votes.mul(range(votes.shape[1])).sum(axis=1) / votes.sum(axis=1),
        numbers.iloc[:, 1:].mean(axis=1),
    ]
    return numbers[name].nunique() > 1 and any(
        mean.nunique() > 1 and mean.corr(numbers[name]) > 0.85 for mean in summaries
    )


def _is_split(column: pd.Series) -> bool:
    if column.iloc[:100].str.strip().str.lower().isin(SPLIT_NAMES).mean() < 0.5:
        return role_of(str(column.name)) is Role.SPLIT and 2 <= column.nunique() <= 4
    return True
