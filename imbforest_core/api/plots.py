"""The app's figures, from plain labels and the scores of any model."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from imbforest_core.data.labels import encode_groups, event_mask
from imbforest_core.data.rows import Rows, checked_weights
from imbforest_core.errors import DataError, SettingError
from imbforest_core.figures import decide, theme
from imbforest_core.figures.threshold import threshold_figure
from imbforest_core.metrics.decision import decision_curve
from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.text import listed
from imbforest_core.threshold.assessment import RiskAssessment, judge

Risks = ArrayLike | Mapping[str, ArrayLike]
_USUAL_MEASURES = ("auc", "g_mean", "tpr", "tnr")
_PARTS = {"value": "", "low": "_low", "high": "_high"}


def plot_threshold(
    y: ArrayLike,
    scores: ArrayLike,
    *,
    q: float | None = None,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> go.Figure:
    """Sensitivity, specificity and the G-mean at every threshold.

    Parameters
    ----------
    y : array-like
        The true classes.
    scores : array-like
        From any model, on rows that it did not learn from; higher for the event. Scores from 0 to
        1 get a logarithmic axis, on which the prevalence is marked.
    q : float, optional
        A threshold to mark. A row is flagged when its score is at least this.
    pos_label : optional
        The event. By default it is the rarer class.
    sample_weight : array-like, optional
        How many patients each row stands for.

    Returns
    -------
    plotly.graph_objects.Figure
        `threshold_curve` gives the table behind it.

    Examples
    --------
    >>> figure = plot_threshold(["well", "well", "ill"], [0.01, 0.2, 0.4], q=0.3)
    >>> [curve.name for curve in figure.data]
    ['G-mean', 'Sensitivity', 'Specificity']
    """
    ranked = RankedScores.of(y, scores, pos_label, sample_weight)
    _check_classes(len(ranked.events), len(ranked.others))
    if q is not None and not math.isfinite(q):
        raise SettingError(f"q is {q}. Give a number.")
    return threshold_figure(ranked, q)


def plot_calibration(
    y: ArrayLike,
    risks: Risks,
    *,
    threshold: float | None = None,
    prevalence: float | None = None,
    groups: ArrayLike | None = None,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> go.Figure:
    """The share who had the event against the risk that they were given, with 95% intervals.

    Parameters
    ----------
    y : array-like
        The true classes.
    risks : array-like, or dict of name to array-like
        Each row's risk of the event from one model or several, on rows that they did not learn
        from. They are judged as they are, and are not recalibrated.
    threshold : float, optional
        A risk to mark.
    prevalence : float, optional
        That of the population which the risks are for, if the rows are not a sample of it, as in a
        case-control study. The rows are weighted to it.
    groups : array-like, optional
        Rows with one value, such as a patient's, are not independent, and widen the intervals.
    pos_label : optional
        The event. By default it is the rarer class.
    sample_weight : array-like, optional
        How many patients each row stands for.

    Returns
    -------
    plotly.graph_objects.Figure
        Both axes are on a square-root scale, which opens up the low risks.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> risks = rng.beta(1, 12, 2000)
    >>> y = rng.random(2000) < risks
    >>> figure = plot_calibration(y, {"True": risks, "Halved": risks / 2})
    >>> [curve.name for curve in figure.data if curve.showlegend is not False]
    ['Perfect', 'True risk', 'Halved risk']
    """
    judged = _judged(y, risks, prevalence, groups, pos_label, sample_weight)
    return decide.calibration_figure(judged, _marked(threshold))


def plot_decision_curve(
    y: ArrayLike,
    risks: Risks,
    *,
    threshold: float | None = None,
    prevalence: float | None = None,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> go.Figure:
    """The net benefit of acting on a risk, beside treating everyone and treating nobody.

    Parameters
    ----------
    y : array-like
        The true classes.
    risks : array-like, or dict of name to array-like
        Each row's calibrated risk of the event from one model or several, on rows that they did
        not learn from. A forest's raw score is not a risk.
    threshold : float, optional
        A risk to mark.
    prevalence : float, optional
        That of the population which the risks are for, if the rows are not a sample of it.
    pos_label : optional
        The event. By default it is the rarer class.
    sample_weight : array-like, optional
        How many patients each row stands for.

    Returns
    -------
    plotly.graph_objects.Figure
        Net benefit is per 1,000 patients. `decision_curve` gives it as a table.

    Examples
    --------
    >>> figure = plot_decision_curve([0, 0, 0, 1], [0.1, 0.1, 0.6, 0.9], threshold=0.2)
    >>> [curve.name for curve in figure.data]
    ['Model', 'Treat all', 'Treat none']
    """
    judged = _judged(y, risks, prevalence, None, pos_label, sample_weight)
    return decide.decision_figure(judged, _marked(threshold))


def plot_taxonomy(
    X: Any, y: ArrayLike, *, k: int = 5, pos_label: object = None, groups: ArrayLike | None = None
) -> go.Figure:
    """A map of the rows on their first two principal components, with each event's type.

    Parameters
    ----------
    X : DataFrame or array-like
        The predictors. They may hold categories and blanks.
    y : array-like
        The true classes.
    k : int, default=5
        How many neighbours decide whether an event is safe, borderline or rare.
    pos_label : optional
        The event. By default it is the rarest class.
    groups : array-like, optional
        Rows with one value, such as a patient's, are never each other's neighbours.

    Returns
    -------
    plotly.graph_objects.Figure
        Of a big table it draws a sample. A point's row is its position in `X`, from 0.
        `minority_taxonomy` gives every event's type.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> [points.name for points in plot_taxonomy(X, X[:, 0] > 1.2).data]
    ['Other rows', 'Rare', 'Borderline', 'Safe']
    """
    from imbforest_core.figures.taxonomy import map_figure
    from imbforest_core.taxonomy.event_map import drawn_rows, principal_axes
    from imbforest_core.taxonomy.kinds import as_frame, minority_taxonomy

    frame = as_frame(X).reset_index(drop=True)
    types = minority_taxonomy(frame, y, k, pos_label, groups=groups)["type"].astype(str)
    rows, axes = np.union1d(*drawn_rows(types.index.to_numpy(), len(frame))), principal_axes(frame)
    columns = {
        "row": rows,
        "class": np.asarray(y, dtype=object)[rows].astype(str),
        "type": types.reindex(rows, fill_value="other"),
        **{name: axis.values[rows] for name, axis in zip("xy", axes, strict=True)},
    }
    points = pd.DataFrame(columns, index=rows)
    return map_figure(points, axes, points.iloc[:0])


def plot_comparison(table: pd.DataFrame, measures: str | Sequence[str] | None = None) -> go.Figure:
    """Each method's estimates with their 95% intervals, in a panel for each measure.

    Parameters
    ----------
    table : DataFrame
        From `compare_methods`: indexed by method, with columns such as `auc`, `auc_low` and
        `auc_high`. You may sort it, drop rows, or add a row for a model of your own.
    measures : str or list of str, optional
        Columns of `table`. By default, whichever it has of auc, g_mean, tpr and tnr.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> figures = {"auc": [0.86, 0.81], "auc_low": [0.82, 0.76], "auc_high": [0.9, 0.85]}
    >>> figure = plot_comparison(pd.DataFrame(figures, index=["rfq", "Our score"]))
    >>> [(point.y[0], point.x[0]) for point in figure.data]
    [('RFQ', 0.86), ('Our score', 0.81)]
    """
    from imbforest_core.compare.comparison import CLASS_MEASURES, EVENT_MEASURES
    from imbforest_core.figures.compare import measures_figure
    from imbforest_core.models.methods import METHODS

    columns = set(table.columns) if isinstance(table, pd.DataFrame) else set()
    held = sorted(str(name) for name in columns if {f"{name}_low", f"{name}_high"} <= columns)
    if not held or table.empty:
        raise DataError("There is no measure with an interval. Give what compare_methods returned.")
    if measures is None:
        measures = [name for name in _USUAL_MEASURES if name in held] or held[:4]
    measures = [measures] if isinstance(measures, str) else list(measures)
    if not measures or not set(measures) <= set(held):
        raise SettingError(f"Choose the measures from {listed(held, len(held))}.")
    titles = CLASS_MEASURES | EVENT_MEASURES
    rows = [
        {
            "key": str(key),
            "method": METHODS[key].label if key in METHODS else theme.escape(key),
            "measure": titles.get(name, name),
            **{part: row[name + end] for part, end in _PARTS.items()},
        }
        for name in measures
        for key, row in table.iterrows()
    ]
    return measures_figure(pd.DataFrame(rows))


def _judged(
    y: ArrayLike,
    risks: Risks,
    prevalence: float | None,
    groups: ArrayLike | None,
    pos_label: object,
    sample_weight: ArrayLike | None,
) -> list[RiskAssessment]:
    by_name = risks if isinstance(risks, Mapping) else {"Model": risks}
    if not by_name:
        raise DataError("There are no risks. Give one for each row, or a dict of such arrays.")
    is_event = event_mask(y, pos_label)
    size, judged = len(is_event), []
    rows = Rows(is_event, encode_groups(groups, size), weights=checked_weights(sample_weight, size))
    rows = rows.take(kept := rows.each_weight > 0)
    _check_classes(int(rows.y.sum()), int((~rows.y).sum()))
    for name, given in by_name.items():
        # It refuses whatever is not a risk for each row, and warns of another class's risks.
        decision_curve(y, given, [], pos_label=pos_label, prevalence=prevalence)
        values, wanted = np.asarray(given, dtype=np.float64)[kept], prevalence or rows.prevalence
        label = str(name)
        judged.append(judge((label, label), rows, values, values, wanted, seed=0))
    return judged


def _marked(threshold: float | None) -> float:
    if threshold is not None and not 0 <= threshold <= 1:
        raise SettingError(f"The threshold is {threshold}. Give a risk from 0 to 1.")
    return math.inf if threshold is None else threshold


def _check_classes(events: int, others: int) -> None:
    if not (events and others):
        raise DataError(
            f"There are {events:,} events and {others:,} other rows. Give rows of both classes."
        )
