"""Groups compared: whether one group is labelled higher or lower, or flagged or moved more than the rest."""

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from audit_app.parts.groups import column_choice, say_outcome
from audit_app.parts.notices import caveats
from core.views import GroupView

ui.header("Groups compared", "Labels and models can both be biased. See whether a group stands apart.")
audit, snapshot = ui.require_findings()
if not GroupView.columns(snapshot):
    hint = "Add a column such as gender, site or camera to your label file. Your decisions are kept."
    ui.empty_state("The label file has no other column", hint, "balance")
caveats(snapshot)

view = GroupView(snapshot, column_choice(snapshot, "Compare by", required=True) or "")
say_outcome(view.outcome)
figure = view.figure(ui.theme())
if clicked := chart(figure, "Shift, flag rate and moves by group", "groups", clickable=True):
    trace, group = clicked
    ui.open_gallery(*view.images(group, figure.data[trace].name))
st.caption("Click a dot or a bar to open its images. Red marks a clear difference.", help=view.method)

with st.expander("The numbers"):
    number = st.column_config.NumberColumn
    labels = {
        "group": st.column_config.TextColumn("Group"),
        "images": number("Images", format="localized"),
        "shift": number("Shift", format="%+.2f"),
        "shift_low": number("From", format="%+.2f"),
        "shift_high": number("To", format="%+.2f"),
        "flag_rate": number(
            "Flagged", format="percent", help="Labels corrected by the tolerance or more count too"
        ),
        "expected_rate": number("Others at similar labels", format="percent"),
        "rate_p": number("p, rate", format="%.3f"),
        "raised": number("Moved up"),
        "lowered": number("Moved down"),
        "mean_move": number("Mean move", format="%+.2f"),
        "direction_p": number("p, direction", format="%.3f"),
    }
    st.dataframe(view.table[list(labels)], column_config=labels, hide_index=True)
