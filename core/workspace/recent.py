"""The user's own folder: her recent workspaces, and the default place for new ones."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from core.errors import AuditError
from core.support.files import is_there, patiently, written_whole
from core.workspace.records import RecentWorkspace
from core.workspace.store.database import FILE_NAME
from core.workspace.workspace import Workspace

_KEPT = 20


def home() -> Path:
    named = os.environ.get("ORDINAL_AUDIT_HOME")
    return Path(named).absolute() if named else user_data_path("ordinal-audit", appauthor=False)


def unused_folder(name: str) -> Path:
    """Where to put a new workspace when the user doesn't care."""
    stem = re.sub(r"\W+", "-", name).strip("-")[:60] or "audit"
    candidates = (home() / "workspaces" / (stem if n == 1 else f"{stem}-{n}") for n in count(1))
    return next(folder for folder in candidates if not folder.exists())


def recent_workspaces() -> list[RecentWorkspace]:
    """The workspaces that still exist, last opened first."""
    try:
        listed = [
            RecentWorkspace(Path(folder), name, datetime.fromisoformat(opened))
            for folder, name, opened in json.loads(patiently((home() / "recent.json").read_bytes))
        ]
    except (OSError, ValueError, TypeError):
        return []
    return [recent for recent in listed if is_there(recent.folder / FILE_NAME)]


def workspaces_of(labels: Path) -> list[RecentWorkspace]:
    """The recent workspaces that audit this label file or folder."""

    def audits_it(recent: RecentWorkspace) -> bool:
        try:
            own = Workspace(recent.folder).origin().source.labels
            return own is not None and own.samefile(labels.expanduser())
        except (AuditError, OSError):
            return False

    return list(filter(audits_it, recent_workspaces()))


def unused_name(name: str) -> str:
    """`name`, numbered if a recent workspace has it."""
    taken = {recent.name for recent in recent_workspaces()}
    return next(each for n in count(1) if (each := name if n == 1 else f"{name} ({n})") not in taken)


def remember(folder: Path, name: str) -> None:
    _save([RecentWorkspace(folder, name, datetime.now(UTC)), *_others(folder)][:_KEPT])


def forget(folder: Path) -> None:
    """Take a workspace off the list. Nothing is deleted."""
    _save(_others(folder))


def _others(folder: Path) -> list[RecentWorkspace]:
    return [recent for recent in recent_workspaces() if recent.folder != folder]


def _save(listed: list[RecentWorkspace]) -> None:
    text = json.dumps([[str(recent.folder), recent.name, recent.opened.isoformat()] for recent in listed])
    # The list is a convenience: a home folder that can't be written must not stop an audit.
    with suppress(AuditError, OSError), written_whole(home() / "recent.json", durable=False) as partial:
        partial.write_text(text, encoding="utf-8")
