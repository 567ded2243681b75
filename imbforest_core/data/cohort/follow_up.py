"""An outcome at a horizon, from a status and the time at which it held."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set, percent, share
from imbforest_core.reading.columns import Column, name_words
from imbforest_core.text import counted, listed, quoted

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

MOST_LOST = 0.1
_UNITS = ("hours", "days", "weeks", "months", "years")


@dataclass(frozen=True)
class Endpoint:
    """How a status and a time become an outcome. A saved model holds it."""

    time: str
    horizon: float
    events: tuple[str, ...]
    competing: tuple[str, ...]
    """Statuses that rule the event out."""
    censored: tuple[str, ...]
    """Statuses that only end the follow-up."""
    decimal: str = "."

    @property
    def statuses(self) -> tuple[str, ...]:
        return *self.events, *self.competing, *self.censored

    @property
    def when(self) -> str:
        """
        >>> Endpoint("fu_days", 30, (), (), ()).when, Endpoint("futime", 30, (), (), ()).when
        ('within 30 days', 'by futime 30')
        """
        horizon, unit = as_set(self.horizon), time_unit(self.time)
        if not unit:
            return f"by {self.time} {horizon}"
        return f"within {horizon} {unit[:-1] if self.horizon == 1 else unit}"

    @property
    def classes(self) -> tuple[str, str]:
        """The other rows' class, then the event's."""
        event = f"{' or '.join(self.events)} {self.when}"
        return f"not {event}", event

    def split(self, statuses: pd.Categorical, times: Array) -> pd.Categorical:
        """Missing where the status or time is, or where follow-up ended too early to tell."""
        is_event = statuses.isin(self.events) & (times <= self.horizon)
        is_settled = is_event | (times >= self.horizon) | statuses.isin(self.competing)
        codes = np.where(is_settled & pd.notna(statuses) & ~np.isnan(times), is_event, -1)
        return pd.Categorical.from_codes(codes, pd.Index(self.classes, dtype="str"))


@dataclass(frozen=True)
class HorizonRisk:
    """The risk of the event by the horizon, in which rows that were lost early count too."""

    value: float
    name: str
    """Kaplan–Meier, or Aalen–Johansen if there are competing statuses."""
    rows: int
    lost: int
    """Those of `rows` whose follow-up ended before the horizon, with the outcome open."""


def time_unit(name: str) -> str:
    return next((word for word in name_words(name) if word in _UNITS), "")


def horizon_risk(endpoint: Endpoint, statuses: pd.Categorical, times: Array) -> HorizonRisk:
    """The cumulative incidence (Aalen and Johansen, Scandinavian Journal of Statistics, 1978).

    With no competing status it is one minus the Kaplan–Meier survival.
    """
    known = pd.notna(statuses) & ~np.isnan(times)
    statuses, times = statuses[known], times[known]
    moments, moment = np.unique(times, return_inverse=True)
    at_risk = np.bincount(moment)[::-1].cumsum()[::-1]
    hazard, rival = (
        np.bincount(moment, weights=statuses.isin(kind)) / at_risk
        for kind in (endpoint.events, endpoint.competing)
    )
    free_until = np.cumprod(np.append(1, 1 - hazard - rival)[:-1])
    return HorizonRisk(
        value=float((free_until * hazard)[moments <= endpoint.horizon].sum()),
        name="Aalen–Johansen" if endpoint.competing else "Kaplan–Meier",
        rows=len(times),
        lost=int(endpoint.split(statuses, times).isna().sum()),
    )


def check_time_column(column: Column) -> None:
    name = quoted(column.name)
    if holds_dates(column):
        raise DataError(
            f"{name} holds dates, and a follow-up time is a length. Add a column of the days from "
            "the start to the event or last contact."
        )
    if not column.numbers.plausible or np.isnan(column.numbers.values).all():
        raise DataError(f"{name} holds no numbers, so it is no follow-up time. Choose another.")


def check_times(name: str, times: Array, row_numbers: NDArray[np.int64]) -> None:
    if len(negative := np.flatnonzero(times < 0)):
        raise DataError(
            f"The follow-up time {quoted(name)} is negative in {counted(len(negative), 'row')}, "
            f"first in row {row_numbers[negative[0]]:,} ({as_set(times[negative[0]])}). Correct "
            f"them, declare a code for missing, or keep only the rows with “{name}>=0”."
        )


def check_horizon(endpoint: Endpoint, statuses: pd.Categorical, times: Array) -> None:
    """Refuse a horizon at which the outcome would have one class."""
    horizon, time = as_set(endpoint.horizon), quoted(endpoint.time)
    known = pd.notna(statuses) & ~np.isnan(times)
    event_times = times[known & statuses.isin(endpoint.events)]
    if not len(event_times):
        raise DataError(f"No row with {listed(endpoint.events)} has a time in {time}. Fill it in.")
    if len(event_times) == known.sum() < pd.notna(statuses).sum():
        raise DataError(
            f"Only the rows with {listed(endpoint.events)} have a time in {time}. Give the others "
            "the time until they were last seen."
        )
    if endpoint.horizon > (longest := times[known].max()):
        raise DataError(
            f"The horizon {horizon} is past all follow-up: the longest in {time} is "
            f"{as_set(longest)}. Choose an earlier one, in the unit of that column."
        )
    if endpoint.horizon < event_times.min():
        raise DataError(
            f"No event happens by the horizon {horizon}: the first is at "
            f"{as_set(event_times.min())} in {time}. Choose a later one."
        )
    if not (endpoint.split(statuses, times).codes == 0).any():
        raise DataError(
            f"No row reaches the horizon {horizon} without the event. Choose an earlier one."
        )


def about_losses(risk: HorizonRisk, prevalence: float) -> list[str]:
    if risk.lost <= MOST_LOST * risk.rows:
        return []
    return [
        f"Follow-up ends before the horizon in {risk.lost:,} of {risk.rows:,} rows "
        f"({share(risk.lost / risk.rows)}), which are left out. That inflates the prevalence to "
        f"{percent(prevalence)}, where the {risk.name} risk is {percent(risk.value)}. Plan with "
        "that risk, or choose an earlier horizon."
    ]


def suggest_horizon(name: str, times: Array, is_event: Mask) -> float:
    """A round time by which about half of the events have happened."""
    early = times[is_event & (times > 0)]
    if not len(early):
        return 1.0
    usual = {"days": [7, 30, 90, 180, 365, 730, 1095, 1825, 3650], "months": [1, 3, 6, 12, 24, 60]}
    unit = time_unit(name) or ("days" if np.nanmax(times) > 1000 else "")
    rounds = usual.get(unit, [step * 10.0**power for power in range(-2, 7) for step in (1, 2, 5)])
    middle = float(np.median(early))
    return float(max((time for time in rounds if early.min() <= time <= middle), default=middle))
