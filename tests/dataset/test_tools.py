"""What other tools write: Label Studio, FiftyOne, pandas' JSON, and votes as lists."""

import json

import numpy as np
import pandas as pd
import pytest

from core.errors import AuditError, Question


def task(image, *values, truth=None):
    results = [[{"from_name": "grade", "type": "x", "value": value}] for value in values]
    annotations = [
        {"completed_by": who, "result": result, "ground_truth": who == truth}
        for who, result in enumerate(results)
    ]
    return {"id": len(image), "data": {"image": image}, "annotations": annotations}


def rated(name, *ratings, truth=None):
    return task(f"{name}.jpg", *({"rating": rating} for rating in ratings), truth=truth)


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-{}",
        "/data/local-files/?d=pics%20new/{}",
        "/data/local-files/?d=Users%5Cme%5Cpics%5C{}",
        "s3://bucket/study/{}?sig=1",
    ],
)
def test_label_studio(abc, address):
    tasks = [
        task(address.format("a.jpg"), {"choices": ["mild"]}),
        task(address.format("b.jpg"), {"choices": ["None"]}),
        task(address.format("c.jpg")),
    ]
    dataset = abc.read(json.dumps(tasks, indent=2), "export.json", order="None,mild")
    assert dataset.rows["path"].tolist() == ["a.jpg", "b.jpg", "c.jpg"]
    assert dataset.rows["given"].tolist() == ["mild", "None", ""]
    tasks[1]["annotations"][0]["result"][0]["value"]["choices"] = ["mild"]
    assert abc.export(dataset, "clean.json", labels={1: "mild"}).read_text() == json.dumps(tasks, indent=2)
    abc.export(dataset, "clean.json", labels={2: "None"})
    assert abc.open("clean.json", order="None,mild").rows["given"].tolist() == ["mild", "None", "None"]


def test_an_upload_is_found_under_the_name_that_it_had(folder):
    names = {"left eye (2).jpg": "left_eye_2.jpg", "Zoë & co.jpg": "Zo%C3%AB__co.jpg", "a_b.jpg": "a_b.jpg"}
    folder.images(names)
    tasks = [task(f"/data/upload/1/0a1b2c3d-{name}", {"rating": len(name)}) for name in names.values()]
    assert folder.read(json.dumps(tasks), "export.json").rows["path"].tolist() == list(names)


def test_several_annotations_are_votes(abc):
    tasks = [rated(name, low, low + 1) for low, name in enumerate("abc")]
    assert abc.read(json.dumps(tasks), "export.json").rows["value"].tolist() == [0.5, 1.5, 2.5]


@pytest.fixture
def a_few_doubles(folder):
    tasks = [
        rated(0, 2, 3),
        rated(1, 1, 4, truth=1),
        rated(2, 3, 3),
        *(rated(n, n % 5) for n in range(3, 60)),
    ]
    folder.images(f"{n}.jpg" for n in range(60))
    return folder.read(json.dumps(tasks), "export.json")


def test_a_few_second_annotations_leave_the_other_labels_and_the_scale_alone(a_few_doubles):
    assert a_few_doubles.rows["value"].tolist() == [2.5, 4, 3, *(n % 5 for n in range(3, 60))]
    assert a_few_doubles.scale.codes == (0, 1, 2, 3, 4)
    assert a_few_doubles.votes.images["tally"][:3].tolist() == ["2:1 3:1", "4:1", "3:2"]


def test_a_decision_on_votes_is_added_as_the_ground_truth(folder, a_few_doubles):
    clean = folder.export(a_few_doubles, "clean.json", labels={0: "1", 1: "0", 4: "2"}, exclude=[2])
    assert folder.open("clean.json").rows["value"][:4].tolist() == [1, 0, 3, 2]
    tasks = json.loads(clean.read_text())
    assert (len(tasks), tasks[0]["annotations"][:2]) == (59, rated(0, 2, 3)["annotations"])


