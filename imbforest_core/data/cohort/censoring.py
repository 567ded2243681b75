"""Weights by which each patient whose outcome is known stands for those like them who were lost.

A weight is one over the chance of having been followed for long enough (Graf et al., Statistics in
Medicine, 1999). That chance is a Kaplan–Meier curve of loss or, where loss clearly depends on the
predictors, a Cox model of it. At a tie, events leave before losses.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.labels import Indices

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

LEAST_FOLLOWED = 0.05
"""The chance of being followed to a horizon, below which too few would stand for too many."""
FEWEST_REACHING = 10
"""Fewer than this may reach a horizon only if they stand for under twice their number."""
CLEAR = 0.005
"""The p-value from which loss depends on the predictors: on all together, or on any one."""
HEAVIEST = 50.0
MOST_TERMS = 40
LOSSES_PER_TERM = 10
MOST_LEVELS = 10
_BANDS = 20


@dataclass(frozen=True, eq=False)
class Loss:
    """How loss to follow-up was allowed for."""

    weights: Floats
    """Of the rows whose outcome is known."""
    depends_on: tuple[str, ...] = ()
    """The predictors of the Cox model, if there is one; the most telling first."""
    capped: int = 0
    """Rows whose weight was held at HEAVIEST."""
    is_by_site: bool = False


@dataclass(frozen=True, eq=False)
class FollowedRows:
    """A sample's follow-up. The rows whose outcome is known come first, and then the lost."""

    horizon: float
    times: Floats
    companions: Indices
    """For each lost row, the known row with which it goes into any fold."""
    sampling: Floats
    sites: Indices
    X: pd.DataFrame
    places: Indices
    """Those of the known rows that are in hand."""

    @property
    def known(self) -> int:
        return len(self.times) - len(self.companions)

    @property
    def lost_times(self) -> Floats:
        return self.times[self.known :]

    @property
    def X_lost(self) -> pd.DataFrame:
        return self.X.iloc[self.known :]

    def apart(self) -> "FollowedRows":
        """The rows in hand and their lost companions, as a sample of their own.

        A row that is in hand twice, as in a resample, brings its companions twice.
        """
        times = np.bincount(self.places, minlength=self.known)
        copies = times[self.companions]
        lost = np.arange(len(copies)).repeat(copies)
        nth = np.arange(len(lost)) - (np.cumsum(copies) - copies)[lost]
        firsts = (np.cumsum(times) - times)[self.companions[lost]]
        companions = np.argsort(self.places, kind="stable")[firsts + nth]
        kept, places = np.append(self.places, self.known + lost), np.arange(len(self.places))
        parts = self.sampling[kept], self.sites[kept], self.X.iloc[kept], places
        return FollowedRows(self.horizon, self.times[kept], companions, *parts)

    def loss(self) -> Loss:
        """Each site has its own curve of loss, unless one of them is too short for that."""
        if not len(self.companions):
            return Loss(np.ones(self.known))
        is_lost = np.arange(len(self.times)) >= self.known
        sites = [np.flatnonzero(self.sites == site) for site in np.unique(self.sites)]
        if len(sites) > 1 and not all(
            latest_horizon(self.times[rows], is_lost[rows], self.horizon) == self.horizon
            for rows in sites
        ):
            sites = [np.arange(len(is_lost))]
        times, sampling = np.minimum(self.times, self.horizon), self.sampling / self.sampling.mean()
        risk_sets = [_RiskSets.of(rows, times, is_lost, sampling) for rows in sites]
        terms, depends_on = _telling_terms(self.X, risk_sets, len(self.companions))
        relative = _relative_hazards(terms, risk_sets) if depends_on else None
        weights, capped = np.zeros(len(times)), 0
        for each in risk_sets:
            if relative is None:
                weights[each.rows] = 1 / each.followed_until()
            else:
                weights[each.rows], held = each.cox_weights(relative[each.rows])
                capped += held
        return Loss(weights[: self.known], depends_on, capped, len(sites) > 1)


def companions_of(known: int, groups: Indices | None, sites: Indices) -> Indices:
    """For each lost row, a known row of its group or else, at random, of its site.

    Folds are dealt among the known rows. This deals the lost rows with them, groups kept whole.
    """
    groups = np.arange(len(sites)) if groups is None else groups
    of_group, random = np.zeros(groups.max() + 1, np.intp), np.random.default_rng(0)
    for site in np.unique(sites[known:]):
        there, lost = np.flatnonzero(sites[:known] == site), groups[known:][sites[known:] == site]
        of_group[lost] = random.choice(there if len(there) else known, len(lost))
    of_group[groups[:known]] = np.arange(known)
    return of_group[groups[known:]]


def latest_horizon(times: Floats, is_lost: Mask, horizon: float) -> float:
    """`horizon`, or else the latest time before it that enough patients are followed to."""
    times = np.minimum(times, horizon)
    every = _RiskSets.of(np.arange(len(times)), times, is_lost, np.ones(len(times)))
    followed, reaching = every.followed_until(), len(times) - np.sort(times).searchsorted(times)
    serves = (followed >= LEAST_FOLLOWED) & ((reaching >= FEWEST_REACHING) | (followed > 0.5))
    # With no loss left at the end of the curve, everyone has an outcome by any later time.
    return (
        horizon
        if serves.all() and not is_lost[times == times.max()].any()
        else float(times[serves].max())
    )


