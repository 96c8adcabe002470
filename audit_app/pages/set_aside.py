"""Set aside: the rows that could not be audited, and why."""

import streamlit as st

from audit_app import ui
from audit_app.parts.problems import problem_table
from audit_app.parts.words import counted
from core.snapshots.snapshot import NOT_YET_AUDITED

ui.header("Set aside", "Rows that could not be audited. They stay in every export, unchanged.")
audit = ui.require_audit()
rows = audit.snapshot(wait=False).rows if audit.rounds() else audit.dataset().rows
aside = rows[(rows["problem"] != "") & (rows["position"] >= 0) & (rows["problem"] != NOT_YET_AUDITED)]
if aside.empty:
    hint = "A row with a missing or broken image, or with a label that can't be read, would be listed here."
    ui.empty_state("Nothing is set aside", hint, "task_alt")

st.markdown(
    f"**{counted(len(aside), 'row')}** of {(rows['position'] >= 0).sum():,}. Correct the label file or put "
    "the images in place, then run the next round: it takes them in, and your decisions are kept."
)
problem_table(aside, height=440)
if audit.rounds() and st.button("Label or exclude them in the gallery", icon=":material/grid_view:"):
    ui.open_gallery(aside.index, "Set aside")
