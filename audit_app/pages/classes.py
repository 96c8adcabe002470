"""Classes: how large, how wrong and how much trained on each is, and where its labels go."""

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from audit_app.parts.notices import caveats
from core.analysis.classes import Classes, class_table, given_class, transition_cells, transition_counts
from core.figures.classes import class_bars, selection_history, transition_map

ui.header("Classes", "Each given label, or band of labels. Click a bar or a cell to open its images.")
audit, snapshot = ui.require_findings()
caveats(snapshot)
rows, ratios = snapshot.rows, snapshot.result.selection_ratios
classes = Classes.of(snapshot.scale, snapshot.result.band_edges)

bars = class_bars(class_table(rows, classes, ratios), ui.theme())
if clicked := chart(bars, "Size, share wrong and selection ratio by class", "class_bars", clickable=True):
    chosen = clicked[1]
    ui.open_gallery(np.flatnonzero(given_class(rows, classes) == chosen), f"Given {classes.names[chosen]}")
if snapshot.round.settings.method == "sol":
    st.caption("This round trained SOL alone, which uses every image, so no class was thinned.")
else:
    st.caption(
        "The **selection ratio** is the share of a class that CASSOR, the method that picks easy-to-fit "
        "images, trained on. It is not an error rate: it rises for classes that the model seldom predicts."
    )

left, right = st.columns(2, gap="medium")
with left:
    st.subheader(
        "Given against suggested", help="Grey cells stay in their class. Your own changes count too."
    )
    counts = transition_counts(rows, classes)
    cells = transition_map(counts, classes.names, ui.theme())
    if clicked := chart(cells, "Given against suggested labels", "transitions", clickable=True):
        _, given, suggested = clicked
        members = np.flatnonzero(transition_cells(rows, classes) == given * len(classes.names) + suggested)
        ui.open_gallery(members, f"Given {classes.names[given]}, suggested {classes.names[suggested]}")
    if counts.trace() == counts.sum():
        st.caption("No label leaves its class yet: a change is only suggested when it clearly helps.")
with right:
    st.subheader("Selection over training", help="Training starts on every image, and then begins to select.")
    history = selection_history(ratios[:, classes.bands], classes.names, ui.theme())
    chart(history, "Selection ratio of each class over training", "selection_history")
