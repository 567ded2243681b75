"""Whether promises and headline figures hold in new patients: `python -m benchmarks.promises`.

Each study fits a real method (see `cohorts.py`), sets each floor, and tries the final model on new
patients. A promise that was lowered is judged at the floor that was in fact promised.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from benchmarks.cohorts import DESIGNS, Setting, Trial, run_trial
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate
from imbforest_core.metrics.measures import ranking_measures
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule

METHODS = ("rfq", "blend", "logistic")
FLOORS = {"sensitivity": 0.9, "specificity": 0.9, "ppv": 0.25, "npv": 0.97}
STUDIES = {0.85: {30: 200, 100: 140, 500: 45}, 0.65: {100: 50}, 0.5: {30: 90, 100: 55, 500: 20}}
"""By the best possible AUC and the events expected."""
OF_EACH_DESIGN = 100
TUNED = Rule("sensitivity", 0.9), Rule("sensitivity", 0.9, None), Rule("specificity", 0.9)

Finding = tuple[str, str, float]
"""A table, its column, and one study's figure."""


def promises(trial: Trial) -> Iterator[Finding]:
    for kind, least in FLOORS.items():
        scenario = Scenario.by_rule(trial.calibrated, Rule(kind, least))
        margin = trial.true_rates(scenario.q)[kind] - scenario.kept_rule.value
        about = scenario.by(replace(scenario.rule, confidence=None))
        yield "Promises that hold", kind, not margin < 0
        yield "Promises that are as asked", kind, not scenario.falls_short
        if not scenario.falls_short:
            yield "Those that hold", kind, not margin < 0
        yield "Points above the promise", kind, margin
        yield "Floors that hold with no confidence", kind, trial.true_rates(about.q)[kind] >= least


def headlines(trial: Trial) -> Iterator[Finding]:
    calibrated, held_out = trial.calibrated, trial.calibrated.held_out
    draws = ranking_measures(Bootstrap(held_out.per_row), held_out.y, held_out.scores)["auc"]
    auc, fixed = (Estimate.from_draws(x) for x in (calibrated.learning.stretched(draws), draws))
    yield "Bias, in points", "AUC", auc.value - trial.new.auc
    yield "Intervals that cover", "AUC", not auc.excludes(trial.new.auc)
    yield "Intervals that cover", "AUC, model fixed", not fixed.excludes(trial.new.auc)
    yield "Widening", "AUC", (auc.high - auc.low) / (fixed.high - fixed.low) - 1
    for rule in (Rule().for_method(calibrated.key), *TUNED):
        scenario = Scenario.by_rule(calibrated, rule)
        truth, where = trial.true_rates(scenario.q), "tuned" if rule.floor else "start"
        for rate in FLOORS if rule.floor else ("sensitivity", "specificity"):
            found = getattr(scenario.accuracy, rate)
            yield "Bias, in points", f"{rate}, {where}", found.value - truth[rate]
            yield "Intervals that cover", f"{rate}, {where}", not found.excludes(truth[rate])
        if rule.floor:
            lucky = scenario.apparent["sensitivity"] - truth["sensitivity"]
            yield "Bias, in points", "sensitivity, as counted", lucky


def settings(effort: float) -> Iterator[tuple[Setting, int]]:
    for auc, by_events in STUDIES.items():
        for events, studies in by_events.items():
            yield from ((Setting(each, events, auc), round(effort * studies)) for each in METHODS)
    for design in DESIGNS[1:]:
        yield Setting("logistic", 100, 0.85, design), round(effort * OF_EACH_DESIGN)


def findings(setting: Setting, trials: Iterator[Trial]) -> pd.DataFrame:
    """A row for each study and figure."""
    rows = [
        (seed, *found)
        for seed, trial in enumerate(trials)
        for found in (*promises(trial), *headlines(trial))
    ]
    frame = pd.DataFrame(rows, columns=["study", "table", "column", "figure"])
    frame = frame.astype({"figure": float}).groupby(["study", "table", "column"], sort=False).mean()
    return frame.reset_index().assign(**vars(setting))


def print_tables(found: pd.DataFrame, by: list[str]) -> None:
    """Each cell is a mean ± its standard error. The methods share a study, which counts once."""
    study = ["best_auc", "design", "events", "study"]
    keys = list(dict.fromkeys(["table", "column", *by, *study]))
    each = 100 * found.groupby(keys, sort=False)["figure"].mean()
    for name, table in each.groupby("table", sort=False):
        cells = table.groupby([*by, "column"], sort=False).agg(
            lambda figures: f"{figures.mean():.1f} ± {figures.sem():.1f}"
        )
        print(f"\n{name}\n{cells.unstack(sort=False).to_string(na_rep='–')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1, help="times the usual studies")
    parser.add_argument("--csv", help="write every study's figures to this file")
    args = parser.parse_args()
    found = pd.concat(
        findings(setting, (run_trial(setting, seed) for seed in range(studies)))
        for setting, studies in settings(args.effort)
    )
    if args.csv:
        found.to_csv(args.csv, index=False)
    for by in (["method"], []):
        print_tables(found, ["best_auc", "design", "events", *by])
    print(f"\n{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
