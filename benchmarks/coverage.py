"""How often each kind of 95% interval holds the truth: `python -m benchmarks.coverage`.

Each simulated study draws patients, a tenth of whom have the event, and gives them a normal score.
The score's true AUC is drawn from 0.70 to 0.97, and its threshold's true sensitivity from 50% to
95%, so every true value has a closed form. With groups a patient has 1 to 5 rows, whose scores
correlate at 0.7, and the events counted are patients.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, ndtri

from imbforest_core.compare.risk_measures import risk_measures
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate
from imbforest_core.metrics.calibration import (
    calibration_bins,
    check_calibration,
    observed_over_expected,
)
from imbforest_core.metrics.decision import Benefit, risk_grid
from imbforest_core.metrics.intervals import Tally, accuracy, with_prevalence
from imbforest_core.metrics.measures import class_measures, flag_measures, ranking_measures
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.settings import ModelSettings
from imbforest_core.variables.odds_ratios import odds_ratios

EVENTS = (10, 30, 200)
PREVALENCE, CLINIC, LOW_RISK = 0.1, 0.02, 0.05
WITHIN_PATIENT, BETWEEN_METHODS = 0.7, 0.8
"""Correlations of scores."""
SUBGROUP_SHARES = (0.2, 0.4)
"""Of the events, and of the others."""
SITE_LIKENESS, SITE_SPREAD = 40, 0.4
"""Of the beta distribution of sites' prevalences, and the deviation of their events' scores."""
_REST = math.sqrt(1 - SITE_SPREAD**2)

Check = tuple[str, Estimate, float]
"""A kind of interval, one such interval, and the truth."""


@dataclass(frozen=True, eq=False)
class Score:
    """Unit normal among non-events, and `gap` higher among events."""

    values: NDArray[np.float64]
    gap: float
    sensitivity: float

    @property
    def cut(self) -> float:
        return float(self.gap - ndtri(self.sensitivity))

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self.values >= self.cut

    @property
    def specificity(self) -> float:
        return float(ndtr(self.cut))

    @property
    def g_mean(self) -> float:
        return math.sqrt(self.sensitivity * self.specificity)

    @property
    def auc(self) -> float:
        return float(ndtr(self.gap / math.sqrt(2)))

    @property
    def risks(self) -> NDArray[np.float64]:
        return expit(logit(PREVALENCE) + self.gap * (self.values - self.gap / 2))

    def predictive_values(self, prevalence: float) -> tuple[float, float]:
        found, cleared = prevalence * self.sensitivity, (1 - prevalence) * self.specificity
        return found / (found + 1 - prevalence - cleared), cleared / (cleared + prevalence - found)

    def net_benefit(
        self, risks: NDArray[np.float64], prevalence: float = PREVALENCE
    ) -> NDArray[np.float64]:
        cuts = (logit(risks) - logit(prevalence)) / self.gap + self.gap / 2
        alarms = (1 - prevalence) * ndtr(-cuts)
        return prevalence * ndtr(self.gap - cuts) - alarms * risks / (1 - risks)

    @property
    def average_precision(self) -> float:
        recall = (np.arange(2000) + 0.5) / 2000
        alarms = (1 - PREVALENCE) * ndtr(ndtri(recall) - self.gap)
        return float(np.mean(PREVALENCE * recall / (PREVALENCE * recall + alarms)))


class Study:
    def __init__(self, events: int, is_grouped: bool, seed: int) -> None:
        self.rng = rng = np.random.default_rng([events, is_grouped, seed])
        self.seed, patients = seed, round(events / PREVALENCE)
        is_ill = np.arange(patients) < max(2, rng.binomial(patients, PREVALENCE))
        self.patient = np.arange(patients).repeat(rng.integers(1, 6, patients) if is_grouped else 1)
        self.y, self.groups = is_ill[self.patient], self.patient if is_grouped else None
        gap, noise = math.sqrt(2) * ndtri(rng.uniform(0.7, 0.97)), self._noise()
        self.score = Score(gap * self.y + noise, gap, rng.uniform(0.5, 0.95))
        gap *= rng.uniform(0.7, 1)
        noise = BETWEEN_METHODS * noise + math.sqrt(1 - BETWEEN_METHODS**2) * self._noise()
        self.rival = Score(gap * self.y + noise, gap, rng.uniform(0.5, 0.95))

    def per_patient(self, draw: Callable[..., NDArray[np.float64]]) -> NDArray[np.float64]:
        return draw(size=self.patient[-1] + 1)[self.patient]

    def _noise(self) -> NDArray[np.float64]:
        shared, own = self.per_patient(self.rng.normal), self.rng.normal(size=len(self.y))
        return math.sqrt(WITHIN_PATIENT) * shared + math.sqrt(1 - WITHIN_PATIENT) * own

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(Rows(self.y, self.groups), self.seed)


def at_a_threshold(study: Study) -> Iterator[Check]:
    score, y, groups = study.score, study.y, study.groups
    tally = Tally.of(Rows(y, groups), score.flagged)
    found = accuracy(tally)
    yield "Sensitivity", found.sensitivity, score.sensitivity
    yield "Specificity", found.specificity, score.specificity
    yield "LR+", found.positive_ratio, score.sensitivity / (1 - score.specificity)
    yield "LR−", found.negative_ratio, (1 - score.sensitivity) / score.specificity
    rows = study.per_patient(study.rng.random) < np.where(y, *SUBGROUP_SHARES)
    part = Tally.of(Rows(y[rows], None if groups is None else groups[rows]), score.flagged[rows])
    in_part = float(expit(logit(CLINIC) + math.log(SUBGROUP_SHARES[0] / SUBGROUP_SHARES[1])))
    for where, each, prevalence in (
        ("", found, PREVALENCE),
        (" at a clinic's prevalence", accuracy(tally, CLINIC), CLINIC),
        (" there, in a subgroup", accuracy(part, CLINIC, y.mean()), in_part),
    ):
        ppv, npv = score.predictive_values(prevalence)
        yield f"PPV{where}", each.ppv, ppv
        yield f"NPV{where}", each.npv, npv


def calibration(study: Study) -> Iterator[Check]:
    y, scores, risks = study.y, study.score.values, study.score.risks
    bin_of_row = calibration_bins(y, scores, risks)
    checked = check_calibration(Rows(y, study.groups), risks, bin_of_row, scores)
    yield "Observed / expected", checked.observed_over_expected, 1
    yield "Calibration slope", checked.slope, 1
    for band in checked.bins.itertuples():
        yield "Calibration band", Estimate(band.observed, band.low, band.high), band.predicted
    moved = with_prevalence(risks, PREVALENCE, CLINIC)
    checked = check_calibration(Rows(y, study.groups), moved, bin_of_row, scores, CLINIC)
    yield "Observed / expected at a clinic's prevalence", checked.observed_over_expected, 1


def resampled(study: Study) -> Iterator[Check]:
    score, rival, y, bootstrap = study.score, study.rival, study.y, study.bootstrap
    ours, theirs = (
        flag_measures(bootstrap, y, each.flagged) | ranking_measures(bootstrap, y, each.values)
        for each in (score, rival)
    )
    errors = PREVALENCE * (1 - score.sensitivity) + (1 - PREVALENCE) * (1 - score.specificity)
    for name, key, truth in (
        ("AUC", "auc", score.auc),
        ("Average precision", "average_precision", score.average_precision),
        ("G-mean", "g_mean", score.g_mean),
        ("Sensitivity, in a comparison", "tpr", score.sensitivity),
        ("Specificity, in a comparison", "tnr", score.specificity),
        ("PPV, in a comparison", "precision", score.predictive_values(PREVALENCE)[0]),
        ("Error rate", "error_rate", errors),
    ):
        yield name, Estimate.from_draws(ours[key]), truth
    for name, key, truth in (
        ("AUC", "auc", score.auc - rival.auc),
        ("G-mean", "g_mean", score.g_mean - rival.g_mean),
        ("sensitivity", "tpr", score.sensitivity - rival.sensitivity),
    ):
        yield f"Difference in {name}", Estimate.of_difference(ours[key], theirs[key]), truth


def net_benefit(study: Study) -> Iterator[Check]:
    """The prevalence is the rows' own, as a user's is, unless it is typed for a clinic."""
    y, score = study.y, study.score
    own = Benefit.of(score.risks, float(y.mean()), study.bootstrap)
    cuts, place = own.curve.threshold.to_numpy(), study.rng.integers(len(own.curve))
    truth, low = score.net_benefit(cuts), np.abs(cuts - LOW_RISK).argmin()
    yield "Net benefit", Estimate.from_draws(own.draws[place]), truth[place]
    yield (
        f"Net benefit at a risk of {LOW_RISK:.0%}",
        Estimate.from_draws(own.draws[low]),
        truth[low],
    )
    lead = truth - (PREVALENCE - (1 - PREVALENCE) * cuts / (1 - cuts))
    name = "Net benefit there, over treating all"
    yield name, Estimate.from_draws(own.over_treating_all[low]), lead[low]
    moved = Benefit.of(with_prevalence(score.risks, PREVALENCE, CLINIC), CLINIC, study.bootstrap)
    truth = score.net_benefit(moved.curve.threshold.to_numpy(), CLINIC)
    name = "Net benefit at a clinic's prevalence"
    yield name, Estimate.from_draws(moved.draws[place]), truth[place]


def risks_in_a_comparison(study: Study) -> Iterator[Check]:
    thresholds, points = risk_grid(study.y.mean()), ndtri((np.arange(2000) + 0.5) / 2000)
    draws, truths = [], []
    for score in (study.score, study.rival):
        events, others = (replace(score, values=points + shift).risks for shift in (score.gap, 0))
        brier = PREVALENCE * np.mean((1 - events) ** 2) + (1 - PREVALENCE) * np.mean(others**2)
        skill = 1 - brier / (PREVALENCE * (1 - PREVALENCE))
        truths.append({"brier_skill": skill, "net_benefit": score.net_benefit(thresholds).mean()})
        draws.append(risk_measures(study.bootstrap, study.y, score.risks, thresholds))
    for name, key in (("Brier skill", "brier_skill"), ("mean net benefit", "net_benefit")):
        (ours, theirs), gap = (each[key] for each in draws), truths[0][key] - truths[1][key]
        yield name[0].upper() + name[1:], Estimate.from_draws(ours), truths[0][key]
        yield f"Difference in {name}", Estimate.of_difference(ours, theirs), gap


def at_a_chosen_threshold(study: Study) -> Iterator[Check]:
    """The threshold is set on these very rows, to find the share of events that was wanted."""
    score, y = study.score, study.y
    cut = np.quantile(score.values[y], 1 - score.sensitivity, method="lower")
    found = accuracy(Tally.of(Rows(y, study.groups), score.values >= cut))
    yield (
        "Sensitivity, at a threshold set on the same rows",
        found.sensitivity,
        ndtr(score.gap - cut),
    )


@cache
def _two_columns() -> Dataset:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["score", "noise"])
    return dataset_from_frame(frame.assign(y=frame.score > 1), "y", name="")


def odds_ratio(study: Study) -> Iterator[Check]:
    """Of the score, beside a column of noise. Its true log odds rise by `gap` for each unit."""
    noise = np.random.default_rng(study.seed).normal(size=len(study.y))
    X = pd.DataFrame({"score": study.score.values, "noise": noise})
    dataset = replace(_two_columns(), X=X, per_row=Rows(y=study.y, groups=study.groups))
    fitted = fit_method("logistic", ModelSettings(), dataset.X, Rows(study.y, study.groups))
    found = odds_ratios(fitted, dataset)
    term = found.terms.iloc[0]
    step = float(term.comparison.split()[1])  # As in "per 1 more".
    estimate = Estimate(term.odds_ratio, term.low, term.high)
    yield "Odds ratio", estimate, math.exp(step * study.score.gap)


def several_classes(study: Study) -> Iterator[Check]:
    """A third of the non-events become a class of their own, found as often as the others."""
    score, y = study.score, study.y
    truth = np.where(y, 2, study.per_patient(study.rng.random) < 1 / 3)
    predicted = np.where(score.flagged == y, truth, (truth + 1) % 3)
    draws = class_measures(Bootstrap(Rows(truth, study.groups), study.seed), truth, predicted, 3)
    g_mean = (score.sensitivity * score.specificity**2) ** (1 / 3)
    yield "G-mean of three classes", Estimate.from_draws(draws["g_mean"]), g_mean


def at_sites(study: Study) -> Iterator[Check]:
    """Sites differ in their share of events and in how well the score works. The truth is over all.

    The patients are drawn afresh, and as many as the study's. With groups there are 8 sites, and
    otherwise 30.
    """
    rng, gap, count = study.rng, study.score.gap, 30 if study.groups is None else 8
    site = rng.integers(count, size=study.patient[-1] + 1)
    chances = rng.beta(SITE_LIKENESS * PREVALENCE, SITE_LIKENESS * (1 - PREVALENCE), count)
    y, site = (rng.random(len(site)) < chances[site])[study.patient], site[study.patient]
    if y.sum() < 2:
        return
    lift = SITE_SPREAD * rng.normal(size=count)[site]
    own = study.score.values - gap * study.y
    score = replace(study.score, values=np.where(y, gap + lift + own * _REST, own))
    rows = Rows(y, study.groups, pd.Categorical(site))
    found = accuracy(Tally.of(rows, score.flagged))
    auc = ranking_measures(Bootstrap(rows, study.seed), y, score.values)["auc"]
    yield "Sensitivity, over sites", found.sensitivity, score.sensitivity
    yield "PPV, over sites", found.ppv, score.predictive_values(PREVALENCE)[0]
    yield "AUC, over sites", Estimate.from_draws(auc), score.auc
    yield "Observed / expected, over sites", observed_over_expected(rows, score.risks), 1


KINDS: dict[str, Callable[[Study], Iterator[Check]]] = {
    kind.__name__: kind
    for kind in (
        at_a_threshold,
        at_a_chosen_threshold,
        calibration,
        resampled,
        net_benefit,
        risks_in_a_comparison,
        odds_ratio,
        several_classes,
        at_sites,
    )
}


def coverage(events: int, is_grouped: bool, studies: int, kinds: list[str]) -> dict[str, float]:
    """The share of intervals that hold the truth. One that is undefined is not shown or counted."""
    held = defaultdict(list)
    for seed in range(studies):
        study = Study(events, is_grouped, seed)
        for name, estimate, truth in (check for kind in kinds for check in KINDS[kind](study)):
            if not math.isnan(estimate.low):
                held[name].append(estimate.low <= truth <= estimate.high)
    # A kind that a study seldom shows has too few intervals to judge.
    return {name: float(np.mean(hits)) for name, hits in held.items() if len(hits) > studies / 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=600, help="for each column of the table")
    parser.add_argument("--events", type=int, nargs="+", default=EVENTS)
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=list(KINDS))
    args = parser.parse_args()
    table = pd.DataFrame(
        {
            f"{events}{', grouped' * is_grouped}": coverage(
                events, is_grouped, args.studies, args.kinds
            )
            for is_grouped in (False, True)
            for events in args.events
        }
    )
    print("| Interval, by events |", " | ".join(table), "|")
    print("|---|" + "--:|" * table.shape[1])
    for name, row in table.iterrows():
        print(
            f"| {name} |",
            " | ".join(f"{100 * share:.1f}" for share in row).replace("nan", "–"),
            "|",
        )


if __name__ == "__main__":
    main()
