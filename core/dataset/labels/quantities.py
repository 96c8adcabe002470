"""Labels that are numbers with a unit or a name: `45 years`, `6 mo` beside `1 yr`, `2 - moderate`."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from core.dataset.labels.column import MOST_TO_ORDER, Spellings, numeric_scale, read_as_words
from core.dataset.labels.numbers import read_numbers, split_unit
from core.dataset.labels.spelling import as_number, as_range, word_key
from core.dataset.labels.units import sizes_of, unit_of, units_in
from core.dataset.names import words_of
from core.dataset.scale import MAX_CODES, Scale
from core.dataset.source import Source


def read_mixed_units(spellings: Spellings, source: Source) -> Scale | None:
    """`6 mo` comes before `1 yr`, and `500` before `1k`. A few such labels are ranks; many are converted."""
    rest = {index: text for index, text in spellings.unread().items() if spellings.counts[index]}
    ranges = [index for index, text in rest.items() if as_range(text)]
    units = {index: unit for index, text in rest.items() if (unit := unit_of(text))}
    bare = np.flatnonzero(spellings.read()).tolist()
    in_metres = set(units.values()) == {"m"} and not any("M" in rest[index] for index in units)
    if sizes_of({"", *units.values()}) and not in_metres:  # Beside thousands, a bare number has a size too.
        units |= dict.fromkeys([*bare, *(index for index in ranges if "" in units_in(rest[index]))], "")
        units |= {index: unit_of(text) for index, text in rest.items() if unit_of(text)}
    elif spellings.rows(units) <= spellings.rows(bare):
        # Of a few numbers, many are `6 mo`: the bare ones may be in any other unit.
        many = len(bare) <= MAX_CODES and spellings.rows(units) > 0.1 * spellings.rows(bare)
        known = many and len(rest) <= MOST_TO_ORDER and sizes_of(set(units.values()))
        is_other = known and not set(spellings.values[bare]) >= {_number_in(rest[index]) for index in units}
        return read_as_words(spellings, source, "Only some labels have a unit.") if is_other else None
    if len(set(units.values())) < 2:
        return None
    sizes = sizes_of(set(units.values()))
    if len(rest) + len(bare) <= MOST_TO_ORDER or len(ranges) > len(rest) / 2:
        if "" in units.values() and spellings.rows(rest) <= 0.02 * spellings.rows(bare):
            return None
        mixed = sizes or len({units[index] for index in ranges if index in units} - {""}) > 1
        return read_as_words(spellings, source, "The labels have different units.") if mixed else None
    if sizes is None:
        return None
    parts = {index: part for index in units if index in rest and (part := split_unit(rest[index]))}
    numbers = pd.Series([number for _, number, _ in parts.values()], dtype="str")
    spellings.values[list(parts)] = read_numbers(numbers, source.decimal)
    rows = pd.Series(spellings.counts[list(units)]).groupby(list(units.values())).sum()
    usual = "" if "" in sizes else str(rows.idxmax())
    spellings.values[list(units)] *= [sizes[unit] / sizes[usual] for unit in units.values()]
    spellings.values = spellings.values.round(6)
    if usual:
        spellings.notes.append(f"Labels in other units were converted to {usual!r}.")
    return numeric_scale(spellings, source)


def read_with_units(
    spellings: Spellings, with_unit: dict[int, tuple[str, str, str]], source: Source
) -> Scale | None:
    """Numbers with a unit (`45 years`) or a name (`2 - moderate`). None if they don't settle the order."""
    numbers = read_numbers(pd.Series([parts[1] for parts in with_unit.values()], dtype="str"), source.decimal)
    units = [re.sub(r"s\b|\s", "", word_key(f"{before}#{after}")) for before, _, after in with_unit.values()]
    found = pd.DataFrame(
        {"number": numbers, "unit": units, "rows": spellings.counts[list(with_unit)]}, index=list(with_unit)
    )
    rows_by_unit = found.groupby("unit")["rows"].sum()
    named = found["number"].nunique() <= MAX_CODES
    if named and not _names_leave_the_order(spellings, found, with_unit):
        return None
    if not (named and found.groupby("number")["unit"].nunique().max() == 1):
        if rows_by_unit.max() < 0.8 * rows_by_unit.sum():
            return None
        found = found[found["unit"] == rows_by_unit.idxmax()]
    spellings.values[found.index] = found["number"]
    spellings.set_aside(spellings.unread(), "is not written like the others")
    scale = numeric_scale(spellings, source)
    return replace(scale, words=tuple(spellings.commonest_by_value().values())) if scale.codes else scale


def _names_leave_the_order(
    spellings: Spellings, found: pd.DataFrame, with_unit: dict[int, tuple[str, str, str]]
) -> bool:
    """`1 mild, 2 severe` are in order as numbered. `6 Monate, 1 Jahr` and `4a, 4b` may not be."""
    found = found[found["rows"] > 0.01 * found["rows"].sum()]
    # The first letters tell units apart, yet are the same in the singular and the plural.
    stems = [_stem(*with_unit[index]) for index in found.index]
    words = pd.Series(stems, found.index)
    numbers = found["number"].groupby(words).nunique().drop("", errors="ignore")
    if len(numbers) < 2:
        return True
    bare = spellings.values[spellings.read()]
    gaps = np.diff(np.unique([*found["number"], *bare[np.abs(bare) < 99]]))
    return numbers.max() == 1 and len(gaps) >= len(numbers) - 1 and bool((gaps == 1).all())


def _stem(before: str, number: str, after: str) -> str:
    """The first letters of the words that touch a number. Those of `2 - mild` are only a name."""
    touching = (
        before * bool(re.search(r"[^\W\d_][ _]?$", before)) + " " + after * bool(unit_of(number + after))
    )
    return " ".join(word[:3] for word in words_of(touching))


def _number_in(text: str) -> float:
    return as_number(parts[1]) if (parts := split_unit(text)) else math.nan
