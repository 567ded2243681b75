"""Tasks here, and on a real Dask scheduler with two worker processes on 127.0.0.1."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from importlib import import_module

import numpy as np
import pytest
from distributed import Client

from imbforest_core import progress
from imbforest_core.cli import main
from imbforest_core.compare.comparison import compare
from imbforest_core.errors import SettingError
from imbforest_core.examples.samples import load_sample
from imbforest_core.locations import app_directory
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation import tasks
from imbforest_core.validation.splits import FoldPlan
from imbforest_core.validation.tasks import on_scheduler, run_tasks
from tests.manual import long_commands
from tests.processes import interpreter_of, kill

HOST = "127.0.0.1"
PATIENCE = 120
"""Seconds. Only a failing test waits this long."""
YEAST = str(app_directory() / "sample_data" / "yeast.csv")


def closed_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Cluster:
    """Processes that the tests share, since each worker takes seconds to import the forests."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.scheduler, self.workers, self.address = None, [], None

    def mend(self):
        """Replace whatever an earlier test killed."""
        if self.scheduler is None or self.scheduler.poll() is not None:
            self.stop()
            self.address = f"tcp://{HOST}:{closed_port()}"
            self.scheduler = self.start("scheduler", "--port", self.address.rpartition(":")[2])
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            options = ["--no-nanny", "--local-directory", ".", "--dashboard-address", f"{HOST}:0"]
            self.workers.append(self.start("worker", *options))
        with Client(self.address, timeout=PATIENCE, set_as_default=False) as client:
            # By process, because the scheduler may still count a worker that has just died.
            wait_until(lambda: set(client.run(os.getpid, on_error="ignore").values()) == self.pids)

    @property
    def pids(self):
        return {interpreter_of(worker).pid for worker in self.workers}

    def from_the_manual(self, start):
        (line,) = long_commands(start)
        return line.replace(f"tcp://{HOST}:8786", self.address).split()

    def start(self, kind, *options):
        command = [sys.executable, "-m", *self.from_the_manual(f"dask {kind} "), *options]
        assert command[command.index("--host") + 1] == HOST and "--no-dashboard" in command
        with (self.folder / f"{kind}-{len(self.started)}.log").open("wb") as log:
            self.started.append(subprocess.Popen(command, cwd=self.folder, stderr=log))
        return self.started[-1]

    def stop(self):
        for process in self.started:
            kill(process)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(processes, monkeypatch):
    """A scheduler and two workers, whatever ran before."""
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", PATIENCE)
    processes.mend()
    return processes


def test_local_tasks_run_in_order_in_this_thread_with_progress():
    seen = []
    with progress.watch(lambda *report: seen.append(report)):
        threads = run_tasks([threading.current_thread] * 2, "fit")
    assert threads == [threading.current_thread()] * 2
    assert seen == [(0, "fit 1 of 2"), (0.5, "fit 2 of 2")]


def test_an_unreachable_scheduler_is_one_clear_error(capsys, monkeypatch):
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 0.3)
    address = f"tcp://{HOST}:{closed_port()}"
    assert main(["compare", YEAST, "--scheduler", address]) == 2
    assert f"imbforest: No Dask scheduler answers at {address}" in capsys.readouterr().err


def test_tasks_run_on_both_workers_at_once(cluster, tmp_path):
    def meet():
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + PATIENCE
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.getpid()

    with on_scheduler(cluster.address):
        assert set(run_tasks([meet] * 4)) == cluster.pids


def test_a_tasks_own_error_comes_back_as_it_is(cluster):
    with on_scheduler(cluster.address), pytest.raises(ZeroDivisionError):
        run_tasks([partial(divmod, 1, 0)])


def test_a_cluster_without_the_code_is_a_clear_error(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def task(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with on_scheduler(cluster.address), pytest.raises(SettingError, match="this version"):
        run_tasks([import_module("only_here").task])


def test_the_command_prints_the_same_on_a_cluster(cluster, capsys):
    _, _, _, *sizes, flag, address = cluster.from_the_manual("imbforest compare .* --scheduler ")
    command = ["compare", YEAST, *sizes, "--event", "ME2", "--methods", "rfq,ete,tree,rf", "--json"]
    command += ["--trees", "20", "--folds", "2", "--repeats", "2"]
    assert main(command) == 0
    local = capsys.readouterr().out
    assert all(entry["error"] is None for entry in json.loads(local)["methods"].values())
    assert main([*command, flag, address]) == 0
    assert capsys.readouterr().out == local


def test_results_are_the_same_when_a_worker_is_killed_midway(cluster):
    plan = FoldPlan(folds=5, repeats=4)
    run = partial(compare, load_sample("yeast"), ["rfq"], ModelSettings(trees=60), plan)
    victim = cluster.workers[0]

    def kill_midway(_done, message):
        if message == "RFQ, fit 6 of 20":
            kill(victim)

    with on_scheduler(cluster.address), progress.watch(kill_midway):
        spread = run()
    assert victim.poll() is not None
    with on_scheduler(cluster.address):
        assert run_tasks([os.getpid] * 2) == [interpreter_of(cluster.workers[1]).pid] * 2
    local = run()
    for name, draws in local.performance("rfq").measures.items():
        np.testing.assert_array_equal(spread.performance("rfq").measures[name], draws)


def test_losing_every_worker_stops_the_run_and_the_next_one_resumes(cluster, monkeypatch, tmp_path):
    def fit(number):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(f"{number}\n")
        while number >= 3 and not (tmp_path / "mended").exists():
            time.sleep(0.05)
        return number**2

    def kill_all(_done, message):
        if message == "fit 4 of 6":
            for worker in cluster.workers:
                kill(worker)

    fits = [partial(fit, number) for number in range(6)]
    with (
        monkeypatch.context() as patch,
        pytest.raises(SettingError, match=r"Every Dask worker has stopped.*\(3 fits\)"),
        on_scheduler(cluster.address),
        progress.watch(kill_all),
    ):
        patch.setattr(tasks, "_TASKS_PER_THREAD", 1)
        patch.setattr(tasks, "POLL_SECONDS", 0.2)
        patch.setattr(tasks, "SILENCE_SECONDS", 6)
        run_tasks(fits, "fit")
    cluster.mend()
    (tmp_path / "mended").touch()
    for expected_calls in ({3, 4, 5}, set(range(6))):
        (tmp_path / "calls").unlink()
        with on_scheduler(cluster.address):
            assert run_tasks(fits) == [0, 1, 4, 9, 16, 25]
        assert set(map(int, (tmp_path / "calls").read_text().split())) == expected_calls


def test_losing_the_scheduler_is_a_clear_error(cluster, monkeypatch):
    # Dask tries to reconnect for this long.
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 3)

    def kill_midway(done, _message):
        if done > 0:
            kill(cluster.scheduler)

    with (
        pytest.raises(SettingError, match="lost"),
        on_scheduler(cluster.address),
        progress.watch(kill_midway),
    ):
        run_tasks([partial(time.sleep, 0.2)] * 20)
