"""Sending images out to Label Studio, and taking a file of labels back."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from audit_app import navigation, reviewer, ui
from audit_app.parts.delivery import deliver
from audit_app.parts.file_picker import path_field
from audit_app.wording import explained, field_title
from core import Audit, AuditError, Question, Snapshot, Source
from core.dataset.source import ANSWER_OPTIONS, LIST_OPTIONS, OPTIONS

WAYS = {False: "Decisions, which set the labels", True: "Ratings, which change none"}


@dataclass
class Attempt:
    """Questions and the result hold only for the file, the name and the way that they were `about`."""

    about: tuple[object, ...]
    questions: dict[str, Question] = field(default_factory=dict)
    said: str = ""
    batches: list[int] = field(default_factory=list)


def send_out(audit: Audit, snapshot: Snapshot, folder: Path) -> None:
    st.caption(
        "The next images of the queue, without their labels or suggestions. In a new Label Studio project, "
        "paste config.xml as the labelling set-up and import tasks.json."
    )
    if snapshot.on_embeddings:
        st.caption(
            "Without image files, a task points to the image's own name, which may give its label away."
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

    about = (audit.uid, source, _modified(source.labels), who, rate)
    attempt = st.session_state.get("taking_back")
    if attempt is None or attempt.about != about:
        attempt = st.session_state["taking_back"] = Attempt(about)
    source, annotator, confirm = _ask(attempt.questions, source)
    ready = source.labels is not None and not attempt.batches  # So that a double click counts once.
    if st.button("Take it back", icon=":material/move_to_inbox:", disabled=not ready) and ready:
        attempt.said = ""
        try:
            with st.spinner("Matching the images…"):
                taken = audit.take_back(
                    source, who=who, unnamed=reviewer.name(), rate=rate, annotator=annotator, confirm=confirm
                )
                attempt.said, attempt.batches = " ".join([taken.summary(), *taken.notes]), taken.batches
                attempt.questions = {}
            st.rerun()
        except AuditError as error:
            askable = {*ANSWER_OPTIONS, "annotator", "confirm"} - attempt.questions.keys()
            if isinstance(error, Question) and error.option in askable:
                attempt.questions[error.option] = error
                st.rerun()
            ui.show_error(explained(error, at_hand=OPTIONS))
    if attempt.said:
        _show_result(audit, attempt)


def _ask(questions: dict[str, Question], source: Source) -> tuple[Source, str | None, bool]:
    """The source with her answers, the annotator whom she means, and whether she confirms."""
    annotator, confirm = None, False
    for option, question in questions.items():
        st.warning(ui.plain(question.cause))
        if option == "confirm":
            confirm = st.checkbox("I mean it")
        elif option == "annotator":
            annotator = st.selectbox("Annotator", question.choices, None)
        elif option in LIST_OPTIONS:
            source = source.answer(
                option, st.text_input(field_title(option), placeholder="With commas between")
            )
        elif answer := st.selectbox(field_title(option), question.choices, None, accept_new_options=True):
            source = source.answer(option, answer)
    return source, annotator, confirm


def _show_result(audit: Audit, attempt: Attempt) -> None:
    if not attempt.batches:
        st.info(ui.plain(attempt.said))
        return
    st.success(ui.plain(attempt.said), icon=":material/check:")
    # Undo keeps away from the left, where the second click of a double click would land.
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        navigation.link("history", "See them in History")
        if st.button("Undo", icon=":material/undo:"):
            for batch in attempt.batches:
                audit.undo(batch=batch, who=reviewer.name())
            attempt.said, attempt.batches = "Undone. The file's answers no longer count.", []
            st.rerun()


def _modified(path: Path | None) -> float | None:
    return path.stat().st_mtime if path and os.access(path, os.F_OK) else None
