"""No sentence may claim what the numbers beside it do not show."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from imbforest_core.compare.comparison import RISK_MEASURES, Comparison, compare
from imbforest_core.compare.remarks import about_test, ete_reading, notes
from imbforest_core.compare.standing import Standing, winner
from imbforest_core.compare.verdict import advised, headline, risk_verdict, verdict
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.splits import FoldPlan

KEYS = ("rfq", "ete", "logistic")


def table(shift, events=120, rows=1600, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < events)
    frame = pd.DataFrame({"a": rng.normal(shift * y), "b": rng.normal(size=rows), "y": y})
    return dataset_from_frame(frame, "y", True, name="table")


def run(dataset, keys=KEYS):
    return compare(dataset, keys, ModelSettings(trees=30), FoldPlan(folds=3), fair=True)


@cache
def ordinary():
    """One straight line: logistic regression is the true model, and 0.5 flags next to nobody."""
    return run(table(shift=0.9), (*KEYS, "rf"))


def only(comparison, keys, asked=()):
    outcomes = [comparison.results[key] for key in keys]
    return Comparison(comparison.dataset, comparison.plan, outcomes, fair=True, asked=asked)


def verdicts(comparison):
    return [risk_verdict(comparison), verdict(comparison), verdict(comparison.at(fair=False))]


def winners(comparison):
    published = winner(comparison.at(fair=False))
    return {published, *(winner(comparison, measure) for measure in ("g_mean", *RISK_MEASURES))}


def test_the_headline_names_a_method_only_as_the_full_verdicts_do():
    comparison = ordinary()
    best = comparison.label(winner(comparison, "auc"))
    assert comparison.label(advised(comparison)) == best
    assert f". {best} clearly ranks the rows best" in headline(comparison)
    assert "do better at fair thresholds" in headline(comparison.at(fair=False))
    unfinished = only(comparison, KEYS[:1], KEYS)
    assert advised(unfinished) is None and headline(unfinished).startswith("No verdict yet")


def test_the_true_model_wins_both_questions():
    risk, fair, _ = verdicts(ordinary())
    assert winner(ordinary(), "auc") == winner(ordinary()) == "logistic"
    assert risk.startswith("Logistic regression ranks the rows best: its AUC of 0.7")
    assert fair.startswith("Logistic regression finds events best at fair thresholds")


def test_a_method_is_never_called_worse_for_its_threshold_without_saying_so():
    published = ordinary().at(fair=False)
    claim, _, caveat = verdict(published).partition(" The threshold is part of the reason")
    assert claim.startswith("RFQ leads at the published thresholds")
    assert set(Standing.of(published).behind) == {"ete", "logistic", "rf"}
    for key in ("ete", "logistic", "rf"):
        assert f"{published.label(key)} reaches {ordinary().estimate(key).value:.3f}" in caveat


def test_one_forest_does_not_compete_with_itself():
    both = only(ordinary(), ["rf", "rfq"])
    assert risk_verdict(both).startswith("RFQ has an AUC of 0.")
    assert verdict(both).startswith("At fair thresholds, RFQ reaches a G-mean of 0.")
    assert winner(both) is None and winner(both.at(fair=False)) == "rfq"


def test_a_half_finished_comparison_has_no_winner():
    stopped = only(ordinary(), ["rfq", "logistic"], asked=KEYS)
    assert winner(only(ordinary(), ["rfq", "logistic"]), "auc") == "logistic"
    assert winners(stopped) == {None}
    assert set(verdicts(stopped)) == {"No verdict yet: 2 of the 3 methods finished."}


def test_ete_is_explained_only_where_its_threshold_fails_it():
    found = ordinary().results["ete"].fair.measures["tp"][0]
    reading = ete_reading(ordinary())
    assert f"the same model finds {found:.0f}, with" in reading.line and "clump" in reading.more


def test_on_an_easy_table_nobody_wins_and_ete_needs_no_excuse():
    easy = run(table(shift=12, events=37, rows=400))
    assert winners(easy) == {None}
    assert all(words.startswith("No clear winner") for words in verdicts(easy))
    assert "share the highest AUC, 1.000" in risk_verdict(easy)
    reading = ete_reading(easy)
    assert reading.line == "At its published threshold of 0.5, ETE (OOB) finds 37 of 37 events."
    assert "clump" not in reading.more


@pytest.mark.parametrize("seed", range(4))
def test_on_noise_nobody_wins_even_at_the_published_thresholds(seed):
    noise = run(table(shift=0, events=50, rows=500, seed=seed))
    assert Standing.of(noise.at(fair=False)).behind
    assert winners(noise) == {None}
    assert all("shown to beat guessing" in words for words in verdicts(noise))
    assert "clump" not in ete_reading(noise).more


def test_six_events_support_no_verdict():
    few = run(table(shift=2, events=6, rows=300))
    assert winners(few) == {None}
    for words in verdicts(few):
        assert words.startswith("No clear winner") and "clearly" not in words
    assert "fewer than 10" in risk_verdict(few)


def test_an_auc_far_below_one_half_is_explained():
    dataset = table(shift=2, events=40, rows=300)
    backwards = run(replace(dataset, test=table(shift=-2, events=40, rows=300)), ["logistic"])
    assert "worse than the 0.5 of guessing" in about_test(backwards.on_test)
    assert "mean the same in these rows" in about_test(backwards.on_test)
    assert notes(backwards) == []
    assert notes(only(ordinary(), KEYS)) == []


def test_a_plain_model_is_preferred_only_where_it_does_as_well():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])

    def said(signal):
        y = signal + rng.normal(size=500) > 1.5
        data = dataset_from_frame(X.assign(y=y), "y", True, name="table")
        return risk_verdict(run(data, ["blend", "ridge"]))

    assert "Ridge regression does as well as any" in said(X.a + X.b + 0.3 * X.a * X.b)
    assert "prefer" not in said(2 * X.a * X.b)
