"""Reading a column of numbers: its decimal mark, its units, and the values that only say "no label"."""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.spelling import LARGEST_NUMBER, as_number, tidy
from core.errors import Question

PLAIN_NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?"

_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_DRESSED = re.compile(r"(\D*?)((?:(?<!\S)-)?\d+(?:[.,]\d+)*)(\D*|\s?/\s?\d+)")
_USUAL_SENTINELS = [9, 88, 98, 99, 255, 888, 997, 998, 999, 9999, 99999, 999999, 65535, 99.9, 99.99, 999.9]

Floats = NDArray[np.float64]


def read_numbers(texts: pd.Series, decimal: str | None) -> Floats:
    """The number in each text, or NaN. `decimal` is the source's option."""
    mark = {"point": ".", "comma": ","}.get(decimal or "") or decimal_mark(texts)
    plain = texts.str.fullmatch(PLAIN_NUMBER).to_numpy() & ~(
        (mark == ",") & texts.str.fullmatch(_EITHER_WAY).to_numpy()
    )
    numbers = np.full(len(texts), np.nan)
    numbers[plain] = texts[plain].to_numpy(dtype=object).astype(float)
    numbers[~plain] = [as_number(text, mark) for text in texts[~plain].tolist()]
    return np.where(np.abs(numbers) < LARGEST_NUMBER, numbers, np.nan)


def decimal_mark(texts: pd.Series) -> str:
    """The mark that the column shows to be decimal. `1,234` alone shows nothing, so that is a question."""
    unclear = texts.str.fullmatch(_EITHER_WAY)
    telling = texts[~unclear]
    points = telling.str.fullmatch(r"[+-]?(?:[0-9,' ]*\.[0-9]+|[0-9]+(?:,[0-9]{3}){2,})").sum()
    commas = telling.str.fullmatch(r"[+-]?(?:[0-9.' ]*,[0-9]+|[0-9]+(?:\.[0-9]{3}){2,})").sum()
    if commas > points:
        return ","
    has_comma = texts[unclear].str.contains(",", regex=False)
    among_hundreds = unclear.any() and (telling.str.fullmatch("[0-9]{3}").sum() > 1)
    if not points and (has_comma.any() or among_hundreds):
        example = texts[unclear].iloc[int(has_comma.argmax())]
        whole, fraction = re.split("[.,]", example)
        marks = ("comma", "point") if "," in example else ("point", "comma")
        raise Question(
            f"Is the label {example} a little over {whole} (--decimal {marks[0]}), or {whole}{fraction} (--decimal {marks[1]})?",
            "decimal",
            marks,
        )
    return "."


def undress(text: str) -> tuple[str, str, str] | None:
    """`Grade 2` or `45 years` as what precedes its one number, the number, and what follows."""
    match = _DRESSED.fullmatch(tidy(text))
    return (match[1], match[2], match[3]) if match else None


def dressed_like(example: str, number: str, decimal_comma: bool) -> str:
    """A number written as `example` is: with its unit, its leading zeros, its decimals and its decimal mark."""
    before, old, after = undress(example) or ("", "", "")
    whole, _, fraction = number.partition(".")
    if re.fullmatch(r"0\d+", old):
        whole = whole.zfill(len(old))
    if padded := re.fullmatch(r"-?\d+[.,](\d*0|\d{1,2})", old):
        fraction = fraction.ljust(min(len(padded[1]), 6), "0")
    written = whole + (("," if decimal_comma else ".") + fraction if fraction else "")
    return before + written + after if math.isnan(as_number(example)) else written


def sentinels(values: Floats, counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which values stand for "no label": a usual code such as -1 or 999 apart from the rest, or a rare one far off.

    `counts` are how many rows have each value.
    """
    kept = np.unique(values[np.isfinite(values)])
    order = np.argsort(values)
    rows_below = np.concatenate([[0], np.cumsum(counts[order])])

    def rows_of(some: Floats) -> int:
        first, last = (
            np.searchsorted(values[order], some[0]),
            np.searchsorted(values[order], some[-1], "right"),
        )
        return int(rows_below[last] - rows_below[first])

    while len(kept) > 1 and len(trimmed := _trim(kept, rows_of)) < len(kept):
        kept = trimmed
    return np.isfinite(values) & ~np.isin(values, kept)


def _trim(values: Floats, rows_of: Callable[[Floats], int]) -> Floats:
    """The sorted values without the few at one end that do not belong with the rest."""
    for size in range(1, min(len(values), 9)):
        for end, rest in ((values[-size:], values[:-size]), (values[:size], values[size:])):
            gap, span = max(end[0] - rest[-1], rest[0] - end[-1]), rest[-1] - rest[0]
            usual = np.isin(np.abs(end), _USUAL_SENTINELS).all()
            if len(rest) == 1:
                if usual and abs(end[0]) >= 999 > abs(rest[0]):
                    return rest
            elif (
                (usual
                and gap > span * (1 if len(rest) > 2 else 10))
                or (gap > 10 * span
                and len(rest) > 2
                and rows_of(end) <= max(2, 0.02 * rows_of(values)))
            ):
                return rest
    negative, rest = values[values < 0], values[values >= 0]
    # -1, 0, 1 and -9 to 9 are scales; a lone negative code under labels that start at 0 or above is not.
    lone_codes = len(negative) and np.isin(-negative, [1, *_USUAL_SENTINELS]).all() and len(rest) > 2
    return rest if lone_codes else values
