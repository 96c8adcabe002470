"""Noticing work that ends outside the page."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from core import AuditError


def rerun_when(happened: Callable[[], bool], every: float = 1) -> None:
    """Ask every so many seconds, and redraw the page once the answer is yes."""

    @st.fragment(run_every=every)
    def watch() -> None:
        with suppress(AuditError):  # The page's own run says what is wrong.
            if not happened():
                return
        st.rerun()

    watch()
