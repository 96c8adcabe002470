"""From a column of text to values on a scale, with a reason for each label that can't be used."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.labels.numbers import PLAIN_NUMBER, read_numbers, sentinels, split_unit
from core.dataset.labels.ranges import (
    Range,
    date_problem,
    is_day_number,
    is_sentinel_beside,
    place_ranges,
    range_behind_date,
)
from core.dataset.labels.spelling import as_number, as_range, is_blank, tidy, word_key
from core.dataset.labels.words import ask_for_order, evident_order, spelling_key
from core.dataset.names import listing
from core.dataset.scale import MAX_CODES, Scale
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.limits import MAX_WORDS

_FAR_OFF = "is far off the scale, so it probably means that there is none"
_UNIT_OF_TIME = re.compile(r"\d ?(hour|day|week|month|year)")


@dataclass(frozen=True)
class ParsedLabels:
    """For each row: the label as text, its value (NaN if it has none), and why it has none."""

    given: NDArray[np.object_]
    values: NDArray[np.float64]
    problems: NDArray[np.object_]
    scale: Scale
    notes: tuple[str, ...] = ()


def read_labels(column: pd.Series, in_use: NDArray[np.bool_], source: Source) -> ParsedLabels:
    """Only rows `in_use` shape the scale, so that a footer or a row without an image can't stretch it."""
    which, distinct = pd.factorize(column.str.strip(), sort=True)
    spellings = _Spellings(
        pd.Series(distinct, dtype="str"), np.bincount(which[in_use], minlength=len(distinct))
    )
    spellings.set_aside_blanks(source)
    scale = (
        _read_ordered(spellings, source.order, source) if source.order else _read_unordered(spellings, source)
    )
    values = np.where(spellings.problems == "", spellings.values, np.nan)
    given = spellings.texts.to_numpy(dtype=object, copy=True)
    # A plain number keeps its spelling, unless its point turned out to mark thousands.
    as_written = spellings.texts.str.fullmatch(PLAIN_NUMBER).to_numpy(copy=True)
    as_written[as_written] = given[as_written].astype(float) == values[as_written]
    respelled = spellings.read() & (bool(scale.words) | ~as_written)
    given[respelled] = scale.format_all(values[respelled])
    return ParsedLabels(given[which], values[which], spellings.problems[which], scale, tuple(spellings.notes))


def read_predictions(column: pd.Series, scale: Scale, source: Source) -> NDArray[np.float64]:
    """A model's predictions as values: the scale's own words, or any number. Others are NaN."""
    which, distinct = pd.factorize(column.str.strip())
    texts = pd.Series(distinct, dtype="str")
    values = read_numbers(texts, source.decimal or ("comma" if texts.str.contains(",").any() else "point"))
    if scale.words:
        codes = dict(zip(map(spelling_key, scale.words), scale.codes, strict=True))
        named = np.array([codes.get(spelling_key(text), np.nan) for text in texts.tolist()])
        values = np.where(np.isnan(named), values, named)
    if np.isnan(values).all():
        message = (
            f"The column {column.name!r} holds no predictions on the scale, which runs {scale.describe()}."
        )
        raise AuditError(message, "predictions_column")
    return values[which]


class _Spellings:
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
        self.set_aside(found, _FAR_OFF)
        if found:
            self.notes.append(
                f"Taken to mean no label: {listing(self.texts.iloc[found].tolist())}. "
                'To keep all numbers as labels, set the missing labels to "nothing".'
            )

    def commonest_by_value(self) -> dict[float, str]:
        """The usual spelling of each value, in the order of the values."""
        read = np.flatnonzero(self.read())
        _check_word_count(len(np.unique(self.values[read])))
        rarest_first = read[np.argsort(self.counts[read], kind="stable")]
        return dict(
            sorted({float(self.values[index]): self.texts.iloc[index] for index in rarest_first}.items())
        )


def _read_unordered(spellings: _Spellings, source: Source) -> Scale:
    spellings.values = read_numbers(spellings.texts, source.decimal)
    rest = spellings.unread()
    if (
        spellings.rows(rest) > spellings.rows(spellings.read())
        and len(rest) <= 30
        and _mixes_units(rest.values())
    ):
        return _read_ordered(spellings, _order_of_words(spellings), source)
    ranges = {index: ends for index, text in rest.items() if (ends := as_range(text))}
    closed = [index for index, ends in ranges.items() if math.isfinite(sum(ends))]
    with_unit = {
        index: parts for index, text in rest.items() if index not in closed and (parts := split_unit(text))
    }
    numbers = spellings.rows(spellings.read())
    half = (numbers + spellings.rows(rest)) / 2
    few = spellings.read().sum() + len(ranges) <= MAX_CODES
    # 0, 1+, 2+, 3+ are grades: as ranges they would overlap.
    pluses = not closed and len({low for low, high in ranges.values() if high == math.inf}) > 1
    many_ranges = spellings.rows(closed) > 0.2 * numbers or (few and spellings.rows(ranges) > 0.02 * numbers)
    if many_ranges and not pluses and numbers + spellings.rows(ranges) >= half:
        return _read_ranges(spellings, ranges, source)
    if (spellings.rows(with_unit) > numbers or (few and pluses)) and numbers + spellings.rows(
        with_unit
    ) >= half:
        if scale := _read_with_units(spellings, with_unit, source):
            return scale
    elif numbers >= half:
        for index in ranges.keys() - set(closed):  # Top-coding, as in "90+" among ages.
            spellings.values[index] = min(ranges[index], key=abs)
        return _numeric_scale(spellings, source)
    return _read_ordered(spellings, _order_of_words(spellings), source)


