"""What the noise model learned."""

import plotly.graph_objects as go

from core.figures.style import LIGHT, Theme, new_figure
from core.findings.scores import Noise


def noise_shares(noise: Noise, theme: Theme = LIGHT) -> go.Figure:
    """The labels as one bar: exact, near misses, and unrelated to their image."""
    figure = new_figure(theme, height=72)
    for name, share, colour in (
        ("Exact", noise.exact, theme.neutral),
        ("Near miss", noise.near, theme.heat[2]),
        ("Unrelated", noise.unrelated, theme.heat[4]),
    ):
        figure.add_bar(
            x=[share],
            orientation="h",
            name=f"{name} {share:.0%}",
            marker={"color": colour},
            hovertemplate=f"{name}: %{{x:.1%}}<extra></extra>",
        )
    return figure.update_layout(
        barmode="stack",
        xaxis={"visible": False, "range": [0, 1]},
        yaxis={"visible": False},
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        margin={"l": 0, "r": 0, "b": 0},
    )
