import inspect
import json
import pickle
import re
from traceback import extract_tb
from unittest import SkipTest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator

from imbforest_core import (
    BRFClassifier,
    ETEClassifier,
    ImbForestError,
    OTEClassifier,
    RFQClassifier,
    RFQVselClassifier,
)
from imbforest_core.models.checks import split_rule
from imbforest_core.models.frozen import FrozenForest
from imbforest_core.models.rfq import RFClassifier
from imbforest_core.models.voting import count_votes

FORESTS = [
    RFQClassifier(40, random_state=0),
    RFQClassifier(40, majority_ratio=2, criterion="hellinger", random_state=0),
    BRFClassifier(40, random_state=0),
    ETEClassifier(40, random_state=0),
    ETEClassifier(40, selection="subsample", random_state=0),
    OTEClassifier(40, random_state=0),
    RFQVselClassifier(20, random_state=0),
]


def patients(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows),
            "ward": rng.choice(["a", "b", "c", None], rows),
            "visits": pd.array(rng.choice([1, 2, 3, None], rows), dtype="Int64"),
            "smoker": rng.random(rows) < 0.3,
            "stage": pd.Categorical(rng.integers(4, size=rows)),
        }
    )
    risk = (X["age"] - 60) / 5 + 2 * (X["ward"] == "b") + rng.logistic(size=rows)
    return X, (risk > 4).to_numpy()


def g_mean(y, flagged):
    return np.sqrt(flagged[y].mean() * (~flagged)[~y].mean())


ARGMAX_ASSERTION = "assert_array_equal(np.argmax(y_prob, axis=1), y_pred)"


def argmax_predict(self, X):
    best = self.predict_proba(X).argmax(axis=1)
    return self.classes_[best]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", FORESTS, ids=repr)
def test_scikit_learns_checks(model, monkeypatch):
    """A forest flags at its threshold, ties included, so one assertion is exempt by its text."""
    model = clone(model).set_params(n_estimators=10 if type(model) is RFQVselClassifier else 40)
    random = {"check_sample_weight_equivalence_on_dense_data": "a forest draws its rows"}
    checks = estimator_checks_generator(model, expected_failed_checks=random, mark="skip")
    for estimator, check in checks:
        try:
            check(estimator)
        except SkipTest:
            continue
        except AssertionError as error:
            if ARGMAX_ASSERTION not in [frame.line for frame in extract_tb(error.__traceback__)]:
                raise
            # Without the departure, so that the rest of that check still runs.
            with monkeypatch.context() as patch:
                patch.setattr(type(model), "predict", argmax_predict)
                check(estimator)


@pytest.mark.parametrize("model", FORESTS, ids=repr)
def test_mixed_tables_work_in_searches_pickles_and_frozen_form(model):
    (X, y), (new, new_y) = patients(), patients(seed=1)
    step = type(model).__name__.lower()
    search = GridSearchCV(
        make_pipeline(model),
        {f"{step}__min_samples_leaf": [1, 3]},
        cv=2,
        scoring="accuracy",
        error_score="raise",
    )
    fitted = search.fit(X, y).best_estimator_[-1]
    scores = fitted.event_scores(new)
    assert roc_auc_score(new_y, scores) > 0.7
    assert np.array_equal(fitted.predict(new), scores >= fitted.threshold_)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).event_scores(new), scores)
    description, arrays = FrozenForest.of(fitted).to_parts()
    frozen = FrozenForest.from_parts(json.loads(json.dumps(description)), arrays)
    assert np.array_equal(frozen.event_scores(new), scores)
    assert [fitted.event_scores(new.iloc[[row]])[0] for row in range(8)] == scores[:8].tolist()


@pytest.mark.parametrize("model", FORESTS, ids=repr)
def test_names_of_classes_and_thread_counts_change_nothing(model):
    X, y = patients()
    expected = clone(model).set_params(n_jobs=1).fit(X, y)
    for event, other in [("died", "survived"), (2, 1), (0, 1)]:
        fitted = clone(model).fit(X, np.where(y, event, other))
        assert fitted.pos_label_ == event and fitted.prevalence_ == y.mean()
        column = list(fitted.classes_).index(event)
        assert np.array_equal(fitted.predict_proba(X)[:, column], expected.event_scores(X))
        assert np.array_equal(fitted.predict(X) == event, expected.predict(X))


