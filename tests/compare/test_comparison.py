from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import BRFClassifier, RFQClassifier, progress
from imbforest_core.compare import remarks
from imbforest_core.compare.comparison import compare
from imbforest_core.compare.kept_trees import PUBLISHED_SHARE, kept_trees_curve
from imbforest_core.compare.results import CURVE_POINTS, run_methods
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.folds import make_folds
from imbforest_core.data.rows import Rows
from imbforest_core.examples.samples import load_sample
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.predictions import predict_classes
from imbforest_core.validation.splits import Fold, FoldPlan

QUICK = ModelSettings(trees=30)


def table(rows=900, events=61):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(rows) < events)
    frame = pd.DataFrame({"a": rng.normal(1.2 * y), "b": rng.normal(size=rows), "y": y})
    return dataset_from_frame(frame, "y", True, name="table")


@pytest.fixture(scope="module")
def comparison():
    keys = "rfq", "brf", "ete", "ete-ss", "rf"
    return compare(table(), keys, QUICK, FoldPlan(folds=3, repeats=2), fair=False)


def test_it_agrees_with_a_loop_written_by_hand(comparison):
    X, y = comparison.dataset.X, comparison.dataset.y
    g_means, aucs, thresholds = [], [], []
    for repeat, splits in enumerate(make_folds(y, None, 3, 2, 0)):
        scores, flagged = np.zeros(len(y)), np.zeros(len(y), bool)
        for train, test in splits:
            model = RFQClassifier(30, random_state=repeat).fit(X.iloc[train], y[train])
            scores[test] = model.predict_proba(X.iloc[test])[:, 1]
            flagged[test] = model.predict(X.iloc[test])
            thresholds.append(y[train].mean())
        g_means.append(np.sqrt(flagged[y].mean() * (1 - flagged[~y].mean())))
        aucs.append(roc_auc_score(y, scores))
    assert len(set(thresholds)) > 1
    assert comparison.performance("rfq").threshold == pytest.approx(np.mean(thresholds))
    assert comparison.estimate("rfq").value == pytest.approx(np.mean(g_means))
    assert comparison.estimate("rfq", "auc").value == pytest.approx(np.mean(aucs))


def test_rf_and_rfq_are_one_forest_fitted_once(monkeypatch, comparison):
    fits, fit = [], RFQClassifier.fit
    monkeypatch.setattr(RFQClassifier, "fit", lambda *data: fits.append(1) or fit(*data))
    both = compare(table(), ["rf", "rfq"], QUICK, comparison.plan)
    assert len(fits) == 6
    assert both.estimate("rf") == both.estimate("rfq")
    assert comparison.performance("rf").threshold == 0.5
    assert "RFQ and RF are one forest" in remarks.notes(comparison)[0]


def test_differences_are_paired(comparison):
    same = comparison.difference("rfq", "rf", "auc")
    assert (same.low, same.value, same.high) == (0, 0, 0)
    assert not comparison.is_clear(same)
    assert comparison.is_clear(comparison.difference("rf", "rfq"))


def test_the_tidy_table_has_a_row_for_each_method_asked_for(monkeypatch):
    monkeypatch.setitem(METHODS, "brf", replace(METHODS["brf"], max_rows=100))
    found = compare(table(), ["rf", "brf"], QUICK, FoldPlan(folds=2))
    tidy, auc = found.table(), found.estimate("rf", "auc")
    assert (tidy.index.name, list(tidy.index)) == ("method", ["rf", "brf"])
    assert tidy.loc["rf", ["auc", "auc_low", "auc_high"]].tolist() == [auc.value, auc.low, auc.high]
    assert tidy.g_mean["rf"] == tidy.fair_g_mean["rf"] > tidy.published_g_mean["rf"]
    assert found.at(fair=False).table().g_mean["rf"] == tidy.published_g_mean["rf"]
    assert np.isnan(tidy.auc["brf"]) and "is slow past" in tidy.error["brf"]


