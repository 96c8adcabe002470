"""What every page is made of: its header, users' text kept as text, errors and empty states."""

import re
import string
from typing import NoReturn

import streamlit as st
from numpy.typing import ArrayLike

from audit_app import address, navigation, workspaces
from audit_app.wording import explained
from core import Audit, AuditError, Snapshot
from core.review import remember
from core.views import DARK, LIGHT, Theme

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Streamlit finds addresses and :shortcodes: after it has undone escapes; a word joiner hides them.
_FOUND_AFTER_ESCAPES = re.compile(r":(?=//|[\w+/-]+:)|www(?=\.)|@", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Users' text, made safe for anything that renders Markdown. `st.text` and `st.dataframe` need none."""
    one_line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_AFTER_ESCAPES.sub(rf"\g<0>{_WORD_JOINER}", one_line))


def header(title: str, lead: str) -> None:
    """A page's title, and a line on what it is for. Both are Markdown."""
    with st.container(gap="xxsmall"):
        st.title(title, anchor=False)
        st.markdown(f":gray[{lead}]")


def tiles(*figures: tuple[str, str, str]) -> None:
    """A row of figures, each with its title, value and note."""
    for column, (title, value, note) in zip(st.columns(len(figures)), figures, strict=True):
        with column.container(border=True, gap=None, height="stretch"):
            st.metric(title, value)
            st.caption(note)


def show_error(error: AuditError | str) -> None:
    st.error(plain(explained(error) if isinstance(error, AuditError) else error), icon=":material/error:")


def empty_state(title: str, hint: str, icon: str = "inbox", page: str = "", action: str = "") -> NoReturn:
    """End the page by saying why it is empty, with a button labelled `action` that leads to `page`."""
    with st.container(border=True, horizontal_alignment="center", gap="xsmall"):
        st.space("medium")
        st.title(f":gray[:material/{icon}:]", anchor=False, text_alignment="center")
        st.subheader(title, anchor=False, text_alignment="center")
        st.markdown(f":gray[{hint}]", text_alignment="center", width=560)
        if page and st.button(action, type="primary"):
            navigation.go(page)
        st.space("medium")
    st.stop()


def require_audit() -> Audit:
    """The current workspace; without one, the page ends here."""
    audit = workspaces.current()
    if audit is None:
        hint = "Open the sample, or choose your own label file and images."
        empty_state("No data set is open", hint, "folder_open", "start", "Go to Start")
    return audit


def require_findings() -> tuple[Audit, Snapshot]:
    """The current workspace and its findings; without any, the page ends here."""
    audit = require_audit()
    hint = "This page fills in once the first round has looked at the images."
    try:
        if audit.rounds():
            return audit, audit.snapshot(wait=False)
    except AuditError as error:
        if error.remedy != "run":
            raise
        hint = f"{plain(error.cause)} This page fills in after the next round."
    empty_state("No findings yet", hint, "hourglass_top", "rounds", "See the round")


def theme() -> Theme:
    """The colours for figures, light or dark as the page is."""
    return DARK if st.context.theme.type == "dark" else LIGHT


def api_url(audit: Audit) -> str:
    """Where a component finds the workspace: an image is at `{api_url}/image/{audit_id}?size=256`."""
    return f"/api/{workspaces.token(audit)}"


def open_gallery(audit_ids: ArrayLike, title: str) -> NoReturn:
    """Show just these images in the gallery, under `title` (plain text). Not for a widget's callback."""
    # Streamlit writes the new query into this page's address first, which is where Back returns to.
    navigation.go(
        "gallery", address.page_state() | {"subset": remember(require_audit().uid, audit_ids, title)}
    )
