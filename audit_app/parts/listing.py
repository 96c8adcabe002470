"""Lists of images with a few words and buttons each, a page at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import streamlit as st

from audit_app import ui
from audit_app.components.mount import component
from core import Audit


@dataclass(frozen=True)
class Picture:
    url: str
    caption: str = ""
    note: str = ""

    @classmethod
    def of(cls, audit: Audit, audit_id: int, caption: str = "", note: str = "") -> "Picture":
        has_image = audit.image_path(audit_id) is not None
        return cls(f"{ui.api_url(audit)}/image/{audit_id}?size=256" if has_image else "", caption, note)


@dataclass(frozen=True)
class Action:
    label: str
    value: Any
    """JSON that says what to do in full, so that it holds even if the list has changed since it was drawn."""
    hint: str = ""


@dataclass(frozen=True)
class Line:
    """All of it is plain text."""

    title: str
    detail: str = ""
    aside: str = ""
    pictures: Sequence[Picture] = ()
    actions: Sequence[Action] = ()
    status: str = ""
    faded: bool = False


def listing(lines: Sequence[Line], key: str, pixels: int = 44) -> Any:
    """Show the lines. Returns the value of the action that was just clicked, or None."""
    data = {"lines": [asdict(line) for line in lines], "pixels": pixels}
    return component("listing")(data=data, key=key, on_action_change=lambda: None).action


def page_of(count: int, size: int, key: str) -> slice:
    """The part of a long list that `pager` is on."""
    if st.session_state.get(key, 1) > _pages(count, size):  # The list has shrunk.
        del st.session_state[key]
    page = st.session_state.get(key, 1)
    return slice((page - 1) * size, page * size)


def pager(count: int, size: int, key: str) -> None:
    if count > size:
        with st.container(horizontal_alignment="center"):
            st.pagination(_pages(count, size), key=key)


def _pages(count: int, size: int) -> int:
    return max(1, -(-count // size))
