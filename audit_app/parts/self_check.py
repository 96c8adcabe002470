"""The self-check: how many errors planted in a copy of the user's own labels are found."""

import streamlit as st

from audit_app import ui
from core import Audit


def self_check(audit: Audit) -> None:
    st.subheader("Can you trust the findings?")
    job = audit.self_check_job()
    if job is not None and job.running:
        _follow(audit)
        return
    if job is None or job.state == "cancelled":
        st.markdown(
            "The self-check plants errors in a copy of your labels, audits the copy, and counts how many it "
            "finds. It takes about as long as a later round, and changes nothing."
        )
    elif job.state == "failed":
        st.markdown(ui.plain(f"The last self-check did not finish. {job.error}"))
    else:
        st.markdown(ui.plain(job.outcome))
    label = "Run the self-check" if job is None or job.state == "cancelled" else "Check again"
    if st.button(label, icon=":material/fact_check:"):
        audit.start_self_check()
        st.rerun()


@st.fragment(run_every=1)
def _follow(audit: Audit) -> None:
    job = audit.self_check_job()
    if job is None or not job.running:
        st.rerun()
    st.progress(min(job.done / max(job.total, 1), 1.0), ui.plain(job.stage))
    if st.button("Cancel", key="cancel_self_check"):
        audit.cancel_self_check()
        st.rerun()
