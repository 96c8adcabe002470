"""What is written beside a number: a unit that changes its size, or a name that does not."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from core.dataset.labels.spelling import as_number, fold, tidy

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
    "count": {"": 1, "k thousand": 1e3, "m mn million": 1e6, "bn billion": 1e9},
}
_SIZES = [
    {name: size for names, size in units.items() for name in names.split(" ")} for units in _UNITS.values()
]
_NOT_UNITS = frozenset(["to", "and", "or", "plus", "st", "nd", "rd", "th"])
_QUANTITY = re.compile(r"(\d+(?:[.,]\d+)?)\+? ?([^\W\d_]*)")


def units_in(text: str) -> list[str]:
    """The word after each number, in the singular; empty where there is none."""
    words = (word for _, word in _QUANTITY.findall(fold(tidy(text))))
    return ["" if word in _NOT_UNITS else word[:-1] if word[2:].endswith("s") else word for word in words]


def unit_of(text: str) -> str:
    return next(filter(None, units_in(text)), "")


def sizes_of(units: Collection[str]) -> dict[str, float] | None:
    """Each unit's size, if all are known to measure one thing. `m` is months beside years."""
    return next((sizes for sizes in _SIZES if all(unit in sizes for unit in units)), None)


def by_size(texts: Sequence[str]) -> list[str]:
    """Quantities such as `6 mo`, `1-2 yr` and `4a` from the smallest up, as far as their units are known."""
    sizes = sizes_of({unit_of(text) for text in texts}) or sizes_of({unit_of(text) for text in texts} - {""})

    def size(text: str) -> tuple[float, int, str]:
        if (first := _QUANTITY.search(plain := fold(tidy(text)))) is None:
            return -np.inf, 0, plain
        number = as_number(plain) if np.isfinite(as_number(plain)) else as_number(first[1])
        unit = units_in(text)[0] if sizes and "" in sizes else unit_of(text)  # 500-1k, but 1-2 years.
        below = plain.endswith("-") or bool(re.match("<|≤|less|under|below", plain))
        return number * (sizes or {}).get(unit, 1), -below + plain.startswith(">"), plain

    return sorted(texts, key=size)
