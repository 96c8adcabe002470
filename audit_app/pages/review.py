"""One image at a time, by keyboard."""

import streamlit as st

from audit_app import address, ui
from audit_app.components import panels

audit, snapshot = ui.require_findings()
address.keep_choice("split", snapshot.splits.names, None)
panels.review(audit, st.session_state["split"])
