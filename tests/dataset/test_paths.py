"""Finding the columns, and each row's image."""

import unicodedata

import numpy as np
import pytest

from core.errors import AuditError, Question


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("{}", "train/{}.jpeg"),
        ("{}.0", "{}.png"),
        ("{}", "00{}.png"),
        ("{}", "scans/img_{}_small.png"),
        ("{}.jpg", "crops/{}.jpg.chip.jpg"),
        ("{}.jpg", "{}.png"),
        ("./pics//{}.jpg", "pics/{}.jpg"),
        ("pics\\{}.jpg", "pics/{}.jpg"),
        ("C:\\Users\\me\\old\\{}.jpg", "pics/{}.jpg"),
        ("/elsewhere/pics/{}.jpg", "pics/{}.jpg"),
        ("project/val/{}.jpg", "val/{}.jpg"),
        ("Pics/{}.JPG", "pics/{}.jpg"),
        ("café{}.jpg", unicodedata.normalize("NFD", "café{}.jpg")),
        ("cafe{}.jpg", "café{}.jpg"),
        ("{}.jpg", "part{}/{}.jpg"),
    ],
)
def test_names_lead_to_their_images(folder, written, on_disk):
    ids = [104, 211, 309, 450]
    paths = [on_disk.replace("{}", str(number)) for number in ids]
    folder.images(paths)
    dataset = folder.read(lines("id,level", [(written.format(number), number % 3) for number in ids]))
    assert dataset.rows["path"].tolist() == paths
    assert dataset.source.label_column == "level"


@pytest.mark.parametrize("written", ["{}.jpg", "{}", "{}.JPG", "file://{}.jpg"])
@pytest.mark.parametrize("inside", [0, 2])
def test_absolute_paths_lead_anywhere(folder, tmp_path, written, inside):
    files = [
        (folder.root if row < inside else tmp_path / f"disk{row % 2}") / f"p{row}.jpg" for row in range(5)
    ]
    folder.images(files)
    folder.root.mkdir(parents=True, exist_ok=True)
    rows = [(written.format(file.with_suffix("")), row) for row, file in enumerate(files)]
    assert folder.read(lines("path,label", rows)).image_files().tolist() == files


def test_a_lost_absolute_path_is_not_replaced_by_a_namesake(folder, tmp_path):
    files = [tmp_path / "disk" / f"{name}.jpg" for name in "abc"]
    folder.images([*files[:2], "c.jpg"])
    dataset = folder.read(lines("path,label", zip(files, range(3), strict=True)))
    assert dataset.usable.tolist() == [True, True, False]


def test_the_names_may_be_an_unnamed_index(abc):
    for options in ({}, {"path_column": "1"}):
        assert abc.read(",label\na.jpg,1\nb.jpg,2\n", **options).rows["path"].tolist() == ["a.jpg", "b.jpg"]


def test_paths_may_start_above_the_label_file(folder):
    folder.images(["pics/a.jpg", "pics/b.jpg"])
    assert folder.read("./pics/a.jpg 1\n./pics/b.jpg 2\n", "lists/test.txt").source.images == folder.root


def test_a_path_built_from_several_columns_is_found(folder):
    rows = [
        (f"u{row // 4}@N0", f"{900 + row // 2}_o.jpg", row % 2 + 1, 20 + row, row % 2 + 1)
        for row in range(12)
    ]
    paths = [f"aligned/{user}/face.{face}.{photo}" for user, photo, face, _, _ in rows]
    folder.images(paths)
    text = lines("user_id,photo,face_id,age,x", rows)
    assert folder.read(text).rows["path"].tolist() == paths
    folder.images(path.replace("aligned", "raw") for path in paths)
    with pytest.raises(Question) as asked:
        folder.read(text)
    assert folder.read(text, path_pattern=asked.value.choices[0]).rows["path"].tolist() == paths


def test_a_column_tells_same_named_images_apart(folder):
    rows = [(split, f"{number}.jpg", number) for split in ("train", "test") for number in range(3)]
    paths = [f"{split}/{name}" for split, name, _ in rows]
    folder.images(paths)
    dataset = folder.read(lines("split,file,grade", rows))
    assert dataset.rows["path"].tolist() == dataset.rows["key"].tolist() == paths


def test_the_same_names_in_two_folders_are_a_question(folder):
    folder.images(["train/1.jpg", "train/2.jpg", "val/1.jpg", "val/2.jpg"])
    with pytest.raises(Question) as asked:
        folder.read("1.jpg,3\n2.jpg,4\n")
    assert (asked.value.option, asked.value.choices) == (
        "images",
        (str(folder.root / "train"), str(folder.root / "val")),
    )
    assert folder.read("1.jpg,3\n2.jpg,4\n", images=asked.value.choices[1]).usable.all()


def test_the_same_ids_with_two_extensions_are_a_question(folder):
    folder.images(["a.jpg", "b.jpg", "a.png", "b.png"])
    with pytest.raises(Question) as asked:
        folder.read("id,grade\na,3\nb,4\n")
    dataset = folder.read("id,grade\na,3\nb,4\n", path_pattern=asked.value.choices[1])
    assert dataset.rows["path"].tolist() == ["a.png", "b.png"]


