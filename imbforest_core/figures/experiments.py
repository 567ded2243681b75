"""The stress test's curves, and a reproduction's figures beside the paper's."""

from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from imbforest_core.experiments.design import Reproduction
from imbforest_core.figures import theme
from imbforest_core.models.methods import METHODS

MOST_METHODS_AS_DOTS = 5
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down")


def stress_figure(table: pd.DataFrame, measure: str, label: str) -> go.Figure:
    """A `stress_table`: a panel for each number of events, over its share of rare events."""
    panels = table.groupby("training_events", sort=False)
    figure = make_subplots(
        2,
        len(panels),
        shared_xaxes=True,
        shared_yaxes=True,
        row_heights=[0.8, 0.2],
        vertical_spacing=0.04,
        horizontal_spacing=0.03,
        subplot_titles=[f"{str(events).capitalize()} events" for events, _ in panels],
    ).update_annotations(font_size=14)
    for column, (_, rows) in enumerate(panels, start=1):
        methods = rows.groupby("method", sort=False)
        for (method, line), symbol in zip(methods, cycle(_SYMBOLS)):
            traces = _banded_line(line, str(method), measure, symbol, in_legend=column == 1)
            figure.add_traces(traces, rows=1, cols=column)
        figure.add_trace(_rare_bars(rows.drop_duplicates("noise_columns")), row=2, col=column)
    figure.update_xaxes(type="category", tickangle=0)
    figure.update_xaxes(title_text="Noise columns", row=2)
    figure.update_yaxes(range=[-0.04, 1.04], dtick=0.25, row=1)
    figure.update_yaxes(range=[0, 1.5], showticklabels=False, showgrid=False, row=2)
    figure.update_yaxes(title_text=label, row=1, col=1)
    figure.update_yaxes(title_text="Rare", row=2, col=1)
    return theme.themed(figure, height=390, margin_t=56, legend_y=1.1)


def _banded_line(
    rows: pd.DataFrame, method: str, measure: str, symbol: str, *, in_legend: bool
) -> list[go.Scatter]:
    x, color = [f"{noise:,}" for noise in rows["noise_columns"]], theme.method_color(method)
    low, high = list(rows[f"{measure}_low"]), list(rows[f"{measure}_high"])
    band = go.Scatter(
        x=x + x[::-1],
        y=low + high[::-1],
        mode="lines",
        fill="toself",
        fillcolor=theme.translucent(color, 0.16),
        # With a single level of noise the band has no width, and its edge is all there is to see.
        line={"color": color, "width": 2 if len(x) == 1 else 0},
        hoverinfo="skip",
        showlegend=False,
        legendgroup=method,
    )
    line = go.Scatter(
        x=x,
        y=list(rows[measure]),
        name=METHODS[method].label,
        mode="lines+markers",
        line={"color": color, "dash": theme.method_dash(method), "width": 2.5},
        marker={"symbol": symbol, "size": 9},
        customdata=list(zip(low, high, strict=True)),
        hovertemplate="%{y:.3f} (%{customdata[0]:.3f} to %{customdata[1]:.3f})",
        showlegend=in_legend,
        legendgroup=method,
    )
    return [band, line]


def _rare_bars(rows: pd.DataFrame) -> go.Bar:
    return go.Bar(
        x=[f"{noise:,}" for noise in rows["noise_columns"]],
        y=list(rows["rare_share"]),
        width=0.3,
        marker_color=theme.translucent(theme.TYPE_COLORS["rare"], 0.6),
        texttemplate="%{y:.0%}",
        textposition="outside",
        constraintext="none",
        hovertemplate="%{y:.0%} of the training events are rare<extra></extra>",
        showlegend=False,
    )


def reproduction_figure(result: Reproduction, measure: str) -> go.Figure:
    """One measure for every scenario and method: dots, or a grid where the methods are many."""
    many = result.grid(measure).shape[1] > MOST_METHODS_AS_DOTS
    return _shaded_grid(result, measure) if many else _dots(result, measure)


