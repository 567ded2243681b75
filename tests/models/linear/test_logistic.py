import itertools
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from imbforest_core import BlendClassifier
from imbforest_core.models.linear import logistic
from imbforest_core.models.linear.logistic import LogisticClassifier
from imbforest_core.models.remarks import logistic_remark


def patients(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows),
            "ward": rng.choice(["a", "b", "c"], rows),
            "dose": rng.exponential(1e-3, rows),
            "flat": 7.0,
        }
    )
    return X, rng.random(rows) < expit((X.age - 60) / 10 + (X.ward == "b") - 2).to_numpy()


def by_hand(X):
    return pd.get_dummies(X.drop(columns="flat"), drop_first=True, dtype=float)


def test_scikit_learns_checks():
    check_estimator(LogisticClassifier(), on_skip=None)


def test_it_is_statsmodels_maximum_likelihood_fit():
    X, y = patients()
    model = LogisticClassifier().fit(X, y)
    expected = sm.Logit(y, sm.add_constant(by_hand(X))).fit(disp=False).predict()
    assert model.event_scores(X) == pytest.approx(expected, abs=1e-9)
    assert model.threshold_ == 0.5 and "no penalty" in logistic_remark(model)
    assert LogisticClassifier(q=None).fit(X, y).threshold_ == y.mean()


@pytest.mark.parametrize("most_terms", [600, 2])
def test_a_thin_table_gets_scikit_learns_ridge_fit(monkeypatch, most_terms):
    monkeypatch.setattr(logistic, "MAX_NEWTON_TERMS", most_terms)
    X, y = patients(60)
    model, terms = LogisticClassifier().fit(X, y), by_hand(X)
    terms[["age", "dose"]] /= terms[["age", "dose"]].std(ddof=0)
    expected = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(terms, y)
    assert model.event_scores(X) == pytest.approx(expected.predict_proba(terms)[:, 1], abs=1e-4)
    assert model.penalty_reason_ == ("few events" if most_terms == 600 else "many terms")


def test_separation_and_repeated_columns_are_named_and_survived():
    X, y = patients()
    rare_level = X.ward.mask(~y & (X.index < 9), "z")
    for table, reason in [
        (X.assign(leak=y + X.dose), "separation"),
        (X.assign(ward=rare_level), "separation"),
        (X.assign(months=12 * X.age), "overlap"),
    ]:
        model = LogisticClassifier().fit(table, y)
        assert model.penalty_reason_ == reason and np.abs(model.coefficients_).max() < 10
        assert "ridge penalty, because" in logistic_remark(model)


@pytest.mark.parametrize("model", [LogisticClassifier(), BlendClassifier(60, random_state=0)])
def test_an_unknown_input_is_not_taken_for_a_healthy_one(model):
    """At the mean log odds, these rows would get a quarter of the prevalence."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"lactate": random.normal(size=8000), "ward": random.choice([*"ab"], 8000)})
    y = random.random(8000) < expit(1.8 * X.lactate + 2 * (X.ward == "b") - 6)
    model.fit(X, y)
    for unknown in ({"lactate": np.nan}, {"ward": None}, {"lactate": np.nan, "ward": "unseen"}):
        assert model.event_scores(X.assign(**unknown)).mean() == pytest.approx(y.mean(), rel=0.25)


def test_shapley_values_are_the_sum_over_subsets():
    X, y = patients()
    model, row = LogisticClassifier().fit(X, y), X[:1]

    def worth(known):
        blanks = {name: np.nan for name in X if name not in known}
        return logit(model.event_scores(row.assign(**blanks))[0])

    expected = np.array(
        [
            sum(
                (worth((*known, name)) - worth(known)) / (4 * math.comb(3, size))
                for size in range(4)
                for known in itertools.combinations(X.columns.drop(name), size)
            )
            for name in X
        ]
    )
    assert model.additive_.shares(model.columns_.encode(row))[0] == pytest.approx(expected)
    baseline, (found,) = model.freeze().contributions(row)
    change = model.event_scores(row)[0] - baseline
    assert baseline == pytest.approx(expit(worth(())))
    assert found == pytest.approx(expected * change / expected.sum()) and found[3] == 0


def test_the_unit_of_a_column_changes_nothing_even_at_the_limits_of_a_float():
    X, y = patients()
    expected = LogisticClassifier().fit(X, y).event_scores(X)
    for factor in (3e306, 1e-300):
        scaled = X.assign(age=(X.age - 60) * factor)
        model = LogisticClassifier().fit(scaled, y)
        assert model.event_scores(scaled) == pytest.approx(expected)
        assert np.isfinite(model.event_scores(X.assign(age=1e308, dose=-1e308))).all()


def test_the_rarest_of_thousands_of_levels_share_a_term():
    X, y = patients(3000)
    model = LogisticClassifier().fit(X.assign(code=[f"c{row % 2000}" for row in X.index]), y)
    assert model.design_.terms[-1].width == 50


def test_separation_by_two_columns_together_is_not_hidden_by_a_blank():
    """Each ward and each unit has events, but the events of ward z are all those of unit z."""
    X, y = patients()
    ward, unit = (pd.Series("a", X.index) for _ in range(2))
    ward[:80], unit[:80] = "z", np.where(y[:80] | (X.index[:80] < 40), "z", "a")
    ward[np.flatnonzero(y)[-1]] = None
    model = LogisticClassifier().fit(X.assign(ward=ward, unit=unit), y)
    assert model.penalty_reason_ == "separation"


def test_a_level_with_a_single_event_keeps_maximum_likelihood():
    X, y = patients()
    ward = X.ward.mask((X.index < 150) & (~y | (X.index == y.argmax())), "z")
    assert LogisticClassifier().fit(X.assign(ward=ward), y).penalty_reason_ is None


def test_repeating_patients_does_not_make_their_events_enough():
    X, y = patients(60)
    groups = np.arange(60).repeat(10)
    assert LogisticClassifier().fit(X.iloc[groups], y[groups]).penalty_reason_ is None
    model = LogisticClassifier().fit(X.iloc[groups], y[groups], groups)
    assert model.penalty_reason_ == "few events"
