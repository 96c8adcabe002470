"""Starting a job in a process of its own, which outlives the app that started it."""

import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

from core.errors import AuditError
from core.support.files import cannot_write
from core.workspace.jobs.slot import JobSlot

CLAIMED = "claimed"
_WORKER = "core.worker"
_RETRY_AFTER = timedelta(minutes=2)


def start(slot: JobSlot, settings_json: str = "") -> None:
    """Return once the new process holds the job, so that a second start is refused from then on."""
    # -P keeps the working directory, which may hold another package named core, off the import path.
    command = [sys.executable, "-P", "-m", _WORKER, str(slot.workspace), slot.kind, settings_json]
    try:
        slot.output_file.parent.mkdir(exist_ok=True)
        with slot.output_file.open("ab") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=output,
                encoding="utf-8",
                # Closing the starter's terminal must not end it: on Windows it gets a hidden one of its own.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise cannot_write(slot.output_file, error) from error
    assert process.stdout is not None
    with process.stdout:
        answer = process.stdout.readline().strip()
    threading.Thread(target=process.wait, daemon=True).start()  # Reaps it.
    if answer != CLAIMED:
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
