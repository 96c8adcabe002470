"""The map: images placed by SOL's embedding, with the ranks' centroids joined in order."""

from typing import Literal, get_args

import numpy as np
import plotly.graph_objects as go

from core.analysis.classes import Classes, best_label
from core.analysis.layout import Layout
from core.analysis.map_selection import points_to_draw, undecided_suspects
from core.dataset.scale import Scale
from core.errors import AuditError
from core.figures.style import LIGHT, Theme, escape_all, fitted, lines_of, new_figure, ordered_colours
from core.snapshots.snapshot import Snapshot

Colouring = Literal["given", "suggested", "suspicion"]
COLOURINGS: tuple[Colouring, ...] = get_args(Colouring)
# Past this many points SVG is slow; below it, WebGL costs more to start than it saves.
MOST_SVG_POINTS = 4_000
MARGIN = 0.06
TAG_LETTERS, LETTER_PIXELS = 18, 6.5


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
    distinct, label = np.unique(
        np.where(bool(scale.codes) | scale.is_stray(values), values, scale.snap(values)), return_inverse=True
    )
    labels = [scale.show(value) for value in distinct]
    facts = np.column_stack([drawn, *label, p_wrong[drawn]]).astype(np.float32)
    shade = (
        p_wrong[drawn] if colour_by == "suspicion" else scale.position(values[COLOURINGS.index(colour_by)])
    )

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
    figure.add_trace(trace(x=x, y=y, name="Labels, in order", mode="lines", line=line, hoverinfo="skip"))
    _add_classes(figure, snapshot, layout, theme)
    return figure.update_layout(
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


def _add_classes(figure: go.Figure, snapshot: Snapshot, layout: Layout, theme: Theme) -> None:
    """A ring on the line for each class, and its tag in the margin, where it hides no image."""
    scale, classes = snapshot.scale, Classes.of(snapshot.scale, snapshot.result.band_edges)
    colours = ordered_colours(scale.to_rank(classes.centres) / (scale.n_ranks - 1), theme)
    x, y = _on_centroids(classes.centres, snapshot, layout).T
    figure.add_scatter(
        x=x,
        y=y,
        mode="markers",
        marker={"symbol": "circle-open", "size": 22, "color": colours, "line": {"width": 3}},
        hovertext=escape_all(classes.names),
        hoverinfo="text",
        showlegend=False,
    )
    for index, (name, colour) in enumerate(zip(classes.names, colours, strict=True)):
        figure.add_annotation(
            text=f"<b>{fitted(name, TAG_LETTERS)}</b>",
            x=1,
            y=(index + 0.5) / len(colours),
            xref="paper",
            yref="paper",
            xanchor="left",
            yanchor="middle",
            showarrow=False,
            font={"size": 12},
            bordercolor=colour,
            borderwidth=3,
            borderpad=3,
            captureevents=True,
        )
    longest = max(len(line) for name in classes.names for line in lines_of(name, TAG_LETTERS))
    figure.update_layout(margin={"r": 22 + LETTER_PIXELS * longest})


def _colour_axis(colour_by: Colouring, scale: Scale, theme: Theme) -> dict[str, object]:
    if colour_by != "suspicion":  # The tags are the key.
        low, high = scale.position([scale.low, scale.high])
        return {"colorscale": theme.ordered, "cmin": low, "cmax": high, "showscale": False}
    below = {"orientation": "h", "y": 0, "yanchor": "top", "thickness": 8, "len": 0.7, "outlinewidth": 0}
    bar = {**below, "title": {"text": "Likely wrong", "side": "top"}, "tickformat": ".0%"}
    return {"colorscale": theme.heat, "cmin": 0, "cmax": 1, "colorbar": bar}


def _tooltips(facts: np.ndarray, labels: list[str]) -> list[str]:
    safe = escape_all(labels)
    return [
        f"Image {audit_id:.0f}<br>Given {safe[int(given)]}, suggested {safe[int(suggested)]}<br>"
        f"{p_wrong:.0%} likely wrong"
        for audit_id, given, suggested, p_wrong in facts.tolist()
    ]
