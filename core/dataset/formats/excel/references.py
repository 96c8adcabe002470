"""Cell references such as `'My sheet'!$B$2:B9`, and where they point once some rows are deleted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from openpyxl.utils import column_index_from_string

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d+"
_AREA = rf"{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"
_SHEET = r"'(?:[^']|'')+'|(?:\[\d+\])?[\w.]+"
# Text and a table's column names are matched too, so that nothing inside them is taken for a reference.
_TOKEN = re.compile(
    rf"""(?<![\w.$])(?:(?P<sheet>{_SHEET})!)?(?:(?P<area>{_AREA})(?![\w.(\[!])|(?P<name>[^\W\d][\w.]*+)(?!!))"""
    r"""|"(?:[^"]|"")*"|\[[^\[\]]*\]"""
)


class Area(NamedTuple):
    sheet: str
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def of(cls, sheet: str, text: str) -> "Area":
        rows = [int(row) for row in re.findall(r"\d+", text)] or [1, LAST_ROW]
        columns = [column_index_from_string(each) for each in re.findall("[A-Z]+", text)] or [1, LAST_COLUMN]
        return cls(sheet, min(rows), max(rows), min(columns), max(columns))


def mentioned(formula: str, own_sheet: str) -> Iterator[Area | str]:
    """The areas that a formula refers to, and the names in it: of functions, tables and ranges."""
    for token in _TOKEN.finditer(formula):
        if token["area"]:
            yield Area.of(_sheet_of(token, own_sheet), token["area"])
        elif token["name"]:
            yield token["name"].casefold()


@dataclass(frozen=True)
class Deletion:
    """These `rows` of `sheet`, sorted and counted from 1. Sheets go by their case-folded names."""

    sheet: str
    rows: list[int]

    def count(self, top: int, bottom: int) -> int:
        return bisect_right(self.rows, bottom) - bisect_left(self.rows, top)

    def row(self, number: int) -> int:
        """A row's new number. A deleted one's is that of the row which takes its place."""
        return number - bisect_left(self.rows, number)

    def area(self, text: str, or_next: bool = False) -> str:
        """What is left of an area: nothing if all of it is deleted, unless the next row may stand in."""
        rows = [int(row) for row in re.findall(r"\d+", text)]
        if not rows:
            return text
        top, bottom = min(rows), max(rows)
        ends = [self.row(top), bottom if bottom == LAST_ROW else self.row(bottom + 1) - 1]
        if ends[1] < ends[0] and not or_next:
            return ""
        new = iter([ends[0], max(ends)])
        return re.sub(r"\d+", lambda _: str(next(new)), text)

    def areas(self, texts: str) -> str:
        return " ".join(filter(None, map(self.area, texts.split())))

    def formula(self, text: str, own_sheet: str, or_next: bool = False) -> str:
        def moved(token: re.Match[str]) -> str:
            if not token["area"] or _sheet_of(token, own_sheet) != self.sheet:
                return token[0]
            return token[0].removesuffix(token["area"]) + (self.area(token["area"], or_next) or "#REF!")

        return _TOKEN.sub(moved, text)


def _sheet_of(token: re.Match[str], own_sheet: str) -> str:
    name = token["sheet"] or ""
    return (name[1:-1].replace("''", "'") if name.startswith("'") else name).casefold() or own_sheet
