"""Decisions follow their images, whatever happens to the user's files."""

import shutil

import numpy as np
import pandas as pd
import pytest

import sample_data
from core import Audit, AuditError, Decision, Source
from core.workspace.sync.identity import match_rows


def by_path(audit):
    return audit.findings().set_index("path")


def save_rows(toy, table, vectors):
    toy.save(table)
    np.save(toy.embeddings, vectors)


@pytest.mark.parametrize("vectors_too", [True, False])
def test_reordering_changes_nothing_but_the_order(audit, toy, vectors_too):
    audit.decide([Decision(0, "set", 7), Decision(1, "exclude")])
    before, vectors = by_path(audit), np.load(toy.embeddings)
    order = np.random.default_rng(0).permutation(200)
    toy.save(toy.table().iloc[order])
    if vectors_too:
        np.save(toy.embeddings, vectors[order])
    pd.testing.assert_frame_equal(by_path(audit), before.iloc[order])
    np.testing.assert_array_equal(np.load(toy.embeddings)[audit.dataset().rows["vector"]], vectors)


@pytest.mark.parametrize("sort", [True, False])
@pytest.mark.parametrize("renamed", [[7], [7, 90]])
def test_an_edited_name_keeps_its_vector_and_its_decision(audit, toy, sort, renamed):
    audit.decide(Decision(7, "set", 33))
    table = toy.table().assign(camera=range(200))
    toy.save(table)
    audit.snapshot()
    table.loc[renamed, "path"] = [f"renamed{row}.jpg" for row in renamed]
    toy.save(table.sort_values("age") if sort else table)
    assert by_path(audit).loc["renamed7.jpg", ["audit_id", "audit_label"]].tolist() == [7, 33]
    assert audit.dataset().rows["vector"].tolist() == list(range(200))


def test_moved_rows_that_cannot_be_recognised_are_a_question(audit, toy):
    table = toy.table()
    table.loc[:1, ["path", "age"]] = [["x.jpg", "1.5"], ["y.jpg", "2.5"]]
    toy.save(table[::-1])
    (problem,) = audit.problems()
    assert problem.option == "embeddings" and "2 can't be recognised" in problem.cause
    assert audit.dataset().rows["vector"].tolist() == list(range(200))


def test_rows_without_names_do_not_take_other_vectors_when_sorted(toy, tmp_path):
    def create(table):
        return Audit.create(table, tmp_path / "new", label_column="age", embeddings=toy.embeddings).dataset()

    table = pd.DataFrame({"age": toy.truth, "width": np.arange(200) * 3})
    before = create(table).rows
    assert create(table.sort_values("age")).rows[["given", "vector"]].equals(before[["given", "vector"]])
    with pytest.raises(AuditError, match="reordered"):
        create(table[["age"]])


@pytest.mark.parametrize("age", ["1", "60", None])
def test_a_decision_stays_when_its_image_gets_a_second_row(audit, toy, age):
    audit.decide(Decision(5, "set", 7))
    table, vectors = toy.table(), np.load(toy.embeddings)
    again = table[5:6].assign(age=age or table["age"][5], site="east" if age else table["site"][5])
    save_rows(toy, pd.concat([table, again]), np.vstack([vectors, vectors[5]]))
    findings = audit.findings()
    assert findings["audit_id"].tolist() == list(range(201))
    assert findings["audit_decision"].iloc[[5, 200]].tolist() == ["set", ""]

    audit.decide(Decision(5, "exclude"))
    audit.export(toy.folder / "clean.csv", "clean").replace(toy.labels)
    np.save(toy.embeddings, np.vstack([np.delete(vectors, 5, axis=0), vectors[5]]))
    assert by_path(audit).loc["000005.jpg", ["audit_id", "audit_decision"]].tolist() == [200, ""]


