"""What a user stored with a release opens in this one, and gives the same scores."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imbforest_core import load_model, variable_importance
from imbforest_core.cli import main

FIRST = Path(__file__).parent / "first"
EXPECTED = json.loads((FIRST / "expected.json").read_text())
NEW = pd.read_csv(FIRST / "new.csv").drop(columns="sepsis")
TRAINING = pd.read_csv(FIRST / "training.csv")


def unpickled(name):
    return pickle.loads((FIRST / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", EXPECTED["pickles"])
def test_a_pickled_estimator_keeps_its_scores(name):
    estimator, expected = unpickled(name), EXPECTED["pickles"][name]
    np.testing.assert_allclose(estimator.predict_proba(NEW), expected["predict_proba"], rtol=1e-12)
    assert estimator.predict(NEW).tolist() == expected["predict"]


@pytest.mark.parametrize("name", EXPECTED["pickles"])
def test_a_pickled_estimator_can_be_fitted_again(name):
    X, y = TRAINING.drop(columns="sepsis"), TRAINING.sepsis
    assert unpickled(name).fit(X, y).event_scores(NEW).shape == (len(NEW),)


def test_a_pickled_forest_still_knows_which_rows_each_tree_left_out():
    found = variable_importance(unpickled("rfq"), TRAINING.drop(columns="sepsis"), TRAINING.sepsis)
    np.testing.assert_allclose(found["importance"], EXPECTED["importance"])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", EXPECTED["models"])
def test_a_version_1_model_keeps_its_scores_for_complete_rows(method, tmp_path):
    path, expected = FIRST / f"{method}.imbforest", pd.DataFrame(EXPECTED["models"][method])
    is_complete = NEW.notna().all(axis=1) & NEW.ward.isin(TRAINING.ward)
    expected = expected.astype(float).where(is_complete, axis=0)
    found = load_model(path)(NEW)[list(expected)].astype(float)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-12)
    assert main(["score", str(path), str(FIRST / "new.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv")[list(expected)], expected)
