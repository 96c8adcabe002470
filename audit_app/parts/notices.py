"""What a page must say before its figures can be taken at face value."""

import streamlit as st

from audit_app import navigation, ui
from audit_app.parts.words import counted
from core import Snapshot
from core.views import OverviewView


def caveats(snapshot: Snapshot) -> None:
    if snapshot.round.provisional:
        waiting = OverviewView(snapshot).not_yet_audited()
        part = f" at a random part of the set ({waiting:,} to go)" if waiting else ""
        text = f"These are first findings, from a fast look{part}. A finished round replaces them."
        st.info(text, icon=":material/hourglass_top:")
    if not snapshot.scores.informative:
        text = "The images hardly predict these labels, so nothing is flagged. They may still be wrong."
        st.warning(text, icon=":material/visibility_off:")
    if snapshot.scores.left.outranked:
        st.warning("Random checks disagree with the model, so it misses errors here.", icon=":material/rule:")
    new_rows(snapshot)


def round_notes(snapshot: Snapshot) -> None:
    """What the latest round had to do without, or found amiss with its evidence."""
    for note in snapshot.result.notes:
        st.warning(ui.plain(note), icon=":material/info:")


def new_rows(snapshot: Snapshot) -> None:
    if not snapshot.round.provisional and (waiting := OverviewView(snapshot).not_yet_audited()):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(f"The next round will audit {counted(waiting, 'new row')}.", icon=":material/add:")
            navigation.link("rounds")
