"""Which workspace a tab is on, and the open workspaces that all tabs and routes share.

A tab keeps its workspace. A new or reloaded tab gets the one opened last, or the one named at launch.
"""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import streamlit as st

from audit_app.server import WORKSPACE_VARIABLE
from core.audit import Audit
from core.errors import AuditError
from core.workspace.workspace import Workspace

_open: dict[Path, Audit] = {}
_opening = threading.Lock()
_last_chosen: Path | None = None


def current() -> Audit | None:
    """This tab's workspace, or None before any was made. Raises AuditError if it can't be opened."""
    global _last_chosen
    _last_chosen = _last_chosen or named_at_launch() or _most_recent()
    folder = st.session_state.get("workspace") or _last_chosen
    if folder is None:
        return None
    st.session_state["workspace"] = folder
    return _shared(folder)


def switch_to(audit: Audit) -> None:
    """Make `audit` the workspace of this tab, and of tabs opened or reloaded from now on."""
    global _last_chosen
    st.session_state["workspace"] = _last_chosen = audit.folder
    with _opening:
        _open[_last_chosen] = audit


def follow_link() -> None:
    """An address that ends in `?workspace=TOKEN` opens that workspace, if it is a recent one."""
    wanted = st.query_params.pop("workspace", None)
    if wanted and (audit := by_token(wanted)):
        switch_to(audit)


def named_at_launch() -> Path | None:
    name = os.environ.get(WORKSPACE_VARIABLE)
    return Path(name).expanduser().resolve() if name else None


def token(audit: Audit) -> str:
    """Names a workspace in URLs. A copy, or a new workspace made in the same folder, gets another name."""
    return f"{_folder_token(audit.folder)}-{audit.uid}"


def by_token(wanted: str) -> Audit | None:
    """The workspace that a page was showing, even if the server has restarted since."""
    for folder in _known_folders():
        if wanted.startswith(_folder_token(folder)):
            with suppress(AuditError):
                audit = _shared(folder)
                return audit if token(audit) == wanted else None
    return None


def _known_folders() -> Iterator[Path]:
    yield from filter(None, [*_open, named_at_launch()])
    yield from (recent.folder for recent in Audit.recent())


def _folder_token(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]


def _most_recent() -> Path | None:
    return next((recent.folder for recent in Audit.recent()), None)


def _shared(folder: Path) -> Audit:
    uid = Workspace(folder).uid  # The folder may have been deleted and made anew while the app ran.
    with _opening:
        if folder not in _open or _open[folder].uid != uid:
            _open[folder] = Audit.open(folder)
        return _open[folder]
