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
from core.support.files import written_whole
from core.workspace.records import RecentWorkspace
from core.workspace.store.database import FILE_NAME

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
            for folder, name, opened in json.loads((home() / "recent.json").read_bytes())
        ]
    except (OSError, ValueError, TypeError):
        return []
    return [recent for recent in listed if (recent.folder / FILE_NAME).is_file()]


def remember(folder: Path, name: str) -> None:
    others = [recent for recent in recent_workspaces() if recent.folder != folder]
    listed = [RecentWorkspace(folder, name, datetime.now(UTC)), *others][:_KEPT]
    text = json.dumps([[str(recent.folder), recent.name, recent.opened.isoformat()] for recent in listed])
    # The list is a convenience: a home folder that can't be written must not stop an audit.
    with suppress(AuditError, OSError), written_whole(home() / "recent.json", durable=False) as partial:
        partial.write_text(text, encoding="utf-8")
