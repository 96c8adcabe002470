"""Counts and times as people say them."""

from datetime import UTC, datetime, timedelta, timezone

import streamlit as st

from core import Dataset
from core.evidence.forecast import duration
from core.views import counted as counted


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return "just now" if seconds < 55 else f"{duration(seconds)} ago"


def clock(moment: datetime) -> str:
    """A date and time as the browser's clock would show it."""
    offset = timedelta(minutes=-(st.context.timezone_offset or 0))
    return f"{moment.astimezone(timezone(offset)):%d %b %Y, %H:%M:%S}".lstrip("0")


def tolerance_in_words(dataset: Dataset) -> str:
    return f"A label counts as wrong when it is off by at least **{dataset.scale.describe_tolerance()}**."
