"""Finished rounds. Each is written once, and appears whole or not at all."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.dataset.scale import Scale
from core.errors import AuditError
from core.evidence.result import RoundResult
from core.features.backbone import Backbone
from core.settings import Settings
from core.support.files import remove, written_whole
from core.workspace.records import RoundInfo
from core.workspace.store.database import Database

_DAMAGED = (OSError, ValueError, TypeError, EOFError)


@dataclass(frozen=True)
class StoredRound(RoundInfo):
    folder: Path
    settings: Settings
    scale: Scale
    stage_seconds: tuple[tuple[str, float], ...]


class Rounds:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self.result = lru_cache(maxsize=3)(self._load)

    def all(self) -> list[StoredRound]:
        """Oldest first. Provisional findings are listed only until the first round is finished."""
        with self._database.reading() as connection:
            saved = connection.execute(
                "SELECT number, finished, revision, uid, settings, scale, stage_seconds "
                "FROM rounds ORDER BY number"
            ).fetchall()
        rounds = [self._stored(*columns) for columns in saved]
        return [each for each in rounds if not each.provisional] or rounds

    def latest(self) -> StoredRound | None:
        return next(reversed(self.all()), None)

    def get(self, number: int | None) -> StoredRound:
        """The round with this number; by default the latest."""
        rounds = self.all()
        if not rounds:
            raise AuditError("There are no findings yet.", remedy="run")
        for each in reversed(rounds):
            if number in (None, each.number):
                return each
        raise AuditError(f"There is no round {number}. The latest is round {rounds[-1].number}.")

    def add(
        self,
        number: int,
        result: RoundResult,
        revision: int,
        settings: Settings,
        scale: Scale,
        stage_seconds: dict[str, float],
    ) -> None:
        uid = f"{number}-{uuid.uuid4().hex[:12]}"
        with written_whole(self._folder / uid) as partial:
            result.save(partial)
        described = map(json.dumps, (settings.to_dict(), scale.to_dict(), stage_seconds))
        with self._database.writing() as connection:
            connection.execute("DELETE FROM rounds WHERE number = 0")
            connection.execute(
                "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?)",
                (number, time.time(), revision, uid, *described),
            )

    def digests(self, stored: StoredRound, n_rows: int) -> np.ndarray:
        """The content of each image as the round knew it; empty where it did not."""
        try:
            return self.result(stored, n_rows, stored.scale).digests
        except AuditError:  # A damaged round must not stand in the way of the next.
            return np.zeros(n_rows, "S1")

    def last_backbones(self) -> tuple[Backbone, ...] | None:
        """Those of the latest round, if there is one and it can be read."""
        latest = self.latest()
        with suppress(*_DAMAGED):
            return RoundResult.load(latest.folder).backbones if latest else None
        return None

    def sweep(self) -> None:
        """Delete folders that never became a round, and provisional findings that have been replaced."""
        listed = {each.folder for each in self.all()}
        for folder in set(self._folder.glob("*")) - listed:
            remove(folder)

    def _stored(
        self, number: int, finished: float, revision: int, uid: str, settings: str, scale: str, stages: str
    ) -> StoredRound:
        stage_seconds = json.loads(stages)
        return StoredRound(
            number,
            datetime.fromtimestamp(finished, UTC),
            sum(stage_seconds.values()),
            revision,
            self._folder / Path(uid).name,
            Settings.from_dict(json.loads(settings)),
            Scale.from_dict(json.loads(scale)),
            tuple(stage_seconds.items()),
        )

    def _load(self, stored: StoredRound, n_rows: int, scale: Scale) -> RoundResult:
        """A round's result for today's rows and scale, which may have grown since."""
        try:
            result = RoundResult.load(stored.folder)
        except _DAMAGED as error:
            raise AuditError(
                f"Round {stored.number} can't be read from {stored.folder}: {error}. "
                "Your decisions are safe.",
                remedy="run",
            ) from error
        if n_rows != len(result.centre):
            rows = np.arange(n_rows)
            result = result.take(np.where(rows < len(result.centre), rows, -1))
        return _on_scale(result, stored.scale, scale)


def _on_scale(result: RoundResult, then: Scale, now: Scale) -> RoundResult:
    """A number keeps its value whatever the file holds, but a word moves when the order changes."""
    if not (then.words or now.words) or (then.words, then.codes) == (now.words, now.codes):
        return result
    codes_now = dict(zip(now.words, now.codes, strict=False))
    pairs = [
        (code, codes_now[word])
        for word, code in zip(then.words, then.codes, strict=False)
        if word in codes_now
    ]
    if len(pairs) < 2:
        raise AuditError("The labels are on another scale now, which has no findings yet.", remedy="run")
    old_codes, new_codes = zip(*pairs, strict=True)

    def moved(values: np.ndarray) -> np.ndarray:
        return np.interp(values, old_codes, new_codes)

    return replace(
        result,
        centre=moved(result.centre),
        sources=moved(result.sources),
        sol_refined=moved(result.sol_refined),
        sol_nearest=moved(result.sol_nearest),
        centroid_values=moved(result.centroid_values),
    )
