"""The append-only log of decisions. An undo is one more entry, which names the entry it takes back."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from core.workspace.people import FROM_A_FILE, Author, person_key
from core.workspace.records import Overwritten, Receipt
from core.workspace.store.database import Database
from core.workspace.store.label_columns import about_other_columns

_NOT_UNDONE = "action != 'undo' AND NOT EXISTS (SELECT 1 FROM log AS later WHERE later.undoes = log.entry)"
_ENTRY_TYPES = {
    "entry": "int64",
    "batch": "int64",
    "audit_id": "int64",
    "action": "str",
    "label": "str",
    "given": "str",
    "who": "str",
    "bulk": "bool",
    "undoes": "int64",
}


class Entry(NamedTuple):
    """A checked decision. Labels are kept as text, which still means the same if the scale changes."""

    audit_id: int
    action: str
    label: str
    given: str
    shown: str = ""
    client_id: str | None = None
    seen_revision: int | None = None


class DecisionLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._entries = _entry_frame([])
        self._entries_lock = threading.Lock()

    def revision(self) -> int:
        """The number of the last entry. It rises with every decision and every undo."""
        with self._database.reading() as connection:
            return _revision(connection)

    def has_other_columns(self) -> bool:
        """Whether another label column has ever been audited here."""
        with self._database.reading() as connection:
            return bool(about_other_columns(connection))

    def append(self, entries: Sequence[Entry], author: Author, bulk: bool, spare: bool = True) -> Receipt:
        """Write the entries as one batch, skipping those whose client id is already in the log.

        With `spare`, a suggestion accepted in bulk never replaces what a person settled by looking.
        """
        with self._database.writing() as connection:
            sent = _not_yet_written(connection, entries)
            settled = _settled_by_looking(connection) if bulk and spare else set()
            new = [e for e in sent if e.action != "accept" or (e.audit_id, e.given) not in settled]
            overwritten = _unseen_decisions(connection, new, author)
            batch = _write_batch(connection, new, author, bulk)
            return Receipt(_revision(connection), batch, len(new), overwritten, len(sent) - len(new))

    def append_answers(self, batches: Mapping[Author, Sequence[Entry]], bulk: bool) -> dict[str, Receipt]:
        """Write a batch for each author, all or none, without what her files have said already.

        A file has no way to exclude an image, so its label for one that is excluded is `spared`.
        """
        receipts = {}
        with self._database.writing() as connection:
            taken = _last_from_files(connection, bulk)
            audit_ids = (e.audit_id for entries in batches.values() for e in entries)
            standing = {
                audit_id: old.decision
                for audit_id, old in _standing_decisions(connection, audit_ids).items()
                if not old.bulk or old.decision.action == "exclude"
            }
            for author, entries in batches.items():
                who = _as_first_spelt(connection, author.who)
                fresh = [e for e in entries if taken.get((who, e.audit_id)) != (e.action, e.label)]
                met = [(e, standing.get(e.audit_id) if e.action == "set" else None) for e in fresh]
                new = [e for e, old in met if not old or old.action != "exclude"]
                overwritten = tuple(
                    old for e, old in met if old and old.who != who and old.label not in ("", e.label)
                )
                batch = _write_batch(connection, new, author, bulk)
                spared = len(fresh) - len(new)
                receipts[who] = Receipt(_revision(connection), batch, len(new), overwritten, spared)
        return receipts

    def undo_entries(self, entries: Iterable[int], author: Author) -> list[int]:
        return self._undo("entry IN (SELECT value FROM json_each(?))", [_json(map(int, entries))], author)

    def undo_client_ids(self, client_ids: Iterable[str], author: Author) -> list[int]:
        return self._undo("client_id IN (SELECT value FROM json_each(?))", [_json(client_ids)], author)

    def undo_batch(self, batch: int, author: Author) -> list[int]:
        return self._undo("batch = ?", [int(batch)], author)

    def undo_after(self, revision: int, author: Author) -> list[int]:
        return self._undo("entry > ?", [int(revision)], author)

    def undo_last_batch(self, author: Author, own_only: bool = False) -> list[int]:
        """The author's last batch. Unless `own_only`, one that a program saved for another counts too."""
        with self._database.reading() as connection:
            in_force, who = _in_force(connection), _as_first_spelt(connection, author.who)
        hers = "who = ?" if own_only else f"(who = ? OR session IN ('', '{FROM_A_FILE}'))"
        last = (
            f"SELECT batch FROM log JOIN batches USING (batch) WHERE {in_force} AND {hers} "
            "ORDER BY entry DESC LIMIT 1"
        )
        return self._undo(f"batch = ({last})", [who], author)

    def _undo(self, condition: str, parameters: Sequence[str | int], author: Author) -> list[int]:
        with self._database.writing() as connection:
            targets = connection.execute(
                f"SELECT entry, audit_id FROM log WHERE {condition} AND {_NOT_UNDONE} ORDER BY entry",
                parameters,
            ).fetchall()
            if targets:
                batch = _open_batch(connection, author, bulk=False)
                connection.executemany(
                    "INSERT INTO log (batch, undoes, audit_id, action, label, given, shown) "
                    "VALUES (?, ?, ?, 'undo', '', '', '')",
                    ((batch, *target) for target in targets),
                )
        return list(dict.fromkeys(audit_id for _, audit_id in targets))

    def standing(self, revision: int) -> pd.DataFrame:
        """The entries about today's label column that had not been undone at `revision`, oldest first."""
        entries = self._read_up_to(revision)
        live = (entries["undoes"] == 0) & ~entries["entry"].isin(entries["undoes"])
        with self._database.reading() as connection:
            for first, last in about_other_columns(connection):
                live &= ~entries["entry"].between(first, last) | (entries["action"] == "exclude")
        return entries[live].drop(columns="undoes")

    def _read_up_to(self, revision: int) -> pd.DataFrame:
        # Entries never change and are numbered from 1, so only the new ones need reading.
        with self._entries_lock:
            if revision > len(self._entries):
                with self._database.reading() as connection:
                    new = connection.execute(
                        "SELECT entry, batch, audit_id, action, label, given, who, bulk, IFNULL(undoes, 0) "
                        "FROM log JOIN batches USING (batch) WHERE entry > ? ORDER BY entry",
                        (len(self._entries),),
                    ).fetchall()
                self._entries = pd.concat([self._entries, _entry_frame(new)], ignore_index=True)
            return self._entries.iloc[:revision]

    def history(self, limit: int | None, audit_id: int | None) -> pd.DataFrame:
        """Decisions, newest first. A bulk batch is one line, unless one image's history is asked for."""
        where = "action != 'undo'" + ("" if audit_id is None else " AND audit_id = :audit_id")
        query = f"""
            SELECT MIN(log.entry) AS entry, batch, at AS "when", who, audit_id, action, given, label, shown,
                bulk, COUNT(*) AS count, SUM({_NOT_UNDONE}) = 0 AS undone,
                IFNULL(MAX((
                    SELECT undoer.who FROM log AS later JOIN batches AS undoer USING (batch)
                    WHERE later.undoes = log.entry
                )), '') AS undone_by
            FROM batches JOIN log USING (batch) WHERE {where}
            GROUP BY batch, CASE WHEN bulk THEN 0 ELSE log.entry END ORDER BY entry DESC LIMIT :limit
        """
        parameters = {"audit_id": audit_id, "limit": -1 if limit is None else limit}
        with self._database.reading() as connection:
            cursor = connection.execute(query, parameters)
            lines = pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
        lines["when"] = pd.to_datetime(lines["when"].astype(float), unit="s", utc=True)
        return lines.astype({"audit_id": int, "bulk": bool, "undone": bool})

    def offer(self, suggestions: Mapping[int, str]) -> None:
        """Remember the suggestions that a queue showed, which a bare accept then means."""
        with self._database.writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO offers VALUES (?, ?)", suggestions.items())

    def offered(self, audit_ids: Iterable[int]) -> dict[int, str]:
        query = "SELECT audit_id, label FROM offers WHERE audit_id IN (SELECT value FROM json_each(?))"
        with self._database.reading() as connection:
            return dict(connection.execute(query, (_json(map(int, audit_ids)),)))


