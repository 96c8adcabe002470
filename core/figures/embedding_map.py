"""The map: images placed by SOL's embedding, with the ranks' centroids joined in order."""

from itertools import count
from typing import Literal, get_args

import numpy as np
import plotly.graph_objects as go

from core.analysis.classes import Classes, best_label
from core.analysis.layout import Layout
from core.analysis.map_selection import points_to_draw, undecided_suspects
from core.dataset.scale import Scale
from core.errors import AuditError
from core.figures.style import LIGHT, LONGEST_TICK, Theme, escape_all, new_figure, ordered_colours, short_name
from core.snapshots.snapshot import Snapshot

Colouring = Literal["given", "suggested", "suspicion"]
COLOURINGS: tuple[Colouring, ...] = get_args(Colouring)
# Past this many points SVG is slow; below it, WebGL costs more to start than it saves.
MOST_SVG_POINTS = 4_000
MARGIN = 0.06
# In pixels: the part of the smallest map that the points cover, and a centroid's tag.
SMALLEST_WIDTH, SMALLEST_HEIGHT, TAG_PIXELS = 480, 380, 24


def embedding_map(
    snapshot: Snapshot,
    layout: Layout,
    colour_by: Colouring = "given",
    theme: Theme = LIGHT,
    tooltips: bool = True,
) -> go.Figure:
    """The map of a round: a sample of a large set, and always its undecided suspects.

    For a host that draws the points itself, a point's `customdata` is its audit id, its given and suggested
    label, and the probability that it is wrong. The labels are indices into `layout.meta`, whose `labels`
    are their text and whose `anchors` are their places on the line of centroids. Annotation i is class i.
    """
    if colour_by not in COLOURINGS:
        raise AuditError(f"The map is coloured by one of {', '.join(COLOURINGS)}, not {colour_by!r}.")
    rows, scale = snapshot.rows, snapshot.scale
    p_wrong = rows["p_wrong"].to_numpy()
    suspect = undecided_suspects(rows)
    drawn = points_to_draw(layout.points, p_wrong, suspect)
    values = np.stack([rows["value"].to_numpy()[drawn], best_label(rows)[drawn]])
    distinct, label = np.unique(values if scale.codes else scale.snap(values), return_inverse=True)
    labels = [scale.show(value) for value in distinct]
    facts = np.column_stack([drawn, *label, p_wrong[drawn]]).astype(np.float32)
    shade = {"given": values[0], "suggested": values[1], "suspicion": p_wrong[drawn]}[colour_by]

    figure = new_figure(theme, height=520)
    trace = go.Scatter if len(drawn) <= MOST_SVG_POINTS else go.Scattergl
    size = float(np.interp(np.log10(len(drawn) + 1), [2.5, 3.5, 4.7], [8, 5.5, 2]))
    outlined = {"symbol": "diamond", "size": size * 1.4, "line": {"color": theme.text, "width": size / 6}}
    for name, chosen, look in (
        ("Images", ~suspect[drawn], {"size": size, "opacity": 0.6}),
        ("Suspects", suspect[drawn], outlined),
    ):
        x, y = layout.points[drawn[chosen]].astype(np.float32).T
        figure.add_trace(
            trace(
                x=x,
                y=y,
                name=name,
                mode="markers",
                marker={**look, "color": shade[chosen].astype(np.float32), "coloraxis": "coloraxis"},
                customdata=facts[chosen],
                hoverinfo="text" if tooltips else "none",
                hovertext=_tooltips(facts[chosen], labels) if tooltips else None,
            )
        )
    x, y = layout.centroids.T
    line = {"color": theme.text, "width": 1.5}
    figure.add_trace(trace(x=x, y=y, name="Centroids, in order", mode="lines", line=line, hoverinfo="skip"))
    return figure.update_layout(
        annotations=_centroid_tags(snapshot, layout, theme),
        coloraxis=_colour_axis(colour_by, scale, theme),
        meta={"labels": labels, "anchors": _on_centroids(distinct, snapshot, layout).round(4).tolist()},
        xaxis={"visible": False, "range": _extent(layout.points[:, 0])},
        yaxis={"visible": False, "range": _extent(layout.points[:, 1])},
        hovermode="closest",
        legend={"itemsizing": "constant"},
    )


