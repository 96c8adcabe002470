"""The workspace's SQLite file: its format, and transactions on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from core.errors import AuditError

FILE_NAME = "workspace.sqlite"
FORMAT_VERSION = 2
"""Format 2 has the tables of format 1, with more kinds of entry. Its first write marks a file as such."""
_APPLICATION_ID = int.from_bytes(b"OrdA")
_WAIT_FOR_OTHER_WRITERS_S = 60

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, finished REAL NOT NULL, revision INTEGER NOT NULL,
    uid TEXT NOT NULL, settings TEXT NOT NULL, scale TEXT NOT NULL, stage_seconds TEXT NOT NULL
);
CREATE TABLE batches (
    batch INTEGER PRIMARY KEY, at REAL NOT NULL, who TEXT NOT NULL, session TEXT NOT NULL,
    bulk INTEGER NOT NULL
);
CREATE TABLE log (
    entry INTEGER PRIMARY KEY, batch INTEGER NOT NULL REFERENCES batches, audit_id INTEGER NOT NULL,
    action TEXT NOT NULL, label TEXT NOT NULL, given TEXT NOT NULL, shown TEXT NOT NULL,
    client_id TEXT UNIQUE, undoes INTEGER UNIQUE REFERENCES log
);
CREATE INDEX log_by_image ON log (audit_id);
CREATE INDEX log_by_batch ON log (batch);
CREATE TRIGGER log_is_never_edited BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE offers (audit_id INTEGER PRIMARY KEY, label TEXT NOT NULL);
COMMIT;
"""


class Database:
    """Each transaction has its own connection, so threads and processes share the file freely.

    It keeps SQLite's rollback journal: unlike a write-ahead log, that can be read on a full disk and on a
    network drive, and a copy of the one file is a whole copy.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, path: Path) -> "Database":
        database = cls(path)
        with database._connected("rwc") as connection:
            connection.executescript(_SCHEMA)
        return database

    def check_format(self) -> None:
        with self.reading() as connection:
            (application,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise AuditError(f"{self.path} was not written by Ordinal Audit. Choose another workspace.")
        if version > FORMAT_VERSION:
            raise AuditError(
                f"{self.path.parent} is a workspace of format {version}, newer than the format "
                f"{FORMAT_VERSION} that this Ordinal Audit reads. Upgrade ordinal-audit to open it."
            )

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, one writer at a time, and on the disk when the block ends."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection
            if connection.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._connected("rw") as connection:
            connection.execute(begin)
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _connected(self, mode: str) -> Iterator[sqlite3.Connection]:
        address = f"{_uri(self.path)}?mode={mode}"
        try:
            with closing(
                sqlite3.connect(address, _WAIT_FOR_OTHER_WRITERS_S, isolation_level=None, uri=True)
            ) as connection:
                connection.execute("PRAGMA trusted_schema = OFF")  # The file may be someone else's.
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA fullfsync = ON")  # On a Mac, past the drive's own cache.
                yield connection
        except sqlite3.DatabaseError as error:
            raise AuditError(f"Could not use {self.path}: {error}. {_remedy(error)}") from error


def _uri(path: PurePath) -> str:
    """`as_uri` would make a network drive's server the URI's host, which SQLite refuses."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _remedy(error: sqlite3.DatabaseError) -> str:
    match error.sqlite_errorcode & 0xFF:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return "Earlier work is safe. Free some space on the disk, then try again."
        case sqlite3.SQLITE_BUSY:
            return "Close the other program that has it open, then try again."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return "Check that the workspace is still there and that you may write to it."
        case _:
            return "The file is damaged or is not a workspace. Restore it from a backup."


def get_meta(connection: sqlite3.Connection, name: str) -> str:
    (value,) = connection.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return value


def set_meta(connection: sqlite3.Connection, name: str, value: str) -> None:
    connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))
