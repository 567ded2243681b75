import numpy as np
import pandas as pd
import pytest
from dcurves import dca

from imbforest_core import ImbForestError, decision_curve
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap
from imbforest_core.metrics.decision import Benefit


def sample(seed, rows=1500):
    rng = np.random.default_rng(seed)
    # Rounded, so that many risks equal a threshold.
    risks = rng.beta(0.6, 8, rows).round(2)
    return rng.random(rows) < risks, risks


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_net_benefit_agrees_with_dcurves(prevalence):
    y, risks = sample(0)
    thresholds = [0.01, 0.02, 0.037, 0.05, 0.1, 0.25, 0.5, 0.9]
    data = pd.DataFrame({"y": y.astype(int), "model": risks})
    theirs = dca(data, "y", ["model"], thresholds=thresholds, prevalence=prevalence)
    ours = decision_curve(y.astype(int), risks, thresholds, prevalence=prevalence)
    assert list(ours) == ["threshold", "net_benefit", "treat_all"]
    for column, model in (("net_benefit", "model"), ("treat_all", "all")):
        expected = theirs[theirs.model == model].net_benefit
        np.testing.assert_allclose(ours[column], expected, atol=1e-12)


def test_thresholds_0_and_1():
    curve = decision_curve([0, 0, 0, 1], [0.0, 0.2, 0.4, 1.0], [0, 1])
    assert curve.net_benefit.tolist() == [0.25, 0.25]
    assert curve.treat_all.tolist() == [0.25, -np.inf]
    assert decision_curve([0, 0, 1], [1.0, 0.2, 1.0], [1]).net_benefit[0] == -np.inf


def test_the_event_is_the_rarer_label_unless_named():
    labels, risks = ["ill", "well", "well", "well"], [0.9, 0.1, 0.1, 0.1]
    assert decision_curve(labels, risks, 0.5).net_benefit[0] == 0.25
    assert decision_curve(labels, risks, 0.5, pos_label="well").net_benefit[0] == -0.25


@pytest.mark.parametrize(
    ("risks", "thresholds", "words"),
    [
        ([5, 1, 20], [0.1], "outside 0 to 1"),
        ([0.1, np.nan, 0.2], [0.1], "missing"),
        ([0.1, 0.2], [0.1], "one score per row"),
        ([0.1, 0.2, 0.3], [10], "thresholds must be"),
        ([0.1, 0.2, 0.3], [np.nan], "thresholds must be"),
        ([0.1, 0.2, 0.3], ["low"], "thresholds must be"),
    ],
)
def test_bad_input_is_named(risks, thresholds, words):
    with pytest.raises(ImbForestError, match=words):
        decision_curve([0, 0, 1], risks, thresholds)


def test_true_risks_help_around_the_prevalence_and_shuffled_ones_nowhere():
    y, risks = sample(1, 4000)
    bootstrap = Bootstrap(Rows(y))
    true = Benefit.of(risks, y.mean(), bootstrap)
    shuffled = Benefit.of(np.random.default_rng(0).permutation(risks), y.mean(), bootstrap)
    [(low, high), *_] = true.helps()
    assert low < y.mean() < high
    assert shuffled.helps() == shuffled.beats(true) == true.beats(true) == []
    assert true.beats(shuffled)
    np.testing.assert_allclose(true.draws.mean(axis=1), true.curve.net_benefit, atol=5e-4)


def test_the_interval_allows_for_the_luck_of_the_prevalence_unless_that_is_given():
    y, risks = sample(1, 4000)
    own, typed = (Benefit.of(risks, share, Bootstrap(Rows(y))) for share in (y.mean(), 0.02))
    for place in (0, 5, 40):
        cut = own.curve.threshold[place]
        worth = (risks >= cut) * np.where(y, 1, -cut / (1 - cut))
        assert own.draws[place].std() == pytest.approx(worth.std() / 4000**0.5, rel=0.1)
    assert set(typed.prevalences) == {0.02}
