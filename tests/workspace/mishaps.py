"""Work on a toy audit in a child process that is killed, or refused disk space, part of the way through.

It lives apart from the tests so that the children can import it without PyTorch.
"""

import itertools
import multiprocessing
import os
import sys
from types import SimpleNamespace

from core import Audit, AuditError, Decision
from core.evidence.result import RoundResult

REFUSED = 3
_SIGKILL = 9
KILLED = _SIGKILL if os.name == "nt" else -_SIGKILL
_STEPS = ("open", "os.rename", "os.mkdir", "os.remove", "sqlite3.connect")

processes = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
processes.set_forkserver_preload(
    ["pytest", "core.audit", "core.dataset.reader", "core.features.encode", "core.export"]
)


def attempt(work, toy, mishap, when):
    """The exit code of a process that does `work` and meets `mishap`."""
    child = processes.Process(target=_child, args=(work, toy, mishap, when))
    child.start()
    child.join()
    return child.exitcode


def _child(work, toy, mishap, when):
    ready = work(toy)
    mishap(toy, when)
    try:
        ready()
    except AuditError:
        os._exit(REFUSED)
    os._exit(0)


def killed_at_step(toy, step):
    """A run of reads is one step, since a kill at any of them leaves the same files."""
    steps, was_reading = itertools.count(), False

    def watch(event, arguments):
        nonlocal was_reading
        if event in _STEPS and toy.folder.as_posix() in str(arguments[0]).replace(os.sep, "/"):
            reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if not (reading and was_reading) and next(steps) == step:
                os.kill(os.getpid(), _SIGKILL)
            was_reading = reading

    sys.addaudithook(watch)


def no_room_past(toy, size):
    """As on a full disk, a write fails in the middle of a file."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def creation(toy):
    return toy.create


def next_round(toy):
    audit = Audit.open(toy.workspace)
    trained = RoundResult.load(audit.rounds()[0].folder)  # Training writes nothing, so this stands in.
    sys.modules["core.evidence.round"] = SimpleNamespace(compute_round=lambda *unused: trained)
    return audit.run


def following_an_edit(toy):
    audit = Audit.open(toy.workspace)
    return lambda: audit.relink(labels=toy.labels)


def export(toy):
    audit = Audit.open(toy.workspace)
    audit.snapshot()
    return lambda: audit.export(toy.folder / "out.csv")


def many_decisions(toy):
    audit = Audit.open(toy.workspace)
    return lambda: audit.decide([Decision(row % 200, "set", 9) for row in range(2000)])


def decide_forever(toy, receipts):
    audit = Audit.open(toy.workspace)
    while True:
        receipts.send(audit.decide([Decision(row, "set", 9) for row in range(100)]).revision)
