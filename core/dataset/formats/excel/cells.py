"""The cells in a sheet's XML. It is patched as text, which is fast and leaves the rest as it was."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import unescape
from xml.sax.saxutils import escape

from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter

from core.dataset.formats.excel.formulas import Formula
from core.dataset.formats.excel.references import Area, Deletion

_ROW = re.compile(r"<(?P<ns>\w+:|)row\b(?P<attributes>[^>]*?)(?:/>|>(?P<cells>.*?)</(?P=ns)row>)", re.DOTALL)
_CELL = re.compile(r"<(?:\w+:)?c\b([^>]*?)(?:/>|>.*?</(?:\w+:)?c>)", re.DOTALL)
_PLACE = re.compile(r'(<[^<>]*?\sr=")([A-Z]*)(\d+)"')
_FORMULA = re.compile(r"<(?P<ns>\w+:|)f\b(?P<attributes>[^>]*?)(?:/>|>(?P<text>[^<]*)</(?P=ns)f>)")
_RESULT = re.compile(r"<(\w+:|)v(?:\s[^>]*)?>[^<]+</\1v>")
_MERGED = re.compile(r'<(?:\w+:)?mergeCell\s[^>]*?ref="([^"]+)"')

Cells = dict[int, str]
"""A row's cells by their column, from 1."""


def formulas_in(xml: str, sheet: str) -> Iterator[Formula]:
    """One that was filled down is stored once, and is spelled out here for each of its cells."""
    shared: dict[str, Translator] = {}
    for number, row in _rows(xml) if _FORMULA.search(xml) else ():
        for column, cell in _cells(row).items() if _FORMULA.search(row[0]) else ():
            if not (found := _FORMULA.search(cell)):
                continue
            text, place = unescape(found["text"] or ""), f"{get_column_letter(column)}{number}"
            if group := re.search(r'\ssi="(\d+)"', found["attributes"]):
                if text:
                    shared[group[1]] = Translator(f"={text}", place)
                else:
                    text = shared[group[1]].translate_formula(place)[1:]
            yield Formula(sheet, number, column, text, _RESULT.search(cell) is not None)


def patched_cells(
    xml: str, sheet: str, formulas: list[Formula], deletion: Deletion, labels: Mapping[tuple[int, int], str]
) -> str:
    """The sheet with its formulas brought up to date. The edited one also gets its labels, and loses rows."""
    own = deletion if sheet == deletion.sheet else Deletion(sheet, [])
    changes: dict[int, list[tuple[int, Callable[[str, str], str]]]] = defaultdict(list)
    for formula in formulas:
        changes[formula.row].append((formula.column, partial(_with_formula, formula, deletion, own)))
    for (row, column), label in labels.items() if own is deletion else ():
        changes[row].append((column, partial(_with_label, label)))
    inherited = _heirs_of_merges(xml, own)

    pieces, end = [], 0
    for number, found in _rows(xml):
        pieces.append(xml[end : found.start()])
        text, end = found[0], found.end()
        if own.count(number, number):
            continue
        if number in changes or number in inherited:
            cells, ns = _cells(found) | inherited.get(number, {}), found["ns"]
            for column, changed in changes.get(number, ()):
                cells[column] = changed(cells.get(column, ""), ns)
            body = "".join(_placed(cells[column], column, number) for column in sorted(cells))
            text = f"<{ns}row{found['attributes']}>{body}</{ns}row>"
        moved = own.row(number)
        pieces.append(text if moved == number else _PLACE.sub(rf'\1\g<2>{moved}"', text))
    return "".join(pieces) + xml[end:]


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    data_end = re.search(r"</(?:\w+:)?sheetData>", xml)  # Controls further down have rows of their own.
    for row in _ROW.finditer(xml, 0, data_end.start() if data_end else 0):
        place = re.search(r'\sr="(\d+)"', row["attributes"])
        number = int(place[1]) if place else number + 1
        yield number, row


def _cells(row: re.Match[str]) -> Cells:
    cells, column = {}, 0
    for cell in _CELL.finditer(row["cells"] or ""):
        place = _PLACE.match(cell[0])
        column = column_index_from_string(place[2]) if place else column + 1
        cells[column] = cell[0]
    return cells


def _placed(cell: str, column: int, row: int) -> str:
    return re.sub(r'^(<[\w:]+)(?:([^>]*?)\sr="\w+")?', rf'\1 r="{get_column_letter(column)}{row}"\2', cell)


def _heirs_of_merges(xml: str, deletion: Deletion) -> dict[int, Cells]:
    """Merged cells keep their value in the first. If its row is deleted, the next that remains takes it."""
    heirs: dict[int, list[tuple[int, int]]] = {}
    for area in (Area.of("", text) for text in _MERGED.findall(xml)):
        left = (row for row in range(area.top, area.bottom + 1) if not deletion.count(row, row))
        if (heir := next(left, area.top)) != area.top:
            heirs.setdefault(area.top, []).append((heir, area.left))
    inherited: dict[int, Cells] = defaultdict(dict)
    for number, row in _rows(xml) if heirs else ():
        for heir, column in heirs.get(number, ()):
            if cell := _cells(row).get(column):
                inherited[heir][column] = _FORMULA.sub("", cell)
    return inherited


def _with_formula(formula: Formula, deletion: Deletion, own: Deletion, cell: str, ns: str) -> str:
    def written(found: re.Match[str]) -> str:
        if formula.fate == "frozen":
            return ""
        attributes = found["attributes"]
        if ' t="shared"' in attributes:
            attributes = re.sub(r'\s(?:t|si|ref)="[^"]*"', "", attributes)
        attributes = re.sub(r'(?<=\sref=")[^"]+', lambda area: own.area(area[0]), attributes)
        return f"<{ns}f{attributes}>{escape(deletion.formula(formula.text, formula.sheet))}</{ns}f>"

    if formula.fate == "stale":
        cell = re.sub(r'^(<[^>]*?)\st="\w+"', r"\1", _RESULT.sub("", cell))
    return _FORMULA.sub(written, cell)


def _with_label(label: str, old: str, ns: str) -> str:
    """A cell with the label, in the old one's style. A number that was stored as text is again."""
    opening = old.partition(">")[0]
    style = "".join(re.findall(r'\ss="\d+"', opening))
    if ' t="b"' in opening and label in ("True", "False"):
        return f'<{ns}c{style} t="b"><{ns}v>{int(label == "True")}</{ns}v></{ns}c>'
    if re.fullmatch(r"-?\d+(\.\d+)?", label) and not re.search(r'\st="(s|str|inlineStr)"', opening):
        return f"<{ns}c{style}><{ns}v>{label}</{ns}v></{ns}c>"
    return f'<{ns}c{style} t="inlineStr"><{ns}is><{ns}t>{escape(label)}</{ns}t></{ns}is></{ns}c>'