def test_the_event_is_the_rarer_class_the_last_at_a_tie_or_the_one_named():
    X = np.arange(6.0)[:, None]
    assert RFQClassifier(5).fit(X, list("aabbbb")).pos_label_ == "a"
    assert RFQClassifier(5).fit(X, list("aaabbb")).pos_label_ == "b"
    assert RFQClassifier(5, pos_label="b").fit(X, list("aabbbb")).threshold_ == 4 / 6
    assert ETEClassifier(5, pos_label="b").fit(X, list("aabbbb")).n_synthetic_ == 0


def test_a_score_equal_to_the_threshold_flags():
    X, y = patients()
    scores = RFQClassifier(10, random_state=0).fit(X, y).event_scores(X)
    assert 0.3 in scores
    assert RFQClassifier(10, q=0.3, random_state=0).fit(X, y).predict(X)[scores == 0.3].all()
    assert RFQClassifier(10, q=0).fit(X, y).predict(X).all()


def test_a_column_means_the_same_in_any_dtype():
    X, y = patients()
    model = RFQClassifier(30, random_state=0).fit(X, y)
    other = X.astype({"visits": float, "smoker": object, "stage": float}).assign(
        ward=pd.Categorical(X["ward"], ["unused", "c", "b", "a"])
    )
    assert np.array_equal(model.event_scores(other), model.event_scores(X))
    unseen, missing = X.assign(ward="new"), X.assign(ward=None)
    assert np.array_equal(model.event_scores(unseen), model.event_scores(missing))
    rows = X[["age", "ward"]].to_numpy().tolist()
    assert RFQClassifier(5).fit(rows, y).columns_.levels == (None, ("a", "b", "c"))


def test_out_of_bag_scores_agree_with_scikit_learns_forest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 6))
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=600) > 3
    ours = RFQClassifier(3000, random_state=0).fit(X, y).oob_decision_function_
    theirs = RandomForestClassifier(400, max_features=2, oob_score=True, random_state=0).fit(X, y)
    # The bound is the Monte Carlo error of about 150 out-of-bag trees a row.
    assert np.abs(ours - theirs.oob_decision_function_).mean() < 0.016


@pytest.mark.parametrize("criterion", ["gini", "hellinger"])
def test_a_category_of_many_levels_counts_only_when_it_carries_signal(criterion):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(9000, 5))).add_prefix("x")
    X["site"] = pd.Categorical(sites := rng.integers(200, size=9000))
    risk = X["x0"] + X["x1"] + rng.logistic(size=9000)

    def gain_from_site(y):
        model = RFQClassifier(150, criterion=criterion, random_state=0)
        with_site, without = (
            roc_auc_score(y[3000:], model.fit(table[:3000], y[:3000]).event_scores(table[3000:]))
            for table in (X, X.drop(columns="site"))
        )
        return with_site - without

    assert gain_from_site(risk > 3) > -0.01
    assert gain_from_site(risk + 3 * (sites % 2) > 5) > 0.02


def test_subsampled_scores_come_back_to_the_prevalence():
    """With nothing to split on, each leaf holds its tree's share of events: 1 in 4, not 1 in 50."""
    X, y = np.ones((1000, 1)), np.arange(1000) < 20
    model = RFQClassifier(20, majority_ratio=3, random_state=0).fit(X, y)
    assert model.event_scores(X[:1])[0] == pytest.approx(0.02)
    assert np.nanmax(np.abs(model.oob_scores_ - 0.02)) < 1e-9
    assert BRFClassifier(20).fit(X, y).event_scores(X[:1])[0] == 0.5


def test_subsampling_keeps_the_g_mean_at_the_prevalence():
    (X, y), (new, new_y) = patients(4000), patients(8000, seed=1)
    whole, thinned = (
        g_mean(new_y, RFQClassifier(200, majority_ratio=r, random_state=0).fit(X, y).predict(new))
        for r in (None, 3)
    )
    assert thinned == pytest.approx(whole, abs=0.02)