def _extent(places: np.ndarray) -> list[float]:
    low, high = float(np.nanmin(places)), float(np.nanmax(places))
    return [low - (high - low) * MARGIN, high + (high - low) * MARGIN]


def _on_centroids(values: np.ndarray, snapshot: Snapshot, layout: Layout) -> np.ndarray:
    known = snapshot.result.centroid_values
    return np.column_stack([np.interp(values, known, axis) for axis in layout.centroids.T])


def _centroid_tags(snapshot: Snapshot, layout: Layout, theme: Theme) -> list[dict[str, object]]:
    scale, classes = snapshot.scale, Classes.of(snapshot.scale, snapshot.result.band_edges)
    colours = ordered_colours((classes.centres - scale.low) / (scale.high - scale.low), theme)
    places = _on_centroids(classes.centres, snapshot, layout)
    spans = np.maximum(np.nanmax(layout.points, axis=0) - np.nanmin(layout.points, axis=0), 1e-6)
    drops = _drops(places / spans * [SMALLEST_WIDTH, -SMALLEST_HEIGHT], classes.names)
    return [
        {
            "x": x,
            "y": y,
            "ax": 0,
            "ay": drop,
            "arrowcolor": theme.text,
            "arrowwidth": 1,
            "text": f"<b>&nbsp;{short_name(name)}&nbsp;</b>",
            "font": {"size": 12},
            "bgcolor": theme.surface,
            "bordercolor": colour,
            "borderwidth": 2,
            "captureevents": True,
        }
        for name, colour, (x, y), drop in zip(classes.names, colours, places, drops, strict=True)
    ]


def _drops(pixels: np.ndarray, names: tuple[str, ...]) -> list[int]:
    """How far to move each tag down or up from its place, so that none hides another."""
    taken: list[tuple[float, float, float]] = []
    drops = []
    for (x, y), name in zip(pixels, names, strict=True):
        half_width = 9 + 3.2 * min(len(name), LONGEST_TICK)
        near = [other_y for other_x, other_y, other in taken if abs(other_x - x) < other + half_width]
        tries = count(0, TAG_PIXELS if y < pixels[:, 1].max() - SMALLEST_HEIGHT / 4 else -TAG_PIXELS)
        drops.append(next(drop for drop in tries if all(abs(y + drop - each) >= TAG_PIXELS for each in near)))
        taken.append((x, y + drops[-1], half_width))
    return drops


def _colour_axis(colour_by: Colouring, scale: Scale, theme: Theme) -> dict[str, object]:
    title = (
        "Probability that the label is wrong" if colour_by == "suspicion" else f"{colour_by.title()} label"
    )
    bar = {
        "thickness": 10,
        "len": 0.7,
        "outlinewidth": 0,
        "xpad": 4,
        "title": {"text": title, "side": "right"},
    }
    if colour_by == "suspicion":
        return {"colorscale": theme.heat, "cmin": 0, "cmax": 1, "colorbar": {**bar, "tickformat": ".0%"}}
    if scale.codes:
        bar |= {"tickvals": scale.codes, "ticktext": [short_name(scale.show(code)) for code in scale.codes]}
    return {"colorscale": theme.ordered, "cmin": scale.low, "cmax": scale.high, "colorbar": bar}


def _tooltips(facts: np.ndarray, labels: list[str]) -> list[str]:
    safe = escape_all(labels)
    return [
        f"Image {audit_id:.0f}<br>Given {safe[int(given)]}, suggested {safe[int(suggested)]}<br>"
        f"{p_wrong:.0%} likely wrong"
        for audit_id, given, suggested, p_wrong in facts.tolist()
    ]
