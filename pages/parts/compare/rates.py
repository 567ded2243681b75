"""The Compare page's first chart, as a table that fills in while the methods finish.

It is `measures_figure` without Plotly, whose script takes the browser longer to load than the first
method takes to finish, and which blanks a chart to redraw it.
"""

from collections.abc import Hashable
from html import escape

import streamlit as st

from imbforest_core.compare.comparison import CLASS_MEASURES, Comparison, written
from imbforest_core.figures.compare import measures_figure
from imbforest_core.figures.theme import method_color
from pages.shell import charts

_SCALE = '<td class="scale"><div><span>0</span><span>0.5</span><span>1</span></div></td>'


def show_rates(judged: Comparison) -> None:
    """Every method that was asked for has its row from the start, so that nothing moves."""
    measures = list(CLASS_MEASURES) if judged.dataset.all_classes else ["g_mean", "tpr", "tnr"]
    titles = "".join(f'<th scope="col">{escape(judged.measures[each])}</th>' for each in measures)
    rows = "".join(
        f'<tr style="--color: {method_color(key)}"><th scope="row">{escape(judged.label(key))}</th>'
        f"{''.join(_cell(judged, key, each) for each in measures)}</tr>"
        for key in judged.asked
    )
    with st.container(gap=None, key="methods"):
        st.html(
            '<table aria-label="What each method finds at its threshold, with 95% intervals">'
            f"<thead><tr><td></td>{titles}</tr></thead><tbody>{rows}</tbody>"
            f'<tfoot aria-hidden="true"><tr><td></td>{_SCALE * len(measures)}</tr></tfoot></table>'
        )
        if judged.results:
            charts.download_chart(
                lambda: measures_figure(judged.measure_table(measures)),
                lambda: judged.measure_table(measures).drop(columns="key"),
                "methods",
            )


def _cell(judged: Comparison, key: str, measure: Hashable) -> str:
    if key not in judged.results:
        return '<td><div class="track"></div></td>'
    found = judged.estimate(key, measure)
    figure, marks = escape(written(found, measure)), ""
    if found.low <= found.high:  # Neither is NaN.
        marks = (
            f'<span class="interval" style="left: {found.low:.2%}; right: {1 - found.high:.2%}">'
            f'</span><span class="dot" style="left: {found.value:.2%}"></span>'
        )
    return f'<td><div class="track">{marks}<span class="figure">{figure}</span></div></td>'
