"""Choosing a column to compare groups by, and saying what the comparison found."""

import streamlit as st

from audit_app import address, ui
from core import Snapshot
from core.views import GroupView, Outcome


def column_choice(snapshot: Snapshot, label: str, required: bool = False) -> str | None:
    columns = GroupView.columns(snapshot)
    address.keep_choice("column", columns, columns[0] if required else None)
    return st.selectbox(
        label,
        columns,
        index=0 if required else None,
        placeholder="No comparison",
        format_func=lambda name: name or "(unnamed)",
        width=320,
        key="column",
    )


def say_outcome(outcome: Outcome) -> None:
    say = {"differ": st.warning, "unknown": st.info, "alike": st.success}[outcome.kind]
    say("  \n".join(map(ui.plain, outcome.sentences)), icon=":material/balance:")
