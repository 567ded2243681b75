"""An outcome at a horizon, from a status and the time at which it held."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.censoring import latest_horizon
from imbforest_core.data.cohort.dates import days_of, holds_dates
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set
from imbforest_core.reading.columns import Column, name_words
from imbforest_core.text import counted, listed, quoted

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

NO_DATE = "no date"
"""The status of a row whose event date is blank."""
DAYS_IN = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True)
class Endpoint:
    """How a status and a time become an outcome. A saved model holds it."""

    time: str
    """The column of lengths of follow-up or, with `start`, of the dates on which it ended."""
    horizon: float
    """In the unit of `time`, or in days."""
    events: tuple[str, ...]
    competing: tuple[str, ...]
    """Statuses that rule the event out."""
    censored: tuple[str, ...]
    """Statuses that only end the follow-up."""
    decimal: str = "."
    start: str = ""
    is_dated: bool = False
    """The outcome's column holds the event's date, and is blank for those who had none."""
    worded: str = ""
    """The horizon as it was given, if that was with a unit."""
    counted_in: str = ""
    """Hours or days, if the file declared `time` to be a duration."""

    @property
    def unit(self) -> str:
        return "days" if self.start else self.counted_in or time_unit(self.time)

    @property
    def statuses(self) -> tuple[str, ...]:
        return *self.events, *self.competing, *self.censored

    @property
    def when(self) -> str:
        """
        >>> Endpoint("fu_days", 30, (), (), ()).when, Endpoint("futime", 30, (), (), ()).when
        ('within 30 days', 'by futime 30')
        """
        if self.worded:
            return f"within {self.worded}"
        horizon, unit = as_set(self.horizon), self.unit
        if not unit:
            return f"by {self.time} {horizon}"
        return f"within {horizon} {unit[:-1] if self.horizon == 1 else unit}"

    @property
    def classes(self) -> tuple[str, str]:
        """The other rows' class, then the event's."""
        event = f"{' or '.join(self.events)} {self.when}"
        return f"not {event}", event

    def times(self, columns: Mapping[str, Column], outcome: str, row_numbers: NDArray) -> Array:
        """Each row's length of follow-up, which an event's date ends."""
        if not self.start:
            return columns[self.time].numbers.values
        names = self.start, self.time, *[outcome] * self.is_dated
        start, end, *event = days_of([columns[name] for name in names], row_numbers)
        end = np.where(np.isnat(event[0]), end, event[0]) if event else end
        return (end - start) / np.timedelta64(1, "D")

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
    return next((word for word in name_words(name) if word in DAYS_IN), "")


def read_horizon(written: str) -> tuple[float, str] | None:
    """
    >>> read_horizon("1 Year"), read_horizon("18months"), read_horizon("soon")
    ((1.0, 'years'), (18.0, 'months'), None)
    """
    found = re.fullmatch(r"(\d+(?:[.,]\d+)?) *([a-z]+?)s?", written.strip().lower())
    if found is None or f"{found[2]}s" not in DAYS_IN:
        return None
    return float(found[1].replace(",", ".")), f"{found[2]}s"


def horizon_in(horizon: float | str, unit: str, time: str) -> float:
    """A horizon such as "3 years" in `unit`, that of the column `time`."""
    if not isinstance(horizon, str):
        return float(horizon)
    if not unit:
        raise DataError(
            f"The name {quoted(time)} does not say its unit, so the horizon cannot be "
            f"{quoted(horizon)}. Give a bare number, in the unit of that column."
        )
    length, given = read_horizon(horizon) or (math.nan, unit)
    length = round(length * DAYS_IN[given] / DAYS_IN[unit], 9)
    # Whoever is followed for a calendar year of 365 days has reached "1 year".
    return float(math.floor(length)) if unit == "days" != given and length > 1 else length


def horizon_risk(
    endpoint: Endpoint, statuses: pd.Categorical, times: Array, weights: Array | None = None
) -> HorizonRisk:
    """The cumulative incidence (Aalen and Johansen, Scandinavian Journal of Statistics, 1978).

    With no competing status it is one minus the Kaplan–Meier survival.
    """
    known = pd.notna(statuses) & ~np.isnan(times)
    weights = np.ones(known.sum()) if weights is None else weights[known]
    statuses, times = statuses[known], times[known]
    moments, moment = np.unique(times, return_inverse=True)
    at_risk = np.bincount(moment, weights)[::-1].cumsum()[::-1]
    hazard, rival = (
        np.bincount(moment, weights * statuses.isin(kind)) / at_risk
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
            f"{name} holds dates, and a follow-up time is a length. Give it as the end of "
            "follow-up, with the column of the dates on which that started."
        )
    if not column.numbers.plausible or np.isnan(column.numbers.values).all():
        raise DataError(f"{name} holds no numbers, so it is no follow-up time. Choose another.")


def check_times(endpoint: Endpoint, times: Array, row_numbers: NDArray[np.int64]) -> None:
    name, negative = endpoint.time, np.flatnonzero(times < 0)
    if len(negative) and endpoint.start:
        raise DataError(
            f"Follow-up ends before its start, {quoted(endpoint.start)}, in "
            f"{counted(len(negative), 'row')}, first in row {row_numbers[negative[0]]:,}. Correct "
            "those dates, or leave the rows out."
        )
    if len(negative):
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
        unit = "days" if endpoint.start else "the unit of that column"
        raise DataError(
            f"The horizon {horizon} is past all follow-up: the longest in {time} is "
            f"{as_set(longest)}. Choose an earlier one, in {unit}."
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


class ReachError(DataError):
    """Almost nobody is followed to the horizon."""


def check_reach(
    endpoint: Endpoint, times: Array, is_lost: Mask, where: str, precautions: Precautions
) -> None:
    """Refuse a horizon at which a few patients would have to stand for all who were lost."""
    horizon = endpoint.horizon
    if not is_lost.any() or (latest := latest_horizon(times, is_lost, horizon)) == horizon:
        return
    unit, reaching = f" {endpoint.unit}".rstrip(), int(np.sum(times >= horizon))
    remedy = f"The latest horizon that would serve is {round_down(latest):.10g}{unit}."
    few = f"{reaching:,} of {len(times):,} reach it, and {is_lost.sum():,} are lost before it"
    if precautions.take("reach", where=where, horizon=f"{as_set(horizon)}{unit}", few=few):
        finding = precautions.taken[-1].finding
        raise ReachError(f"{finding}. {remedy if latest else 'Check the follow-up times.'}")


def round_down(time: float) -> float:
    """
    >>> round_down(1826.7), round_down(4.5678)
    (1826.0, 4.56)
    """
    scale = 10 ** max(0, 2 - math.floor(math.log10(time or 1)))
    return math.floor(time * scale) / scale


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