def test_curves_are_bounded_and_pass_through_a_fixed_threshold(comparison):
    curves = comparison.curve_table()
    assert list(curves["method"].unique()) == ["RFQ and RF", "BRF", "ETE (OOB)", "ETE (SS)"]
    assert curves.groupby("key").size().max() <= 3 * CURVE_POINTS + 3
    (tpr,) = curves.query("key == 'brf' and q == 0.5")["tpr"]
    assert tpr == pytest.approx(comparison.estimate("brf", "tpr").value)


def test_events_found_by_type_add_up(comparison):
    types = np.resize(["safe", "rare", "rare"], 61)
    by_type = comparison.type_table(types).query("key == 'rfq'")
    assert by_type["events"].tolist() == [21, 0, 40]
    assert by_type["share"].isna().tolist() == [False, True, False]
    assert by_type["found"].sum() == pytest.approx(comparison.estimate("rfq", "tp").value)


def test_the_published_share_of_trees_is_the_comparisons_ete(comparison):
    curve = kept_trees_curve(comparison.dataset, ["ete", "ete-ss"], QUICK, comparison.plan)
    for row in curve[curve["share"] == PUBLISHED_SHARE].itertuples():
        assert row.g_mean == pytest.approx(comparison.estimate(row.key).value)
        assert row.error_rate == pytest.approx(comparison.estimate(row.key, "error_rate").value)
    assert curve.groupby("key")["error_rate"].nunique().min() > 3


def test_a_method_that_fails_or_is_too_slow_is_reported_and_the_rest_go_on(monkeypatch):
    monkeypatch.setitem(METHODS, "knn", replace(METHODS["knn"], build=lambda _: 1 / 0))
    monkeypatch.setitem(METHODS, "brf", replace(METHODS["brf"], max_rows=100))
    found = compare(table(), ["knn", "brf", "rfq"], QUICK, FoldPlan(folds=2))
    assert list(found.results) == ["rfq"]
    assert found.failures["knn"] == "k-NN failed on this table: division by zero"
    assert found.failures["brf"].startswith("BRF is slow past 100 rows, and this table has 900")
    assert compare(table(), ["brf"], QUICK, FoldPlan(folds=2, size_limits=False)).results


def test_progress_only_rises_and_cancel_is_not_taken_for_a_failure():
    seen = []

    def watcher(done, _message):
        seen.append(done)
        if done > 0.85:
            raise progress.Cancelled

    outcomes = run_methods(table(), ["rfq", "brf"], QUICK, FoldPlan(folds=2))
    with progress.watch(watcher):
        assert next(outcomes).key == "brf"  # The quicker comes first.
        with pytest.raises(progress.Cancelled):
            next(outcomes)
    assert np.diff(seen).min() > -1e-9


def test_all_classes_are_compared_and_ete_says_that_it_takes_two():
    dataset = replace(load_sample("newthyroid"), all_classes=True)
    found = compare(dataset, ["rfq", "rf", "logistic", "ete"], QUICK, FoldPlan(folds=3))
    assert "two-class" in found.failures["ete"]
    assert list(found.results) == ["rfq", "rf", "logistic"]
    for key in found.results:
        counts = found.confusion_table(key).to_numpy()
        assert counts.sum(axis=1).tolist() == [150, 35, 30]
        tpr = counts.diagonal() / [150, 35, 30]
        assert found.estimate(key).value == pytest.approx(tpr.prod() ** (1 / 3))
        assert found.estimate(key).value > 0.8


@pytest.mark.parametrize(("key", "estimator"), [("rfq", RFQClassifier), ("brf", BRFClassifier)])
@pytest.mark.parametrize("sizes", [[300, 30, 90], [40, 300, 20, 90]])
def test_the_vote_of_pairs_is_the_estimators_own(key, estimator, sizes):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X, X_new = (pd.DataFrame(rng.normal(labels, 1, (3, len(labels))).T) for _ in range(2))
    ours = predict_classes([key], Fold(ModelSettings(trees=200), X, Rows(labels), X_new))[
        key
    ].labels()
    theirs = estimator(200, random_state=0).fit(X, labels).predict(X_new)
    # They grow their trees from different seeds.
    assert (ours == theirs).mean() > 0.92
