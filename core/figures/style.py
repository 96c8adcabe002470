"""The look that every figure shares, in light and dark, and the escaping of users' text.

Every figure starts from `new_figure(theme)` and has a transparent background, so it sits on any page.
"""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import sample_colorscale

FONT = '"Source Sans", "Source Sans Pro", system-ui, -apple-system, "Segoe UI", sans-serif'
TRANSPARENT = "rgba(0,0,0,0)"
LINE_LETTERS, MOST_LINES, LINE_PIXELS = 26, 4, 16
PANELS, PANEL_GAP = 3, 0.04


@dataclass(frozen=True)
class Theme:
    """Colours by role. They stay distinct under the three common kinds of colour blindness."""

    text: str
    muted: str
    grid: str
    surface: str
    neutral: str
    given: str
    suggested: str
    verified: str
    suspect: str
    series: tuple[str, ...]
    """For unordered things, such as methods in a race."""
    ordered: tuple[str, ...]
    """From the lowest rank to the highest; lightness rises throughout."""
    heat: tuple[str, ...]
    """From none, which fades into the page, to much."""


LIGHT = Theme(
    text="#1f2430",
    muted="#5f6878",
    grid="#e5e8ee",
    surface="#ffffff",
    neutral="#b4bccb",
    given="#c96a00",
    suggested="#1668c4",
    verified="#00866b",
    suspect="#d1344b",
    series=("#1668c4", "#e08a00", "#00866b", "#b8569a", "#56b4e9", "#5f6878"),
    ordered=("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#dfd21a"),
    heat=("#e3e6ec", "#f6c99a", "#ee8a5a", "#d1344b", "#7a1238"),
)
DARK = Theme(
    text="#e8ebf2",
    muted="#9ba5b7",
    grid="#2b313e",
    surface="#171b24",
    neutral="#566074",
    given="#f5a742",
    suggested="#62aefc",
    verified="#3ecfa8",
    suspect="#ff6b81",
    series=("#62aefc", "#f5a742", "#3ecfa8", "#e58ac8", "#f0e442", "#9ba5b7"),
    ordered=("#6a3fb5", "#4a64c0", "#2f88b0", "#21a79a", "#4cc872", "#a5dd3c", "#fde725"),
    heat=("#303746", "#6e3c5c", "#bd4a6a", "#ff7a75", "#ffd3a1"),
)


def escape(text: object) -> str:
    """Users' text as Plotly must be given it: Plotly renders tags, links and `%{...}` templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def escape_all(texts: Iterable[object]) -> list[str]:
    return [escape(text) for text in texts]


def ordered_colours(positions: ArrayLike, theme: Theme = LIGHT) -> list[str]:
    """The colours at `positions` along the scale, from 0 (lowest rank) to 1 (highest)."""
    return sample_colorscale(list(theme.ordered), np.clip(np.atleast_1d(positions), 0, 1).tolist())


def translucent(colour: str, opacity: float) -> str:
    """A theme's `#rrggbb` colour for a band or a fill."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def template(theme: Theme = LIGHT) -> go.layout.Template:
    """The shared look as a Plotly template, for figures made by `make_subplots` or Plotly Express."""
    axis = {
        "automargin": True,
        "ticks": "",
        "gridcolor": theme.grid,
        "linecolor": theme.grid,
        "zerolinecolor": theme.neutral,
        "tickfont": {"color": theme.muted, "size": 12},
        "title": {"font": {"color": theme.muted, "size": 13}, "standoff": 8},
    }
    return go.layout.Template(
        layout={
            "font": {"family": FONT, "color": theme.text, "size": 13},
            "colorway": theme.series,
            "paper_bgcolor": TRANSPARENT,
            "plot_bgcolor": TRANSPARENT,
            "xaxis": {**axis, "showgrid": False},
            "yaxis": axis,
            "barcornerradius": 3,
            "modebar": {"bgcolor": TRANSPARENT, "color": theme.muted, "activecolor": theme.suggested},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "hoverlabel": {
                "bgcolor": theme.surface,
                "bordercolor": theme.neutral,
                "font": {"family": FONT, "color": theme.text},
            },
        }
    )


def new_figure(theme: Theme = LIGHT, *, x_title: str = "", y_title: str = "", height: int = 320) -> go.Figure:
    """An empty figure in the shared style. The titles are plain text."""
    return go.Figure(
        layout={
            "template": template(theme),
            "height": height,
            # Streamlit paints its own background and margins over a template's.
            "paper_bgcolor": TRANSPARENT,
            "plot_bgcolor": TRANSPARENT,
            "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
            "xaxis": {"title": {"text": escape(x_title)}},
            "yaxis": {"title": {"text": escape(y_title)}},
        }
    )


def rows_figure(names: Iterable[str], theme: Theme, least_row_pixels: int) -> go.Figure:
    """A figure with a named row at 0, 1, 2..., from the top, for `add_panel` to fill."""
    names = list(names)
    row_pixels = max(least_row_pixels, 5 + LINE_PIXELS * lines_needed(names))
    axis = {"range": [len(names) - 0.5, -0.5], "showgrid": False, "ticklabelstandoff": 6}
    figure = new_figure(theme, height=44 + row_pixels * max(len(names), 3))
    return figure.update_layout(yaxis=named_ticks(names) | axis, showlegend=False)


def add_panel(figure: go.Figure, number: int, title: str, centred: bool = False, **axis: object) -> str:
    """Add the `number`th, from 1, of the panels side by side. Returns the `xaxis` of its traces."""
    pitch = (1 + PANEL_GAP) / PANELS
    left = (number - 1) * pitch
    figure.layout[f"xaxis{number}"] = {"domain": [left, min(left + pitch - PANEL_GAP, 1)], **axis}
    x, anchor = (left + (pitch - PANEL_GAP) / 2, "center") if centred else (left, "left")
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "xanchor": anchor, "yanchor": "bottom"}
    figure.add_annotation(text=f"<b>{title}</b>", showarrow=False, **place)
    return f"x{number}"


def named_ticks(names: Iterable[str], letters: int = LINE_LETTERS) -> dict[str, object]:
    """An axis with `names` at 0, 1, 2... Given as data, Plotly would take 3 or 1-2 for a number or a date."""
    texts = [fitted(name, letters) for name in names]
    # Plotly would otherwise hide a tick that reaches past the figure's edge.
    ticks = {"tickvals": list(range(len(texts))), "ticktext": texts, "ticklabeloverflow": "allow"}
    return {**ticks, "zeroline": False}


def fitted(name: str, letters: int = LINE_LETTERS) -> str:
    """Users' text on a few short lines, escaped."""
    return "<br>".join(map(escape, lines_of(name, letters)))


def lines_of(name: str, letters: int = LINE_LETTERS) -> list[str]:
    """What doesn't fit is cut from the middle, since long names often differ only at their ends."""
    lines = textwrap.wrap(name, letters) or [""]
    if len(lines) <= MOST_LINES:
        return lines
    return [*lines[: MOST_LINES - 1], "…" + name[1 - letters :]]


def lines_needed(names: Iterable[str], letters: int = LINE_LETTERS) -> int:
    return max(len(lines_of(name, letters)) for name in names)
