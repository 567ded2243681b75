"""Bias and coverage when follow-up is incomplete: `python -m benchmarks.follow_up`.

Each study is a table of four predictors, a status and a time, with a true five-year risk of about
13%. ImbForest gets that table, the horizon and any competing status or weight column, and nothing
else. The truth is what the study's final model and threshold do in a large population whose risks
are known, so the intervals are also charged for the gap between held-out fits and the final one.
"""

import argparse
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from imbforest_core import StudyData
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate
from imbforest_core.metrics.intervals import share_of_events
from imbforest_core.metrics.measures import ranking_measures
from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.models.settings import ModelSettings
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study

Floats = NDArray[np.float64]

HORIZON = 5.0
POPULATION = 40_000
SAMPLED = 0.25
"""In a survey, the share that is sampled of those whose marker is low."""


@dataclass(frozen=True)
class Design:
    lost: float
    competing: float = 0.0
    """The yearly hazard of a competing event."""
    dependence: float = 0.0
    """The log hazard ratio of loss for each standard deviation of age."""
    is_survey: bool = False


DESIGNS = {
    "Nobody lost": Design(0),
    "30% lost": Design(0.3),
    "60% lost": Design(0.6),
    "30% lost, competing events": Design(0.3, competing=0.05),
    "30% lost, more of the old": Design(0.3, dependence=0.7),
    "60% lost, more of the old": Design(0.6, dependence=0.4),
    "30% lost, sampling weights": Design(0.3, is_survey=True),
}


def patients(count: int, random: np.random.Generator) -> pd.DataFrame:
    X = pd.DataFrame(random.normal(size=(count, 3)), columns=["age", "marker", "noise"])
    return X.assign(smokes=(random.random(count) < 0.3).astype(float))


def hazards(X: pd.DataFrame, design: Design) -> tuple[Floats, Floats, Floats]:
    """Of the event and of a competing one, and the relative hazard of loss."""
    event = 0.0153 * np.exp(0.8 * X["age"] + 0.6 * X["marker"] + 0.7 * X["smokes"]).to_numpy()
    age = X["age"].to_numpy()
    return event, design.competing * np.exp(0.3 * age), np.exp(design.dependence * age)


def chance_first(own: Floats, others: Floats) -> Floats:
    """That what has the hazard `own` comes first, and by the horizon."""
    return own / (own + others) * -np.expm1(-(own + others) * HORIZON)


@cache
def population(design: Design) -> tuple[pd.DataFrame, Floats, float]:
    """Its predictors and true risks, and the base hazard that loses the design's share."""
    X = patients(POPULATION, np.random.default_rng(0))
    event, competing, loss = hazards(X, design)
    rate = brentq(lambda r: chance_first(r * loss, event + competing).mean() - design.lost, 0, 9)
    return X, chance_first(event, competing), rate


def cohort(design: Design, rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Drawn from the very population that gives the truth, by other luck."""
    X, _, rate = population(design)
    chances = np.where(design.is_survey & (X["marker"] < 0), SAMPLED, 1.0)
    drawn = random.choice(len(X), rows, p=chances / chances.sum())
    # Fresh noise, so that a patient who is drawn twice is not taken for a copied row.
    X = X.iloc[drawn].reset_index(drop=True).assign(noise=random.normal(size=rows))
    event, competing, loss = hazards(X, design)
    with np.errstate(divide="ignore"):
        times = random.exponential(size=(3, rows)) / [event, competing, rate * loss]
    times = np.vstack([times, np.full(rows, 1.5 * HORIZON)])
    status = np.array(["died", "transplant", "alive", "alive"])[times.argmin(axis=0)]
    table = X.assign(years=times.min(axis=0), status=status)
    return table.assign(weight=1 / chances[drawn]) if design.is_survey else table


def one_study(design: Design, method: str, rows: int, seed: int) -> dict[str, float]:
    table = cohort(design, rows, np.random.default_rng([seed, 1]))
    options: dict = {"competing": "transplant"} if design.competing else {}
    options |= {"weight": "weight", "weight_kind": "sampling"} if design.is_survey else {}
    with warnings.catch_warnings(action="ignore"):
        data = StudyData(table, "status", event="died", time="years", horizon=HORIZON, **options)
    dataset = data._dataset
    study = Study(dataset, Analysis.of(dataset, method=method, settings=ModelSettings(200)))
    scenario, held_out = study.scenario, study.held_out

    X, risks, _ = population(design)
    scores = study.fitted.scores(X[list(dataset.X)])
    # Each patient of the population is an event and a non-event, by the chance of each.
    both = np.repeat([True, False], len(X)), np.tile(scores, 2)
    ranked = RankedScores.of(*both, weights=np.append(risks, 1 - risks))
    true = ranked.counts_at(scenario.q)
    auc = ranking_measures(Bootstrap(held_out.per_row, seed), held_out.y, held_out.scores)["auc"]
    checks = {
        "risk": (share_of_events(held_out.per_row), risks.mean()),
        "sensitivity": (scenario.accuracy.sensitivity, true.tpr),
        "specificity": (scenario.accuracy.specificity, true.tnr),
        "PPV": (scenario.accuracy.ppv, true.ppv),
        "AUC": (Estimate.from_draws(auc), ranked.auc),
    }
    errors = {name: found.value - truth for name, (found, truth) in checks.items()}
    return {
        "Mean risk, relative error": scenario.recalibration.risk(scores).mean() / risks.mean() - 1,
        "The same, dropping the lost": dataset.events / dataset.rows / risks.mean() - 1,
        **{f"Error in {name}": errors[name] for name in ("sensitivity", "PPV")},
        **{f"Covers {name}": not found.excludes(truth) for name, (found, truth) in checks.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500, help="for each design")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--method", default="logistic")
    args = parser.parse_args()
    for place, (name, design) in enumerate(DESIGNS.items()):
        studies = (one_study(design, args.method, args.rows, seed) for seed in range(args.studies))
        means = 100 * pd.DataFrame(studies).mean()
        if not place:
            print("| In percent |", " | ".join(means.index), "|\n|---|" + "--:|" * len(means))
        print(f"| {name} |", " | ".join(f"{mean:.1f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    main()
