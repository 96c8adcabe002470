"""Reading a column of numbers: its decimal mark, its units, and the values that only say "no label"."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.labels.spelling import LARGEST_NUMBER, as_number, tidy
from core.errors import Question
from core.support.arrays import Floats

PLAIN_NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?"

_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_WITH_UNIT = re.compile(r"(\D*?)((?:(?<!\S)-)?\d+(?:[.,]\d+)*)(\D*|\s?/\s?\d+)")
_USUAL_SENTINELS = [9, 88, 98, 99, 255, 888, 997, 998, 999, 9999, 99999, 999999, 65535, 99.9, 99.99, 999.9]


def read_numbers(texts: pd.Series, decimal: str | None) -> Floats:
    """The number in each text, or NaN. `decimal` is the source's option."""
    mark = decimal_mark(texts, decimal)
    plain = texts.str.fullmatch(PLAIN_NUMBER).to_numpy() & ~(
        (mark == ",") & texts.str.fullmatch(_EITHER_WAY).to_numpy()
    )
    numbers = np.full(len(texts), np.nan)
    numbers[plain] = texts[plain].to_numpy(dtype=object).astype(float)
    numbers[~plain] = [as_number(text, mark) for text in texts[~plain].tolist()]
    return np.where(np.abs(numbers) < LARGEST_NUMBER, numbers, np.nan)


def decimal_mark(texts: pd.Series, option: str | None) -> str:
    """The mark that the column shows to be decimal. `1,234` alone shows nothing, so that is a question."""
    if option:
        return "," if option == "comma" else "."
    unclear = texts.str.fullmatch(_EITHER_WAY)
    telling = texts[~unclear]
    points = telling.str.fullmatch(r"[+-]?(?:[0-9,' ]*\.[0-9]+|[0-9]+(?:,[0-9]{3}){2,})").sum()
    commas = telling.str.fullmatch(r"[+-]?(?:[0-9.' ]*,[0-9]+|[0-9]+(?:\.[0-9]{3}){2,})").sum()
    if commas > points:
        return ","
    has_comma = texts[unclear].str.contains(",", regex=False)
    among_hundreds = unclear.any() and (telling.str.fullmatch("[0-9]{3}") & (telling != "999")).any()
    if not points and (has_comma.any() or among_hundreds):
        example = texts[unclear].iloc[int(has_comma.argmax())]
        whole, fraction = re.split("[.,]", example)
        marks = ("comma", "point") if "," in example else ("point", "comma")
        raise Question(
            f"Is the label {example} a little over {whole}, or {whole}{fraction}?",
            "decimal",
            {marks[0]: f"a little over {whole}", marks[1]: whole + fraction},
        )
    return "."


def split_unit(text: str) -> tuple[str, str, str] | None:
    """`Grade 2` or `45 years` as what precedes its one number, the number, and what follows."""
    match = _WITH_UNIT.fullmatch(tidy(text))
    return (match[1], match[2], match[3]) if match else None


def sentinels(values: Floats, counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which values mean "no label": a usual code, such as -1 or 999, that stands apart from the rest."""
    return far_off(values, counts) & ((values == -1) | np.isin(np.abs(values), _USUAL_SENTINELS))


def far_off(values: Floats, counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which values stand apart from the rest: usual codes for "no label", and rarities much further off.

    `counts` are how many rows have each value.
    """
    kept, which = np.unique(values, return_inverse=True)
    rows = np.bincount(which, counts).astype(float)
    while (rest := _without_an_odd_end(kept, rows)) is not None:
        kept, rows = kept[rest], rows[rest]
    return ~np.isin(values, kept)


def _without_an_odd_end(values: Floats, rows: Floats) -> slice | None:
    """The sorted values but for the few at one end that do not belong with the rest, if there are such."""
    rare = max(2, 0.02 * rows.sum())
    for size in range(1, min(len(values), 9)):
        for odd, rest in ((slice(-size, None), slice(-size)), (slice(size), slice(size, None))):
            if _stand_apart(values[odd], values[rest], is_rare=rows[odd].sum() <= rare):
                return rest
    # -1, 0, 1 and -9 to 9 are scales; a lone negative code under labels that start at 0 or above is not.
    negative = values[values < 0]
    if 0 < len(negative) < len(values) - 2 and np.isin(-negative, [1, *_USUAL_SENTINELS]).all():
        return slice(len(negative), None)
    return None


def _stand_apart(odd: Floats, rest: Floats, is_rare: bool) -> bool:
    gap, span = max(odd[0] - rest[-1], rest[0] - odd[-1]), rest[-1] - rest[0]
    is_usual = bool(np.isin(np.abs(odd), _USUAL_SENTINELS).all())
    if len(rest) == 1:
        return is_usual and abs(odd[0]) >= 999 > abs(rest[0])
    if len(rest) == 2:
        return is_usual and gap > 10 * span
    return gap > span if is_usual else is_rare and gap > 10 * span
