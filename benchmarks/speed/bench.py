"""What every section shares: the sizes, a stopwatch for commands, and the rows of the table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.speed import inputs
from core.audit import Audit


@dataclass(frozen=True)
class Row:
    what: str
    measured: str

    def __str__(self) -> str:
        return f"| {self.what} | {self.measured} |"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def timing(what: str, seconds: float) -> Row:
    return Row(what, duration(seconds))


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gigabytes: float
    output: str


def run_module(module: str, *arguments: object, environment: Mapping[str, str] | None = None) -> Run:
    """Time `python -m module` from its launch to its exit."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env={**os.environ, **(environment or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return Run(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output.read())


def command(*arguments: object, environment: Mapping[str, str] | None = None) -> Run:
    """Time `ordinal-audit`."""
    return run_module("core.cli", *arguments, environment=environment)


@dataclass(frozen=True)
class FirstRound:
    run: Run
    audit: Audit
    seconds_to_first_cards: float


def first_round(labels: Path, *options: object, environment: Mapping[str, str] | None = None) -> FirstRound:
    """Round 1 in a new workspace, so with a cold cache."""
    workspace = Path(tempfile.mkdtemp(dir=labels.parent)) / "workspace"
    columns = ("--path-column", "path", "--label-column", "label", "--tolerance", inputs.TOLERANCE)
    launched = time.time()
    run = command("run", labels, "-w", workspace, *columns, *options, environment=environment)
    # A round's folder takes its name once it is whole, and the fast look's stays until the next round.
    first_cards = min(folder.stat().st_ctime for folder in (workspace / "rounds").iterdir())
    return FirstRound(run, Audit.open(workspace), first_cards - launched)


@dataclass(frozen=True)
class Bench:
    """The sizes of one run, and the costly results that several sections use."""

    data: Path
    scratch: Path
    peer_images: int
    photos: int
    images: int
    rows: int

    @cached_property
    def peer_labels(self) -> Path:
        return inputs.write_labels(inputs.faces(self.data, self.peer_images), self.scratch / "peer")

    @cached_property
    def on_images(self) -> FirstRound:
        return first_round(inputs.write_labels(inputs.faces(self.data, self.images), self.scratch / "images"))

    @cached_property
    def on_a_tenth_of_the_rows(self) -> FirstRound:
        return self._on_vectors(self.rows // 10)

    @cached_property
    def on_all_rows(self) -> FirstRound:
        return self._on_vectors(self.rows)

    def _on_vectors(self, rows: int) -> FirstRound:
        labels, vectors = inputs.write_vectors(rows, self.scratch / f"vectors-{rows}")
        return first_round(labels, "--embeddings", vectors)
