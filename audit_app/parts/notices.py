"""What a page must say before its figures can be taken at face value."""

import streamlit as st

from audit_app import ui
from core.workspace.snapshot import Snapshot

_NEWS = "news"


def caveats(snapshot: Snapshot) -> None:
    if snapshot.round.provisional:
        text = "These are first findings on a random part of the set. The rest follows when the round ends."
        st.info(text, icon=":material/hourglass_top:")
    if not snapshot.scores.informative:
        text = "The images hardly predict these labels, so nothing is flagged. They may still be wrong."
        st.warning(text, icon=":material/visibility_off:")


def rerun_saying(text: str) -> None:
    """Redraw the page after a change, with a brief confirmation. The page must call `show_news`."""
    st.session_state[_NEWS] = text
    st.rerun()


def show_news() -> None:
    if text := st.session_state.pop(_NEWS, None):
        st.toast(ui.plain(text), icon=":material/check:")
