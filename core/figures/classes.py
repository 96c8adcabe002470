"""Figures of `core.analysis.classes`: each class's size, errors and selection, and where its labels go."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.dataset.scale import Scale
from core.figures.style import (
    LIGHT,
    LINE_PIXELS,
    Theme,
    add_panel,
    escape_all,
    fitted,
    lines_needed,
    named_ticks,
    new_figure,
    ordered_colours,
    rows_figure,
)

NARROW_LETTERS = 16
"""The length of a line of a name, in a figure that shares the page's width with another."""
DROPPED_TRACES = (2, 3)


def class_bars(table: pd.DataFrame, theme: Theme = LIGHT) -> go.Figure:
    """Side by side for each class of a `class_table`: its size, its share wrong and the share left out."""
    names = escape_all(table["name"])
    by_rank = ordered_colours(np.linspace(0, 1, len(table)), theme)
    images = table["images"].where(table["images"] > 0)
    panels = [
        (table["images"], "Images", ",d", by_rank),
        (table["share_wrong"], "Wrong, before corrections", ".0%", theme.suspect),
        (table["dropped"] / images, "Left out by CASSOR", ".0%", theme.neutral),
    ][: 3 if table["dropped"].any() else 2]
    figure = rows_figure(table["name"], theme, least_row_pixels=21)
    every_bar = {"y": list(range(len(table))), "orientation": "h", "hovertext": names}
    for number, (lengths, title, form, colour) in enumerate(panels, start=1):
        figure.add_bar(
            x=lengths,
            xaxis=add_panel(figure, number, title, range=[0, 1.2 * max(lengths.max(), 0.05)], visible=False),
            name=title,
            marker={"color": colour},
            texttemplate=f"%{{x:{form}}}",
            textposition="outside",
            cliponaxis=False,
            hovertemplate=f"Given %{{hovertext}}<br>{title}: %{{x:{form}}}<extra></extra>",
            **every_bar,
        )
    if len(panels) == 3:
        figure.add_bar(
            x=table["dropped_wrong"] / images,
            xaxis="x3",
            marker={"color": theme.suspect},
            hovertemplate="Given %{hovertext}<br>Left out and wrong: %{x:.0%}<extra></extra>",
            **every_bar,
        )
    return figure.update_layout(bargap=0.25, barmode="overlay")


def selection_history(ratios: np.ndarray, names: Sequence[str], theme: Theme = LIGHT) -> go.Figure:
    """CASSOR's selection ratio of each class over training. `ratios` is (epochs, classes)."""
    figure = new_figure(
        theme, x_title="Epoch (one pass over the images)", y_title="Used for training", height=_height(names)
    )
    colours = ordered_colours(np.linspace(0, 1, len(names)), theme)
    for name, safe, colour, history in zip(names, escape_all(names), colours, ratios.T, strict=True):
        figure.add_scatter(
            x=np.arange(1, len(ratios) + 1),
            y=history,
            name=_narrow(name),
            mode="lines",
            line={"color": colour, "width": 2},
            hovertemplate=f"Given {safe}<br>Epoch %{{x}}: %{{y:.0%}}<extra></extra>",
        )
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top", "font": {"size": 11}}
    return figure.update_layout(yaxis={"tickformat": ".0%"}, legend=legend, margin={"t": 8})


def transition_map(counts: np.ndarray, names: Sequence[str], theme: Theme = LIGHT) -> go.Figure:
    """Given against suggested classes. Only labels that move are coloured: the diagonal would drown them."""
    figure = new_figure(theme, x_title="Suggested label", y_title="Given label", height=_height(names))
    stays, safe = np.eye(len(names), dtype=bool), escape_all(names)
    moves = np.where(stays | (counts == 0), np.nan, counts)
    layers = [
        (np.where(stays & (counts > 0), counts, np.nan), [theme.grid] * 2),
        (moves, list(theme.heat[1:])),
    ]
    for cells, colours in layers:
        figure.add_heatmap(
            z=cells,
            zmin=0,
            zmax=max(1, np.nan_to_num(cells).max()),
            colorscale=colours,
            showscale=False,
            xgap=2,
            ygap=2,
            text=[["" if np.isnan(cell) else _short(cell) for cell in row] for row in cells],
            texttemplate="%{text}",
            textfont={"size": 11},
            hovertext=[[f"Given {given}, suggested {other}" for other in safe] for given in safe],
            hovertemplate="%{hovertext}<br>%{z:,d} images<extra></extra>",
            hoverongaps=False,
        )
    axis = {**named_ticks(names, NARROW_LETTERS), "showgrid": False}
    # Slanted names of several lines would run into each other.
    upright = {"tickangle": -90} if lines_needed(names, NARROW_LETTERS) > 1 else {}
    # Side by side, "19 to 28" and "29 to 38" would read as one run of numbers.
    bands = {"ticktext": [text.replace(" to ", "<br>to ") for text in map(_narrow, names)]}
    return figure.update_layout(
        xaxis=axis | (upright or bands), yaxis={**axis, "autorange": "reversed"}, margin={"t": 8}
    )


def label_histogram(values: np.ndarray, scale: Scale, theme: Theme = LIGHT) -> go.Figure:
    """How many images have each label, to check the scale at a glance."""
    known = values[np.isfinite(values) & ~scale.is_stray(values)]
    if scale.codes:
        places = np.array(scale.codes)
        counts = np.bincount(np.searchsorted(places, scale.snap(known)), minlength=len(places))
    else:
        places = scale.from_rank(np.arange(scale.n_ranks))
        counts = np.bincount(scale.to_rank(known).round().astype(int), minlength=scale.n_ranks)
    names = [scale.show(place) for place in places]
    colours = ordered_colours(scale.to_rank(places) / (scale.n_ranks - 1), theme)
    if scale.words:
        figure = rows_figure(names, theme, least_row_pixels=21)
        figure.add_bar(x=counts, orientation="h", marker={"color": colours}, hoverinfo="x")
        return figure.update_layout(margin={"t": 8})
    figure = new_figure(theme, height=150)
    figure.add_bar(
        x=np.arange(len(places)) if scale.codes or scale.tail_from else places,
        y=counts,
        marker={"color": colours},
        hovertext=escape_all(names),
        hovertemplate="%{hovertext}: %{y:,d} images<extra></extra>",
    )
    axis = named_ticks(names) if scale.codes else {}
    if scale.tail_from:
        every = len(names) // 6
        axis = {"tickvals": list(range(0, len(names), every)), "ticktext": names[::every]}
    return figure.update_layout(xaxis=axis, margin={"t": 8}, bargap=0.12)


def _narrow(name: str) -> str:
    return fitted(name, NARROW_LETTERS)


def _height(names: Sequence[str]) -> int:
    lines = lines_needed(names, NARROW_LETTERS)
    return 290 if lines == 1 else 150 + len(names) * (LINE_PIXELS * lines + 4)


def _short(count: float) -> str:
    return f"{count:.0f}" if count < 10_000 else f"{count / 1000:.0f}k"
