"""The one next step, and the button that takes it."""

import streamlit as st

from audit_app import navigation, ui
from core import Audit, Snapshot

# The advice's step -> its title, its button, and the page that it leads to.
STEPS = {
    "review": ("Review the suspects", "Review", "review"),
    "check": ("Make some random checks", "Review", "review"),
    "retrain": ("Train on your decisions", "Start the next round", "rounds"),
    "suggest": ("Take the suggestions", "See them", "suggestions"),
    "stop": ("Export the result", "Export", "export"),
}


def next_step(audit: Audit, snapshot: Snapshot) -> None:
    advice = snapshot.advice
    title, action, page = STEPS[advice.step]
    reason = advice.text.removeprefix(f"{title}: ")
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xxsmall"):
            st.subheader(f":gray[Next:] {title}")
            st.markdown(ui.plain(reason[0].upper() + reason[1:]))
        if st.button(action, type="primary", icon=":material/arrow_forward:", icon_position="right"):
            if advice.step == "retrain":
                audit.start_round()
            navigation.go(page)
