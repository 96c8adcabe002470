"""Checking a new batch of labelled images with the audit's model."""

import streamlit as st

from audit_app import ui
from audit_app.parts.file_picker import path_field
from audit_app.wording import explained
from core import Audit, AuditError, Question, Snapshot, Source
from core.dataset.source import BATCH_OPTIONS, OPTIONS
from core.export import audit_csv

ROWS_SHOWN = 200


def new_batch(audit: Audit, snapshot: Snapshot) -> None:
    st.caption("Judge newly labelled images with this audit's model. Neither they nor the audit are changed.")
    labels_column, images_column, limit_column = st.columns([4, 4, 1])
    with labels_column:
        labels = path_field("New label file", "batch_labels", files=True, folders=True)
    with images_column:
        if snapshot.on_embeddings:
            source = Source(labels, embeddings=path_field("Its embeddings", "batch_vectors", files=True))
        else:
            usual = "Beside the label file"
            source = Source(labels, path_field("Its images", "batch_images", folders=True, placeholder=usual))
    limit = limit_column.text_input("Most wrong", "3%")

    # Answers and the result hold only for the files that they were about.
    state = st.session_state.get("batch")
    if state is None or state["about"] != (audit.uid, source):
        state = st.session_state["batch"] = {"about": (audit.uid, source), "questions": {}, "found": None}
    for option, question in state["questions"].items():
        if answer := st.selectbox(ui.plain(question.cause), question.choices, None, accept_new_options=True):
            source = source.answer(option, answer)
    if st.button("Check the batch", icon=":material/rule:", disabled=labels is None):
        state["found"] = None
        try:
            with st.spinner("Looking at the images…"):
                state["found"] = audit.check(source, max_wrong=limit)
        except AuditError as error:
            if isinstance(error, Question) and error.option in {*BATCH_OPTIONS} - {
                "images",
                *state["questions"],
            }:
                state["questions"][error.option] = error
                st.rerun()
            ui.show_error(explained(error, at_hand=OPTIONS))
    if found := state["found"]:
        (st.success if found.passed and not found.unlike else st.warning)(ui.plain(found.summary()))
        for note in found.notes:
            st.markdown(ui.plain(note))
        st.caption("The likeliest to be wrong come first.")
        worst = found.rows.sort_values("audit_p_wrong", ascending=False).head(ROWS_SHOWN)
        chance = st.column_config.NumberColumn(format="percent")
        st.dataframe(worst, hide_index=True, height=250, column_config={"audit_p_wrong": chance})
        st.download_button(
            "Download all rows",
            lambda: audit_csv(*found.as_text),
            "batch-checked.csv",
            icon=":material/download:",
            on_click="ignore",
        )
