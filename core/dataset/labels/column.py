"""The distinct texts of a label column, and the two scales that they can end on: numbers, or words."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.labels.numbers import PLAIN_NUMBER, sentinels
from core.dataset.labels.ranges import (
    date_problem,
)
from core.dataset.labels.spelling import as_number, is_blank, tidy
from core.dataset.labels.words import ask_for_order, evident_order, spelling_key
from core.dataset.names import listing
from core.dataset.scale import MAX_CODES, Scale
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.limits import MAX_WORDS

FAR_OFF = "is far off the scale, so it probably means that there is none"
MOST_TO_ORDER = 30
_NO_RANK = (-1, 99, 999)


class Spellings:
    """The distinct texts of a label column, and what has been made of each so far."""

    def __init__(self, texts: pd.Series, counts: NDArray[np.intp]) -> None:
        self.texts, self.counts = texts, counts
        self.values = np.full(len(texts), np.nan)
        self.problems = np.full(len(texts), "", dtype=object)
        self.notes: list[str] = []

    def unread(self) -> dict[int, str]:
        """The texts that have neither a value nor a problem yet, commonest first."""
        indices = np.flatnonzero(np.isnan(self.values) & (self.problems == ""))
        indices = indices[np.argsort(-self.counts[indices], kind="stable")]
        return dict(zip(indices.tolist(), self.texts.iloc[indices].tolist(), strict=True))

    def read(self) -> NDArray[np.bool_]:
        return np.isfinite(self.values) & (self.problems == "") & (self.counts > 0)

    def rows(self, indices: dict | list | NDArray) -> int:
        return int(self.counts[indices if isinstance(indices, np.ndarray) else list(indices)].sum())

    def set_aside(self, indices: dict | list, reason: str) -> None:
        for index in indices:
            self.problems[index] = f"the label {self.texts.iloc[index][:60]!r} {reason}"

    def set_aside_blanks(self, source: Source) -> None:
        missing, listed = ({spelling_key(text) for text in texts} for texts in (source.missing, source.order))
        suspects = self.texts if missing else self.texts[~self.texts.str.fullmatch(PLAIN_NUMBER)]
        for index, text in zip(suspects.index, suspects.tolist(), strict=True):
            key = spelling_key(text)
            if not tidy(text):
                self.problems[index] = "the label is blank"
            elif key in missing or (is_blank(text) and key not in listed):
                self.problems[index] = f"the label {text!r} means that there is none"
            elif key not in listed:
                self.problems[index] = date_problem(text)

    def set_aside_sentinels(self, source: Source) -> None:
        if source.missing:
            return
        read = np.flatnonzero(self.read())
        found = read[sentinels(self.values[read], self.counts[read])].tolist()
        self.set_aside(found, FAR_OFF)
        if found:
            self.notes.append(
                f"Taken to mean no label: {listing(self.texts.iloc[found].tolist())}. "
                'To keep all numbers as labels, set the missing labels to "nothing".'
            )

    def commonest_by_value(self) -> dict[float, str]:
        """The usual spelling of each value, in the order of the values."""
        read = np.flatnonzero(self.read())
        check_word_count(len(np.unique(self.values[read])))
        rarest_first = read[np.argsort(self.counts[read], kind="stable")]
        return dict(
            sorted({float(self.values[index]): self.texts.iloc[index] for index in rarest_first}.items())
        )


def numeric_scale(spellings: Spellings, source: Source) -> Scale:
    spellings.set_aside(spellings.unread(), "is not a number")
    spellings.set_aside_sentinels(source)
    read = spellings.read()
    return Scale.of_values(
        _without_rare_halves(np.repeat(spellings.values[read], spellings.counts[read])), source.tolerance
    )


def _without_rare_halves(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A few 2.5 among the grades 0 to 4 lie between two of them, and make no finer scale."""
    grades = np.unique(values[values % 1 == 0])
    if not 2 <= len(grades) <= MAX_CODES:
        return values
    between = (values % 1 != 0) & (grades[0] < values) & (values < grades[-1])
    return values[~between] if between.mean() <= 0.05 else values


def read_as_words(spellings: Spellings, source: Source, reason: str) -> Scale:
    spellings.values[:] = np.nan
    texts = [text for index, text in spellings.unread().items() if spellings.counts[index]]
    check_word_count(len(texts))
    words = list({spelling_key(text): text for text in reversed(texts)}.values())
    if order := words if len(words) < 2 else evident_order(words):
        return read_ordered(spellings, order, source)
    raise ask_for_order([word for word in words if as_number(word) not in _NO_RANK], reason)


def read_ordered(spellings: Spellings, order: tuple[str, ...] | list[str], source: Source) -> Scale:
    check_word_count(len(order))
    places = {spelling_key(word): place for place, word in enumerate(order)}
    if len(places) < len(order):
        raise Question(f"The order names a label twice: {listing(order)}. List each once.", "order")
    words = list(order)
    for index, text in reversed(spellings.unread().items()):
        if (place := places.get(spelling_key(text))) is not None:
            spellings.values[index], words[place] = place, text
    unlisted = {index: text for index, text in spellings.unread().items() if as_number(text) not in _NO_RANK}
    present = np.unique(spellings.values[spellings.read()]).astype(int)
    strays = spellings.rows(unlisted)
    if strays > max(2, 0.05 * spellings.counts.sum()) or (strays and not len(present)):
        check_word_count(len(unlisted))
        names = list({spelling_key(text): text for text in unlisted.values()}.values())
        reason = (
            f"The order leaves out {listing(names, 5)} ({strays:,} rows), "
            "and they are not named as missing labels."
        )
        raise ask_for_order([words[place] for place in present] + names, reason)
    spellings.set_aside(spellings.unread(), "is not in the order given")
    if len(present) < 2:
        words = [words[place] for place in present]
    return Scale.of_words(words, source.tolerance)


def check_word_count(count: int) -> None:
    if count > MAX_WORDS:
        raise AuditError(
            f"There are more than {MAX_WORDS:,} different words or ranges, the limit.",
            "label_column",
        )
