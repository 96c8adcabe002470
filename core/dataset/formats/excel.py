"""Excel workbooks: reading a sheet, and changing labels in it."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.utils import get_column_letter

from core.dataset.formats.frame import cell_text
from core.dataset.formats.grid import SAMPLE_ROWS, Tabulated, tabulate
from core.dataset.formats.table import Edits, Table
from core.dataset.names import is_image_name, listing
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.limits import MAX_UNPACKED_BYTES, check_bytes

_ROW = re.compile(r"<(?P<ns>\w+:|)row\b(?P<attributes>[^>]*?)(?:/>|>(?P<cells>.*?)</(?P=ns)row>)", re.DOTALL)
_CELL = re.compile(r"<(?:\w+:)?c\b([^>]*?)(?:/>|>.*?</(?:\w+:)?c>)", re.DOTALL)
_PLACE = re.compile(r'(<[^<>]*?\sr=")([A-Z]*)(\d+)"')
_WORKED_OUT_FORMULA = re.compile(r"<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)(?=<(?:\w+:)?v>[^<])")
_FORMULA_INDEX = re.compile(rb"<[^<>]*calcChain[^<>]*/>")


def read_excel(path: Path, source: Source) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        check_bytes(f"{path.name}, unpacked,", unpacked, MAX_UNPACKED_BYTES)
        # openpyxl warns of styles and validation that it skips; only the values matter here.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            sheet = _choose_sheet(book.worksheets, source.sheet)
            grid = tabulate(_records(sheet), source.header)
            return Table(
                grid.cells, partial(_rewrite, path, sheet._worksheet_path, grid), lines=grid.places + 1
            )
    except AuditError:
        raise
    except (
        Exception
    ) as error:  # A damaged workbook fails in the zip, XML or openpyxl layer, each in its own way.
        raise AuditError(
            f"{path.name} is not a readable Excel workbook. Save it again as .xlsx or CSV."
        ) from error


def _records(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Many programs record them wrongly.
    for row in sheet.iter_rows(values_only=True):
        end = len(row)
        while end and row[end - 1] is None:
            end -= 1
        yield [cell_text(value) for value in row[:end]]


def _choose_sheet(sheets: list[Any], name: str | None) -> Any:
    """The sheet named, or the only one with a table, or the only one that lists images."""
    titles = [sheet.title for sheet in sheets]
    if name is not None:
        if name not in titles:
            raise Question(f"There is no sheet {name!r}. The sheets are {listing(titles)}.", "sheet", titles)
        return sheets[titles.index(name)]
    heads = {
        sheet: list(islice(_records(sheet), SAMPLE_ROWS))
        for sheet in sheets
        if sheet.sheet_state == "visible"
    }
    tables = [sheet for sheet, head in heads.items() if sum(len(row) > 1 for row in head) > 2]
    of_images = [sheet for sheet in tables if sum(any(map(is_image_name, row)) for row in heads[sheet]) > 1]
    candidates = of_images or tables or sheets[:1]
    if len(candidates) > 1:
        titles = [sheet.title for sheet in candidates]
        raise Question(f"Which sheet holds the labels: {listing(titles)}?", "sheet", titles)
    return candidates[0]


def _rewrite(path: Path, sheet_part: str, grid: Tabulated, edits: Edits, out: BinaryIO) -> None:
    """Patch the sheet's XML. Loading and saving would lose charts and the results of formulas."""
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for part in old.namelist():
            data = old.read(part)
            if part == sheet_part:
                data = _patched_sheet(data.decode(), grid, edits).encode()
            elif part.endswith(("[Content_Types].xml", "workbook.xml.rels")):
                data = _FORMULA_INDEX.sub(b"", data)
            # The index of formula cells would be out of date; Excel builds it again.
            if not part.endswith("calcChain.xml"):
                new.writestr(part, data)


def _patched_sheet(xml: str, grid: Tabulated, edits: Edits) -> str:
    column = list(grid.cells.columns).index(edits.column)
    labels = {int(grid.places[row]) + 1: text for row, text in edits.labels.items()}
    dropped = {int(grid.places[row]) + 1 for row in edits.dropped}
    number = removed = 0

    def patch(row: re.Match[str]) -> str:
        nonlocal number, removed
        place = re.search(r'\sr="(\d+)"', row["attributes"])
        number = int(place[1]) if place else number + 1
        if number in dropped:
            removed += 1
            return ""
        text = row[0]
        if number in labels:
            cells = _with_label(row["cells"], row["ns"], column, number, labels[number])
            text = f"<{row['ns']}row{row['attributes']}>{cells}</{row['ns']}row>"
        return _PLACE.sub(lambda at: f'{at[1]}{at[2]}{number - removed}"', text) if removed else text

    # Once rows move up, a formula would point at the wrong ones: keep its result instead.
    return _ROW.sub(patch, _WORKED_OUT_FORMULA.sub("", xml) if dropped else xml)


def _with_label(cells: str, namespace: str, column: int, row: int, label: str) -> str:
    """A row's cells with the label in its place, in the old cell's style."""
    letters = get_column_letter(column + 1)
    start = end = len(cells)
    style = ""
    for index, cell in enumerate(_CELL.finditer(cells)):
        place = _PLACE.match(cell[0])
        found = place[2] if place else get_column_letter(index + 1)
        if (len(found), found) >= (len(letters), letters):
            start, end = cell.start(), cell.end() if found == letters else cell.start()
            style = "".join(re.findall(r'\ss="\d+"', cell[1])) if found == letters else ""
            break
    was_text = re.search(r'\st="(s|str|inlineStr)"', cells[start:end])
    if re.fullmatch(r"-?\d+(\.\d+)?", label) and not was_text:
        body = f"><{namespace}v>{label}</{namespace}v>"
    else:
        body = f' t="inlineStr"><{namespace}is><{namespace}t>{escape(label)}</{namespace}t></{namespace}is>'
    return f'{cells[:start]}<{namespace}c r="{letters}{row}"{style}{body}</{namespace}c>{cells[end:]}'
