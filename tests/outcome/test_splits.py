import json

import numpy as np
import pandas as pd
import pytest

from core import AuditError, Decision
from core.dataset.splits import Splits
from core.review.bulk import plan_bulk
from core.views import GroupView, OutcomeWording, SuggestionView


@pytest.mark.parametrize(
    ("cells", "names", "tests"),
    [
        ("Test,test,Test,TRAIN,val,valid,val,none,,N/A", ("TRAIN", "val", "Test"), ("Test",)),
        ("training,validation", ("training", "validation"), ("validation",)),
        (
            "Training,PublicTest,PrivateTest",
            ("Training", "PrivateTest", "PublicTest"),
            ("PrivateTest", "PublicTest"),
        ),
        ("train_val,hold-out,latest", ("hold-out", "latest", "train_val"), ("hold-out",)),
        ("0,1,2", ("0", "1", "2"), ()),
    ],
)
def test_splits_are_known_however_they_are_written(cells, names, tests):
    splits = Splits.of(pd.Series(cells.split(",")))
    assert (splits.names, splits.tests) == (names, tests)


def test_the_status_has_each_split_and_who_is_on_both_sides(cli, toy, split_audit):
    status = json.loads(cli("status -w workspace --json").out)
    error = np.abs(toy.table()["age"].astype(int) - toy.truth)
    for record, rows in ((status, slice(None)), (status["splits"]["Test"], slice(100, None))):
        assert record["error_before"] == record["error_now"]
        assert record["error_now"].keys() == status["wrong_left"].keys()
        assert record["error_now"]["low"] <= error[rows].mean() <= record["error_now"]["high"]
    assert list(status["splits"]) == ["train", "Test"] and status["groups_across_splits"] == 3
    assert "'p0', 'p1', 'p2'" in cli("status -w workspace").out
    assert "Use --split Test" in cli("queue -w workspace --split tset").err


def test_without_splits_there_are_none_to_review(cli):
    status = json.loads(cli("status -w workspace --json").out)
    assert (status["splits"], status["groups_across_splits"]) == ({}, 0)
    assert "--split-column" in cli("queue -w workspace --split test").err


def test_test_labels_move_only_if_asked_and_never_flatter_the_model(split_audit):
    audit, before = split_audit, split_audit.outcome().splits["Test"].model
    plan, every = audit.suggestions(), audit.suggestions(include_test=True)
    assert plan.audit_ids.max() < 100 and len(every) == len(plan) + plan.held_back > len(plan)
    assert plan_bulk(audit.snapshot(), np.arange(200), "accept").audit_ids.max() < 100
    assert len(plan_bulk(audit.snapshot(), np.arange(100, 200), "accept").audit_ids) == plan.held_back
    test_rows = audit.training()[100:]
    assert test_rows["audit_target"].equals(audit.findings()["audit_label"][100:])
    assert (test_rows["audit_weight"] == 1).all() and test_rows["audit_spread"].max() > 10

    audit.take_suggestions(every)
    assert audit.outcome().splits["Test"].model == before
    checks = audit.queue(100, "test")
    assert checks["audit_blind"].all() and len(checks) == 100  # The lottery reaches the moved labels too.
    audit.undo()
    audit.decide(Decision(110, "accept", audit.findings()["audit_suggested"][110]))
    assert audit.outcome().splits["Test"].model.left_out == 1


def test_a_split_is_signed_off_by_blind_checks_once_it_is_mended_and_leaks_no_more(toy, split_audit):
    audit, trusts = split_audit, []
    while len(queue := audit.queue(60, "testing")):
        assert queue["audit_id"].min() >= 100
        trusts.append(audit.outcome().splits["Test"].trust)
        actions = np.where(queue["audit_blind"], "rate", "set")
        audit.decide(queue[["audit_id"]].assign(action=actions, value=toy.truth[queue["audit_id"]]))
    assert trusts[0] == "unchecked" and "signed off" not in trusts
    test = audit.outcome().splits["Test"]
    assert (audit.findings()["audit_label"] == toy.truth)[100:].all() and test.trust == "leaks"
    assert test.model.on_corrected < test.model.on_given - 2
    audit.decide(Decision(row, "exclude") for row in range(3))
    assert audit.outcome().splits["Test"].trust == "signed off"


def test_keeping_whatever_is_shown_signs_nothing_off(split_audit):
    split_audit.decide([Decision(199, "rate", 30), *(Decision(row, "reject") for row in range(100, 199))])
    assert split_audit.outcome().splits["Test"].trust == "unchecked"
    with pytest.raises(AuditError, match="no split 'val'"):
        split_audit.queue(5, "val")


def test_sparing_the_test_split_is_not_taken_for_bias(toy, split_audit):
    outcome, table = SuggestionView(split_audit.snapshot()).by_group("split")
    assert (outcome.kind, table["group"].tolist()) == ("unknown", ["train"])
    given = toy.table()["age"].astype(int)
    split_audit.decide(
        [Decision(row, "set", float(given[row] + 1)) for row in range(100) if given[row] < 60], bulk=True
    )
    assert not GroupView(split_audit.snapshot(), "split").table["rate_differs"].any()


def test_the_model_gets_a_second_score_once_a_test_label_is_corrected(toy, split_audit):
    assert "corrected" not in OutcomeWording(split_audit.snapshot()).model_score("Test")
    split_audit.decide(Decision(110, "set", float(toy.truth[110])))
    assert "and the corrected ones by" in OutcomeWording(split_audit.snapshot()).model_score("Test")
