"""More labels for a data set that has been read: the same columns, on the same scale."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.labels.parse import KnownLabels
from core.dataset.labels.spelling import word_key
from core.dataset.paths.patterns import columns_in
from core.dataset.reader import anchored, open_table, read_open_table
from core.dataset.source import FORMAT_OPTIONS, Source
from core.dataset.votes.columns import columns_of_run
from core.errors import AuditError

_OF_THE_LABELS = ("votes", "vote_values")


def read_batch(source: Source, frame: pd.DataFrame | None, audited: Dataset) -> Dataset:
    """Whatever `source` leaves unset is as in the audit where that fits, and is otherwise found."""
    source, before = anchored(source), audited.source
    if source.labels is not None and not source.labels.exists():
        raise AuditError(f"There is no file or folder at {source.labels}. Check the path.")
    known = known_labels(audited)
    # Where it can't be read as it is, it may be saved as the audit's file was, or share its images' folder.
    attempts = [source, _filled(source, before, FORMAT_OPTIONS)]
    attempts += [replace(each, images=before.images) for each in attempts if source.images is None]
    failures = []
    for attempt in dict.fromkeys(attempts):
        try:
            table = open_table(attempt, frame)
            batch = read_open_table(table, _with_columns(attempt, before, list(table.cells.columns)), known)
        except AuditError as error:
            failures.append(error)
        else:
            return replace(batch, levels=audited.levels)
    raise failures[0]


def known_labels(audited: Dataset) -> KnownLabels:
    if audited.votes is not None:
        return KnownLabels(audited.scale, pd.Series())
    return KnownLabels(audited.scale, audited.table[audited.source.label_column][audited.usable])


def _with_columns(source: Source, before: Source, columns: list[str]) -> Source:
    keys = {word_key(name) for name in columns}

    def has(name: str | None) -> bool:
        return name is not None and word_key(name) in keys

    options = ["missing", *(each for each in ("path_column", "rater_column") if has(getattr(before, each)))]
    if before.path_pattern and not source.path_column and all(map(has, columns_in(before.path_pattern))):
        options.append("path_pattern")
    if not (source.label_column or source.label_pattern):
        if has(before.label_column) or columns_of_run(before.label_column or "", columns):
            options += ["label_column", *_OF_THE_LABELS]
        elif before.label_pattern:
            options.append("label_pattern")
    return replace(_filled(source, before, options), order=before.order, tolerance=before.tolerance)


def _filled(source: Source, before: Source, options: Sequence[str]) -> Source:
    unset = (option for option in options if getattr(source, option) in (None, ()))
    return replace(source, **{option: getattr(before, option) for option in unset})
