"""Settings: the audit's name and how its label file is read, with what a change would do."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from audit_app import navigation, ui
from audit_app.parts import fields, preview
from audit_app.parts.audit_list import name_form
from audit_app.parts.draft import Draft
from audit_app.parts.files_changed import file_problems
from audit_app.parts.words import counted, tolerance_in_words
from core import Audit, AuditError, Dataset
from core.views import SourceView


def consequences(audit: Audit, dataset: Dataset) -> tuple[list[str], bool]:
    """What reading the file so would do, in Markdown, and whether it takes a new round."""
    before = audit.dataset()
    decided = pd.Series(False, before.rows.index)
    with suppress(AuditError):  # Without findings, there is no count of the decisions.
        decided = ~audit.snapshot(wait=False).rows["undecided"]
    change, scale = SourceView(dataset).change_from(before, decided), dataset.scale
    lines = {
        tolerance_in_words(dataset): scale.describe_tolerance() != before.scale.describe_tolerance(),
        f"The label of {counted(change.relabelled, 'image')} gets another value.": change.relabelled,
        "Other images are judged together.": change.regrouped,
        f"The audit gains {counted(change.added, 'image')}.": change.added,
        f"The audit loses {counted(change.dropped, 'image')}.": change.dropped,
        f"Every decision is kept ({decided.sum():,}).": decided.any(),
        f"{change.conflicts:,} were about another label, and won't apply to this one.": change.conflicts,
        "A new round starts.": change.needs_round,
        "The findings follow at once, without a new round.": not change.needs_round,
    }
    return [line for line, applies in lines.items() if applies], change.needs_round


def offer_change(audit: Audit, draft: Draft, dataset: Dataset) -> None:
    lines, needs_round = consequences(audit, dataset)
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False, key="change"):
        st.markdown(" ".join(lines))
        st.button("Discard", on_click=draft.answers.clear)
        applying = st.button("Apply", type="primary")
    if applying:
        # Another click can end the run at any call of Streamlit, so there is none between these steps.
        with st.spinner("Reading the label file…"):
            audit.reconfigure(draft.source())
            if needs_round:
                audit.start_round()
            draft.answers.clear()
        navigation.go("rounds" if needs_round or not audit.rounds() else "overview")


audit = ui.require_audit()
ui.header("Settings", "Nothing changes until you apply it, and your decisions are kept.")
audit.problems()  # Takes in any edit of the label file first.
source = audit.source
draft = Draft(f"settings_{audit.uid}", source)
draft.keep_in_address()
if source.labels is None or not source.labels.exists():
    name_form(audit)
    file_problems(audit)
    if source.labels is None:
        st.info("These labels came from a DataFrame. To read it differently, call `Audit.create` again.")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    name_form(audit)
    fields.file_field(draft, "labels")
    fields.file_field(draft, "images")
with st.container():  # It keeps its place, so that More options stays open as the rest changes.
    if dataset := fields.read_or_ask(draft):
        preview.show_preview(draft, dataset)
        if dataset.source != source:
            offer_change(audit, draft, dataset)
        preview.show_details(draft, dataset)
    elif draft.answers:
        st.button("Discard my changes", on_click=draft.answers.clear)
fields.more_options(draft, preview.SHOWN_OPTIONS if dataset else ())
st.caption(f"Decisions are kept in {ui.plain(audit.folder)}")
