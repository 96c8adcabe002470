"""The self-check: how many errors planted in a copy of the user's own labels are found."""

import streamlit as st

from audit_app import ui
from core.audit import Audit


def self_check(audit: Audit) -> None:
    key = f"self_check/{audit.uid}"
    st.subheader("Can you trust the findings?")
    body = st.empty()
    if st.button(
        "Check again" if key in st.session_state else "Run the self-check", icon=":material/fact_check:"
    ):
        body.progress(0.0, "Planting errors")

        def show(stage: str, done: int, total: int) -> None:
            body.progress(min(done / max(total, 1), 1.0), ui.plain(stage))

        st.session_state[key] = audit.self_check(show).summary()
    if key in st.session_state:
        body.markdown(ui.plain(st.session_state[key]))
    else:
        body.markdown(
            "The self-check plants errors in a copy of your labels, audits the copy, and counts how many "
            "it finds. Your labels and decisions are not touched."
        )