@dataclass(frozen=True, eq=False)
class _RiskSets:
    """Who could have been lost at each time, among the rows that share a curve of loss."""

    rows: Indices
    steps: Indices
    """Each row's place in time. A loss comes one step after the events of the same time."""
    is_lost: Mask
    sampling: Floats

    @classmethod
    def of(cls, rows: Indices, times: Floats, is_lost: Mask, sampling: Floats) -> "_RiskSets":
        steps = 2 * np.unique(times[rows], return_inverse=True)[1] + is_lost[rows]
        return cls(rows, steps, is_lost[rows], sampling[rows])

    def hazards(self, relative: Floats | float = 1.0) -> Floats:
        """Of loss at each step, by Breslow's estimate."""
        at_risk = np.bincount(self.steps, self.sampling * relative)[::-1].cumsum()[::-1]
        return np.bincount(self.steps, self.sampling * self.is_lost) / at_risk

    def followed_until(self) -> Floats:
        """The Kaplan–Meier chance of not being lost before each row's own time."""
        return np.append(1, np.cumprod(1 - self.hazards()))[self.steps]

    def cox_weights(self, relative: Floats) -> tuple[Floats, int]:
        """With how many were capped.

        Some kinds of patient, such as the last to enter, may never reach the horizon, and nobody
        would stand for them. So in each band of time, those who are still followed are scaled to
        stand for all who have no outcome yet, as Kaplan–Meier weights do by themselves.
        """
        before = np.append(0, np.cumsum(self.hazards(relative)))

        def raw(steps: Indices, rows: Mask) -> Floats:
            return np.exp(np.minimum(before[steps] * relative[rows], np.log(HEAVIEST)))

        starts = np.unique(np.quantile(self.steps, np.linspace(0, 1, _BANDS), method="lower"))
        bands = starts.searchsorted(self.steps, "right") - 1
        weights, left, capped = np.zeros(len(relative)), self.sampling.sum(), 0
        for band, start in enumerate(starts):
            followed, leaving = bands >= band, (bands == band) & ~self.is_lost
            left = max(left, self.sampling[followed].sum())
            own = raw(self.steps[leaving], leaving)
            weights[leaving] = own * left / (self.sampling[followed] @ raw(start, followed))
            left -= self.sampling[leaving] @ weights[leaving]
            capped += int(np.isclose(own, HEAVIEST).sum())
        return weights, capped


def _terms(X: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Standardised numbers and commonest levels, with each one's column. A blank is average."""
    terms, names = [], []
    for name, column in X.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.array.codes + 1
            commonest = np.argsort(-np.bincount(codes), kind="stable")[1:MOST_LEVELS]
            own = [(codes == code).astype(float) for code in commonest]
        elif (is_known := np.isfinite(values := column.to_numpy(np.float64))).any():
            low, high = np.quantile(values[is_known], [0.005, 0.995], method="nearest")
            values = values.clip(low, high) / (max(abs(low), abs(high)) or 1)
            own = [np.where(is_known, values, values[is_known].mean())]
        else:
            own = []
        for term in (term for term in own if np.ptp(term) > 1e-12):
            terms.append((term - term.mean()) / term.std())
            names.append(str(name))
    return np.reshape(terms, (len(terms), len(X))).T, names


def _residuals(risk_sets: list[_RiskSets], relative: Floats) -> tuple[Floats, Floats, float]:
    """Each row's loss and its expected loss, weighted, and the partial log likelihood."""
    seen, expected, likelihood = np.zeros(len(relative)), np.zeros(len(relative)), 0.0
    for each in risk_sets:
        own = relative[each.rows]
        hazards = each.hazards(own)
        seen[each.rows] = each.sampling * each.is_lost
        expected[each.rows] = each.sampling * own * hazards.cumsum()[each.steps]
        likelihood += float(
            each.sampling[each.is_lost] @ np.log((own * hazards[each.steps])[each.is_lost])
        )
    return seen, expected, likelihood


def _telling_terms(
    X: pd.DataFrame, risk_sets: list[_RiskSets], losses: int
) -> tuple[Floats, tuple[str, ...]]:
    """The terms for a Cox model and their columns. There are no columns unless a test is clear.

    The tests are score tests, whose variances are taken from the rows.
    """
    room = min(MOST_TERMS, losses // LOSSES_PER_TERM)
    terms, names = _terms(X if room else X.iloc[:, :0])
    if not names:
        return terms, ()
    from scipy.special import chdtrc  # Late, since the first page needs no SciPy.

    seen, expected, _ = _residuals(risk_sets, np.ones(len(X)))
    pulls = terms.copy()
    for each in (each for each in risk_sets if each.is_lost.any()):
        pulls[each.rows] -= np.average(terms[each.rows], axis=0, weights=expected[each.rows])
    pulls *= (seen - expected)[:, None]
    scores = pulls.sum(axis=0)
    squares = scores**2 / np.maximum(np.einsum("ij,ij->j", pulls, pulls), 1e-12)
    best = np.argsort(-squares, kind="stable")[:room]
    p = chdtrc(1, squares.max()) * len(names)
    if len(best) == len(names):
        together = scores @ np.linalg.pinv(pulls.T @ pulls, hermitian=True) @ scores
        p = min(p, chdtrc(len(names), together))
    return terms[:, best], tuple(dict.fromkeys(names[term] for term in best if p < CLEAR))


def _relative_hazards(terms: Floats, risk_sets: list[_RiskSets]) -> Floats:
    """By Cox's partial likelihood. A light ridge keeps it finite where a term separates."""
    from scipy.optimize import minimize

    def relative(slopes: Floats) -> Floats:
        return np.exp((terms @ slopes).clip(-30, 30))

    def loss_and_gradient(slopes: Floats) -> tuple[float, Floats]:
        seen, expected, likelihood = _residuals(risk_sets, relative(slopes))
        return float(slopes @ slopes) / 2 - likelihood, slopes - terms.T @ (seen - expected)

    start = np.zeros(terms.shape[1])
    return relative(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x)