def test_excluding_one_annotation_keeps_its_task(folder, a_few_doubles):
    clean = folder.export(folder.open("export.json", votes="no"), "clean.json", exclude=[1])
    assert json.loads(clean.read_text())[0] == rated(0, 2)


def test_fiftyone_classes_are_read_by_name_and_written_by_number(folder):
    folder.images(["data/a.jpg", "data/b.jpg", "data/c.jpg", "data/d.jpg"])
    saved = {"classes": ["mild", "none", "severe"], "labels": {"a": 0, "b": 1, "c": 2, "d": None}}
    with pytest.raises(Question) as asked:
        folder.read(json.dumps(saved), "labels.json")
    assert asked.value.choices == ("none", "mild", "severe")
    dataset = folder.open("labels.json", order=asked.value.choices)
    assert dataset.rows["given"].tolist() == ["mild", "none", "severe", ""]
    clean = folder.export(dataset, "clean.json", labels={0: "severe", 3: "none"}, exclude=[1])
    assert json.loads(clean.read_text()) == saved | {"labels": {"a": 2, "c": 2, "d": 1}}


@pytest.mark.parametrize(("labels", "values"), [([0, 1, 2], [1, 2, 3]), (["1", "2", "2"], [1, 2, 2])])
def test_only_a_bare_number_counts_in_the_classes(abc, labels, values):
    saved = {"classes": ["1", "2", "3"], "labels": dict(zip("abc", labels, strict=True))}
    assert abc.read(json.dumps(saved), "labels.json").rows["value"].tolist() == values


def test_several_lists_of_records_are_named(abc):
    with pytest.raises(AuditError, match="'images', 'annotations'"):
        abc.read('{"images": [{"id": 1}], "annotations": [{"image_id": 1}]}', "coco.json")


@pytest.fixture
def histograms(folder):
    rng = np.random.default_rng(0)
    votes = [
        np.clip(rng.normal(rng.uniform(3, 7), 1.4, rng.integers(100, 300)).round(), 1, 10) for _ in range(40)
    ]
    folder.images(f"{9000 + 7 * row}.jpg" for row in range(40))
    counts = [np.bincount(each.astype(int), minlength=11)[1:].tolist() for each in votes]
    return pd.DataFrame({"image": 9000 + 7 * np.arange(40), "counts": counts}), [
        each.mean() for each in votes
    ]


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv", "labels.parquet"])
@pytest.mark.parametrize("column", ["votes", "histogram"])
def test_a_histogram_may_be_a_list(folder, histograms, name, column):
    table, means = histograms
    table, path = table.rename(columns={"counts": column}), folder.root / name
    {
        ".jsonl": lambda: table.to_json(path, orient="records", lines=True),
        ".csv": lambda: table.to_csv(path, index=False),
        ".parquet": lambda: table.to_parquet(path),
    }[path.suffix]()
    dataset = folder.open(name)
    np.testing.assert_allclose(dataset.rows["value"], means, atol=1e-3)
    clean = pd.read_csv(folder.export(dataset, "clean.csv", labels={0: "2"}))
    assert (clean["label"][0], clean[column][0]) == (2, dataset.table[column][0])


def test_a_histogram_without_a_header_is_offered(folder, histograms):
    table, means = histograms
    rows = [
        [row + 1, image, *counts, row % 7, 22, 1396] for row, (image, counts) in enumerate(table.to_numpy())
    ]
    with pytest.raises(Question, match="counts of votes") as asked:
        folder.read("".join(" ".join(map(str, row)) + "\n" for row in rows), "votes.txt")
    dataset = folder.open("votes.txt", label_column=asked.value.choices[0])
    np.testing.assert_allclose(dataset.rows["value"], means, atol=1e-3)


def test_lists_of_different_lengths_are_the_votes_themselves(abc):
    dataset = abc.read('{"a.jpg": [1, 2, 3], "b.jpg": [4, 5], "c.jpg": [2]}', "labels.json")
    assert dataset.rows["value"].tolist() == [2, 4.5, 2]
