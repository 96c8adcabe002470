"""Groups compared: whether the audit flags or moves one group's labels more than the others'."""

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from audit_app.parts.notices import caveats
from core.analysis.fairness import METHOD, columns_to_compare, compare_groups
from core.figures.groups import flag_rates, suggestion_directions

ui.header(
    "Groups compared", "Models of age and beauty are biased. See whether this audit treats groups alike."
)
audit, snapshot = ui.require_findings()
columns = columns_to_compare(snapshot.table, snapshot.source)
if not columns:
    hint = "Add a column such as gender, site or camera to your label file. Your decisions are kept."
    ui.empty_state("The label file has no other column", hint, "balance")
caveats(snapshot)

column = st.selectbox("Compare by", columns, format_func=lambda name: name or "(unnamed)", width=320)
comparison = compare_groups(snapshot.rows, snapshot.table[column])
table = comparison.table

if comparison.notes:
    st.warning("  \n".join(map(ui.plain, comparison.notes)), icon=":material/balance:")
elif len(table) == 1:
    st.info("Every image has the same value in this column, so there is nothing to compare.")
else:
    text = "No group is clearly treated differently. In a small group, a real gap could still go unseen."
    st.success(text, icon=":material/balance:")

left, right = st.columns(2, gap="medium")
with left:
    st.subheader("How often it is flagged", help="Labels that you have already corrected count as flagged.")
    rate_click = chart(flag_rates(table, ui.theme()), "Flag rate by group", "flag_rates", clickable=True)
with right:
    st.subheader("Which way its labels move", help="By suggestions, and by your own changes.")
    directions = suggestion_directions(table, ui.theme())
    direction_click = chart(directions, "Direction of suggestions by group", "directions", clickable=True)
st.caption(f"Click a bar to open its images. {METHOD}")

if clicked := rate_click or direction_click:
    trace, group = clicked
    kind, of_kind = "flagged", comparison.flagged
    if direction_click:
        kind, of_kind = ("moved up", comparison.shift > 0) if trace else ("moved down", comparison.shift < 0)
    members = np.flatnonzero((comparison.membership == group) & of_kind)
    ui.open_gallery(members, f"{column}: {table['group'][group]}, {kind}")

with st.expander("The numbers"):
    labels = {
        "group": st.column_config.TextColumn("Group"),
        "images": st.column_config.NumberColumn("Images", format="localized"),
        "flag_rate": st.column_config.NumberColumn("Flagged", format="percent"),
        "expected_rate": st.column_config.NumberColumn("Others at similar labels", format="percent"),
        "rate_p": st.column_config.NumberColumn("p, rate", format="%.3f"),
        "raised": st.column_config.NumberColumn("Moved up"),
        "lowered": st.column_config.NumberColumn("Moved down"),
        "mean_shift": st.column_config.NumberColumn("Mean move", format="%+.2f"),
        "direction_p": st.column_config.NumberColumn("p, direction", format="%.3f"),
    }
    st.dataframe(table[list(labels)], column_config=labels, hide_index=True)
