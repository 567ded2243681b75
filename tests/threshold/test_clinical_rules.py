from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from imbforest_core.cautions import Concern
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.intervals import accuracy
from imbforest_core.report import wording
from imbforest_core.threshold.calibrated import calibrate_column, calibrate_method
from imbforest_core.threshold.challenge import Challenger, best_offer, challenge
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.held_out import HeldOutScores


def held_out(seed, rows=1500, noise=0.0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows)
    y = rng.random(rows) < expit(1.5 * signal - 3)
    frame = pd.DataFrame({"news": np.clip(4 + 2 * signal, 0, 12).round(), "y": y})
    scores = expit(signal - 2 + noise * rng.normal(size=rows)).round(3)
    dataset = dataset_from_frame(frame, "y", True, name="ward")
    return HeldOutScores(Rows(y), scores, "a simulation", y.mean(), dataset, np.arange(rows))


def predictive_values(scored, q, prevalence):
    flagged = scored.scores >= q
    found, alarms = (
        prevalence * flagged[scored.y].mean(),
        (1 - prevalence) * flagged[~scored.y].mean(),
    )
    cleared = 1 - found - alarms
    return found / (found + alarms), (1 - prevalence - alarms) / cleared if cleared > 1e-12 else 1


@pytest.mark.parametrize("clinic", [None, 0.03])
@pytest.mark.parametrize("seed", range(3))
def test_predictive_value_rules_match_a_search_of_every_threshold(seed, clinic):
    scored = held_out(seed)
    calibrated, levels = calibrate_method(scored, "rfq"), np.unique(scored.scores)
    ppv, npv = np.transpose(
        [predictive_values(scored, q, clinic or scored.prevalence) for q in levels]
    )
    wanted = {
        Rule("ppv", 0.25, None): levels[ppv >= 0.25].min(),
        Rule("npv", 0.985, None): levels[npv >= 0.985].max(),
    }
    for rule, q in wanted.items():
        scenario = Scenario.by_rule(calibrated, rule, clinic)
        assert np.array_equal(scenario.flagged, scored.scores >= q)
        assert getattr(accuracy(scenario.tally, clinic), rule.kind).value >= rule.value - 1e-9


def test_a_rule_out_of_reach_says_so():
    scored = held_out(0)
    capped = calibrate_method(replace(scored, scores=scored.scores.clip(max=0.2)), "rfq")
    for rule, concern in (
        (Rule("ppv", 0.9), Concern.RULE_NOT_KEPT),
        (Rule("risk", 0.9), Concern.FLAGS_ALL_OR_NONE),
    ):
        found = wording.cautions(Scenario.by_rule(capped, rule))
        assert concern in [each.concern for each in found]


def test_a_risk_rule_flags_exactly_those_at_that_risk_or_more():
    scenario = Scenario.by_rule(calibrate_method(held_out(0), "brf"), Rule("risk", 0.1), 0.05)
    scores = np.random.default_rng(0).random(200_000)
    assert np.array_equal(scores >= scenario.q, scenario.recalibration.risk(scores) >= 0.1)


@pytest.mark.parametrize("higher", [True, False])
@pytest.mark.parametrize(
    "rule", [Rule(), Rule("risk", 0.1), Rule("prevalence"), Rule("capacity", 0)]
)
def test_a_score_in_points_gets_a_whole_cut_off(rule, higher):
    scored = held_out(0)
    if not higher:
        table = scored.dataset.table.assign(news=15 - scored.dataset.table.news)
        scored = replace(scored, dataset=replace(scored.dataset, table=table))
    model = Scenario.by_rule(calibrate_method(scored, "rfq"), rule)
    own = model.beside(calibrate_column(scored, "news", higher))
    assert own.written.isdecimal() and wording.cut_off(own)[0] == "≤≥"[higher]
    if rule.kind == "risk":
        assert own.recalibration.risk(own.q - 1) < 0.1 <= own.recalibration.risk(own.q)


def test_a_clearly_better_method_is_offered_with_the_false_alarms_it_spares():
    weak, strong = held_out(0, noise=1.5), held_out(0)
    model = calibrate_method(weak, "rfq")
    scenario = Scenario.by_rule(model, Rule("sensitivity", 0.8))
    offer = best_offer(scenario, [Challenger.of(calibrate_method(strong, "logistic"), model)])
    found = scenario.tally.counts.tp
    alarms = np.sum(strong.scores[~strong.y] >= np.sort(strong.scores[strong.y])[-found])
    assert offer.spared == pytest.approx(1000 * (scenario.tally.counts.fp - alarms) / len(weak.y))
    assert f"{round(offer.spared)} fewer false alarms per 1,000" in offer.sentence(scenario)


def test_a_method_that_is_no_better_is_not_offered():
    scored = held_out(0, noise=1)
    model = calibrate_method(scored, "rfq")
    jittered = np.random.default_rng(1).normal(scored.scores, 0.02).clip(0, 1)
    equal = Challenger.of(calibrate_method(replace(scored, scores=jittered), "blend"), model)
    rules = [Rule("sensitivity", share) for share in (0.5, 0.7, 0.9)]
    assert [best_offer(Scenario.by_rule(model, rule), [equal]) for rule in rules] == [None] * 3


def test_a_plain_model_is_offered_where_it_does_as_well_and_only_there():
    def offered(model, *others):
        scenario = Scenario.by_rule(calibrate_method(*model), Rule("risk", 0.1))
        rivals = [calibrate_method(*other) for other in others]
        offer = best_offer(scenario, challenge(rivals, scenario.calibrated))
        return offer and (offer.challenger.scores.key, "as well" in offer.sentence(scenario))

    weak, strong = held_out(0, noise=1.5), held_out(0)
    assert offered((strong, "rfq"), (strong, "ridge")) == ("ridge", True)
    assert offered((strong, "rfq"), (weak, "ridge")) is None
    assert offered((strong, "logistic"), (strong, "ridge")) is None
    assert offered((weak, "rfq"), (strong, "blend"), (strong, "ridge")) == ("ridge", False)
    assert offered((weak, "rfq"), (strong, "blend"), (weak, "ridge")) == ("blend", False)
