"""Classes: how large and how wrong each is, what CASSOR leaves out of it, and where its labels go."""

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from audit_app.parts.notices import caveats
from core.views import ClassView

ui.header("Classes", "Each given label, or band of labels. Click a bar or a cell to open its images.")
audit, snapshot = ui.require_findings()
caveats(snapshot)
view, theme = ClassView(snapshot), ui.theme()

if clicked := chart(view.bars(theme), "Size, share wrong and use by class", "class_bars", clickable=True):
    ui.open_gallery(*view.of_bar(*clicked))
with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
    st.caption(view.dropped_reading() or "The share wrong is an estimate.")
    if view.dropped_reading() and st.button("Open those left out"):
        ui.open_gallery(*view.dropped())

left, right = st.columns(2, gap="medium")
with left:
    st.subheader(
        "Given against suggested", help="Grey cells stay in their class. Your own changes count too."
    )
    if clicked := chart(view.transitions(theme), "Given against suggested labels", "moves", clickable=True):
        ui.open_gallery(*view.moving(*clicked[1:]))
    if not view.any_leave_their_class:
        st.caption("No label leaves its class yet: a change is only suggested when it clearly helps.")
if view.cassor_ran:
    with right:
        st.subheader(
            "Selection over training",
            help="Training starts on every image, and then selects. "
            "It keeps more of the classes that the model seldom predicts, whatever their errors.",
        )
        chart(
            view.selection_history(theme), "Each class's selection ratio over training", "selection_history"
        )
