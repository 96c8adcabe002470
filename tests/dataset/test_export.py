import csv
import io
import json
import os
from contextlib import suppress

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from core.dataset.reader import read_dataset
from core.dataset.source import Source
from core.errors import AuditError

FORMULAS = [
    "=1+1",
    "+cmd|' /C calc'!A0",
    "-2+3",
    "@SUM(A1)",
    "\t=A1",
    "-A1",
    '=HYPERLINK("x")',
    "-1+cmd|x!a.jpg",
]
ORDINARY = [
    "-3",
    "-0.5",
    "+2",
    "-1e-05",
    "-2,5",
    "-x7.jpg",
    "-a b (2).png",
    "-Qz_9k",
    "-",
    "000123",
    "None",
    "a=b",
]
AWKWARD = [" padded ", "<b>&amp;", 'say "hi", twice\r\nok', "é😀", ""]


@pytest.fixture
def awkward(folder):
    notes = [*FORMULAS, *ORDINARY, *AWKWARD]
    table = pd.DataFrame({"": "x", "path": [f"{row}.jpg" for row in range(len(notes))], "=comment": notes})
    folder.images(table["path"])
    return folder.read(table.assign(label=table.index % 3).to_csv(index=False))


def test_the_audit_csv_neutralises_formulas_and_nothing_else(folder, awkward):
    header, *rows = csv.reader(
        io.StringIO(folder.export(awkward, "out.csv", "audit").read_bytes().decode("utf-8-sig"), newline="")
    )
    assert header[:5] == ["", "path", "'=comment", "label", "audit_id"]
    assert [row[2] for row in rows] == [*(f"'{text}" for text in FORMULAS), *ORDINARY, *AWKWARD]
    assert rows[1][4:] == ["1", "1", "0.25", "False", "", ""]


def test_excel_stores_text_as_text(folder, awkward):
    rows = list(openpyxl.load_workbook(folder.export(awkward, "out.xlsx", "audit")).active)[1:]
    assert [row[2].value or "" for row in rows] == [*FORMULAS, *ORDINARY, *AWKWARD]
    assert {row[2].data_type for row in rows[:-1]} == {"s"}
    assert [cell.value for cell in rows[1][4:8]] == [1, "1", 0.25, False]


def test_parquet_and_json_lines_hold_the_same_rows(folder, awkward):
    lines = folder.export(awkward, "out.jsonl", "audit").read_text(encoding="utf-8").splitlines()
    stored = pq.read_table(folder.export(awkward, "out.parquet", "audit")).to_pylist()
    assert stored == [json.loads(line) for line in lines]
    assert [row["=comment"] for row in stored] == [*FORMULAS, *ORDINARY, *AWKWARD]


def test_changes_are_the_changed_and_the_excluded(folder, awkward):
    out = folder.export(awkward, "out.csv", "changes", labels={1: "2", 2: "2"}, exclude=[4])
    assert pd.read_csv(out)["audit_id"].tolist() == [1, 4]
    assert pd.read_csv(folder.export(awkward, "none.csv", "changes")).empty


def test_an_audited_export_keeps_its_earlier_columns(folder, awkward):
    folder.export(awkward, "first.csv", "audit")
    columns = pd.read_csv(folder.export(folder.open("first.csv"), "second.csv", "audit")).columns
    assert {"audit_id", "earlier_audit_id"} <= set(columns)


