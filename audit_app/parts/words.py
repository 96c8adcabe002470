"""Counts and times as people say them."""

from datetime import UTC, datetime, timedelta, timezone

import streamlit as st

from core import Dataset
from core.views import counted as counted


def duration(seconds: float) -> str:
    if seconds < 55:
        return counted(max(1, round(seconds)) if seconds < 10 else round(seconds / 5) * 5, "second")
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return (
        counted(round(seconds / 3600), "hour")
        if seconds < 48 * 3600
        else counted(round(seconds / 86400), "day")
    )


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return "just now" if seconds < 55 else f"{duration(seconds)} ago"


def clock(moment: datetime) -> str:
    """A date and time as the browser's clock would show it."""
    offset = timedelta(minutes=-(st.context.timezone_offset or 0))
    return f"{moment.astimezone(timezone(offset)):%d %b %Y, %H:%M:%S}".lstrip("0")


def tolerance_in_words(dataset: Dataset) -> str:
    return f"A label counts as wrong when it is off by at least **{dataset.scale.describe_tolerance()}**."
