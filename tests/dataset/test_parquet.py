"""Parquet as pandas and Hugging Face write it, and DataFrames."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from core.dataset.formats.frame import as_frame
from core.dataset.reader import read_dataset, read_unlabelled
from core.dataset.source import Source
from core.errors import AuditError, Question

CLASSES = ["mild", "none", "severe"]
ORDER = ("none", "mild", "severe")
SHARDS = ["data/test-00000-of-00001.parquet", *(f"data/train-0000{n}-of-00002.parquet" for n in (0, 1))]


def picture(row):
    data = io.BytesIO()
    Image.new("L", (8, 8), row).save(data, "PNG")
    return data.getvalue()


def hugging_face(rows, path):
    table = pa.table(
        {
            "image": [{"bytes": picture(row), "path": path and path.format(row)} for row in rows],
            "label": [row % 3 for row in rows],
        }
    )
    features = {"image": {"_type": "Image"}, "label": {"names": CLASSES, "_type": "ClassLabel"}}
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def write_shards(folder, path="{}.png"):
    (folder.root / "hub/data").mkdir(parents=True)
    for at, name in enumerate(SHARDS):
        table = hugging_face(range(6 * at, 6 * at + 6), path)
        pq.write_table(table, folder.root / "hub" / name, row_group_size=4)


@pytest.mark.parametrize("path", ["{}.png", "image.png", "../../{}.png", None])
def test_stored_images_are_their_own_bytes_and_never_a_file_of_that_name(folder, path):
    write_shards(folder, path)
    folder.images(f"hub/{row}.png" for row in range(18))
    with pytest.raises(Question) as asked:
        folder.open("hub")
    assert asked.value.choices == ORDER
    dataset = folder.open("hub", order=ORDER)
    assert dataset.rows["given"].tolist() == CLASSES * 6
    assert dataset.table[dataset.source.split_column].tolist() == ["test"] * 6 + ["train"] * 12
    assert [file.read_bytes() for file in dataset.image_files()] == [picture(row) for row in range(18)]
    _, files, _ = read_unlabelled(Source(folder.root / "hub" / SHARDS[1]), None, dataset)
    assert files[0].read_bytes() == picture(6)


def test_shards_are_exported_as_shards_or_as_one_file(folder):
    write_shards(folder)
    dataset = folder.open("hub", order=ORDER)
    clean = folder.export(dataset, "clean", labels={7: "severe"}, exclude=[11, 12])
    expected = [hugging_face(rows, "{}.png") for rows in (range(6), range(6, 11), range(13, 18))]
    expected[1] = expected[1].set_column(1, "label", [[0, 2, 2, 0, 1]])
    for name, table in zip(SHARDS, expected, strict=True):
        assert pq.read_table(clean / name).equals(table, check_metadata=True)
    whole = pq.read_table(folder.export(dataset, "clean.parquet", labels={7: "severe"}, exclude=[11, 12]))
    assert whole.drop_columns("split").equals(pa.concat_tables(expected))
    with pytest.raises(AuditError, match="taken for labels"):
        folder.export(dataset, "hub/clean")


def test_a_dataframe_may_hold_its_images(tmp_path):
    frame = pd.DataFrame({"photo": [picture(row) for row in range(4)] + [None], "age": range(5)})
    dataset = read_dataset(Source(), frame)
    assert dataset.usable.tolist() == [True] * 4 + [False]
    assert dataset.image_file(3).read_bytes() == picture(3)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, name="row"),
        pd.RangeIndex(10, 16, 2),
        pd.Index([7, 3, 5]),
        pd.Index(list("xyz"), name="site"),
        pd.MultiIndex.from_arrays([[1, 1, 2], list("xyz")], names=["fold", "site"]),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "new", "wider"),
    [
        ("Int64", 2.5, "Float64"),
        ("Int64", 2, "Int64"),
        ("uint8", 300, "int64"),
        ("float32", 2.5, "float32"),
        ("int64[pyarrow]", 2.5, "double[pyarrow]"),
    ],
)
def test_pandas_reads_back_what_it_wrote(abc, index, dtype, new, wider):
    frame = pd.DataFrame({"path": ["a.jpg", "b.jpg", "c.jpg"], "label": pd.array([1, 2, 3], dtype)}, index)
    expected = frame.assign(label=pd.array([new, 2, 3], wider)).iloc[[True, False, True]]
    frame.to_parquet(abc.root / "labels.parquet")
    for dataset in (abc.open("labels.parquet"), read_dataset(Source(images=abc.root), frame)):
        clean = abc.export(dataset, "clean.parquet", labels={0: str(new)}, exclude=[1])
        pd.testing.assert_frame_equal(pd.read_parquet(clean), expected)


@pytest.mark.parametrize("columns", [["path", "label", "date", "site"], [0, 1, 2, 3]])
def test_a_dataframe_comes_back_with_its_index_and_types(abc, columns):
    values = [
        ["a.jpg", "b.jpg", "c.jpg"],
        [1, 2, 3],
        pd.date_range("2020", periods=3),
        pd.Categorical(list("xxy")),
    ]
    frame = pd.DataFrame(dict(zip(columns, values, strict=True)), index=[9, 4, 4]).astype(
        {columns[0]: object}
    )
    dataset = read_dataset(Source(images=abc.root, label_column=str(columns[1])), frame)
    pd.testing.assert_frame_equal(dataset.own_columns([2, 0]), frame.iloc[[2, 0]])


@pytest.mark.parametrize(
    "labels",
    [
        {"a.jpg": 1, "b.jpg": 2, "c.jpg": 4},
        {"path": ["a.jpg", "b.jpg", "c.jpg"], "label": np.array([1, 2, 4])},
        pd.Series([1, 2, 4], ["a.jpg", "b.jpg", "c.jpg"]),
        [("a.jpg", 1), ("b.jpg", 2), ("c.jpg", 4)],
        [{"f": "a.jpg", "age": 1}, {"f": "b.jpg", "age": 2}, {"f": "c.jpg", "age": 4}],
    ],
)
def test_labels_as_a_program_holds_them(abc, labels):
    rows = read_dataset(Source(images=abc.root), as_frame(labels)).rows
    assert dict(zip(rows["path"], rows["value"], strict=True)) == {"a.jpg": 1, "b.jpg": 2, "c.jpg": 4}


def test_what_is_not_labels_is_refused():
    with pytest.raises(AuditError, match="This int can't be read"):
        as_frame(3)
