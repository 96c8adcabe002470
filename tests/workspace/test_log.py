import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from core.workspace.people import Author
from core.workspace.records import ACTIONS, Overwritten
from core.workspace.store.database import Database
from core.workspace.store.log import DecisionLog, Entry

ANN, BEN = Author("ann", "tab 1"), Author("ben", "tab 2")


@pytest.fixture
def database(tmp_path):
    return Database.create(tmp_path / "log.sqlite")


def standing(log, revision=None):
    table = log.standing(log.revision() if revision is None else revision)
    return {row.audit_id: (row.action, row.label, row.bulk) for row in table.itertuples()}


class PlainLog:
    """The same promises, kept with a list."""

    def __init__(self):
        self.decisions, self.revision, self.batch = [], 0, 0

    def append(self, entries, bulk):
        batch, before = self.batch + 1, self.standing()
        settled = {i for i, (action, _, in_bulk) in before.items() if action != "unsure" and not in_bulk}
        sent = {each["entry"].client_id for each in self.decisions}
        for entry in entries:
            resent, spared = (
                entry.client_id in sent,
                bulk and entry.action == "accept" and entry.audit_id in settled,
            )
            sent.add(entry.client_id)
            if not resent and not spared:
                self.revision, self.batch = self.revision + 1, batch
                self.decisions.append(
                    {"entry": entry, "number": self.revision, "batch": batch, "bulk": bulk, "live": True}
                )

    def undo(self, field, wanted):
        targets = [each for each in self.decisions if each["live"] and each[field] in wanted]
        for each in targets:
            each["live"] = False
        self.revision, self.batch = self.revision + len(targets), self.batch + bool(targets)
        return {each["entry"].audit_id for each in targets}

    def standing(self):
        live = (each for each in self.decisions if each["live"])
        return {e["entry"].audit_id: (e["entry"].action, e["entry"].label, e["bulk"]) for e in live}


@pytest.mark.parametrize("seed", range(8))
def test_any_sequence_of_decisions_resends_and_undos_matches_a_plain_list(database, seed):
    rng = np.random.default_rng(seed)
    writers, plain, past = [DecisionLog(database), DecisionLog(database)], PlainLog(), {}
    for _ in range(50):
        log, point = writers[rng.integers(2)], int(rng.integers(plain.revision + 2))
        match rng.integers(8):
            case 0:
                assert set(log.undo_entries([point], ANN)) == plain.undo("number", [point])
            case 1:
                assert set(log.undo_batch(point // 2, ANN)) == plain.undo("batch", [point // 2])
            case 2:
                assert set(log.undo_after(point, ANN)) == plain.undo("number", range(point + 1, 10**6))
            case 3:
                last = [each["batch"] for each in plain.decisions if each["live"]][-1:]
                assert set(log.undo_last_batch(ANN)) == plain.undo("batch", last)
            case _:
                draws = rng.integers([6, 5, 9, 120], size=(rng.integers(5), 4)).tolist()
                entries = [Entry(i, ACTIONS[a], str(v), "1", client_id=f"c{c}") for i, a, v, c in draws]
                bulk = bool(rng.integers(2))
                log.append(entries, ANN, bulk)
                plain.append(entries, bulk)
        assert log.revision() == plain.revision
        assert standing(writers[0]) == standing(writers[1]) == plain.standing()
        past[plain.revision] = plain.standing()
    reopened = DecisionLog(database)
    assert {revision: standing(reopened, revision) for revision in past} == past


def test_a_resent_decision_stays_undone(database):
    log, entry = DecisionLog(database), Entry(1, "set", "5", "1", client_id="a")
    log.append([entry], ANN, False)
    assert log.undo_client_ids(["a", "never sent"], ANN) == [1]
    assert log.append([entry], ANN, False).written == 0
    assert standing(log) == {}


def test_replacing_what_another_tab_decided_unseen_is_reported(database):
    log = DecisionLog(database)

    def overwritten(author, label, seen):
        return log.append([Entry(1, "set", label, "1", seen_revision=seen)], author, False).overwritten

    assert overwritten(ANN, "5", seen=0) == ()
    assert overwritten(ANN, "6", seen=0) == (), "her own"
    assert overwritten(BEN, "7", seen=0) == (Overwritten(1, "ann", "set", "6"),)
    assert overwritten(ANN, "7", seen=0) == (), "they agree"
    assert overwritten(BEN, "8", seen=log.revision()) == (), "he saw it"


def test_history_has_one_line_for_a_bulk_batch(database):
    log = DecisionLog(database)
    log.append([Entry(1, "set", "5", "1", "4"), Entry(2, "unsure", "", "1")], ANN, False)
    batch = log.append([Entry(i, "set", "2", "1") for i in range(10)], BEN, True).batch
    log.undo_batch(batch, ANN)
    lines = log.history(None, None)
    assert lines[["who", "action", "shown", "count", "undone"]].to_numpy().tolist() == [
        ["ben", "set", "", 10, True],
        ["ann", "unsure", "", 1, False],
        ["ann", "set", "4", 1, False],
    ]
    assert lines["undone_by"].tolist() == ["ann", "", ""]
    assert log.history(None, audit_id=1)["label"].tolist() == ["2", "5"]


def test_writers_at_once_lose_nothing(database):
    def write(audit_id):
        return DecisionLog(database).append([Entry(audit_id, "reject", "1", "1")], ANN, False).revision

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(write, range(40))) == list(range(1, 41))
    assert set(standing(DecisionLog(database))) == set(range(40))


@pytest.mark.parametrize("statement", ["DELETE FROM log", "UPDATE log SET label = '9'"])
def test_the_file_itself_refuses_to_rewrite_history(database, statement):
    DecisionLog(database).append([Entry(1, "set", "5", "1")], ANN, False)
    with closing(sqlite3.connect(database.path)) as raw, pytest.raises(sqlite3.Error, match="append-only"):
        raw.execute(statement)
