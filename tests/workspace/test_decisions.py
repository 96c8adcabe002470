import threading

import numpy as np
import pandas as pd
import pytest

from core import Audit, AuditError, Decision
from core.snapshots import columns, scoring


def test_only_decisions_change_labels(audit, toy):
    given = toy.table()["age"].astype(float)
    assert audit.findings()["audit_label"].equals(given)
    audit.decide(
        [
            Decision(0, "accept", 33.0),
            Decision(1, "reject"),
            Decision(2, "set", "17.25"),
            Decision(3, "exclude"),
            Decision(4, "unsure"),
        ]
    )
    snapshot = audit.snapshot()
    assert columns.findings(snapshot)["audit_label"].tolist() == [33, given[1], 17.25, *given[3:]]
    assert snapshot.rows["verified"][:6].tolist() == [True, True, True, False, False, False]
    assert (snapshot.overview.reviewed, snapshot.overview.changed, snapshot.overview.excluded) == (5, 2, 1)
    assert not set(audit.queue(200)["audit_id"]) & set(range(5))
    assert audit.undo() == [0, 1, 2, 3, 4]
    assert audit.findings()["audit_label"].equals(given)


def test_a_bare_accept_takes_what_the_queue_last_gave_even_if_the_model_has_moved_on(audit, toy):
    first = audit.queue(5).query("audit_flagged").iloc[0]
    audit.decide(Decision(first["audit_id"], "rate", first["audit_suggested"] - 4), who="another")
    assert audit.findings()["audit_suggested"][first["audit_id"]] != first["audit_suggested"]
    Audit.open(audit.folder).decide(Decision(first["audit_id"], "accept"))
    assert audit.findings()["audit_label"][first["audit_id"]] == first["audit_suggested"]


def test_bulk_changes_labels_but_verifies_nothing(audit):
    flagged = audit.findings().query("audit_flagged")
    receipt = audit.decide([Decision(row, "accept") for row in flagged["audit_id"]], bulk=True)
    snapshot = audit.snapshot()
    assert columns.findings(snapshot, flagged.index)["audit_label"].equals(flagged["audit_suggested"])
    assert (snapshot.overview.bulk, snapshot.overview.reviewed) == (len(flagged), 0)
    assert snapshot.scores.noise.opinions == 0 < len(flagged)
    audit.undo(batch=receipt.batch)
    assert audit.snapshot().overview.changed == 0


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (("200", "reject", ""), "no image with audit_id 200"),
        (("-1", "reject", ""), "not an audit_id"),
        (("1.5", "reject", ""), "not an audit_id"),
        (("9" * 30, "reject", ""), "not an audit_id"),
        (("1", "fix", "3"), "not an action"),
        (("1", "", "3"), "not an action"),
        (("1", "set", ""), "needs a value"),
        (("1", "set", "old"), "not a number"),
        (("1", "set", "nan"), "not a"),
        (("1", "set", "1e999"), "not a"),
        (("1", "accept", ""), "no suggestion"),
    ],
)
def test_one_bad_line_saves_none(audit, line, complaint):
    with pytest.raises(AuditError, match=complaint):
        audit.decide(pd.DataFrame([("0", "reject", ""), line], columns=["audit_id", "action", "value"]))
    assert audit.revision == 0


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1e300])
def test_a_number_that_is_no_label_is_refused(audit, value):
    with pytest.raises(AuditError, match="No decision was saved"):
        audit.decide(Decision(0, "set", value), confirm=True)


def test_a_decision_is_saved_and_shown_while_rescoring_is_under_way(audit, monkeypatch):
    audit.snapshot()
    began, may_end, score = threading.Event(), threading.Event(), scoring.score

    def slow_score(*arguments):
        began.set()
        assert may_end.wait(60)
        return score(*arguments)

    monkeypatch.setattr(scoring, "score", slow_score)
    audit.decide(Decision(0, "set", 5))
    audit.snapshot(wait=False)
    assert began.wait(60)
    audit.decide(Decision(1, "set", 6))
    ahead = audit.snapshot(wait=False)
    assert (ahead.revision, ahead.scored_revision) == (2, 0)
    assert ahead.rows["label"][:2].tolist() == [5, 6]
    may_end.set()
    assert audit.snapshot().scores.noise.opinions == 2


def test_cached_scores_are_the_computed_ones_and_a_damaged_cache_is_ignored(audit, monkeypatch):
    audit.decide(Decision(0, "set", 5))
    computed = audit.snapshot()
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "score", None)
        cached = Audit.open(audit.folder).snapshot()
    assert (cached.scores.left, cached.scores.noise) == (computed.scores.left, computed.scores.noise)
    assert cached.rows.equals(computed.rows)
    for file in (audit.folder / "cache" / "scores").iterdir():
        file.write_bytes(file.read_bytes()[:500])
    np.testing.assert_array_equal(Audit.open(audit.folder).snapshot().scores.p_wrong, computed.scores.p_wrong)


@pytest.mark.parametrize("value", [-5, 0.001, 999, 1e12])
def test_a_value_far_off_the_scale_is_kept_and_spoils_no_other_finding(audit, value):
    before = audit.findings()["audit_flagged"][1:]
    audit.decide(Decision(0, "set", value), confirm=True)
    after = audit.findings()
    assert after["audit_label"][0] == value and after["audit_p_wrong"].notna().all()
    assert (after["audit_flagged"][1:] != before).sum() <= 4
