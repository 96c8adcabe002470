"""Putting the figures of `core.figures` on a page."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from audit_app import ui
from audit_app.components.mount import component
from core.audit import Audit

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MAP_HEIGHT = "max(420px, 100vh - 220px)"


def chart(figure: "Figure", description: str, key: str, clickable: bool = False) -> list[int] | None:
    """Show a figure. Returns what was just clicked: [trace, point], or [trace, row, column] on a heat map."""
    data = {**_figure_data(figure, description), "clickable": clickable}
    mount = component("plot/chart", isolated=False)
    return mount(data=data, key=key, on_click_change=lambda: None, on_theme_change=lambda: None).click


def map_chart(figure: "Figure", audit: Audit, round_shown: str, pictures: bool) -> dict[str, Any]:
    """Show an `embedding_map`, and return the choice that stands on it; empty if there is none.

    A choice is `{"lasso": {"x": [...], "y": [...]}}`, `{"centroid": class}` or `{"image": audit id}`.
    The points glide to their new places when `round_shown` changes.
    """

    def keep_choice() -> None:
        st.session_state[_choice_key(audit)] = st.session_state["map"]["choice"]

    choice = st.session_state.get(_choice_key(audit)) or {}
    data = {
        **_figure_data(figure, "Map of the images"),
        "height": MAP_HEIGHT,
        "api": ui.api_url(audit) if audit.source.images else None,
        "pictures": pictures,
        "choice": choice,
        "round": round_shown,
    }
    mount = component("plot/map", isolated=False)
    mount(data=data, key="map", on_choice_change=keep_choice, on_theme_change=lambda: None)
    return choice


def clear_map_choice(audit: Audit) -> None:
    st.session_state.pop(_choice_key(audit), None)


def _choice_key(audit: Audit) -> str:
    return f"map_choice/{audit.uid}"


def _figure_data(figure: "Figure", description: str) -> dict[str, Any]:
    return {
        "figure": figure.to_json(),
        "height": f"{figure.layout.height}px",
        "description": description,
        "dark": st.context.theme.type == "dark",
    }
