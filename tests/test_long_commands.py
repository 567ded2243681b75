"""The manual's commands that serve, install or take minutes, each run as far as is cheap."""

import argparse
import operator
import re
import runpy
import shlex
import sys
import tomllib
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from packaging.specifiers import SpecifierSet
from streamlit.web import bootstrap

from benchmarks.tables import friedman
from imbforest_core.cli import main
from imbforest_core.experiments import published, timing
from imbforest_core.experiments.catalogue import EXPERIMENTS
from imbforest_core.study import refitting
from tests.manual import ROOT, long_commands

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
SERVING = r"(\w+=\S+ |uv run )?imbforest( --|$)|streamlit "
REPRODUCING, COMPARING = "imbforest reproduce ", r"imbforest compare \S+/ "
MODULES, INSTALLING = "python -m ", "make |pip |uvx |uv run --group "
ON_A_CLUSTER = "dask |imbforest .* --scheduler "
"""tests/validation/test_tasks.py starts its cluster with these."""
WILMS = {"wilms": "status at two years"}
SMALLER = {
    "blend": ("", {"CASES": {"small": (lambda: friedman(200, 5, 5, share=0.1), None)}}),
    "calculator": ("", {"time_the_blend": list, "METHODS": ["logistic"], "OUTCOMES": WILMS}),
    "points": ("", {"theirs": lambda *_: [0, 0]}),
    "coverage": ("--studies 1 --events 30", {}),
    "follow_up": ("--studies 1 --rows 400", {"POPULATION": 2000}),
    "importance_coverage": ("--studies 1 --trees 5 --events 20", {"TRUTH_TABLES": 1}),
    "luck": ("--methods logistic --events 30", {"STUDIES": {30: 2}}),
    "promises": ("", {"STUDIES": {0.85: {30: 1}}, "OF_EACH_DESIGN": 1, "METHODS": ["logistic"]}),
    "quality": ("--methods logistic --repeats 1", {}),
    "traps": ("", {"SIMULATED": 2, "SAMPLES": ["newthyroid"]}),
}
"""The flags and names that make a benchmark brief, and spare it a browser or a peer. The other
modules time large tables or rewrite the manual, so they are only imported and given their flags."""


class StoppedError(Exception):
    """Stops a command before its long work."""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """One small table for each of the two sets, which do not come with ImbForest."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), columns=["a", "b"])
    monkeypatch.chdir(tmp_path)
    for name in ("benchmark", "clinical"):
        (tmp_path / name).mkdir()
        X.assign(target=1 * (X.a + X.b.to_numpy()[::-1] > 1)).to_csv(
            f"{name}/t.csv.gz", index=False
        )


def test_every_command_is_of_a_kind_that_is_checked():
    kinds = SERVING, REPRODUCING, COMPARING, MODULES, INSTALLING, ON_A_CLUSTER
    assert sorted(line for kind in kinds for line in long_commands(kind)) == long_commands()


@pytest.mark.parametrize("line", long_commands(SERVING))
def test_a_server_gets_its_settings(line, monkeypatch):
    """Streamlit is stopped before it listens, since one of these would let the network in."""
    given = {}

    def stop(flag_options):
        given.update(flag_options)
        raise StoppedError

    words = shlex.split(line.removeprefix("uv run "))
    name, _, value = words[0].partition("=")
    if value:
        monkeypatch.setenv(name, value)
        del words[0]
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(bootstrap, "load_config_options", stop)
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(StoppedError):
        if words[0] == "streamlit":
            runpy.run_module("streamlit", run_name="__main__")
        main(words[1:])
    taken = {str(each) for x in given.values() for each in (x if isinstance(x, tuple) else [x])}
    assert set(re.findall(r"(?:=|--host |--port )(\S+)", line)) <= taken


@pytest.mark.parametrize("line", long_commands(REPRODUCING))
def test_an_experiment_runs_its_first_trial(line, monkeypatch, capsys):
    words = shlex.split(line)[1:]
    monkeypatch.setattr(timing, "in_own_process", operator.call)
    monkeypatch.setattr(published, "FIGURE_8", {(1000, 10): 1})  # The size of its first trial.
    experiment = EXPERIMENTS[words[1]]
    first = experiment.trials(False)[:1]
    monkeypatch.setitem(EXPERIMENTS, words[1], replace(experiment, trials=lambda full: first))
    assert main([*words, "--repeats", "1", "--trees", "5"]) == 0
    assert re.search(r"\d\.\d", capsys.readouterr().out)


@pytest.mark.parametrize("line", long_commands(COMPARING))
def test_a_folder_is_compared(line, folders, capsys):
    assert main([*shlex.split(line)[1:], "--trees", "5", "--methods", "rfq,logistic"]) == 0
    assert "Logistic regression" in capsys.readouterr().out


@pytest.mark.parametrize("line", long_commands(MODULES))
def test_a_module_runs(line, folders, monkeypatch, capsys):
    _, _, name, *words = shlex.split(line)
    flags, constants = SMALLER.get(name.removeprefix("benchmarks."), (None, {}))
    monkeypatch.setattr(sys, "argv", [name, *words, *(flags or "").split()])
    path = ROOT / name.replace(".", "/")
    source = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    module = import_module(f"{name}.__main__" if path.is_dir() else name)
    if flags is not None:
        for constant, value in constants.items():
            monkeypatch.setattr(module, constant, value)
        monkeypatch.setattr(refitting, "MOST_CELLS", 2000)  # Only benchmarks.luck is so small.
        module.main()
        assert re.search(r"\d", capsys.readouterr().out)
    elif ".parse_args(" in source.read_text("utf-8"):
        parse = argparse.ArgumentParser.parse_args

        def parse_and_stop(*args):
            parse(*args)
            raise StoppedError

        monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        with pytest.raises(StoppedError):
            module.main()


@pytest.mark.parametrize("line", long_commands(INSTALLING))
def test_an_installation_names_what_the_project_has(line):
    """.ci/run itself installs the requirements and the wheel, and makes lint, docs and test."""
    match shlex.split(line):
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
        case ["pip", "install", *_, path]:
            assert (ROOT / path).exists()
        case ["uvx", "--python", version, "--from", _, program]:
            assert version in SpecifierSet(PROJECT["project"]["requires-python"])
            assert program in PROJECT["project"]["scripts"]
        case ["uv", "run", "--group", group, program, *_]:
            assert any(str(x).startswith(program) for x in PROJECT["dependency-groups"][group])
        case _:
            pytest.fail("This kind of command has no check yet.")