def test_another_label_column_is_read_afresh(toy):
    toy.save(toy.table().assign(grade=toy.truth // 13))
    audit = Audit.from_source(Source(missing="1", tolerance_growth=0.1, label_column="AGE"), toy.workspace)
    assert (audit.scale.tolerance, audit.source.missing) == (10, ("1",))
    audit = Audit.from_source(Source(label_column="grade"), toy.workspace)
    assert (audit.scale.tolerance, audit.scale.tolerance_growth) == (1, 0)
    assert audit.dataset().usable.all()


def test_rows_come_and_go_and_come_back(audit, toy):
    audit.decide([Decision(0, "set", 7), Decision(5, "set", 8)])
    table, vectors = toy.table(), np.load(toy.embeddings)
    added = pd.DataFrame({"path": ["new.jpg"], "age": ["30"], "site": ["north"]})
    save_rows(toy, pd.concat([added, table[1:]]), np.vstack([vectors[9] + 1, vectors[1:]]))
    findings = by_path(audit)
    assert findings["audit_id"].tolist() == [200, *range(1, 200)]
    assert findings["audit_problem"]["new.jpg"].startswith("not audited yet")
    assert (findings["audit_label"]["000005.jpg"], audit.snapshot().overview.changed) == (8, 1)
    assert audit.layout().points.shape == (201, 2)
    audit.run()
    assert by_path(audit)["audit_p_wrong"].notna().all()
    assert 0 not in audit.queue(500).index

    save_rows(toy, table, vectors)
    assert by_path(audit).loc["000000.jpg", ["audit_id", "audit_label"]].tolist() == [0, 7]


def test_a_label_edited_under_a_decision_is_a_conflict_until_she_decides_again(audit, toy):
    audit.decide([Decision(0, "set", 7), Decision(1, "reject"), Decision(2, "exclude")])
    audit.decide([Decision(3, "set", 9), Decision(4, "set", 11)])
    table = toy.table()
    table.loc[:4, "age"] = ["50", "2", "2", "9", f"{table['age'][4]}.0"]
    toy.save(table)
    rows = audit.snapshot().rows[:5]
    assert rows["conflict"].tolist() == [True, True, False, False, False]
    assert rows["label"].tolist() == [50, 2, 2, 9, 11]
    assert rows["verified"].tolist() == [False, False, False, True, True]
    assert audit.findings()["audit_problem"][0].startswith("conflict: decided (set 7)")
    queue = audit.queue(200).index
    assert queue[:2].tolist() == [0, 1] and queue.is_unique and 2 not in queue, "the exclusion holds"
    audit.decide(Decision(0, "set", 7))
    assert (audit.findings()["audit_label"][0], audit.snapshot().overview.conflicts) == (7, 1)
    clean = pd.read_csv(audit.export(toy.folder / "clean.csv", "clean"))
    assert len(clean) == 199 and "000002.jpg" not in clean["path"].tolist()


def test_keeping_a_label_that_changed_since_it_was_shown_is_a_conflict(audit, toy):
    table = toy.table()
    shown, table.loc[1, "age"] = table["age"][1], "33"
    toy.save(table)
    audit.snapshot()
    audit.decide(Decision(1, "reject", given=shown))
    assert audit.snapshot().rows.loc[1, ["conflict", "verified"]].tolist() == [True, False]


def test_reading_the_clean_export_back_keeps_what_was_learned(audit, toy):
    audit.decide([Decision(row, "set", float(toy.truth[row])) for row in range(0, 100, 10)])
    audit.decide([Decision(row, "set", float(toy.truth[row])) for row in (100, 110)], bulk=True)
    before = audit.snapshot().scores
    shutil.copy(audit.export(toy.folder / "clean.csv", "clean"), toy.labels)
    after = audit.snapshot().scores
    assert after.given[0] == toy.truth[0] != before.given[0]
    assert (after.noise, after.left) == (before.noise, before.left)
    assert not after.flagged[:120].any()
    assert after.flagged[120::10].all()


def test_a_label_set_where_the_file_has_none_is_trained_on(audit, toy):
    table = toy.table()
    table.loc[1, "age"] = ""
    toy.save(table)
    audit.snapshot()
    audit.decide(Decision(1, "set", 30))
    audit.run()
    assert np.isfinite(audit.snapshot().result.centre[1])


def test_more_votes_move_a_kept_consensus_without_a_conflict(toy, tmp_path):
    def votes(count):
        noise = np.random.default_rng(0).integers(-2, 3, (count, 200))
        table = pd.DataFrame(
            {"path": np.tile(toy.table()["path"], count), "vote": (toy.truth + noise).ravel()}
        )
        options = Source(path_column="path", label_column="vote", embeddings=toy.embeddings, tolerance=10)
        return Audit.from_source(options, tmp_path / "votes", frame=table)

    audit = votes(3)
    audit.run()
    given = audit.dataset().rows["value"]
    audit.decide([*(Decision(row, "accept", given[row]) for row in range(9)), Decision(9, "reject")])
    snapshot = votes(5).snapshot()
    assert (snapshot.rows["value"] != given)[:10].any()
    assert (snapshot.overview.verified, snapshot.overview.changed, snapshot.overview.conflicts) == (10, 0, 0)


def test_an_edit_between_queue_and_decide_is_not_missed(audit, toy):
    first = audit.queue(1).index[0]
    toy.save(toy.table().assign(age=lambda table: table["age"].mask(table.index == first, "31.5")))
    audit.decide(Decision(first, "reject"))
    assert audit.snapshot().rows["conflict"][first]


def test_the_clean_export_can_replace_the_label_file(audit, toy, tmp_path):
    audit.decide([Decision(0, "set", 7), Decision(1, "reject")])
    audit.export(tmp_path / "clean.csv", "clean").replace(toy.labels)
    overview = audit.snapshot().overview
    assert (overview.conflicts, overview.changed, overview.verified) == (0, 0, 2)


def test_a_word_keeps_its_meaning_when_the_order_gains_another(toy, tmp_path):
    words = np.array(["low", "mid", "high"])[(toy.truth - 1) // 20]
    table = toy.table().assign(age=words)

    def create(order):
        options = {"path_column": "path", "label_column": "age", "embeddings": toy.embeddings}
        return Audit.create(table, tmp_path / "words", order=order, **options)

    create(["low", "mid", "high"]).run()
    table.loc[1:3, "age"] = "None"
    Audit.open(tmp_path / "words").decide(Decision(0, "set", "high"))
    findings = create(["None", "low", "mid", "high"]).findings()
    assert findings["audit_label"][0] == "high"
    assert (findings["audit_suggested"][4:] == words[4:]).mean() > 0.95


def test_a_broken_edit_leaves_the_last_good_table_in_use(audit, toy):
    before, text = audit.findings(), toy.labels.read_text()
    toy.labels.write_text("path,site\na.jpg,north\n")
    assert audit.findings().equals(before)
    assert "still in use" in audit.warnings()[0]
    with pytest.raises(AuditError):
        audit.run()
    with pytest.raises(AuditError, match="still in use"):
        audit.export(toy.folder / "audit.csv")
    toy.labels.write_text(text)
    assert audit.warnings() == []


def test_the_project_moves_whole_or_in_parts(toy, tmp_path):
    Audit.open(toy.workspace).decide(Decision(0, "set", 7))
    moved = toy.folder.rename(tmp_path / "moved")
    audit = Audit.open(moved / "workspace")
    assert (audit.source.labels, audit.warnings()) == (moved / "labels.csv", [])

    (moved / "data").mkdir()
    for name in ("labels.csv", "vectors.npy"):
        (moved / name).rename(moved / "data" / name)
    assert "is gone" in audit.warnings()[0]
    assert audit.findings()["audit_label"][0] == 7
    audit.relink(labels=moved / "data" / "labels.csv")
    assert (audit.source.embeddings, audit.warnings()) == (moved / "data" / "vectors.npy", [])
    assert audit.findings()["audit_label"][0] == 7


def test_another_data_set_is_refused(audit, toy, tmp_path):
    toy.table().assign(path=lambda table: "other-" + table["path"]).to_csv(
        tmp_path / "other.csv", index=False
    )
    np.save(tmp_path / "other.npy", -np.load(toy.embeddings))
    with pytest.raises(AuditError, match="no image in common"):
        Audit.create(tmp_path / "other.csv", audit.folder, embeddings=tmp_path / "other.npy")
    assert audit.source.labels == toy.labels


def test_images_are_known_by_content_when_every_name_shifts_by_one(sample_audit, tmp_path):
    sample_audit.decide([Decision(0, "set", 2), Decision(7, "exclude")])
    table, folder = pd.read_csv(sample_data.LABELS, dtype=str)[:60], tmp_path / "renamed"
    (folder / "images").mkdir(parents=True)
    renamed = table.assign(path=np.roll(table["path"], 1))
    for old, new in zip(table["path"], renamed["path"], strict=True):
        shutil.copy(sample_data.FOLDER / old, folder / new)
    renamed[::-1].to_csv(folder / "labels.csv", index=False)
    sample_audit.relink(labels=folder / "labels.csv")
    findings = by_path(sample_audit).loc[renamed["path"]]
    assert findings["audit_id"].tolist() == list(range(60))
    assert findings["audit_decision"].iloc[[0, 7]].tolist() == ["set", "exclude"]
    assert sample_audit.image_path(7).read_bytes() == (sample_data.FOLDER / table["path"][7]).read_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_matching_is_one_to_one_and_never_pairs_different_content_when_the_same_is_there(seed):
    rng = np.random.default_rng(seed)
    old = pd.DataFrame(
        {"key": np.arange(40), "given": rng.integers(3, size=40), "digest": rng.integers(30, size=40)}
    )
    old = old.astype(str)
    kept = rng.permutation(40)[:30]
    new = old.iloc[kept].reset_index(drop=True)
    new.loc[:14, "key"] = rng.permutation(new["key"][:15].tolist())
    audit_ids = match_rows(*(rows.assign(name=rows["key"], cells=0, others=0) for rows in (old, new)))
    assert len(set(audit_ids)) == 30 and audit_ids.min() >= 0
    assert old["digest"][audit_ids].tolist() == new["digest"].tolist()
    assert audit_ids[15:].tolist() == kept[15:].tolist()


def test_a_workspace_that_never_got_going_starts_afresh_with_another_file(toy, tmp_path):
    shutil.rmtree(toy.workspace)
    toy.create()
    other = pd.DataFrame({"id": [f"item{row}" for row in range(200)], "score": toy.truth})
    other.to_csv(tmp_path / "other.csv", index=False)
    audit = Audit.create(tmp_path / "other.csv", toy.workspace, embeddings=toy.embeddings)
    assert audit.dataset().table.equals(other.astype(str))


def test_vectors_changed_with_no_label_file_to_match_are_refused(audit, toy):
    audit.relink(labels=toy.labels)
    toy.labels.unlink()
    np.save(toy.embeddings, np.load(toy.embeddings)[::-1])
    with pytest.raises(AuditError, match="has changed"):
        audit.run()
