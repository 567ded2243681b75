import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from imbforest_core import BlendClassifier, ImbForestError, RFQClassifier, progress
from imbforest_core.data.rows import Rows
from imbforest_core.models.base import Training
from imbforest_core.models.blend import stack, trend
from imbforest_core.models.linear import tuning
from imbforest_core.models.linear.solving import left_out_log_odds, newton
from imbforest_core.models.remarks import blend_remark


def patients(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["age", "dose", "pulse"])
    X = X.assign(ward=rng.choice(["a", "b", "c"], rows), flat=1.0)
    risk = expit(X.age + 0.7 * X.dose - 0.7 * X.pulse + (X.ward == "b") - 3).to_numpy()
    return X.assign(dose=X.dose.mask(rng.random(rows) < 0.05)), rng.random(rows) < risk


def blend(trees=40, **settings):
    return BlendClassifier(trees, random_state=0, **settings)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    """One check wants `predict` to be the likelier class, which at the prevalence it is not."""
    random = {"check_sample_weight_equivalence_on_dense_data": "a forest draws its rows"}
    check_estimator(blend(5, q=0.5), on_skip=None, expected_failed_checks=random)


def test_it_beats_rfq_on_a_smooth_risk_and_says_why():
    (X, y), (new, new_y) = patients(1000), patients(4000, 1)
    model, forest = blend(100).fit(X, y), RFQClassifier(200, random_state=0).fit(X, y)
    scores = model.event_scores(new)
    assert roc_auc_score(new_y, scores) > roc_auc_score(new_y, forest.event_scores(new)) + 0.02
    assert roc_auc_score(y, model.oob_scores_) == pytest.approx(
        roc_auc_score(new_y, scores), abs=0.04
    )
    assert np.array_equal(model.predict(new), scores >= y.mean())
    assert max(model.weights_, key=model.weights_.get) == "trend"
    assert "smooth trend" in blend_remark(model) and "ImbForest's own" in blend_remark(model)


def test_it_leans_on_the_forests_for_an_interaction():
    X = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    model = blend().fit(X, X[:, 0] * X[:, 1] > 0.4)
    assert "mostly forests" in blend_remark(model)


def test_threads_labels_pickling_and_the_company_of_other_rows_change_nothing():
    X, y = patients()
    expected = blend(n_jobs=1).fit(X, y)
    model = pickle.loads(pickle.dumps(blend(n_jobs=3).fit(X, np.where(y, "died", "lived"))))
    scores = expected.event_scores(X)
    assert np.array_equal(model.predict_proba(X)[:, 0], scores)
    assert np.array_equal(model.oob_scores_, expected.oob_scores_)
    assert [model.event_scores(X.iloc[[row]])[0] for row in range(5)] == scores[:5].tolist()