@pytest.mark.parametrize(
    ("text", "label", "clean"),
    [
        (
            "Title\r\n\r\nf;s;n\r\na.jpg;1,50;=x\r\nb.jpg;2,25;007\r\n;;\r\nc.jpg;3;z",
            "4.5",
            "Title\r\n\r\nf;s;n\r\na.jpg;4,50;=x\r\n;;\r\nc.jpg;3;z",
        ),
        (
            "a.jpg   1.0   mono\nb.jpg   0.0   poly\nc.jpg   0.0   mono\n",
            "0",
            "a.jpg   0.0   mono\nc.jpg   0.0   mono\n",
        ),
        ('f, s\n"a.jpg", "01"\nb.jpg, 2\nc.jpg, 3\n', "3", 'f, s\n"a.jpg", "03"\nc.jpg, 3\n'),
        (
            'f,age\na.jpg,35\nb.jpg,"(4, 6)"\nc.jpg,"(8, 12)"\n',
            "(4, 6)",
            'f,age\na.jpg,"(4, 6)"\nc.jpg,"(8, 12)"\n',
        ),
        ("f;age;w\na.jpg;1;0,5\nb.jpg;2;1\nc.jpg;3;2\n", "33.5", "f;age;w\na.jpg;33,5;0,5\nc.jpg;3;2\n"),
        ("f;age;w\na.jpg;1;0.5\nb.jpg;2;1\nc.jpg;3;2\n", "33.5", "f;age;w\na.jpg;33.5;0.5\nc.jpg;3;2\n"),
        ("f,age\na.jpg\nb.jpg,2\nc.jpg,3\n", "3", "f,age\na.jpg,3\nc.jpg,3\n"),
        ("f,age\na.jpg,999\nb.jpg,2\nc.jpg,3.25\n", "3.5", "f,age\na.jpg,3.5\nc.jpg,3.25\n"),
    ],
)
def test_the_clean_file_keeps_every_other_byte(abc, text, label, clean):
    dataset = abc.read(text, label_column="2")
    assert abc.export(dataset, "clean.csv", labels={0: label}, exclude=[1]).read_bytes() == clean.encode()


def test_a_clean_number_keeps_its_unit(folder):
    dataset = folder.labelled(f"{age} years" for age in range(20, 40))
    assert (
        folder.export(dataset, "clean.csv", labels={0: "33"}).read_text().splitlines()[1] == "i0.jpg,33 years"
    )


@pytest.mark.parametrize(
    ("labels", "cell"),
    [
        ([*(f"{age} mo" for age in range(1, 24)), *(f"{age} yr" for age in [*range(2, 12)] * 5)], "7 yr"),
        ([*(f"{count}k" for count in range(1, 40)), "500", "800"], "7"),
    ],
)
def test_a_clean_number_is_written_in_the_unit_that_it_counts(folder, labels, cell):
    clean = folder.export(folder.labelled(labels), "clean.csv", labels={0: "7"})
    assert clean.read_text().splitlines()[1] == f"i0.jpg,{cell}"


def test_a_csv_with_accents_tells_excel_its_encoding(abc):
    plain, accented = (
        abc.export(abc.read(f"path,label,site\na.jpg,1,{site}\nb.jpg,2,x\n"), "out.csv", "audit").read_bytes()
        for site in ("Paris", "Orléans")
    )
    assert plain.startswith(b"path,") and accented.startswith(b"\xef\xbb\xbfpath,")


def test_a_file_that_has_moved_is_not_written_in_another_shape(abc):
    dataset = abc.read("path;label\na.jpg;1\nb.jpg;2\n")
    (abc.root / "labels.csv").unlink()
    with pytest.raises(AuditError, match="is gone") as refused:
        abc.export(dataset, "clean.csv")
    assert refused.value.remedy == "relink" and not (abc.root / "clean.csv").exists()


def test_a_clean_number_drops_what_was_wrong_with_the_old_cell(folder):
    dataset = folder.labelled(["90+", "about 7", *range(20, 40)])
    lines = folder.export(dataset, "clean.csv", labels={0: "45", 1: "8"}).read_text().splitlines()
    assert lines[1:3] == ["i0.jpg,45", "i1.jpg,8"]


def test_a_clean_workbook_keeps_styles_formulas_and_other_sheets(abc):
    book = openpyxl.Workbook()
    for row in (
        ["Study"],
        ["path", "label", "site"],
        ["a.jpg", 1, "007"],
        ["b.jpg", 2, "=B4*2"],
        ["c.jpg", None, 5],
        ["a.jpg", 3],
    ):
        book.active.append(row)
    book.active["B3"].number_format = "0.00"
    book.create_sheet("notes").append(["kept"])
    book.save(abc.root / "labels.xlsx")
    dataset = abc.open("labels.xlsx", votes="no")
    clean = openpyxl.load_workbook(abc.export(dataset, "clean.xlsx", labels={0: "2.5", 2: "3"}))
    assert list(clean.active.values)[2:5] == [("a.jpg", 2.5, "007"), ("b.jpg", 2, "=B4*2"), ("c.jpg", 3, 5)]
    assert (clean.active["B3"].number_format, clean["notes"]["A1"].value) == ("0.00", "kept")
    shorter = pd.read_excel(abc.export(dataset, "shorter.xlsx", labels={2: "3"}, exclude=[1]), header=1)
    assert shorter["label"].tolist() == [1, 3, 3]


