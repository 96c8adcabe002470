"""Start: the sample, a new audit of the user's own files, or a recent workspace."""

from importlib import import_module
from pathlib import Path
from threading import Thread

import pandas as pd
import streamlit as st

import sample_data
from audit_app import navigation, ui, workspaces
from audit_app.parts import draft
from audit_app.parts.file_picker import path_field
from audit_app.parts.listing import Action, Line, listing
from audit_app.parts.new_audit import preview_and_run
from audit_app.parts.words import ago
from core.audit import Audit
from core.figures.pictures import Pictures

MOST_RECENT = 8


def labels_field() -> None:
    hint = "A label file, or a folder with one folder per label"
    path_field(
        "Labels", "draft_labels", files=True, folders=True, placeholder=hint, on_change=draft.forget_answers
    )


def images_field(labels: Path | None) -> None:
    path_field("Images", "draft_images", folders=True, placeholder="Beside the label file", start=labels)


def open_workspace(audit: Audit) -> None:
    workspaces.switch_to(audit)
    navigation.go("overview" if audit.rounds() else "rounds")


@st.cache_data(show_spinner=False)
def sample_strip() -> str:
    examples = pd.read_csv(sample_data.TRUTH).drop_duplicates("ripeness").sort_values("ripeness")[::2]
    paths = [sample_data.FOLDER / path for path in examples["path"]]
    return Pictures(paths, examples["ripeness"].astype(str), columns=len(paths)).__html__()


@st.cache_resource(show_spinner=False)
def engine_loading() -> Thread:
    """Most of the sample's wait is importing PyTorch, which can happen while the page is being read."""

    def load() -> None:
        for module in ("torch", "core.evidence.round", "torch._dynamo"):  # Optimisers import the last.
            import_module(module)

    thread = Thread(target=load, daemon=True)
    thread.start()
    return thread


def offer_sample() -> None:
    st.subheader("Try the sample")
    st.caption("Bananas graded for ripeness, some of them wrongly. It needs no download.")
    st.html(sample_strip())
    if st.button("Open the sample", type="primary", icon=":material/play_arrow:"):
        with st.spinner("Looking for wrong labels…"):
            engine_loading().join()
            audit = Audit.sample()
            audit.layout()  # Starts the map in the background.
        open_workspace(audit)


def offer_workspaces() -> None:
    lines = [
        Line(each.name, str(each.folder), ago(each.opened), actions=[Action("Open", str(each.folder))])
        for each in Audit.recent()[:MOST_RECENT]
    ]
    if lines:
        st.subheader("Recent workspaces", help="A workspace is the folder that keeps an audit's decisions.")
        if folder := listing(lines, "recent"):
            open_workspace(Audit.open(folder))
    with st.expander("Open a workspace from its folder", icon=":material/folder:"):
        other = path_field("Workspace folder", "other_workspace", folders=True)
        if st.button("Open the workspace", disabled=other is None) and other:
            open_workspace(Audit.open(other))


draft.resume()
if labels := draft.path("labels"):
    ui.header("New audit", "Check that the file was read as you meant it, then run.")
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        labels_field()
        images_field(labels)
        st.button("Start over", type="tertiary", on_click=draft.forget_draft)
    if created := preview_and_run():
        open_workspace(created)
else:
    ui.header("Start", "Find the wrong ages, scores or grades in an image set. Nothing leaves this machine.")
    sample_column, own_column = st.columns(2)
    with sample_column.container(border=True, height="stretch", gap="xsmall"):
        offer_sample()
    with own_column.container(border=True, height="stretch", gap="xsmall"):
        st.subheader("Audit your own")
        st.caption("CSV, Excel, Parquet, JSON Lines or Label Studio. Your files are only read.")
        labels_field()
        images_field(None)
    offer_workspaces()
    if not Audit.recent():
        engine_loading()
