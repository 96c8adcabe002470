"""Set aside: the rows that could not be audited, and why."""

import streamlit as st

from audit_app import ui
from audit_app.parts.set_aside import set_aside_table
from audit_app.parts.words import counted
from core.views import OverviewView

ui.header("Set aside", "Rows that could not be audited. They stay in every export, unchanged.")
audit = ui.require_audit()
dataset = audit.dataset()
in_file = dataset.rows["position"] >= 0
aside = (
    OverviewView(audit.snapshot(wait=False)).set_aside()
    if audit.rounds()
    else dataset.rows[in_file & ~dataset.usable]
)
if aside.empty:
    hint = "A row with a missing or broken image, or with a label that can't be read, would be listed here."
    ui.empty_state("Nothing is set aside", hint, "task_alt")

st.markdown(
    f"**{counted(len(aside), 'row')}** of {in_file.sum():,}. Correct the label file or put "
    "the images in place, then run the next round: it takes them in, and your decisions are kept."
)
set_aside_table(aside, height=440)
if audit.rounds() and st.button("Label or exclude them in the gallery", icon=":material/grid_view:"):
    ui.open_gallery(aside.index, "Set aside")
