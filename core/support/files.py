"""Writing so that a crash or a full disk leaves either the old state or the new, never half of one.

Windows refuses to replace or delete a file that anyone has open or memory-mapped, and to open one that is
being replaced. A watcher, an indexer or a virus scanner lets go in an instant, so a refusal is waited out.
"""

import errno
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from core.errors import AuditError

Result = TypeVar("Result")

PARTIAL_SUFFIX = ".partial"
LOCKS_OPEN_FILES = sys.platform == "win32"
PATIENCE_S = 3.0
_RETRY_S = 0.005


@contextmanager
def written_whole(target: Path, durable: bool = True, patience_s: float = PATIENCE_S) -> Iterator[Path]:
    """Yield a path at which to write a file or make a folder, which then takes `target`'s name at once.

    Caches pass `durable=False`, which skips waiting for the disk.
    """
    # Without the target's name, which may already be near the limit of a path's length.
    partial = target.with_name(f".{uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if durable:
            for path in [*partial.rglob("*"), partial]:
                _flush(path)
        patiently(lambda: partial.replace(target), patience_s)
        if durable:
            _flush(target.parent)
    except OSError as error:
        raise cannot_write(target, error) from error
    finally:
        remove(partial)


def patiently(action: Callable[[], Result], patience_s: float = PATIENCE_S) -> Result:
    """Do something to a file that another program may have open for a moment."""
    deadline = time.monotonic() + patience_s
    while True:
        try:
            return action()
        except PermissionError:
            if not LOCKS_OPEN_FILES or time.monotonic() >= deadline:
                raise
        time.sleep(_RETRY_S)


def cannot_write(target: Path, error: OSError) -> AuditError:
    if LOCKS_OPEN_FILES and isinstance(error, PermissionError) and is_there(target):
        return AuditError(
            f"Could not write {target}: it is open in another program, or read-only. "
            "Nothing was lost. Close it there, then try again."
        )
    return AuditError(
        f"Could not write {target}: {error.strerror or error}. "
        "Nothing was lost. Free some space or check the folder's permissions, then try again."
    )


def is_there(path: Path) -> bool:
    """False too where there is no permission to look, or the drive has gone."""
    try:
        return path.exists()
    except OSError:
        return False


def remove(path: Path) -> None:
    """Delete a file or a folder that is no longer needed. One that is in use is left for next time."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows can't open a folder, and journals renames itself.
        return
    descriptor = patiently(lambda: os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR))
    try:
        _sync(descriptor)
    except OSError as error:  # Some network drives and shared folders can't flush a folder.
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.ENOTSUP)):
            raise
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Some network drives have only fsync.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
