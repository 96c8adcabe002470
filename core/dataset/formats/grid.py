"""Finding the table in rows of cells: what is a title, what is the header, and where the data starts."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.formats.table import filled_rows, unique_names
from core.dataset.labels.spelling import as_number, as_range, is_blank
from core.dataset.names import Role, is_image_name, role_of
from core.errors import AuditError
from core.support.limits import MAX_COLUMNS, MAX_ROWS, check_table_size

SAMPLE_ROWS = 200
_CELLS_AT_ONCE = 500_000
_FILE, _NUMBER, _TEXT, _BLANK = "file", "number", "text", "blank"

Record = Sequence[str]


@dataclass(frozen=True)
class Tabulated:
    """The table, each row's place among the records, and which rows have more cells than the header."""

    cells: pd.DataFrame
    places: NDArray[np.intp]
    overlong: NDArray[np.bool_]


def tabulate(records: Iterator[Record], header: int | None) -> Tabulated:
    """The table in `records`. `header` is the header's line from 1, 0 for none, or None to find it."""
    records = _within_limits(records)
    head = _head(records, header or 0)
    if header is None or not any(map(_width, head)):
        header_at, start = _find_header(head)
    elif header <= len(head):
        header_at, start = (header - 1 if header else None), header
    else:
        raise AuditError(f"The header can't be line {header}: the file has only {len(head)} lines.", "header")
    body = [record for record in head[start:] if _width(record)]
    names = [] if header_at is None else _header_names(head[header_at], body)
    cells = _collect(chain(head[start:], records), len(names))
    filled = filled_rows(cells)
    cells = cells[filled].reset_index(drop=True)
    while cells.shape[1] > _width(names) and not filled_rows(cells.iloc[:, -1:]).any():
        cells = cells.iloc[:, :-1]
    overlong = filled_rows(cells.iloc[:, len(names) or max(usual_width(body), 1) :])
    # An unnamed first column is an index, and stays unnamed; any other needs a name to be chosen by.
    cells.columns = pd.Index(
        unique_names(
            names[at] if at < len(names) and (names[at].strip() or at == 0) else f"column {at + 1}"
            for at in range(cells.shape[1])
        )
    )
    return Tabulated(cells, start + np.flatnonzero(filled), overlong)


def usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(record) for record in records)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _width(record: Record) -> int:
    """The number of cells up to the last that holds anything."""
    return next((len(record) - back for back, cell in enumerate(reversed(record)) if cell.strip()), 0)


def _within_limits(records: Iterator[Record]) -> Iterator[Record]:
    for count, record in enumerate(records):
        if len(record) > MAX_COLUMNS or count > MAX_ROWS:
            check_table_size(count, len(record))
        yield record


def _head(records: Iterator[Record], at_least: int) -> list[Record]:
    head: list[Record] = []
    filled = 0
    for record in records:
        head.append(record)
        filled += any(record)
        if filled >= SAMPLE_ROWS and len(head) > at_least:
            break
    return head


def _collect(records: Iterator[Record], width: int) -> pd.DataFrame:
    """Records as compact columns, a piece at a time, so that a table past the limits is never held whole."""
    pieces, rows = [pd.DataFrame(columns=range(width), dtype="str")], 0
    while piece := list(islice(records, min(5_000, _CELLS_AT_ONCE // max(width, 1)))):
        rows, width = rows + len(piece), max(width, *map(len, piece))
        check_table_size(rows, width)
        columns = dict(enumerate(zip_longest(*piece, fillvalue="")))
        pieces.append(pd.DataFrame(columns, index=range(len(piece)), dtype="str"))
    return pd.concat(pieces, ignore_index=True).fillna("").astype("str")


def _kind(cell: str) -> str:
    if is_blank(cell):
        return _BLANK
    if is_image_name(cell):
        return _FILE
    return _TEXT if math.isnan(as_number(cell)) and not as_range(cell) else _NUMBER


def _find_header(head: list[Record]) -> tuple[int | None, int]:
    """The header's place, if there is one, and the place where the data starts.

    The lower half of the sample shows which columns hold files or numbers. The data starts where rows begin
    to look like that, and the header is the line above it that best covers the columns.
    """
    lines = {place: record for place, record in enumerate(head) if _width(record)}
    if not lines:
        return None, 0
    kinds = {place: [_kind(cell) for cell in record] for place, record in lines.items()}
    lower = list(kinds.values())[len(kinds) // 2 :]
    usual = [Counter(column).most_common(1)[0][0] for column in zip_longest(*lower, fillvalue=_BLANK)]
    width = sum(kind != _BLANK for kind in usual)
    if _FILE not in usual and _NUMBER not in usual:
        return _header_of_words(lines, width)
    first = next((place for place in lines if _is_data(kinds[place], usual)), min(lines))
    above = [place for place in lines if place < first and _could_be_header(lines[place], usual)]
    if not above:
        named = _FILE not in usual and sum(role_of(cell) is Role.ID for cell in lines[first]) > 0
        return (first, first + 1) if named else (None, first)
    best = max(above, key=lambda place: (_header_merit(lines[place], usual), place))
    return best, best + 1


def _is_data(kinds: list[str], usual: list[str]) -> bool:
    if _FILE in usual:
        return _FILE in kinds and (kinds.count(_TEXT) <= len(usual) or _NUMBER in kinds)
    numbers = [kind for kind, expected in zip(kinds, usual, strict=False) if expected == _NUMBER]
    return (
        _NUMBER in numbers and _TEXT not in numbers and len(kinds) - kinds.count(_BLANK) >= min(2, len(usual))
    )


def _could_be_header(record: Record, usual: list[str]) -> bool:
    filled = sum(bool(cell.strip()) for cell in record)
    width = len(usual) - usual.count(_BLANK)
    names_a_role = any(role_of(cell) in (Role.LABEL, Role.ID) and " " not in cell.strip() for cell in record)
    if filled == 1 and width == 2:
        return names_a_role
    return filled >= min(width, max(2, width // 2)) and (len(record) <= len(usual) + 1 or filled > width)


def _header_merit(record: Record, usual: list[str]) -> tuple[bool, int, int]:
    """Whether a line is as wide as the data, how many of its names are familiar, and how many it has."""
    names = [cell for cell in record if cell.strip() not in ("", "#")]
    width = len(usual) - usual.count(_BLANK)
    familiar = sum(role_of(name) is not Role.UNKNOWN for name in names)
    return width - 1 <= len(names) <= len(usual), familiar, len(names)


def _header_of_words(lines: dict[int, Record], width: int) -> tuple[int | None, int]:
    """With only words to go by: the first full line is a header unless one of its cells recurs below it."""
    full = [place for place, record in lines.items() if sum(bool(cell.strip()) for cell in record) >= width]
    first = full[0] if full else min(lines)
    below = [record for place, record in lines.items() if place > first and record != lines[first]]
    recurs = any(
        cell and cell == other for row in below for cell, other in zip(lines[first], row, strict=False)
    )
    return (None, first) if recurs else (first, first + 1)


def _header_names(record: Record, body: list[Record]) -> list[str]:
    names = list(record) or [""]
    if names[0].strip() == "#" and len(names) > usual_width(body):
        return names[1:]
    # R and some annotation tools leave the first column, of row names, out of the header.
    one_short = body and all(_width(row) == len(names) + 1 for row in body)
    if one_short and not (role_of(names[0]) is Role.ID and is_image_name(body[0][0])):
        return ["", *names]
    return names
