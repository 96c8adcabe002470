"""From a draft to a running audit: its question or its preview, the effort, and the button."""

from pathlib import Path

import streamlit as st

from audit_app import ui
from audit_app.parts import fields, preview
from audit_app.parts.draft import Draft
from audit_app.parts.effort import choose_effort
from audit_app.parts.words import ago
from audit_app.wording import explained
from core import Audit, AuditError, Dataset, Settings, Source
from core.dataset.source import OPTIONS
from core.workspace.recent import workspaces_of


def preview_and_run(draft: Draft, labels: Path) -> Audit | None:
    """The audit to go on with, once the user has asked for one: a new one that is running, or an earlier."""
    with st.container():  # It keeps its place, so that More options stays open as the rest changes.
        earlier = workspaces_of(labels)
        for each in earlier:
            with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(
                    f"This file already has an audit, **{ui.plain(each.name)}**, opened {ago(each.opened)}. "
                    "Its Settings page changes the columns or the tolerance, and keeps your decisions."
                )
                if st.button("Open it", type="primary", key=f"earlier/{each.folder}"):
                    return Audit.open(each.folder)
        if dataset := fields.read_or_ask(draft):
            preview.show_preview(draft, dataset)
            if created := _offer_run(draft, dataset, again=bool(earlier)):
                return created
            preview.show_details(draft, dataset)
    fields.more_options(draft, preview.SHOWN_OPTIONS if dataset else (), with_workspace=True)
    return None


def _offer_run(draft: Draft, dataset: Dataset, again: bool) -> Audit | None:
    try:
        dataset.require_enough_images()
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap="xsmall"):
                effort = choose_effort(dataset, Settings())
            label, icon = "Run another audit" if again else "Run the audit", ":material/play_arrow:"
            running = st.button(label, type="secondary" if again else "primary", icon=icon)
        if not running:
            return None
        with st.spinner("Making the workspace…"):
            folder = draft.path("workspace") or usual_workspace(dataset.source)
            audit = Audit.from_source(draft.source(), folder)
            audit.start_round(Settings(effort=effort))
    except AuditError as error:
        ui.show_error(explained(error, at_hand=OPTIONS))
        return None
    return audit


def usual_workspace(source: Source) -> Path:
    """Named for the label file's folder too, since most label files are called labels.csv."""
    labels = source.labels
    return Audit.default_folder(f"{labels.parent.name}-{labels.stem}" if labels else "audit")
