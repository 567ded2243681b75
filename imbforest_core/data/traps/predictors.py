"""Columns that a model must not learn from, since they would not be there for a new patient."""

import math
import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.conditions import Mask
from imbforest_core.data.guesses import OUTCOME_WORDS
from imbforest_core.data.labels import Indices
from imbforest_core.data.traps.classes import meanings_of
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.reading.columns import Column, name_words
from imbforest_core.text import counted, quoted

_LENGTH = "(time|days|weeks|months|years|yrs|tage|monate|jours|mois|dias|días|meses)"
_SURELY_FOLLOW_UP = re.compile(
    rf"({_LENGTH} (of )?)?(follow ?up|survival|suivi|seguimiento|nachbeobachtung\w*)"
    rf"( (in )?{_LENGTH})*|(fu|surv|obs|os|pfs|dfs|rfs|efs|overall survival) ?{_LENGTH}|"
    rf"{_LENGTH} (to|until) (death|event|censor\w*|last \w+( \w+)?)"
)
_MAYBE_FOLLOW_UP = re.compile(
    rf"(n |[a-z])?{_LENGTH}( {_LENGTH}| (to|until) .+)?|t|tte|os|pfs|dfs|aval"
)
_CALENDAR_WORDS = frozenset(
    {"year", "yr", "month", "quarter", "week", "period", "era", "wave", "calendar", "yyyymm"}
    | {"jahr", "monat", "année", "año", "mes"}
)
_OF_A_PATIENT = frozenset({"age", "old", "gestation", "gestational", "pregnancy", "per", "pack"})
_EARLIER = 0.65
_FEWEST_PURE = 10
_FEW_VALUES = 20
_SLIPS = 0.1
_SLIPS_IF_NAMED = 0.25
_BY_CHANCE = 1e-6


def leaking_columns(
    X: pd.DataFrame,
    y: Mask,
    groups: NDArray[np.int64] | None,
    columns: Mapping[str, Column],
    precautions: Precautions,
) -> dict[str, str]:
    """Why each of the columns of `X` that must be left out is."""
    times = follow_up_times(X, y, columns)
    statuses = {status: time for time in times for status in _statuses_of(time, X, columns)}
    # Whatever stays the same over a patient's rows agrees with their outcome in all of them.
    once = ~pd.DataFrame({"group": groups, "y": y}).duplicated().to_numpy() | (groups is None)
    noun, reasons = "event" if groups is None else "group", {}
    for name, values in X.items():
        if name in times:
            seen = "follow-up", "a length of follow-up", {"what": "a length of follow-up"}
        elif name in statuses:
            what = f"the status at the end of {quoted(statuses[name])}"
            seen = "follow-up", "a status at follow-up", {"what": what}
        elif _numbers_the_rows(columns[name], y):
            seen = "order", "a record number", {}
        elif given := _given_away(values[once], y[once], columns[name]):
            seen = "giveaway", "gives the outcome away", {"rows": counted(given, noun)}
        else:
            continue
        trap, reason, facts = seen
        if precautions.take(trap, name, **facts):
            reasons[name] = reason
    return reasons


def follow_up_times(X: pd.DataFrame, y: Mask, columns: Mapping[str, Column]) -> tuple[str, ...]:
    """The predictors that look like a length of follow-up."""

    def is_one(name: str) -> bool:
        words = " ".join(name_words(name))
        is_sure = bool(_SURELY_FOLLOW_UP.fullmatch(words))
        if not (is_sure or _MAYBE_FOLLOW_UP.fullmatch(words)) or columns[name].distinct <= 5:
            return False
        return X[name].median() > 0 and (is_sure or _ends_sooner_for_one(X[name], y))

    return tuple(filter(is_one, X.select_dtypes("number")))


def _ends_sooner_for_one(times: pd.Series, y: Mask) -> bool:
    """Either class may be the one that ends follow-up: the event may be "alive"."""
    ranks, is_event = times.dropna().rank(), y[times.notna()]
    events, others = is_event.sum(), (~is_event).sum()
    if not events or not others:
        return False
    longer = (ranks[is_event].mean() - (events + 1) / 2) / others
    error = np.sqrt((events + others + 1) / (12 * events * others))
    return bool(abs(longer - 0.5) > max(_EARLIER - 0.5, 3 * error))


