"""Sending work out, and taking it back."""

import base64
import io
import json
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from core import Audit, AuditError, Decision, Question, Source
from core.dataset.dataset import Dataset
from core.dataset.paths.known import alias
from core.dataset.scale import Scale
from core.snapshots.exchange import sending
from tests.team.exports import FORMATS, SKIPPED, export


def said(audit: Audit) -> list[tuple]:
    lines = audit.history(None)[::-1].query("not undone")
    return list(lines[["who", "audit_id", "action", "label"]].itertuples(index=False, name=None))


def sent(audit: Audit, folder, n=4, **options) -> list[dict]:
    audit.send_out(folder, n, **options)
    return [task["data"] for task in json.loads((folder / "tasks.json").read_text())]


def renamed(toy, names: dict[int, str]) -> Audit:
    table = toy.table()
    table.loc[list(names), "path"] = list(names.values())
    toy.save(table)
    shutil.rmtree(toy.workspace)
    return toy.create()


def test_tasks_hold_the_queues_images_and_nothing_else_and_come_back_in_any_format(sample_audit, tmp_path):
    audit, tasks = sample_audit, sent(sample_audit, tmp_path / "out")
    first, second, *_ = audit.queue(4)["audit_id"]
    for task in tasks:
        assert set(task) == {"image", "audit_image"}
        assert Image.open(io.BytesIO(base64.b64decode(task["image"].partition(",")[2]))).format == "JPEG"
    assert audit.image_path(first).stem not in json.dumps([task["audit_image"] for task in tasks])

    answered = list(zip(tasks, [{1: "3"}, {1: "6"}, {1: SKIPPED}, {}], strict=True))
    taken = [audit.take_back(export(tmp_path / f"back.{kind}", answered), who="Ann") for kind in FORMATS]
    assert said(audit) == [("Ann", first, "set", "3"), ("Ann", second, "set", "6")]
    assert [(each.written, each.repeated, each.blank) for each in taken] == [(2, 0, 2), (0, 2, 1), (0, 2, 1)]
    with pytest.raises(AuditError, match="has an answer yet"):
        audit.take_back(tmp_path / "out" / "tasks.json")


def test_a_csv_export_with_a_large_image_inside_comes_back(audit, tmp_path):
    task = sent(audit, tmp_path / "out", 1)[0] | {"image": "data:image/jpeg;base64," + "AbC/" * 100_000}
    assert audit.take_back(export(tmp_path / "back.csv", [(task, {1: 30})])).written == 1


def test_images_too_large_for_the_tasks_are_served_beside_them(sample_audit, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "MOST_EMBEDDED_BYTES", 100)
    with pytest.raises(AuditError) as refusal:
        sample_audit.send_out(tmp_path / "out")
    assert refusal.value.option == "image_url" and not (tmp_path / "out").exists()
    with zipfile.ZipFile(
        sample_audit.send_out(tmp_path / "t.zip", 2, image_url="http://lan/x").path
    ) as packed:
        addresses = [task["data"]["image"] for task in json.loads(packed.read("tasks.json"))]
        assert {each.replace("http://lan/x", "task-images") for each in addresses} < set(packed.namelist())


@pytest.mark.parametrize(
    ("scale", "choices"),
    [
        (Scale.of_words(["none", 'a <b> & "c"', "sévère"]), ["none", 'a <b> & "c"', "sévère"]),
        (Scale.of_values([0, 0.5, 1]), ["0", "0.5", "1"]),
        (Scale.of_values(range(1, 90)), []),
    ],
)
def test_the_config_offers_the_scale(scale, choices):
    view = ElementTree.fromstring(sending.labelling_config(scale))
    assert [choice.get("value") for choice in view.iter("Choice")] == choices
    assert view.find("Choices" if choices else "Number").get("toName") == view.find("Image").get("name")


