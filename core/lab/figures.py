"""The Lab's charts: the noise, the race, and what SOL and CASSOR do inside."""

import numpy as np
import plotly.graph_objects as go

from core.dataset.scale import Scale
from core.figures.style import LIGHT, Theme, named_ticks, translucent
from core.lab.metrics import mae
from core.lab.noise import transition_matrix
from core.lab.projector import large_figure, scale_ticks
from core.lab.race import ONE_THRESHOLD, RACERS, Race
from core.lab.readings import selection_table, sol_weights


def transition_figure(race: Race, theme: Theme = LIGHT) -> go.Figure:
    """For each true label, the share that was given each label."""
    levels, scale = race.material.levels, race.material.scale
    shares = transition_matrix(race.truth, race.given, levels)
    figure = large_figure(theme, "Given label", "True label")
    figure.add_heatmap(
        x=levels,
        y=levels,
        z=np.sqrt(shares),  # So that a single stray label still shows.
        zmin=0,
        zmax=1,
        customdata=shares,
        colorscale=theme.heat,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[[f"{share:.0%}" if share and len(levels) <= 10 else "" for share in row] for row in shares],
        texttemplate="%{text}",
        hovertemplate="True %{y}, given %{x}: %{customdata:.0%}<extra></extra>",
    )
    axis = {**scale_ticks(scale), "showgrid": False, "zeroline": False}
    return figure.update_layout(xaxis=axis, yaxis={**axis, "autorange": "reversed"}, margin={"t": 8})


def error_figure(race: Race, theme: Theme = LIGHT) -> go.Figure:
    """Each method's error against the truth, on images that it never trained on."""
    curves = {method: race.errors(method) for method in RACERS}
    return _curves(race, curves, "Error against the truth", theme)


def memorising_figure(race: Race, theme: Theme = LIGHT) -> go.Figure:
    """Each method's distance from its noisy labels. To get below the truth's own distance is to memorise."""
    curves = {method: race.distances_from_labels(method) for method in RACERS}
    figure, noise = (
        _curves(race, curves, "Distance from the noisy labels", theme),
        mae(race.given, race.truth),
    )
    if noise:
        figure.add_hrect(
            y0=0, y1=noise, fillcolor=translucent(theme.suspect, 0.08), line_width=0, layer="below"
        )
        figure.add_annotation(
            text="Closer than the truth is: memorising",
            font={"color": theme.suspect, "size": 14},
            x=1,
            y=0,
            xanchor="left",
            yanchor="bottom",
            showarrow=False,
        )
    return figure


def weights_figure(scale: Scale, sigma: float | None, theme: Theme = LIGHT) -> go.Figure:
    """SOL's α for an image labelled mid-scale: which centroids attract it, and which repel it (eq. 10)."""
    labels, weights, chances = sol_weights(scale, sigma)
    figure = large_figure(theme, "Centroid's label", "Weight α")
    for name, sign, colour in (("Attracts", 1, theme.suggested), ("Repels", -1, theme.given)):
        chosen = sign * weights > 0
        figure.add_bar(
            x=labels[chosen],
            y=weights[chosen],
            width=0.8 * scale.rank_width,
            name=name,
            marker={"color": colour},
            hovertemplate="%{x}: %{y:.3f}<extra></extra>",
        )
    figure.add_scatter(
        x=labels,
        y=chances * weights.max() / chances.max(),
        name="Where SOL thinks the truth lies (rescaled)",
        mode="lines+markers",
        line={"color": theme.muted, "dash": "dot", "width": 2},
        customdata=chances,
        hovertemplate="%{x}: %{customdata:.0%}<extra></extra>",
    )
    return figure.update_layout(barmode="overlay", xaxis=scale_ticks(scale))


def selection_figure(race: Race, class_aware: bool, theme: Theme = LIGHT) -> go.Figure:
    """The share of each class that the latest epoch trained on, split into right and wrong labels."""
    table = selection_table(race, "cassor" if class_aware else ONE_THRESHOLD)
    title = "CASSOR: a share of each class" if class_aware else "One threshold for all classes"
    figure = large_figure(theme, "Given label", "Share trained on")
    for column, name, colour in (("right", "Right labels", theme.suggested), ("wrong", "Wrong", theme.given)):
        figure.add_bar(
            y=table[column] / table["images"],
            name=name,
            marker={"color": colour},
            customdata=table[[column, "images"]],
            hovertemplate="%{customdata[0]} of %{customdata[1]} images<extra></extra>",
        )
    return figure.update_layout(
        title={"text": title, "font": {"size": 17, "weight": 600}, "y": 0.98, "yanchor": "top"},
        margin={"t": 68},
        barmode="stack",
        legend={"traceorder": "normal"},
        xaxis=named_ticks([name.replace(" to ", "–") for name in table.index]),
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
    )


def label_error_figure(race: Race, method: str = "sol", theme: Theme = LIGHT) -> go.Figure:
    """How many labels are how far from the truth, before and after refinement (SOL, figure 4)."""
    width = race.material.scale.rank_width
    figure = large_figure(theme, "Label's distance from the truth", "Images")
    for name, labels, colour in (
        ("Before", race.given, theme.given),
        ("After", race.refined(method), theme.suggested),
    ):
        counts = np.bincount((np.abs(labels - race.truth) / width).round().astype(int))
        figure.add_bar(
            x=np.arange(len(counts)) * width,
            y=counts,
            name=name,
            marker={"color": colour},
            hovertemplate="%{y} images off by %{x:.3~g}<extra></extra>",
        )
    # On a linear axis the few large errors, which refinement is after, would vanish beside the right labels.
    logarithmic = {"type": "log", "tickvals": [1, 3, 10, 30, 100, 300], "range": [-0.3, 2.8]}
    return figure.update_layout(yaxis=logarithmic, bargap=0.15, barcornerradius=0)


def _curves(race: Race, curves: dict[str, list[float]], title: str, theme: Theme) -> go.Figure:
    figure = large_figure(theme, "Epoch", title)
    colours = (theme.suspect, *theme.series[:3])
    for (method, curve), colour in zip(curves.items(), colours, strict=True):
        figure.add_scatter(
            x=np.arange(1, len(curve) + 1),
            y=curve,
            name=RACERS[method],
            mode="lines",
            line={"color": colour, "width": 4, "dash": "dot" if method == "plain" else "solid"},
            hovertemplate="%{y:.2f}",
        )
    # The first epochs of an untrained network would otherwise set the height.
    settled = [value for curve in curves.values() for value in curve[2:]]
    top = 1.15 * max(*settled, mae(race.given, race.truth), 0.2 * race.truth.std())
    return figure.update_layout(
        xaxis={"range": [1, race.lesson.epochs]}, yaxis={"range": [0, top]}, hovermode="x unified"
    )
