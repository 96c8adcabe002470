"""The figure of `core.analysis.fairness`: shifts, flag rates and moves, group by group."""

import pandas as pd
import plotly.graph_objects as go

from core.figures.style import LIGHT, Theme, add_panel, escape_all, rows_figure


def group_panels(table: pd.DataFrame, theme: Theme = LIGHT) -> go.Figure:
    """Side by side for each group: its shift, its flag rate, and the share of its labels that is moved."""
    figure = rows_figure(table["group"], theme, least_row_pixels=34)
    _add_shifts(figure, table, theme)
    _add_flag_rates(figure, table, theme)
    _add_moves(figure, table, theme)
    figure.update_traces(y=list(range(len(table))), hovertext=escape_all(table["group"]))
    return figure.update_layout(barmode="overlay", bargap=0.4, height=figure.layout.height + 24)


def _add_shifts(figure: go.Figure, table: pd.DataFrame, theme: Theme) -> None:
    reach = 1.1 * (table[["shift_low", "shift_high"]].abs().fillna(0).to_numpy().max() or 1)
    axis = add_panel(
        figure, 1, "Labelled lower ← → higher", centred=True, range=[-reach, reach], zeroline=True
    )
    figure.add_scatter(
        x=table["shift"],
        xaxis=axis,
        name="shift",
        mode="markers",
        marker={"size": 12, "color": _marked(table["shift_differs"], theme)},
        error_x=_whiskers(table["shift"], table["shift_low"], table["shift_high"], theme),
        hovertemplate="%{hovertext}<br>%{x:+.2f} against images that look the same<extra></extra>",
    )


def _add_flag_rates(figure: go.Figure, table: pd.DataFrame, theme: Theme) -> None:
    reach = 1.05 * max(table[["rate_high", "expected_rate"]].to_numpy().max(), 0.01)
    axis = add_panel(figure, 2, "Flagged (◆ others like it)", range=[0, reach], tickformat=".1~%")
    figure.add_bar(
        x=table["flag_rate"],
        xaxis=axis,
        name="flagged",
        orientation="h",
        marker={"color": _marked(table["rate_differs"], theme)},
        error_x=_whiskers(table["flag_rate"], table["rate_low"], table["rate_high"], theme),
        customdata=table[["flagged", "images"]],
        hovertemplate="%{hovertext}<br>%{customdata[0]:,d} of %{customdata[1]:,d} flagged<extra></extra>",
    )
    figure.add_scatter(
        x=table["expected_rate"],
        xaxis=axis,
        name="flagged",
        mode="markers",
        marker={"symbol": "diamond", "size": 9, "color": theme.text},
        hovertemplate="Other images with similar labels: %{x:.1%}<extra></extra>",
    )


def _add_moves(figure: go.Figure, table: pd.DataFrame, theme: Theme) -> None:
    reach = 1.6 * max((table[["raised", "lowered"]].max(axis=1) / table["images"]).max(), 0.01)
    axis = add_panel(
        figure, 3, "Moved down ← → moved up", centred=True, range=[-reach, reach], showticklabels=False
    )
    for column, name, sign, colour in (
        ("lowered", "moved down", -1, theme.ordered[1]),
        ("raised", "moved up", 1, theme.ordered[-3]),
    ):
        share = table[column] / table["images"]
        figure.add_bar(
            x=sign * share,
            xaxis=axis,
            name=name,
            orientation="h",
            marker={"color": colour},
            text=[f"{each:.1%}" if each else "" for each in share],
            textposition="outside",
            cliponaxis=False,
            customdata=table[column],
            hovertemplate=f"%{{hovertext}}<br>%{{customdata:,d}} {name}<extra></extra>",
        )


def _marked(differs: pd.Series, theme: Theme) -> list[str]:
    return [theme.suspect if each else theme.neutral for each in differs]


def _whiskers(middle: pd.Series, low: pd.Series, high: pd.Series, theme: Theme) -> dict[str, object]:
    return {"array": high - middle, "arrayminus": middle - low, "color": theme.muted, "thickness": 1.2}
