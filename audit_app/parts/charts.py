"""Putting the figures of `core.figures` on a page."""

from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from audit_app import ui
from audit_app.components.mount import component
from core import Audit
from core.views import MapView, Selection

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MAP_HEIGHT = "max(420px, 100vh - 220px)"


def chart(figure: "Figure", description: str, key: str, clickable: bool = False) -> list[int] | None:
    """Show a figure. Returns what was just clicked: [trace, point], or [trace, row, column] on a heat map."""
    data = {**_figure_data(figure, description), "clickable": clickable}
    mount = component("plot/chart", isolated=False)
    return mount(data=data, key=key, on_click_change=lambda: None, on_theme_change=lambda: None).click


def map_chart(view: MapView, figure: "Figure", audit: Audit, pictures: bool) -> Selection | None:
    """Show the view's figure, and return the images that were chosen on it.

    They are the ones that the choice meant when it was made, wherever they have moved since.
    """

    def keep_choice() -> None:
        choice = st.session_state["map"]["choice"]
        if choice and choice["version"] == view.version:
            st.session_state[_choice_key(audit)] = choice, view.chosen(choice)

    choice, chosen = st.session_state.get(_choice_key(audit), ({}, None))
    if "lasso" in choice and choice["version"] != view.version:  # Its outline no longer lies round them.
        choice = {"images": np.intersect1d(chosen.audit_ids, view.drawn).tolist()}
    data = {
        **_figure_data(figure, "Map of the images"),
        "height": MAP_HEIGHT,
        "api": ui.api_url(audit) if audit.source.images else None,
        "pictures": pictures,
        "choice": choice,
        "version": view.version,
    }
    mount = component("plot/map", isolated=False)
    mount(data=data, key="map", on_choice_change=keep_choice, on_theme_change=lambda: None)
    return chosen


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
