"""Figures that can be read from the back of a room."""

import plotly.graph_objects as go

from core.dataset.scale import Scale
from core.figures.style import Theme, fitted, new_figure

HEIGHT = 380
TYPE_SIZE = 16


def large_figure(theme: Theme, x_title: str = "", y_title: str = "") -> go.Figure:
    figure = new_figure(theme, x_title=x_title, y_title=y_title, height=HEIGHT)
    large = {"size": TYPE_SIZE, "color": theme.text}
    axis = {"tickfont": large, "ticklabelstandoff": 5, "title": {"font": large}}
    return figure.update_layout(font=large, xaxis=axis, yaxis=axis, margin={"t": 36})


def scale_ticks(scale: Scale) -> dict[str, object]:
    if not scale.codes:
        return {}
    return {"tickvals": scale.codes, "ticktext": [fitted(scale.show(code), 14) for code in scale.codes]}
