"""Settling sets of copies."""

import numpy as np
import pytest

from core import Audit, AuditError, Decision
from core.review import CopySet, Duplicates
from core.review.duplicates import MOST_SHOWN
from tests.toy import Toy

PAIR, FIVE, MANY = [1, 2], [11, 12, 13, 14, 15], list(range(101, 102 + MOST_SHOWN))


@pytest.fixture(scope="module")
def copied(tmp_path_factory) -> Audit:
    """In each set the last copy is labelled 50 and lies in test; the others are 20, in train."""
    toy = Toy.write(tmp_path_factory.mktemp("copies"))
    table, vectors = toy.table().assign(split="train"), np.load(toy.embeddings)
    for members in (PAIR, FIVE, MANY):
        vectors[members] = vectors[members[0]]
        table.loc[members, "age"] = "20"
        table.loc[members[-1], ["age", "split"]] = "50", "test"
    toy.save(table)
    np.save(toy.embeddings, vectors)
    audit = toy.create()
    audit.run()
    return audit


@pytest.fixture
def duplicates(copied) -> Duplicates:
    copied.undo(back_to=0)
    return Duplicates(copied)


def described(audit: Audit, duplicates: Duplicates, members: list[int]) -> CopySet:
    snapshot = audit.snapshot(wait=False)
    return duplicates.describe(snapshot, duplicates.sets(snapshot).loc[snapshot.result.copies[members[0]]])


@pytest.mark.parametrize("members", [PAIR, FIVE, MANY])
def test_keeping_one_side_still_asks_for_the_label(copied, duplicates, members):
    before = described(copied, duplicates, members)
    assert (before.size, before.splits) == (len(members), ["train", "test"])
    assert {copy.given for copy in before.shown[:2]} == {"20", "50"}
    duplicates.keep_in(before.first, before.state, "test")

    between = described(copied, duplicates, members)
    assert (between.settled, between.splits, between.labels) == (False, [], {20: "20", 50: "50"})
    duplicates.use_label(between.first, between.state, 20.0)

    assert described(copied, duplicates, members).settled
    rows = copied.snapshot(wait=False).rows.loc[members]
    assert rows["action"].tolist() == ["exclude"] * (len(members) - 1) + ["set"]
    assert (rows["label"].iloc[-1], rows["verified"].iloc[-1]) == (20, members != MANY)


def test_each_step_is_undone_by_itself(copied, duplicates):
    duplicates.use_label(FIVE[0], described(copied, duplicates, FIVE).state, 50.0)
    duplicates.keep_in(FIVE[0], described(copied, duplicates, FIVE).state, "train")
    label, split = described(copied, duplicates, FIVE).steps
    assert (label.label, split.split) == ("50", "train")
    duplicates.undo(label.batch)
    assert copied.snapshot(wait=False).rows["action"][FIVE].tolist() == ["", "", "", "", "exclude"]
    assert described(copied, duplicates, FIVE).steps == [split]


def test_an_answer_to_a_set_that_has_changed_is_refused(copied, duplicates):
    stale = described(copied, duplicates, PAIR)
    revision = copied.decide(Decision(PAIR[0], "exclude")).revision
    with pytest.raises(AuditError, match="had changed"):
        duplicates.use_label(stale.first, stale.state, 50.0)
    with pytest.raises(AuditError, match="had changed"):
        duplicates.keep_in(stale.first, stale.state, "train")
    assert copied.revision == revision


def test_a_set_that_is_all_excluded_asks_nothing(copied, duplicates):
    copied.decide([Decision(audit_id, "exclude") for audit_id in PAIR])
    assert described(copied, duplicates, PAIR).settled
