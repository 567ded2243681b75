"""The rows that time reading, checking and typing a table, in the working tree alone."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil
import pyarrow.csv

from benchmarks import app as using
from benchmarks.measuring import verdict
from benchmarks.speed.rows import Row, in_turns
from benchmarks.speed.versions import Version
from benchmarks.tables import friedman
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.reading.read import read_path
from imbforest_core.taxonomy.event_types import type_dataset

_EVENTS = 490 / 285_000


def reading(earlier: Version, today: Version) -> Iterator[Row]:
    path = using.write_card_sized(today.folder)
    bare, before, now = in_turns(
        partial(using.seconds_until, partial(pyarrow.csv.read_csv, path)),
        *(partial(version.read, path) for version in (earlier, today)),
    )
    cells = (f"{seconds:.3g} s, {seconds / bare:.1f}×" for seconds in (before, now))
    work = f"285,000 × 30: `read_table`, beside a bare pyarrow ({bare:.2g} s)"
    yield Row(work, next(cells), next(cells), "3× the time", verdict(now <= 3 * bare))


def _costs(small: Path, path: Path) -> dict[str, tuple[float, float]]:
    """Each stage's seconds, and the megabytes that it adds at its peak."""
    costs = {}

    def measured(stage: str, work: Callable[[], Any]) -> Any:
        with using.peak_megabytes(psutil.Process()) as readings:
            start, result = time.perf_counter(), work()
            seconds = time.perf_counter() - start
        costs[stage] = seconds, max(readings) - readings[0]
        return result

    def typed(file: Path) -> Any:
        return (table := read_path(file)).columns and table

    for file in (small, path):  # The first loads the libraries.
        table = measured("reading", partial(typed, file))
        dataset = measured("checks", partial(build_dataset, table, Choices("event")))
        measured("taxonomy", partial(type_dataset, dataset))
    return costs


def growth(_earlier: Version, today: Version) -> Iterator[Row]:
    """Ten times 285,000 × 30 is past the limits, so these start from a tenth of it."""

    def written(rows: int, columns: int, share: float = _EVENTS) -> Path:
        table, path = friedman(rows, columns, 0, share), today.folder / f"{rows}x{columns}.csv"
        table.X.assign(event=table.y.astype(int)).to_csv(path, index=False, float_format="%.15g")
        return path

    costs, small = {}, written(300, 5, 0.1)
    for shape in ((28_500, 30), (285_000, 30), (28_500, 300)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            costs[shape] = fresh.submit(_costs, small, written(*shape)).result()
    base, *larger = costs.values()
    for way, found in zip(("rows", "columns"), larger, strict=True):
        for stage, (seconds, megabytes) in found.items():
            times, memory = seconds / base[stage][0], megabytes / max(base[stage][1], 1)
            now = f"{seconds:.2g} s, {times:.1f}×; {megabytes:.0f} MB, {memory:.1f}×"
            is_met = max(times, memory) <= 12
            yield Row(
                f"Ten times the {way} of 28,500 × 30: {stage}", "", now, "12×", verdict(is_met)
            )
