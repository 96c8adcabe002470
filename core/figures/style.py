"""The look that every figure shares, in light and dark, and the escaping of users' text.

Every figure starts from `new_figure(theme)` and has a transparent background, so it sits on any page.
"""

import html
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import sample_colorscale

FONT = '"Source Sans", "Source Sans Pro", system-ui, -apple-system, "Segoe UI", sans-serif'
TRANSPARENT = "rgba(0,0,0,0)"
LONGEST_TICK = 24
# Plotly's toolbar adds nothing to a chart that is only read or clicked.
PLAIN_CONFIG = {"displayModeBar": False, "responsive": True}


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


def named_ticks(names: Iterable[str]) -> dict[str, object]:
    """An axis with `names` at 0, 1, 2... Given as data, Plotly would take 3 or 1-2 for a number or a date."""
    texts = list(map(short_name, names))
    return {"tickvals": list(range(len(texts))), "ticktext": texts, "zeroline": False}


def short_name(name: str) -> str:
    """Users' text, cut to fit a tick or a tag, and escaped."""
    return escape(name if len(name) <= LONGEST_TICK else name[: LONGEST_TICK - 1] + "…")