@pytest.mark.parametrize("visits, columns", [(1, 8), (5, 8), (1, 150), (5, 150)])
def test_shuffled_labels_look_like_chance(visits, columns):
    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        groups = np.repeat(np.arange(150), visits)
        X = rng.normal(size=(150, columns))[groups] + rng.normal(0, 0.05, (len(groups), columns))
        y = rng.permutation(np.arange(150) < 40)[groups]
        model = blend(30).fit(
            X[:, : columns // (3 if visits > 1 else 1)], y, groups if visits > 1 else None
        )
        found.append(roc_auc_score(y, model.oob_scores_))
    assert np.mean(found) == pytest.approx(0.5, abs=0.09)


def test_repeated_patients_do_leak_unless_their_groups_are_given():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X, y = rng.normal(size=(100, 6))[groups], (rng.random(100) < 0.2)[groups]
    assert roc_auc_score(y, blend().fit(X, y).oob_scores_) > 0.95
    with pytest.raises(ImbForestError, match="Every row is in one group"):
        blend().fit(X, y, np.zeros(500))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("events", [1, 5, 40])
def test_it_copes_with_few_events_separation_and_odd_columns(events, grouped):
    rows = np.arange(200)
    X = pd.DataFrame(
        {
            "sure": rows,
            "flat": 3.0,
            "empty": np.nan,
            "huge": np.resize([1.7e308, -1.7e308, 5e-324, 0.0], 200),
            "code": rows.astype(str),
            "same": "a",
        }
    )
    y = rows < events
    model = blend().fit(X, y, rows // 2 if grouped else None)
    assert np.all((model.oob_scores_ > 0) & (model.oob_scores_ < 1))
    assert model.predict(X)[y].all() and sum(model.weights_.values()) < 10
    if events > 1:
        assert roc_auc_score(y, model.oob_scores_) > 0.95


def test_constant_columns_alone_give_the_prevalence():
    model = blend().fit(np.ones((100, 2)), np.arange(100) < 10)
    assert model.event_scores(np.ones((1, 2)))[0] == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("groups", [None, np.arange(500) // 2])
def test_progress_only_rises_and_can_cancel(groups):
    seen = []
    with progress.watch(lambda done, _: seen.append(done)):
        blend().fit(*patients(), groups)
    assert np.diff(seen).min() > -1e-12 and seen[-1] > 0.97

    def cancel_in_the_trend(done, _):
        if done > 0.85:
            raise progress.Cancelled

    model = blend()
    with progress.watch(cancel_in_the_trend), pytest.raises(progress.Cancelled):
        model.fit(*patients(), groups)
    assert not hasattr(model, "threshold_")


@pytest.mark.parametrize("others", [1, 0.3])
def test_one_step_left_out_scores_are_near_real_refits(others):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 8))
    y = rng.random(120) < expit(X[:, 0] - 1)
    matrix = np.column_stack([np.ones(120), X])
    weights = np.where(y, 1.0, others)
    solution = newton(matrix, y, 2.0, weights=weights)
    twin = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10)
    assert solution.coefficients[1:] == pytest.approx(twin.fit(X, y, weights).coef_[0], abs=1e-6)
    refits = []
    for row in range(30):
        # The intercept is kept as a stratified fold would keep it: by an average row of its class.
        kept = np.arange(120) != row
        raised = weights * np.where(y == y[row], 1 + 1 / (np.sum(y == y[row]) - 1), 1)
        fit = twin.fit(X[kept], y[kept], raised[kept])
        refits.append(fit.decision_function(X[[row]])[0])
    error = np.abs(left_out_log_odds(matrix, y, solution, weights)[:30] - refits).mean()
    assert error < 0.2 * np.abs((matrix @ solution.coefficients)[:30] - refits).mean()


@pytest.mark.parametrize("limits", [{}, {"MAX_ROWS": 1500}, {"MAX_DIRECTIONS": 6}])
@pytest.mark.parametrize("grouped", [False, True])
def test_the_trend_recovers_a_curved_risk_within_each_bound_on_its_cost(
    monkeypatch, limits, grouped
):
    for name, value in limits.items():
        monkeypatch.setattr(tuning, name, value)
    random = np.random.RandomState(0)
    values = random.normal(size=(2, 6000))
    risk = expit(0.6 * values[0] ** 2 - values[1] - 3.5)
    y, groups = random.rand(6000) < risk, np.arange(6000) // 3 if grouped else None
    folds = tuning.deal_folds(y, groups, random)
    model, held_out = trend.fit_trend(Training(values, y, groups, random), np.zeros(2, int), folds)
    assert np.abs(model.scores(values) - risk).mean() < 0.015 > np.abs(held_out - risk).mean()
    assert model.scores(np.full((2, 1), np.nan)) == pytest.approx(y.mean())


def test_no_knot_is_one_patients_value():
    values = np.sort(np.random.default_rng(0).lognormal(size=100_003))
    for ordered in (values, values[::1000], values[:7]):
        knots = trend._knots(ordered)
        assert len(knots) <= 58 and not np.isin(knots, ordered).any()


def test_the_stack_finds_the_true_weights_and_evens_them_when_events_are_few():
    rng = np.random.default_rng(0)
    members = rng.normal(size=(3, 20_000))
    y = rng.random(20_000) < expit(0.8 * members[0] + 0.2 * members[1] - members[2] / 9 - 2)
    assert stack.Stack.fit(members, y, y.mean()).weights == pytest.approx([0.8, 0.2, 0], abs=0.05)
    assert np.ptp(stack.Stack.fit(members[:, :30], y[:30], 0.1).weights) < 0.25


def test_a_rows_own_label_does_not_weigh_its_members():
    rng = np.random.default_rng(0)
    members, y, folds = rng.normal(size=(3, 200)), rng.random(200) < 0.3, np.arange(200) % 5
    shuffled = y.copy()
    shuffled[folds == 0] = rng.permutation(y[folds == 0])
    before, after = (stack.cross_fitted_risks(members, Rows(each), folds) for each in (y, shuffled))
    assert np.array_equal(before == after, folds == 0)


@pytest.mark.parametrize("seed", range(4))
def test_on_noise_a_threshold_flags_as_many_new_rows_as_held_out_ones(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(3000, 5)), random.random(1000) < 0.07
    blend = BlendClassifier(200, random_state=0).fit(X[:1000], y)
    flagged = blend.event_scores(X[1000:, :])[:, None] >= np.quantile(blend.oob_scores_, [0.1, 0.9])
    assert flagged.mean(axis=0) == pytest.approx([0.9, 0.1], abs=0.07)
