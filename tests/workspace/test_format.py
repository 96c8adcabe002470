import gc
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from core import Audit, AuditError, Decision, Settings
from tests.toy import Toy

# A toy of 60 rows, as format 1 wrote it. When it stops opening, so do users' workspaces.
FORMAT_1 = Path(__file__).with_name("format-1.zip")
# 40 of the sample's images, with every kind of decision, a bulk batch, an undo and two rounds, by 079874a.
FORMAT_1_IMAGES = Path(__file__).with_name("format-1-images.zip")


def test_a_workspace_of_format_1_opens_and_goes_on(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    toy = Toy(tmp_path)
    audit = Audit.open(toy.workspace)
    findings = audit.findings()
    assert findings[["path", "age", "site"]].equals(toy.table())
    decided = findings.query("audit_decision != ''")
    assert decided["audit_decision"].to_dict() == {
        0: "set",
        1: "reject",
        2: "exclude",
        3: "unsure",
        10: "accept",
    }
    assert decided["audit_label"][[0, 10]].tolist() == [52, 40]
    assert audit.history()["undone"].tolist() == [True, *[False] * 5]
    assert (audit.snapshot().overview.bulk, audit.warnings()) == (1, [])
    assert set(findings["audit_p_wrong"][11:].nlargest(4).index) == {20, 30, 40, 50}
    assert (audit.predict(toy.embeddings)["audit_predicted"] - toy.truth).abs().median() < 8
    assert audit.run().number == 2


def test_a_workspace_of_format_1_with_images_opens_whole_predicts_and_goes_on(tmp_path):
    shutil.unpack_archive(FORMAT_1_IMAGES, tmp_path)
    audit = Audit.open(tmp_path / "workspace")

    def decided():
        rows = audit.findings().query("audit_decision != ''")
        return list(zip(rows.index, rows["audit_decision"], rows["audit_label"], strict=True))

    by_hand = [(0, "set", 4), (1, "reject", 7), (2, "exclude", 8), (3, "unsure", 6), (4, "accept", 2)]
    decisions = [*by_hand, (5, "accept", 1), (6, "accept", 3), (7, "accept", 5)]
    assert decided() == decisions
    assert [(each.number, each.revision) for each in audit.rounds()] == [(1, 0), (2, 10)]
    assert audit.snapshot(1).rows["p_wrong"].notna().all()
    history = audit.history()
    assert history["who"].tolist() == ["second curator"] * 2 + ["first curator"] * 6
    assert history.query("undone")["audit_id"].tolist() == [8]
    assert history.query("bulk")["count"].tolist() == [3]
    assert audit.warnings() == []

    as_released = [6, 7, 7, 6, 2, 7, 2, 3, 2, 7]
    assert np.abs(audit.predict(tmp_path / "images")["audit_predicted"][:10] - as_released).max() <= 1
    assert audit.run(settings=Settings(effort="quick")).number == 3
    assert decided() == decisions
    assert audit.undo() == [0] and audit.findings()["audit_label"][0] == 6


def test_reading_leaves_format_1_as_it_is_and_the_first_write_marks_it_as_format_2(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    file = Toy(tmp_path).workspace / "workspace.sqlite"
    before = file.read_bytes()
    audit = Audit.open(file.parent)
    audit.history()
    assert file.read_bytes() == before
    audit.decide(Decision(5, "rate", 30))
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_newer_format_is_refused_by_name_and_left_alone(toy):
    file = toy.workspace / "workspace.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 3")
    before = file.read_bytes()
    for attempt in (lambda: Audit.open(toy.workspace), toy.create):
        with pytest.raises(AuditError, match=r"format 3, newer than the format 2.*Upgrade"):
            attempt()
    assert file.read_bytes() == before


@pytest.mark.parametrize("pattern", ["workspace.sqlite", "tables/*/rows.arrow", "rounds/*/centre.npy"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_file_gets_a_clear_error(toy, pattern, kept):
    file = next(toy.workspace.glob(pattern))
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(AuditError):
        Audit.open(toy.workspace).findings()


def test_a_pickle_in_a_workspace_is_never_loaded(toy):
    class MakesAFolder:
        def __reduce__(self):
            return Path.mkdir, (toy.folder / "unpickled",)

    Audit.open(toy.workspace).findings()
    gc.collect()  # Windows can't write over the files while they are mapped.
    for file in toy.workspace.glob("rounds/*/*.npy"):
        np.save(file, np.array([MakesAFolder()]), allow_pickle=True)
    with pytest.raises(AuditError, match="can't be read"):
        Audit.open(toy.workspace).findings()
    assert not (toy.folder / "unpickled").exists()


def test_recent_workspaces_are_those_that_still_exist_last_opened_first(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("ORDINAL_AUDIT_HOME", str(tmp_path / "home"))
    assert Audit.recent() == []
    copy = shutil.copytree(toy.workspace, Audit.default_folder("../my set"))
    assert copy.parent == tmp_path / "home" / "workspaces" and Audit.default_folder("../my set") != copy
    for folder in (toy.workspace, copy, toy.workspace):
        Audit.open(folder)
    assert [recent.folder for recent in Audit.recent()] == [toy.workspace, copy]
    shutil.rmtree(copy)
    assert [recent.name.endswith("/labels.csv") for recent in Audit.recent()] == [True]


def test_the_sample_reopens_with_its_decisions(sample_audit):
    sample_audit.decide(Decision(0, "set", 2))
    again = Audit.sample(sample_audit.folder)
    assert (len(again.rounds()), again.findings()["audit_label"][0]) == (1, 2)
