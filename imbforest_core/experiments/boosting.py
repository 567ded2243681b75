"""Figures 6 and 7 of O'Brien and Ishwaran (2019): RFQ and RFQvsel against boosting."""

from dataclasses import replace
from functools import partial

import numpy as np

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.examples.simulations import friedman, with_noise
from imbforest_core.experiments.agreement import G_MEAN, TNR, TPR
from imbforest_core.experiments.design import Experiment, Figures, Measure, Reproduction, Setting
from imbforest_core.metrics.thresholds import counts_at
from imbforest_core.models.methods import RIVAL_TREES
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.predictions import predict_events
from imbforest_core.validation.splits import Fold

FORESTS = ["rfq", "rfq-vsel"]
BOOSTERS = ["boost-spline", "boost", "boost-huber"]


def _trial(number: int, noise: int, settings: ModelSettings) -> Figures:
    random = np.random.default_rng(settings.seed)
    train, test = with_noise([friedman(number, random) for _ in range(2)], noise, random)
    steps = replace(settings, trees=min(settings.trees or RIVAL_TREES, RIVAL_TREES))
    with progress.stage(0.0, 0.3):
        predictions = predict_events(FORESTS, Fold(settings, train.X, Rows(train.y), test.X))
    with progress.stage(0.3, 1.0):
        predictions |= predict_events(BOOSTERS, Fold(steps, train.X, Rows(train.y), test.X))
    figures: Figures = {}
    for method, prediction in predictions.items():
        own = counts_at(test.y, prediction.scores, prediction.threshold)
        moved = counts_at(test.y, prediction.scores, prediction.prevalence)
        values = {"g_mean": own.g_mean, "tpr": own.tpr, "tnr": own.tnr}
        for measure, value in (values | {"g_mean_at_prevalence": moved.g_mean}).items():
            figures[f"Friedman {number}, {noise} noise", method, measure] = value
    return figures


def _findings(result: Reproduction) -> list[str]:
    own, moved = result.grid("g_mean"), result.grid("g_mean_at_prevalence")
    wins, moved_wins = ((grid["rfq"] > grid[BOOSTERS].max(axis=1)).sum() for grid in (own, moved))
    gain = 100 * (own["rfq-vsel"] - own["rfq"])
    return [
        f"RFQ has a higher G-mean than every boosted method in {wins} of {len(own)} scenarios.",
        f"When boosting flags at the prevalence too, and not at 0.5, RFQ is ahead in {moved_wins}.",
        f"RFQvsel is ahead of RFQ in {(gain > 0).sum()} of {len(gain)}; the difference runs from "
        f"{gain.min():+.1f} points ({gain.idxmin()}) to {gain.max():+.1f} ({gain.idxmax()}).",
    ]


BOOSTING = Experiment(
    title="Figures 6 and 7: against boosting",
    claim="RFQ is far ahead of boosting, and RFQvsel holds up better still among many columns.",
    design=(
        "Friedman's three problems with 25 and with 250 noise columns: 1,250 rows to train on, "
        "1,250 new rows to measure on, 25 events in each. Boosting takes as many steps as there "
        "are trees, up to the paper's 1,000. The paper gives figures and no numbers."
    ),
    measures={
        "g_mean": G_MEAN,
        "g_mean_at_prevalence": Measure(
            "G-mean at π̂", "The G-mean when every method flags at the training prevalence."
        ),
        "tpr": TPR,
        "tnr": TNR,
    },
    quick=Setting(repeats=2, trees=200),
    full=Setting(repeats=250, trees=5000, full=True),
    trials=lambda full: [
        partial(_trial, number, noise) for noise in (25, 250) for number in (1, 2, 3)
    ],
    findings=_findings,
)
