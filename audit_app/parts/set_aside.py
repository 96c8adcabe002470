"""Rows that are set aside, as the preview and their own page show them."""

import pandas as pd
import streamlit as st

MOST_ROWS = 5_000
MOST_REASONS = 30


def set_aside_table(aside: pd.DataFrame, height: int) -> None:
    """`aside` is part of a data set's rows."""
    reasons = aside["problem"].value_counts().head(MOST_REASONS)
    if len(reasons) > 1:
        reason = st.selectbox(
            "Reason",
            reasons.index,
            index=None,
            placeholder="Every reason",
            format_func=lambda text: f"{text} ({reasons[text]:,})",
            label_visibility="collapsed",
        )
        aside = aside if reason is None else aside[aside["problem"] == reason]
    shown = aside.head(MOST_ROWS)
    table = {
        "Row": shown.get("line", 0),
        "Image": shown["path"].where(shown["path"] != "", shown["key"]),
        "Given label": shown["given"],
        "Why": shown["problem"],
    }
    if "line" not in shown or not shown["line"].any():
        del table["Row"]
    st.dataframe(
        pd.DataFrame(table), hide_index=True, height="content" if len(shown) * 36 < height else height
    )
    if len(aside) > MOST_ROWS:
        st.caption(
            f"The first {MOST_ROWS:,} of {len(aside):,}. The audit export lists all, under audit_problem."
        )
