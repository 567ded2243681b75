import math
from dataclasses import astuple

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.proportion import confint_proportions_2indep

from imbforest_core import formatting
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.intervals import FN, TP, Tally, accuracy, wilson
from imbforest_core.metrics.patients import whole_patients


def tally_of(y, flagged):
    return Tally.of(Rows(y), flagged)


def rows(tp, fp, tn, fn):
    sizes = [tp, fp, tn, fn]
    return np.repeat([True, False, False, True], sizes), np.repeat(
        [True, True, False, False], sizes
    )


def scipy_wilson(hits, total):
    return hits / total, *binomtest(hits, total).proportion_ci(method="wilson")


@pytest.mark.parametrize("total", [1, 2, 20, 267, 100_000])
def test_wilson_agrees_with_scipy(total):
    for hits in {0, 1, total // 3, total - 1, total}:
        assert astuple(wilson(hits, total)) == pytest.approx(scipy_wilson(hits, total), abs=1e-12)


def test_18_of_20_is_70_to_97_percent():
    assert formatting.interval(wilson(18, 20)) == "90% (70% to 97%)"


@pytest.mark.parametrize("seed", range(10))
def test_every_measure_agrees_with_another_library(seed):
    tp, fp, tn, fn = map(int, np.random.default_rng(seed).integers(1, 200, 4))
    found = accuracy(tally_of(*rows(tp, fp, tn, fn)))
    shares = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
    for name, (hits, rest) in shares.items():
        assert astuple(getattr(found, name)) == pytest.approx(scipy_wilson(hits, hits + rest))
    for ratio, (events, others) in {"positive_ratio": (tp, fp), "negative_ratio": (fn, tn)}.items():
        assert getattr(found, ratio).value == pytest.approx(events / (tp + fn) / others * (fp + tn))
        # Koopman's score interval is found by another road, so the two are only close.
        limits = confint_proportions_2indep(
            events, tp + fn, others, fp + tn, "score", "ratio", correction=False
        )
        assert astuple(getattr(found, ratio))[1:] == pytest.approx(limits, rel=0.02)


def test_another_prevalence_follows_bayes_rule():
    found = accuracy(tally_of(*rows(90, 20, 80, 10)), prevalence=0.02)
    assert found.ppv.value == pytest.approx(0.018 / (0.018 + 0.98 * 0.2))
    assert found.npv.value == pytest.approx(0.784 / (0.784 + 0.002))
    assert found.sensitivity.value == 0.9
    assert all(x.low < x.value < x.high for x in (found.ppv, found.npv))


def test_an_empty_cell_is_undefined_or_unbounded_never_a_plain_zero():
    nobody = accuracy(tally_of(*rows(0, 0, 90, 10)))
    assert math.isnan(nobody.ppv.value) and math.isnan(nobody.positive_ratio.value)
    assert math.isnan(accuracy(tally_of(*rows(0, 0, 90, 10)), 0.1).ppv.value)
    perfect = accuracy(tally_of(*rows(10, 0, 90, 0)), 0.1)
    assert perfect.positive_ratio.value == math.inf and 1 < perfect.positive_ratio.low < 100
    assert perfect.negative_ratio.value == 0 < perfect.negative_ratio.high < 1
    assert perfect.ppv.low < perfect.ppv.value == 1


@pytest.mark.parametrize("cells", [(18, 30, 70, 2), (20, 0, 70, 0)])
def test_copies_of_a_patient_add_no_certainty(cells):
    y, flagged = rows(*cells)
    once = accuracy(Tally.of(Rows(y), flagged))
    copied = accuracy(Tally.of(Rows(y.repeat(5), np.arange(len(y)).repeat(5)), flagged.repeat(5)))
    for name in ("sensitivity", "specificity", "ppv", "npv", "positive_ratio", "negative_ratio"):
        assert astuple(getattr(copied, name)) == pytest.approx(astuple(getattr(once, name)))


def test_grouped_intervals_cover_the_truth_and_ungrouped_ones_do_not():
    rng, covered = np.random.default_rng(0), np.zeros(2)
    groups = np.arange(60).repeat(8)
    for _ in range(300):
        flagged = rng.random(480) < rng.beta(0.7, 0.3, 60)[groups]
        for place, by in enumerate((groups, None)):
            found = accuracy(Tally.of(Rows(np.ones(480, bool), by), flagged)).sensitivity
            covered[place] += found.low <= 0.7 <= found.high
    assert covered[0] / 300 > 0.92 and covered[1] / 300 < 0.8


def test_two_missed_events_do_not_pin_down_the_likelihood_ratio():
    ratio = accuracy(tally_of(*rows(0, 24, 240, 2))).negative_ratio
    assert ratio.value == pytest.approx(1.1) and ratio.low < 0.4


@pytest.mark.parametrize("cells", [(2, 260, 300, 0), (18, 30, 70, 2), (1, 0, 50, 3)])
def test_typing_the_tables_own_prevalence_changes_nothing(cells):
    y, flagged = rows(*cells)
    plain, typed = (accuracy(Tally.of(Rows(y), flagged), given) for given in (None, y.mean()))
    assert astuple(typed.ppv) + astuple(typed.npv) == pytest.approx(
        astuple(plain.ppv) + astuple(plain.npv)
    )


def test_a_subgroups_two_events_leave_its_ppv_as_unsure_as_its_counts():
    found = accuracy(tally_of(*rows(2, 260, 300, 0)), 0.034, was=0.0342)
    assert formatting.interval(found.ppv) == "0.76% (0.21% to 2.7%)"


def test_whole_patients_add_up_and_only_nobody_is_zero():
    rng = np.random.default_rng(0)
    for expected in 1000 * rng.dirichlet([0.2] * 4, 2000):
        expected[rng.integers(4)] *= rng.integers(2)
        expected *= 1000 / expected.sum()
        whole = np.array(whole_patients(expected))
        assert whole.sum() == 1000 and ((whole > 0) == (expected > 0)).all()
        if expected.min() > 2:
            assert abs(whole - expected)[1:3].max() <= 0.5 and abs(whole - expected).max() <= 1


def test_a_few_groups_get_korn_and_graubards_smaller_size():
    groups, flagged = np.arange(8).repeat(4), np.tile([True, True, False, True], 8)
    tally = Tally.of(Rows(np.ones(32, bool), groups), flagged)
    assert tally.effective_size(TP, TP + FN) == pytest.approx(32 * (1.959964 / 2.364624) ** 2)
