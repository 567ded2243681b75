"""Intervals allow for the luck of learning, and for that of the sites."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata, t
from sklearn.linear_model import LogisticRegression

from imbforest_core import evaluate_method
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate
from imbforest_core.metrics.calibration import observed_over_expected
from imbforest_core.metrics.intervals import Tally, accuracy
from imbforest_core.metrics.learning import Learning
from imbforest_core.metrics.measures import ranking_measures
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.settings import ModelSettings
from imbforest_core.variables.odds_ratios import odds_ratios


def width(estimate):
    return estimate.high - estimate.low


def test_on_noise_a_cross_validated_auc_covers_one_half_only_with_the_allowance():
    rng, y, fold, covered = np.random.default_rng(0), np.arange(400) < 50, np.arange(400) % 5, []
    error = np.sqrt(401 / (12 * 50 * 350))  # Mann and Whitney's.
    for _ in range(600):
        X, scores = rng.normal(size=(400, 8)), np.empty(400)
        for out in (fold == k for k in range(5)):
            scores[out] = X[out] @ (X[y & ~out].mean(axis=0) - X[~y & ~out].mean(axis=0))
        auc = (rankdata(scores)[y].mean() - 25.5) / 350
        variances = np.array([1, Learning.of(auc, Rows(y), 8).variance])
        covered.append(abs(auc - 0.5) < 1.96 * error * np.sqrt(variances))
    fixed, allowed = np.mean(covered, axis=0)
    assert fixed < 0.88 and 0.93 < allowed < 0.98


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("gap", "least", "most"), [(0, 1.35, 1.51), (1.5, 1, 1.05)])
def test_the_reported_auc_is_widened_on_noise_and_hardly_with_a_strong_signal(gap, least, most):
    y = np.arange(1000) < 100
    X = np.random.default_rng(0).normal(size=(1000, 5)) + np.outer(y, [gap, 0, 0, 0, 0])
    found = evaluate_method(X, y, "logistic")
    draws = ranking_measures(Bootstrap(Rows(y)), y, found.held_out.score.to_numpy())["auc"]
    reported = found.performance["auc_high"] - found.performance["auc_low"]
    assert least < reported / width(Estimate.from_draws(draws)) < most


@pytest.fixture(scope="module")
def centres():
    rng, site = np.random.default_rng(0), np.arange(6000) % 40
    x = rng.normal(size=6000) + rng.normal(size=40)[site]
    y = rng.random(6000) < expit((0.7 + 0.4 * rng.normal(size=40))[site] * x - 2)
    return Rows(y, sites=pd.Categorical(site)), x, site


def test_intervals_over_sites_agree_with_resampling_the_sites(centres):
    (rows, x, site), rng = centres, np.random.default_rng(1)
    risks, draws = expit(0.7 * x - 2), []
    for _ in range(400):
        times = rng.multinomial(40, np.full(40, 1 / 40))[site]
        y, own, scores = (each.repeat(times) for each in (rows.y, risks, x))
        auc = (rankdata(scores)[y].mean() - (y.sum() + 1) / 2) / (~y).sum()
        draws.append((y.sum() / own.sum(), np.mean(scores[y] > 0), auc))

    def widths(rows):
        auc = Estimate.from_draws(ranking_measures(Bootstrap(rows), rows.y, x.round(1))["auc"])
        found = observed_over_expected(rows, risks), accuracy(Tally.of(rows, x > 0)).sensitivity
        return np.array([*map(width, found), width(auc)])

    resampled = 2 * 1.96 * np.std(draws, axis=0)
    assert widths(rows) == pytest.approx(resampled, rel=0.2)
    assert np.all(widths(replace(rows, sites=None)) < 0.7 * resampled)


def test_an_odds_ratio_over_sites_agrees_with_leaving_out_each(centres):
    rows, x, site = centres
    dataset = dataset_from_frame(pd.DataFrame({"x": x, "y": rows.y}), "y", True, name="")
    fitted = fit_method("logistic", ModelSettings(), dataset.X, rows)
    alone, term = (
        odds_ratios(fitted, replace(dataset, per_row=each)).terms.iloc[0]
        for each in (Rows(rows.y), rows)
    )
    slopes = [
        LogisticRegression(C=np.inf).fit(x[site != k, None], rows.y[site != k]).coef_[0, 0]
        for k in range(40)
    ]
    reach = t.isf(0.025, 39) * np.sqrt(39 * np.var(slopes))
    assert np.log(term.high / term.odds_ratio) == pytest.approx(reach, rel=0.05)
    assert term.odds_ratio == alone.odds_ratio and term.p > alone.p


def test_one_site_is_no_group_and_one_patient_is_no_certainty():
    y = np.arange(100) < 20
    one, none = Rows(y, sites=pd.Categorical(["a"] * 100, ["b", "a"])), Rows(y)
    assert accuracy(Tally.of(one, y)).sensitivity == accuracy(Tally.of(none, y)).sensitivity
    found = observed_over_expected(Rows(np.array([True])), np.array([0.162]))
    assert found.value == found.high == pytest.approx(1 / 0.162) and found.low < 1.3


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_column_is_significant_exactly_when_its_interval_lies_above_0():
    y = np.arange(1000) < 150
    X = np.random.default_rng(0).normal(size=(1000, 12)) + np.outer(y, np.linspace(0, 0.7, 12))
    ranking = evaluate_method(X, y, "logistic").importance()
    alone = ranking.importance > 2 * ranking.standard_error
    assert ranking.significant.equals(ranking.low > 0)
    assert 0 < ranking.significant.sum() < alone.sum()
