"""The cumulative risk of flagged and of cleared patients, with the numbers at risk beneath."""

import numpy as np
import plotly.graph_objects as go

from imbforest_core.figures import theme
from imbforest_core.formatting import as_set
from imbforest_core.threshold.over_time import SIDES, RiskOverTime

_LINES = ({"color": theme.EVENT_COLOR}, {"color": theme.OTHER_COLOR, "dash": "dash"})
_ROW = 0.09
"""The height of a row of numbers, as a share of the curves'."""


def over_time_figure(found: RiskOverTime) -> go.Figure:
    highest, end = max(found.table["risk"].max(), 1e-4), found.marks[-1]
    steps = np.outer(10.0 ** np.arange(-5, 1), [1, 2, 5]).ravel()
    step = steps[np.argmax(highest / steps <= 5)]
    ticks = np.arange(np.ceil(highest / step) + 1) * step
    row = _ROW * ticks[-1]
    figure = theme.new_figure(
        f"Time, in {found.unit}" if found.unit else "Time",
        "Cumulative risk",
        height=420,
        hovermode="x unified",
        showlegend=True,
        xaxis={
            "range": [-0.2 * end, 1.05 * end],
            "tickvals": found.marks.tolist(),
            "ticktext": list(map(as_set, found.marks)),
            "hoverformat": ".3~r",
        },
        yaxis={
            "range": [-3.7 * row, 1.03 * ticks[-1]],
            "tickvals": ticks.tolist(),
            "ticktext": [f"{100 * tick:g}%" for tick in ticks],
            "hoverformat": ".1%",
        },
    )

    def write(time: float, line: int, words: str, anchor: str = "center") -> None:
        figure.add_annotation(x=time, y=-line * row, text=words, showarrow=False, xanchor=anchor)

    write(-0.2 * end, 1, "<b>At risk</b>", "left")
    for place, (side, line) in enumerate(zip(SIDES, _LINES, strict=True), start=2):
        own = found.table[found.table["patients"] == side]
        if len(own):
            figure.add_scatter(x=own["time"], y=own["risk"], name=side, mode="lines", line=line)
            write(-0.2 * end, place, side, "left")
            for point in own[own["time"].isin(found.marks)].itertuples():
                write(point.time, place, f"{point.at_risk:,}")
    return figure
