"""kill -9 and a full disk, with real processes, leave the workspace whole."""

import os
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from core import Audit, Decision
from tests.toy import Toy
from tests.workspace import mishaps
from tests.workspace.mishaps import KILLED, REFUSED, attempt

MISHAPS = {
    "kill": (mishaps.killed_at_step, range(1000), KILLED),
    "full disk": (mishaps.no_room_past, [0, *(int(300 * 1.7**power) for power in range(30))], REFUSED),
}


@pytest.fixture(params=MISHAPS)
def after_each_mishap(request, toy, tmp_path):
    """Yields a copy of the toy after each failed attempt, and last after the one that gets through."""
    if request.param == "full disk" and os.name == "nt":
        pytest.skip("Windows can't limit the size of a process's files")
    mishap, moments, exit_code = MISHAPS[request.param]

    def attempts(work):
        for count, when in enumerate(moments):
            copy = Toy(shutil.copytree(toy.folder, tmp_path / str(count)))
            outcome = attempt(work, copy, mishap, when)
            assert outcome in (exit_code, 0)
            yield copy, outcome == 0
            if outcome == 0:
                assert count >= 3, "the mishap must strike"
                return
        pytest.fail("the work never got through")

    return attempts


def reopened(toy):
    with closing(sqlite3.connect(toy.workspace / "workspace.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return Audit.open(toy.workspace)


def test_a_round_is_there_whole_or_not_at_all(audit, after_each_mishap):
    audit.decide(Decision(0, "set", 5))
    expected = audit.snapshot().result.centre
    for toy, done in after_each_mishap(mishaps.next_round):
        survivor = reopened(toy)
        assert len(survivor.rounds()) in ((2,) if done else (1, 2))
        assert not survivor.job().running
        assert survivor.history()["label"].tolist() == ["5"]
        workspace = survivor._workspace
        np.testing.assert_array_equal(
            workspace.rounds.result(survivor.rounds()[-1], 200, audit.scale).centre, expected
        )
        workspace.sweep()
        assert len(list((toy.workspace / "rounds").iterdir())) == len(survivor.rounds())


def test_creation_can_always_be_tried_again(toy, after_each_mishap):
    shutil.rmtree(toy.workspace)
    for copy, _ in after_each_mishap(mishaps.creation):
        assert copy.create().dataset().table.equals(toy.table())


def test_an_edit_is_taken_in_whole_or_not_at_all(toy, after_each_mishap):
    before = toy.table()
    toy.save(before.assign(site="east"))
    for copy, done in after_each_mishap(mishaps.following_an_edit):
        table = reopened(copy).dataset().table
        assert table.equals(toy.table()) or (table.equals(before) and not done)


def test_an_export_is_the_old_file_or_the_whole_new_one(audit, toy, after_each_mishap):
    new = audit.export(toy.folder / "out.csv").read_text()
    (toy.folder / "out.csv").write_text("old")
    for copy, done in after_each_mishap(mishaps.export):
        assert (copy.folder / "out.csv").read_text() in ([new] if done else ["old", new])


def test_decisions_are_saved_all_or_none(audit, after_each_mishap):
    audit.decide(Decision(0, "set", 5))
    for toy, done in after_each_mishap(mishaps.many_decisions):
        assert reopened(toy).revision == (2001 if done else 1)


def test_a_decision_with_a_receipt_survives_a_kill_in_the_middle_of_a_transaction(toy):
    for delay in np.random.default_rng(0).uniform(0, 0.03, 15):
        receipts, sender = mishaps.processes.Pipe(duplex=False)
        writer = mishaps.processes.Process(target=mishaps.decide_forever, args=(toy, sender))
        writer.start()
        promised = receipts.recv()
        time.sleep(delay)
        writer.kill()
        writer.join()
        while receipts.poll():
            promised = receipts.recv()
        assert reopened(toy).revision in (promised, promised + 100)
