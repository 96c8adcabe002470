"""The round that is running, followed live. All of its state is on disk, so a reload loses nothing."""

from datetime import UTC, datetime

import streamlit as st

from audit_app import navigation, ui
from audit_app.parts.words import clock
from audit_app.wording import explained
from core import Audit, AuditError
from core.evidence.forecast import duration


def round_progress(audit: Audit) -> None:
    """Progress, the time left and cancel. Redraws the page when findings arrive or the round ends."""
    _follow(audit, [each.number for each in audit.rounds()])


def last_failure(audit: Audit, just_now: bool = False) -> None:
    """Only a failure that was watched is an alarm: the cause of an older one may have been mended since."""
    job = audit.job()
    if job is None or job.state != "failed":
        return
    cause = explained(AuditError(job.error, job.option))
    if just_now:
        ui.show_error(f"The round failed. {cause}")
    else:
        st.caption(ui.plain(f"The round of {clock(job.started)} did not finish. At the time: {cause}"))


@st.fragment(run_every=1)
def _follow(audit: Audit, rounds_shown: list[int]) -> None:
    job = audit.job()
    if job is None or not job.running or [each.number for each in audit.rounds()] != rounds_shown:
        st.rerun()
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(f"Round {max(rounds_shown, default=0) + 1} is running", width="content")
            # Not at the right, where a second click on "Start the next round" would land.
            if st.button("Cancel", type="tertiary", icon=":material/close:"):
                with st.spinner("Stopping…"):
                    audit.cancel()
                st.rerun()
            st.space("stretch")
            if rounds_shown and st.button("Review meanwhile", type="primary", icon=":material/rate_review:"):
                navigation.go("review")
        count = f": {job.done:,} of {job.total:,}" if job.total > 1 else ""
        st.progress(min(job.done / max(job.total, 1), 1.0), ui.plain(f"{job.stage}{count}"))
        so_far = duration((datetime.now(UTC) - job.started).total_seconds())
        left = "" if job.seconds_left is None else f"**About {duration(job.seconds_left)} left.** "
        reassurance = "It goes on if you close this page."
        if rounds_shown == [0]:
            reassurance = "First findings from a fast look are ready, so you can begin to review."
        st.caption(f"{left}Running for {so_far}. {reassurance}")
