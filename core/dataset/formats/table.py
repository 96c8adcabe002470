"""A label file as a table of text, whatever its format."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from core.dataset.labels.words import spelling_key


@dataclass(frozen=True)
class Edits:
    """What a clean file changes: new text for some rows of one column, and the rows to leave out."""

    column: str
    labels: Mapping[int, str]
    dropped: frozenset[int]
    identifying: tuple[str, ...] = ()
    """The columns that name the images, whose cells must not change along with the others."""


@dataclass(frozen=True)
class Table:
    """`cells` has one row per non-empty row of the file. `rewrite` copies the file with some edits made.

    `overlong` marks rows with more cells than there are columns. `orders` are those that the file declares.
    `lines` number the rows from 1 as a spreadsheet or a table viewer does; they are 0 where none would.
    `classes` are the names that a column's numbers were replaced by, in no promised order. `images` are the
    columns that hold the images themselves. `of_tasks` says that rows with one image are its annotations.
    `frame` is the DataFrame that was read, with its index and types.
    """

    cells: pd.DataFrame
    rewrite: Callable[[Edits, Path], None] | None = None
    overlong: NDArray[np.bool_] | np.bool_ = np.False_
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lines: NDArray[np.intp] | int = 0
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    images: tuple[str, ...] = ()
    of_tasks: bool = False
    frame: pa.Table | None = None
    notes: tuple[str, ...] = ()


def with_class_names(cells: pd.DataFrame, classes: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Class numbers as their names. -1 is an image without a label."""
    for column in classes.keys() & set(cells.columns):
        names = {"-1": "", **{str(number): name for number, name in enumerate(classes[column])}}
        cells = cells.assign(**{column: cells[column].map(names).fillna(cells[column]).astype("str")})
    return cells


def class_numbers(labels: Mapping[int, str], names: Sequence[str]) -> tuple[dict[int, str], list[str]]:
    """Labels as class numbers, and the classes, with any new ones at their end."""
    known = {spelling_key(name): number for number, name in reversed(list(enumerate(names)))}
    known |= {name: number for number, name in enumerate(names)}
    new = [
        label for label in dict.fromkeys(labels.values()) if not {label, spelling_key(label)} & known.keys()
    ]
    known |= {label: len(names) + at for at, label in enumerate(new)}
    numbers = {
        row: str(known[label if label in known else spelling_key(label)]) for row, label in labels.items()
    }
    return numbers, [*names, *new]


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
