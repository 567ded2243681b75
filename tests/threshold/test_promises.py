"""A floor holds in new patients, and says so when it cannot."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from scipy.stats import binom, binomtest

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.model import rationale
from imbforest_core.errors import SettingError
from imbforest_core.metrics.intervals import Tally
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.report import promises, wording
from imbforest_core.threshold.calibrated import Cells, CountsByLevel, calibrate_method
from imbforest_core.threshold.choosing import choose, promise_for
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.held_out import HeldOutScores

GAP = 1.5
TABLE = dataset_from_frame(
    pd.DataFrame({"x": range(40), "y": np.arange(40) % 4 == 0}), "y", name=""
)


def scenario_of(y, scores, rule, groups=None, method="rfq"):
    held_out = HeldOutScores(Rows(y, groups), scores, "a test", y.mean(), TABLE, np.arange(len(y)))
    return Scenario.by_rule(calibrate_method(held_out, method), rule)


def cohort(events, others, seed=0):
    y = np.arange(events + others) < events
    return y, expit(np.random.default_rng(seed).normal(size=len(y)) + GAP * y)


def said(scenario, others=()):
    return " ".join(map(str, wording.cautions(scenario, others)))


@pytest.mark.parametrize(("events", "least", "sure"), [(29, 0.9, 0.95), (200, 0.8, 0.99)])
def test_the_threshold_is_the_order_statistic_of_tong_feng_and_li(events, least, sure):
    y, scores = cohort(events, 300)
    for kind, side in (("sensitivity", y), ("specificity", ~y)):
        size = side.sum()
        k = max(k for k in range(1, size) if binom.cdf(k - 1, size, 1 - least) <= 1 - sure)
        scenario = scenario_of(y, scores, Rule(kind, least, sure))
        assert np.sum((scenario.flagged != y)[side]) == k - 1 and said(scenario) == ""


def test_a_score_in_whole_points_gets_the_highest_total_whose_bound_passes():
    y, scores = cohort(200, 1800)
    totals = (8 * scores).round() / 8
    safe = [
        total
        for total in np.unique(totals)
        if binomtest(int(np.sum(totals[y] >= total)), 200, 0.8, "greater").pvalue <= 0.05
    ]
    scenario = scenario_of(y, totals, Rule("sensitivity", 0.8))
    assert scenario.q == max(safe) > totals.min()


def simulated(design, rng):
    """Normal scores, so that a threshold's true rates have a closed form."""
    y, noise = rng.random(900) < 0.1, rng.normal(size=900)
    rows = Rows(y)
    if design == "grouped":
        patient = np.arange(900).repeat(rng.integers(1, 6, 900))
        noise = 0.8 * noise[patient] + 0.6 * rng.normal(size=len(patient))
        rows = Rows(y[patient], patient)
    if design == "weighted":
        weights = np.where(noise < 0, 2.0, 1.0) * np.where(y, 1, 3)
        kept = rng.random(900) < 1 / weights
        rows, noise = Rows(y[kept]).weighted(weights[kept]), noise[kept]
    return rows, expit(noise + GAP * rows.y)


@pytest.mark.parametrize("design", ["plain", "grouped", "weighted", "another prevalence"])
def test_each_floor_holds_in_new_patients_and_is_not_far_above_it(design):
    rng, clinic = np.random.default_rng(0), 0.05 if design == "another prevalence" else None
    curve = Recalibration(np.log(1 / 9) - GAP**2 / 2, GAP, 1e-9, 0.1)
    floors = {"sensitivity": 0.8, "specificity": 0.8, "ppv": 0.15, "npv": 0.97 if clinic else 0.95}
    margins = {kind: [] for kind in floors}
    for _ in range(250):
        rows, scores = simulated(design, rng)
        cells, share = Cells.of(rows, scores), clinic or 0.1
        terms = CountsByLevel.of_counts(cells.levels, *cells.counts()), curve
        terms += (clinic or rows.prevalence,)
        for kind, least in floors.items():
            rule = Rule(kind, least)
            about = scores >= choose(replace(rule, confidence=None), *terms)
            promise = promise_for(rule, *terms, rule.floor.worth(Tally.of(rows, about)))
            q = cells.levels[promise.place]
            tpr, tnr = ndtr(GAP - np.log(q / (1 - q))), ndtr(np.log(q / (1 - q)))
            flagged = share * tpr + (1 - share) * (1 - tnr)
            true = tpr, tnr, share * tpr / flagged, (1 - share) * tnr / (1 - flagged)
            margins[kind].append(dict(zip(floors, true, strict=True))[kind] - promise.least)
    for kind, margin in margins.items():
        assert np.mean(np.array(margin) >= 0) >= 0.92, kind
        assert np.quantile(margin, 0.1) < 0.06, kind