def test_one_name_in_two_folders_is_set_aside(folder):
    folder.images(["x/a.jpg", "y/b.jpg", "x/c.jpg", "y/c.jpg"])
    problems = folder.read("a.jpg,1\nb.jpg,2\nc.jpg,3\n").rows["problem"]
    assert problems.tolist() == ["", "", "several images have this name: 'x/c.jpg', 'y/c.jpg'"]


def test_a_missing_image_is_never_replaced_by_a_namesake(folder):
    folder.images(["train/1.jpg", "train/2.jpg", "train/3.jpg", "val/4.jpg", "train/5.png", "6.jpg"])
    dataset = folder.read(
        lines("path,label", [(f"train/{number}.jpg", number) for number in (1, 2, 3, 4, 5, 6)])
    )
    assert dataset.rows["problem"].tolist() == [""] * 3 + ["the image file is missing"] * 3
    assert dataset.scale.high == 3


def test_images_in_a_folder_of_another_name_are_confirmed(folder):
    folder.images(["val/1.jpg", "val/2.jpg"])
    with pytest.raises(Question) as asked:
        folder.read("train/1.jpg,3\ntrain/2.jpg,4\n")
    assert folder.read("train/1.jpg,3\ntrain/2.jpg,4\n", images=asked.value.choices[0]).usable.all()


def test_a_partial_download_opens(folder):
    folder.images(["10.png", "11.png"])
    assert folder.read(lines("id,age", [(10 + row, 30 + row) for row in range(20)])).usable.sum() == 2


def test_no_images_at_all(folder):
    with pytest.raises(Question, match="Where are the images"):
        folder.read("a.jpg,1\nb.jpg,2\n")


def test_two_columns_of_images_are_a_question(abc):
    abc.images(["ma.png", "mb.png"])
    with pytest.raises(Question) as asked:
        abc.read("photo,mask,label\na.jpg,ma.png,1\nb.jpg,mb.png,2\n")
    assert (asked.value.option, asked.value.choices) == ("path_column", ("photo", "mask"))


def test_numeric_ids_are_not_confused_with_an_index_or_the_labels(folder):
    folder.images(f"{number}.png" for number in range(20))
    dataset = folder.read(
        lines(",id,boneage,male", [(row, 19 - row, row % 7, row % 2 == 0) for row in range(20)])
    )
    assert (dataset.source.path_column, dataset.source.label_column) == ("id", "boneage")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("gender,age", "age"),
        ("shade,label", "label"),
        ("width,shade", "shade"),
        ("age_std,age_avg", "age_avg"),
        ("patient_id,KL", "KL"),
        ("audit_label,grade", "grade"),
        ("age,beauty", None),
        ("age,total_score", None),
        ("label,score", None),
        ("real_age,apparent_age", None),
    ],
)
def test_the_label_column_is_found_only_when_one_is_plausible(abc, header, expected):
    text = f"path,{header}\na.jpg,1,5\nb.jpg,2,7\nc.jpg,1,6\n"
    if expected:
        assert abc.read(text).source.label_column == expected
        return
    with pytest.raises(Question) as asked:
        abc.read(text)
    assert asked.value.choices == tuple(header.split(","))
    assert abc.read(text, label_column="3").rows["value"].tolist() == [5, 7, 6]


def test_a_flag_is_no_rival_to_a_named_label(abc):
    assert abc.read("path,smiling,age\na.jpg,0,30\nb.jpg,1,40\n").source.label_column == "age"


def test_keys_do_not_depend_on_the_order_of_rows(folder):
    rows = [(f"{number}.jpg", number % 4) for number in range(12)] + [("3.jpg", 0), ("", 1)]
    folder.images(name for name, _ in rows if name)
    forward, backward = (folder.read(lines("path,label", order)).rows for order in (rows, rows[::-1]))
    assert forward["key"].is_unique
    assert forward["key"].tolist() == backward["key"].tolist()[::-1]


def test_embeddings_need_no_images_and_no_path_column(folder, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(4, 8))
    np.save(tmp_path / "forward.npy", vectors)
    np.save(tmp_path / "backward.npy", vectors[::-1])
    forward = folder.read("label\n1\n2\n2\n3\n", embeddings=tmp_path / "forward.npy")
    backward = folder.read("label\n3\n2\n2\n1\n", embeddings=tmp_path / "backward.npy")
    assert forward.usable.all()
    assert forward.rows["key"].tolist() == backward.rows["key"].tolist()[::-1]
    named = folder.read("id,grade\nw,1\nx,2\ny,2\nz,3\n", embeddings=tmp_path / "forward.npy")
    assert named.rows["key"].tolist() == list("wxyz")
    with pytest.raises(AuditError, match="4 vectors but the labels have 2 rows"):
        folder.read("label\n1\n2\n", embeddings=tmp_path / "forward.npy")


def test_too_few_images_can_be_previewed_but_not_audited(abc):
    with pytest.raises(AuditError, match=r"2 can be audited \(1 set aside"):
        abc.read("a.jpg,1\nb.jpg,2\nd.jpg,3\n").require_enough_images()