def _entry_frame(entries: list[tuple]) -> pd.DataFrame:
    return pd.DataFrame(entries, columns=list(_ENTRY_TYPES)).astype(_ENTRY_TYPES)


def _json(values: Iterable[str | int]) -> str:
    return json.dumps(list(values))


def _revision(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT IFNULL(MAX(entry), 0) FROM log").fetchone()[0]


def _in_force(connection: sqlite3.Connection) -> str:
    """An SQL condition. An exclusion is about the image, so it holds whichever column is audited."""
    others = (f"entry NOT BETWEEN {first:d} AND {last:d}" for first, last in about_other_columns(connection))
    return " AND ".join([_NOT_UNDONE, *(f"({other} OR action = 'exclude')" for other in others)])


def _as_first_spelt(connection: sqlite3.Connection, who: str) -> str:
    if connection.execute("SELECT 1 FROM batches WHERE who = ? LIMIT 1", (who,)).fetchone():
        return who
    names = connection.execute("SELECT who FROM batches GROUP BY who ORDER BY MIN(batch)").fetchall()
    return next((name for (name,) in names if person_key(name) == person_key(who)), who)


def _write_batch(
    connection: sqlite3.Connection, entries: Sequence[Entry], author: Author, bulk: bool
) -> int | None:
    if not entries:
        return None
    batch = _open_batch(connection, author, bulk)
    connection.executemany(
        "INSERT INTO log (batch, audit_id, action, label, given, shown, client_id) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((batch, e.audit_id, e.action, e.label, e.given, e.shown, e.client_id) for e in entries),
    )
    return batch


def _open_batch(connection: sqlite3.Connection, author: Author, bulk: bool) -> int:
    return connection.execute(
        "INSERT INTO batches (at, who, session, bulk) VALUES (?, ?, ?, ?) RETURNING batch",
        (time.time(), _as_first_spelt(connection, author.who), author.session, bulk),
    ).fetchall()[0][0]


def _not_yet_written(connection: sqlite3.Connection, entries: Sequence[Entry]) -> list[Entry]:
    sent = _json(entry.client_id for entry in entries if entry.client_id is not None)
    query = "SELECT client_id FROM log WHERE client_id IN (SELECT value FROM json_each(?))"
    written = {client_id for (client_id,) in connection.execute(query, (sent,))}
    new = []
    for entry in entries:
        if entry.client_id not in written:
            new.append(entry)
        if entry.client_id is not None:
            written.add(entry.client_id)
    return new


def _settled_by_looking(connection: sqlite3.Connection) -> set[tuple[int, str]]:
    """The images whose standing decision a person made one by one, each with its given label at the time."""
    query = f"""
        SELECT audit_id, given FROM log AS last JOIN batches USING (batch)
        WHERE NOT bulk AND action != 'unsure' AND entry IN (
            SELECT MAX(entry) FROM log WHERE {_in_force(connection)} AND action != 'rate' GROUP BY audit_id
        )
    """
    return set(connection.execute(query))


def _last_from_files(connection: sqlite3.Connection, bulk: bool) -> dict[tuple[str, int], tuple[str, str]]:
    """By person and image, the action and the label that a file last gave."""
    query = (
        "SELECT who, audit_id, action, label FROM batches JOIN log USING (batch) "
        f"WHERE session = ? AND bulk = ? AND {_in_force(connection)} ORDER BY entry"
    )
    return {line[:2]: line[2:] for line in connection.execute(query, (FROM_A_FILE, bulk))}


class _Standing(NamedTuple):
    entry: int
    session: str
    bulk: bool
    decision: Overwritten


def _standing_decisions(connection: sqlite3.Connection, audit_ids: Iterable[int]) -> dict[int, _Standing]:
    """By image, the decision that nothing has replaced. A rating is none."""
    query = f"""
        SELECT entry, session, bulk, audit_id, who, action, label FROM log JOIN batches USING (batch)
        WHERE entry IN (
            SELECT MAX(entry) FROM log WHERE audit_id IN (SELECT value FROM json_each(?))
            AND {_in_force(connection)} AND action != 'rate' GROUP BY audit_id
        )
    """
    return {
        audit_id: _Standing(entry, session, bulk, Overwritten(audit_id, *decided))
        for entry, session, bulk, audit_id, *decided in connection.execute(query, (_json(audit_ids),))
    }


def _unseen_decisions(
    connection: sqlite3.Connection, entries: Sequence[Entry], author: Author
) -> tuple[Overwritten, ...]:
    """Standing decisions from other sessions that are newer than what the author had on screen."""
    standing = _standing_decisions(
        connection, (new.audit_id for new in entries if new.seen_revision is not None)
    )
    unseen = []
    for new in entries:
        if new.seen_revision is None or new.action == "rate" or new.audit_id not in standing:
            continue
        entry, session, _, old = standing[new.audit_id]
        own = bool(session) and session == author.session
        if entry > new.seen_revision and not own and (old.action, old.label) != (new.action, new.label):
            unseen.append(old)
    return tuple(unseen)
