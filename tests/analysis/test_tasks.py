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
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client

from imbforest_core import progress
from imbforest_core.analysis.comparison import compare
from imbforest_core.analysis.tasks import on_scheduler, run_tasks
from imbforest_core.analysis.validation import Protocol
from imbforest_core.cli import main
from imbforest_core.data.locations import app_directory
from imbforest_core.data.samples import load_sample
from imbforest_core.errors import SettingError
from imbforest_core.models.settings import ModelSettings

HOST = "127.0.0.1"
LOCAL_ONLY = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
YEAST = str(app_directory() / "sample_data" / "yeast.csv")


def closed_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its tests run in order: the last ones take processes away."""
    folder, port, processes = tmp_path_factory.mktemp("dask"), closed_port(), []
    address = f"tcp://{HOST}:{port}"

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOCAL_ONLY]
        with (folder / f"{words[0]}-{len(processes)}.log").open("wb") as log:
            processes.append(subprocess.Popen(command, cwd=folder, stderr=log))

    try:
        start("scheduler", "--port", str(port))
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_local_tasks_run_in_order_in_this_thread_with_progress():
    seen = []
    with progress.watch(lambda *report: seen.append(report)):
        threads = run_tasks([threading.current_thread] * 2, "fit")
    assert threads == [threading.current_thread()] * 2
    assert seen == [(0, "fit 1 of 2"), (0.5, "fit 2 of 2")]


def test_an_unreachable_scheduler_is_one_clear_error(capsys, monkeypatch):
    monkeypatch.setattr("imbforest_core.analysis.tasks.CONNECT_SECONDS", 0.3)
    address = f"tcp://{HOST}:{closed_port()}"
    assert main(["compare", YEAST, "--scheduler", address]) == 2
    assert f"imbforest: No Dask scheduler answers at {address}" in capsys.readouterr().err


def test_tasks_run_on_both_workers(cluster):
    def whose():
        time.sleep(0.1)
        return os.getpid()

    with on_scheduler(cluster.address):
        assert set(run_tasks([whose] * 8)) == {worker.pid for worker in cluster.workers}


def test_a_tasks_own_error_comes_back_as_it_is(cluster):
    with on_scheduler(cluster.address), pytest.raises(ZeroDivisionError):
        run_tasks([partial(divmod, 1, 0)])


def test_a_cluster_without_the_code_is_a_clear_error(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def task(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with on_scheduler(cluster.address), pytest.raises(SettingError, match="this version"):
        run_tasks([import_module("only_here").task])


def test_the_command_prints_the_same_on_a_cluster(cluster, capsys):
    command = ["compare", YEAST, "--event", "ME2", "--methods", "rfq,ete,tree,rf", "--json"]
    command += ["--trees", "20", "--folds", "2", "--repeats", "2"]
    assert main(command) == 0
    local = capsys.readouterr().out
    assert all(entry["error"] is None for entry in json.loads(local)["methods"].values())
    assert main([*command, "--scheduler", cluster.address]) == 0
    assert capsys.readouterr().out == local


def test_results_are_the_same_when_a_worker_is_killed_midway(cluster):
    protocol = Protocol(folds=5, repeats=4)
    run = partial(compare, load_sample("yeast"), ["rfq"], ModelSettings(trees=60), protocol)
    victim = cluster.workers[0]

    def kill_midway(_done, message):
        if message == "RFQ, fit 6 of 20":
            victim.kill()

    with on_scheduler(cluster.address), progress.watch(kill_midway):
        spread = run()
    assert victim.wait(timeout=30) != 0
    local = run()
    for name, draws in local.judgement("rfq").measures.items():
        np.testing.assert_array_equal(spread.judgement("rfq").measures[name], draws)


def test_the_one_worker_left_still_does_the_work(cluster):
    with on_scheduler(cluster.address):
        assert set(run_tasks([os.getpid] * 2)) <= {worker.pid for worker in cluster.workers}


def test_losing_the_scheduler_is_a_clear_error(cluster):
    def kill_midway(done, _message):
        if done > 0:
            cluster.scheduler.kill()

    with (
        pytest.raises(SettingError, match="lost"),
        on_scheduler(cluster.address),
        progress.watch(kill_midway),
    ):
        run_tasks([partial(time.sleep, 0.2)] * 20)
