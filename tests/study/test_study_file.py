import json
from dataclasses import replace

import pytest

from imbforest_core import ImbForestError
from imbforest_core.cli import main
from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.data.choices import FollowUp
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.read import read_bytes
from imbforest_core.study.analysis import Analysis, ExistingScore, Pin
from imbforest_core.study.file import read_study, study_bytes
from imbforest_core.study.opening import resume
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.splits import FoldPlan
from tests.study.registry import registry

FRAME = registry().drop(columns="died")
READING = ReadOptions(missing=(MissingCode("94", "age"),))
CHOICES = Choices(
    "status",
    ("dead",),
    roles={"site": "categorical"},
    merged_levels={"site": {"east": "east or south", "south": "east or south"}},
    follow_up=FollowUp("days", 365),
    where=("age>=18",),
    group="patient",
    hold_out="admitted>=2022-01-01",
)


def table_of(frame):
    return read_bytes(frame.to_csv(index=False).encode(), "registry.csv", READING)


DATASET = build_dataset(table_of(FRAME), CHOICES)
ANALYSIS = Analysis.of(
    DATASET,
    method="brf",
    settings=ModelSettings(30, 1.0, 2, "hellinger", 5.0, 7),
    validation=FoldPlan(3, 2, False),
    compared=("brf", "logistic"),
    rule=Rule("risk", 0.1),
    prevalence=0.04,
    existing_score=ExistingScore("lactate", False, 2.5),
    subgroups=("unit",),
    pins=(Pin(2, {"Score": "BRF"}, "0" * 64),),
    notes="Agreed with the ward: “10 %”\n重症",
    with_patient_rows=True,
)
SAVED = study_bytes(DATASET, ANALYSIS)


def changes(frame):
    return " ".join(resume(read_study(SAVED), table_of(frame)).changes)


def test_every_choice_comes_back_and_no_patient_is_in_the_file():
    resumed = resume(read_study(SAVED), table_of(FRAME))
    assert (resumed.analysis, resumed.changes) == (ANALYSIS, ())
    assert resumed.analysis.model_key(resumed.dataset) == ANALYSIS.model_key(DATASET)
    assert b"MRN" not in SAVED and len(SAVED) < 3000 and "重症" in SAVED.decode()


def test_a_changed_table_says_what_changed_and_carries_on():
    assert "Values have changed in “lactate”." in changes(FRAME.assign(lactate=FRAME.lactate * 2))
    assert f"It had {DATASET.rows} rows with {DATASET.events} events" in changes(FRAME[20:])
    assert "holds the same values" in changes(FRAME[::-1])
    said = changes(FRAME.drop(columns=["admitted", "lactate"]))
    assert "no longer has “admitted” and “lactate”" in said
    assert "the hold-out “admitted" in said and "the existing score" in said


def test_a_new_column_does_not_slip_into_the_model():
    resumed = resume(read_study(SAVED), table_of(FRAME.assign(discharged=FRAME.status == "alive")))
    assert resumed.dataset.X.equals(DATASET.X) and "“discharged”" in resumed.changes[0]


@pytest.mark.parametrize("kept", [["age", "lactate", "days"], ["status", "days", "age"]])
def test_a_study_for_another_table_is_refused(kept):
    with pytest.raises(ImbForestError, match="study is for another table"):
        changes(FRAME[kept])


def test_the_wrong_file_is_called_that_though_it_lacks_a_column_with_a_code():
    reading = ReadOptions(missing=["lactate=-99"])
    with pytest.raises(ImbForestError, match="study is for another table"):
        resume(read_study(SAVED), read_bytes(b"a,b\n1,2\n3,4\n", "other.csv", reading))


def edited(path, value):
    document = part = json.loads(SAVED)
    *parents, last = path.split(".")
    for name in parents:
        part = part[name]
    part[last] = value
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"age,died\n1,2\n", "not an ImbForest study"),
        (b"[" * 100_000, "not an ImbForest study"),
        (b"\xff\xfe\xfa", "not an ImbForest study"),
        (SAVED[:500], "not valid JSON"),
        (edited("version", 3), "Upgrade ImbForest"),
        (edited("analysis.extra", 1), "“extra” in “analysis” is unknown"),
        (edited("analysis.method", "magic"), "no method “magic”"),
        (edited("analysis.settings.seed", "7"), "“seed” in “settings”"),
        (edited("analysis.settings.trees", 10**9), "whole number from 1 to 20,000"),
        (edited("analysis.rule", {"kind": "q", "value": 2}), "from 0 to 1"),
        (edited("analysis.rule.value", float("nan")), "rule's value is nan"),
        (edited("analysis.prevalence", 1.5), "prevalence is 1.5"),
        (edited("analysis.notes", "\ud800"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_study_is_refused_with_the_reason(content, words):
    with pytest.raises(ImbForestError, match=words):
        read_study(content)


def test_a_study_made_by_clicking_runs_by_script_and_flags_overrule_it(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("registry.csv", index=False)
    (tmp_path / "s.json").write_bytes(SAVED)
    assert main(["fit", "registry.csv", "--study", "s.json", "-o", "model"]) == 0
    assert (tmp_path / "model").read_bytes() == model_bytes(Study(DATASET, ANALYSIS).saved_model)
    assert "the frozen model" in " ".join(capsys.readouterr().out.split())
    assert main(["describe", "registry.csv", "--study", "s.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == DATASET.rows
    options = ["--seed", "1", "--ignore", "unit", "--save-study", "t.json"]
    assert main(["fit", "registry.csv", "--study", "s.json", *options]) == 0
    again = read_study((tmp_path / "t.json").read_bytes()).analysis
    assert again.settings == replace(ANALYSIS.settings, seed=1) and again.rule == ANALYSIS.rule
    assert again.data.choices.roles == {"site": "categorical", "unit": "ignored"}
