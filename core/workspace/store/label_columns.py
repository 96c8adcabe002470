"""Which label column each decision was about. A decision belongs to its column, and returns with it."""

import json
import sqlite3
import time
from collections.abc import Collection
from typing import NamedTuple

from core.workspace.store.database import set_meta

_NAME = "earlier_label_columns"


class Spell(NamedTuple):
    """A time during which one column was audited. It began where the one before it ended."""

    column: str
    last_entry: int
    ended: float
    is_current: bool


def note_label_column(connection: sqlite3.Connection, old: str, new: str, columns: Collection[str]) -> None:
    """Call when the label column may have changed. If `old` is not among `columns`, it was only renamed."""
    if old == new:
        return
    spells = _spells(connection)
    if all(name in columns for name in ([old] if old in columns else old.split(".."))):
        (revision,) = connection.execute("SELECT IFNULL(MAX(entry), 0) FROM log").fetchone()
        spells.append(Spell(old, revision, time.time(), False))
    else:
        spells = [spell._replace(column=new) if spell.column == old else spell for spell in spells]
    set_meta(
        connection, _NAME, json.dumps([spell._replace(is_current=spell.column == new) for spell in spells])
    )


def about_other_columns(connection: sqlite3.Connection) -> list[tuple[int, int]]:
    """The first and last entry of each run of the log that is about another column."""
    spells = _spells(connection)
    firsts = [1, *(spell.last_entry + 1 for spell in spells)]
    return [
        (first, spell.last_entry)
        for first, spell in zip(firsts, spells, strict=False)
        if not spell.is_current
    ]


def was_current_column(connection: sqlite3.Connection, when: float) -> bool:
    return next((spell.is_current for spell in _spells(connection) if when <= spell.ended), True)


def _spells(connection: sqlite3.Connection) -> list[Spell]:
    saved = connection.execute("SELECT value FROM meta WHERE name = ?", (_NAME,)).fetchone()
    return [Spell(*spell) for spell in json.loads(saved[0])] if saved else []
