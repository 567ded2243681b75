"""What commit ff6b6fb stored opens whole, and its studies give the figures that they gave."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imbforest_core import Study, load_model, read_table
from imbforest_core.deploy.archive import read_model_path
from imbforest_core.threshold.rules import Rule

FOLDER = Path(__file__).parent / "ff6b6fb"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
LATER = pd.read_csv(FOLDER / "later.csv")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def opened(name, folder=FOLDER):
    test = FOLDER / "later.csv" if name in ("tested", "every-field") else None
    return Study.open(folder / f"{name}.study.json", FOLDER / "cohort.csv", test)


@pytest.mark.parametrize("name", EXPECTED["studies"])
def test_a_study_gives_its_figures(name):
    study, expected = opened(name), EXPECTED["studies"][name]
    found, counts = study.evaluation, study.scenario.accuracy.counts
    assert study.changes == () and [study.dataset.rows, study.dataset.events] == expected["rows"]
    assert [counts.tp, counts.fn, counts.fp, counts.tn] == expected["counts"]
    assert found.threshold == pytest.approx(expected["threshold"], rel=1e-6)
    assert found.performance["auc"] == pytest.approx(expected["auc"], rel=1e-9)
    if expected["test_auc"]:
        assert found.test["auc"] == pytest.approx(expected["test_auc"], rel=1e-9)
    if expected["site_auc"]:
        assert found.sites["auc"].to_dict() == pytest.approx(expected["site_auc"], rel=1e-9)


def test_every_choice_and_pin_is_kept_and_outlives_another_saving(tmp_path):
    study = opened("every-field")
    analysis = study.analysis
    assert list(study.pinned) == ["Pin 1", "Pin 2 (another model)"]
    assert list(study.but(method="brf").pinned) == ["Pin 1 (another model)", "Pin 2"]
    assert (analysis.tried, analysis.subgroups) == (("rfq", "logistic"), ("unit",))
    assert vars(analysis.existing_score) == {"column": "score", "is_reversed": False, "cut_off": 5}
    stored = json.loads((FOLDER / "every-field.study.json").read_text("utf-8"))["analysis"]
    study.save(tmp_path / "every-field.study.json")
    saved = json.loads((tmp_path / "every-field.study.json").read_text("utf-8"))["analysis"]
    for name in ("method", "compared", "prevalence", "notes", "with_patient_rows"):
        assert saved[name] == stored[name]
    for name in ("settings", "validation", "rule"):
        assert saved[name].items() >= stored[name].items()
    assert opened("every-field", tmp_path).analysis == analysis


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_keeps_its_scores(name):
    expected = pd.DataFrame(EXPECTED["models"][name])
    found = load_model(FOLDER / f"{name}.imbforest")(LATER[LATER.age >= 25][:20])
    np.testing.assert_allclose(found[list(expected)].astype(float), expected, rtol=1e-9)


@pytest.mark.parametrize("name", EXPECTED["pickles"])
def test_a_pickled_estimator_keeps_its_scores(name):
    estimator, expected = (
        pickle.loads((FOLDER / f"{name}.pickle").read_bytes()),
        EXPECTED["pickles"][name],
    )
    X = LATER[["age", "lactate", "unit"]][:20].replace(-99, np.nan)
    np.testing.assert_allclose(estimator.predict_proba(X), expected["predict_proba"], rtol=1e-9)
    assert estimator.predict(X).tolist() == expected["predict"]


def test_work_on_a_redcap_export_keeps_a_row_for_each_visit():
    stored = json.loads((FOLDER / "visits.json").read_text("utf-8"))["table"]
    study = Study.open(FOLDER / "visits.json", FOLDER / "visits.csv")
    assert (study.dataset.rows, study.dataset.events) == (stored["rows"], stored["events"])
    assert study.changes == () and study.dataset.group_column == "record_id"
    assert len(read_table(FOLDER / "visits.csv")) == stored["rows"] / 2
    model = load_model(FOLDER / "visits.imbforest")
    found = model(read_table(FOLDER / "visits.csv", like=model))[:6]
    np.testing.assert_allclose(found.risk, pd.read_csv(FOLDER / "visits-scored.csv").risk)


def test_a_horizon_that_few_reach_is_kept_with_a_caution_and_outlives_another_saving(tmp_path):
    Study.open(FOLDER / "far.json", FOLDER / "cohort.csv").save(tmp_path / "far.json")
    dataset = Study.open(tmp_path / "far.json", FOLDER / "cohort.csv").dataset
    assert dataset.schema.follow_up.horizon == 2900
    assert "Almost nobody" in dataset.caution


def test_a_stored_floor_is_not_passed_off_as_a_promise():
    study, model = opened("grouped"), read_model_path(FOLDER / "grouped.imbforest")
    assert study.analysis.rule == model.threshold.rule == Rule("sensitivity", 0.8, confidence=None)
    assert study.but(rule=Rule("sensitivity", 0.8)).scenario.q < study.scenario.q
