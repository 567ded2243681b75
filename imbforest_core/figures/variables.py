"""Columns by importance, and the risk along one column."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from imbforest_core.figures import theme
from imbforest_core.formatting import as_set, share
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.text import shortened
from imbforest_core.variables.effects import Effect

LABEL_LETTERS = 36
PANELS_ACROSS = 3
SPREAD_HEIGHT = 0.18
"""The share of a chart that the table's rows take, beneath the risk."""


def importance_figure(ranking: pd.DataFrame, method: str, measure: str) -> go.Figure:
    """A bar for each row of `ranking`; hatched where it could be chance."""
    figure = theme.new_figure(measure, height=120 + 30 * len(ranking), barmode="overlay")
    has_intervals = "significant" in ranking
    significant = ranking["significant"] if has_intervals else pd.Series(True, ranking.index)
    color = theme.method_color(method)
    for name, rows, fill, pattern in [
        ("Clearly used", ranking[significant], color, ""),
        ("Could be chance", ranking[~significant], theme.translucent(color, 0.25), "/"),
    ]:
        lines = {"color": theme.GUIDE_COLOR, "visible": has_intervals}
        if has_intervals:
            lines["array"] = rows["high"] - rows["importance"]
            lines["arrayminus"] = rows["importance"] - rows["low"]
        figure.add_bar(
            name=name,
            x=rows["importance"],
            y=rows.index,
            orientation="h",
            width=0.65,
            marker={"color": fill, "pattern": {"shape": pattern, "fgcolor": color}},
            error_x=lines,
            customdata=[theme.escape(column) for column in rows["column"]],
            hovertemplate="%{customdata}: %{x:.4f}<extra></extra>",
            showlegend=has_intervals,
        )
    figure.update_yaxes(
        tickvals=ranking.index,
        ticktext=[_label(name) for name in ranking["column"]],
        range=[len(ranking) - 0.5, -0.5],
        showgrid=False,
    )
    return figure.update_xaxes(zeroline=True, zerolinecolor=theme.GUIDE_COLOR, showgrid=True)


def effect_figure(effect: Effect, table: pd.DataFrame, method: str, top: float) -> go.Figure:
    """The risk in `table` over the rows that lie there. `top` is the highest risk of any chart."""
    unit = f" ({theme.escape(effect.unit)})" if effect.unit else ""
    figure = theme.new_figure(
        _label(effect.column) + unit, "Risk", height=290, showlegend=False, bargap=0.1
    )
    names = [_label(x if isinstance(x, str) else as_set(x)) for x in table["value"]]
    places = table["value"] if effect.is_curve else list(range(len(table)))
    figure.add_scatter(
        x=places,
        y=table["risk"],
        mode="lines" if effect.is_curve else "markers",
        line={"color": theme.method_color(method), "width": 3},
        marker={"size": 11},
        customdata=[f"{name}: {share(x)}" for name, x in zip(names, table["risk"], strict=True)],
        hovertemplate="%{customdata}<extra></extra>",
    )
    figure.add_bar(
        x=places,
        y=table["rows"],
        yaxis="y2",
        width=None if effect.is_curve else 0.4,
        marker={"color": theme.translucent(theme.GUIDE_COLOR, 0.55)},
        hovertemplate="%{y:,} rows<extra></extra>",
    )
    if not effect.is_curve:
        figure.update_xaxes(tickvals=places, ticktext=names, range=[-0.6, len(table) - 0.4])
    return figure.update_layout(
        margin={"t": 10},
        xaxis={"anchor": "y2"},
        yaxis={"domain": [SPREAD_HEIGHT + 0.06, 1], "range": [0, 1.08 * top], "tickformat": "~%"},
        yaxis2={
            "domain": [0, SPREAD_HEIGHT],
            "title": {"text": "Rows"},
            "showticklabels": False,
            "showgrid": False,
        },
    )


def effects_figure(effects: Sequence[Effect], curve: Recalibration, method: str) -> go.Figure:
    """A small panel for each, all on one scale of risk."""
    across = min(len(effects), PANELS_ACROSS)
    down, tables = -(-len(effects) // across), [effect.table(curve) for effect in effects]
    names = [_label(f"{x.column} ({x.unit})" if x.unit else x.column, 26) for x in effects]
    figure = make_subplots(
        down, across, subplot_titles=names, vertical_spacing=0.22, horizontal_spacing=0.08
    )
    for place, (effect, table) in enumerate(zip(effects, tables, strict=True)):
        at = {"row": 1 + place // across, "col": 1 + place % across}
        places = table["value"] if effect.is_curve else list(range(len(table)))
        mode, line = (
            "lines" if effect.is_curve else "markers",
            {"color": theme.method_color(method), "width": 2.5},
        )
        figure.add_scatter(x=places, y=table["risk"], mode=mode, line=line, marker_size=9, **at)
        if not effect.is_curve:
            letters = max(4, 24 // max(len(table), 1))
            levels = [
                _label(x if isinstance(x, str) else as_set(x), letters) for x in table["value"]
            ]
            figure.update_xaxes(
                tickvals=places, ticktext=levels, range=[-0.6, len(table) - 0.4], **at
            )
    top = max(max(table["risk"], default=0) for table in tables)
    figure.update_yaxes(range=[0, 1.08 * top], tickformat="~%").update_annotations(font_size=13)
    return theme.themed(figure, height=30 + 170 * down, showlegend=False)


def _label(name: str, letters: int = LABEL_LETTERS) -> str:
    return theme.escape(shortened(name, letters))
