"""From a column of text to values on a scale, with a reason for each label that can't be used."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.labels.column import (
    FAR_OFF,
    Spellings,
    check_word_count,
    numeric_scale,
    read_as_words,
    read_ordered,
)
from core.dataset.labels.grades import has_other_grades, read_between_grades
from core.dataset.labels.numbers import PLAIN_NUMBER, read_numbers, split_unit
from core.dataset.labels.quantities import read_mixed_units, read_with_units
from core.dataset.labels.ranges import (
    Range,
    is_day_number,
    is_sentinel_beside,
    place_ranges,
    range_behind_date,
)
from core.dataset.labels.spelling import as_range
from core.dataset.labels.words import spelling_key
from core.dataset.scale import MAX_CODES, Scale
from core.dataset.source import Source
from core.errors import AuditError


@dataclass(frozen=True)
class ParsedLabels:
    """For each row: the label as text, its value (NaN if it has none), and why it has none."""

    given: NDArray[np.object_]
    values: NDArray[np.float64]
    problems: NDArray[np.object_]
    scale: Scale
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class KnownLabels:
    """Labels that have been read before, as they were written, and their scale."""

    scale: Scale
    texts: pd.Series


def read_labels(
    column: pd.Series, in_use: NDArray[np.bool_], source: Source, known: KnownLabels | None = None
) -> ParsedLabels:
    """Only rows `in_use` shape the scale, so that a footer or a row without an image can't stretch it."""
    if known is not None:
        return _read_words(column, known.scale) if known.scale.words else _read_beside(column, known, source)
    which, distinct = pd.factorize(column.str.strip(), sort=True)
    spellings = Spellings(
        pd.Series(distinct, dtype="str"), np.bincount(which[in_use], minlength=len(distinct))
    )
    spellings.set_aside_blanks(source)
    scale = (
        read_ordered(spellings, source.order, source) if source.order else _read_unordered(spellings, source)
    )
    values = np.where(spellings.problems == "", spellings.values, np.nan)
    given = spellings.texts.to_numpy(dtype=object, copy=True)
    # A plain number keeps its spelling, unless its point turned out to mark thousands.
    as_written = spellings.texts.str.fullmatch(PLAIN_NUMBER).to_numpy(copy=True)
    as_written[as_written] = given[as_written].astype(float) == values[as_written]
    respelled = spellings.read() & (bool(scale.words) | ~as_written)
    given[respelled] = scale.format_all(values[respelled])
    return ParsedLabels(given[which], values[which], spellings.problems[which], scale, tuple(spellings.notes))


def _read_words(column: pd.Series, scale: Scale) -> ParsedLabels:
    given = column.str.strip()
    which, distinct = pd.factorize(given)
    values = _codes_of(distinct.tolist(), scale)[which]
    unknown = ("the label '" + given.str[:60] + "' is not on the scale").mask(
        given == "", "the label is blank"
    )
    return ParsedLabels(given.to_numpy(object), values, np.where(np.isnan(values), unknown, ""), scale)


def _read_beside(column: pd.Series, known: KnownLabels, source: Source) -> ParsedLabels:
    """After the known labels, which alone settle the units and the notation, as a few new ones could not."""
    scale = known.scale
    before = known.texts if len(known.texts) else pd.Series(scale.format_all([scale.low, scale.high]))
    both = pd.concat([before, column], ignore_index=True).astype("str")
    read, new = read_labels(both, np.arange(len(both)) < len(before), source), slice(len(before), None)
    if np.isnan(read.values[new]).any():
        # A notation that only the new labels use is read too, unless it would change the known ones.
        with suppress(AuditError):
            joint = read_labels(both, np.ones(len(both), bool), source)
            same = np.array_equal(joint.values[: new.start], read.values[: new.start], equal_nan=True)
            read = joint if same and not joint.scale.words else read
    return ParsedLabels(read.given[new], read.values[new], read.problems[new], scale)


def _codes_of(texts: list[str], scale: Scale) -> NDArray[np.float64]:
    """A range is known by its ends, however it is written."""
    codes = {
        as_range(word) or spelling_key(word): code
        for word, code in zip(scale.words, scale.codes, strict=True)
    }
    return np.array([codes.get(as_range(text) or spelling_key(text), np.nan) for text in texts])


def read_predictions(column: pd.Series, scale: Scale, source: Source) -> NDArray[np.float64]:
    """A model's predictions as values: the scale's own words, or any number. Others are NaN."""
    which, distinct = pd.factorize(column.str.strip())
    texts = pd.Series(distinct, dtype="str")
    values = read_numbers(texts, source.decimal or ("comma" if texts.str.contains(",").any() else "point"))
    if scale.words:
        named = _codes_of(texts.tolist(), scale)
        values = np.where(np.isnan(named), values, named)
    if np.isnan(values).all():
        message = (
            f"The column {column.name!r} holds no predictions on the scale, which runs {scale.describe()}."
        )
        raise AuditError(message, "predictions_column")
    return values[which]


def _read_unordered(spellings: Spellings, source: Source) -> Scale:
    spellings.values = read_numbers(spellings.texts, source.decimal)
    if scale := read_mixed_units(spellings, source) or read_between_grades(spellings, source):
        return scale
    if has_other_grades(spellings):
        return read_as_words(spellings, source, "Some grades are not plain numbers.")
    rest = spellings.unread()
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
        if scale := read_with_units(spellings, with_unit, source):
            return scale
    elif numbers >= half:
        for index in ranges.keys() - set(closed):  # Top-coding, as in "90+" among ages.
            spellings.values[index] = min(ranges[index], key=abs)
        return numeric_scale(spellings, source)
    return read_as_words(spellings, source, "The labels are words.")


def _read_ranges(spellings: Spellings, ranges: dict[int, Range], source: Source) -> Scale:
    bare = np.flatnonzero(spellings.read()).tolist()
    check_word_count(len(ranges) + len(bare))
    backwards = [index for index, (low, high) in ranges.items() if low > high]
    spellings.set_aside(backwards, "is a range that runs backwards")
    ends = {index: ranges[index] for index in ranges if index not in backwards}
    limits = [limit for both in ends.values() for limit in both if math.isfinite(limit)] or [0.0]
    for index in bare:
        number = float(spellings.values[index])
        if is_day_number(number, limits):
            spellings.set_aside([index], "is a day number: a spreadsheet probably made a date of a range")
        elif not source.missing and is_sentinel_beside(number, limits):
            spellings.set_aside([index], FAR_OFF)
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
