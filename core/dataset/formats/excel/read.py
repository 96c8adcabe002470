"""Reading a sheet as a table."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from core.dataset.formats.excel.patch import rewrite
from core.dataset.formats.frame import cell_text
from core.dataset.formats.grid import SAMPLE_ROWS, tabulate
from core.dataset.formats.table import Table
from core.dataset.names import is_image_name, listing
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.support.limits import MAX_UNPACKED_BYTES, check_bytes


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
            return Table(grid.cells, partial(rewrite, path, sheet.title, grid), lines=grid.places + 1)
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
