"""Raters: how well reviewers and voters agree, which labels are disputed, and where votes would help."""

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from audit_app.parts.listing import Line, Picture, listing
from audit_app.parts.words import counted
from core import Audit, Snapshot
from core.views import RaterView, ReviewerView

SHOWN, MOST_TO_COLLECT = 5, 500
KINDS = {
    "disputed": ("Disputed", "The raters disagree far more than usual. The remedy is more votes."),
    "wrong": ("Probably wrong", "The raters agree, but the image looks otherwise. The remedy is a review."),
}


def reviewers(snapshot: Snapshot) -> None:
    view, number = ReviewerView(snapshot), st.column_config.NumberColumn
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(ui.plain(view.sentences()), width="stretch")
        if len(differing := view.disagreements()) and st.button(
            f"Open the other {len(differing):,}", icon=":material/grid_view:"
        ):
            ui.open_gallery(differing, "Reviewers disagree")
    columns = {
        "reviewer": st.column_config.TextColumn("Reviewer", width="medium"),
        "opinions": number("Opinions", format="localized"),
        "bias": number("Bias", format="%+.2f", help="How far above the likely truth the opinions lie"),
        "noise": number("Scatter", format="%.2f", help="The usual distance from it, bias aside"),
        "shared": number("Shared images", format="localized", help="Those that another has judged too"),
        "within": number("Within tolerance", format="percent", help="Of the others' mean, on shared images"),
        "agreement": number("Agreement", format="%.2f", help="The correlation with the other reviewers"),
    }
    if snapshot.votes is not None:
        columns["with_voters"] = number("With the voters", format="%.2f", help="The correlation with them")
    table = view.table[list(columns)].round({"within": 2, "bias": 2})
    table["bias"] += 0.0  # Or a tiny one would show as -0.00.
    st.dataframe(table, column_config=columns, hide_index=True, placeholder="–")
    st.caption(
        "Reviewers see mostly doubtful images, so they may agree less than they would on all. "
        "Bias and scatter are estimates, and are rough until someone has given a few dozen opinions."
    )


def voters(audit: Audit, snapshot: Snapshot) -> None:
    votes = snapshot.votes
    assert votes is not None
    view, rows = RaterView(snapshot, votes), snapshot.rows
    if not votes.raters.empty:
        st.markdown(ui.plain(view.sentences()))
    for column, (kind, audit_ids) in zip(st.columns(2), view.disputed_or_wrong().items(), strict=True):
        title, meaning = KINDS[kind]
        with column.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.metric(title, f"{len(audit_ids):,}", width=130)
            st.caption(meaning)
            if st.button("Open", key=kind, disabled=not len(audit_ids)):
                ui.open_gallery(audit_ids, title)

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("How raters differ")
        if votes.raters.empty:
            st.info("The file doesn't say who voted, so every vote counts the same.")
        else:
            chart(view.figure(ui.theme()), "Each rater's bias and scatter", "raters")
            st.caption(
                f"{counted(len(votes.raters), 'rater')}; a larger dot has more votes. Bias is taken out of "
                "the consensus, and a rater who scatters more counts for less."
            )
    with right:
        st.subheader("Most in need of votes", help="Where one more vote would firm the label up most.")
        needy = view.most_in_need(min(MOST_TO_COLLECT, max(SHOWN, len(rows) // 10)))
        lines = [
            Line(
                title=f"{snapshot.scale.show(rows['value'][each])} ± {rows['label_sd'][each]:.2g}",
                detail=rows["path"][each],
                aside=counted(int(votes.images["votes"][each]), "vote"),
                pictures=[Picture.of(audit, each)],
            )
            for each in needy[:SHOWN].tolist()
        ]
        listing(lines, "needy")
        with st.container(horizontal=True):
            if st.button(f"Open the top {len(needy)}", icon=":material/grid_view:", disabled=not len(needy)):
                ui.open_gallery(needy, "Most in need of votes")
            st.download_button(
                "Download the list",
                lambda: audit.rows_csv(needy, snapshot).encode("utf-8-sig"),
                "need-votes.csv",
                icon=":material/download:",
                on_click="ignore",
            )

    if not votes.raters.empty:
        with st.expander("Every rater"):
            number = st.column_config.NumberColumn
            columns = {
                "rater": st.column_config.TextColumn("Rater"),
                "votes": number("Votes", format="localized"),
                "bias": number("Bias", format="%+.2f", help="How far above the others this rater votes"),
                "noise": number(
                    "Scatter", format="%.2f", help="The usual distance from the consensus, bias aside"
                ),
                "weight": number("Weight", format="%.2f", help="How much a vote counts; 1 is typical"),
                "agreement": number("Agreement", format="%.2f", help="The correlation with the other raters"),
            }
            st.dataframe(
                votes.raters.sort_values("bias")[list(columns)], column_config=columns, hide_index=True
            )


ui.header("Raters", "How the people behind the labels differ. The findings allow for each one's habits.")
audit, snapshot = ui.require_findings()
has_votes, has_reviewers = snapshot.votes is not None, len(snapshot.opinions) > 0
if not has_votes and not has_reviewers:
    hint = "This page fills in once someone has reviewed, or where the label file holds votes."
    ui.empty_state("No votes or reviews yet", hint, "group")
if has_reviewers:
    st.subheader("Reviewers")
    with st.spinner("Learning from the last decisions…"):
        snapshot = audit.snapshot()
    reviewers(snapshot)
if has_votes:
    if has_reviewers:
        st.subheader("Voters")
    voters(audit, snapshot)
