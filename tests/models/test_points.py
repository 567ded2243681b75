"""The points score: its search, its arithmetic and its card."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, fit_model, load_model
from imbforest_core.deploy.card import total_sentence
from imbforest_core.models.points import classifier
from imbforest_core.models.points.classifier import PointsClassifier, roundest
from imbforest_core.models.points.frozen import FrozenPoints
from imbforest_core.validation.held_out import in_steps_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 95, rows).astype(float),
            "sodium": rng.normal(138, 5, rows).round(),
            "ward": rng.choice(["a", "b", "c"], rows),
            "noise": rng.normal(size=rows),
        }
    )
    risk = expit(-6 + 0.05 * X.age - 0.12 * (X.sodium - 138) + 1.2 * (X.ward == "c"))
    return X, rng.random(rows) < risk, risk


@cache
def model():
    return fit_model(*patients(1500, 0)[:2], "points", max_items=5, refits=False, folds=3)


def by_hand(row):
    """The total, read off the card's own words."""

    def holds(item):
        name, *words = item.split()
        if words[0] == "is":
            return row[name] != words[2] if words[1] == "not" else row[name] == words[1]
        return row[name] < float(words[1]) if words[0] == "under" else row[name] >= float(words[0])

    return sum(points for item, points in model().card.items.to_numpy() if holds(item))


def test_the_card_gives_the_models_risk_and_flag_and_is_near_the_truth():
    (X, y, truth), card = patients(3000, 1), model().card
    found, totals = model()(X), np.array([by_hand(row) for row in X.to_dict("records")])
    assert len(card.items) == 5 and card.items.Points.between(1, 5).all()
    assert not card.items.Item.str.contains(r"noise|\.").any()
    assert (found.points == totals).all() and (found.flagged == (totals >= card.flag_from)).all()
    printed = card.totals.set_index("Total").Risk.str.rstrip("%").astype(float) / 100
    np.testing.assert_allclose(printed[totals.astype(str)], found.risk, atol=0.0051)
    assert roc_auc_score(y, totals) > roc_auc_score(y, truth) - 0.03


def test_unknown_items_give_the_range_of_every_way_to_fill_them_in():
    row = {"age": np.nan, "sodium": 130.0, "ward": None, "noise": 0.0}
    filled = [by_hand(row | {"age": age, "ward": ward}) for age, ward in product(range(99), "abc")]
    found = model()(pd.DataFrame([row])).iloc[0]
    assert min(filled) == found.points_low < found.points < found.points_high == max(filled)
    said = total_sentence(model()._saved, pd.DataFrame([row]))
    assert f"from {min(filled)} to {max(filled)} points" in said and "could change the flag" in said


def test_it_is_saved_explained_and_reported(tmp_path):
    X = patients(50, 2)[0].mask(np.random.default_rng(0).random((50, 4)) < 0.15)
    model().save(path := tmp_path / "m.imbforest")
    loaded = load_model(path)
    pd.testing.assert_frame_equal(loaded(X), model()(X))
    np.testing.assert_allclose(loaded.explain(X).sum(axis=1) + loaded.baseline_risk, loaded(X).risk)
    assert loaded.baseline_risk == pytest.approx(patients(1500, 0)[1].mean(), abs=0.04)
    loaded.report(report := tmp_path / "r.html")
    assert all(
        item in report.read_text("utf-8") for item in (*loaded.card.items.Item, loaded.card.rule)
    )


@pytest.mark.parametrize("change", [{"column": 9}, {"cut": None}, {"points": 0}, {"unknown": 6}])
def test_an_impossible_item_is_refused(change):
    description, arrays = model()._saved.scorer.to_parts()
    description["items"][0] |= change
    with pytest.raises(ImbForestError, match="damaged"):
        FrozenPoints.from_parts(description, arrays)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_near_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=400)
    met, target = (x[:, None] > np.linspace(-2, 2, 12)).astype(float), x + rng.normal(size=400)

    def left(chosen):
        return np.linalg.lstsq(np.column_stack([met[:, chosen], np.ones(400)]), target)[1][0]

    found = classifier._best_set(np.cov(np.column_stack([met, target]).T), 3)
    assert left(found) <= 1.02 * min(left(list(each)) for each in combinations(range(12), 3))


def test_a_cut_off_lies_in_its_window():
    rng = np.random.default_rng(0)
    for low, high in np.sort(rng.normal(size=(500, 2)) * 10.0 ** rng.integers(-30, 30, (500, 1))):
        assert low < roundest(low, high) <= high


def test_weights_move_the_risks_and_no_signal_leaves_the_prevalence():
    X, y, _ = patients(600, 0)
    weights = np.where(y, 1.0, 5.0)
    scores = PointsClassifier().fit(X, y, sample_weight=weights).event_scores(X)
    assert np.average(scores, weights=weights) == pytest.approx(np.average(y, weights=weights))
    flat = PointsClassifier().fit(np.ones((600, 1)), y)
    assert not flat.card_.items and flat.event_scores([[1]]) == pytest.approx(y.mean())


@pytest.mark.parametrize("rule", [{}, {"min_sensitivity": 0.9}, {"min_specificity": 0.8}])
def test_the_rates_given_are_those_of_the_card_that_is_handed_over(rule):
    X, y, _ = patients(3000, 1)
    new, _, risk = patients(20_000, 2)
    card = fit_model(X, y, "points", max_items=3, refits=False, folds=3, **rule)
    held_out, flagged = card.evaluation.held_out.flagged, card(new).flagged
    assert held_out.sum() == card(X).flagged.sum()
    assert held_out[~y].mean() == pytest.approx(np.average(flagged, weights=1 - risk), abs=0.025)
    assert held_out[y].mean() == pytest.approx(np.average(flagged, weights=risk), abs=0.05)


def test_a_file_sorted_by_its_outcome_gains_nothing_from_tied_totals():
    y = np.arange(2000) >= 1500
    scores = in_steps_of(np.linspace(0, 1, 2000).round(1), np.zeros(2000), seed=0)
    assert roc_auc_score(y, scores) == pytest.approx(0.5, abs=0.04)
