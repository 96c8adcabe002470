"""Duplicates: copies whose labels disagree, and copies on both sides of a train/test split."""

import streamlit as st

from audit_app import address, reviewer, ui
from audit_app.parts.copies import copy_line
from audit_app.parts.listing import listing, page_of, pager
from audit_app.parts.words import counted
from core import AuditError
from core.review import Duplicates

SETS_A_PAGE = 10
VIEWS = {"disagree": "Labels disagree", "crosses": "Across the split", "all": "All copies"}

ui.header("Duplicates", "Copies of one image need one label, and belong on one side of a split.")
audit, snapshot = ui.require_findings()
duplicates, who = Duplicates.of(audit), reviewer.name()
sets = duplicates.sets(snapshot)
if sets.empty:
    ui.empty_state("No copies", "No image was found twice.", "filter_none")

views = {"disagree": sets[sets["disagree"]], "crosses": sets[sets["crosses"]], "all": sets}
if not snapshot.source.split_column:
    del views["crosses"]
address.keep_choice("view", views, next(name for name, shown in views.items() if len(shown)))
with st.container(horizontal=True, vertical_alignment="center"):
    view = st.segmented_control(
        "Show",
        list(views),
        required=True,
        format_func=VIEWS.__getitem__,
        label_visibility="collapsed",
        key="view",
    )
    assert view is not None
    shown = views[view]
    waiting = (shown["still_disagree"] | shown["still_crosses"]).sum()
    st.caption(f"{counted(len(shown), 'set')}, {waiting:,} to settle", width="content")
    st.space("stretch")
    if st.button("Open in the gallery", icon=":material/grid_view:", disabled=shown.empty):
        ui.open_gallery(duplicates.audit_ids(snapshot, shown), f"Copies: {VIEWS[view].lower()}")

on_page = shown.iloc[page_of(len(shown), SETS_A_PAGE, f"copies/{view}")]
lines = [copy_line(audit, duplicates.describe(snapshot, copy_set, who)) for _, copy_set in on_page.iterrows()]
if lines and (action := listing(lines, "copy sets", pixels=92)):
    try:
        match action:
            case {"open": first}:
                ui.open_gallery(duplicates.members(first), "Copies of one image")
            case {"undo": batch}:
                duplicates.undo(batch, who)
            case {"first": first, "state": state, "label": value}:
                duplicates.use_label(first, state, float(value), who)
            case {"first": first, "state": state, "split": split}:
                duplicates.keep_in(first, state, split, who)
    except AuditError as error:
        st.toast(ui.plain(error), icon=":material/error:", duration="long")
    else:
        st.rerun()
pager(len(shown), SETS_A_PAGE, f"copies/{view}")
