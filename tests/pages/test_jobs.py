import gc
import threading
import time
import weakref
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from imbforest_core import progress
from imbforest_core.errors import DataError
from imbforest_core.examples.samples import load_sample
from imbforest_core.models.settings import ModelSettings
from pages.shell import jobs, state
from pages.shell.workers import JobStore

PATIENCE = 30


def script(work, options):
    import streamlit as st

    from pages.shell import jobs, state

    with st.sidebar:
        jobs.show_running()
    if not st.session_state.get("elsewhere"):
        st.session_state["shown"] = jobs.stream(
            "work",
            work,
            title="Working",
            dataset=state.current_dataset(),
            settings=state.current_settings(),
            **options,
        )


class Work:
    """Yields "first", and "last" once the gate is open."""

    def __init__(self):
        self.gate, self.waiting, self.stopped = (threading.Event() for _ in range(3))
        self.starts = 0

    def __call__(self):
        self.starts += 1
        try:
            yield "first"
            self.waiting.set()
            while not self.gate.wait(0.002):
                progress.report(0.5)
        except progress.Cancelled:
            self.stopped.set()
            raise
        yield "last"


@pytest.fixture
def work(monkeypatch):
    monkeypatch.setattr(jobs, "_everyone", JobStore(jobs.KEPT_FOR_EVERYONE))
    monkeypatch.setattr(jobs, "QUICK_SECONDS", 0.02)
    work = Work()
    yield work
    work.gate.set()


def visit(work, upload=False, **options):
    test = AppTest.from_function(script, args=(work, options), default_timeout=PATIENCE)
    test.session_state["visit"] = state.Visit.of(load_sample("yeast"), None if upload else "yeast")
    return test.run()


def change(test, field, value):
    now = test.session_state["visit"]
    if field == "dataset":
        now.dataset = value
    else:
        now.analysis = replace(now.analysis, settings=value)


def bars(place):
    return place.get("bidi_component")


def finished(test):
    deadline = time.monotonic() + PATIENCE
    while bars(test.run()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return test.session_state["shown"]


def test_partial_results_show_with_progress_and_then_the_whole(work):
    test = visit(work)
    assert work.waiting.wait(PATIENCE)
    assert test.run().session_state["shown"] == (["first"], False)
    assert len(bars(test.main)) == len(bars(test.sidebar)) == 1
    work.gate.set()
    assert finished(test) == (["first", "last"], True)
    assert work.starts == 1


@pytest.mark.parametrize(
    ("how", "starts"), [({}, 1), ({"upload": True, "shared": True}, 2), ({"shared": False}, 2)]
)
def test_samples_are_computed_once_for_everyone_and_uploads_never_shared(work, how, starts):
    work.gate.set()
    results = [finished(visit(work, **how)) for _ in range(2)]
    assert results == [(["first", "last"], True)] * 2
    assert work.starts == starts


def test_one_visitor_s_cancel_leaves_the_shared_job_to_the_other(work):
    first, second = visit(work), visit(work)
    first.button("cancel_work").click().run()
    assert first.button("start_work").label == "Start again"
    assert not bars(first)
    work.gate.set()
    assert finished(second) == (["first", "last"], True)
    assert work.starts == 1


def test_a_cancelled_job_stays_stopped_until_it_is_started_again(work):
    test = visit(work)
    assert work.waiting.wait(PATIENCE)
    test.sidebar.button[0].click().run()
    assert work.stopped.wait(PATIENCE)
    assert test.run().session_state["shown"] == ([], False)
    work.gate.set()
    test.button("start_work").click().run()
    assert finished(test) == (["first", "last"], True)
    assert work.starts == 2


@pytest.mark.parametrize("field", ["dataset", "settings"])
def test_a_job_goes_on_elsewhere_but_not_once_its_inputs_change(work, field):
    test = visit(work)
    assert work.waiting.wait(PATIENCE)
    test.session_state["elsewhere"] = True
    assert bars(test.run().sidebar)
    assert not work.stopped.is_set()
    changed = load_sample("abalone") if field == "dataset" else ModelSettings(seed=1)
    change(test, field, changed)
    assert not bars(test.run().sidebar)
    assert work.stopped.wait(PATIENCE)


def test_an_old_result_is_not_shown_while_the_new_one_is_made(work):
    work.gate.set()
    test = visit(work)
    finished(test)
    work.gate.clear()
    change(test, "settings", ModelSettings(seed=1))
    items, done = test.run().session_state["shown"]
    assert "last" not in items and not done


def test_a_job_can_wait_for_its_button(work):
    test = visit(work, button="Go")
    assert work.starts == 0
    work.gate.set()
    test.button("start_work").click().run()
    assert finished(test)[1]


@pytest.mark.parametrize(("field", "kept"), [("settings", jobs.KEPT_PER_VISITOR), ("dataset", 1)])
def test_what_a_visitor_keeps_is_bounded(work, field, kept):
    results = weakref.WeakSet()

    def make():
        results.add(result := Work())
        return [result]

    test, sample = visit(make, upload=True), load_sample("yeast")
    for turn in range(1, 8):
        changed = replace(sample, key=str(turn)) if field == "dataset" else ModelSettings(seed=turn)
        change(test, field, changed)
        assert finished(test)[1]
    test.run()  # Streamlit itself holds the session's values for one more run.
    gc.collect()
    assert len(results) == kept


@pytest.mark.parametrize(
    ("error", "words"),
    [(DataError("Too few *events*"), r"Too few \*events\*"), (MemoryError(), "Memory")],
)
def test_a_failure_is_a_message(work, monkeypatch, error, words):
    def fail():
        raise error

    monkeypatch.setattr(jobs, "QUICK_SECONDS", PATIENCE)
    test = visit(fail)
    assert not test.exception
    assert test.error[0].value.startswith(words)


def test_a_job_that_an_overlapping_run_gave_up_is_not_taken_for_a_result(monkeypatch):
    monkeypatch.setattr(jobs, "QUICK_SECONDS", PATIENCE)
    visitor, starts = jobs._Visitor(), []

    def work():
        starts.append(True)
        while len(starts) == 1:
            visitor.stop_waiting("work")  # As a newer run of the page does, on its own thread.
            progress.report(0.5)
        yield "result"

    test = AppTest.from_function(script, args=(work, {"shared": False}), default_timeout=PATIENCE)
    test.session_state["jobs"] = visitor
    assert test.run().session_state["shown"] == (["result"], True)


def test_a_job_stops_once_its_browser_has_been_gone_for_a_while(work, monkeypatch):
    visitor = visit(work, upload=True).session_state["jobs"]
    assert work.waiting.wait(PATIENCE)
    jobs._mark_gone(visitor)
    assert visitor.is_waiting
    monkeypatch.setattr(jobs, "GRACE_SECONDS", 0)
    assert work.stopped.wait(PATIENCE)
