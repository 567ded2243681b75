"""Sensitivity, specificity and the G-mean against the threshold, and the ROC curve."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from imbforest_core.figures import theme
from imbforest_core.formatting import as_set
from imbforest_core.metrics.thresholds import RankedScores

POINTS = 400
_RATES = {"g_mean": "G-mean", "tpr": "Sensitivity", "tnr": "Specificity"}


def _is_share(ranked: RankedScores) -> bool:
    return all(side[0] >= 0 and side[-1] <= 1 for side in (ranked.events, ranked.others))


def threshold_table(ranked: RankedScores, q: float | None = None) -> pd.DataFrame:
    """The counts and rates at a bounded number of thresholds, spread as the figure's axis is."""
    chosen = [] if q is None else [q]
    if not _is_share(ranked):
        ends = [*ranked.events[[0, -1]], *ranked.others[[0, -1]], *chosen]
        return ranked.curve_at(np.union1d(np.linspace(min(ends), max(ends), POINTS), chosen))
    lowest = min([ranked.prevalence / 30, *(each / 2 for each in chosen if each > 0)])
    grid = np.geomspace(lowest, 1, POINTS)
    return ranked.curve_at(np.union1d(grid, [ranked.prevalence, *filter(None, chosen)]))


def threshold_figure(ranked: RankedScores, q: float | None = None) -> go.Figure:
    """Scores from 0 to 1 get a logarithmic axis, with the prevalence marked. `q` is marked too."""
    curve, is_share = threshold_table(ranked, q), _is_share(ranked)
    place = math.log10 if is_share else float
    low, high = place(curve.q.iloc[0]), place(curve.q.iloc[-1])
    figure = theme.new_figure(
        "Threshold q" + ", on a logarithmic scale" * is_share,
        hovermode="x unified",
        xaxis={"type": "log" if is_share else "linear", "range": [low, high], "showgrid": True},
        yaxis={"range": [-0.02, 1.18], "tickvals": [0, 0.25, 0.5, 0.75, 1], "hoverformat": ".3f"},
    ).update_xaxes(tickformat="~g", hoverformat=".3~r", dtick="D2" if is_share else None)
    for rate, name in _RATES.items():
        line = {"color": theme.RATE_COLORS[rate], "dash": theme.RATE_DASHES[rate]}
        figure.add_scatter(x=curve.q, y=curve[rate], name=name, mode="lines", line=line)
    figure.data[0].line.width = 3
    marks = {ranked.prevalence: ("Prevalence", "dot", 1.13)} if is_share else {}
    if q is not None and (q > 0 or not is_share):
        marks[q] = ("q = prevalence" if q in marks else "q", "solid", 1.06)
    for value, (name, dash, level) in marks.items():
        line = {"color": theme.GUIDE_COLOR, "dash": dash}
        figure.add_shape(type="line", x0=value, x1=value, y0=0, y1=level, line=line)
        side = "right" if place(value) > (low + 2 * high) / 3 else "left"
        words = f"{name} = {as_set(value)}"
        figure.add_annotation(x=place(value), y=level, text=words, showarrow=False, xanchor=side)
    return figure


def roc_figure(ranked: RankedScores, q: float) -> go.Figure:
    """With a corner at each of up to POINTS of the events' scores, and a dot at `q`."""
    corners = np.quantile(ranked.events, np.linspace(0, 1, POINTS), method="nearest")
    curve = ranked.curve_at(np.unique([-np.inf, *corners, *np.nextafter(corners, np.inf), np.inf]))
    chosen, axis = ranked.curve_at([q]), {"range": [-0.02, 1.02], "showgrid": True}
    figure = theme.new_figure(
        "1 − specificity", "Sensitivity", showlegend=False, xaxis=axis, yaxis=axis
    )
    guessing = {"color": theme.GUIDE_COLOR, "dash": "dot"}
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=guessing)
    figure.add_scatter(x=1 - curve.tnr, y=curve.tpr, mode="lines", line={"color": theme.BLUE})
    dot = {"color": theme.EVENT_COLOR, "size": 10}
    return figure.add_scatter(x=1 - chosen.tnr, y=chosen.tpr, mode="markers", marker=dot)
