"""Figure 5 of O'Brien and Ishwaran (2019): whether importance tells signal from noise."""

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score

from imbforest_core import progress
from imbforest_core.data.rows import Rows
from imbforest_core.examples.simulations import NOISE_PREFIX, Draw, normal_noise, two_class_sim
from imbforest_core.experiments.agreement import FORESTS
from imbforest_core.experiments.design import Experiment, Figures, Measure, Reproduction, Setting
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.importance import variable_importance
from imbforest_core.models.settings import ModelSettings

EVENTS, OTHERS = 143, 857
NOISE_COLUMNS = 20
INTERCEPT = -5.0
"""TwoClassSim's default, at which the two classes are about equally common."""
ALL_COLUMNS = "all columns"


def thinned_two_class_sim(random: Generator) -> Draw:
    """1,000 rows at 6 non-events per event, with 20 signal and 20 noise columns."""
    X, y = two_class_sim(random, 4 * OTHERS, INTERCEPT)
    rows = np.sort(np.concatenate([np.flatnonzero(y)[:EVENTS], np.flatnonzero(~y)[:OTHERS]]))
    noise = normal_noise(NOISE_COLUMNS, len(rows), random)
    return Draw(X.iloc[rows].reset_index(drop=True).join(noise), y[rows])


def _trial(settings: ModelSettings) -> Figures:
    X, y = thinned_two_class_sim(np.random.default_rng(settings.seed))
    is_signal = ~X.columns.str.startswith(NOISE_PREFIX)
    figures: Figures = {}
    for index, method in enumerate(FORESTS):
        with progress.step(2 * index, 2 * len(FORESTS)):
            model = fit_method(method, settings, X, Rows(y)).estimator
        with progress.step(2 * index + 1, 2 * len(FORESTS)):
            importance = variable_importance(model, X, y)["importance"]
        figures |= {(column, method, "importance"): value for column, value in importance.items()}
        figures[ALL_COLUMNS, method, "signal_above_noise"] = roc_auc_score(is_signal, importance)
    return figures


def _findings(result: Reproduction) -> list[str]:
    ordered = result.grid("signal_above_noise").loc[ALL_COLUMNS]
    importance = result.grid("importance")
    is_noise = importance.index.str.startswith(NOISE_PREFIX)
    signal = 100 * importance[~is_noise].mean()
    noise = 100 * importance[is_noise].abs().max()
    return [
        f"In one run, a signal column ranks above a noise column {ordered['rfq']:.0%} of the time "
        f"with RFQ, {ordered['brf']:.0%} with BRF and {ordered['rf']:.0%} with RF.",
        f"The mean importance of a signal column is {signal['rfq']:.2f} points with RFQ, "
        f"{signal['brf']:.2f} with BRF and {signal['rf']:.2f} with RF. Each has a scale of its "
        "own, so a larger figure need not mean a better ranking.",
        f"No noise column averages more than {noise.max():.2f} points from 0 with any of them.",
    ]


IMPORTANCE = Experiment(
    title="Figure 5: variable importance",
    claim="RFQ's importance picks out the signal columns better than BRF's, and BRF's than RF's.",
    design=(
        "TwoClassSim with 20 signal and 20 noise columns, thinned to 143 events in 1,000 rows. "
        "Importance is measured on out-of-bag rows. The paper gives a figure and no numbers."
    ),
    measures={
        "importance": Measure(
            "Importance",
            "Points lost when the column is shuffled: of the G-mean of blocks of 20 trees for RFQ, "
            "of single trees' G-mean for BRF, and of single trees' accuracy for RF.",
            decimals=2,
        ),
        "signal_above_noise": Measure(
            "Signal above noise",
            "The share of pairs of a signal and a noise column that one run puts in that order.",
        ),
    },
    quick=Setting(repeats=30, trees=1000),
    full=Setting(repeats=1000, trees=5000, full=True),
    trials=lambda full: [_trial],
    findings=_findings,
)
