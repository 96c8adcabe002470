"""Overview: where the review stands, and the one next step."""

import streamlit as st

from audit_app import navigation, ui
from audit_app.parts.charts import chart
from audit_app.parts.files_changed import conflicts, file_problems
from audit_app.parts.next_step import next_step
from audit_app.parts.notices import new_rows, round_notes
from audit_app.parts.outcome import outcome
from audit_app.parts.polling import rerun_when
from audit_app.parts.round_progress import last_failure, round_progress
from audit_app.parts.self_check import self_check
from audit_app.parts.words import counted, tolerance_in_words
from core import Snapshot
from core.views import OverviewView


def figures(snapshot: Snapshot) -> None:
    overview, left = snapshot.overview, snapshot.scores.left
    hit_rate = f"{overview.recent_hits / overview.recent_reviews:.0%}" if overview.recent_reviews else "–"
    hits = f"{overview.recent_hits} of the last {counted(overview.recent_reviews, 'label')}"
    others = {"decided in bulk": overview.bulk, "excluded": overview.excluded, "unsure": overview.unsure}
    besides = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
    estimate = f"≈ {left.estimate:,.0f}", OverviewView(snapshot).left_interval()
    ui.tiles(
        ("Suspects waiting", f"{overview.suspects:,}", f"of {counted(overview.images, 'image')}"),
        ("Reviewed", f"{overview.reviewed:,}", f"{overview.reviewed / overview.images:.1%} of the set"),
        ("Labels changed", f"{overview.changed:,}", besides or "only ever by you"),
        ("Recent hit rate", hit_rate, hits if overview.recent_reviews else "after your first reviews"),
        ("Wrong labels left", *(estimate if left.known else ("–", "after some random checks"))),
    )


def what_was_learned(snapshot: Snapshot) -> None:
    scores, view = snapshot.scores, OverviewView(snapshot)
    st.subheader("How these labels go wrong", help="The noise model learns this anew from every decision.")
    if scores.informative:
        chart(view.noise_figure(ui.theme()), "Shares of exact, near and unrelated labels", "noise")
        st.markdown(ui.plain(view.noise_summary()))
    else:
        st.markdown(
            f"The model's estimates follow the labels with a correlation of only {scores.skill:.2f}, too "
            "little to tell a wrong label from its own mistake."
        )
    for sentence in view.reviewer_summaries():
        st.markdown(ui.plain(sentence))
    if not scores.left.outranked:
        st.caption(ui.plain(view.left_summary()))


def footer(snapshot: Snapshot) -> None:
    which = (
        "First findings, from a fast look" if snapshot.round.provisional else f"Round {snapshot.round.number}"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        labels = ui.plain(snapshot.scale.describe())
        st.caption(f"{which}, on labels {labels}. {tolerance_in_words(snapshot.dataset)}")
        if unsettled := OverviewView(snapshot).unsettled_copies():
            navigation.link("duplicates", f"{counted(unsettled, 'set')} of copies with different labels")
        if len((unusual := OverviewView(snapshot).unusual()).audit_ids):
            label = counted(len(unusual.audit_ids), "unusual image")
            if st.button(label, type="tertiary", icon=":material/image_search:"):
                ui.open_gallery(*unusual)
        if snapshot.overview.set_aside:
            navigation.link("set_aside", f"{counted(snapshot.overview.set_aside, 'row')} set aside")


ui.header("Overview", "Where the audit stands, and what to do next.")
audit, snapshot = ui.require_findings()
file_problems(audit)
job = audit.job()
if job and job.running:
    round_progress(audit)
else:
    last_failure(audit)
    new_rows(snapshot)
    next_step(audit, snapshot)
if snapshot.scores.left.outranked:
    st.warning(ui.plain(OverviewView(snapshot).left_summary()), icon=":material/rule:")
round_notes(snapshot)
conflicts(audit, snapshot)
# It takes a fit of its own, so it is drawn last, in a place that is kept for it.
outcome_place = st.container() if OverviewView(snapshot).outcome_comes_first() else None
figures(snapshot)

learned_column, check_column = st.columns([3, 2])
with learned_column.container(border=True, height="stretch", gap="xsmall"):
    what_was_learned(snapshot)
with check_column.container(border=True, height="stretch", gap="xsmall"):
    self_check(audit)
outcome_place = outcome_place or st.container()
footer(snapshot)
with outcome_place:
    if snapshot.scored_revision == snapshot.revision:
        outcome(snapshot)
if snapshot.scored_revision < snapshot.revision:
    rerun_when(lambda: audit.snapshot(wait=False).scored_revision > snapshot.scored_revision, every=0.5)
