"""`imbforest validate`, and what `imbforest score` adds on request."""

import json
from pathlib import Path

import pandas as pd
import pytest

from imbforest_core import load_model
from imbforest_core.cli import main
from imbforest_core.deploy.archive import model_bytes
from tests.deploy.wards import NEW, TRAINING, saved

KEYS = ["rows", "events", "threshold", "tpr", "tnr", "ppv", "npv", "auc", "brier"]
KEYS += ["observed_expected", "calibration_slope"]
FIRST = Path(__file__).parents[1] / "releases" / "first"


@pytest.fixture(scope="module")
def content():
    return model_bytes(saved())


@pytest.fixture(autouse=True)
def folder(content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").write_bytes(content)
    TRAINING.to_csv("training.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    NEW.rename(columns={"ill": "sick"}).to_csv("renamed.csv", index=False)
    return tmp_path


def figures(capsys, *words):
    assert main(["validate", "model", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_json_has_pythons_figures_and_each_columns_shift(capsys):
    found = figures(capsys, "new.csv")
    assert {key: found[key] for key in KEYS} == load_model("model").validate(NEW)[KEYS].to_dict()
    assert {shift["column"] for shift in found["columns"]} == {"age", "lactate", "unit"}
    assert "could not be checked" in found["warnings"][-1]
    assert figures(capsys, "renamed.csv", "--outcome", "sick") == found


def test_what_is_undefined_is_null(capsys):
    NEW[NEW.ill == "no"].to_csv("well.csv", index=False)
    found = figures(capsys, "well.csv")
    assert (found["tpr"], found["auc"], found["observed_expected"]) == (None, None, 0)
    assert main(["validate", "model", "well.csv"]) == 0


def test_with_the_training_table_its_rows_do_not_count(capsys):
    pd.concat([TRAINING, NEW[:100]]).to_csv("mixed.csv", index=False)
    assert figures(capsys, "mixed.csv")["rows"] == 600
    assert 95 <= figures(capsys, "mixed.csv", "--training", "training.csv")["rows"] <= 100


def test_later_visits_of_the_training_patients_are_recognised(capsys):
    TRAINING.assign(patient=[f"P{n // 2}-{n % 2}" for n in range(500)]).to_csv("v.csv", index=False)
    NEW.assign(patient=[f"P{n + 200}-2" for n in range(400)]).to_csv("later.csv", index=False)
    fit = ["fit", "v.csv", "--outcome", "ill", "--group", "patient", "--trees", "40"]
    assert main([*fit, "-o", "model"]) == 0
    capsys.readouterr()
    warnings = figures(capsys, "later.csv", "--training", "v.csv")["warnings"]
    assert "50 rows of patients whom the model learnt from" in " ".join(warnings)


def test_recalibrating_saves_another_model_and_prints_the_frozen_figures(capsys, content):
    assert main(["validate", "model", "new.csv", "--recalibrate", "new-model"]) == 0
    out, err = capsys.readouterr()
    assert "threshold frozen" in out and "In training" in out and "Saved a new model" in err
    assert Path("model").read_bytes() == content and "new.csv" in repr(load_model("new-model"))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["validate", "model", "renamed.csv"], "no column “ill”"),
        (["validate", "model", "renamed.csv", "--outcome", "gone"], "no column “gone”"),
        (["validate", "model", "training.csv"], "learnt from every row"),
        (["validate", "model", "new.csv", "--training", "new.csv"], "is not the table"),
        (["validate", "model", "new.csv", "--recalibrate", "model"], "overwrite"),
        (
            ["score", str(FIRST / "rfq.imbforest"), "new.csv", "--explain", "-o", "o.csv"],
            "refitted",
        ),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capsys, words, said):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(words) == 2
    assert said in capsys.readouterr().err.splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_scoring_says_which_outcome_it_looked_for(capsys):
    assert main(["score", "model", "renamed.csv", "-o", "out.csv"]) == 0
    err = capsys.readouterr().err
    assert "no column “ill”" in err and "--outcome" in err


def test_marks_come_before_the_results_and_reasons_after_in_the_files_dialect(capsys):
    gaps = NEW[:20].assign(lactate=NEW.lactate.mask(NEW.index == 3))
    gaps.to_csv("gaps.csv", index=False, sep=";", decimal=",")
    assert main(["score", "model", "gaps.csv", "--mark-missing", "--explain", "-o", "o.csv"]) == 0
    assert "row 5: “lactate” in 5% (0% in training)" in capsys.readouterr().err
    out = pd.read_csv("o.csv", sep=";", decimal=",")
    reasons = ["reason_1", "reason_2", "reason_3"]
    assert list(out) == [*NEW, "missing_inputs", "score", "risk", "flagged", *reasons]
    assert out.missing_inputs.dropna().to_dict() == {3: "lactate"} and out.risk.dtype == float