@pytest.mark.parametrize("forest", [RFQClassifier, BRFClassifier])
def test_groups_stop_out_of_bag_scores_from_leaking(forest):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), 4)
    X, y = rng.normal(size=(400, 5))[groups], (rng.random(400) < 0.3)[groups]
    model = forest(100, random_state=0)
    assert roc_auc_score(y, model.fit(X, y).oob_scores_) > 0.95
    assert roc_auc_score(y, model.fit(X, y, groups).oob_scores_) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("setting", "columns", "candidates"),
    [(1 / 3, 6, 2), (1 / 3, 7, 3), (0.1, 30, 3), ("sqrt", 16, 4), ("sqrt", 17, 5), (9, 4, 4)],
)
def test_mtry_rounds_up(setting, columns, candidates):
    assert split_rule(setting, 1, "gini", columns).candidates == candidates


@pytest.mark.parametrize("model", FORESTS[:4], ids=repr)
def test_a_polars_table_is_read_as_its_pandas_twin(model):
    X, y = patients()
    X["stage"] = X["stage"].astype(str).astype("category")
    table = pl.from_pandas(X)
    fitted = clone(model).fit(table, pl.Series(y))
    assert fitted.feature_names_in_.tolist() == table.columns
    expected = clone(model).fit(X, y).event_scores(X)
    assert np.array_equal(fitted.event_scores(table), expected)
    assert np.array_equal(fitted.event_scores(X), expected)


@pytest.mark.parametrize("model", FORESTS, ids=repr)
def test_every_argument_is_documented_in_order(model):
    section = inspect.getdoc(model).partition("Parameters\n")[2].partition("Attributes\n")[0]
    documented = re.findall(r"^(\w+) : ", section, re.MULTILINE)
    assert documented == list(inspect.signature(type(model)).parameters)


def test_ete_balances_and_keeps_its_best_trees():
    X, y = patients()
    everything = ETEClassifier(50, keep=1.0, random_state=0).fit(X, y)
    fifth = ETEClassifier(50, random_state=0).fit(X, y)
    assert fifth.n_synthetic_ == (~y).sum() - y.sum()
    assert len(fifth.forest_) == 10 and len(fifth.tree_errors_) == 50
    staged = everything.staged_scores(X, [1.0, 0.2])
    assert np.array_equal(staged, [everything.event_scores(X), fifth.event_scores(X)])
    assert not np.array_equal(*staged)


def test_ote_keeps_a_tree_only_if_the_brier_score_falls():
    from imbforest_core.models.ote import helpful_trees

    (X, y), (new, new_y) = patients(), patients(seed=1)
    model = RFQClassifier(30, random_state=0).fit(X, y)
    values = model.columns_.encode(new)
    kept = helpful_trees(model.forest_, values, new_y)

    def brier(trees):
        return np.mean((model.forest_.take(trees).scores(values, 1) - new_y) ** 2)

    assert kept[0] == 0 and 1 < len(kept) < 30
    for tree in range(1, 30):
        before = [earlier for earlier in kept if earlier < tree]
        assert (tree in kept) == (brier([*before, tree]) < brier(before))


def test_three_classes_vote_and_a_tie_goes_to_the_margins():
    scores = np.array([[0.9, 0.9], [0.1, 0.9], [0.6, 0.05]])
    pairs = [(0, 1, scores[0], 0.5), (0, 2, scores[1], 0.5), (1, 2, scores[2], 0.1)]
    shares, winners = count_votes(pairs, 3)
    assert shares == pytest.approx(np.array([[1, 1, 1], [2, 0, 1]]) / 3)
    # First row: margins are 0.4 - 0.4, -0.4 + 0.431 and 0.4 - 0.431.
    assert winners.tolist() == [1, 0]


def test_four_classes_split_each_vote_at_equal_priors():
    pairs = [(a, b, np.array([0.2]), 0.2) for a in range(4) for b in range(a + 1, 4)]
    assert count_votes(pairs, 4)[0] == pytest.approx(np.full((1, 4), 0.25))
    pairs[0] = (0, 1, np.array([0.5]), 0.2)
    assert count_votes(pairs, 4)[0][0] == pytest.approx(np.array([1.8, 1.2, 1.5, 1.5]) / 6)


