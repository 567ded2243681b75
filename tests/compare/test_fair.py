"""The fair threshold and the measures of risk: right, and learnt from training rows alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss

from imbforest_core import decision_curve
from imbforest_core.compare import fair, remarks
from imbforest_core.compare.comparison import compare
from imbforest_core.compare.risk_measures import risk_measures
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.splits import Fold, FoldPlan

QUICK = ModelSettings(trees=20)


def table(rows=400, events=40, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < events)
    frame = pd.DataFrame({"a": rng.normal(1.5 * y), "y": y})
    return dataset_from_frame(frame, "y", True, name="table")


class Distorted:
    """Ranks perfectly well, on a scale of its own."""

    def set_params(self):
        return self

    def fit(self, X, y, groups):
        return self

    def event_scores(self, X):
        return expit(0.4 * X["a"].to_numpy() + 1)


def test_the_fair_threshold_is_where_the_two_classes_are_equally_dense(monkeypatch):
    monkeypatch.setitem(METHODS, "knn", replace(METHODS["knn"], build=lambda _: Distorted()))
    data = table(20_000, 2000)
    found = fair.predict_fairly(["knn"], Fold(QUICK, data.X, Rows(data.y), data.X))["knn"]
    # Unit normals at 0 and 1.5 cross at 0.75, whatever the prevalence.
    assert found.fair_threshold == pytest.approx(expit(0.4 * 0.75 + 1), abs=0.002)
    truth = expit(1.5 * (data.X["a"] - 0.75) + np.log(1 / 9))
    assert np.abs(found.curve.risk(found.scores) - truth).max() < 0.04


@pytest.mark.parametrize("key", ["rfq", "ete", "blend", "logistic"])
def test_nothing_is_chosen_on_the_test_rows(key):
    tests = [table(seed=1), table(rows=90, events=60, seed=2)]
    first, second = (
        compare(replace(table(), test=test), [key], QUICK, FoldPlan()).on_test for test in tests
    )
    assert first.results[key].is_calibrated
    assert first.performance(key).threshold == second.performance(key).threshold
    assert first.benefit_table().threshold.equals(second.benefit_table().threshold)


@pytest.mark.parametrize("key", ["rfq", "blend", "knn"])
def test_repeated_patients_do_not_leak_into_the_risks(key):
    rng = np.random.default_rng(0)
    patient = np.tile(np.arange(200), 4)
    X, y = pd.DataFrame(rng.normal(size=(200, 3))[patient]), patient < 40
    found = fair.predict_fairly([key], Fold(QUICK, X, Rows(y, patient), X))[key]
    # The model knows its own rows by heart, but the curve has seen that it knows no others.
    assert found.is_learnt and np.ptp(found.curve.risk(found.scores)) < 0.5


def test_with_too_few_events_scores_are_taken_at_their_word_and_it_says_so():
    found = compare(table(events=3), ["brf", "logistic"], QUICK, FoldPlan(folds=3), fair=True)
    assert found.performance("brf").threshold == pytest.approx(0.5)
    assert found.performance("logistic").threshold == pytest.approx(3 / 400, rel=0.01)
    assert "scores of BRF and Logistic regression" in " ".join(remarks.notes(found))


def test_brier_skill_and_net_benefit_agree_with_their_definitions_and_a_plain_bootstrap():
    rng = np.random.default_rng(0)
    risks = expit(rng.normal(-2, 1.3, 2000))
    y, grid = rng.random(2000) < risks, np.linspace(0.02, 0.5, 25)

    def plainly(rows):
        events, told = y[rows], risks[rows]
        skill = 1 - np.mean((told - events) ** 2) / events.var()
        gains = np.where(events[:, None], 1, -grid / (1 - grid))
        return skill, np.mean((told[:, None] >= grid) * gains)

    found = risk_measures(Bootstrap(Rows(y)), y, risks, grid)
    skill, benefit = (Estimate.from_draws(found[name]) for name in ("brier_skill", "net_benefit"))
    assert skill.value == pytest.approx(1 - brier_score_loss(y, risks) / y.var())
    assert benefit.value == pytest.approx(decision_curve(y, risks, grid).net_benefit.mean())
    resampled = np.array([plainly(rng.integers(2000, size=2000)) for _ in range(600)])
    for ours, draws in zip((skill, benefit), resampled.T, strict=True):
        assert ours.high - ours.low == pytest.approx(2 * 1.96 * draws.std(), rel=0.15)
