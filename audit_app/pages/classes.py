"""Classes: how large, how wrong and how much trained on each is, and where its labels go."""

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
    ui.open_gallery(*view.given(clicked[1]))
if snapshot.round.settings.method == "sol":
    st.caption("This round trained SOL alone, which uses every image, so no class was thinned.")
else:
    st.caption(
        "The share wrong is an estimate. "
        "**Used for training** is the share of a class that CASSOR picked as easy to fit. "
        "It is not an error rate: it rises for classes that the model seldom predicts."
    )

left, right = st.columns(2, gap="medium")
with left:
    st.subheader(
        "Given against suggested", help="Grey cells stay in their class. Your own changes count too."
    )
    if clicked := chart(view.transitions(theme), "Given against suggested labels", "moves", clickable=True):
        ui.open_gallery(*view.moving(*clicked[1:]))
    if not view.any_leave_their_class:
        st.caption("No label leaves its class yet: a change is only suggested when it clearly helps.")
with right:
    st.subheader("Selection over training", help="Training starts on every image, and then begins to select.")
    chart(view.selection_history(theme), "Selection ratio of each class over training", "selection_history")
