"""The cohort's flow diagram: from the rows in a file to the rows analysed."""

import textwrap
from collections.abc import Sequence

import plotly.graph_objects as go

from imbforest_core.data.dataset import Dataset
from imbforest_core.figures import theme
from imbforest_core.text import counted

_LINE, _PADDING, _GAP = 17, 14, 16
"""Heights, in pixels."""
_MAIN, _ASIDE = (0.0, 0.4), (0.45, 1.0)
_LETTERS = 90
"""To the figure's width."""


def flow_figure(dataset: Dataset) -> go.Figure:
    """A test set's flow is drawn beneath that of the development rows."""
    figure, top = go.Figure(), 1.0
    for part, purpose in ((dataset, "Development"), (dataset.test, "Test set")):
        if part is not None:
            top = _add_flow(figure, part, purpose, top) + 2 * _GAP
    bottom = top - 2 * _GAP + 1
    figure.update_xaxes(visible=False, range=[-0.005, 1.005])
    figure.update_yaxes(visible=False, range=[bottom, 0])
    return theme.themed(figure, height=int(bottom) + 12, margin={"t": 2, "b": 2})


def _add_flow(figure: go.Figure, part: Dataset, purpose: str, top: float) -> float:
    first, *steps = part.flow
    stem, line = sum(_MAIN) / 2, {"color": theme.GUIDE_COLOR, "width": 1.5}
    start = _add_box(figure, _MAIN, top, [f"{first.label}: {first.remaining:,}"])
    end = start + _GAP
    for step in steps:
        top, end = end, _add_box(figure, _ASIDE, end, [f"{step.label}: {step.excluded:,}"])
        middle, end = (top + end) / 2, end + _GAP / 2
        figure.add_shape(type="line", x0=stem, x1=_ASIDE[0], y0=middle, y1=middle, line=line)
    end += _GAP / 2
    figure.add_shape(type="line", x0=stem, x1=stem, y0=start, y1=end, line=line)
    arrow = {"symbol": "triangle-down", "size": 9, "color": theme.GUIDE_COLOR}
    figure.add_scatter(x=[stem], y=[end - 5], mode="markers", marker=arrow, showlegend=False)
    lines = [
        f"{purpose}: {counted(part.rows, 'row')}",
        f"{part.events:,} with the event, {part.rows - part.events:,} without",
    ]
    if part.weighting:
        lines.append(f"Weighted {part.weighting}")
    return _add_box(figure, _MAIN, end, lines)


def _add_box(
    figure: go.Figure, across: tuple[float, float], top: float, lines: Sequence[str]
) -> float:
    """Gives where it ends."""
    letters = int(_LETTERS * (across[1] - across[0]))
    wrapped = [theme.escape(part) for line in lines for part in textwrap.wrap(line, letters)]
    bottom = top + _PADDING + _LINE * len(wrapped)
    color = theme.BLUE if across == _MAIN else theme.GUIDE_COLOR
    style = {"line": {"color": color, "width": 1}, "fillcolor": theme.translucent(color, 0.08)}
    figure.add_shape(type="rect", x0=across[0], x1=across[1], y0=top, y1=bottom, **style)
    centre = {"x": sum(across) / 2, "y": (top + bottom) / 2}
    figure.add_annotation(text="<br>".join(wrapped), showarrow=False, **centre)
    return bottom
