"""Sections 3 and 4 of Safi and Gul (2024): ETE against its rivals, on rows none has seen."""

from functools import partial

import numpy as np
from sklearn.model_selection import train_test_split

from imbforest_core.data.rows import Rows
from imbforest_core.examples.samples import SAMPLES, load_sample
from imbforest_core.examples.simulations import Draw, mixed_logistic
from imbforest_core.experiments.agreement import G_MEAN, TPR
from imbforest_core.experiments.design import (
    Experiment,
    Figures,
    Measure,
    Reproduction,
    Setting,
    Trial,
)
from imbforest_core.metrics.thresholds import counts_at
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.predictions import predict_events
from imbforest_core.validation.splits import Fold

ETES = ["ete", "ete-ss"]
RIVALS = ["ote", "smote", "over", "under", "knn", "svm", "tree", "neural"]
FULL_SAMPLES = tuple(key for key, sample in SAMPLES.items() if sample.time is None)
QUICK_SAMPLES = ("hypothyroid", "abalone", "yeast")
QUICK_ROWS, FULL_ROWS = 2000, 10_000
CLAIMED_ERROR = 0.0005
"""The top of the range of error rates that the paper's text gives for ETE."""


def _split_figures(name: str, table: Draw, percent: int, settings: ModelSettings) -> Figures:
    X_train, X_test, y_train, y_test = train_test_split(
        *table, train_size=percent / 100, stratify=table.y, random_state=settings.seed
    )
    predictions = predict_events(
        [*ETES, *RIVALS, "rfq"], Fold(settings, X_train, Rows(y_train), X_test)
    )
    figures: Figures = {}
    for method, prediction in predictions.items():
        counts = counts_at(y_test, prediction.scores, prediction.threshold)
        values = {"error_rate": counts.error_rate, "precision": counts.ppv}
        for measure, value in (values | {"g_mean": counts.g_mean, "tpr": counts.tpr}).items():
            figures[f"{name}, {percent}/{100 - percent}", method, measure] = value
    return figures


def _simulated_trial(prevalence: float, rows: int, settings: ModelSettings) -> Figures:
    table = mixed_logistic(prevalence, np.random.default_rng(settings.seed), rows)
    return _split_figures(f"simulated {prevalence:.0%}", table, 70, settings)


def _sample_trial(key: str, percent: int, settings: ModelSettings) -> Figures:
    sample = load_sample(key)
    return _split_figures(key, Draw(sample.X, sample.y), percent, settings)


def _trials(full: bool) -> list[Trial]:
    rows, samples = (FULL_ROWS, FULL_SAMPLES) if full else (QUICK_ROWS, QUICK_SAMPLES)
    return [
        *(partial(_simulated_trial, prevalence, rows) for prevalence in (0.15, 0.5)),
        *(partial(_sample_trial, key, percent) for percent in (70, 90) for key in samples),
    ]


def _findings(result: Reproduction) -> list[str]:
    errors, g_means = result.grid("error_rate"), result.grid("g_mean")
    best = errors[ETES].min(axis=1)
    lowest = (best < errors[RIVALS].min(axis=1)).sum()
    behind = (g_means[ETES].max(axis=1) < g_means["rfq"]).sum()
    return [
        f"One of the two ETEs has a lower error rate than all {len(RIVALS)} rivals in {lowest} of "
        f"{len(errors)} scenarios.",
        f"The better ETE's error rate runs from {best.min():.1%} to {best.max():.1%}; the paper "
        f"reports at most {CLAIMED_ERROR:.2%} on its own tables.",
        f"By G-mean, both ETEs are behind RFQ in {behind} of {len(errors)} scenarios.",
    ]


ETE = Experiment(
    title="The ETE paper: error and precision",
    claim=(
        "On imbalanced tables ETE has the lowest error rate (0 to 0.05%) and the highest precision "
        "(93 to 100%); on a balanced one it has no advantage."
    ),
    design=(
        "The paper's two simulations, with coefficients of our own, and the shipped samples in "
        "place of its 20 tables. Each repeat makes a stratified 70/30 or 90/10 split, balances the "
        "training part only, and measures on the rest. RFQ is added for reference. The quick "
        f"setting takes {len(QUICK_SAMPLES)} samples, and {QUICK_ROWS:,} simulated rows for "
        f"{FULL_ROWS:,}."
    ),
    measures={
        "error_rate": Measure(
            "Error rate",
            "The share of rows called wrong. Flagging nothing scores the prevalence.",
        ),
        "precision": Measure(
            "Precision",
            "The share of flagged rows that are events, over the repeats that flagged any.",
        ),
        "g_mean": G_MEAN,
        "tpr": TPR,
    },
    quick=Setting(repeats=2, trees=200),
    full=Setting(repeats=100, trees=1500, full=True),
    trials=_trials,
    findings=_findings,
)
