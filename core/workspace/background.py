"""Jobs in a process of their own, which outlives the app that started it. This file is also that process."""

import json
import os
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

from platformdirs import user_cache_path

from core.errors import AuditError
from core.files import cannot_write
from core.workspace.jobs import Cancelled, JobSlot

_CLAIMED = "claimed"
_MAP_NICENESS = 10
_RETRY_AFTER = timedelta(minutes=2)


def start(slot: JobSlot, settings_json: str = "") -> None:
    """Return once the new process holds the job, so that a second start is refused from then on."""
    # -P keeps the working directory, which may hold another package named core, off the import path.
    command = [sys.executable, "-P", "-m", __name__, str(slot.workspace), slot.kind, settings_json]
    try:
        slot.output_file.parent.mkdir(exist_ok=True)
        with slot.output_file.open("ab") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=output,
                encoding="utf-8",
                start_new_session=True,
            )
    except OSError as error:
        raise cannot_write(slot.output_file, error) from error
    assert process.stdout is not None
    with process.stdout:
        answer = process.stdout.readline().strip()
    threading.Thread(target=process.wait, daemon=True).start()  # Reaps it.
    if answer != _CLAIMED:
        raise AuditError(answer or f"The {slot.kind} could not be started. See {slot.output_file}.")


def start_maps(slot: JobSlot) -> bool:
    """Have the missing maps drawn. False if they won't be, as on a read-only disk or just after a failure."""
    last = slot.status()
    if last is not None and last.state == "failed" and datetime.now(UTC) - last.started < _RETRY_AFTER:
        return False
    try:
        if last is None or not last.running:
            start(slot)
    except AuditError:
        return slot.is_running()  # Another tab may have been quicker.
    return True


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
        _answer(_CLAIMED)
        # Imported only now, so that the starter doesn't wait for them.
        from core.pipeline.settings import Settings
        from core.workspace.maps import draw_missing_maps
        from core.workspace.running import lead_round
        from core.workspace.store import Workspace

        workspace = Workspace(slot.workspace)
        if slot.kind == "round":
            settings = Settings.from_dict(json.loads(settings_json)) if settings_json else None
            lead_round(workspace, runner, settings, runner.report)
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