def _mixes_units(texts: Collection[str]) -> bool:
    """`6 months` comes before `2 years`, whatever the numbers say."""
    return len({unit for text in texts for unit in _UNIT_OF_TIME.findall(text.casefold())}) > 1


def _numeric_scale(spellings: _Spellings, source: Source) -> Scale:
    spellings.set_aside(spellings.unread(), "is not a number")
    spellings.set_aside_sentinels(source)
    read = spellings.read()
    return Scale.of_values(np.repeat(spellings.values[read], spellings.counts[read]), source.tolerance)


def _read_with_units(
    spellings: _Spellings, with_unit: dict[int, tuple[str, str, str]], source: Source
) -> Scale | None:
    """Numbers with a unit (`45 years`) or a name (`2 - moderate`). None if they don't settle the order."""
    numbers = read_numbers(pd.Series([parts[1] for parts in with_unit.values()], dtype="str"), source.decimal)
    units = [re.sub(r"s\b|\s", "", word_key(f"{before}#{after}")) for before, _, after in with_unit.values()]
    found = pd.DataFrame(
        {"number": numbers, "unit": units, "rows": spellings.counts[list(with_unit)]}, index=list(with_unit)
    )
    rows_by_unit = found.groupby("unit")["rows"].sum()
    named = found["number"].nunique() <= MAX_CODES
    if not (named and found.groupby("number")["unit"].nunique().max() == 1):
        if rows_by_unit.max() < 0.8 * rows_by_unit.sum():
            return None
        found = found[found["unit"] == rows_by_unit.idxmax()]
    spellings.values[found.index] = found["number"]
    spellings.set_aside(spellings.unread(), "is not written like the others")
    scale = _numeric_scale(spellings, source)
    return replace(scale, words=tuple(spellings.commonest_by_value().values())) if scale.codes else scale


def _read_ranges(spellings: _Spellings, ranges: dict[int, Range], source: Source) -> Scale:
    bare = np.flatnonzero(spellings.read()).tolist()
    _check_word_count(len(ranges) + len(bare))
    backwards = [index for index, (low, high) in ranges.items() if low > high]
    spellings.set_aside(backwards, "is a range that runs backwards")
    ends = {index: ranges[index] for index in ranges if index not in backwards}
    limits = [limit for both in ends.values() for limit in both if math.isfinite(limit)] or [0.0]
    for index in bare:
        number = float(spellings.values[index])
        if is_day_number(number, limits):
            spellings.set_aside([index], "is a day number: a spreadsheet probably made a date of a range")
        elif not source.missing and is_sentinel_beside(number, limits):
            spellings.set_aside([index], _FAR_OFF)
        else:
            ends[index] = (number, number)
    # A range that became a date is no label any more, but its neighbours are still two steps apart.
    lost = filter(None, map(range_behind_date, spellings.texts[spellings.problems != ""]))
    counts = Counter(dict.fromkeys(lost, 0))
    for index, both in ends.items():
        counts[both] += int(spellings.counts[index])
    places = place_ranges(counts)
    for index, both in ends.items():
        spellings.values[index] = places[both]
    spellings.set_aside(spellings.unread(), "is not a range or a number")
    words = spellings.commonest_by_value()
    return Scale.of_words(list(words.values()), source.tolerance, list(words))


def _order_of_words(spellings: _Spellings) -> list[str]:
    spellings.values[:] = np.nan
    texts = [text for index, text in spellings.unread().items() if spellings.counts[index]]
    _check_word_count(len(texts))
    words = list({spelling_key(text): text for text in reversed(texts)}.values())
    if order := words if len(words) < 2 else evident_order(words):
        return order
    raise ask_for_order(words, "The labels are words.")


def _read_ordered(spellings: _Spellings, order: tuple[str, ...] | list[str], source: Source) -> Scale:
    _check_word_count(len(order))
    places = {spelling_key(word): place for place, word in enumerate(order)}
    if len(places) < len(order):
        raise Question(f"The order names a label twice: {listing(order)}. List each once.", "order")
    words = list(order)
    for index, text in reversed(spellings.unread().items()):
        if (place := places.get(spelling_key(text))) is not None:
            spellings.values[index], words[place] = place, text
    unlisted = {
        index: text for index, text in spellings.unread().items() if as_number(text) not in (-1, 99, 999)
    }
    present = np.unique(spellings.values[spellings.read()]).astype(int)
    strays = spellings.rows(unlisted)
    if strays > max(2, 0.05 * spellings.counts.sum()) or (strays and not len(present)):
        _check_word_count(len(unlisted))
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


def _check_word_count(count: int) -> None:
    if count > MAX_WORDS:
        raise AuditError(
            f"There are more than {MAX_WORDS:,} different words or ranges, the limit.",
            "label_column",
        )
