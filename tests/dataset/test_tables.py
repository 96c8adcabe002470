"""Every format and dialect gives the same table."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.dataset.reader import read_dataset
from core.dataset.source import Source
from core.errors import AuditError, Question

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def assert_abc(dataset):
    assert dataset.rows[["path", "value"]].to_numpy().tolist() == [["a.jpg", 1], ["b.jpg", 2.5], ["c.jpg", 4]]
    assert dataset.usable.all()


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.jpg,1\nb.jpg,2.5\nc.jpg,4",
        "path;label\r\na.jpg;1\r\nb.jpg;2,5\r\nc.jpg;4\r\n",
        "a.jpg;1,0\nb.jpg;2,5\nc.jpg;4,0\n",
        "a.jpg 1,0\nb.jpg 2,5\nc.jpg 4,0\n",
        "path\tlabel\ra.jpg\t1\rb.jpg\t2.5\rc.jpg\t4\r",
        "a.jpg    1     mono\nb.jpg  2.5     poly\nc.jpg    4     mono\n",
        "path|label\na.jpg|1\nb.jpg|2.5\nc.jpg|4\n",
        'path, label\n"a.jpg", "1"\n"b.jpg", "2,5"\n"c.jpg", "4"\n',
        "Ratings of 2020\nBy site, final\n\npath,label\na.jpg,1\n\n,\nb.jpg,2.5\nc.jpg,4\n\n\n",
        "Ratings,,\n,,\npath,label,\na.jpg,1,\nb.jpg,2.5,\nc.jpg,4,\n",
        "sep=;\npath;label\na.jpg;1\nb.jpg;2,5\nc.jpg;4\n",
        ",file,shade\n7,a.jpg,1\n8,b.jpg,2.5\n9,c.jpg,4\n",
        'file shade\n"1" a.jpg 1\n"2" b.jpg 2.5\n"3" c.jpg 4\n',
        "# file shade\na.jpg 1\nb.jpg 2.5\nc.jpg 4\n",
        "3\na.jpg 1\nb.jpg 2.5\nc.jpg 4\n",
        "My labels for the study\na.jpg 1\nb.jpg 2.5\nc.jpg 4\n",
        "1,a\n2.5,b\n4,c\n",
    ],
)
def test_text_dialects(abc, text):
    assert_abc(abc.read(text))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings(folder, encoding):
    names = ["café.jpg", "Muñoz.jpg", "Zoë.jpg"]
    folder.images(names)
    text = "fichier;qualité\n" + "".join(f"{name};{row}\n" for row, name in enumerate(names))
    assert folder.read(text.encode(encoding)).table.to_dict("list") == {
        "fichier": names,
        "qualité": list("012"),
    }


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "qualité"),
        ("cp1252", "mäßig – Ärzte"),
        ("cp1252", "avaliação"),
        ("cp1252", "déjà vu, à revoir"),
        ("cp1252", "sévère"),
        ("cp1252", "œil droit"),
        ("cp1252", "5 µm"),
        ("cp1251", "тяжёлая стадия"),
        ("cp932", "重度の症状です"),
        ("gb18030", "严重程度"),
    ],
)
def test_one_word_is_enough_to_tell_the_encoding(abc, encoding, word):
    text = f"path;label;comment\r\na.jpg;1,5;{word}\r\n" + "b.jpg;2,5;\r\nc.jpg;3;\r\n"
    assert abc.read(text.encode(encoding)).table["comment"][0] == word


def test_a_rare_encoding_can_be_named(folder):
    folder.images(["Łódź.jpg", "b.jpg"])
    assert folder.read("Łódź.jpg,1\nb.jpg,2\n".encode("cp1250"), encoding="cp1250").usable.all()


@seeded
@given(
    notes=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12), min_size=4, max_size=9
    ),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Study 4\n\n"]),
)
def test_any_table_is_read_cell_for_cell_and_only_an_edit_changes_it(
    fresh_folder, notes, separator, line_end, encoding, quoting, title
):
    def written(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(rows)
        return (title + text.getvalue()).encode(encoding)

    folder = fresh_folder()
    rows = [[f"{row}.jpg", note, str(row % 3), "007"] for row, note in enumerate(notes)]
    folder.images(row[0] for row in rows)
    header = ["path", "comment", "label", "site"]
    dataset = folder.read(written([header, *rows]))
    assert dataset.table.to_numpy().tolist() == rows
    rows[1][2] = "2"
    clean = folder.export(dataset, "clean.csv", labels={1: "2"}, exclude=[0])
    assert clean.read_bytes() == written([header, *rows[1:]])


@settings(seeded, max_examples=150)
@given(
    st.lists(
        st.sampled_from([*'ab01,;\t \n\n\r"()-.{}[]:é\0', ".jpg", "a.jpg", "b.jpg", "label", "999", "3-9"]),
        max_size=30,
    ),
    st.sampled_from(["labels.csv", "labels.jsonl"]),
)
def test_no_text_gives_a_traceback(fresh_folder, pieces, name):
    folder = fresh_folder()
    folder.images(["a.jpg", "b.jpg"])
    try:
        dataset = folder.read("".join(pieces), name)
    except AuditError as error:
        assert "\n" not in str(error)
    else:
        assert dataset.rows["key"].is_unique
        assert np.isfinite(dataset.rows["value"][dataset.usable]).all()


def test_spaces_in_names_and_ranges_need_no_quotes(folder):
    folder.images(["a.jpg", "my b.jpg", "c 2.jpg", "d.jpg"])
    dataset = folder.read('a.jpg (0, 2)\nmy b.jpg (4, 6)\n"c 2.jpg" (8, 12)\nd.jpg more than 70\n')
    assert dataset.rows["value"].tolist() == [0, 1, 2, 3]
    assert folder.read("path,age\na.jpg,(4, 6)\nd.jpg,(0, 2)\n").rows["value"].tolist() == [1, 0]


def test_a_row_with_a_cell_too_many_is_set_aside(abc):
    problems = abc.read("path,label\na.jpg,1\nb.jpg,2,5\nc.jpg,4\n").rows["problem"]
    assert ["more cells" in problem for problem in problems] == [False, True, False]
    with pytest.raises(AuditError, match="decimal comma"):
        abc.read("path,label\na.jpg,1,5\nb.jpg,2,5\nc.jpg,4,5\n")


@pytest.mark.parametrize("third", ["c.jpg,4,fine", 'c.jpg,4,5" wide'])
def test_a_stray_quote_never_swallows_rows(abc, third):
    with pytest.raises(AuditError, match="not closed"):
        abc.read(f'path,label,comment\na.jpg,1,"oops\nb.jpg,2,fine\n{third}\n', separator="comma")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels.csv", b"", "no rows"),
        ("labels.csv", b"path,label\n", "no rows"),
        ("labels.xlsx", b"PK\x03\x04 cut short", "Excel"),
        ("labels.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("labels.parquet", b"PAR1 cut short", "Parquet"),
        ("labels.jsonl", b'{"a": 1}\n{"a": \n', "Line 3"),
        ("labels.json", b"[" * 100_000, "list of records"),
    ],
)
def test_a_damaged_file_is_named_as_such(abc, name, content, message):
    with pytest.raises(AuditError, match=message):
        abc.read(content, name)


@pytest.mark.parametrize("text", ["", "\n\n", "\na.jpg,1\n"])
def test_a_header_line_that_is_empty_gives_no_traceback(abc, text):
    with pytest.raises(AuditError):
        abc.read(text, header=1)


def test_a_missing_file_and_a_missing_column(abc):
    with pytest.raises(AuditError, match="no label file"):
        abc.open("absent.csv")
    with pytest.raises(Question, match="no column 'age'") as asked:
        abc.read("path,label\na.jpg,1\n", label_column="age")
    assert (asked.value.option, asked.value.choices) == ("label_column", ("path", "label"))


def test_excel_finds_the_table_or_asks_for_the_sheet(abc):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("first")
    for row in (
        ["Study"],
        [],
        [None, "path", "label"],
        [None, "a.jpg", 1],
        [None, "b.jpg", 2.5],
        [None, "c.jpg", 4.0],
    ):
        sheet.append(row)
    book.save(abc.root / "labels.xlsx")
    assert_abc(abc.open("labels.xlsx"))
    book.copy_worksheet(sheet)
    book.save(abc.root / "labels.xlsx")
    with pytest.raises(Question) as asked:
        abc.open("labels.xlsx")
    assert asked.value.choices == ("first", "first Copy")
    assert_abc(abc.open("labels.xlsx", sheet="first"))


def test_parquet_and_dataframes(abc):
    frame = pd.DataFrame(
        {"image": [{"path": f"{name}.jpg", "bytes": b"\xff"} for name in "abc"], "label": [1, 2.5, 4]}
    )
    frame.set_axis([7, 3, 5]).to_parquet(abc.root / "labels.parquet")
    assert_abc(abc.open("labels.parquet"))
    assert_abc(read_dataset(Source(images=abc.root), frame))
    assert_abc(read_dataset(Source(images=abc.root), frame[["label"]].set_axis(["a.jpg", "b.jpg", "c.jpg"])))


def test_an_ordered_categorical_needs_no_order(abc):
    grades = pd.Categorical(["tall", "tiny", None], ["tiny", "tall"], ordered=True)
    dataset = read_dataset(Source(images=abc.root), pd.DataFrame({"path": list("abc"), "size": grades}))
    assert dataset.scale.words == ("tiny", "tall")
    assert dataset.rows["problem"].tolist() == ["", "", "the label is blank"]


@pytest.mark.parametrize(
    "text",
    [
        '{"f": "a.jpg", "score": 1}\n\n{"f": "b.jpg", "score": 2.5}\n{"score": 4, "f": "c.jpg"}',
        '[{"f": "a.jpg", "m": {"s": 1}}, {"f": "b.jpg", "m": {"s": 2.5}}, {"f": "c.jpg", "m": {"s": "4"}}]',
        '{"version": 2, "items": [{"f": "a.jpg", "s": 1}, {"f": "b.jpg", "s": 2.5}, {"f": "c.jpg", "s": 4}]}',
        '{"a.jpg": 1, "b.jpg": 2.5, "c.jpg": 4}',
        '[["a.jpg", 1], ["b.jpg", 2.5], ["c.jpg", 4]]',
        '{"version": 2, "labels": {"a": 1, "b": 2.5, "c": 4}}',
    ],
)
def test_json_shapes_are_read_and_written_back(abc, text):
    dataset = abc.read(text, "labels.json")
    assert_abc(dataset)
    abc.export(dataset, "clean.json", labels={1: "3"}, exclude=[0])
    assert abc.open("clean.json").rows["value"].tolist() == [3, 4]


def test_a_hugging_face_folder_opens_by_its_folder(folder):
    folder.images(["train/a.jpg", "train/b.jpg"])
    folder.read(
        '{"file_name": "a.jpg", "label": 0}\n{"file_name": "b.jpg", "label": 1}\n', "train/metadata.jsonl"
    )
    assert folder.open(".").rows["path"].tolist() == ["a.jpg", "b.jpg"]


def test_a_row_knows_its_line_in_the_spreadsheet(abc):
    assert abc.read("Study\n\npath,label\na.jpg,1\n\nb.jpg,2\n").rows["line"].tolist() == [4, 6]


def test_predictions_are_read_on_the_scale(abc):
    text = "path;grade;score\na.jpg;low;high\nb.jpg;high;0,25\nc.jpg;low;\n"
    dataset = abc.read(text, order="low,high", predictions_column="score")
    np.testing.assert_array_equal(dataset.rows["predicted"], [1, 0.25, np.nan])
    with pytest.raises(AuditError, match="labels themselves"):
        abc.open("labels.csv", order="low,high", label_column="grade", predictions_column="2")


def test_one_folder_per_label(folder):
    folder.images(
        [
            "train/10/a.jpg",
            "train/2/a.jpg",
            "test/2/b.PNG",
            "train/2/.hidden.jpg",
            "train/2/notes.txt",
            "test/2/c.dcm",
        ]
    )
    dataset = folder.open(".")
    assert dict(zip(dataset.rows["path"], dataset.rows["value"], strict=True)) == {
        "test/2/b.PNG": 2,
        "train/10/a.jpg": 10,
        "train/2/a.jpg": 2,
    }
    assert dataset.source.split_column == "split"
    assert "left out (1 in all, such as 'test/2/c.dcm')" in dataset.notes[0]


@pytest.mark.parametrize("pattern", ["{label}_*", "{label}_{sex}_{time}.jpg", r"^(\d+)_"])
def test_labels_in_file_names(folder, pattern):
    folder.images(["31_0_20170101.jpg.chip.jpg", "4_1_20170102.jpg", "cover.jpg"])
    with pytest.raises(Question) as asked:
        folder.open(".")
    assert (asked.value.option, asked.value.choices) == ("label_pattern", ("{label}_*", "*_{label}_*"))
    assert folder.open(".", label_pattern=pattern).rows["given"].tolist() == ["31", "4", ""]


@pytest.mark.parametrize(
    ("names", "pattern", "labels"),
    [
        (["a_3.25.jpg", "b_c_4.jpg"], "*_{label}", ["3.25", "4"]),
        (["001A02.JPG", "001A43b.JPG"], "*A{label}*", ["02", "43"]),
        (["x12.png", "y7.png"], "*{label}", ["12", "7"]),
        (["10-19_a.png", "3-9_b.png"], "{label}_*", ["10-19", "3-9"]),
    ],
)
def test_a_pattern_takes_the_label_whole(folder, names, pattern, labels):
    folder.images(names)
    assert folder.open(".", label_pattern=pattern).rows["given"].tolist() == labels


def test_a_folder_given_in_place_of_its_label_file(abc):
    abc.read("a.jpg,1\nb.jpg,2\n")
    with pytest.raises(Question) as asked:
        abc.open(".")
    assert (asked.value.option, asked.value.choices) == ("labels", (str(abc.root / "labels.csv"),))


def test_a_group_column_that_is_found_can_be_switched_off(folder):
    folder.images(f"{row}.jpg" for row in range(24))
    text = "path,label,patient\n" + "".join(f"{row}.jpg,{row % 3},p{row // 2}\n" for row in range(24))
    assert folder.read(text).rows["group"].nunique() == 12
    assert set(folder.read(text, group_column="none").rows["group"]) == {""}
