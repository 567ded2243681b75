"""The forest plot of sites that were each left out in turn."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from imbforest_core.figures import theme
from imbforest_core.text import counted, shortened

MOST_NAMED, LINE_HEIGHT, LONGEST_NAME = 28, 20, 18
"""More sites than this share the same height, and are named only on hover and in the table."""
_AXES = {
    # The guide, and the widest that the axis may run.
    "AUC": (0.5, 0.3, 1.0),
    "Observed / expected": (1.0, 0.0, 4.0),
    "Calibration slope": (1.0, -0.5, 2.5),
}


def sites_figure(estimates: pd.DataFrame, method: str) -> go.Figure:
    """A panel for each measure of `report.elsewhere.site_estimates`. It always fits a page."""
    panels = estimates.groupby("measure", sort=False)
    titles = list(panels.groups)
    figure = make_subplots(
        1, len(panels), shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.06
    )
    sites = estimates[estimates.kind == "site"].drop_duplicates("site")
    names = [
        _name(site, int(events)) for site, events in zip(sites.site, sites.events, strict=True)
    ]
    lines = min(len(names), MOST_NAMED)
    places = np.linspace(0, lines - 1, len(names))
    styles: dict[str, tuple[Any, ...]] = {
        "site": (
            places,
            names,
            theme.method_color(method),
            "square",
            8 if lines == len(names) else 4,
            1.5,
        ),
        "mean": ([lines + 0.5], ["Pooled"], theme.EVENT_COLOR, "diamond", 13, 2),
        "range": ([lines + 1.5], ["At a new site"], theme.AMBER, "square", 1, 8),
    }
    for column, (measure, panel) in enumerate(panels, 1):
        guide, least, most = _AXES[measure]
        for kind, rows in panel.groupby("kind", sort=False):
            y, labels, color, symbol, size, thickness = styles[kind]
            value, low, high = (rows[end].clip(least, most) for end in ("value", "low", "high"))
            figure.add_scatter(
                x=value,
                y=y,
                mode="markers",
                marker={"color": color, "size": size, "symbol": symbol},
                error_x={
                    "array": high - value,
                    "arrayminus": value - low,
                    "width": 0,
                    "thickness": thickness,
                },
                hoverinfo="text",
                hovertext=[
                    f"{label}: {row.value:.2f} ({row.low:.2f} to {row.high:.2f})"
                    for label, row in zip(labels, rows.itertuples(), strict=True)
                ],
                row=1,
                col=column,
            )
        line = {"color": theme.GUIDE_COLOR, "width": 1, "dash": "dot"}
        figure.add_vline(guide, line=line, row=1, col=column)
    ticks = dict(zip(places, names, strict=True))
    if lines < len(names):
        ticks = {
            0: "Most events",
            (lines - 1) / 2: f"{len(names):,} sites",
            lines - 1: "Fewest events",
        }
    ticks |= {
        styles[kind][0][0]: styles[kind][1][0]
        for kind in ("mean", "range")
        if kind in set(estimates.kind)
    }
    figure.update_yaxes(
        tickvals=list(ticks),
        ticktext=list(ticks.values()),
        range=[lines + 2.3, -0.8],
        showgrid=False,
    )
    figure.update_annotations(font_size=13)
    return theme.themed(figure, height=130 + LINE_HEIGHT * lines, showlegend=False)


def _name(site: str, events: int) -> str:
    short = shortened(site, LONGEST_NAME)
    return f"{theme.escape(short)} ({counted(events, 'event') if events else 'no events'})"
