"""Export: the user's own file, corrected, and a report for colleagues."""

from pathlib import Path

import streamlit as st

import sample_data
from audit_app import navigation, ui
from audit_app.parts.delivery import deliver
from audit_app.parts.exchange import send_out, take_back
from audit_app.parts.file_picker import path_field
from audit_app.parts.groups import column_choice
from audit_app.parts.new_batch import new_batch
from audit_app.parts.notices import caveats
from audit_app.parts.words import counted
from core import Source
from core.export import SUFFIXES, ExportKind, default_name
from core.views import SuggestionView

KINDS: dict[ExportKind, tuple[str, str]] = {
    "clean": (
        "Clean labels",
        "Your file with your corrections, and without excluded rows.",
    ),
    "audit": (
        "Full audit",
        "Every row, with its suggestion, interval, probability of being wrong and decision.",
    ),
    "training": (
        "Training targets",
        "Each kept row's best label, its spread and a weight, for your own model.",
    ),
    "changes": ("Changes only", "The audit's rows for just the labels that you changed or excluded."),
}
FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".parquet": "Parquet", ".jsonl": "JSON Lines"}


def usual_folder(source: Source) -> Path:
    """Beside the label file, where its image paths still hold."""
    if source.labels is None or source.labels.is_relative_to(sample_data.FOLDER):
        return Path.home()
    return source.labels.parent


ui.header("Export", "Only your decisions change labels. Your original files are never written to.")
audit, snapshot = ui.require_findings()
caveats(snapshot)
overview, source = snapshot.overview, snapshot.source

waiting = f" {counted(overview.suspects, 'suspect')} without a decision will keep the given label."
st.markdown(
    f"Of the {overview.images:,} images of {ui.plain(audit.name)}: "
    f"**{overview.changed:,} relabelled** and **{overview.excluded:,} "
    f"excluded**.{waiting if overview.suspects else ''}"
)
if (plan := SuggestionView(snapshot).plan).worth_taking:
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f"Not taken yet: **{counted(len(plan), 'suggestion')}**, which should remove about "
            f"**{plan.gain:.0%}** of the error that is left."
        )
        navigation.link("suggestions", "See them first")
if overview.conflicts:
    st.warning(
        f"{counted(overview.conflicts, 'decision')} in conflict with the label file will not be applied."
    )
    navigation.link("overview", "Settle them on the Overview")

labels_column, report_column = st.columns([3, 2])
usual = usual_folder(source)
folder = (
    path_field("Folder to save to", "export_folder", folders=True, placeholder=str(usual), start=usual)
    or usual
)
with labels_column.container(border=True, height="stretch"):
    st.subheader("Labels")
    kind = st.radio(
        "What to export",
        list(KINDS),
        format_func=lambda kind: KINDS[kind][0],
        captions=[meaning for _, meaning in KINDS.values()],
        label_visibility="collapsed",
    )
    name = Path(default_name(source, kind))
    suffix = st.segmented_control(
        "Format",
        list(dict.fromkeys([*SUFFIXES, name.suffix])),
        default=name.suffix,
        required=True,
        format_func=lambda suffix: FORMATS.get(suffix, "As the input"),
        label_visibility="collapsed",
    )
    deliver(lambda path: audit.export(path, kind), name.stem + suffix, folder, "labels", primary=True)

with report_column.container(border=True, height="stretch"):
    st.subheader("Report")
    st.caption(
        "One HTML file for a colleague or a data card: what was found, what changed, and what is left."
    )
    compare = column_choice(snapshot, "Compare groups by")
    images = st.checkbox(
        "Include example images", value=True, help="Leave them out if the images are private."
    )
    report_name = name.stem.removesuffix(kind) + "report.html"
    deliver(lambda path: audit.report(path, compare, images), report_name, folder, "report", primary=False)

with st.container(border=True):
    st.subheader("Check a new batch")
    new_batch(audit, snapshot)

out_column, back_column = st.columns([2, 3])
with out_column.container(border=True, height="stretch"):
    st.subheader("Send work out")
    send_out(audit, snapshot, folder)
with back_column.container(border=True, height="stretch"):
    st.subheader("Take work back")
    take_back(audit)
