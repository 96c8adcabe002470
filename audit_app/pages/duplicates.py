"""Duplicates: copies whose labels disagree, and copies on both sides of a train/test split."""

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.parts.copies import carry_out, copy_line
from audit_app.parts.listing import listing, page_of, pager
from audit_app.parts.words import counted
from core.analysis.copy_sets import copy_sets

SETS_A_PAGE = 10

ui.header(
    "Duplicates", "Exact and near copies of an image. Where their labels disagree, they can't all be right."
)
audit, snapshot = ui.require_findings()
copies, split_column = snapshot.result.copies, snapshot.source.split_column
sets = copy_sets(snapshot.rows, copies, snapshot.table[split_column] if split_column else None)
if sets.empty:
    ui.empty_state(
        "No copies", "No image appears twice, whether exactly, resized or re-encoded.", "filter_none"
    )

views = {
    "Labels disagree": sets[sets["disagree"]],
    "Across the split": sets[sets["crosses"]],
    "All copies": sets,
}
if not split_column:
    del views["Across the split"]
with st.container(horizontal=True, vertical_alignment="center"):
    view = st.segmented_control(
        "Show",
        list(views),
        default=next(name for name, shown in views.items() if len(shown)),
        required=True,
        format_func=lambda name: f"{name} ({len(views[name]):,})",
        label_visibility="collapsed",
    )
    shown = views[view]
    st.space("stretch")
    if st.button("Open in the gallery", icon=":material/grid_view:", disabled=shown.empty):
        ui.open_gallery(np.flatnonzero(np.isin(copies, shown.index)), f"Copies: {view.lower()}")

by_split = view == "Across the split"
if by_split:
    st.caption(
        f"A model tested on a copy of a training image looks better than it is. By the column "
        f"**{ui.plain(split_column)}**, {counted(shown['still_crosses'].sum(), 'set')} of copies still cross."
    )
else:
    st.caption(
        f"Widest disagreement first; {sets['still_disagree'].sum():,} still to settle. Copies are always "
        "judged by a model that saw none of them."
    )

on_page = shown.iloc[page_of(len(shown), SETS_A_PAGE, f"copies/{view}")]
lines = [copy_line(audit, snapshot, copy_set, by_split) for _, copy_set in on_page.iterrows()]
if lines and (action := listing(lines, "copies", pixels=104)):
    carry_out(action, audit, snapshot)
    st.rerun()
pager(len(shown), SETS_A_PAGE, f"copies/{view}")
