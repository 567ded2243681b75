"""Figure 8 of O'Brien and Ishwaran (2019): RFQ's CPU time over BRF's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from time import process_time
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed

from imbforest_core.examples.simulations import friedman, with_noise
from imbforest_core.experiments import published
from imbforest_core.experiments.design import (
    Experiment,
    Figures,
    Measure,
    Reproduction,
    Setting,
    Trial,
)
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings

Returned = TypeVar("Returned")

SIGNAL_COLUMNS = 5
_QUICK_SIZES = ((1000, 10_000, 50_000), (10, 100))
_FULL_SIZES = ((1000, 5000, 10_000, 25_000, 50_000), (10, 50, 100))


def _scenario(rows: int, columns: int) -> str:
    return f"{rows:,} rows, {columns} columns"


def cpu_figures(rows: int, columns: int, settings: ModelSettings) -> Figures:
    """The CPU time that this process spends on each fit, summed over its threads."""
    random = np.random.default_rng(settings.seed)
    ((X, y),) = with_noise([friedman(1, random, rows)], columns - SIGNAL_COLUMNS, random)
    seconds = {}
    for method in ("rfq", "rfq-sub", "brf"):
        # A first fit also pays for imports and for loading the kernels.
        METHODS[method].build(replace(settings, trees=1)).fit(X[:2], [True, False])
        model = METHODS[method].build(settings)
        started = process_time()
        model.fit(X, y)
        seconds[method] = process_time() - started
    scenario = _scenario(rows, columns)
    # A coarse clock can read 0 for a small fit.
    brf = seconds["brf"] or np.nan
    return {
        **{(scenario, key, "times_brf"): seconds[key] / brf for key in ("rfq", "rfq-sub")},
        **{(scenario, key, "cpu_seconds"): value for key, value in seconds.items()},
    }


def in_own_process(work: Callable[..., Returned], *arguments: object) -> Returned:
    """The dashboard's own CPU clock would count the work of its other visitors too."""
    # With n_jobs=1, joblib would stay in this process.
    return Parallel(2, backend="loky")([delayed(work)(*arguments)])[0]


def _trials(full: bool) -> list[Trial]:
    rows, columns = _FULL_SIZES if full else _QUICK_SIZES
    return [
        partial(in_own_process, cpu_figures, count, width)
        for width, count in product(columns, rows)
    ]


def _findings(result: Reproduction) -> list[str]:
    ((size, there),) = published.FIGURE_8.items()
    times = result.grid("times_brf")
    largest = times.loc[_scenario(*size)]
    return [
        f"At {_scenario(*size)}, RFQ takes {largest['rfq']:.1f} times the CPU time of BRF; the "
        f"paper reports {there:g}.",
        f"Over all sizes the ratio runs from {times['rfq'].min():.1f} to {times['rfq'].max():.1f}.",
        f"Drawing 10 non-events per event brings it to {largest['rfq-sub']:.1f} at the largest.",
    ]


TIMING = Experiment(
    title="Figure 8: computing time",
    claim="BRF is quicker than RFQ, but the ratio levels off as the table grows.",
    design=(
        "Friedman 1 with 2% events, filled up with noise columns. Each time is the CPU time of one "
        "fit, out-of-bag scores included. The paper times another engine, and does not list its "
        "sizes, trees or repeats."
    ),
    measures={
        "times_brf": Measure("Times BRF", "CPU time as a multiple of BRF's.", scale=1),
        "cpu_seconds": Measure("CPU seconds", "Summed over all cores.", scale=1, decimals=2),
    },
    quick=Setting(repeats=3, trees=200),
    full=Setting(repeats=10, trees=1000, full=True),
    trials=_trials,
    findings=_findings,
    published={
        (_scenario(*size), "rfq", "times_brf"): times for size, times in published.FIGURE_8.items()
    },
    on_one_machine=True,
)
