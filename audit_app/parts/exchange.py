"""Sending images out to Label Studio, and taking a file of labels back."""

from pathlib import Path

import streamlit as st

from audit_app import navigation, reviewer, ui
from audit_app.parts.delivery import deliver
from audit_app.parts.file_picker import path_field
from audit_app.wording import explained, field_title
from core import Audit, AuditError, Question, Snapshot, Source
from core.dataset.source import ANSWER_OPTIONS, OPTIONS

WAYS = {False: "Decisions, which set the labels", True: "Ratings, which change none"}


def send_out(audit: Audit, snapshot: Snapshot, folder: Path) -> None:
    st.caption(
        "The next images of the queue, without their labels or suggestions. In a new Label Studio project, "
        "paste config.xml as the labelling set-up and import tasks.json."
    )
    with st.container(horizontal=True, wrap=False):
        most = max(snapshot.overview.images, 1)
        n = st.number_input("Images", 1, most, min(100, most))
        names = list(snapshot.splits.names)
        split = st.selectbox("Split", names, None, placeholder="Any") if names else None
    address = st.text_input(
        "Address of the images",
        placeholder="None: they travel inside the tasks" if not snapshot.on_embeddings else "",
        help="For many large images: where Label Studio will find the folder task-images. "
        "If embeddings stand in for the images, where it will find your own.",
    )

    def write(out: Path) -> Path:
        return audit.send_out(out, n, split, address.strip() or None).path

    deliver(write, "tasks.zip", folder, "tasks", primary=False)


def take_back(audit: Audit) -> None:
    st.caption("A Label Studio export, or any table of images and labels. It is saved whole or not at all.")
    source = Source(path_field("File of answers", "answers", files=True, folders=True))
    who_column, way_column = st.columns(2)
    who = who_column.text_input("Whose answers", placeholder="As the file says, or yours", max_chars=80)
    rate = way_column.radio("Save them as", list(WAYS), format_func=WAYS.__getitem__)

    # Questions and the result hold only for the file and the name that they were about.
    about, state = (audit.uid, source, who), st.session_state.get("taking_back")
    if state is None or state["about"] != about:
        state = st.session_state["taking_back"] = {"about": about, "questions": {}, "taken": ""}
    annotator, confirm = None, False
    for option, question in state["questions"].items():
        st.warning(ui.plain(question.cause))
        if option == "confirm":
            confirm = st.checkbox("They are meant")
        elif option == "annotator":
            annotator = st.selectbox("Annotator", question.choices, None)
        elif answer := st.selectbox(field_title(option), question.choices, None, accept_new_options=True):
            source = source.answer(option, answer)
    if st.button("Take it back", icon=":material/move_to_inbox:", disabled=source.labels is None):
        try:
            with st.spinner("Matching the images…"):
                taken = audit.take_back(
                    source, who=who, unnamed=reviewer.name(), rate=rate, annotator=annotator, confirm=confirm
                )
                state.update(taken=taken.summary(), questions={})
            st.rerun()
        except AuditError as error:
            state["taken"] = ""
            askable = {*ANSWER_OPTIONS, "annotator", "confirm"} - state["questions"].keys()
            if isinstance(error, Question) and error.option in askable:
                state["questions"][error.option] = error
                st.rerun()
            ui.show_error(explained(error, at_hand=OPTIONS))
    if state["taken"]:
        st.success(ui.plain(state["taken"]), icon=":material/check:")
        navigation.link("history", "See them in History")
