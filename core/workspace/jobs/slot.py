"""Long work on a workspace: one runner at a time, which any other process can watch and cancel.

A job is alive exactly while its lock is held. The system frees the lock however the runner dies, so no
process ids are kept, and a restarted server finds the job as it is.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import AuditError
from core.support.files import PATIENCE_S, cannot_write, is_there, patiently, written_whole
from core.workspace.records import Job, JobState

_POLL_S = 0.2
_PROGRESS_PATIENCE_S = 0.05
_WAIT_FOR_WATCHERS_S = 1.0  # A watcher holds a free lock for an instant, to learn that it is free.


class Busy(AuditError):
    """Another process is already running this job."""


class Cancelled(AuditError):
    """Someone asked the job to stop."""


class JobSlot:
    """The place of one kind of job in a workspace: its lock, its status and its request to cancel."""

    def __init__(self, workspace: Path, kind: str) -> None:
        self.workspace = workspace
        self.kind = kind
        self._lock_file, self._status_file, self._cancel_file, self.output_file = (
            workspace / "jobs" / f"{kind}.{suffix}" for suffix in ("lock", "json", "cancel", "log")
        )

    def status(self) -> Job | None:
        job = self._read()
        if job is None or not job.running:
            return job
        with suppress(Busy), self.locked(wait_s=0):
            job = self._read()  # It may have ended properly since the first look.
            if job is not None and job.running:
                message = "It stopped before it finished, perhaps for lack of memory. Nothing was lost."
                return replace(job, state="failed", seconds_left=None, error=f"{message} Start it again.")
        return job

    def is_running(self) -> bool:
        job = self.status()
        return job is not None and job.running

    def cancel(self, wait_s: float = 10.0) -> None:
        """Ask the runner to stop, and wait a while for it to do so."""
        if self.is_running():
            patiently(self._cancel_file.touch)
        deadline = time.monotonic() + wait_s
        while self.is_running() and time.monotonic() < deadline:
            time.sleep(_POLL_S / 4)

    @contextmanager
    def claim(self, on_cancel: Callable[[], None] | None = None) -> Iterator["Runner"]:
        """Be the job's one runner. Cancelling calls `on_cancel`, or else raises at the next report."""
        with self.locked():
            patiently(lambda: self._cancel_file.unlink(missing_ok=True))
            runner = Runner(self._write)
            ended = threading.Event()
            watcher = threading.Thread(target=self._watch, args=(runner, ended, on_cancel), daemon=True)
            watcher.start()
            try:
                yield runner
                runner.end("done")
            except (Cancelled, KeyboardInterrupt):
                runner.end("cancelled")
                raise
            except Exception as error:
                runner.end("failed", error if isinstance(error, AuditError) else AuditError(repr(error)))
                raise
            finally:
                ended.set()
                watcher.join()

    def _watch(self, runner: "Runner", ended: threading.Event, on_cancel: Callable[[], None] | None) -> None:
        while not ended.wait(_POLL_S):
            if is_there(self._cancel_file):
                runner.cancelled = True
                if on_cancel:
                    runner.end("cancelled")
                    on_cancel()

    @contextmanager
    def locked(self, wait_s: float = _WAIT_FOR_WATCHERS_S) -> Iterator[None]:
        lock = FileLock(self._lock_file)
        try:
            self._lock_file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=wait_s)
        except Timeout:
            raise Busy(
                f"The workspace {self.workspace} is busy: a {self.kind} is already running.", remedy="cancel"
            ) from None
        except OSError as error:
            raise cannot_write(self._lock_file, error) from error
        try:
            yield
        finally:
            lock.release()

    def _read(self) -> Job | None:
        try:
            fields = json.loads(patiently(self._status_file.read_bytes))
            return Job(**fields | {"started": datetime.fromisoformat(fields["started"])})
        except (FileNotFoundError, ValueError):
            return None

    def _write(self, job: Job, patience_s: float) -> None:
        with written_whole(self._status_file, durable=False, patience_s=patience_s) as partial:
            partial.write_text(json.dumps(asdict(job), default=datetime.isoformat), encoding="utf-8")


class Runner:
    """A running job's end of the slot. `report` is a `Progress`."""

    def __init__(self, publish: Callable[[Job, float], None]) -> None:
        self.cancelled = False
        self.outcome = ""
        self.clock = StageClock()
        self._publish = publish
        self._published_at = 0.0
        self._lock = threading.Lock()
        self._job = Job("running", datetime.now(UTC))
        publish(self._job, PATIENCE_S)

    def report(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled("Cancelled. Earlier rounds and all decisions are kept.")
        with self._lock:
            now = time.monotonic()
            seconds_left = self.clock.tick(stage, done, total, now)
            if stage != self._job.stage or now - self._published_at > _POLL_S:
                self._job = replace(
                    self._job, stage=stage, done=int(done), total=int(total), seconds_left=seconds_left
                )
                with suppress(AuditError):  # The work matters more than the news of it.
                    self._publish(self._job, _PROGRESS_PATIENCE_S)
                self._published_at = time.monotonic()

    def end(self, state: JobState, error: AuditError | None = None) -> None:
        # On a full disk the status can't be written; watchers then see a job that stopped unfinished.
        with self._lock, suppress(AuditError):
            self._job = replace(self._job, state=state, seconds_left=None, outcome=self.outcome)
            if error is not None:
                self._job = replace(self._job, error=error.cause, option=error.option)
            self._publish(self._job, PATIENCE_S)


class StageClock:
    """Times the stages of a job, and estimates the time left from their pace."""

    def __init__(self) -> None:
        self.expected: dict[str, float] = {}
        """Seconds per stage, in order, from the last time or from a forecast."""
        self.seconds: dict[str, float] = {}
        self._stage = ""
        self._last_tick: float | None = None
        self._pace_from = (0.0, 0)

    def tick(self, stage: str, done: int, total: int, now: float) -> float | None:
        """Note where the job is, and return the seconds left if there is anything to go by."""
        if self._last_tick is not None:
            self.seconds[self._stage] = self.seconds.get(self._stage, 0.0) + now - self._last_tick
        self._last_tick = now
        # The pace is taken from the first real step on: work found in the cache, or warm-up, says nothing.
        if stage != self._stage or self._pace_from[1] == 0 or done < self._pace_from[1]:
            self._stage, self._pace_from = stage, (now, done)
        since, done_then = self._pace_from
        if done > done_then:
            this_stage = (now - since) / (done - done_then) * (total - done)
        elif self.expected:
            this_stage = self.expected.get(stage, 0.0) * (1 - done / max(total, 1))
        else:
            return None
        reached = {stage, *self.seconds}
        to_come = takewhile(lambda name: name not in reached, reversed(self.expected))
        return this_stage + sum(self.expected[name] for name in to_come)
