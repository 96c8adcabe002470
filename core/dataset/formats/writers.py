"""Writing a table as CSV, Excel, Parquet or JSON Lines, a column at a time for speed."""

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import pandas as pd

from core.errors import AuditError

_ROWS_AT_ONCE = 50_000
_EXCEL_ROWS = 1_048_575
_EXCEL_CELL = 32_767

_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEET_SCHEMA = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINK = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONS}/'
)
_WORKBOOK_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_SHEET_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_SHEET_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": f'{_LINK}officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{_SHEET_SCHEMA}" xmlns:r="{_RELATIONS}">'
    '<sheets><sheet name="Labels" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'{_LINK}worksheet" Target="worksheets/sheet1.xml"/></Relationships>',
}
_SHEET_START = (
    f'<worksheet xmlns="{_SHEET_SCHEMA}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>'
)


def csv_text(rows: pd.DataFrame, separator: str = ",") -> str:
    def quoted(column: pd.Series) -> pd.Series:
        texts = _texts(column)
        special = texts.str.contains(f'["\r\n{separator}]')
        return (
            texts.mask(special, '"' + texts[special].str.replace('"', '""') + '"') if special.any() else texts
        )

    return "".join(_lines(rows, quoted, "", separator, "\n"))


def _write_csv(rows: pd.DataFrame, out: BinaryIO, separator: str) -> None:
    text = csv_text(rows, separator)
    out.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))  # Excel needs the mark to see UTF-8.


def _write_parquet(rows: pd.DataFrame, out: BinaryIO) -> None:
    rows.to_parquet(out, index=False)


def _write_json_lines(rows: pd.DataFrame, out: BinaryIO) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        text = rows.iloc[start : start + _ROWS_AT_ONCE].to_json(
            orient="records", lines=True, force_ascii=False, double_precision=15
        )
        out.write(text.encode())


def _write_excel(rows: pd.DataFrame, out: BinaryIO) -> None:
    """The sheet's XML is written directly: the libraries go cell by cell, which is slow at this size."""
    if len(rows) > _EXCEL_ROWS:
        raise AuditError(
            f"An Excel sheet holds at most {_EXCEL_ROWS:,} rows. Export to CSV or Parquet instead."
        )
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, xml in _WORKBOOK_PARTS.items():
            book.writestr(name, xml)
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(_SHEET_START.encode())
            for text in _lines(rows, _excel_cells, "<row>", "", "</row>"):
                sheet.write(text.encode())
            sheet.write(b"</sheetData></worksheet>")


def _excel_cells(column: pd.Series) -> pd.Series:
    """Text is stored as text, so `000123` keeps its zeros and nothing is a formula."""
    texts = _texts(column)
    if pd.api.types.is_bool_dtype(column):
        cells = '<c t="b"><v>' + column.fillna(False).astype(int).astype("str") + "</v></c>"
    elif pd.api.types.is_numeric_dtype(column):
        cells = "<c><v>" + texts + "</v></c>"
    else:
        if texts.str.len().max() > _EXCEL_CELL:
            raise AuditError(
                f"An Excel cell holds at most {_EXCEL_CELL:,} characters. Export to CSV or Parquet instead."
            )
        if (special := texts.str.contains("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")).any():
            texts = texts.mask(special, _xml_escaped(texts[special]))
        padded = texts.str.contains(r"^\s|\s$")
        opening = pd.Series('<c t="inlineStr"><is><t>', index=texts.index, dtype="str")
        cells = (
            opening.mask(padded, '<c t="inlineStr"><is><t xml:space="preserve">') + texts + "</t></is></c>"
        )
    return cells.mask(texts == "", "<c/>")


def _xml_escaped(texts: pd.Series) -> pd.Series:
    """XML can't hold control characters at all; Excel's own escape for them is `_x000B_`."""
    for mark, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        texts = texts.str.replace(mark, entity, regex=False)
    unwritable = "[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    return texts.str.replace(unwritable, lambda match: f"_x{ord(match[0]):04X}_", regex=True)


def _texts(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        texts = pd.Series(
            np.array(["False", "True"], dtype=object)[column.fillna(False).astype(int)], column.index, "str"
        )
    else:
        texts = column.astype("str")
    return texts.where(column.notna(), "")


def _lines(
    rows: pd.DataFrame, cells: Callable[[pd.Series], pd.Series], start: str, between: str, end: str
) -> Iterator[str]:
    """The header and then the rows, in pieces."""
    yield start + between.join(cells(pd.Series(rows.columns, dtype="str"))) + end
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        columns = [cells(column).tolist() for _, column in rows.iloc[first : first + _ROWS_AT_ONCE].items()]
        yield start + (end + start).join(map(between.join, zip(*columns, strict=True))) + end


WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": partial(_write_csv, separator=","),
    ".tsv": partial(_write_csv, separator="\t"),
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
