import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn import metrics

from imbforest_core.data.rows import Rows
from imbforest_core.metrics import bootstrap as bootstrap_module
from imbforest_core.metrics import measures as measures_module
from imbforest_core.metrics.below_chance import explain_low_auc
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, mean_of_repeats
from imbforest_core.metrics.measures import class_measures, flag_measures, ranking_measures
from imbforest_core.metrics.multiclass import ClassRates, class_rates


def row_weights(bootstrap, rows):
    """How often each resample draws each row, read through the public door."""
    draws = bootstrap.measure(np.arange(rows), rows, lambda counts: dict(enumerate(counts)))
    return np.array([draws[row] for row in range(rows)]).T


@pytest.mark.parametrize("seed", range(6))
def test_every_draw_agrees_with_scikit_learn_ties_included(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    y = rng.random(150) < 0.2
    scores = (rng.normal(y, 1) if seed % 2 else rng.integers(5, size=150) + y).astype(float)
    flagged = scores >= 1
    # Without the next patients and the luck of the classes' sizes, a draw is a bare resample.
    monkeypatch.setattr(measures_module, "next_patients", lambda *_, **__: [])
    bootstrap = Bootstrap(Rows(y, rng.integers(50, size=150) if seed > 2 else None), seed)
    ours = flag_measures(bootstrap, y, flagged) | ranking_measures(bootstrap, y, scores)
    for draw, weights in enumerate(row_weights(bootstrap, 150)[:4]):
        weighted = {"sample_weight": weights}
        theirs = {
            "tpr": metrics.recall_score(y, flagged, **weighted),
            "tnr": metrics.recall_score(~y, ~flagged, **weighted),
            "g_mean": geometric_mean_score(y, flagged, **weighted),
            "precision": metrics.precision_score(y, flagged, **weighted),
            "error_rate": metrics.zero_one_loss(y, flagged, **weighted),
            "auc": metrics.roc_auc_score(y, scores, **weighted),
            "average_precision": metrics.average_precision_score(y, scores, **weighted),
        }
        assert {name: ours[name][draw] for name in theirs} == pytest.approx(theirs)


def test_the_first_draw_is_the_data_and_the_rest_keep_each_class_its_size():
    y = np.arange(60) < 7
    weights = row_weights(Bootstrap(Rows(y)), 60)
    assert (weights[0] == 1).all()
    assert (weights[:, y].sum(axis=1) == 7).all() and (weights[:, ~y].sum(axis=1) == 53).all()
    assert weights[1:].std() == pytest.approx(1, abs=0.05)


def test_a_group_is_drawn_whole():
    groups = np.arange(60) // 3
    weights = row_weights(Bootstrap(Rows(np.arange(60) % 13 == 0, groups)), 60)
    assert (weights == weights[:, 3 * groups]).all()


@pytest.mark.parametrize("max_blocks", [10_000, 1_000])
def test_intervals_match_the_binomial_formula_also_in_blocks(monkeypatch, max_blocks):
    monkeypatch.setattr(bootstrap_module, "MAX_BLOCKS", max_blocks)
    y = np.arange(8400) < 400
    flagged = np.where(y, np.arange(8400) < 280, np.arange(8400) >= 6800)
    measures = flag_measures(Bootstrap(Rows(y)), y, flagged)
    for name, rate, rows in (("tpr", 0.7, 400), ("tnr", 0.8, 8000)):
        estimate = Estimate.from_draws(measures[name])
        assert estimate.value == rate
        width = 2 * 1.96 * np.sqrt(rate * (1 - rate) / rows)
        assert estimate.high - estimate.low == pytest.approx(width, rel=0.12)


def test_an_undefined_rate_is_never_zero():
    y = np.arange(30) < 5
    silent = flag_measures(Bootstrap(Rows(y)), y, np.zeros(30, bool))
    assert np.isnan(Estimate.from_draws(silent["precision"]).high) and silent["g_mean"][0] == 0
    none = np.zeros(30, bool)
    measures = flag_measures(Bootstrap(Rows(none)), none, y)
    measures |= ranking_measures(Bootstrap(Rows(none)), none, y.astype(float))
    assert all(
        np.isnan(measures[name][0]) for name in ("tpr", "g_mean", "auc", "average_precision")
    )


def test_repeats_are_averaged_where_they_are_defined():
    repeats = [{"p": np.array([0.2, np.nan, np.nan])}, {"p": np.array([0.4, 0.5, np.nan])}]
    np.testing.assert_allclose(mean_of_repeats(repeats)["p"], [0.3, 0.5, np.nan])


def test_class_measures_agree_with_imbalanced_learn():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 300, p=[0.6, 0.2, 0.1, 0.1])
    predicted = np.where(rng.random(300) < 0.6, truth, rng.integers(4, size=300))
    measures = class_measures(Bootstrap(Rows(truth)), truth, predicted, 4)
    recall = metrics.recall_score(truth, predicted, average=None)
    assert [measures["tpr", k][0] for k in range(4)] == pytest.approx(recall)
    assert measures["g_mean"][0] == pytest.approx(geometric_mean_score(truth, predicted))
    assert measures["pair", 1, 3][0] == pytest.approx(np.sqrt(recall[1] * recall[3]))
    assert measures["error_rate"][0] == pytest.approx(metrics.zero_one_loss(truth, predicted))
    rates = class_rates(truth, predicted, [3, 2, 1, 0])
    assert rates.weighted_g_mean == pytest.approx(measures["weighted_g_mean"][0])