def _statuses_of(time: str, X: pd.DataFrame, columns: Mapping[str, Column]) -> Iterator[str]:
    """Such as "relapsed" beside "days to relapse": a neighbour that says how that time ended."""
    names = list(columns)
    place, stems = names.index(time), {word[:5] for word in name_words(time)}
    for name in names[max(place - 1, 0) : place + 2]:
        if name in X and columns[name].distinct == 2:
            words = name_words(name)
            is_named = stems & {word[:5] for word in words} or OUTCOME_WORDS & set(words)
            # R's way: rtime and recur.
            is_initialled = time.lower() == f"{name[0].lower()}time"
            is_first = (X[name] == X[name].dropna().iloc[:1].squeeze()).to_numpy()
            if (is_named or is_initialled) and _ends_sooner_for_one(X[time], is_first):
                yield name


def _numbers_the_rows(column: Column, y: Mask) -> bool:
    """A file that is sorted by a measurement has the same order, but not the other two signs."""
    if not column.is_numeric or column.filled < 10 or column.distinct < 0.95 * column.filled:
        return False
    values = column.numbers.values[~np.isnan(column.numbers.values)]
    steps = np.diff(values)
    if max(np.mean(steps >= 0), np.mean(steps <= 0)) < 0.95:
        return False
    changes_by_chance = 2 * y.sum() * (~y).sum() / len(y)
    is_sorted_by_outcome = np.count_nonzero(np.diff(y)) <= max(1, 0.1 * changes_by_chance)
    spread = (np.sort(values) - values.min()) / np.ptp(values)
    is_even = np.abs(spread - np.linspace(0, 1, len(values))).max() < 0.1
    return bool(is_sorted_by_outcome or (column.is_whole and is_even and len(values) > 100))


def _marks(values: pd.Series, rare: Mask, column: Column) -> tuple[list[Mask], float]:
    """Sets of rows by which one column could restate the outcome, and the slips to allow it.

    However strong, a measurement overlaps between the classes, and a test has false positives.
    """
    is_blank = values.isna().to_numpy()
    marks = [is_blank, ~is_blank] if is_blank.any() else []
    is_named = bool(OUTCOME_WORDS & set(name_words(column.name)))
    if values.dtype != "category" and column.distinct > 2:
        marks += _beyond_the_others(values.to_numpy(), rare)
    if values.dtype == "category" or column.distinct <= _FEW_VALUES:
        codes, levels = pd.factorize(values, use_na_sentinel=False)
        sizes, events = np.bincount(codes), np.bincount(codes, weights=rare)
        # Less one event, since a level of one row proves nothing.
        is_marked = events - 1 > (sizes - 1) / 2
        marks.append(is_marked[codes])
        if values.dtype == "category":  # The top of a scale may well hold only events.
            marks.append(((events == sizes) & (sizes >= _FEWEST_PURE))[codes])
        is_named |= "died" in meanings_of([str(x) for x in levels[is_marked]]).values()
    return marks, _SLIPS_IF_NAMED if is_named else _SLIPS


def _beyond_the_others(values: NDArray[np.float64], rare: Mask) -> list[Mask]:
    """The rows on one side of a cut, if that parts the classes without a single exception."""
    others, own = values[~rare], values[rare]
    if np.isnan(others).all() or np.isnan(own).mean() > 0.5:
        return []
    marks = [values > np.nanmax(others), values < np.nanmin(others)]
    # Some measurements are nothing but for the event, such as days in intensive care.
    if np.nanmin(others) == np.nanmax(others):
        return marks
    return [is_marked for is_marked in marks if is_marked[rare & ~np.isnan(values)].all()]