def _dots(result: Reproduction, measure: str) -> go.Figure:
    """Ours filled, with two standard errors each way; the paper's hollow, on a line to ours."""
    shown = result.experiment.measures[measure]
    values, errors, paper = (
        result.grid(measure, column) * shown.scale
        for column in ("value", "standard_error", "paper")
    )
    scenarios, methods = values.shape
    row_height = (5 if scenarios > 20 else 11) * methods + (4 if scenarios > 20 else 12)
    figure = theme.new_figure(shown.title, height=120 + row_height * scenarios)
    for place, (method, symbol) in enumerate(zip(values, _SYMBOLS, strict=False)):
        y = np.arange(scenarios) + 0.75 * (place - (methods - 1) / 2) / methods
        color, label = theme.method_color(method), shown.method_label(method)
        hover = f"%{{customdata}}: %{{x:.{shown.decimals}f}}"
        common = {"y": y, "customdata": list(values.index), "legendgroup": method}
        common |= {"mode": "markers", "hovertemplate": hover, "cliponaxis": False}
        if paper[method].notna().any():
            figure.add_trace(_links(values[method], paper[method], y, method))
            hollow = {"color": color, "symbol": f"{symbol}-open", "size": 12, "line_width": 1.5}
            figure.add_scatter(x=paper[method], name=f"{label}, paper", marker=hollow, **common)
        figure.add_scatter(
            x=values[method],
            name=label,
            marker={"color": color, "symbol": symbol, "size": 8},
            error_x={"array": 2 * errors[method], "color": color, "width": 0, "thickness": 2.5},
            **common,
        )
    for row in range(0, scenarios, 2):
        stripe = {"fillcolor": theme.translucent(theme.GUIDE_COLOR, 0.1), "line_width": 0}
        span = {"x0": 0, "x1": 1, "y0": row - 0.5, "y1": row + 0.5}
        figure.add_shape(type="rect", xref="paper", layer="below", **span, **stripe)
    # The chart is often taller than the screen, so its scale comes first.
    figure.update_xaxes(showgrid=True, rangemode="tozero", side="top")
    legend = {"yref": "container", "y": 1, "yanchor": "top", "traceorder": "normal"}
    figure.update_layout(showlegend=True, legend=legend, margin_t=90)
    return figure.update_yaxes(
        tickvals=list(range(scenarios)),
        ticktext=list(values.index),
        range=[scenarios - 0.5, -0.5],
        showgrid=False,
    )


def _links(ours: pd.Series, paper: pd.Series, y: np.ndarray, method: str) -> go.Scatter:
    breaks = np.full(len(y), np.nan)
    return go.Scatter(
        x=np.column_stack([ours, paper, breaks]).ravel(),
        y=np.column_stack([y, y, breaks]).ravel(),
        mode="lines",
        line={"color": theme.method_color(method), "width": 1, "dash": "dot"},
        hoverinfo="skip",
        showlegend=False,
        legendgroup=method,
    )


def _shaded_grid(result: Reproduction, measure: str) -> go.Figure:
    shown, cells = result.experiment.measures[measure], result.cells(measure)
    values = result.grid(measure) * shown.scale
    grid = go.Heatmap(
        z=values.to_numpy(),
        x=[label.replace(" ", "<br>", 1) for label in cells],
        y=list(values.index),
        text=values.map(lambda v: "–" if np.isnan(v) else f"{v:.{shown.decimals}f}").to_numpy(),
        texttemplate="%{text}",
        textfont={"color": "#14202E", "size": 12},
        customdata=cells.to_numpy(),
        hovertemplate=f"%{{y}}, %{{x}}<br>{shown.title}: %{{customdata}}<extra></extra>",
        colorscale=["#F1F6FC", "#6FAAE6"],
        showscale=False,
        xgap=2,
        ygap=2,
    )
    figure = theme.themed(go.Figure(grid), height=90 + 34 * len(values))
    figure.update_xaxes(side="top", type="category", showgrid=False)
    return figure.update_yaxes(autorange="reversed", type="category", showgrid=False)
