"""How rare the event is, as squares that can be counted."""

import numpy as np
import plotly.graph_objects as go

from imbforest_core.figures import theme

SQUARES = 1000
_ASPECT = 2.5
_LONGEST_LABEL = 28


def rarity_figure(events: int, rows: int, event: str) -> go.Figure:
    """A square a row, or 1,000 squares in the same proportion for a longer table."""
    squares = min(rows, SQUARES)
    share = events * squares / rows
    marked = min(max(round(share), 1), squares - 1)
    height = max(1, round(np.sqrt(squares / _ASPECT)))
    places = np.arange(-(-squares // height) * height)
    kinds = np.where(places < squares, places < marked, np.nan).reshape(-1, height).T
    label = theme.escape(event if len(event) <= _LONGEST_LABEL else event[:_LONGEST_LABEL] + "…")
    amount = f"{share:.2g}" if share < 10 else f"{marked:,}"
    out_of = f"of {rows:,} rows" if rows == squares else f"in every {squares:,} rows"
    figure = theme.new_figure(height=250, dragmode=False)
    figure.add_heatmap(
        z=kinds,
        zmin=0,
        zmax=1,
        colorscale=[[0, theme.translucent(theme.OTHER_COLOR, 0.25)], [1, theme.EVENT_COLOR]],
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    figure.add_annotation(
        text=f'<span style="color:{theme.EVENT_COLOR}">■</span> <b>{label}</b>: {amount} {out_of}',
        x=-0.5,
        y=-0.5,
        xanchor="left",
        yanchor="bottom",
        showarrow=False,
        font_size=14,
    )
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return figure.update_layout(
        margin={"l": 0, "r": 0, "t": 26, "b": 0},
        xaxis=axis | {"constraintoward": "left", "range": [-0.5, kinds.shape[1] - 0.5]},
        yaxis=axis | {"scaleanchor": "x", "constraintoward": "top", "range": [height - 0.5, -0.5]},
    )
