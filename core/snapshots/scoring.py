"""Keeping a snapshot up to date. Scoring holds no lock that writing a decision needs."""

import threading
from contextlib import suppress
from dataclasses import replace

from core.errors import AuditError
from core.findings.scores import score
from core.snapshots.decided import Decided, applied
from core.snapshots.score_cache import ScoreCache
from core.snapshots.snapshot import Snapshot, scoring_inputs
from core.workspace.store.label_columns import was_current_column
from core.workspace.store.rounds import StoredRound
from core.workspace.workspace import Imported, Workspace

_PAST_ROUNDS_KEPT = 3


class Snapshots:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cache = ScoreCache(workspace.cache / "scores")
        self._scored: Snapshot | None = None
        self._ahead: Snapshot | None = None
        self._past: list[Snapshot] = []
        self._scoring = threading.Lock()
        self._rescorer = threading.Thread()

    def current(self, wait: bool) -> Snapshot:
        """The latest round with all decisions. Unless `wait`, scores may lag while a thread renews them."""
        imported, stored, revision = self._now()
        scored = self._scored
        comparable = scored is not None and scored.dataset is imported.dataset and scored.round == stored
        if scored is None or not comparable or (wait and scored.revision != revision):
            return self._rescore(to_disk=True)
        if scored.revision >= revision:
            return scored
        if not self._rescorer.is_alive():
            self._rescorer = threading.Thread(target=self._rescore_behind, daemon=True)
            self._rescorer.start()
        ahead = self._ahead
        if ahead is None or ahead.scores is not scored.scores or ahead.revision != revision:
            decided = applied(self._workspace.log.standing(revision), imported.dataset)
            ahead = self._ahead = replace(scored, _decided=decided, revision=revision)
        return ahead

    def as_it_appeared(self, stored: StoredRound) -> Snapshot:
        """A round with the decisions that it was trained on."""
        imported = self._workspace.imported()
        for past in self._past:
            if past.round == stored and past.dataset is imported.dataset:
                return past
        snapshot = self._build(imported, stored, stored.revision, to_disk=True)
        self._past = [snapshot, *self._past][:_PAST_ROUNDS_KEPT]
        return snapshot

    def at(self, revision: int, imported: Imported, decided: Decided) -> Snapshot:
        """The latest round with the decisions up to `revision`, which the caller has applied."""
        return self._build(imported, self._workspace.rounds.get(None), revision, True, decided)

    def _now(self) -> tuple[Imported, StoredRound, int]:
        # In this order, the table has every row that the round or a decision speaks of.
        stored, revision = self._workspace.rounds.get(None), self._workspace.log.revision()
        return self._workspace.imported(), stored, revision

    def _rescore_behind(self) -> None:
        with suppress(AuditError):  # The next call that waits meets the same error, and can show it.
            self._rescore(to_disk=False)

    def _rescore(self, to_disk: bool) -> Snapshot:
        with self._scoring:
            imported, stored, revision = self._now()
            last = self._scored
            if (
                last is None
                or last.dataset is not imported.dataset
                or (last.round, last.revision) != (stored, revision)
            ):
                last = self._scored = self._build(imported, stored, revision, to_disk)
            return last

    def _build(
        self,
        imported: Imported,
        stored: StoredRound,
        revision: int,
        to_disk: bool,
        decided: Decided | None = None,
    ) -> Snapshot:
        dataset, rows, source = imported.dataset, imported.dataset.rows, imported.origin.source
        with self._workspace.database.reading() as connection:
            if not was_current_column(connection, stored.finished.timestamp()):
                raise AuditError(f"Round {stored.number} was about another label column.", remedy="run")
        result = self._workspace.rounds.result(stored, len(rows), dataset.scale)
        decided = decided or applied(self._workspace.log.standing(revision), dataset)
        key = self._cache.key(f"{imported.version}|{stored.folder.name}|{source.labelled_by}", decided)
        scores = self._cache.get(key)
        if scores is None:
            scores = score(*scoring_inputs(dataset, result, decided), decided.reviews, dataset.scale)
            if to_disk:
                self._cache.put(key, scores)
        return Snapshot(dataset, imported.version, stored, result, decided, revision, scores, revision)