def _given_away(values: pd.Series, y: Mask, column: Column) -> int:
    """In how many events the column restates the outcome, or 0 if it only predicts it well."""
    rare = y if y.mean() <= 0.5 else ~y
    marks, slips = _marks(values, rare, column)
    events = int(rare.sum())
    for is_marked in marks:
        hits, false = int(np.sum(is_marked & rare)), int(np.sum(is_marked & ~rare))
        # Such as deaths in hospital, which are most of the deaths within a month.
        is_most = slips == _SLIPS_IF_NAMED or hits >= max(_FEWEST_PURE, events / 2)
        restates = false + events - hits <= slips * events or (is_most and false <= 0.01 * hits)
        if hits and restates and _chance_of(hits, false, events, len(y)) <= _BY_CHANCE:
            return int(np.sum(y & (is_marked if rare is y else ~is_marked)))
    return 0


def _chance_of(hits: int, false: int, events: int, rows: int) -> float:
    """That so many of the marked rows are events, were they drawn at random."""

    def ways(among: int, drawn: int) -> float:
        return math.lgamma(among + 1) - math.lgamma(drawn + 1) - math.lgamma(among - drawn + 1)

    return math.exp(ways(events, hits) + ways(rows - events, false) - ways(rows, hits + false))


def calendar_columns(
    X: pd.DataFrame,
    columns: Mapping[str, Column],
    held_out_by: str,
    tested: Indices,
    precautions: Precautions,
) -> dict[str, str]:
    """A model cannot have learnt what a later month or year means, as it can a higher age."""
    reasons = {}
    for name in X.select_dtypes("number"):
        if _is_of_the_calendar(columns[name]):
            later = pd.Series(columns[name].numbers.values[tested])
            is_apart = later.min() > X[name].max() or later.max() < X[name].min()
            if (name == held_out_by or is_apart) and precautions.take("calendar", name):
                reasons[name] = "sets the test rows apart"
    return reasons


def entry_columns(
    X: pd.DataFrame,
    y: Mask,
    reaches: Mask,
    columns: Mapping[str, Column],
    rows: Indices,
    lost: Indices,
    precautions: Precautions,
) -> dict[str, str]:
    """No weight can stand for late entrants, of whom only those with the event have an outcome.

    A year gives them away, and so does a level such as a new drug. `X` holds the file's `rows`,
    and `reaches` marks those of them that were followed to the horizon.
    """
    reasons, share_lost = {}, len(lost) / max(len(lost) + reaches.sum(), 1)
    for name, values in X.items() if len(lost) else ():
        column, is_number = columns[name], values.dtype.kind == "f"
        if is_number and _is_of_the_calendar(column):
            too_late = np.sum(column.numbers.values[lost] > values[reaches].max())
        elif column.distinct <= (2 if is_number else _FEW_VALUES):
            codes = column.labels.codes + 1
            gone, reached, events = (
                np.bincount(codes[part], minlength=codes.max() + 1)
                for part in (lost, rows[reaches], rows[y])
            )
            # Where the events outnumber the lost, it is the disease that lets nobody get there.
            too_late = gone[(reached == 0) & (gone > events)].max(initial=0)
        else:
            continue
        if share_lost**too_late < _BY_CHANCE and precautions.take("entry", name):
            reasons[name] = "decides who can reach the horizon"
    return reasons


def final_statuses(
    X: pd.DataFrame, ever: Mask, columns: Mapping[str, Column], precautions: Precautions
) -> dict[str, str]:
    """Columns that tell who `ever` had the event, before the horizon or after it."""
    return {
        name: "a status at follow-up"
        for name, values in X.items()
        if _given_away(values, ever, columns[name])
        and precautions.take("follow-up", name, what="the status at the end of follow-up")
    }


def _is_of_the_calendar(column: Column) -> bool:
    words = set(name_words(column.name))
    if words & _OF_A_PATIENT or not column.filled:
        return False
    low, high = np.nanmin(column.numbers.values), np.nanmax(column.numbers.values)
    is_year, is_year_and_month = 1900 <= low <= high <= 2100, 1900_01 <= low <= high <= 2100_12
    return bool(words & _CALENDAR_WORDS or is_year or (is_year_and_month and column.is_whole))
