"""Placing ranges such as `(25, 32)` and `more than 70` in their true order."""

import math
import re

import numpy as np

from core.dataset.labels.numbers import far_off
from core.dataset.labels.spelling import tidy

Range = tuple[float, float]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)}|mär|mrz|mai|okt|dez|ene|abr|ago|dic|févr?|avr|déc|sept|janv)"
_DATE = re.compile(
    rf"(?P<day>\d{{1,2}})[-./ ]+(?P<month>{_MONTH})\.?(?:[-./ ]+\d{{2,4}})?"
    rf"|(?P<first>{_MONTH})\.?[-./ ]+(?P<year>\d{{1,4}})"
    r"|\d{1,4}([-./])\d{1,2}\5\d{1,4}(?:[ t]\d.*)?|\d+月\d+日"
)


def is_day_number(number: float, limits: list[float]) -> bool:
    """Whether a number among ranges with these `limits` is a spreadsheet's date that lost its format."""
    return max(20_000, 2 * max(limits)) < number < 60_000


def is_sentinel_beside(number: float, limits: list[float]) -> bool:
    """Whether a number among ranges with these `limits` stands for "no label"."""
    values = np.array([number, *limits, np.mean(limits)])
    return not 0 <= number <= 50 and bool(far_off(values, np.ones(len(values), np.intp))[0])


def date_problem(text: str) -> str:
    """Why a label that looks like a date is set aside; empty if it does not look like one."""
    if not _DATE.fullmatch(tidy(text).casefold()):
        return ""
    ends = range_behind_date(text)
    guess = f"the range {ends[0]}-{ends[1]}" if ends else "a range"
    return f"the label {text!r} is a date: a spreadsheet probably made it from {guess}"


def range_behind_date(text: str) -> Range | None:
    """`03-Sep` was `3-9`, and `Oct-19` was `10-19`."""
    match = _DATE.fullmatch(tidy(text).casefold())
    if not match or (month := match["month"] or match["first"]) not in _MONTHS:
        return None
    low, high = sorted([_MONTHS.index(month) + 1, int(match["day"] or match["year"]) % 100])
    return low, high


def place_ranges(counts: dict[Range, int]) -> dict[Range, float]:
    """Each range's value. A bare number is a range with equal ends.

    The commonest ranges that do not overlap are the steps of the scale, one apart. Any other label goes
    between them by its middle, so that a stray `35` does not push `(25, 32)` and `(38, 43)` further apart.
    """
    steps: list[Range] = []
    for candidate in sorted(counts, key=lambda ends: (ends[0] == ends[1], -counts[ends], ends)):
        if _is_a_step(candidate, steps):
            steps.append(candidate)
    middles = sorted(map(_middle, steps))
    return {ends: round(float(np.interp(_middle(ends), middles, range(len(middles)))), 6) for ends in counts}


def _is_a_step(candidate: Range, steps: list[Range]) -> bool:
    low, high = candidate
    if any(low < other_high and other_low < high for other_low, other_high in steps):
        return False
    if low < high:
        return True
    ranges = [ends for ends in steps if ends[0] < ends[1]]
    beyond = all(low <= ends[0] for ends in ranges) or all(low >= ends[1] for ends in ranges)
    at_a_closed_end = any(low in ends and math.isfinite(sum(ends)) for ends in ranges)
    fills_a_gap = any(ends[1] == low - 1 for ends in ranges) and any(ends[0] == low + 1 for ends in ranges)
    return not at_a_closed_end and (beyond or fills_a_gap or all(math.isinf(sum(ends)) for ends in ranges))


def _middle(ends: Range) -> float:
    low, high = ends
    return low + 0.5 if math.isinf(high) else high - 0.5 if math.isinf(low) else (low + high) / 2