@pytest.mark.parametrize("kind", FORMATS)
def test_several_annotators_are_never_credited_to_one(audit, tmp_path, kind):
    tasks = [
        ({"image": "/data/upload/3/0a1b2c3d-000001.jpg"}, {1: 30, 2: 33.5}),
        ({"image": "000002.jpg"}, {2: 9}),
    ]
    file = export(tmp_path / f"two.{kind}", tasks)
    with pytest.raises(Question) as question:
        audit.take_back(file, who="Ann")
    assert (question.value.option, question.value.choices, audit.revision) == ("annotator", ("1", "2"), 0)
    audit.take_back(file, who="Ann", annotator="1")
    assert said(audit) == [("Ann", 1, "set", "30")]
    audit.undo()
    audit.take_back(file, rate=True)
    assert said(audit) == [
        ("annotator 1", 1, "rate", "30"),
        ("annotator 2", 1, "rate", "33.5"),
        ("annotator 2", 2, "rate", "9"),
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_given_label_in_the_tasks_data_is_not_taken_for_the_answer(audit, tmp_path, kind):
    tasks = [({"image": "000001.jpg", "age": 5}, {1: 30}), ({"image": "000002.jpg", "age": 6}, {})]
    with pytest.raises(Question, match="Which column holds the answers"):
        audit.take_back(export(tmp_path / f"own.{kind}", tasks))


def test_the_commands_take_a_plain_table_or_a_workbook(cli, toy, audit):
    table = pd.DataFrame({"image": ["000004.jpg", "000005.JPG", "000006.jpg"], "age": ["41", "7,0", ""]})
    table.to_csv("ann.csv", sep=";", index=False)
    table.to_excel("ben.xlsx", index=False)
    assert "Passed over 1 skipped or blank row" in cli("decide ann.csv -w workspace --who Ann").err
    assert "Saved 2 ratings by Ben" in cli("decide ben.xlsx -w workspace --who Ben --rate").err
    assert "2 answers already taken" in cli("decide ben.xlsx -w workspace --who BEN --rate").err
    assert audit.snapshot().rows.loc[[4, 5], ["label", "opinions"]].to_numpy().tolist() == [[41, 2], [7, 2]]
    ann = json.loads(cli("status --json -w workspace").out)["reviewers"]["Ann"]
    assert (ann["shared"], ann["within"], ann["agreement"]) == (2, 1, None)
    cli("undo -w workspace --who ann")
    assert {who for who, *_ in said(audit)} == {"Ben"}
    assert "Wrote 3 tasks" in cli("queue -n 3 --label-studio out -w workspace").err


def test_a_file_taken_again_overrules_no_later_decision(audit):
    audit.take_back({"000001.jpg": 30, "000002.jpg": 31}, who="Ann")
    audit.decide(Decision(1, "set", 35), who="Ann")
    assert audit.take_back({"000001.jpg": 30, "000002.jpg": 32}, who="Ann").written == 1
    assert audit.snapshot().rows["label"][[1, 2]].tolist() == [35, 32]


def test_images_are_matched_however_their_paths_are_written(toy):
    audit = renamed(toy, {0: "train/a.jpg", 1: "test/a.jpg", 2: "train/left eye (2).jpg", 3: "train/é.jpg"})
    for name, audit_id in {
        "C:\\data\\test\\a.jpg": 1,
        "./train/A.JPG": 0,
        "/data/local-files/?d=set/test/a.jpg": 1,
        "/data/upload/3/0a1b2c3d-left_eye_2.jpg": 2,
        "https://example.org/train/e%CC%81.jpg?size=2": 3,
        str(toy.folder / "000009.jpg"): 9,
        "000008": 8,
        "7": 7,
    }.items():
        audit.take_back(pd.DataFrame({"file": [name], "age": [20]}))
        assert audit.undo() == [audit_id], name
    for name, fault in {
        "a.jpg": "Several",
        "/data/upload/3/0a1b2c3d-a.jpg": "Several",
        "val/a.jpg": "Not in",
    }.items():
        with pytest.raises(AuditError, match=fault):
            audit.take_back({name: 20})


def test_a_file_at_hand_is_matched_only_if_it_is_the_same_image(sample_audit, tmp_path):
    first, second = (sample_audit.image_path(each) for each in (0, 1))
    for label, file in {"6": second, "4": first}.items():
        (folder := tmp_path / "sorted" / label).mkdir(parents=True)
        shutil.copy(file, folder)
    sample_audit.take_back(folder.parent, who="Ann")
    assert said(sample_audit) == [("Ann", 0, "set", "4"), ("Ann", 1, "set", "6")]


def test_another_sets_image_of_the_same_name_gets_no_label_unless_confirmed(sample_audit, tmp_path):
    name, file = sample_audit.dataset().rows["path"][0], tmp_path / "batch2" / "labels.csv"
    (file.parent / name).parent.mkdir(parents=True)
    shutil.copy(sample_audit.image_path(1), file.parent / name)
    file.write_text(f"image,ripeness\n{name},4\n")
    key = sample_audit.dataset().rows["key"][0]
    task = {"image": "data:image/jpeg;base64,AbC", "audit_image": alias(key, file.parent / name)}
    for answers in (file, export(tmp_path / "of-batch2.json", [(task, {1: "4"})])):
        with pytest.raises(Question, match="may be other images"):
            sample_audit.take_back(answers)
        assert sample_audit.revision == 0
    sample_audit.take_back(file, who="Ann", confirm=True)
    assert said(sample_audit) == [("Ann", 0, "set", "4")]


def test_a_name_in_another_folder_is_asked_about(toy):
    audit = renamed(toy, {0: "images/a.jpg"})
    with pytest.raises(Question, match=r"faces.*a\.jpg.*taken for 'images/a\.jpg'"):
        audit.take_back({"C:/faces/a.jpg": 20})
    assert audit.take_back({"C:/faces/a.jpg": 20}, confirm=True).written == 1


def test_other_numbers_are_not_taken_for_the_names_of_numbered_images(toy, tmp_path):
    audit = renamed(toy, {row: f"{row + 1}.jpg" for row in range(200)})
    audit.take_back(pd.DataFrame({"audit_id": [5], "answer": [30]}), who="Ann")
    audit.take_back(pd.DataFrame({"image_id": [9], "age": [31]}), who="Ann")
    assert said(audit) == [("Ann", 5, "set", "30"), ("Ann", 8, "set", "31")]
    with pytest.raises(Question, match="Do the numbers"):
        audit.take_back(pd.DataFrame({"id": [5], "guess": [30]}))
    for kind in FORMATS:
        with pytest.raises(AuditError, match="None of the columns"):
            audit.take_back(export(tmp_path / f"x.{kind}", [({"image": "https://x.example/get?q"}, {1: 30})]))


def test_matching_does_not_go_through_every_image_of_one_name_for_each_answer(toy, tmp_path, monkeypatch):
    audit, looked_up = renamed(toy, {row: f"p{row}/front.jpg" for row in range(200)}), []
    names = [f"copy/p{row}/front.jpg" for row in range(50)]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("image")
    (file := tmp_path / "a.csv").write_text("".join(f"{name},21\n" for name in names))
    monkeypatch.setattr(Dataset, "image_file", lambda _, row: looked_up.append(row))
    assert audit.take_back(file).written == 50 and len(looked_up) <= 200 + 50


def test_every_fault_is_named_and_nothing_is_saved(audit, tmp_path):
    file = tmp_path / "faulty.csv"
    file.write_text("image,age\n000001.jpg,3\nghost.jpg,4\n000002.jpg,old\n000003.jpg,5\n000003.jpg,50\n")
    with pytest.raises(AuditError, match=r"ghost\.jpg.*000002\.jpg: old.*different labels.*000003\.jpg"):
        audit.take_back(file)
    with pytest.raises(Question, match=r"000002\.jpg: 1987"):
        audit.take_back({"000001.jpg": 3, "000002.jpg": 1987})
    file.write_text(audit.queue_csv(5))
    with pytest.raises(AuditError, match="that the queue printed"):
        audit.take_back(file)
    assert audit.revision == 0
    assert audit.take_back({"000002.jpg": 1987}, confirm=True).written == 1


def test_between_two_columns_of_labels_it_asks_and_a_column_for_each_rater_names_them(audit, tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text("path,age,new age\n000001.jpg,3,30\n000002.jpg,4,40\n")
    with pytest.raises(Question, match="Which column"):
        audit.take_back(file)
    assert audit.take_back(Source(file, label_column="new age")).written == 2
    audit.undo()
    file.write_text("path,reader 1,reader 2\n000001.jpg,3,30\n000002.jpg,,40\n")
    audit.take_back(file, rate=True)
    assert [line[:2] for line in said(audit)] == [("reader 1", 1), ("reader 2", 1), ("reader 2", 2)]


def test_given_labels_that_were_only_copied_along_are_not_taken_for_answers(sample_audit, tmp_path):
    audit, file = sample_audit, tmp_path / "sheet.csv"
    sheet = pd.read_csv(io.StringIO(audit.queue_csv(3))).rename(columns={"ripeness": "label"})
    other = sheet["label"] % 7 + 1
    for column, table in {"Ann": sheet[["path", "label"]], "audit_label": sheet}.items():
        table.assign(**{column: other}).to_csv(file, index=False)
        with pytest.raises(Question) as question:
            audit.take_back(file)
        assert question.value.choices == (column, "label")
        audit.take_back(Source(file, label_column=column), who=column)
        assert [int(line[3]) for line in said(audit)[-3:]] == other.tolist()
    with pytest.raises(Question, match="very labels that are being audited"):
        audit.take_back(Source(audit.source.labels, label_column="ripeness"))


def test_grades_are_read_as_people_write_them_and_a_slip_is_asked_about(sample_audit):
    audit, paths = sample_audit, sample_audit.dataset().rows["path"].tolist()

    def take(labels):
        return audit.take_back(dict(zip(paths, labels, strict=False)), who="Ann")

    for labels, fault in [
        (["10", "2"], "Outside the scale"),
        (["not 3", "2"], "not 3"),
        (["green"], "lowest"),
    ]:
        with pytest.raises(AuditError, match=fault):
            take(labels)
    take(["Grade 3", "KL4", "5 (yellow)"])
    assert [line[3] for line in said(audit)] == ["3", "4", "5"]


def test_the_command_takes_a_reviewers_own_words(cli, sample_audit):
    first, second = sample_audit.dataset().rows["path"][:2]
    Path("words.csv").write_text(f"image,grade\n{first},f\n{second},pass\n")
    cli(f"decide words.csv -w {sample_audit.folder} --who Ann --order a,b,c,d,e,f,g,h,i --missing pass")
    assert said(sample_audit) == [("Ann", 0, "set", "6")]


def test_a_file_lifts_no_exclusion_and_says_what_it_replaces_or_repeats(audit):
    audit.decide([Decision(0, "exclude"), Decision(1, "set", 50)], who="Lead")
    answers = {f"{row:06}.jpg": 20 + row for row in range(12)}
    taken = audit.take_back(answers, who="annotator 1")
    assert (taken.written, taken.excluded, audit.snapshot().rows["action"][0]) == (11, 1, "exclude")
    assert "replace 1 decision by 'Lead'" in taken.notes[1]
    assert f"every answer of batch {taken.batches[0]}" in audit.take_back(answers, who="Ann").notes[-1]


def test_a_file_taken_again_after_the_label_file_was_corrected_overrules_nothing(toy, audit):
    audit.take_back({"000001.jpg": 30}, who="Ann")
    audit.decide(Decision(1, "set", 35), who="Lead")
    toy.save(audit.clean())
    assert audit.take_back({"000001.jpg": 30}, who="Ann").written == 0


def test_two_spellings_of_an_annotator_are_one_person(audit):
    table = pd.DataFrame({"image": ["000001.jpg", "000002.jpg"], "age": [3, 4], "rater": ["Ann", "ann "]})
    taken = audit.take_back(table, who="Ann Lee")
    assert (taken.written, taken.repeated) == (2, 0)


def test_nameless_votes_in_rows_are_one_answer_once_she_says_so(audit, tmp_path):
    (file := tmp_path / "votes.csv").write_text("path,vote\n000001.jpg,30\n000001.jpg,35\n")
    with pytest.raises(Question, match="Is each row a vote"):
        audit.take_back(file)
    audit.take_back(Source(file, votes="rows"), who="crowd", rate=True)
    assert said(audit) == [("crowd", 1, "rate", "32.5")]
