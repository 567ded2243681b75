"""Tables 3, 4 and 5 of O'Brien and Ishwaran (2019): RFQ, BRF and RF among noise columns."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from imbforest_core import progress
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import Rows
from imbforest_core.examples.samples import load_sample
from imbforest_core.examples.simulations import SIMULATIONS
from imbforest_core.experiments import published
from imbforest_core.experiments.agreement import (
    FORESTS,
    PRINTED_RATES,
    RATES,
    agreement,
    rate_figures,
)
from imbforest_core.experiments.design import (
    DATA,
    Experiment,
    Figures,
    Measure,
    Setting,
    printed,
)
from imbforest_core.experiments.stress import add_noise, predict_thinned, rare_share, scenario_name
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.predictions import predict_events
from imbforest_core.validation.splits import Fold, FoldPlan, Splits

FOLDS = 10
PAPER_SETTING = Setting(repeats=250, trees=5000, full=True)


def _simulated_trial(key: str, settings: ModelSettings) -> Figures:
    simulation = SIMULATIONS[key]
    train, test = simulation.tables(np.random.default_rng(settings.seed), 2)
    with progress.stage(0.0, 0.95):
        predictions = predict_events(FORESTS, Fold(settings, train.X, Rows(train.y), test.X))
    with progress.stage(0.95, 1.0):
        rare = {(simulation.title, DATA, "rare_share"): rare_share(*train, settings.seed)}
    return rate_figures(simulation.title, test.y, predictions) | rare


def stressed_rates(
    dataset: Dataset, events: int | None, noise: int, settings: ModelSettings
) -> Figures:
    """Rates are smoothed in each fold and then averaged, which gives Table 4 its floor of 5.2."""
    validation = Splits(add_noise(dataset, noise, settings.seed), settings, FoldPlan(FOLDS))
    scenario = scenario_name(events, noise)
    (predictions,) = validation.run(partial(predict_thinned, events), scenario)
    folds = [
        rate_figures(scenario, validation.truth.y[test], prediction)
        for (_, test), prediction in zip(validation.splits[0], predictions, strict=True)
    ]
    return {key: float(np.mean([fold[key] for fold in folds])) for key in folds[0]}


def _sample_trial(sample: str, events: int | None, noise: int, settings: ModelSettings) -> Figures:
    return stressed_rates(load_sample(sample), events, noise, settings)


def _stressed_figures(rows: Mapping[tuple[int | None, int], Sequence[float]]) -> Figures:
    named = {scenario_name(*scenario): values for scenario, values in rows.items()}
    return printed(named, FORESTS, PRINTED_RATES)


def _by_title(rows: Mapping[str, Sequence[float]]) -> dict[str, Sequence[float]]:
    return {SIMULATIONS[key].title: values for key, values in rows.items()}


_RARE = Measure(
    "Rare events",
    "The share of training events with 4 or 5 non-events among their 5 nearest neighbours.",
)
_STRESS_CLAIM = (
    "RFQ keeps finding events as noise columns are added and events are removed, while BRF and "
    "RF give way."
)

TABLE_3 = Experiment(
    title="Table 3: six simulations",
    claim="Among 500 noise columns, RFQ has a higher G-mean than BRF and RF in all six.",
    design="Each repeat draws 1,250 rows to train on and 1,250 new rows to measure on.",
    measures=RATES | {"rare_share": _RARE},
    quick=Setting(repeats=5, trees=2000),
    full=PAPER_SETTING,
    trials=lambda full: [partial(_simulated_trial, key) for key in published.TABLE_3],
    findings=agreement,
    published=printed(_by_title(published.TABLE_3), FORESTS, PRINTED_RATES)
    | printed(
        _by_title({key: [share] for key, share in published.TABLE_2_RARE.items()}),
        [DATA],
        ["rare_share"],
    ),
)

TABLE_4 = Experiment(
    title="Table 4: cognitive impairment",
    claim=_STRESS_CLAIM,
    design=(
        "The Alzheimer's sample (333 rows, 91 events), measured on the held-out rows of 10-fold "
        "cross-validation. Events are thinned in the training folds only, in nested subsamples. "
        "Each repeat draws new folds, noise and subsamples from the same 333 rows."
    ),
    measures=RATES,
    quick=Setting(repeats=2, trees=500),
    full=PAPER_SETTING,
    trials=lambda full: [partial(_sample_trial, "alzheimer", *row) for row in published.TABLE_4],
    findings=agreement,
    published=_stressed_figures(published.TABLE_4),
)

TABLE_5 = Experiment(
    title="Table 5: customer churn",
    claim=_STRESS_CLAIM,
    design=(
        "The churn sample (3,333 rows, 483 events), measured on its test file of 1,667 rows. "
        "Training events are thinned in nested subsamples. Each repeat draws new noise and "
        "subsamples; the paper reports a single run."
    ),
    measures=RATES,
    quick=Setting(repeats=2, trees=500),
    full=Setting(repeats=1, trees=5000, full=True),
    trials=lambda full: [partial(_sample_trial, "churn", *row) for row in published.TABLE_5],
    findings=agreement,
    published=_stressed_figures(published.TABLE_5),
)
