"""Which columns of a file of answers hold the labels, and what each label is on the audit's scale."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from core.dataset.batch import known_labels
from core.dataset.columns import find_label_column, with_side_columns
from core.dataset.dataset import Dataset
from core.dataset.formats.folder import labels_from_names
from core.dataset.formats.records.label_studio import ANNOTATOR, BOOKKEEPING, is_export
from core.dataset.formats.table import Table, sample_of
from core.dataset.labels.parse import read_labels
from core.dataset.labels.spelling import as_number, is_blank, tidy
from core.dataset.labels.words import spelling_key
from core.dataset.names import Role, listing, role_of
from core.dataset.paths.known import ALIAS_COLUMN
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.dataset.votes.columns import columns_of_run, holds_lists, kind_of_run, stacked
from core.dataset.votes.tally import tally_columns, tally_lists
from core.errors import AuditError, Question
from core.support.arrays import Floats, Ints

NO_ANSWERS = "None of these tasks has an answer yet. Export them once they are annotated."
_AS_PRINTED = 0.9
"""A column in which this share of the labels are the given ones may just have been copied along."""
_GRADE = re.compile(r"(?:([^\W\d_]+)[ _-]?)?(\d+)(?: ?[-–:=(] ?[^\W\d]\D*)?")


class AnswerReader:
    """Reads the labels of a table whose rows are known to be these `images`."""

    def __init__(self, table: Table, images: Ints, source: Source, audited: Dataset) -> None:
        self._table, self._cells, self._images, self._audited = table, table.cells, images, audited
        self._no_label = {*map(spelling_key, (*source.missing, *audited.source.missing))}
        self._source = replace(source, order=audited.scale.words, missing=audited.source.missing)
        self._known, self._own_words = known_labels(audited), _codes_by_word(source.order, audited.scale)

    def lines(self, names: pd.Series) -> tuple[pd.DataFrame, str | None]:
        """A line for each answer, with its `row`, `text`, `value`, `annotator` and whether it is `blank`,
        and the column that they are from.
        """
        cells, source = self._cells, self._source
        own_pattern = self._audited.source.label_pattern if cells.shape[1] == 1 else None
        row, everyone = np.arange(len(cells)), np.ones(len(cells), bool)
        if pattern := source.label_pattern or own_pattern:
            return self._lines(row, labels_from_names(names, pattern), ""), None
        rater = source.rater_column or (ANNOTATOR if ANNOTATOR in cells else None)
        source = with_side_columns(cells, replace(source, rater_column=rater))
        column = source.label_column or self._label_column(source)
        source = replace(source, label_column=column)
        run = columns_of_run(column, list(cells.columns))
        if run and kind_of_run(cells[run], source) == "raters":
            return self._lines(np.tile(row, len(run)), stacked(cells[run]), np.repeat(run, len(row))), column
        if run or holds_lists(cells[column]):  # The votes of people without names count as one answer.
            if run:
                values = tally_columns(cells, run, everyone, source, self._known).labels.values
            else:
                values = tally_lists(cells, everyone, source, self._known)[1].labels.values
            lines = {"row": row, "text": "", "value": values, "annotator": "", "blank": np.isnan(values)}
            return pd.DataFrame(lines), column
        annotators = _as_first_spelt(cells[source.rater_column]) if source.rater_column else ""
        texts = cells[column]
        if is_export(self._table) and ANNOTATOR in cells:
            texts = texts.mask(cells[ANNOTATOR] == "", "")  # Nobody has answered this task.
        return self._lines(row, texts, annotators), column

    def _label_column(self, source: Source) -> str:
        cells = self._cells
        others = [name for name in cells.columns if name not in (source.path_column, source.rater_column)]
        if is_export(self._table):
            # A task's own data may hold the given label, under a likelier name than the answer's.
            others = [name for name in others if name not in (*BOOKKEEPING, ALIAS_COLUMN, "image")]
            filled = [name for name in others if (cells[name] != "").any()]
            if not (candidates := list(filter(self._holds_labels, filled)) or filled):
                raise AuditError(NO_ANSWERS)
        else:
            likeliest = others[0] if len(others) == 1 else find_label_column(cells, source, ())
            candidates = [*self._rivals(likeliest, others), likeliest]
        if len(candidates) > 1:
            raise Question(
                f"Which column holds the answers: {listing(candidates)}?", "label_column", candidates
            )
        return candidates[0]

    def _rivals(self, column: str, others: list[str]) -> list[str]:
        """A sheet that went out with its labels may come back with the answers beside them."""
        if column not in self._cells or len(others) < 2:
            return []
        values, own = self._values(self._cells[column].str.strip()), self._audited.table.columns
        given = self._audited.rows["value"].to_numpy()[self._images]
        if not (compared := (self._images >= 0) & np.isfinite(values)).any():
            return []
        if np.isclose(values, given)[compared].mean() < _AS_PRINTED:
            return []
        added = [
            name
            for name in others
            if name == "audit_label"
            or not (name in own or name.startswith("audit_") or role_of(name) in (Role.ID, Role.DETAIL))
        ]
        return [
            name
            for name in filter(self._holds_labels, added)
            if not np.allclose(self._values(self._cells[name].str.strip()), values, equal_nan=True)
        ]

    def _holds_labels(self, column: str) -> bool:
        texts = self._cells[column].str.strip()
        return bool(np.isfinite(self._values(sample_of(texts[texts != ""].to_frame())[column])).any())

    def _lines(self, row: Ints, texts: pd.Series, annotators: object) -> pd.DataFrame:
        texts, words = texts.str.strip().reset_index(drop=True), self._audited.scale.words
        on_the_scale = {*map(spelling_key, words), *self._own_words}
        keys = {text: spelling_key(text) for text in texts.unique()}
        blanks = [
            t for t, key in keys.items() if key in self._no_label or (is_blank(t) and key not in on_the_scale)
        ]
        lines = {"row": row, "text": texts, "value": self._values(texts), "annotator": annotators}
        return pd.DataFrame(lines).assign(blank=texts.isin(blanks))

    def _values(self, texts: pd.Series) -> Floats:
        which, distinct = pd.factorize(texts)
        everyone, scale = np.ones(len(distinct), bool), self._audited.scale
        values = read_labels(pd.Series(distinct, dtype="str"), everyone, self._source, self._known).values
        for place, text in enumerate(distinct.tolist()):
            if spelling_key(text) in self._own_words:
                values[place] = self._own_words[spelling_key(text)]
            elif math.isnan(values[place]) and not scale.words:
                values[place] = _unusual_number(text, scale)
        return values[which]


def _codes_by_word(order: tuple[str, ...], scale: Scale) -> dict[str, float]:
    """A reviewer may have words of her own for the grades."""
    if order and len(order) != len(scale.codes):
        wanted = f"{len(scale.codes)} grades" if scale.codes else "too many ranks for words"
        raise AuditError(f"The order has {len(order)} words, but the scale {scale.describe()} has {wanted}.")
    return dict(zip(map(spelling_key, order), scale.codes, strict=False))


def _unusual_number(text: str, scale: Scale) -> float:
    """One far off the scale, which is for a person to confirm, or a grade such as `KL3` or `2 (mild)`."""
    if scale.is_stray(number := as_number(text)):
        return number
    if scale.codes and (grade := _GRADE.fullmatch(text)):
        word = grade[1]  # Not any word: "not 3" is no 3.
        if not word or (word.isupper() and len(word) < 3) or role_of(word) is Role.LABEL:
            return as_number(grade[2])
    return math.nan


def annotator_key(name: str) -> str:
    """Label Studio may know a person only by a number, which is then shown as `annotator 2`."""
    return tidy(name).casefold().removeprefix("annotator ")


def _as_first_spelt(annotators: pd.Series) -> np.ndarray:
    first: dict[str, str] = {}
    spelt = {name: first.setdefault(annotator_key(name), name.strip()) for name in annotators.unique()}
    return annotators.map(spelt).to_numpy()
