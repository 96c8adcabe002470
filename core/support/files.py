"""Writing so that a crash or a full disk leaves either the old state or the new, never half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import AuditError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def written_whole(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path at which to write a file or make a folder, which then takes `target`'s name at once.

    Caches pass `durable=False`, which skips waiting for the disk.
    """
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if durable:
            for path in [*partial.rglob("*"), partial]:
                _flush(path)
        partial.replace(target)
        if durable:
            _flush(target.parent)
    except OSError as error:
        raise cannot_write(target, error) from error
    finally:
        remove(partial)


def cannot_write(target: Path, error: OSError) -> AuditError:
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
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows can't open a folder, and journals renames itself.
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
