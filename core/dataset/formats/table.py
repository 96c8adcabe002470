"""A label file as a table of text, whatever its format."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Edits:
    """What a clean file changes: new text for some rows of one column, and the rows to leave out."""

    column: str
    labels: Mapping[int, str]
    dropped: frozenset[int]


@dataclass(frozen=True)
class Table:
    """`cells` has one row per non-empty row of the file. `rewrite` copies the file with some edits made.

    `overlong` marks rows with more cells than there are columns. `orders` are those that the file declares.
    `lines` number the rows from 1 as a spreadsheet or a table viewer does; they are 0 where none would.
    """

    cells: pd.DataFrame
    rewrite: Callable[[Edits, BinaryIO], None] | None = None
    overlong: NDArray[np.bool_] | np.bool_ = np.False_
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lines: NDArray[np.intp] | int = 0


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with repeats numbered as pandas does: age, age.1."""
    repeats: Counter[str] = Counter()
    unique: dict[str, None] = {}
    for name in names:
        candidate = name
        while candidate in unique:
            repeats[name] += 1
            candidate = f"{name}.{repeats[name]}"
        unique[candidate] = None
    return list(unique)


def filled_rows(cells: pd.DataFrame) -> NDArray[np.bool_]:
    filled = np.zeros(len(cells), dtype=bool)
    for _, column in cells.items():
        filled |= (column.str.strip() != "").to_numpy()
        if filled.all():
            break
    return filled


def sample_of(cells: pd.DataFrame) -> pd.DataFrame:
    """A few hundred rows from all over a table, which is enough to see what its columns hold."""
    return cells.iloc[:: max(1, len(cells) // 300)]
