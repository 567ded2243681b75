"""From held-out scores to risks, rules, consequences and the checks on them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.errors import DataError, SettingError
from imbforest_core.figures import decide, icons
from imbforest_core.metrics.calibration import calibration_bins, check_calibration
from imbforest_core.metrics.patients import FATES
from imbforest_core.metrics.recalibration import fit_logistic
from imbforest_core.report import calibration, tables, wording
from imbforest_core.threshold.assessment import judge, judge_scenarios, judge_scores
from imbforest_core.threshold.calibrated import (
    calibrate_column,
    calibrate_method,
    cross_fitting_folds,
)
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.optimism import replay
from imbforest_core.threshold.rules import Rule
from imbforest_core.threshold.subgroups import by_subgroup, split_by
from imbforest_core.validation.held_out import HeldOutScores


def held(y, scores, groups=None, **columns):
    y, scores = np.asarray(y, bool), np.asarray(scores, float)
    frame = pd.DataFrame({"x": np.arange(len(y)), **columns, "y": np.where(y, "ill", "well")})
    dataset = replace(dataset_from_frame(frame, "y", "ill", name="t"), per_row=Rows(y, groups))
    return HeldOutScores(dataset.per_row, scores, "a test", y.mean(), dataset, np.arange(len(y)))


def truth(seed, rows):
    rng = np.random.default_rng(seed)
    risks = expit(rng.normal(-3.3, 1.4, rows))
    return rng.random(rows) < risks, risks


@pytest.fixture(scope="module")
def calibrated():
    y, risks = truth(0, 2000)
    rng = np.random.default_rng(1)
    lab = np.where(rng.random(2000) < 0.1, np.nan, (20 - 2 * logit(risks)).round())
    ward = rng.choice(["a", "b", None], 2000)
    return calibrate_method(held(y, risks.round(3), lab=lab, ward=ward), "rfq")


def test_the_logistic_fit_agrees_with_scikit_learn():
    y, risks = truth(0, 1000)
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risks)[:, None], y)
    ours = fit_logistic(logit(risks), y.astype(float), np.ones(1000))
    assert ours == pytest.approx((theirs.intercept_[0], theirs.coef_[0, 0]), abs=1e-5)


def test_a_balanced_forests_score_is_turned_back_into_the_true_risk():
    y, risks = truth(0, 30_000)
    scores = expit(0.6 * logit(risks) + 2.5)
    calibrated = calibrate_method(held(y, scores), "brf")
    assert np.abs(calibrated.risks - risks).mean() < 0.003 < 0.4 < np.abs(scores - risks).mean()
    assert Scenario.by_rule(calibrated, Rule("prevalence")).outcome["risk"] == pytest.approx(
        y.mean(), rel=0.01
    )


@pytest.mark.parametrize(
    "scores", [np.arange(40) / 39, np.arange(40)[::-1] / 39, np.zeros(40), np.arange(40) >= 34]
)
def test_risk_rises_strictly_with_separated_reversed_or_constant_scores(scores):
    calibrated = calibrate_method(held(np.arange(40) >= 34, scores), "rfq")
    risks = calibrated.recalibration.risk(np.linspace(0, 1, 21))
    assert np.all(np.diff(risks) > 0) and risks[0] > 0 and risks[-1] < 1
    assert calibrated.recalibration.score(risks[12]) == pytest.approx(0.6)
    assert np.isfinite(judge_scores(calibrated).calibration.brier)


def test_each_risk_comes_from_a_curve_that_never_saw_its_group():
    y, risks = truth(0, 600)
    held_out = held(y, risks, groups=np.arange(600) // 4)
    calibrated = calibrate_method(held_out, "rfq")
    for train, test in cross_fitting_folds(held_out, 1, seed=0)[:3]:
        assert set(held_out.per_row.groups[train]).isdisjoint(held_out.per_row.groups[test])
        alone = calibrate_method(held(y[train], risks[train]), "rfq").recalibration
        np.testing.assert_allclose(calibrated.risks[test], alone.risk(risks[test]), rtol=1e-6)


def test_calibration_measures_agree_with_their_definitions():
    y, true = truth(0, 20_000)
    risks = expit(2 * logit(true) + 2)
    checked = check_calibration(Rows(y), risks, calibration_bins(y, risks, risks), risks)
    assert checked.slope.low < 0.5 < checked.slope.high < 0.56
    assert checked.observed_over_expected.value == pytest.approx(y.sum() / risks.sum())
    assert checked.brier == pytest.approx(brier_score_loss(y, risks))
    assert checked.baseline_brier == pytest.approx(brier_score_loss(y, np.full(len(y), y.mean())))
    assert (checked.bins.rows.sum(), checked.bins.events.sum()) == (len(y), y.sum())
    near = checked.bin_near(0.1)
    assert near.score_from <= 0.1 <= near.score_to


def test_calibration_intervals_cover_the_truth():
    covered = np.zeros(2)
    for seed in range(200):
        y, risks = truth(seed, 1200)
        checked = check_calibration(Rows(y), risks, np.zeros(1200, int), risks)
        covered += [x.low <= 1 <= x.high for x in (checked.slope, checked.observed_over_expected)]
    assert np.all((covered / 200 > 0.9) & (covered / 200 < 0.99))


@pytest.mark.parametrize("clinic", [None, 0.3])
@pytest.mark.parametrize("wanted", [0, 0.05, 0.7, 0.9, 1])
def test_each_rule_finds_what_trying_every_threshold_finds(calibrated, wanted, clinic):
    y, scores = calibrated.held_out.y, calibrated.held_out.scores
    flags = [scores >= q for q in (*np.unique(scores), np.inf)]
    share = clinic or y.mean()
    worked_up = [share * f[y].mean() + (1 - share) * f[~y].mean() for f in flags]
    best = {
        "sensitivity": [f for f in flags if f[y].mean() >= wanted][-1],
        "specificity": next(f for f in flags if (~f[~y]).mean() >= wanted),
        "capacity": next(f for f, w in zip(flags, worked_up, strict=True) if w <= wanted + 1e-12),
    }
    for kind, expected in best.items():
        scenario = Scenario.by_rule(calibrated, Rule(kind, wanted, None), clinic)
        assert np.array_equal(scenario.flagged, expected), kind
        assert np.array_equal(scores >= float(scenario.written), expected)


@pytest.mark.parametrize("clinic", [None, 0.01])
def test_a_cost_converts_through_risk(calibrated, clinic):
    outcome = Scenario.by_rule(calibrated, Rule("cost", 49), clinic).outcome
    assert (outcome["risk"], outcome["alarms_per_miss"]) == pytest.approx((0.02, 49), rel=2e-3)


def test_prevalence_says_what_it_implies(calibrated):
    assert Scenario.by_rule(calibrated, Rule()).q == calibrated.held_out.prevalence
    said = wording.prevalence_implies(Scenario.by_rule(calibrated, Rule("prevalence"), 0.02))
    assert "At 2% prevalence" in said and "one miss = 49 false alarms" in said


def test_a_clinics_prevalence_gives_what_a_table_of_that_prevalence_would():
    y, risks = truth(0, 1500)
    scores, rows = risks.round(2), np.concatenate([np.arange(1500), *[np.flatnonzero(~y)] * 3])
    rule = Rule("q", 0.08)
    real = Scenario.by_rule(calibrate_method(held(y[rows], scores[rows]), "rfq"), rule)
    assumed = Scenario.by_rule(calibrate_method(held(y, scores), "rfq"), rule, real.prevalence)
    exact = [*FATES, "flagged_share", "work_ups_per_case"]
    np.testing.assert_allclose(assumed.outcome[exact], real.outcome[exact])
    assert assumed.outcome["risk"] == pytest.approx(real.outcome["risk"], rel=0.1)
    assert assumed.accuracy.ppv.value == pytest.approx(real.accuracy.ppv.value)
    assert assumed.accuracy.npv.value == pytest.approx(real.accuracy.npv.value)
    checked = judge_scores(assumed.calibrated, real.prevalence).calibration
    assert checked.observed_over_expected.value == pytest.approx(1, abs=0.1)
    assert checked.brier == pytest.approx(judge_scores(real.calibrated).calibration.brier, rel=0.03)


@pytest.mark.parametrize(
    "rule",
    [Rule("q", 0), Rule("q", 1), Rule(), Rule("sensitivity", 0.9), Rule("cost", 200)],
    ids=Rule.describe,
)
def test_everything_works_on_scores_from_0001_to_0008(rule):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.001, 0.008, 21_000).round(5)
    y = rng.random(21_000) < scores
    scenario = Scenario.by_rule(calibrate_method(held(y, scores), "rfq"), rule)
    assessment, optimism = judge_scores(scenario.calibrated), replay(scenario)
    counts = scenario.accuracy.counts
    assert (counts.tp, counts.fp) == tuple((scores[side] >= scenario.q).sum() for side in (y, ~y))
    assert rule.kind == "q" or 0.001 < scenario.q < 0.008
    assert scenario.outcome[list(FATES)].sum() == pytest.approx(1000)
    assert icons.icon_array(scenario.outcome).count("<rect") == 1000
    assert assessment.auc.value == pytest.approx(roc_auc_score(y, scores))
    assert (
        decide.decision_figure([assessment], scenario.outcome["risk"]).layout.xaxis.range[1] < 0.1
    )
    assert (
        decide.calibration_figure([assessment], scenario.outcome["risk"]).layout.xaxis.range[1]
        < 0.2
    )
    said = [
        wording.per_thousand(scenario.outcome),
        wording.headline(scenario),
        wording.benefit_verdict([assessment], scenario.outcome["risk"]),
        calibration.verdict(assessment, scenario.q),
        wording.optimism_verdict(scenario, optimism),
        *tables.summary(scenario).values(),
        *tables.scenarios_accuracy([scenario]).to_numpy().ravel(),
    ]
    assert "nan" not in " ".join(said) and "inf" not in " ".join(said)


def cautions(y, scores, rule, groups=None):
    scenario = Scenario.by_rule(calibrate_method(held(y, scores, groups), "rfq"), rule)
    return " ".join(map(str, wording.cautions(scenario)))


def test_events_that_score_0_and_rules_out_of_reach_are_named():
    y, scores = np.arange(400) >= 300, np.linspace(0, 1, 400)
    scores[:150] = scores[-20:] = 0
    said = cautions(y, scores, Rule("sensitivity", 0.9, None))
    assert "needs q = 0" in said and "20 of 100 events have the lowest score, 0" in said
    assert "reaches 80%" in said and "Larger leaves, or another method" in said
    assert "No threshold of RFQ gives" in cautions(
        y, np.arange(400) >= 250, Rule("specificity", 0.99, None)
    )
    assert "risk does not rise" in cautions(y, np.linspace(1, 0, 400), Rule("q", 0.5))


@pytest.mark.parametrize(
    "rule", [("cost", 0), ("cost", np.inf), ("sensitivity", 90), ("q", np.nan), ("youden", 0)]
)
def test_an_impossible_rule_is_refused(rule):
    with pytest.raises(SettingError):
        Rule(*rule)


def test_a_tuned_threshold_does_worse_on_rows_that_did_not_choose_it():
    scenario = Scenario.by_rule(
        calibrate_method(held(np.arange(200) % 20 == 0, np.arange(200) / 200), "rfq"),
        Rule("sensitivity", 1, None),
    )
    optimism = replay(scenario)
    # Each of 10 folds holds one of the 10 events, and only the lowest is under all of the others.
    # That is a tenth, by thresholds that nine tenths of the events chose.
    assert (scenario.apparent["sensitivity"], optimism.sensitivity) == (1, pytest.approx(0.91))
    assert np.mean(optimism.thresholds == 0) == pytest.approx(1 - 0.9**10, abs=0.05)


def test_resampling_by_group_is_not_steadied_by_copies():
    y, risks = truth(0, 800)
    spreads = []
    for copies, groups in ((1, None), (9, np.arange(800).repeat(9)), (9, None)):
        calibrated = calibrate_method(held(y.repeat(copies), risks.repeat(copies), groups), "rfq")
        spreads.append(replay(Scenario.by_rule(calibrated, Rule("capacity", 0.2))).thresholds.std())
    assert spreads[1] == pytest.approx(spreads[0], rel=0.15) and spreads[2] < spreads[0] / 2


def test_an_existing_score_goes_the_way_it_is_told(calibrated):
    y, lab = calibrated.held_out.y, calibrated.held_out.dataset.table.lab.to_numpy()
    forest = Scenario.by_rule(calibrated, Rule("q", 0.1))
    own = forest.beside(
        calibrate_column(calibrated.held_out, "lab", higher_is_event=False), cut_off=24
    )
    counts = own.accuracy.counts
    assert wording.cut_off(own) == "≤ 24"
    assert (counts.tp, counts.fn) == ((lab[y] <= 24).sum(), (lab[y] > 24).sum())
    assert own.missed_cases().score.min() == 25
    assert f"missing in {np.isnan(lab).sum()} rows" in " ".join(
        wording.own_score_notes(forest, own)
    )
    assert forest.beside(own.calibrated).outcome["flagged_share"] <= forest.outcome["flagged_share"]

    backwards = forest.beside(calibrate_column(calibrated.held_out, "lab", higher_is_event=True))
    assert judge_scores(backwards.calibrated).auc.value < 0.3
    assert "Check its direction" in " ".join(map(str, wording.cautions(backwards)))


def test_a_constant_column_is_no_score():
    with pytest.raises(DataError, match="two different values"):
        calibrate_column(held(np.arange(20) > 14, np.arange(20), same=np.ones(20)), "same", True)


@pytest.mark.parametrize("column", ["ward", "lab"])
def test_subgroups_share_out_the_counts(calibrated, column):
    scenario, dataset = Scenario.by_rule(calibrated, Rule()), calibrated.held_out.dataset
    results = by_subgroup(scenario, split_by(dataset, column))
    assert sum(r.accuracy.counts.tp for r in results) == scenario.accuracy.counts.tp
    assert sum(r.rows for r in results) == dataset.rows
    missing = dataset.table[column].isna()
    assert (results[-1].label, results[-1].events) == ("(missing)", dataset.y[missing].sum())
    assert all(sum(r.per_thousand.values()) == pytest.approx(1000) for r in results)
    if column == "lab":
        limit = float(results[0].label.removeprefix("up to "))
        assert results[0].rows == (dataset.table.lab <= limit).sum()


def test_missed_cases_are_the_unflagged_events_by_row_of_the_file(calibrated):
    cases = Scenario.by_rule(calibrated, Rule("q", 0.05)).missed_cases()
    expected = np.flatnonzero(calibrated.held_out.y & (calibrated.held_out.scores < 0.05))
    assert sorted(cases.x) == list(expected) and (cases.row == cases.x + 1).all()
    assert cases.score.is_monotonic_decreasing


def test_a_score_recorded_mostly_for_events_is_compared_at_one_prevalence_on_the_same_rows():
    y, risks = truth(3, 4000)
    is_recorded = y | (np.random.default_rng(0).random(4000) < 0.25)
    scores = held(y, risks, same=np.where(is_recorded, risks, np.nan))
    forest = Scenario.by_rule(calibrate_method(scores, "rfq"), Rule("sensitivity", 0.8))
    own = forest.beside(calibrate_column(scores, "same", True))
    assert own.outcome["found"] + own.outcome["missed"] == pytest.approx(1000 * y.mean())
    assert own.accuracy.ppv.value == pytest.approx(forest.accuracy.ppv.value, rel=0.1)
    assert "at a prevalence of" in tables.scenarios_accuracy([forest, own]).iloc[2, 2]
    assessments = judge_scenarios([forest, own])
    np.testing.assert_allclose(assessments[1].model_on_its_rows.draws, assessments[1].benefit.draws)
    assert "not clearly better or worse" in wording.benefit_verdict(assessments, y.mean())


def test_every_range_in_which_a_model_helps_is_named(calibrated):
    assessment = judge_scores(calibrated)
    draws = np.zeros_like(assessment.benefit.draws)
    draws[10:20] = draws[50:70] = 1
    assessment, risks = (
        replace(assessment, benefit=replace(assessment.benefit, draws=draws)),
        assessment.benefit.curve,
    )
    assert assessment.benefit.helps() == [
        tuple(risks.threshold[ends]) for ends in ([10, 19], [50, 69])
    ]
    inside, between = (
        wording.benefit_verdict([assessment], risks.threshold[at]) for at in (15, 30)
    )
    assert inside.startswith("RFQ clearly beats both") and "a risk of 7.6%" in inside
    assert "does not clearly beat" in between and between.count("from") == 2


@pytest.mark.parametrize(("factor", "words"), [(2.5, "too high"), (0.4, "too low"), (1, None)])
def test_risks_that_are_off_overall_are_called_so_whatever_the_nearest_band_says(factor, words):
    y, risks = truth(4, 3000)
    given = (factor * risks * y.sum() / risks.sum()).clip(0, 1)
    assessment = judge(("rfq", "RFQ"), Rows(y), risks, given, y.mean(), 0)
    overall = calibration.verdict(assessment, 0.0).partition("Over all patients")[2]
    assert words in overall if words else not overall


def test_a_decision_curve_on_a_handful_of_events_gives_no_verdict():
    y = np.arange(200) < 5
    assessment = judge_scores(calibrate_method(held(y, 0.1 + 0.5 * y), "rfq"))
    assert assessment.benefit.helps() and "cannot show" in wording.benefit_verdict(
        [assessment], 0.1
    )
