"""The controls that define the outcome: its column, its event, and any follow-up."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from imbforest_core.data.cohort.conditions import ORDERINGS
from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.data.cohort.follow_up import DAYS_IN, Endpoint, read_horizon
from imbforest_core.data.guesses import is_continuous
from imbforest_core.data.outcome import suggest_cutoff
from imbforest_core.data.revising import with_dated_follow_up, with_follow_up
from imbforest_core.data.schema import Cutoff
from imbforest_core.data.traps.classes import ALL_OTHERS
from pages.parts.data.controls import show_refusal_at, showing
from pages.shell import sources
from pages.shell.fields import number_field
from pages.shell.linking import with_default
from pages.shell.sources import in_use

_CUTOFF = "Use a cut-off…"


def _choose(**changes: Any) -> None:
    sources.choose(at="outcome", **changes)


def _set_outcome(name: str) -> None:
    now = in_use().dataset.choices
    plain, table = replace(now, outcome=name, follow_up=None), in_use().table
    is_dated = holds_dates(table.columns[name])
    _choose(
        outcome=name,
        events=(),
        left_out=(),
        follow_up=with_dated_follow_up(plain, table).follow_up if is_dated else None,
        group=None if now.group == name else now.group,
        split_by=None if now.split_by == name else now.split_by,
    )


def set_follow_up(time: str | None) -> None:
    if time is None:
        _choose(follow_up=None)
        return
    # The visitor's own events stay; a guessed one was the rarest class, which may be "alive".
    now = replace(in_use().dataset.choices, events=in_use().loaded.choices.events)
    table = in_use().table
    revise = with_dated_follow_up if holds_dates(table.columns[time]) else with_follow_up
    revised = revise(now, table, time)
    _choose(events=revised.events, follow_up=revised.follow_up)


def choose_outcome() -> None:
    dataset = in_use().dataset
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with_default(
            st.selectbox,
            "Outcome",
            list(in_use().table.cells),
            help="The column to predict.",
            **showing("data_outcome", dataset.outcome, _set_outcome),
        )
        is_dated = dataset.schema.follow_up is not None and dataset.schema.follow_up.is_dated
        others = [] if dataset.schema.cutoff or is_dated else _choose_event()
    if cutoff := dataset.schema.cutoff:
        _choose_cutoff(cutoff)
    elif is_dated:
        st.caption("A date is an event on that day, and a blank is none.")
        _choose_follow_up([])
    else:
        _choose_among_classes(others)
        _choose_follow_up(others)
    show_refusal_at("outcome")


def _events() -> tuple[str, ...]:
    """In the order in which the visitor named them."""
    settled, named = in_use().dataset.choices.events, in_use().loaded.choices.events
    return in_use().loaded.classes.of(named if set(named) == set(settled) else settled)


def _choose_event() -> list[str]:
    """Returns the other classes."""
    choices = in_use().dataset.choices
    column = in_use().table.columns[str(choices.outcome)]
    classes = list(in_use().loaded.classes.counts.index)
    can_cut = column.is_numeric and len(classes) > 2 and not choices.follow_up

    def set_event(label: str) -> None:
        if label == _CUTOFF:
            _choose(events=(str(suggest_cutoff(in_use().table.columns[in_use().dataset.outcome])),))
        else:
            _set_events((label,))

    with_default(
        st.selectbox,
        "Event",
        [*classes, _CUTOFF] if can_cut else classes,
        help="The class you want to find: usually the rare one.",
        **showing("data_event", _events()[0], set_event),
    )
    return [label for label in classes if label != _events()[0]]


def _set_events(events: tuple[str, ...]) -> None:
    follow_up = in_use().dataset.choices.follow_up
    if follow_up:
        competing = tuple(label for label in follow_up.competing if label not in events)
        censored = tuple(label for label in follow_up.censored if label not in events)
        follow_up = replace(follow_up, competing=competing, censored=censored)
    _choose(events=events, follow_up=follow_up)


def _choose_among_classes(others: list[str]) -> None:
    dataset = in_use().dataset
    first, *rest = _events()
    if len(others) > 1:
        with_default(
            st.multiselect,
            "Also count as the event",
            others,
            placeholder="No other class",
            select_all=False,
            **showing("data_also", rest, lambda labels: _set_events((first, *labels))),
        )
    if (classes := len(dataset.labels.cat.categories)) > 2:
        with_default(
            st.radio,
            f"With {classes} classes, model",
            [False, True],
            format_func=lambda every: "All classes" if every else "One against the rest",
            horizontal=True,
            help="Taxonomy and Compare can keep every class apart. A threshold always sets the "
            "event against the rest.",
            **showing("data_all", dataset.all_classes, lambda every: _choose(all_classes=every)),
        )


def _choose_follow_up(others: list[str]) -> None:
    dataset = in_use().dataset
    follow_up = dataset.choices.follow_up
    dates = [
        n for n, c in in_use().table.columns.items() if n != dataset.outcome and holds_dates(c)
    ]
    times = [
        name
        for name, column in in_use().table.columns.items()
        if (column.is_numeric and column.distinct > 2 and name != dataset.outcome)
        or (name in dates and len(dates) > 1)
        or (follow_up and name == follow_up.time)
    ]
    if not times:
        return

    def change(**changes: Any) -> None:
        if follow_up:
            _choose(follow_up=replace(follow_up, **changes))

    with st.container(horizontal=True, wrap=False):
        with_default(
            st.selectbox,
            "Follow-up ends on" if follow_up and follow_up.start else "Follow-up time",
            times,
            none="None",
            help="If the outcome is a status at the end of follow-up, choose the column that says "
            "how long that was, or on which date. You can then predict the event by a horizon, "
            "such as one year.",
            **showing("data_time", follow_up.time if follow_up else None, set_follow_up),
        )
        if follow_up is None or (endpoint := dataset.schema.follow_up) is None:
            return
        if follow_up.start:
            with_default(
                st.selectbox,
                "Follow-up starts on",
                [name for name in dates if name != follow_up.time],
                **showing("data_start", follow_up.start, lambda name: change(start=name)),
            )
    _choose_horizon(endpoint, lambda horizon: change(horizon=horizon))
    if (
        len(others := [label for label in others if label not in _events()]) > 1
        or follow_up.competing
    ):
        with_default(
            st.multiselect,
            "Statuses that rule the event out",
            others,
            placeholder="None: all are censored",
            select_all=False,
            help="Such a competing status, like a transplant, counts as no event whenever it came. "
            "Any other only ends the follow-up.",
            **showing(
                "data_competing",
                list(dataset.schema.follow_up.competing if dataset.schema.follow_up else ()),
                lambda labels: change(competing=tuple(labels), censored=(ALL_OTHERS,)),
            ),
        )


def _choose_horizon(endpoint: Endpoint, choose: Callable[[float | str], None]) -> None:
    length, unit = read_horizon(endpoint.worded) or (endpoint.horizon, endpoint.unit)

    def set_horizon(length: Any, unit: str) -> None:
        choose(length if unit == endpoint.unit else f"{length:f} {unit}")

    def set_unit(new: str) -> None:
        set_horizon(float(f"{length * DAYS_IN[unit] / DAYS_IN[new]:.3g}"), new)

    with st.container(horizontal=True, wrap=False):
        number_field(
            f"Horizon, in {unit}" if unit else "Horizon",
            "data_horizon",
            length,
            lambda typed: set_horizon(typed, unit),
            required=True,
            help="An event by this time counts, and a row that is followed this long without one "
            "is a non-event. Those two are weighted to stand for the rows that were lost earlier.",
        )
        if unit:
            with_default(
                st.selectbox, "Unit", list(DAYS_IN), **showing("data_unit", unit, set_unit)
            )


def _choose_cutoff(cutoff: Cutoff) -> None:
    def change(**changes: Any) -> None:
        _choose(events=(str(replace(cutoff, **changes)),))

    with st.container(horizontal=True, wrap=False):
        with_default(
            st.selectbox,
            "Event",
            list(ORDERINGS),
            help="The outcome is a number, so a cut-off decides which rows are events. It starts "
            "at about the highest tenth; set it to the value that matters to you.",
            **showing("data_side", cutoff.comparison, lambda side: change(comparison=side)),
        )
        number_field(
            "Cut-off", "data_cutoff", cutoff.value, lambda value: change(value=value), required=True
        )
    if not is_continuous(in_use().table.columns[in_use().dataset.outcome]):
        st.button("Use its classes instead", type="tertiary", on_click=lambda: _choose(events=()))
