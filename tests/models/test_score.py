"""The estimators' `score` is the G-mean, so that a search does not pick one that flags nobody."""

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn.model_selection import GridSearchCV

import imbforest_core
from imbforest_core import RFQClassifier

ESTIMATORS = [name for name in imbforest_core.__all__ if name.endswith("Classifier")]


def table(shares, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), 800, p=shares)
    return rng.normal(1.2 * y[:, None], size=(800, 2)), np.array(["a", "b", "c"])[y]


def test_a_search_with_no_scoring_picks_the_model_that_finds_events():
    forest = RFQClassifier(20, min_samples_leaf=20, random_state=0)
    search = GridSearchCV(forest, {"q": [0.03, 0.5]}, cv=3).fit(*table([0.97, 0.03], 0))
    assert search.best_params_ == {"q": 0.03}


@pytest.mark.parametrize(
    ("name", "shares"),
    [(name, [0.9, 0.1]) for name in ESTIMATORS]
    + [(name, [0.8, 0.1, 0.1]) for name in ("RFQClassifier", "BRFClassifier")],
)
def test_it_is_imbalanced_learns_g_mean(name, shares):
    model = getattr(imbforest_core, name)(20, random_state=0).fit(*table(shares, 0))
    X, y = table(shares, 1)
    for weights in (None, np.random.default_rng(0).random(len(y))):
        expected = geometric_mean_score(y, model.predict(X), sample_weight=weights)
        assert 0 < model.score(X, y, weights) == pytest.approx(expected)
