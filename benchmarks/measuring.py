"""Timing and printing, shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any, TypeVar

import numpy as np

from imbforest_core.metrics.thresholds import counts_at

Returned = TypeVar("Returned")
THREADS = 2
RUNS = 3
ENOUGH_SECONDS = 4
"""Work that has had this long is not repeated."""


def timed(work: Callable[[], Returned], runs: int = RUNS) -> tuple[float, Returned]:
    """The median seconds of up to `runs` calls, and the last result."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < ENOUGH_SECONDS:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def g_mean(y: np.ndarray, scores: np.ndarray, q: float) -> float:
    """In points, over the rows that have a score."""
    scored = np.isfinite(scores)
    return 100 * counts_at(y[scored], scores[scored], q).g_mean


def print_header(*names: str) -> None:
    print_row(names)
    print("|" + "---|" * len(names))


def print_row(cells: Iterable[Any]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
