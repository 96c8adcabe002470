"""How raters differ from one another."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.figures.style import LIGHT, Theme, escape_all, new_figure

MOST_RATERS = 2_000


def rater_scatter(raters: pd.DataFrame, theme: Theme = LIGHT) -> go.Figure:
    """Each rater's bias against her scatter, sized by her votes. `raters` is `Votes.raters`."""
    shown = raters.nlargest(MOST_RATERS, "votes")
    figure = new_figure(
        theme, x_title="Bias: votes lower ← → votes higher", y_title="Scatter about the consensus"
    )
    figure.add_scatter(
        x=shown["bias"],
        y=shown["noise"],
        mode="markers",
        marker={
            "size": 5 + 15 * np.sqrt(shown["votes"] / shown["votes"].max()),
            "color": theme.series[0],
            "opacity": 0.55,
            "line": {"width": 0.5, "color": theme.surface},
        },
        hovertext=escape_all(shown["rater"]),
        customdata=shown["votes"],
        hovertemplate="%{hovertext}<br>%{customdata:,d} votes, bias %{x:+.2f}<extra></extra>",
    )
    return figure.update_layout(yaxis={"rangemode": "tozero"}, margin={"t": 8})
