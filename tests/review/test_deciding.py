"""Saving an outbox, and deciding in bulk."""

import numpy as np
import pytest

from core import Decision
from core.review.bulk import apply_bulk, plan_bulk
from core.review.saving import save
from core.workspace.store.database import FILE_NAME

EVERY = np.arange(200)


def operation(name, audit_id, action, **more):
    return {"id": name, "auditId": audit_id, "action": action, "session": "tab", **more}


def test_an_outbox_may_arrive_any_number_of_times(audit):
    outbox = [
        operation("1", 3, "set", value="30"),
        operation("2", 3, "exclude"),
        operation("3", 3, "undo", target="2"),
        operation("4", 4, "reject"),
    ]
    for sent in (outbox[:2], outbox, outbox[:2], outbox):
        assert save(audit, sent)["done"] == [each["id"] for each in sent]
    assert audit.revision == 4
    assert audit.snapshot().rows["action"][[3, 4]].tolist() == ["set", "reject"]


def test_a_decision_that_can_never_be_saved_is_reported_and_blocks_nothing(audit):
    reply = save(audit, [operation("1", 3, "set", value="old"), operation("2", 4, "unsure")])
    assert (reply["done"], reply["problem"], audit.revision) == (["1", "2"], "", 1)
    assert [refused["id"] for refused in reply["refused"]] == ["1"]


def test_decisions_wait_while_the_workspace_cannot_be_written(audit):
    outbox = [operation("1", 3, "unsure"), operation("2", 4, "unsure")]
    away = (audit.folder / FILE_NAME).rename(audit.folder / "away")
    reply = save(audit, outbox)
    assert reply["problem"] and reply["done"] == reply["refused"] == []
    away.rename(audit.folder / FILE_NAME)
    assert save(audit, outbox)["done"] == ["1", "2"]


def test_bulk_accept_takes_sure_changes_and_counts_their_mistakes(audit):
    snapshot = audit.snapshot()
    scores = snapshot.scores
    changes = np.flatnonzero(scores.suggested != scores.given)
    confidence = float(np.median(1 - scores.p_suggested_wrong[changes]))
    sure = [row for row in changes if 1 - scores.p_suggested_wrong[row] >= confidence]
    plan = plan_bulk(snapshot, EVERY, "accept", confidence=confidence)
    assert sorted(plan.audit_ids) == sure and 0 < len(sure) < len(changes)
    assert plan.expected_mistakes == pytest.approx(sum(scores.p_suggested_wrong[row] for row in sure))
    assert plan.unchanged == 200 - len(sure)


def test_bulk_writes_what_was_previewed_and_spares_what_a_person_decided(audit):
    before, meanwhile = plan_bulk(audit.snapshot(), EVERY, "accept").audit_ids[:2].tolist()
    audit.decide(Decision(before, "reject"))
    plan = plan_bulk(audit.snapshot(), EVERY, "accept")
    assert plan.already_decided == 1 and meanwhile in plan.audit_ids
    audit.decide(Decision(meanwhile, "set", "1"))

    receipt = apply_bulk(audit, plan)
    rows, applied = audit.snapshot().rows, plan.audit_ids != meanwhile
    assert (rows["label"][plan.audit_ids[applied]] == plan.labels[applied]).all()
    assert set(rows.query("verified").index) == {before, meanwhile}
    audit.undo(batch=receipt.batch)
    assert set(audit.snapshot().rows.query("action != ''").index) == {before, meanwhile}


def test_setting_one_label_on_many_counts_those_it_cannot_fit(audit, toy):
    plan = plan_bulk(audit.snapshot(), EVERY, "set", value=30)
    assert plan.expected_mistakes == pytest.approx((np.abs(toy.truth - 30) >= 10).sum(), rel=0.1)


def test_a_far_off_label_is_saved_only_once_confirmed(audit):
    outbox = [operation("1", 3, "set", value="850"), operation("2", 4, "set", value="850", confirmed=True)]
    assert [refused["id"] for refused in save(audit, outbox)["refused"]] == ["1"]
