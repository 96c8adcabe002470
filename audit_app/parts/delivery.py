"""Handing a file over, as a download or straight into a folder."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from audit_app import ui
from audit_app.parts.polling import rerun_when
from core import AuditError

NAME_LETTERS = 28


def deliver(write: Callable[[Path], Path], name: str, folder: Path, key: str, primary: bool) -> None:
    """A download, and a way to save straight into a folder. Either is written when it is asked for."""
    # A download is written outside any run of the page, so its failure waits here for the next.
    failures: list[str] = st.session_state.setdefault(f"failures_{key}", [])

    def contents() -> bytes:
        try:
            with TemporaryDirectory() as scratch:
                return write(Path(scratch) / name).read_bytes()
        except (AuditError, OSError) as error:
            failures.append(f"{name} could not be written. {error}")
            raise

    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            f"Download {ui.plain(_shortened(name))}",
            contents,
            name,
            type="primary" if primary else "secondary",
            icon=":material/download:",
            on_click="ignore",
            key=f"download_{key}",
        )
        saving = st.button("Save to the folder", icon=":material/save:", key=f"save_{key}")
    while failures:
        ui.show_error(failures.pop())
    rerun_when(lambda: bool(failures), every=2)
    if saving:
        try:
            with st.spinner("Writing…"):
                saved = write(_unused_name(folder / name))
            st.success(f"Saved as {ui.plain(saved)}", icon=":material/check:")
        except AuditError as error:
            ui.show_error(error)


def _shortened(name: str) -> str:
    """Exports differ at the ends of their names."""
    return name if len(name) <= NAME_LETTERS else f"{name[:7]}…{name[8 - NAME_LETTERS :]}"


def _unused_name(wanted: Path) -> Path:
    """So that saving again keeps the earlier file."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
    return next(path for path in numbered if not os.access(path, os.F_OK))
