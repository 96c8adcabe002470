"""Opinions in a workspace: ratings, several people, taking the suggestions, and other label columns."""

import numpy as np
import pytest

from core import Audit, AuditError, Decision, Source
from core.analysis.classes import Classes, given_class
from core.analysis.fairness import compare_groups
from core.snapshots.training import training_labels
from core.workspace.workspace import Workspace


def test_a_rating_changes_no_label_and_replaces_no_decision(audit, toy, tmp_path):
    audit.decide(Decision(10, "set", 33))
    audit.decide([Decision(0, "rate", float(toy.truth[0])), Decision(10, "rate", 35)], who="second")
    found = audit.findings().loc[[0, 10]]
    assert found["audit_decision"].tolist() == ["rate", "set"]
    assert found["audit_label"].tolist() == [float(toy.table()["age"][0]), 33]
    assert abs(found["audit_suggested"][0] - toy.truth[0]) <= 2
    assert not {0, 10} & set(audit.queue(200)["audit_id"])
    clean = audit.export(tmp_path / "clean.csv", "clean").read_text().splitlines()
    assert sum(new != old for new, old in zip(clean, toy.labels.read_text().splitlines(), strict=True)) == 1
    with pytest.raises(AuditError, match="bulk"):
        audit.decide(Decision(1, "rate", 3), bulk=True)


def test_opinions_that_clash_come_back_blind_for_a_third(audit, toy):
    truth = float(toy.truth[1])
    other = truth + (25 if truth < 30 else -25)
    audit.decide(Decision(1, "set", truth), who="first")
    audit.decide(Decision(1, "set", other), who="second")
    first = audit.queue(3).iloc[0]
    assert (first["audit_id"], first["audit_blind"], first["audit_label"]) == (1, True, other)
    assert abs(first["audit_suggested"] - truth) <= 2
    assert first["audit_low"] <= min(truth, other) and max(truth, other) <= first["audit_high"]
    audit.decide(Decision(1, "rate", truth), who="third")
    assert 1 not in audit.queue(200)["audit_id"]
    settled = audit.findings().loc[1]
    assert settled["audit_label"] == other and settled["audit_high"] - settled["audit_low"] < 10


def test_being_unsure_of_a_clash_undoes_nobodys_decision(audit):
    audit.decide(Decision(1, "set", 3), who="first")
    audit.decide(Decision(1, "set", 50), who="second")
    audit.decide(Decision(1, "unsure"), who="second")
    assert audit.snapshot().rows.loc[1, ["label", "opinions", "clash"]].tolist() == [50, 2, False]


def test_a_person_who_corrects_herself_does_not_clash(audit):
    audit.decide(Decision(1, "set", 3))
    audit.decide(Decision(1, "set", 50))
    assert audit.snapshot().rows.loc[1, ["opinions", "clash", "suggested"]].tolist() == [1, False, 50]


def test_taking_the_suggestions_mends_reviewed_rows_too_and_is_one_undo(audit, toy):
    guesses = np.clip(np.round(toy.truth + np.random.default_rng(0).normal(0, 7, 200)), 1, 60)
    audit.decide(Decision(row, "set", guesses[row]) for row in range(60))
    before, plan = audit.findings(), audit.suggestions()
    assert plan.reviewed > 30 and plan.error_after < plan.error_before / 2
    assert plan.error_before == pytest.approx((before["audit_label"] - toy.truth).abs().mean(), rel=0.3)
    learned = training_labels(Workspace(audit.folder), audit.revision).values
    assert learned[:60].tolist() == before["audit_suggested"][:60].tolist()

    meanwhile = int(plan.audit_ids[0])
    audit.decide(Decision(meanwhile, "exclude"))
    assert audit.take_suggestions(plan).written == len(plan) - 1
    assert audit.take_suggestions(plan).written == 0, "a double click"
    after = audit.snapshot().rows.drop(meanwhile)
    assert after["label"].tolist() == before["audit_suggested"].drop(meanwhile).tolist()
    assert (after["opinions"] > 0).sum() >= 59 and audit.snapshot().advice.step != "suggest"
    audit.undo()
    assert audit.findings()["audit_label"].drop(meanwhile).equals(before["audit_label"].drop(meanwhile))


def test_a_decision_belongs_to_its_column_and_returns_with_it(audit, toy):
    table = toy.table()
    toy.save(table.assign(height=table["age"].astype(int) + 20))
    audit.decide([Decision(1, "set", 33), Decision(2, "exclude")])
    other = Audit.from_source(Source(label_column="height"), audit.folder)
    with pytest.raises(AuditError, match="another label column"):
        other.findings()
    other.run()
    assert other.findings()["audit_decision"][1:3].tolist() == ["", "exclude"]
    other.decide(Decision(3, "set", 44))
    sheet = other.queue(4).assign(action="accept")
    back = Audit.from_source(Source(label_column="age"), audit.folder)
    back.run()
    assert back.findings()["audit_decision"][1:4].tolist() == ["set", "exclude", ""]
    with pytest.raises(AuditError, match="printed for another label column"):
        back.decide(sheet)
    assert back.decide(back.queue(4).assign(action="accept")).written == 4

    toy.save(table.assign(height=table["age"].astype(int) + 20).rename(columns={"age": "years"}))
    renamed = Audit.from_source(Source(label_column="years"), audit.folder)
    assert renamed.findings()["audit_label"][1] == 33


def test_a_stray_is_in_no_class_and_no_comparison(audit, toy):
    toy.save(toy.table().assign(age=lambda table: table["age"].mask(table.index < 5, "1987")))
    snapshot = audit.snapshot()
    rows, classes = snapshot.rows, Classes.of(snapshot.scale, snapshot.result.band_edges)
    assert (given_class(rows, classes) < 0).tolist() == [True] * 5 + [False] * 195
    compared = compare_groups(rows, snapshot.result.centre, snapshot.scale, snapshot.table["site"])
    assert compared.table["images"].sum() == 195
