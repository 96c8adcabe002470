"""SOL's embedding as it sorts itself: one epoch as a figure, or all of them as a film."""

import numpy as np
import plotly.graph_objects as go

from core.figures.style import LIGHT, Theme, escape_all
from core.lab.projector import large_figure, scale_ticks
from core.lab.race import Race


def embedding_figure(race: Race, method: str = "sol", theme: Theme = LIGHT) -> go.Figure:
    """The training images and the centroids after the latest epoch, coloured by the truth."""
    scale = race.material.scale
    right_places, wrong_places, centroids = _places(race, len(race.epochs), method)
    wrong = scale.differs(race.given, race.truth)
    figure = large_figure(theme)
    looks: dict[str, dict[str, object]] = {
        "Label about right": {"size": 9, "opacity": 0.75},
        "Label wrong": {"size": 11, "symbol": "diamond", "line": {"color": theme.text, "width": 1}},
    }
    for chosen, (x, y), look in zip(
        (~wrong, wrong), (right_places, wrong_places), looks.values(), strict=True
    ):
        pairs = zip(race.truth[chosen], race.given[chosen], strict=True)
        figure.add_scatter(
            x=x,
            y=y,
            showlegend=False,
            mode="markers",
            marker={**look, "color": race.truth[chosen], "coloraxis": "coloraxis"},
            hoverinfo="text",
            hovertext=escape_all(
                f"True {scale.show(true)}, given {scale.show(given)}" for true, given in pairs
            ),
        )
    figure.add_scatter(
        x=centroids[0],
        y=centroids[1],
        name="Centroids, in order",
        mode="lines+markers",
        line={"color": theme.text, "width": 3},
        marker={"size": 8},
        hoverinfo="skip",
    )
    for name, look in looks.items():  # Plotly would draw a many-coloured trace's key in black.
        figure.add_scatter(
            x=[None], y=[None], name=name, mode="markers", marker=look | {"color": theme.neutral}
        )
    bar = {"title": {"text": "True label", "side": "right"}, "thickness": 14, "outlinewidth": 0}
    heights = np.concatenate(
        [y for epoch in range(len(race.epochs)) for _, y in _places(race, epoch + 1, method)]
    )
    lowest = np.hstack([np.quantile(heights, 0.005), right_places[1], wrong_places[1]]).min()
    return figure.update_layout(
        coloraxis={"colorscale": theme.ordered, "colorbar": bar | scale_ticks(scale)},
        xaxis={"visible": False, "range": [-1.05, 1.05]},
        yaxis={"visible": False, "range": [lowest - 0.05, 1.05]},
    )


def embedding_film(race: Race, method: str = "sol", theme: Theme = LIGHT) -> go.Figure:
    """`embedding_figure` at the latest epoch, with a button that plays every epoch and a slider over them."""
    last = len(race.epochs)
    figure = embedding_figure(race, method, theme)
    figure.frames = [
        {"name": str(epoch), "data": [{"x": x, "y": y} for x, y in _places(race, epoch, method)]}
        for epoch in range(1, last + 1)
    ]

    def moving(milliseconds: int) -> dict[str, object]:
        pace = {"duration": milliseconds}
        return {
            "mode": "immediate",
            "frame": pace | {"redraw": False},
            "transition": pace | {"easing": "linear"},
        }

    below = {"y": 0, "yanchor": "top", "xanchor": "left"}
    play = {"label": "▶ Play", "method": "animate", "args": [None, moving(350)]}
    steps = [
        {"label": each.name, "method": "animate", "args": [[each.name], moving(0)]} for each in figure.frames
    ]
    # Plotly turns a hovered button near white, whatever the theme.
    look = {"bgcolor": LIGHT.grid, "font": {"color": LIGHT.text}, "borderwidth": 0, "pad": {"t": 14}}
    slider = {"steps": steps, "active": last - 1, "x": 0.12, "len": 0.88, "currentvalue": {"visible": False}}
    return figure.update_layout(
        updatemenus=[below | look | {"type": "buttons", "x": 0, "buttons": [play], "showactive": False}],
        sliders=[
            below | slider | {"bgcolor": theme.neutral, "borderwidth": 0, "pad": {"t": 10}, "minorticklen": 0}
        ],
        margin={"b": 64},
    )


def _places(race: Race, epoch: int, method: str) -> list[np.ndarray]:
    """(x, y) of right labels, wrong ones and centroids, from the angle that suits the last epoch."""
    shown, view = race.epochs[epoch - 1][method], _side_view(race.epochs[-1][method].centroids)
    images, wrong = shown.embedding[: len(race.given)], race.material.scale.differs(race.given, race.truth)
    return [(points @ view).T.copy() for points in (images[~wrong], images[wrong], shown.centroids)]


def _side_view(centroids: np.ndarray) -> np.ndarray:
    """Two directions that show the centroids as an arch: from end to end, and up to the middle."""
    across, up = centroids[-1] - centroids[0], centroids[len(centroids) // 2]
    view, lengths = np.linalg.qr(np.column_stack([across, up]))
    return view * np.where(np.diag(lengths) < 0, -1, 1)
