"""The instability plot: the risks that refits give, against the model's own."""

import numpy as np
import plotly.graph_objects as go

from imbforest_core.figures import theme
from imbforest_core.figures.decide import GUIDE, mark, root_axis
from imbforest_core.formatting import share
from imbforest_core.threshold.instability import Instability

_BANDS = (("low", "high", "95% of refits", 0.16), ("lower", "upper", "Half of refits", 0.36))


def instability_figure(found: Instability, method: str, threshold_risk: float) -> go.Figure:
    """In bands, so that it holds no patient's risk, and on square-root axes like calibration."""
    roots, color = np.sqrt(found.bands), theme.method_color(method)
    right, top = 1.04 * roots.risk.max(), 1.04 * roots.to_numpy().max()
    figure = theme.new_figure(
        "Risk from this model",
        "Risk from a refit",
        height=400,
        xaxis=root_axis(right),
        yaxis=root_axis(top),
    )
    for low, high, name, opacity in _BANDS:
        fill = theme.translucent(color, opacity)
        figure.add_scatter(
            x=np.append(roots.risk, roots.risk[::-1]),
            y=np.append(roots[high], roots[low][::-1]),
            mode="lines",
            fill="toself",
            fillcolor=fill,
            line={"color": fill, "width": 1},
            name=name,
            hoverinfo="skip",
        )
    told = [
        f"At {share(row.risk)}: {share(row.low)} to {share(row.high)}"
        for row in found.bands.itertuples()
    ]
    figure.add_scatter(
        x=roots.risk,
        y=roots.middle,
        mode="lines+markers",
        name="Median",
        line={"color": color, "width": 2.5},
        hovertext=told,
        hoverinfo="text",
    )
    ends = [0, right]
    figure.add_scatter(x=ends, y=ends, mode="lines", name="The same", line=GUIDE, hoverinfo="skip")
    if (place := np.sqrt(threshold_risk)) <= right:
        mark(figure, place, f"Threshold: {share(threshold_risk)}", on_left=place > 0.7 * right)
    return figure.update_layout(legend_traceorder="normal")
