"""Columns by importance."""

import pandas as pd
import plotly.graph_objects as go

from imbforest_core.figures import theme

LABEL_LETTERS = 36


def importance_figure(ranking: pd.DataFrame, method: str, measure: str) -> go.Figure:
    """A bar for each row of `ranking`; hatched where its interval reaches 0."""
    figure = theme.new_figure(measure, height=120 + 30 * len(ranking), barmode="overlay")
    has_intervals = "significant" in ranking
    significant = ranking["significant"] if has_intervals else pd.Series(True, ranking.index)
    color = theme.method_color(method)
    for name, rows, fill, pattern in [
        ("Clearly used", ranking[significant], color, ""),
        ("Could be chance", ranking[~significant], theme.translucent(color, 0.25), "/"),
    ]:
        reach = rows["high"] - rows["importance"] if has_intervals else None
        figure.add_bar(
            name=name,
            x=rows["importance"],
            y=rows.index,
            orientation="h",
            width=0.65,
            marker={"color": fill, "pattern": {"shape": pattern, "fgcolor": color}},
            error_x={"array": reach, "color": theme.GUIDE_COLOR, "visible": has_intervals},
            customdata=[theme.escape(column) for column in rows["column"]],
            hovertemplate="%{customdata}: %{x:.4f}<extra></extra>",
            showlegend=has_intervals,
        )
    labels = [
        name if len(name) <= LABEL_LETTERS else f"{name[: LABEL_LETTERS - 1]}…"
        for name in ranking["column"]
    ]
    figure.update_yaxes(
        tickvals=ranking.index,
        ticktext=[theme.escape(label) for label in labels],
        range=[len(ranking) - 0.5, -0.5],
        showgrid=False,
    )
    return figure.update_xaxes(zeroline=True, zerolinecolor=theme.GUIDE_COLOR, showgrid=True)