@pytest.mark.parametrize(
    ("labels", "new", "dtype"),
    [
        (pd.array([1, 2, 3], "int8"), "3", "int8"),
        (pd.array([1, 2, 3], "int8"), "2.5", "float64"),
        (pd.Categorical(["lo", "lo", "hi"], ["lo", "hi"], ordered=True), "hi", "category"),
    ],
)
def test_a_clean_parquet_file_keeps_its_types(abc, labels, new, dtype):
    frame = pd.DataFrame({"path": ["a.jpg", "b.jpg", "c.jpg"], "label": labels, "blob": [b"\0", b"\1", None]})
    frame.to_parquet(abc.root / "labels.parquet")
    clean = pd.read_parquet(
        abc.export(abc.open("labels.parquet"), "clean.parquet", labels={0: new}, exclude=[1])
    )
    assert (str(clean["label"].iloc[0]), str(clean["label"].dtype)) == (new, dtype)
    assert clean["blob"].tolist() == [b"\0", None]


def test_clean_json_lines_keep_untouched_lines(abc):
    text = '{"f":"a.jpg","s":1,"x":1.10}\r\n{"f": "b.jpg",  "s": 2.50}\r\n{"f":"c.jpg"}\r\n'
    clean = abc.export(abc.read(text, "labels.jsonl"), "clean.jsonl", labels={0: "2", 2: "1"})
    assert clean.read_bytes().decode() == text.replace('"s":1', '"s":2').replace('"c.jpg"', '"c.jpg","s":1')


def test_a_clean_file_from_votes_a_folder_or_a_frame_is_a_plain_table(abc):
    votes = abc.read("path,vote\na.jpg,1\na.jpg,2\nb.jpg,4\nb.jpg,4\n")
    assert abc.export(votes, "votes.csv", labels={1: "3"}).read_text() == "path,vote\na.jpg,1.5\nb.jpg,3\n"
    frame = read_dataset(Source(images=abc.root), pd.DataFrame({"path": ["a.jpg", "b.jpg"], "age": [5, 9]}))
    assert pd.read_parquet(abc.export(frame, "frame.parquet", labels={0: "7"}))["age"].tolist() == [7, 9]
    abc.images(["sorted/1/a.jpg", "sorted/2/b.jpg"])
    assert (
        abc.export(abc.open("sorted"), "folder.csv", labels={0: "2"})
        .read_text()
        .endswith("1/a.jpg,2\n2/b.jpg,2\n")
    )


def test_an_input_is_never_overwritten_under_any_name(folder, awkward):
    original = (folder.root / "labels.csv").read_bytes()
    with suppress(OSError):  # Windows allows it only in developer mode, and Wine silently makes none.
        (folder.root / "soft.csv").symlink_to("labels.csv")
    (folder.root / "hard.csv").hardlink_to(folder.root / "labels.csv")
    soft = ["soft.csv"] * (os.name != "nt" or (folder.root / "soft.csv").is_symlink())
    for name in ("labels.csv", "../set/labels.csv", *soft, "hard.csv", "0.jpg"):
        with pytest.raises(AuditError):
            folder.export(awkward, name)
    assert (folder.root / "labels.csv").read_bytes() == original


def test_a_failed_export_leaves_the_last_one_whole(folder, awkward):
    earlier = folder.export(awkward, "clean.csv").read_bytes()
    (folder.root / "labels.csv").write_text("path,label\n0.jpg,1\n")
    files = set(folder.root.iterdir())
    with pytest.raises(AuditError, match="has changed"):
        folder.export(awkward, "clean.csv")
    assert ((folder.root / "clean.csv").read_bytes(), set(folder.root.iterdir())) == (earlier, files)
