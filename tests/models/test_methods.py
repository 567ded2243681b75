import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.methods import METHODS
from imbforest_core.models.rivals.spline_boost import BoostedSplines
from imbforest_core.models.settings import ModelSettings

QUICK = ModelSettings(trees=20)


def mixed_table(rows, seed):
    """The event goes with a high dose and with ward B, and cells are missing in both."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < rows // 8)
    ward = np.where(rng.random(rows) < np.where(y, 0.8, 0.05), "B", rng.choice(["A", "C"], rows))
    X = pd.DataFrame({"ward": pd.Categorical(ward), "dose": rng.normal(2.0 * y), "flat": 1.0})
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("key", METHODS)
def test_a_method_learns_from_categories_and_missing_values(key):
    X, y = mixed_table(320, 0)
    X_new, y_new = mixed_table(320, 1)
    X_new["ward"] = X_new["ward"].cat.rename_categories({"C": "never seen"})
    scores = METHODS[key].build(QUICK).fit(X, y).event_scores(X_new)
    assert scores.shape == y_new.shape and scores.min() >= 0 and scores.max() <= 1
    assert roc_auc_score(y_new, scores) > 0.75


@pytest.mark.parametrize("columns", [["ward"], ["dose"]])
@pytest.mark.parametrize("key", ["smote", "oss", "boost-spline"])
def test_one_kind_of_column_is_enough(key, columns):
    X, y = mixed_table(320, 0)
    scores = METHODS[key].build(QUICK).fit(X[columns], y).event_scores(X[columns])
    assert roc_auc_score(y, scores) > 0.75


@pytest.mark.parametrize("key", ["smote", "over", "under", "adasyn"])
def test_a_resampled_forest_learns_from_equal_classes(key):
    forest = METHODS[key].build(QUICK).fit(*mixed_table(320, 0)).pipeline_[-1]
    assert forest.prevalence_ == pytest.approx(0.5, abs=0.02)
    assert forest.threshold_ == 0.5


@pytest.mark.parametrize("key", ["smote", "knn", "svm", "tree"])
def test_two_events_are_enough_for_neighbours_and_inner_folds(key):
    X, y = mixed_table(16, 0)
    assert np.isfinite(METHODS[key].build(QUICK).fit(X, y).event_scores(X)).all()


@pytest.mark.parametrize(("key", "name"), [("knn", "n_neighbors"), ("tree", "max_depth")])
def test_a_patients_copies_do_not_pass_for_signal_in_tuning(key, name):
    rng, patient = np.random.default_rng(0), np.arange(200).repeat(4)
    X, y = pd.DataFrame(rng.normal(size=(200, 3))[patient]), (rng.random(200) < 0.15)[patient]
    apart, together = (
        fit_method(key, QUICK, X, Rows(y, groups)).estimator.pipeline_[-1]
        for groups in (None, patient)
    )
    # On noise, nothing beats calling everyone a non-event, and the smoothest model comes nearest.
    assert apart.best_score_ > 0.9 and together.best_score_ < 1 - y.mean() + 0.02
    smoothness = 1 if key == "knn" else -1
    assert smoothness * (together.best_params_[name] - apart.best_params_[name]) > 0


def test_huber_boosting_finds_an_event_of_two_percent():
    X = pd.DataFrame({"x": np.random.default_rng(0).random(500)})
    y = (X["x"] > X["x"].quantile(0.98)).to_numpy()
    model = METHODS["boost-huber"].build(ModelSettings(trees=60)).fit(X, y)
    assert (model.predict(X) == y).mean() > 0.995


@pytest.mark.parametrize("key", ["boost", "boost-huber", "boost-spline"])
def test_boosting_reports_its_progress(key):
    seen = []
    with progress.watch(lambda done, _: seen.append(done)):
        METHODS[key].build(QUICK).fit(*mixed_table(80, 0))
    assert seen == [step / 20 for step in range(20)]


def test_boosted_splines_recover_a_curved_risk():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, size=(4000, 3))
    risk = expit(X[:, 0] ** 2 - X[:, 1] - 2)
    model = BoostedSplines(300).fit(X, (rng.random(4000) < risk).astype(int))
    assert np.abs(model.predict_proba(X)[:, 1] - risk).mean() < 0.025


def test_reading_the_table_loads_no_estimator_library():
    code = "import sys, imbforest_core.models.methods; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "imblearn", "numba"} & set(loaded.stdout.split())


def test_the_class_weighted_forest_weights_its_rows_and_does_not_resample_them():
    X, y = mixed_table(320, 0)
    forest = METHODS["weighted"].build(QUICK).fit(X, y).pipeline_[-1]
    np.testing.assert_allclose([tree.tree_.value[0, 0] for tree in forest.estimators_], 0.5)
    assert y[np.array(forest.estimators_samples_)].mean() == pytest.approx(1 / 8, abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", METHODS)
def test_the_largest_numbers_neither_overflow_nor_hide_the_rest_of_their_column(key):
    def table(seed):
        X, y = mixed_table(160, seed)
        X = X[["dose"]].assign(zeros=0.0, huge=X["dose"].clip(-9, 9) * 1e307)
        X.loc[:2, "dose"], X.loc[5, "zeros"] = [1e308, 1.7e308, -1.7e308], 1e308
        return X, y

    (X, y), (X_new, y_new) = table(0), table(1)
    build = METHODS[key].build
    assert np.isfinite(build(ModelSettings(trees=2)).fit(X, y).event_scores(X_new)).all()
    model = build(ModelSettings(trees=8)).fit(X[["dose"]], y)
    assert roc_auc_score(y_new, model.event_scores(X_new[["dose"]])) > 0.65
