"""The process in which a background job runs."""

import json
import os
import signal
import sys
from pathlib import Path

from platformdirs import user_cache_path

from core.errors import AuditError
from core.workspace.jobs.background import CLAIMED
from core.workspace.jobs.slot import Cancelled, JobSlot

_MAP_NICENESS = 10


def _answer(line: str) -> None:
    """Tell the starter how it went, then stop using the pipe: its other end is about to close."""
    sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))
    sys.stdout.flush()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def _die() -> None:
    """Stop at once, with any worker processes. Every write is all or nothing, so this is always safe."""
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _work(slot: JobSlot, settings_json: str) -> None:
    with slot.claim(on_cancel=_die) as runner:
        _answer(CLAIMED)
        # Imported only now, so that the starter doesn't wait for them.
        from core.maps import draw_missing_maps
        from core.run import lead_round, round_input
        from core.settings import Settings
        from core.workspace.workspace import Workspace

        workspace = Workspace(slot.workspace)
        if slot.kind == "round":
            settings = Settings.from_dict(json.loads(settings_json)) if settings_json else None
            lead_round(workspace, runner, settings, runner.report)
        elif slot.kind == "self-check":
            from core.self_check import self_check

            inputs = round_input(workspace, workspace.log.revision())
            runner.outcome = self_check(inputs, runner.report).summary()
        else:
            _prepare_for_umap()
            draw_missing_maps(workspace, runner.report)


def _prepare_for_umap() -> None:
    if hasattr(os, "nice"):
        os.nice(_MAP_NICENESS)
    # UMAP compiles for most of a minute, unless numba finds the last time's work.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("ordinal-audit", appauthor=False) / "numba"))


if __name__ == "__main__":
    folder, kind, settings_json = sys.argv[1:]
    try:
        _work(JobSlot(Path(folder), kind), settings_json)
    except Cancelled:
        pass
    except AuditError as error:
        _answer(str(error))
        sys.exit(1)
