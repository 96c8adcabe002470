"""Widgets that show a value which the page can change too, as a preset or Discard does.

Every message from the browser repeats the value of every widget on screen. One that is sent before a run has
been drawn (by a quick click, or by a fragment's timer) repeats the values from before it, and Streamlit takes
those for edits if the run has set or dropped their widgets. So the value is kept outside the widget, a widget
is replaced and never set, and an edit is only what differs from that same widget's last report.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict
from uuid import uuid4

import streamlit as st


class Binding(TypedDict):
    key: str
    on_change: Callable[[], Any]


@dataclass
class _Widget:
    key: str
    value: object

    def pass_on_edit(self, take: Callable[[Any], object]) -> bool:
        reported = st.session_state.get(self.key, self.value)
        if edited := reported != self.value:
            self.value = reported
            take(reported)
        return edited


def bound(name: str, value: object, take: Callable[[Any], object]) -> Binding:
    """Arguments for a widget whose default is `value`. `take` gets each edit, before the page runs.

    `take` must not call Streamlit, which could end the run halfway through it.
    """
    slot = f"widget/{name}"
    widget: _Widget | None = st.session_state.get(slot)
    if widget and widget.pass_on_edit(take):  # The next message ended a run in the middle of its callbacks.
        st.rerun()
    if widget is None or widget.value != value:
        widget = st.session_state[slot] = _Widget(f"{name}/{uuid4().hex}", value)
    return {"key": widget.key, "on_change": lambda: widget.pass_on_edit(take)}
