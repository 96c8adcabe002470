"""What a page must say before its figures can be taken at face value."""

import streamlit as st

from core.workspace.snapshot import Snapshot


def caveats(snapshot: Snapshot) -> None:
    if snapshot.round.provisional:
        text = "These are first findings on a random part of the set. The rest follows when the round ends."
        st.info(text, icon=":material/hourglass_top:")
    if not snapshot.scores.informative:
        text = "The images hardly predict these labels, so nothing is flagged. They may still be wrong."
        st.warning(text, icon=":material/visibility_off:")
