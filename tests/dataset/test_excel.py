"""A clean workbook is what a person would get by editing the labels and deleting the rows."""

import io
import re
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as Picture
from openpyxl.formatting.rule import FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from PIL import Image

from core.dataset.formats.excel.references import Deletion

ROWS = range(2, 8)


@pytest.fixture
def book(folder):
    """The image in row r is r.jpg, and its label is r."""
    folder.images(f"{row}.jpg" for row in ROWS)
    book = openpyxl.Workbook()
    book.active.title = "Ann's labels"
    for row in [["path", "label", "notes"], *([f"{row}.jpg", row] for row in ROWS)]:
        book.active.append(row)
    return book


def cleaned(folder, book, edit=lambda xml: xml, **decisions):
    """openpyxl saves no results of formulas, so `edit` may put them into the sheet as Excel would."""
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(folder.root / "labels.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name).decode()) if "sheets/sheet" in name else old.read(name))
    return folder.export(folder.open("labels.xlsx", label_column="label"), "clean.xlsx", **decisions)


def with_results(xml):
    return re.sub(r"<v\s*/>|<v></v>", "<v>7</v>", xml)


def column(path, letter, sheet=0, **options):
    return [cell.value for cell in openpyxl.load_workbook(path, **options).worksheets[sheet][letter][1:]]


def test_links_comments_and_pictures_stay_with_their_rows(folder, book):
    for row in ROWS:
        book.active[f"A{row}"].hyperlink = f"pics/{row}.jpg"
        book.active[f"B{row}"].comment = Comment(f"about {row}", "Ann")
        Image.new("L", (row, row)).save(data := io.BytesIO(), "PNG")
        book.active.add_image(Picture(data), f"C{row}")
    path = cleaned(folder, book, exclude=[0, 3])
    sheet, left = openpyxl.load_workbook(path).active, [3, 4, 6, 7]
    assert [cell.hyperlink.target for cell in sheet["A"][1:]] == [f"pics/{row}.jpg" for row in left]
    assert [cell.comment.text for cell in sheet["B"][1:]] == [f"about {row}" for row in left]
    assert [(image.anchor._from.row, image.width) for image in sheet._images] == list(enumerate(left, 1))
    with zipfile.ZipFile(path) as parts:
        boxes = parts.read(next(name for name in parts.namelist() if name.endswith(".vml"))).decode()
    assert re.findall(r"Row>(\d+)<", boxes) == ["1", "2", "3", "4"]


def test_ranges_everywhere_shrink(folder, book):
    sheet = book.active
    sheet.add_table(Table(displayName="Labels", ref="A1:B7"))
    sheet["C2"] = "one patient"
    sheet.merge_cells("C2:C4")
    sheet.conditional_formatting.add("B2:B7", FormulaRule(formula=["$B2>3"]))
    sheet.add_data_validation(DataValidation("whole", sqref="B2"))
    book.defined_names["grades"] = DefinedName("grades", attr_text="'Ann''s labels'!$B$2:$B$7")
    summary = book.create_sheet("summary")
    summary.append(["mean"])
    summary.append(["=AVERAGE('Ann''s labels'!B2:B7)+B7"])
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 7))
    summary.add_chart(chart, "C5")
    clean = openpyxl.load_workbook(cleaned(folder, book, exclude=[0]))
    sheet, summary = clean.worksheets
    assert (sheet.tables["Labels"].ref, str(sheet.merged_cells), sheet["C2"].value) == (
        "A1:B6",
        "C2:C3",
        "one patient",
    )
    assert [(str(each.sqref), each.rules[0].formula) for each in sheet.conditional_formatting] == [
        ("B2:B6", ["$B2>3"])
    ]
    assert not sheet.data_validations.dataValidation
    assert clean.defined_names["grades"].attr_text == "'Ann''s labels'!$B$2:$B$6"
    assert summary["A2"].value == "=AVERAGE('Ann''s labels'!B2:B6)+B7"
    assert summary._charts[0].series[0].val.numRef.f.endswith("$B$2:$B$6")


def test_formulas_follow_their_rows_and_no_result_is_stale(folder, book):
    for row in ROWS:
        book.active[f"C{row}"], book.active[f"D{row}"] = f"=B{row}*2", f"=C{row}+1"

    def filled_down(xml):
        xml = xml.replace("<f>B2*2</f>", '<f t="shared" ref="C2:C7" si="0">B2*2</f>')
        return with_results(re.sub(r"<f>B\d\*2</f>", '<f t="shared" si="0"/>', xml))

    path = cleaned(folder, book, filled_down, labels={2: "9"}, exclude=[0])
    assert column(path, "C") == [f"=B{row}*2" for row in range(2, 7)]
    assert column(path, "C", data_only=True) == column(path, "D", data_only=True) == [7, None, 7, 7, 7]


def test_a_total_on_another_sheet_is_worked_out_again(folder, book):
    book.defined_names["grades"] = DefinedName("grades", attr_text="'Ann''s labels'!$B:$B")
    summary = book.create_sheet("summary")
    for row in (["total"], ["=A3*2"], ["=SUM(grades)"], ["=1+6"]):
        summary.append(row)
    path = cleaned(folder, book, with_results, labels={0: "9"})
    assert column(path, "A", sheet=1, data_only=True) == [None, None, 7]


def test_no_label_changes_through_a_formula_and_no_reference_is_left_broken(folder, book):
    book.active["B3"], book.active["C3"], book.active["C4"] = "=MAX(B5:B7)", "=B7+0", "=C3"
    path = cleaned(folder, book, with_results, exclude=[5])
    assert (column(path, "B")[1], column(path, "C")[1:3]) == (7, [7, "=C3"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SUM(A1:B9)+$C$9+D2", "SUM(A1:B7)+$C$7+D2"),
        ("SUM(A:A,4:9,A3:A1048576)", "SUM(A:A,3:7,A3:A1048576)"),
        ('LOG10(A9)&"A9"&other!A9&Data!A9&[1]data!A9', 'LOG10(A7)&"A9"&other!A9&Data!A7&[1]data!A9'),
        ("Grades[[#This Row],[B9]]+_A9+1E9", "Grades[[#This Row],[B9]]+_A9+1E9"),
        ("A3+SUM(A3:B4)", "#REF!+SUM(#REF!)"),
    ],
)
def test_references_after_deleting_rows_3_and_4(before, after):
    assert Deletion("data", [3, 4]).formula(before, "data") == after
