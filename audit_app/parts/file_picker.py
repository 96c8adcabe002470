"""Choosing a file or a folder by clicking. The app runs on the user's own machine, so nothing is uploaded."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import streamlit as st

from audit_app import ui
from audit_app.parts.binding import bound
from audit_app.parts.words import counted

MOST_SCANNED = 20_000
MOST_SHOWN = 60
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_FOLDER = "picker_folder"


@dataclass(frozen=True)
class Contents:
    folders: list[str]
    files: list[str]
    """All but images."""
    images: int
    complete: bool


def path_field(
    label: str,
    key: str,
    files: bool = False,
    folders: bool = False,
    placeholder: str = "",
    start: Path | None = None,
    text: str = "",
    take: Callable[[str], object] | None = None,
) -> Path | None:
    """A path that is typed, pasted or browsed to. Browsing begins at its value, or else at `start`.

    It remembers what it was given, unless the caller does: then it shows `text`, and `take` gets each edit.
    """
    if take is None:
        paths = st.session_state.setdefault("paths", {})
        text, take = paths.get(key, ""), partial(paths.__setitem__, key)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        st.text_input(label, text, placeholder=placeholder, **bound(key, text, take))
        browsing = st.button("Browse", icon=":material/folder_open:", key=f"browse_{key}")
    path = typed_path(text)
    if browsing:
        begin = path or start or Path.cwd()
        st.session_state[_FOLDER] = next(each for each in (begin, *begin.parents) if os.path.isdir(each))  # noqa: PTH112

        def choose(chosen: Path) -> None:
            take(str(chosen))
            st.session_state["picked"] = True

        st.dialog(label, width="medium")(_browse)(files, folders, choose)
    return path


def typed_path(text: str) -> Path | None:
    """File managers put quotes round a copied path."""
    bare = text.strip().strip("\"'")
    return Path(os.path.expanduser(bare)).absolute() if bare else None  # noqa: PTH111 (an unknown ~name is left as it is)


def contents_of(folder: Path) -> Contents:
    with os.scandir(folder) as scan:
        entries = list(islice(scan, MOST_SCANNED))
    listable = (entry for entry in entries if entry.name.isprintable() and not entry.name.startswith("."))
    visible = sorted(listable, key=lambda entry: entry.name.casefold())
    others = [entry for entry in visible if not entry.name.lower().endswith(IMAGE_SUFFIXES)]
    return Contents(
        folders=[entry.name for entry in others if entry.is_dir()],
        files=[entry.name for entry in others if not entry.is_dir()],
        images=len(visible) - len(others),
        complete=len(entries) < MOST_SCANNED,
    )


def _browse(files: bool, folders: bool, choose: Callable[[Path], None]) -> None:
    if st.session_state.pop("picked", False):
        st.rerun()
    folder: Path = st.session_state[_FOLDER]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for label, icon, place in (("Up", "arrow_upward", folder.parent), ("Home", "home", Path.home())):
            st.button(
                label, icon=f":material/{icon}:", on_click=_enter, args=[place], disabled=place == folder
            )
        wanted = st.text_input(
            "Filter",
            placeholder="Filter by name",
            label_visibility="collapsed",
            key=f"filter/{folder}",
            live=True,
        )
    st.text(str(folder))
    try:
        contents = contents_of(folder)
    except OSError as error:
        ui.show_error(f"This folder can't be opened: {error.strerror}.")
        return
    entries = [
        *((name, "description", choose) for name in contents.files if files),
        *((name, "folder", _enter) for name in contents.folders),
    ]
    entries = [entry for entry in entries if wanted.casefold() in entry[0].casefold()]
    with st.container(height=300, gap=None):
        for name, icon, act in entries[:MOST_SHOWN]:
            place = folder / name
            label, glyph = ui.plain(name), f":material/{icon}:"
            st.button(label, icon=glyph, type="tertiary", key=f"entry/{place}", on_click=act, args=[place])
        if len(entries) > MOST_SHOWN:
            st.caption(f"And {len(entries) - MOST_SHOWN:,} more: filter by name to find them.")
        elif not entries:
            st.caption("Nothing to open here.")
    with st.container(horizontal=True, vertical_alignment="center"):
        at_least = "" if contents.complete else "At least "
        st.caption(f"{at_least}{counted(contents.images, 'image')} in this folder" if contents.images else "")
        if folders:
            st.button(
                "Use this folder", type="secondary" if files else "primary", on_click=choose, args=[folder]
            )


def _enter(folder: Path) -> None:
    st.session_state[_FOLDER] = folder