def test_too_few_events_give_the_most_that_can_be_promised_and_the_number_needed():
    scenario = scenario_of(*cohort(20, 300), Rule("sensitivity", 0.9))
    assert 0.86**20 < 0.05 < 0.87**20 and 0.9**29 < 0.05 < 0.9**28
    assert scenario.kept_rule == Rule("sensitivity", 0.86) and scenario.tally.counts.fn == 0
    for words in ("20 events are too few", "set for at least 86%", "take about 29 events"):
        assert words in said(scenario)
    assert "at least 86%" in rationale(scenario) and "cannot be promised" in rationale(scenario)
    assert not scenario.by(scenario.kept_rule).falls_short
    # No method could do better, so none is fitted.
    assert promises.keeper(scenario, (1 / 0 for _ in "x")) is None


def test_copies_of_a_patient_promise_no_more_than_the_patient():
    y, scores = (each.repeat(5) for each in cohort(20, 300))
    scenario = scenario_of(y, scores, Rule("sensitivity", 0.9), np.arange(320).repeat(5))
    assert scenario.kept_rule.value == 0.86 and "100 events (worth 20" in said(scenario)


def test_a_promise_that_would_flag_everyone_is_lowered_and_names_a_method_that_keeps_it():
    y, scores = cohort(100, 900)
    rule, with_zeros = Rule("sensitivity", 0.9), np.where(scores < np.sort(scores[y])[8], 0, scores)
    forest, plain = scenario_of(y, with_zeros, rule), scenario_of(y, scores, rule, None, "logistic")
    assert forest.q > 0 and forest.tally.counts.fn == 8
    bound = binomtest(92, 100, alternative="greater").proportion_ci().low
    assert bound - 0.01 < forest.kept_rule.value <= bound
    words = said(forest, [forest.calibrated, plain.calibrated])
    assert "flag everyone, as 8 of 100" in words and "Logistic regression can promise 90%" in words
    assert "flagging everyone" in rationale(forest.by(Rule("sensitivity", 0.95, None)))


@pytest.mark.parametrize("kind", ["sensitivity", "specificity", "ppv", "npv"])
@pytest.mark.parametrize("least", [0, 1])
@pytest.mark.parametrize("scores", [np.zeros(40), np.arange(40) % 2, np.linspace(1, 0, 40)])
def test_the_ends_and_useless_scores_are_put_into_words(kind, least, scores):
    scenario = scenario_of(np.arange(40) >= 34, scores.astype(float), Rule(kind, least))
    words = " ".join([said(scenario), rationale(scenario), promises.price(scenario)])
    assert scenario.falls_short == bool(least) and "nan" not in words
    assert 0 <= scenario.outcome["sensitivity"] <= 1 and 0 <= scenario.outcome["specificity"] <= 1


def test_the_headline_is_what_new_patients_can_expect_and_the_price_is_against_about():
    scenario = scenario_of(*cohort(30, 270), Rule("sensitivity", 0.9))
    # The lowest of n events has on average 1 / (n + 1) of new ones below it.
    assert scenario.apparent["sensitivity"] == 1 and scenario.accuracy.counts.fn == 0
    assert scenario.outcome["sensitivity"] == pytest.approx(30 / 31, abs=0.003)
    assert scenario.accuracy.sensitivity.value == pytest.approx(scenario.outcome["sensitivity"])
    about = scenario.by(Rule("sensitivity", 0.9, None))
    assert about.outcome["sensitivity"] == pytest.approx(27 / 31, abs=0.01)
    more = round(scenario.outcome["false_alarms"] - about.outcome["false_alarms"])
    assert promises.price(scenario) == (
        f"To be 95% sure of 90%, it finds 97% here and raises {more} more false alarms per 1,000."
    )
    assert scenario.by(Rule("q", scenario.q)).outcome["sensitivity"] == 1


@pytest.mark.parametrize("confidence", [0.5, 1, 95, "high"])
def test_an_impossible_confidence_is_refused(confidence):
    with pytest.raises(SettingError, match="and below 1, such as"):
        Rule("ppv", 0.2, confidence)
