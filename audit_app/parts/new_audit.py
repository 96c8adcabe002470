"""From a drafted source to a running audit: its question or its preview, the effort, and the button."""

from pathlib import Path

import streamlit as st

from audit_app.parts import draft
from audit_app.parts.effort import choose_effort
from core.audit import Audit
from core.dataset.dataset import Dataset
from core.dataset.source import Source
from core.errors import AuditError, Question
from core.settings import Settings


def preview_and_run() -> Audit | None:
    """The new audit, with its first round started, once the user has asked for it."""
    from audit_app.parts import preview  # Plotly stays off the way to the first page.

    dataset, answers_at_fault = None, False
    try:
        source = draft.drafted_source()
        dataset = draft.preview(source)
    except Question as question:
        draft.ask(question)
    except AuditError as error:
        _show(error)
        answers_at_fault = any(draft.answers().values())
    if dataset is None:
        draft.more_options(shown_already=(), expanded=answers_at_fault)
        return None
    preview.show_preview(dataset)
    created = _offer_run(source, dataset)
    preview.show_rows(dataset)
    draft.more_options(preview.SHOWN_OPTIONS)
    return created


def _offer_run(source: Source, dataset: Dataset) -> Audit | None:
    try:
        dataset.require_enough_images()
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container():
                effort = choose_effort(dataset)
            running = st.button("Run the audit", type="primary", icon=":material/play_arrow:")
        if not running:
            return None
        with st.spinner("Making the workspace…"):
            audit = Audit.from_source(source, draft.path("workspace") or usual_workspace(dataset.source))
            audit.start_round(Settings(effort=effort))
    except AuditError as error:
        _show(error)
        return None
    draft.leave_behind()
    return audit


def usual_workspace(source: Source) -> Path:
    """Named for the label file's folder too, since most label files are called labels.csv."""
    labels = source.labels
    return Audit.default_folder(f"{labels.parent.name}-{labels.stem}" if labels else "audit")


def _show(error: AuditError) -> None:
    st.error(draft.in_app_terms(error), icon=":material/error:")
