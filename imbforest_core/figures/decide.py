"""The figures for judging a threshold and applying a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from imbforest_core.figures import theme
from imbforest_core.formatting import share
from imbforest_core.metrics.calibration import Calibration
from imbforest_core.metrics.patients import PATIENTS
from imbforest_core.text import shortened
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.calibrated import OWN
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.optimism import Optimism

_RISK_TICKS = (0.0001, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
GUIDE = {"color": theme.GUIDE_COLOR, "width": 1.5}
_LONGEST_LABEL = 32


def _line(key: str) -> dict[str, object]:
    if key == OWN:
        return {"color": theme.EXISTING_SCORE_COLOR, "dash": "longdash", "width": 2.5}
    return {"color": theme.method_color(key), "dash": theme.method_dash(key), "width": 2.5}


def _label(text: object) -> str:
    return theme.escape(shortened(str(text), _LONGEST_LABEL))


def mark(figure: go.Figure, x: float, label: str, on_left: bool = False) -> None:
    line = GUIDE | {"dash": "dash"}
    figure.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line=line)
    anchors = {"xanchor": "right" if on_left else "left", "yanchor": "top"}
    figure.add_annotation(x=x, y=1, yref="paper", text=label, showarrow=False, **anchors)


def root_axis(top: float) -> dict[str, object]:
    """For the square roots of risks, up to `top`."""
    ticks = [0.0]
    for tick in _RISK_TICKS:
        if np.sqrt(tick) - np.sqrt(ticks[-1]) > top / 14:
            ticks.append(tick)
    return {"range": [0, top], "tickvals": np.sqrt(ticks), "ticktext": list(map(share, ticks))}


def decision_table(assessments: Sequence[RiskAssessment]) -> pd.DataFrame:
    curves = [assessment.benefit.curve.assign(model=assessment.label) for assessment in assessments]
    return pd.concat(curves)[["model", "threshold", "net_benefit", "treat_all"]]


def decision_figure(assessments: Sequence[RiskAssessment], risk: float) -> go.Figure:
    """Net benefit per 1,000 patients. `risk` is the threshold in force."""
    first = assessments[0].benefit.curve
    cuts, top = first.threshold, PATIENTS * max(t.benefit.curve.treat_all[0] for t in assessments)
    figure = theme.new_figure(
        "Risk at which you would act",
        "Net benefit, cases per 1,000",
        hovermode="x unified",
        xaxis={"tickformat": ".2~%", "range": [0, cuts.iloc[-1]]},
        yaxis={"range": [-0.15 * top, 1.15 * top], "hoverformat": ".2f"},
    )
    for assessment in assessments:
        curve = assessment.benefit.curve
        benefit = PATIENTS * curve.net_benefit
        figure.add_scatter(
            x=curve.threshold, y=benefit, name=_label(assessment.label), line=_line(assessment.key)
        )
    figure.add_scatter(x=cuts, y=PATIENTS * first.treat_all, name="Treat all", line=GUIDE)
    figure.add_scatter(x=cuts, y=0 * cuts, name="Treat none", line=GUIDE | {"dash": "dashdot"})
    if risk <= cuts.iloc[-1]:
        mark(figure, risk, f"Threshold: {share(risk)}", on_left=risk > 0.7 * cuts.iloc[-1])
    return figure


def calibration_table(assessments: Sequence[RiskAssessment]) -> pd.DataFrame:
    return pd.concat(
        [assessment.calibration.bins.assign(model=assessment.label) for assessment in assessments]
    )


def calibration_figure(assessments: Sequence[RiskAssessment], risk: float) -> go.Figure:
    """On square-root axes, which open up the low risks and, unlike logarithms, can show 0."""
    raw = assessments[0].uncalibrated
    tops = [_band(t.calibration)[["predicted", "high"]].to_numpy().max() for t in assessments]
    tops += [t.calibration.bins[["predicted", "observed"]].to_numpy().max() for t in assessments]
    top = 1.04 * np.sqrt(max(*tops, raw.bins.predicted.max() if raw else 0))
    axis = root_axis(top)
    figure = theme.new_figure(
        "Risk given",
        "Share who had the event",
        height=450,
        xaxis=axis | {"anchor": "y2"},
        yaxis=axis | {"domain": [0.2, 1]},
        yaxis2={"domain": [0, 0.15], "showgrid": False},
        barmode="overlay",
        bargap=0.15,
    )
    figure.add_scatter(
        x=[0, top], y=[0, top], mode="lines", name="Perfect", line=GUIDE, hoverinfo="skip"
    )
    for assessment in assessments:
        calibration, line = assessment.calibration, _line(assessment.key)
        band, name = _band(calibration), f"{_label(assessment.label)} risk"
        figure.add_scatter(
            x=np.sqrt(np.concatenate([band.predicted, band.predicted[::-1]])),
            y=np.sqrt(np.concatenate([band.high, band.low[::-1]])),
            mode="lines",
            fill="toself",
            fillcolor=theme.translucent(str(line["color"]), 0.16),
            line={"color": theme.translucent(str(line["color"]), 0.16), "width": 1},
            hoverinfo="skip",
            showlegend=False,
        )
        x, y = np.sqrt(band.predicted), np.sqrt(band.observed)
        figure.add_scatter(x=x, y=y, mode="lines", name=name, line=line, hoverinfo="skip")
        _add_bins(figure, calibration.bins, name, line, "circle", mode="markers", showlegend=False)
    _add_spread(figure, assessments[0].calibration.spread)
    if raw is not None:
        name = f"{_label(assessments[0].label)} score, if read as a risk"
        _add_bins(
            figure, raw.bins, name, GUIDE | {"dash": "dot"}, "circle-open", mode="lines+markers"
        )
    if (place := np.sqrt(risk)) <= top:
        mark(figure, place, f"Threshold: {share(risk)}", on_left=place > 0.7 * top)
    return figure.update_layout(legend_traceorder="normal")


def _band(calibration: Calibration) -> pd.DataFrame:
    """With too few events for a smooth curve, the bins are joined up."""
    return calibration.bins if calibration.curve is None else calibration.curve


def _add_spread(figure: go.Figure, spread: pd.DataFrame) -> None:
    x = (np.sqrt(spread.risk_from) + np.sqrt(spread.risk_to)) / 2
    for name, sign, color in (("events", 1, theme.EVENT_COLOR), ("others", -1, theme.GUIDE_COLOR)):
        heights = sign * spread[name] / spread[name].max()
        figure.add_bar(
            x=x, y=heights, yaxis="y2", marker_color=color, showlegend=False, hoverinfo="skip"
        )
    figure.update_layout(
        yaxis2={"range": [-1.05, 1.05], "tickvals": [-0.6, 0.6], "ticktext": ["Others", "Events"]}
    )


def _add_bins(
    figure: go.Figure, bins: pd.DataFrame, name: str, line: dict, symbol: str, **style: object
) -> None:
    figure.add_scatter(
        x=np.sqrt(bins.predicted),
        y=np.sqrt(bins.observed),
        name=name,
        line=line,
        marker={"symbol": symbol, "size": 7, "color": line["color"]},
        hoverinfo="text",
        hovertext=[
            f"Given {share(row.predicted)}, seen {share(row.observed)} ({share(row.low)} to "
            f"{share(row.high)})<br>{row.events:,} events in {row.rows:,} rows"
            for row in bins.itertuples()
        ],
        **style,
    )


def spread_table(scenario: Scenario, optimism: Optimism) -> pd.DataFrame:
    counts, edges = np.histogram(scenario.calibrated.sign * optimism.thresholds, bins=24)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "resamples": counts})


def spread_figure(scenario: Scenario, optimism: Optimism) -> go.Figure:
    """The thresholds that the same rule chose on resamples."""
    calibrated, table = scenario.calibrated, spread_table(scenario, optimism)
    title = f"Threshold chosen for {_label(calibrated.label)}"
    figure = theme.new_figure(title, "Resamples", height=240, bargap=0.08)
    figure.add_bar(
        x=(table["from"] + table["to"]) / 2,
        y=table.resamples,
        marker_color=_line(calibrated.key)["color"],
        hovertemplate="About %{x:.3~r}: %{y} resamples<extra></extra>",
    )
    figure.update_yaxes(range=[0, 1.25 * table.resamples.max()])
    q = calibrated.sign * scenario.q
    mark(figure, q, f"Yours: {scenario.written}", on_left=q > table["to"].quantile(0.7))
    return figure


def profile_figure(
    profile: pd.DataFrame, name: str, value: float | str | None, threshold_risk: float
) -> go.Figure:
    """The risk along one input, with this patient's `value` marked."""
    top = 1.15 * max(profile.risk.max(), threshold_risk)
    figure = theme.new_figure(
        _label(name), "Risk", height=300, yaxis={"tickformat": ".2~%", "range": [0, top]}
    )
    is_own, hover = profile.value == value, "%{x}: %{y:.2~%}<extra></extra>"
    common = {"y": profile.risk, "hovertemplate": hover, "showlegend": False}
    if pd.api.types.is_numeric_dtype(profile.value):
        x = profile.value
        figure.add_scatter(
            x=x,
            mode="lines",
            line={"color": theme.BLUE, "width": 2.5},
            xhoverformat=".4~r",
            **common,
        )
    else:
        x = profile.value.map(theme.escape)
        figure.add_bar(x=x, marker_color=theme.translucent(theme.BLUE, 0.6), **common)
        figure.update_xaxes(type="category")
    figure.add_scatter(
        x=x[is_own],
        y=profile.risk[is_own],
        mode="markers",
        name="This patient",
        cliponaxis=False,
        marker={"color": theme.EVENT_COLOR, "size": 12, "symbol": "diamond"},
        hovertemplate=hover,
    )
    figure.add_shape(
        type="line",
        xref="paper",
        x0=0,
        x1=1,
        y0=threshold_risk,
        y1=threshold_risk,
        line=GUIDE | {"dash": "dash"},
        name=f"Threshold: {share(threshold_risk)}",
        showlegend=True,
    )
    return figure
