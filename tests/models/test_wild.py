import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from imbforest_core import evaluate_method, minority_taxonomy
from imbforest_core.data.rows import Rows
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.settings import ModelSettings
from imbforest_core.models.wild import without_wild

RANDOM = np.random.default_rng(0)
AGES = RANDOM.normal(60, 10, 400)


def wild_in(column):
    return column[np.isnan(without_wild(column[None], np.zeros(1))[0])].tolist()


@pytest.mark.parametrize("strays", [[1e3], [-1e30], [1e4, 1e308], [1e7] * 20])
def test_strays_are_wild(strays):
    assert wild_in(np.append(AGES, strays)) == strays


def test_long_tails_sparse_counts_and_the_few_who_are_ill_are_not():
    troponin = np.append(RANDOM.uniform(0, 0.04, 400), [3, 5, 20])
    sparse, flag = np.append(np.zeros(400), [1, 1, 2, 60]), np.append(np.zeros(400), 1)
    for column in (np.exp(np.linspace(0, 14, 400)), troponin, sparse, flag, np.ones(9)):
        assert wild_in(column) == []


@pytest.mark.parametrize("method", ["logistic", "blend", "svm", "knn"])
@pytest.mark.parametrize("stray", [1e4, 1e30])
def test_one_wild_value_leaves_the_other_rows_ranked_as_they_were(method, stray):
    random = np.random.default_rng(1)
    X = pd.DataFrame({"age": AGES, "noise": random.normal(size=400)})
    y = random.random(400) < expit((AGES - 60) / 4 - 1.5)
    spoilt = X.assign(age=X.age.mask(X.index == y.argmin(), stray))
    clean, bent = (fit_method(method, ModelSettings(40), T, Rows(y)).scores(X) for T in (X, spoilt))
    assert np.corrcoef(clean, bent)[0, 1] > 0.95


def test_an_existing_score_with_a_wild_value_keeps_its_risks_and_events_their_types():
    y = np.random.default_rng(1).random(400) < expit((AGES - 60) / 4 - 1.5)
    clean = pd.DataFrame({"age": AGES, "noise": RANDOM.normal(size=400)})
    found = []
    for X in (clean, clean.assign(age=clean.age.mask(clean.index == y.argmin(), 1e30))):
        result = evaluate_method(X, y, "logistic", existing_score="age")
        found.append((result.existing_score.brier, (minority_taxonomy(X, y).type == "safe").mean()))
    assert found[1] == pytest.approx(found[0], rel=0.1)
