"""Many images at a time: the whole data set, or those chosen on another page."""

import streamlit as st

from audit_app import ui
from audit_app.components import panels
from audit_app.parts.notices import caveats
from core import AuditError

audit, snapshot = ui.require_findings()
caveats(snapshot)
try:
    panels.gallery(audit, st.query_params.get("subset"))
except AuditError:
    hint = "It was made before the app last started, or in another workspace. Every decision is saved."
    ui.empty_state("This choice of images has expired", hint, "history", "gallery", "Show the whole gallery")
