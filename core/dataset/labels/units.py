"""What is written beside a number: a unit that changes its size, or a name that does not."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from core.dataset.labels.spelling import as_number, as_range, fold, tidy

_DAY = 86_400
_UNITS = {
    "clock": {"ms": 1e-3, "s sec second": 1, "m min minute": 60, "h hr hour": 3600},
    "calendar": {
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "w wk week": 7 * _DAY,
        "m mo mon mth month": 365.25 / 12 * _DAY,
        "y yo yr year": 365.25 * _DAY,
    },
    "length": {"nm": 1e-9, "um μm micron": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3}
    | {"in inch inche": 0.0254, "ft foot feet": 0.3048},
    "mass": {"mg": 1e-3, "g gram": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    "volume": {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    "data": {"b byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9},
    "count": {"": 1, "k thousand": 1e3, "m mn million": 1e6, "bn billion": 1e9},
}
_SIZES = [
    {name: size for names, size in units.items() for name in names.split(" ")} for units in _UNITS.values()
]
_NOT_UNITS = frozenset(["to", "and", "or", "plus", "st", "nd", "rd", "th"])
_KNOWN = frozenset(name for sizes in _SIZES for name in sizes)
_QUANTITY = re.compile(r"(\d+(?:[.,]\d+)?)\+? ?([-_(]?)([^\W\d_]*)")
_WORD_BEFORE = re.compile(r"([^\W\d_]+)[ _-]?\d")
_FRACTION = re.compile(r"(\d+) ?/ ?([1-9]\d*)")


def units_in(text: str) -> list[str]:
    """The word after each number, in the singular; empty where there is none.

    One that is known as a unit may also stand apart, as in `6-month`, or first, as in `week 3`.
    """
    plain = fold(tidy(text))
    words = [(_singular(word), bool(mark)) for _, mark, word in _QUANTITY.findall(plain)]
    units = ["" if word in _NOT_UNITS or (apart and word not in _KNOWN) else word for word, apart in words]
    first = _WORD_BEFORE.match(plain)
    return [_singular(first[1])] if first and units == [""] and _singular(first[1]) in _KNOWN else units


def unit_of(text: str) -> str:
    return next(filter(None, units_in(text)), "")


def sizes_of(units: Collection[str]) -> dict[str, float] | None:
    """Each unit's size, if all are known to measure one thing. `m` is months beside years."""
    return next((sizes for sizes in _SIZES if all(unit in sizes for unit in units)), None)


def by_size(texts: Sequence[str]) -> list[str]:
    """Quantities such as `6 mo`, `1-2 yr` and `4a` from the smallest up, as far as their units are known."""
    sizes = sizes_of({unit_of(text) for text in texts}) or sizes_of({unit_of(text) for text in texts} - {""})

    all_in_units = sizes is not None and all(map(unit_of, texts))

    def size(text: str) -> tuple[str, float, int, list[float], str]:
        if (first := _QUANTITY.search(plain := fold(tidy(text)))) is None:
            return "", -np.inf, 0, [], plain
        number = as_number(plain) if np.isfinite(as_number(plain)) else as_number(first[1])
        if fraction := _FRACTION.fullmatch(plain):
            number = int(fraction[1]) / int(fraction[2])
        unit = units_in(text)[0] if sizes and "" in sizes else unit_of(text)  # 500-1k, but 1-2 years.
        series = "" if all_in_units or as_range(plain) else "".join(_WORD_BEFORE.findall(plain)[:1])
        below = plain.endswith("-") or bool(re.match("<|≤|less|under|below", plain))
        numbers = [as_number(digits) for digits in re.findall(r"\d+", plain)]
        series = series if plain.startswith(series) else ""  # A2 is below B1.
        return series, number * (sizes or {}).get(unit, 1), -below + plain.startswith(">"), numbers, plain

    return sorted(texts, key=size)


def _singular(word: str) -> str:
    return word[:-1] if word[2:].endswith("s") else word
