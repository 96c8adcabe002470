"""Figures of `core.analysis.fairness`: flag rates and the direction of suggestions, group by group."""

import pandas as pd
import plotly.graph_objects as go

from core.figures.style import LIGHT, Theme, escape_all, named_ticks, new_figure

ROW_PIXELS = 30


def flag_rates(table: pd.DataFrame, theme: Theme = LIGHT) -> go.Figure:
    """Each group's flag rate with its 90% interval, against the rate of the others at similar labels."""
    figure = _by_group(table, theme, "Share of images flagged, with its 90% interval")
    rate = table["flag_rate"]
    figure.add_bar(
        x=rate,
        orientation="h",
        showlegend=False,
        marker={"color": [theme.suspect if differs else theme.neutral for differs in table["rate_differs"]]},
        error_x={
            "array": table["rate_high"] - rate,
            "arrayminus": rate - table["rate_low"],
            "color": theme.muted,
            "thickness": 1.2,
            "width": 3,
        },
        hovertext=escape_all(table["group"]),
        customdata=table[["flagged", "images"]],
        hovertemplate="%{hovertext}<br>%{customdata[0]:,d} of %{customdata[1]:,d} flagged<extra></extra>",
    )
    figure.add_scatter(
        x=table["expected_rate"],
        mode="markers",
        name="Other images with similar labels",
        showlegend=True,
        marker={"symbol": "diamond", "size": 9, "color": theme.text},
        hovertemplate="Other images with similar labels: %{x:.1%}<extra></extra>",
    )
    return figure.update_xaxes(tickformat=".1~%", range=[0, 1.05 * max(table["rate_high"].max(), 0.01)])


def suggestion_directions(table: pd.DataFrame, theme: Theme = LIGHT) -> go.Figure:
    """The share of each group's labels that is moved down (to the left) and up (to the right)."""
    figure = _by_group(table, theme, "Share of labels moved")
    reach = 1.5 * max((table[["raised", "lowered"]].max(axis=1) / table["images"]).max(), 0.01)
    for column, name, sign, colour in (
        ("lowered", "Moved down", -1, theme.ordered[1]),
        ("raised", "Moved up", 1, theme.ordered[-3]),
    ):
        share = table[column] / table["images"]
        figure.add_bar(
            x=sign * share,
            orientation="h",
            name=name,
            marker={"color": colour},
            text=[f"{each:.1%}" for each in share],
            textposition="outside",
            cliponaxis=False,
            hovertext=escape_all(table["group"]),
            customdata=table[column],
            hovertemplate=f"%{{hovertext}}<br>{name}: %{{customdata:,d}}<extra></extra>",
        )
    figure.update_xaxes(showticklabels=False, showgrid=False, range=[-reach, reach])
    return figure.update_layout(barmode="overlay")


def _by_group(table: pd.DataFrame, theme: Theme, x_title: str) -> go.Figure:
    figure = new_figure(theme, x_title=x_title, height=110 + ROW_PIXELS * max(len(table), 3))
    y_axis = {
        **named_ticks(table["group"]),
        "autorange": "reversed",
        "showgrid": False,
        "ticklabelstandoff": 6,
    }
    return figure.update_layout(yaxis=y_axis, xaxis={"showgrid": True}, bargap=0.35)
