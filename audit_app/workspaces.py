"""Which workspace a tab is on, and the open workspaces that all tabs and routes share.

A tab's address names its workspace. One that names none gets the last opened, or the one named at launch.
"""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import streamlit as st

from audit_app import address
from audit_app.server import WORKSPACE_VARIABLE
from core import Audit, AuditError
from core.workspace.recent import forget
from core.workspace.workspace import Workspace

_open: dict[Path, Audit] = {}
_opening = threading.Lock()
_last_chosen: Path | None = None


def current() -> Audit | None:
    """This tab's workspace, or None before any was made. Raises AuditError if it can't be opened."""
    wanted = st.query_params.get(address.WORKSPACE)
    if wanted is None:
        folder = _last_chosen or named_at_launch() or next((each.folder for each in Audit.recent()), None)
        return opened(folder) if folder else None
    if audit := by_token(wanted):
        return audit
    raise AuditError("The audit in this address was moved, deleted or removed. Open one from Start.")


def put_in_address() -> None:
    """Name the workspace in an address that doesn't yet, and take the secret token out."""
    wanted = {name: text for name, text in st.query_params.items() if name != "token"}
    with suppress(AuditError):
        # The logo's link drops the query, and must not lead this tab to another workspace.
        if name := wanted.get(address.WORKSPACE) or st.session_state.get("workspace") or _usual_token():
            wanted[address.WORKSPACE] = st.session_state["workspace"] = name
    if "token" in st.query_params:
        st.query_params.from_dict(wanted)
    elif address.WORKSPACE in wanted.keys() - st.query_params.keys():
        st.query_params[address.WORKSPACE] = wanted[address.WORKSPACE]


def choose(audit: Audit) -> dict[str, str]:
    """Make `audit` the workspace of new tabs. Returns the query that takes this tab to it."""
    global _last_chosen
    _last_chosen = audit.folder
    return {address.WORKSPACE: token(opened(audit.folder))}


def remove_from_list(folder: Path) -> None:
    """Other tabs that are on the workspace stay on it until the app stops."""
    global _last_chosen
    forget(folder)
    if _last_chosen == folder:
        _last_chosen = None
    if st.query_params.get(address.WORKSPACE, "").startswith(_folder_token(folder)):
        del st.query_params[address.WORKSPACE], st.session_state["workspace"]


def opened(folder: Path) -> Audit:
    uid = Workspace(folder).uid  # The folder may have been deleted and made anew while the app ran.
    with _opening:
        if folder not in _open or _open[folder].uid != uid:
            _open[folder] = Audit.open(folder)
        return _open[folder]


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
                audit = opened(folder)
                return audit if token(audit) == wanted else None
    return None


def _usual_token() -> str | None:
    return token(audit) if (audit := current()) else None


def _known_folders() -> Iterator[Path]:
    yield from filter(None, [*_open, named_at_launch()])
    yield from (recent.folder for recent in Audit.recent())


def _folder_token(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
