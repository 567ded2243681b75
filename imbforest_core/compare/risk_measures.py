"""How good held-out risks are as risks: Brier skill and net benefit, with their draws."""

import numpy as np
from numpy.typing import NDArray

from imbforest_core.metrics.bootstrap import Bootstrap, Measures
from imbforest_core.metrics.measures import RANKS_TURN, next_patients
from imbforest_core.metrics.recalibration import Floats

_STEPS = 400
"""Of the square root of the risk. A resample counts each row at the mean of its step and class."""


def risk_measures(
    bootstrap: Bootstrap, y: NDArray[np.bool_], risks: Floats, thresholds: Floats
) -> Measures:
    """Brier skill against the rows' own prevalence, and the mean net benefit over `thresholds`."""
    cells = 2 * np.ceil(np.sqrt(risks) * _STEPS).astype(int) + y
    # Four cells more hold the next patient: a non-event and an event at a risk of 0, and of 1.
    extra = 2 * (_STEPS + 1)
    every_cell = np.append(cells, extra + np.arange(4))
    is_event = np.append(y, [False, True, False, True])
    every_risk = np.append(risks, [0, 0, 1, 1])

    passed = np.searchsorted(thresholds, every_risk, "right")
    prices = np.append(0, np.cumsum(thresholds / (1 - thresholds)))
    benefits = np.where(is_event, passed, -prices[passed]) / len(thresholds)
    weights = np.append(bootstrap.rows.each_weight, np.ones(4))
    sizes = np.bincount(every_cell, weights)
    sizes[sizes == 0] = 1
    loss, benefit = (
        np.bincount(every_cell, weights * values) / sizes
        for values in ((every_risk - is_event) ** 2, benefits)
    )

    def from_counts(counts: Floats) -> Measures:
        rows = counts.sum(axis=0)
        prevalence = counts[1::2].sum(axis=0) / rows
        baseline = np.where(prevalence % 1 > 0, prevalence * (1 - prevalence), np.nan)
        return {
            "brier_skill": 1 - loss @ counts / rows / baseline,
            "net_benefit": benefit @ counts / rows,
        }

    unseen = next_patients(
        bootstrap, y, risks, (extra + 3, extra + 1), (extra, extra + 2), turns=RANKS_TURN
    )
    return bootstrap.measure(cells, extra + 4, from_counts, unseen)
