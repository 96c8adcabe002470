"""Which formulas an edit puts out of date. No formula is worked out here: the spreadsheet does that."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from core.dataset.formats.excel.references import LAST_COLUMN, LAST_ROW, Area, Deletion, mentioned

_SEE_THE_LAYOUT = frozenset(["indirect", "offset"])


@dataclass
class Formula:
    """`stale`: its saved result no longer holds. `frozen`: the result stays, and the formula goes."""

    sheet: str
    row: int
    column: int
    text: str
    has_result: bool
    fate: Literal["kept", "stale", "frozen"] = "kept"


@dataclass(frozen=True)
class Names:
    """What a workbook's names stand for: a range's formulas, and a table's area."""

    ranges: Mapping[str, list[str]]
    tables: Mapping[str, Area]

    def areas(self, formula: Formula, edited_sheet: str) -> Iterator[Area]:
        """All that a formula may read."""
        texts, seen = [formula.text], set()
        while texts:
            text = texts.pop()
            for each in mentioned(text, formula.sheet):
                if isinstance(each, Area):
                    yield each
                elif each in _SEE_THE_LAYOUT:
                    yield Area(edited_sheet, 1, LAST_ROW, 1, LAST_COLUMN)
                elif each in self.tables:
                    own_row = text.count("[#This Row]") >= text.casefold().count(f"{each}[") > 0
                    area = self.tables[each]
                    yield area._replace(top=formula.row, bottom=formula.row) if own_row else area
                elif each not in seen:
                    seen.add(each)
                    texts += self.ranges.get(each, [])


def settle(
    formulas: list[Formula],
    names: Names,
    deletion: Deletion,
    edited: Iterable[tuple[int, int]],
    fixed: Collection[int],
) -> None:
    """Set each formula's fate, once the cells at the `edited` rows and columns are other labels.

    A formula is frozen if a cell that it reads is deleted, or if it would change a cell of a `fixed` column:
    no label or image may change without a decision.
    """
    changed: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, column in sorted(edited):
        changed[deletion.sheet][column].append(row)

    def has_changed(area: Area) -> bool:
        return any(
            area.left <= column <= area.right
            and bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in changed[area.sheet].items()
        )

    def deleted(area: Area) -> int:
        return deletion.count(area.top, area.bottom) if area.sheet == deletion.sheet else 0

    pending = [(formula, list(names.areas(formula, deletion.sheet))) for formula in formulas]
    while True:
        for formula, areas in pending:
            here = formula.sheet == deletion.sheet
            loses_a_cell = any(deleted(area) > area.bottom - area.top for area in areas)
            renumbered = here and "ROW(" in formula.text and deletion.row(formula.row) != formula.row
            if not (renumbered or any(has_changed(area) or deleted(area) for area in areas)):
                continue
            must_stay = (here and formula.column in fixed) or (
                loses_a_cell and not any(map(has_changed, areas))
            )
            formula.fate = "frozen" if must_stay and formula.has_result else "stale"
            if formula.fate == "stale":
                insort(changed[formula.sheet][formula.column], formula.row)
        waiting = [(formula, areas) for formula, areas in pending if formula.fate == "kept"]
        if len(waiting) == len(pending):
            return
        pending = waiting
