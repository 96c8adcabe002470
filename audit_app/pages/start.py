"""Start: the sample, a new audit of the user's own files, or an earlier audit."""

from importlib import import_module
from threading import Thread

import pandas as pd
import streamlit as st

import sample_data
from audit_app import navigation, ui, workspaces
from audit_app.parts import fields
from audit_app.parts.audit_list import audit_list
from audit_app.parts.draft import Draft
from audit_app.parts.new_audit import preview_and_run
from core import Audit
from core.views import Pictures


def open_workspace(audit: Audit) -> None:
    navigation.go("overview" if audit.rounds() else "rounds", workspaces.choose(audit))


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


draft = Draft("new")
draft.keep_in_address()
if labels := draft.path("labels"):
    ui.header("New audit", "Check that the file was read as you meant it, then run.")
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        fields.file_field(draft, "labels")
        fields.file_field(draft, "images")
        st.button("Start over", type="tertiary", on_click=draft.answers.clear)
    if created := preview_and_run(draft, labels):
        open_workspace(created)
else:
    ui.header("Start", "Find the wrong ages, scores or grades in an image set. Nothing leaves this machine.")
    sample_column, own_column = st.columns(2)
    with sample_column.container(border=True, height="stretch", gap="xsmall"):
        offer_sample()
    with own_column.container(border=True, height="stretch", gap="xsmall"):
        st.subheader("Audit your own")
        st.caption("CSV, Excel, Parquet, JSON Lines or Label Studio. Your files are only read.")
        fields.file_field(draft, "labels")
        fields.file_field(draft, "images")
    if chosen := audit_list():
        open_workspace(chosen)
    if not Audit.recent():
        engine_loading()
