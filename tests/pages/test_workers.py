import gc
import threading
import time

from imbforest_core import progress
from pages.shell.workers import Job, JobStore

PATIENCE = 30


class Visitor:
    is_waiting = True


def until(gate):
    def work():
        while not gate.is_set():
            progress.report(0.5)
            time.sleep(0.002)
        yield "result"

    return work


def test_one_visitor_leaving_does_not_stop_the_job_for_another():
    gate, first, second = threading.Event(), Visitor(), Visitor()
    job = Job(until(gate), first)
    assert job.join(second)
    job.leave(first)
    assert not job.finished.wait(0.05)
    gate.set()
    assert job.finished.wait(PATIENCE)
    assert job.items == ["result"]


def test_the_job_stops_when_the_last_visitor_leaves_and_cannot_be_joined():
    visitor = Visitor()
    job = Job(until(threading.Event()), visitor)
    job.leave(visitor)
    assert job.finished.wait(PATIENCE)
    assert job.items == []
    assert not job.join(visitor)


def test_the_job_of_a_visitor_who_is_gone_stops():
    job = Job(until(threading.Event()), Visitor())
    gc.collect()
    assert job.finished.wait(PATIENCE)
    assert job.abandoned


def test_long_jobs_do_not_hold_up_a_short_one():
    gate, visitor = threading.Event(), Visitor()
    long = [Job(until(gate), visitor) for _ in range(40)]
    assert Job(lambda: [1], visitor).finished.wait(PATIENCE)
    assert not any(job.finished.is_set() for job in long)
    gate.set()


def test_a_store_keeps_the_most_recently_used_of_each_name():
    store = JobStore(2)
    store.put("other", 1, "kept")
    for key in (1, 2, 1, 3):
        store.put("fit", key, f"job {key}")
    assert [store.get("fit", key) for key in (1, 2, 3)] == ["job 1", None, "job 3"]
    assert store.get("other", 1) == "kept"
