"""Decision curves: the net benefit of acting on a risk (Vickers and Elkin, 2006)."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from imbforest_core.errors import DataError, SettingError
from imbforest_core.metrics.bootstrap import TAILS, Bootstrap, Measures, difference
from imbforest_core.metrics.measures import next_patients
from imbforest_core.metrics.recalibration import Floats
from imbforest_core.metrics.thresholds import RankedScores

GRID_POINTS = 100
WIDEST_ODDS = 12
"""A curve runs up to this many times the odds of the prevalence."""

Span = tuple[float, float]


def decision_curve(
    y: ArrayLike,
    risks: ArrayLike,
    thresholds: ArrayLike,
    *,
    pos_label: object = None,
    prevalence: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """The net benefit of treating everyone whose risk is at least t, for each threshold t.

    Net benefit is TP/N − FP/N · t/(1 − t). Treating nobody is worth 0.

    Parameters
    ----------
    y : array-like
        The true classes.
    risks : array-like
        Calibrated risks of the event, from any model, on rows that it did not learn from.
    thresholds : array-like
        The risks at which one might act.
    pos_label : optional
        The event. By default it is the rarer class.
    prevalence : float, optional
        The population's, when the rows are not a sample of it, as in a case-control study.
    sample_weight : array-like, optional
        How many patients each row stands for.

    Returns
    -------
    DataFrame
        A row for each `threshold`, with the model's `net_benefit` and that of `treat_all`.

    Examples
    --------
    >>> decision_curve([0, 0, 0, 1], [0.1, 0.1, 0.6, 0.9], [0.2, 0.5])
       threshold  net_benefit  treat_all
    0        0.2       0.1875     0.0625
    1        0.5       0.0000    -0.5000
    """
    ranked, cuts = (
        RankedScores.of(y, risks, pos_label, sample_weight),
        _checked_thresholds(thresholds),
    )
    counts, rows = ranked.curve_at(cuts), len(ranked.events) + len(ranked.others)
    if rows == 0:
        raise DataError("There are no rows. Give a label and a risk for each patient.")
    if not _are_shares(np.asarray(risks, dtype=np.float64)):
        raise DataError(
            "Some risks lie outside 0 to 1. Give probabilities, not scores or percents."
        )
    if prevalence is None:
        prevalence = ranked.prevalence
        # A class that has no rows has no rate, and adds nothing.
        found, alarms = (
            prevalence * counts.tpr.fillna(0),
            (1 - prevalence) * (1 - counts.tnr.fillna(1)),
        )
    elif 0 < prevalence < 1:
        found, alarms = prevalence * counts.tpr, (1 - prevalence) * (1 - counts.tnr)
    else:
        raise SettingError(f"The prevalence is {prevalence}. Give a share between 0 and 1.")
    return pd.DataFrame(
        {
            "threshold": cuts,
            "net_benefit": _net_benefit(found.to_numpy(), alarms.to_numpy(), cuts),
            "treat_all": _net_benefit(prevalence, 1 - prevalence, cuts),
        }
    )


def _are_shares(values: Floats) -> bool:
    return bool(np.all((values >= 0) & (values <= 1)))


def _checked_thresholds(thresholds: ArrayLike) -> Floats:
    problem = SettingError("The thresholds must be a list of risks from 0 to 1.")
    try:
        cuts = np.atleast_1d(np.asarray(thresholds, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise problem from error
    if cuts.ndim != 1 or not _are_shares(cuts):
        raise problem
    return cuts


def _net_benefit(found: Floats | float, alarms: Floats | float, cuts: Floats) -> Floats:
    # At a threshold of 1 a false alarm costs infinitely much, and having none costs nothing.
    with np.errstate(divide="ignore", invalid="ignore"):
        return found - np.where(alarms > 0, alarms * cuts / (1 - cuts), 0.0)


def risk_grid(prevalence: float) -> Floats:
    """The range of risks at which someone might act."""
    odds = WIDEST_ODDS * prevalence / (1 - prevalence)
    return np.linspace(0, odds / (1 + odds), GRID_POINTS + 1)[1:]


@dataclass(frozen=True, eq=False)
class Benefit:
    """One set of risks' decision curve, and the same on each resample."""

    curve: pd.DataFrame
    draws: Floats
    """(threshold, draw). Benefits on the same rows and seed share their resamples."""
    prevalences: Floats
    """Of each draw."""

    @classmethod
    def of(cls, risks: Floats, prevalence: float, bootstrap: Bootstrap) -> "Benefit":
        """The rows' own `prevalence` is an estimate, and varies by resample. Another is a given."""
        rows, y = bootstrap.rows, bootstrap.rows.y
        cuts, is_own = risk_grid(prevalence), math.isclose(prevalence, rows.prevalence)

        def resampled(counts: Floats) -> Measures:
            events, others = (np.cumsum(counts[side::2][::-1], axis=0)[::-1] for side in (1, 0))
            share = np.where(is_own, events[0] / (events[0] + others[0]), prevalence)
            found, alarms = share * events[1:] / events[0], (1 - share) * others[1:] / others[0]
            return dict(enumerate([share, *_net_benefit(found, alarms, cuts[:, None])]))

        cells = 2 * np.searchsorted(cuts, risks, "right") + y
        top = 2 * len(cuts)
        unseen = next_patients(bootstrap, y, cells, event=(top + 1, 1), other=(0, top))
        shares, *draws = bootstrap.measure(cells, top + 2, resampled, unseen).values()
        curve = decision_curve(
            y, risks, cuts, pos_label=True, prevalence=prevalence, sample_weight=rows.weights
        )
        return cls(curve, np.array(draws), shares)

    @property
    def over_treating_all(self) -> Floats:
        """The draws, less the benefit of treating everyone in the same resample."""
        cuts = self.curve.threshold.to_numpy()[:, None]
        return self.draws - _net_benefit(self.prevalences, 1 - self.prevalences, cuts)

    def helps(self) -> list[Span]:
        """The ranges in which it beats treating all and treating none, beyond chance."""
        return self._clear_spans(np.minimum(self.draws, self.over_treating_all))

    def beats(self, other: "Benefit") -> list[Span]:
        """The ranges in which it beats `other`, beyond chance."""
        assert self.curve.threshold.equals(other.curve.threshold), "the prevalences differ"
        return self._clear_spans(difference(self.draws, other.draws))

    def _clear_spans(self, lead: Floats) -> list[Span]:
        # A resample that lacks a class is undefined at every threshold.
        defined = lead[:, 1:][:, ~np.isnan(lead[:, 1:]).any(axis=0)]
        is_clear = np.quantile(defined, TAILS[0], axis=1) > 1e-12
        runs = [list(run) for clear, run in groupby(range(len(lead)), is_clear.item) if clear]
        risks = self.curve.threshold.tolist()
        # Among so many thresholds, one or two are clear by luck.
        return [(risks[run[0]], risks[run[-1]]) for run in runs if len(run) >= 3]
