"""The one look of every figure.

Colours follow Okabe and Ito's colour-blind safe set, and are mid-tones that show on a light and
on a dark page. Text, grid and background are left to the page that shows the figure.
"""

import html
import zlib
from typing import Any

import plotly.graph_objects as go

from imbforest_core.models.methods import METHODS

BLUE = "#2B7FD4"
SKY = "#56B4E9"
GREEN = "#12A07A"
AMBER = "#E0A010"
VERMILION = "#DD5A1E"
PINK = "#CC79A7"
VIOLET = "#8468E0"
GREY = "#87909F"
PALETTE = (BLUE, AMBER, GREEN, PINK, VERMILION, SKY, VIOLET, GREY)

EVENT_COLOR = VERMILION
OTHER_COLOR = BLUE
GUIDE_COLOR = GREY
"""Reference lines, and anything that is only context."""
EXISTING_SCORE_COLOR = "#9A7B4F"
"""No method has it."""
RATE_COLORS = {"g_mean": VIOLET, "tpr": EVENT_COLOR, "tnr": OTHER_COLOR}
RATE_DASHES = {"g_mean": "solid", "tpr": "dash", "tnr": "dot"}
TYPE_COLORS = {"safe": GREEN, "borderline": AMBER, "rare": "#C8468C"}
TYPE_SYMBOLS = {"safe": "circle", "borderline": "diamond", "rare": "x"}

_METHOD_LINES = {
    "rfq": (BLUE, "solid"),
    "brf": (AMBER, "dash"),
    "ete": (GREEN, "dashdot"),
    "ete-ss": (PINK, "longdash"),
    "rf": (GREY, "dot"),
    "blend": ("#D6457A", "solid"),
    "logistic": (VIOLET, "dot"),
    # Every other method is drawn beside this one, so none has a colour like it.
    "logistic-splines": ("#7FA615", "longdashdot"),
    "ridge": (SKY, "dash"),
    "points": ("#1FA7B5", "longdash"),
}
_SPARE_COLORS = (VERMILION, VIOLET, SKY, "#B0529E", "#1FA7B5", "#5F7A99")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def _method_line(key: str) -> tuple[str, str]:
    """Other methods take the spare colours in the order of their table, so neighbours differ."""
    place = list(METHODS).index(key) if key in METHODS else zlib.crc32(key.encode())
    dash, color = divmod(place, len(_SPARE_COLORS))
    return _METHOD_LINES.get(key, (_SPARE_COLORS[color], _DASHES[dash % len(_DASHES)]))


def method_color(key: str) -> str:
    """A method's colour, the same everywhere and in every run."""
    return _method_line(key)[0]


def method_dash(key: str) -> str:
    """A method's dash, so that colour is never the only cue."""
    return _method_line(key)[1]


def translucent(color: str, opacity: float) -> str:
    """`color` for a band or a fill.

    >>> translucent("#FF8000", 0.2)
    'rgba(255,128,0,0.2)'
    """
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape(text: object) -> str:
    """Users' text for a title, tick, legend or hover, where Plotly reads tags and `%{...}`.

    >>> escape("<b>%{x}")
    '&lt;b&gt;&#37;{x}'
    """
    # A pair of dollar signs would be typeset wherever MathJax is loaded.
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


MARGIN = {"l": 10, "r": 16, "t": 36, "b": 10}
AXIS = {"automargin": True, "zeroline": False}
LAYOUT: dict[str, Any] = {
    "colorway": PALETTE,
    "margin": MARGIN,
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "hoverlabel": {"namelength": -1},
    "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": BLUE},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
}
"""Plotly takes a layout several times faster when a figure is made than as an update."""


def themed(figure: go.Figure, *, height: int = 360, **layout: Any) -> go.Figure:
    """Give `figure` the theme, and then `layout`. For figures with subplots."""
    figure.update_layout(LAYOUT, height=height).update_xaxes(AXIS).update_yaxes(AXIS)
    return figure.update_layout(**layout)


def new_figure(
    x_title: str = "", y_title: str = "", *, height: int = 360, **layout: Any
) -> go.Figure:
    """An empty figure in the theme. `layout` goes to Plotly, as in `showlegend=False`."""
    axes = {
        "xaxis": AXIS | {"title": {"text": x_title}},
        "yaxis": AXIS | {"title": {"text": y_title}},
    }
    return go.Figure(layout=LAYOUT | axes | {"height": height}).update_layout(**layout)
