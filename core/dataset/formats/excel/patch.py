"""A copy of a workbook with other labels and without some rows, as if a person had edited it.

The XML is patched. Loading and saving with a library would lose charts and the results of formulas.
"""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import fromstring

from core.dataset.formats.excel.anchors import moved_notes, moved_part
from core.dataset.formats.excel.cells import formulas_in, patched_cells
from core.dataset.formats.excel.formulas import Names, settle
from core.dataset.formats.excel.references import Area, Deletion
from core.dataset.formats.grid import Tabulated
from core.dataset.formats.table import Edits

Parts = dict[str, bytes]

_CELLS = re.compile(rb"(<(\w+:|)sheetData>).*(?=</\2sheetData>)", re.DOTALL)
_FORMULA_INDEX = re.compile(rb"<[^<>]*calcChain[^<>]*/>")
_OWNED = ("comments", "threadedComment", "table", "drawing")
_ABOUT_ANY_SHEET = re.compile(r".*/(?:charts/chart|pivotCache/pivotCacheDefinition)[^/]*\.xml")


def rewrite(path: Path, title: str, grid: Tabulated, edits: Edits, out: Path) -> None:
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    book = next(target for _, kind, target in _related(parts, "") if kind == "officeDocument")
    sheets = _sheets(parts, book)
    deletion = Deletion(title.casefold(), sorted(int(grid.places[row]) + 1 for row in edits.dropped))
    if edits.labels or edits.dropped:
        _edit_cells(parts, book, sheets, deletion, grid, edits)
    if edits.dropped:
        _move_the_rest(parts, book, sheets, deletion)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name, data in parts.items():
            # The index of formula cells would be out of date; Excel builds it again.
            if not name.endswith("calcChain.xml"):
                lists_parts = name.endswith(("[Content_Types].xml", "workbook.xml.rels"))
                new.writestr(name, _FORMULA_INDEX.sub(b"", data) if lists_parts else data)


def _edit_cells(
    parts: Parts, book: str, sheets: dict[str, str], deletion: Deletion, grid: Tabulated, edits: Edits
) -> None:
    columns = {name: at + 1 for at, name in enumerate(grid.cells.columns)}
    labels = {(int(grid.places[row]) + 1, columns[edits.column]): text for row, text in edits.labels.items()}
    formulas = {sheet: list(formulas_in(parts[part].decode(), sheet)) for sheet, part in sheets.items()}
    formulas[deletion.sheet] = [
        formula
        for formula in formulas[deletion.sheet]
        if (formula.row, formula.column) not in labels and not deletion.count(formula.row, formula.row)
    ]
    every = [formula for own in formulas.values() for formula in own]
    fixed = {columns[name] for name in (edits.column, *edits.identifying) if name in columns}
    settle(every, _names(parts, book, sheets), deletion, labels, fixed)
    for sheet, part in sheets.items():
        if formulas[sheet] or sheet == deletion.sheet:
            parts[part] = patched_cells(
                parts[part].decode(), sheet, formulas[sheet], deletion, labels
            ).encode()
    if any(formula.fate == "stale" for formula in every):
        calculation = rb'(<(?:\w+:)?calcPr\b)(?:([^>]*?)\sfullCalcOnLoad="\w+")?'
        parts[book] = re.sub(calculation, rb'\1 fullCalcOnLoad="1"\2', parts[book])


def _move_the_rest(parts: Parts, book: str, sheets: dict[str, str], deletion: Deletion) -> None:
    for sheet, part in sheets.items():
        parts[part] = _moved_around_cells(parts[part], deletion, sheet)
        for _, kind, target in _related(parts, part):
            if kind in _OWNED:
                parts[target] = moved_part(parts[target], deletion, sheet)
            elif kind == "vmlDrawing" and sheet == deletion.sheet:
                parts[target] = moved_notes(parts[target].decode("latin-1"), deletion).encode("latin-1")
    for name in (book, *filter(_ABOUT_ANY_SHEET.fullmatch, parts)):
        parts[name] = moved_part(parts[name], deletion, "")


def _moved_around_cells(xml: bytes, deletion: Deletion, sheet: str) -> bytes:
    """The cells are most of a sheet, and are not parsed again."""
    cells = _CELLS.search(xml)
    rest = moved_part(_CELLS.sub(rb"\1 ", xml), deletion, sheet)
    return _CELLS.sub(lambda _: cells[0], rest) if cells else rest


def _sheets(parts: Parts, book: str) -> dict[str, str]:
    """Each worksheet's part, by its case-folded name."""
    targets = {key: target for key, kind, target in _related(parts, book) if kind == "worksheet"}
    return {
        sheet.attrib["name"].casefold(): targets[key]
        for sheet in fromstring(parts[book]).iterfind(".//{*}sheet")
        for attribute, key in sheet.items()
        if attribute.endswith("}id") and key in targets
    }


def _names(parts: Parts, book: str, sheets: dict[str, str]) -> Names:
    ranges, tables = defaultdict(list), {}
    for name in fromstring(parts[book]).iterfind(".//{*}definedName"):
        ranges[name.attrib["name"].casefold()].append(name.text or "")
    for sheet, part in sheets.items():
        for target in (target for _, kind, target in _related(parts, part) if kind == "table"):
            table = fromstring(parts[target]).attrib
            tables[table["displayName"].casefold()] = Area.of(sheet, table["ref"])
    return Names(ranges, tables)


def _related(parts: Parts, part: str) -> Iterator[tuple[str, str, str]]:
    """The id, kind and name of each part that this one refers to."""
    folder, name = posixpath.split(part)
    for link in fromstring(parts.get(posixpath.join(folder, "_rels", f"{name}.rels"), b"<none/>")):
        target = posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/")
        if target in parts:
            yield link.attrib["Id"], link.attrib["Type"].rpartition("/")[2], target
