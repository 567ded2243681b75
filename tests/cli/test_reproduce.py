import json
from dataclasses import replace

import pytest
from distributed import LocalCluster

from imbforest_core.cli import main, reproduce
from imbforest_core.experiments.catalogue import EXPERIMENTS
from imbforest_core.experiments.design import Setting

SMALL = ["importance", "--repeats", "2", "--trees", "20"]


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        assert main(["reproduce", *words]) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


def keep_trials(monkeypatch, key, places):
    trials = [EXPERIMENTS[key].trials(False)[place] for place in places]
    monkeypatch.setitem(EXPERIMENTS, key, replace(EXPERIMENTS[key], trials=lambda full: trials))


def test_text_and_json_hold_the_same_figures_beside_the_paper_s(run, monkeypatch):
    keep_trials(monkeypatch, "multiclass", [0, 19])
    words = "multiclass", "--repeats", "2", "--trees", "5", "--mtry", "1/3", "--seed", "7"
    document, text = json.loads(run(*words, "--json")), run(*words)
    results, findings = document.pop("results"), document.pop("findings")
    assert document == {
        "experiment": "multiclass",
        "full": False,
        "repeats": 2,
        "trees": 5,
        "mtry": 1 / 3,
        "seed": 7,
    }
    first = results[0]
    assert first.keys() == {
        *("scenario", "method", "measure", "value", "standard_error", "repeats", "paper")
    }
    assert (first["scenario"], first["method"], first["paper"]) == ("Waveform 5:4:1", "rfq", 0.8016)
    assert f"{100 * first['value']:.1f} ± {100 * first['standard_error']:.1f} (80.2)" in text
    assert findings[0] in " ".join(text.split()) and "mtry = d/3, seed 7" in text
    # The paper leaves RF out of Tables B.2 and B.4, and printed no weighted G-mean by its formula.
    assert sum(row["paper"] is not None for row in results) == 2 * (12 + 8)


def test_one_repeat_has_no_standard_error(run):
    rows = json.loads(run(*SMALL, "--repeats", "1", "--json"))["results"]
    assert {row["standard_error"] for row in rows} == {None}


def test_full_is_the_paper_s_setting_until_a_flag_overrules_it(monkeypatch):
    def stop(experiment, setting):
        settings.append(setting)
        raise KeyboardInterrupt

    settings = []
    monkeypatch.setattr(reproduce, "reproduce", stop)
    main(["reproduce", "table4", "--full"])
    main(["reproduce", "table4", "--full", "--repeats", "3"])
    assert settings == [Setting(250, 5000, full=True), Setting(3, 5000, full=True)]


def test_a_cluster_gives_the_local_results(run, monkeypatch):
    # Table 4's trials run tasks of their own, which must stay on the worker.
    keep_trials(monkeypatch, "table4", [0, 12])
    words = "table4", "--repeats", "1", "--trees", "5", "--json"
    local_only = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local_only) as cluster:
        assert run(*words, "--scheduler", cluster.scheduler_address) == run(*words)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*SMALL, "--repeats", "0"], "at least 1"),
        ([*SMALL, "--repeats", "99999999999"], "the limit is 10,000"),
        ([*SMALL, "--trees", "0"], "whole number from 1"),
        ([*SMALL, "--trees", "20001"], "the limit is 20,000"),
        ([*SMALL, "--seed", "-1"], "seed"),
        ([*SMALL, "--mtry", "lots"], "--mtry"),
        ([*SMALL, "--scheduler", ""], "address is empty"),
        (["timing", "--scheduler", ""], "measures one machine"),
    ],
)
def test_bad_input_is_one_clear_message(run, words, message):
    assert message in run(*words, status=2)
