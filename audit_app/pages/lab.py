"""Lab: damage labels whose truth is known, and watch what each method makes of them."""

import streamlit as st

from audit_app import ui
from audit_app.parts import lab_controls, lab_views

ui.header("Lab", "Damage labels whose truth you know, and watch the methods cope. No audit is touched.")
lesson = lab_controls.current_lesson()
point = lab_controls.presets(lesson)
controls, stage = st.columns([1, 4.2], gap="medium")
with controls:
    lab_controls.choices(lesson)
with stage:
    lab_controls.view_switch(lesson)
    lab = lab_controls.start_race(lesson)
    if point:
        st.subheader(point, anchor=False)
    lab_views.show(lab, lesson)
    if lesson.view in ("embedding", "refined"):
        lab_controls.method_switch(lesson)