@pytest.mark.parametrize("sizes", [(600, 60, 15), (600, 60, 30, 15)])
def test_several_classes_find_the_rarest_where_a_plain_forest_does_not(sizes):
    def blobs(seed, scale):
        y = np.repeat(np.arange(len(sizes)), np.array(sizes) * scale)
        return np.random.default_rng(seed).normal(size=(len(y), 8)) + 1.8 * np.eye(8)[y], y

    (X, y), (new, new_y) = blobs(0, 1), blobs(1, 10)
    found = {}
    for forest in (RFQClassifier, BRFClassifier, RFClassifier):
        model = forest(100, random_state=0).fit(X, y)
        assert model.predict_proba(new).sum(axis=1) == pytest.approx(1)
        assert model.oob_decision_function_.shape == (len(y), len(sizes))
        found[forest] = np.mean(model.predict(new)[new_y == new_y.max()] == new_y.max())
    assert min(found[RFQClassifier], found[BRFClassifier]) > found[RFClassifier] + 0.2


X6, Y6 = np.arange(12.0).reshape(6, 2), [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("model", "X", "y", "words"),
    [
        (RFQClassifier(0), X6, Y6, "number of trees"),
        (RFQClassifier(20_001), X6, Y6, "limit is 20,000"),
        (RFQClassifier(q=1.5), X6, Y6, "q is 1.5"),
        (RFQClassifier(majority_ratio=0), X6, Y6, "majority_ratio"),
        (RFQClassifier(max_features="half"), X6, Y6, "max_features"),
        (RFQClassifier(criterion="entropy"), X6, Y6, "hellinger"),
        (RFQClassifier(n_jobs=0), X6, Y6, "n_jobs"),
        (BRFClassifier(min_samples_leaf=0), X6, Y6, "min_samples_leaf"),
        (BRFClassifier(pos_label="died"), X6, Y6, r"classes, \[0, 1\]"),
        (ETEClassifier(keep=0), X6, Y6, "keep"),
        (ETEClassifier(selection="ss"), X6, Y6, "subsample"),
        (ETEClassifier(), X6, [0, 0, 1, 1, 2, 2], "two-class"),
        (RFQClassifier(q=0.2), X6, [0, 0, 1, 1, 2, 2], "q is for two classes"),
        (RFQClassifier(), X6, [1] * 6, "one class"),
        (RFQClassifier(), X6, Y6[1:], "6 rows and y has 5"),
        (RFQClassifier(), X6, ["a", "a", "b", None, "a", "a"], "no outcome"),
        (RFQClassifier(), X6, np.linspace(0, 1, 6), "continuous"),
        (RFQClassifier(), X6[:, 0], Y6, "2D"),
        (RFQClassifier(), sparse.csr_array(X6), Y6, "dense"),
        (RFQClassifier(), pd.DataFrame(X6, columns=["age", 0]), Y6, "string names"),
        (RFQClassifier(), pd.DataFrame({"crp": [1, 2, 3, 4, 5, np.inf]}), Y6, "'crp' holds inf"),
        (RFQClassifier(), pd.DataFrame({"seen": pd.date_range("2020", periods=6)}), Y6, "'seen'"),
    ],
)
def test_bad_input_names_its_cause(model, X, y, words):
    with pytest.raises(ImbForestError, match=words):
        model.fit(X, y)


def test_new_rows_must_have_the_training_columns():
    X, y = patients()
    model = RFQClassifier(5).fit(X, y)
    with pytest.raises(ImbForestError, match="age"):
        model.predict(X.drop(columns="age"))
    with pytest.raises(ImbForestError, match="'age' held numbers"):
        model.predict(X.assign(age="old"))


def test_brf_undersamples_the_larger_class_even_if_that_is_the_event():
    random = np.random.default_rng(0)
    y = np.arange(1000) < 90
    X = random.normal(size=(1000, 4)) + 0.5 * y[:, None]
    rare, common = (
        BRFClassifier(300, pos_label=label, random_state=0).fit(X, y).oob_decision_function_[:, 1]
        for label in (True, False)
    )
    assert common == pytest.approx(rare, abs=0.25) and abs(common.mean() - rare.mean()) < 0.02