def test_the_weighted_g_mean_follows_the_papers_formula():
    rates = ClassRates(np.array([0.9, 0.5, 0.6]), largest=1)
    assert rates.weighted_g_mean == pytest.approx((0.9 * 0.5**0.5 * 0.6) ** (1 / 2.5))


@pytest.mark.parametrize("copies", [1, 4])
def test_ten_of_ten_is_not_certainty_however_often_each_is_copied(copies):
    y = (np.arange(200) < 10).repeat(copies)
    bootstrap = Bootstrap(Rows(y, np.arange(200).repeat(copies) if copies > 1 else None))
    perfect = flag_measures(bootstrap, y, y) | ranking_measures(bootstrap, y, y.astype(float))
    # The exact mid-p limit is 0.05 ** (1 / 10) = 0.74.
    for name in ("tpr", "auc"):
        estimate = Estimate.from_draws(perfect[name])
        assert estimate.value == estimate.high == 1 and 0.7 < estimate.low < 0.82
    assert Estimate.from_draws(flag_measures(bootstrap, y, y & False)["g_mean"]).high > 0.4
    assert Estimate.from_draws(class_measures(bootstrap, 1 * y, 1 * y, 2)["tpr", 1]).low < 0.82


def test_methods_that_found_the_same_ten_events_may_still_differ():
    y = np.arange(500) < 10
    bootstrap = Bootstrap(Rows(y))
    first, second = (flag_measures(bootstrap, y, np.arange(500) < n)["g_mean"] for n in (30, 70))
    gap = Estimate.of_difference(first, second)
    assert gap.low < 0 < gap.value < gap.high
    found = (
        flag_measures(bootstrap, y, (np.arange(500) < n) & (np.arange(500) > 2)) for n in (30, 70)
    )
    assert Estimate.of_difference(*(each["tpr"] for each in found)).high > 0.15
    assert Estimate.of_difference(first, first) == Estimate(0, 0, 0)


def test_only_an_auc_far_or_clearly_below_a_half_is_explained():
    assert "Nothing useful was learnt" in explain_low_auc(Estimate(0.04, 0.01, 0.1))
    assert "chance alone" in explain_low_auc(Estimate(0.35, 0.1, 0.6))
    assert "direction" in explain_low_auc(Estimate(0.45, 0.42, 0.48), "column")
    assert not explain_low_auc(Estimate(0.47, 0.4, 0.55)) + explain_low_auc(Estimate(*[np.nan] * 3))
