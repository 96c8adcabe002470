"""Noticing work that ends outside the page."""

from collections.abc import Callable

import streamlit as st


def rerun_when(happened: Callable[[], bool], every: float = 1) -> None:
    """Ask every so many seconds, and redraw the page once the answer is yes."""

    @st.fragment(run_every=every)
    def watch() -> None:
        if happened():
            st.rerun()

    watch()
