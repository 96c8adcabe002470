"""Rounds: training again on the decisions so far, and what each round changed."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

import pandas as pd
import streamlit as st

from audit_app import navigation, ui
from audit_app.parts.effort import choose_effort
from audit_app.parts.file_picker import path_field
from audit_app.parts.files_changed import file_problems
from audit_app.parts.next_step import STEPS
from audit_app.parts.notices import round_notes
from audit_app.parts.round_progress import last_failure, round_progress
from audit_app.parts.words import clock, counted
from core import Audit, AuditError
from core.evidence.forecast import duration
from core.settings import Effort
from core.views import OverviewView

CHANGES = {
    "newly flagged": "Probably right before, and now probably wrong.",
    "no longer flagged": "Probably wrong before, and now probably right.",
    "new suggestion": "The suggestion moved by the tolerance or more.",
}


def say_what_is_new(audit: Audit) -> tuple[Effort | None, bool]:
    """Returns the last round's effort, and whether another like it would have anything to add."""
    try:
        snapshot = audit.snapshot(wait=False)
    except AuditError as error:  # The remedy for a damaged round is the next one, so the page must go on.
        ui.show_error(error.cause)
        return None, True
    news = {
        "new decision": snapshot.overview.decisions_since_round,
        "new row": OverviewView(snapshot).not_yet_audited(),
    }
    taken_in = " and ".join(f"**{counted(count, noun)}**" for noun, count in news.items() if count)
    st.markdown(
        f"It will take in {taken_in}. You can go on reviewing meanwhile."
        if taken_in
        else "There are no new decisions or rows to learn from."
    )
    return cast(Effort, snapshot.result.effort), bool(taken_in)


def offer_next_round(audit: Audit, finished: int, failed: bool) -> None:
    number = finished + 1
    with st.container(border=True, gap="xsmall"):
        st.subheader(f"Round {number}")
        done, has_news = say_what_is_new(audit) if finished else (None, True)
        effort = choose_effort(audit.dataset(), audit.settings, done)
        settings = replace(audit.settings, effort=effort)
        if failed and not audit.source.embeddings:
            hint = settings.weights or "Only if the pretrained network can't be downloaded"
            if weights := path_field("Local weights file", "weights", files=True, placeholder=hint):
                settings = replace(settings, weights=str(weights))
        idle = not (has_news or failed) and settings == audit.settings
        with st.container(horizontal=True):
            if idle:
                title, _, page = STEPS[audit.snapshot(wait=False).advice.step]
                if st.button(f"Next: {title}", type="primary", icon=":material/arrow_forward:"):
                    navigation.go(page)
            label, icon = f"Start round {number}", ":material/play_arrow:"
            if st.button(label, type="secondary" if idle else "primary", icon=icon):
                audit.start_round(settings)
                st.session_state["watching_round"] = audit.uid
                st.rerun()


def show_changes(audit: Audit, number: int) -> None:
    changes = audit.changes()
    st.subheader(f"What round {number} changed", help="Among the images that have no decision yet.")
    for column, (change, meaning) in zip(st.columns(3), CHANGES.items(), strict=True):
        audit_ids = changes["audit_id"][changes["change"] == change]
        with column.container(border=True, gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.metric(change.capitalize(), f"{len(audit_ids):,}")
                if st.button("Open", key=change, disabled=audit_ids.empty):
                    ui.open_gallery(audit_ids, f"Round {number}: {change}")
            st.caption(meaning)


def list_rounds(audit: Audit) -> None:
    st.subheader("Finished rounds")
    table = [
        {
            "Round": str(each.number),
            "Finished": clock(each.finished),
            "Took": duration(each.seconds),
            "Effort": each.settings.chosen_effort.title(),
        }
        for each in reversed(audit.rounds())
        if not each.provisional
    ]
    st.table(pd.DataFrame(table), border="horizontal", hide_index=True)


ui.header("Rounds", "A round trains on the labels as they stand, and judges every image afresh.")
audit = ui.require_audit()
job = audit.job()
finished = [each for each in audit.rounds() if not each.provisional]
watched = st.session_state.pop("watching_round", None) == audit.uid

if job and job.running:
    st.session_state["watching_round"] = audit.uid
    round_progress(audit)
else:
    if job and job.state == "failed":
        last_failure(audit, just_now=watched or not finished)
    elif job and job.state == "cancelled":
        st.info("The round was cancelled. Decisions, earlier rounds and the images read so far are kept.")
    elif watched and len(finished) == 1:
        navigation.go("overview")
    elif watched:
        st.toast(f"Round {len(finished)} is ready.", icon=":material/check:")
    file_problems(audit)
    offer_next_round(audit, len(finished), failed=job is not None and job.state == "failed")

if len(finished) > 1:
    with suppress(AuditError):  # The round before may be the damaged one that the last replaced.
        show_changes(audit, finished[-1].number)
if finished:
    with suppress(AuditError):
        round_notes(audit.snapshot(wait=False))
    list_rounds(audit)
