"""What a page must say before its figures can be taken at face value."""

import numpy as np
import streamlit as st

from audit_app import navigation
from audit_app.parts.words import counted
from core.analysis.map_selection import undecided_suspects
from core.review.bulk import USUAL_CONFIDENCE, plan_bulk
from core.snapshots.snapshot import Snapshot


def caveats(snapshot: Snapshot) -> None:
    if snapshot.round.provisional:
        text = "These are first findings on a random part of the set. The rest follows when the round ends."
        st.info(text, icon=":material/hourglass_top:")
    if not snapshot.scores.informative:
        text = "The images hardly predict these labels, so nothing is flagged. They may still be wrong."
        st.warning(text, icon=":material/visibility_off:")


def sure_suggestions(snapshot: Snapshot) -> None:
    """The queue puts doubt first, so the plainest errors are often still waiting when she wants to leave."""
    suspects = np.flatnonzero(undecided_suspects(snapshot.rows))
    if sure := len(plan_bulk(snapshot, suspects, "accept", confidence=USUAL_CONFIDENCE).audit_ids):
        offer = f"{counted(sure, 'suggestion')} at least {USUAL_CONFIDENCE:.0%} sure: accept in bulk"
        navigation.link("gallery", offer)
