import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone

from imbforest_core import (
    BlendClassifier,
    BRFClassifier,
    ETEClassifier,
    OTEClassifier,
    RFQClassifier,
    variable_importance,
)
from imbforest_core.errors import DataError
from imbforest_core.trees.sampling import WITHHELD, by_class, tree_weights

KINDS = RFQClassifier, BRFClassifier, ETEClassifier, OTEClassifier, BlendClassifier


def patients(rows=400):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    return X, random.random(rows) < expit(2 * X[:, 0] - 2)


def test_rows_are_drawn_in_proportion_within_their_class_and_groups_stay_whole():
    is_event, chances = np.arange(12) < 4, np.arange(1.0, 13)
    seeds = np.random.default_rng(0).integers(2**63, size=20_000).astype(np.uint64)
    drawn = tree_weights(by_class(is_event, 4, 8, chances=chances), seeds)
    expected = chances * np.where(is_event, 4 / 10, 8 / 68)
    assert drawn.mean(axis=0) == pytest.approx(expected, rel=0.03)
    assert drawn[:, 3].var() == pytest.approx(4 * 0.4 * 0.6, rel=0.05)
    drawn = tree_weights(by_class(is_event, 4, 8, np.arange(12) // 2, chances), seeds)
    assert ((drawn[:, ::2] == 0) == (drawn[:, 1::2] == 0)).all() and (drawn == WITHHELD).any()


@pytest.mark.parametrize("kind", KINDS)
def test_ones_change_nothing_and_a_zero_drops_its_row(kind):
    (X, y), model = patients(), kind(20, random_state=0)
    kept = np.arange(400) % 4 > 0
    for weights, rows in ((np.ones(400), slice(None)), (kept, kept)):
        weighted, plain = (
            clone(model).fit(X, y, sample_weight=weights),
            clone(model).fit(X[rows], y[rows]),
        )
        assert np.array_equal(weighted.event_scores(X), plain.event_scores(X))


def test_a_forest_learns_the_risks_of_a_table_of_weighted_patterns():
    X, y = np.repeat([0.0, 1.0], 200)[:, None], np.arange(400) % 2 == 0
    weights = np.tile([[1, 19], [3, 7]], 100).ravel()
    model = RFQClassifier(100, random_state=0).fit(X, y, sample_weight=weights)
    assert model.threshold_ == pytest.approx(4 / 30)
    assert model.event_scores([[0], [1]]) == pytest.approx([0.05, 0.3], abs=0.01)


def test_importance_goes_by_the_weights():
    X = np.random.default_rng(0).normal(size=(600, 3))
    first = X[:, 2] > 0
    y = np.where(first, X[:, 0], X[:, 1]) > 1
    for heavy, column in ((first, 0), (~first, 1)):
        weights = np.where(heavy, 10.0, 1.0) * (np.arange(600) > 0)
        model = RFQClassifier(100, random_state=0).fit(X, y, sample_weight=weights)
        importance = variable_importance(model, X, y).importance
        assert importance[column] > 5 * importance[1 - column] and np.isnan(model.oob_scores_[0])


@pytest.mark.parametrize("wrong", [-1, np.nan, np.inf])
def test_a_bad_weight_is_named(wrong):
    with pytest.raises(DataError, match="at position 399"):
        RFQClassifier(5).fit(*patients(), sample_weight=[1] * 399 + [wrong])
