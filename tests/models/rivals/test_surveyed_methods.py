"""The six methods of the RFQ paper's survey, and RUSBoost, against their definitions."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from imbforest_core.data.rows import Rows
from imbforest_core.errors import LimitError
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.methods import METHODS
from imbforest_core.models.rivals import eusboost, nbbag, shrink, smoteboost, switching
from imbforest_core.models.rivals.committees import BoostedCommittee, RoundSample
from imbforest_core.models.rivals.nbsvm import NearBayesianSVM
from imbforest_core.models.settings import ModelSettings

SURVEYED = ["smoteboost", "eusboost", "nbbag", "shrink", "nbsvm", "switching"]


def column(*values):
    return np.array(values, float)[:, None]


def overlapping(rows, events, shift=1.0, seed=0):
    y = np.arange(rows) < events
    return np.random.default_rng(seed).normal(shift * y, 1, (3, rows)).T, y


def first_sample(committee, X, rare):
    committee.weights_ = np.full(len(rare), 1 / len(rare))
    return next(committee._samples(X, rare, np.random.default_rng(0)))


def test_two_rounds_of_boosting_by_hand():
    class Stumps(BoostedCommittee):
        depth = 1

        def _samples(self, X, rare, rng):
            yield RoundSample(column(3, 4), np.array([False, True]))
            yield RoundSample(column(1, 2), np.array([False, True]))

    # The cut at 3.5 misses x = 2, so β = 1/4 and that row then holds half the weight. The cut at
    # 1.5 wrongly flags x = 3, which holds 1/8, so β = 1/7.
    X = column(0, 1, 2, 3, 4)
    model = Stumps(2).fit(X, np.array([0, 0, 1, 0, 1]))
    np.testing.assert_allclose(model.votes_, np.log([4, 7]))
    split = np.log(7) / np.log(28)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], [0, 0, split, split, 1])


def test_rusboost_runs_all_its_rounds_on_a_hard_table():
    X, y = overlapping(1000, 35)
    booster = fit_method("rusboost", ModelSettings(), pd.DataFrame(X), Rows(y)).estimator.pipeline_[
        -1
    ]
    assert len(booster.trees_) == 200 and (booster.votes_ > 0).sum() > 150
    assert {tree.tree_.n_node_samples[0] for tree in booster.trees_} == {70}


def test_smoteboost_adds_rows_on_the_line_between_events_with_whole_categories():
    events = np.array([[0.0, 0, 1, 0], [4, 8, 0, 1]])
    X, rare = np.vstack([events, np.full((30, 4), 50.0)]), np.arange(32) < 2
    sample = first_sample(smoteboost.SMOTEBoost(1, numeric=2), X, rare)
    added = sample.X[32:]
    assert len(added) == 10 and sample.rare[32:].all() and len(set(added[:, 0])) == 10
    assert ((added[:, 0] > 0) & (added[:, 0] < 4)).all()
    np.testing.assert_allclose(added[:, 1], 2 * added[:, 0])
    np.testing.assert_array_equal(added[:, 2:], events[(added[:, 0] > 2).astype(int), 2:])
    np.testing.assert_allclose(sample.weights, 1 / 32)


def test_eusboost_rates_a_sample_by_hand():
    X, rare = column(0, 1, 7, 3, 8, 10, 20), np.arange(7) < 3
    # With 8 and 10 kept, the event at 7 is missed, and the row at 3 is nearest an event.
    fitness = eusboost.NearestNeighbourJudge(X, rare).fitness(np.array([0, 1, 1, 0], bool))
    assert fitness == pytest.approx(np.sqrt(2 / 3 * 2 / 4) - 0.2 * abs(1 - 3 / 2))


def test_eusboost_rates_samples_as_a_naive_nearest_neighbour_does(monkeypatch):
    monkeypatch.setattr(eusboost, "_CHUNK_MEGABYTES", 0.01)
    X, rare = overlapping(101, 12)
    judge, rng = eusboost.NearestNeighbourJudge(X, rare), np.random.default_rng(1)
    distances = np.linalg.norm(X[:, None] - X, axis=2) + np.diag(np.full(101, np.inf))
    for kept in rng.random((5, 89)) < 0.2:
        rows = np.flatnonzero(np.append(rare[:12], kept))
        called = rare[rows[distances[:, rows].argmin(axis=1)]]
        g_mean = np.sqrt(called[rare].mean() * (~called[~rare]).mean())
        assert judge.fitness(kept) == pytest.approx(g_mean - 0.2 * abs(1 - 12 / kept.sum()))


def test_the_evolutionary_search_finds_the_best_of_all_samples_of_a_small_table():
    X, rare = overlapping(14, 4)
    judge = eusboost.NearestNeighbourJudge(X, rare)
    every = [np.isin(range(10), rows) for n in range(1, 11) for rows in combinations(range(10), n)]
    found = eusboost.evolve(judge.fitness, 10, 4, np.random.default_rng(0))
    assert judge.fitness(found) == max(map(judge.fitness, every))


def test_eusboost_prefers_a_sample_unlike_the_earlier_ones():
    judge = eusboost.NearestNeighbourJudge(*overlapping(44, 4))
    kept, fitness = np.arange(40) < 4, eusboost.EUSBoost(10)._fitness
    # In the second of ten rounds β is 0.9, and Q is 1 for the same rows and −1 for others.
    plain = judge.fitness(kept) / 0.9 * 10 / 10
    assert fitness(judge, kept[None], kept) == pytest.approx(plain - 0.9)
    assert fitness(judge, kept[None, ::-1], kept) == pytest.approx(plain + 0.9)


def test_neighbourhood_weights_by_hand():
    X, rare = column(0, 1, 2.5, 10, 4.5, 9, 11, 20, 21, 22), np.arange(10) < 4
    # Of their two nearest rows, the four events have 0, 0, 1 and 2 from the other class.
    weights = nbbag.drawing_weights(X, rare, k=2, power=2)
    np.testing.assert_allclose(weights, [0.5, 0.5, 0.75, 1.5] + [4 / 6 / 2] * 6)
    assert len(first_sample(nbbag.NeighbourhoodBagging(1), X, rare).X) == 8


def test_an_event_among_its_duplicates_is_not_its_own_neighbour():
    weights = nbbag.drawing_weights(np.zeros((20, 1)), np.arange(20) == 7, k=3, power=1)
    assert weights[7] == 1


def test_shrink_by_hand():
    X = np.column_stack([[1, 5, 6, 7, 0, 2, 3, 4, 8, 9], [1, 1, 1, 0, 1, 0, 0, 0, 0, 0], [3] * 10])
    y = (np.arange(10) < 4).astype(int)
    model = shrink.Shrink().fit(X, y)
    # 1 to 7 has a G-mean of √(1 · 3/6), and 5 to 7 of √(3/4 · 1). The flat column has no vote.
    assert (model.lows_[:2].tolist(), model.highs_[:2].tolist()) == ([5, 1], [7, 1])
    g_means = np.sqrt([3 / 4, 3 / 4 * 5 / 6])
    votes = np.log(g_means / (1 - g_means))
    np.testing.assert_allclose(model.votes_, [*votes, 0])
    scores = model.predict_proba(np.array([[6, 1, 3], [6, 0, 3], [2, 1, 3], [2, 0, 3]]))[:, 1]
    np.testing.assert_allclose(scores, [1, *votes / votes.sum(), 0])


def test_the_near_bayesian_boundary_divides_the_gap_by_the_classes_shares():
    X, y = column(0, 1, 1, 1), np.array([1, 0, 0, 0])
    model = NearBayesianSVM(cost=1000, gamma=0.001).fit(X, y)
    values = model.decision_values(column(0, 0.25, 1))
    np.testing.assert_allclose(values, [0.25, 0, -0.75], atol=0.01)


def test_the_near_bayesian_svm_solves_the_papers_quadratic_programme():
    X, rare = overlapping(24, 6)
    signs, shares = np.where(rare, 1, -1), np.where(rare, 0.25, 0.75)
    kernel = rbf_kernel(X, gamma=0.2)
    quadratic = kernel * np.outer(signs, signs)
    alphas = minimize(
        lambda a: a @ quadratic @ a / 2 - shares @ a,
        np.zeros(24),
        jac=lambda a: quadratic @ a - shares,
        bounds=[(0, 0.3 / share) for share in shares],
        constraints={"type": "eq", "fun": lambda a: signs @ a},
        tol=1e-12,
    ).x
    free = (alphas > 1e-5) & (alphas < 0.3 / shares - 1e-5)
    values = kernel @ (signs * alphas)
    values += np.mean((signs * shares - values)[free])
    ours = NearBayesianSVM(cost=0.3, gamma=0.2).fit(X, rare.astype(int)).decision_values(X)
    np.testing.assert_allclose(ours, values, atol=0.005)


def test_the_chance_of_switching_falls_with_the_distance_from_the_nearest_event():
    chances = switching.switching_chances(column(0, 10, 1, 8, 14), np.arange(5) < 2)
    np.testing.assert_allclose(chances, np.array([4, 2, 1]) / 7)


def test_a_tenth_of_each_sample_is_switched_and_the_classes_end_up_equal():
    X, rare = column(*range(200)), np.arange(200) < 20
    sample = first_sample(switching.ClassSwitching(1), X, rare)
    was_rare = sample.X[:, 0] < 20
    assert (len(set(sample.X[:, 0])), sample.rare.sum()) == (50, 25)
    assert sample.rare[was_rare].sum() == 20 and sample.rare[~was_rare].sum() == 5


@pytest.mark.parametrize("key", [*SURVEYED, "rusboost"])
def test_shuffled_labels_leave_nothing_to_find(key):
    X, y = overlapping(4400, 880, shift=2)
    X, y = pd.DataFrame(X), np.random.default_rng(1).permutation(y)
    rows = np.random.default_rng(2).permutation(4400)
    fitted = fit_method(key, ModelSettings(trees=4), X.iloc[rows[:400]], Rows(y[rows[:400]]))
    # The standard error of this AUC is 0.011.
    auc = roc_auc_score(y[rows[400:]], fitted.scores(X.iloc[rows[400:]]))
    assert auc == pytest.approx(0.5, abs=0.045)


@pytest.mark.parametrize("key", [*SURVEYED, "rusboost"])
def test_the_event_may_be_the_larger_class_and_a_seed_gives_the_same_scores(key):
    X, y = overlapping(80, 15, shift=2)
    X, settings = pd.DataFrame(X), ModelSettings(trees=2)
    rare, common = (fit_method(key, settings, X, Rows(event)).scores(X) for event in (y, ~y))
    np.testing.assert_allclose(common, 1 - rare, atol=1e-12)
    assert roc_auc_score(y, rare) > 0.9


@pytest.mark.parametrize("key", [*SURVEYED, "rusboost"])
@pytest.mark.parametrize("events", [2, 6])
def test_identical_rows_and_two_events_break_nothing(key, events):
    X = pd.DataFrame({"flat": np.ones(12), "ward": pd.Categorical(["A"] * 12)})
    scores = fit_method(key, ModelSettings(trees=2), X, Rows(np.arange(12) < events)).scores(X)
    assert np.isfinite(scores).all() and np.ptp(scores) == 0


@pytest.mark.parametrize("key", SURVEYED)
def test_a_huge_table_is_refused(key):
    with pytest.raises(LimitError, match="is slow past"):
        METHODS[key].check_size(1_000_000, 30)
