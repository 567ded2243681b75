"""The rows that time the app in Chromium. Each takes the earlier version and the working tree."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser

from benchmarks import app as using
from benchmarks.measuring import verdict
from benchmarks.speed.rows import Row, speed_up
from benchmarks.speed.versions import Version
from tests.browser.driver import App, chromium

FIRST_CHART = ".st-key-classes :is(img, svg)"
FIRST_METHOD = ".stPlotlyChart .point, .st-key-methods .dot"
ROUNDS = 3
SETTLING_IN_MS = 3000
"""The first page is read for this long, while the server loads its libraries."""


@contextmanager
def _visit(browser: Browser, version: Version) -> Iterator[tuple[App, psutil.Process]]:
    with using.running(**version.environment) as (url, process):
        app = using.visitor(browser, url)
        yield app, process
        app.page.close()


def _medians(
    measure: Callable[[Browser, Version], Sequence[float]], versions: Sequence[Version]
) -> list[tuple[float, float]]:
    """For each figure that `measure` gives, each version's median. The versions take turns."""
    with chromium() as browser:
        rounds = [[measure(browser, version) for version in versions] for _ in range(ROUNDS)]
    return [(before, now) for before, now in np.median(rounds, axis=0).T]


def launch(*versions: Version) -> Iterator[Row]:
    def seconds_to(browser: Browser, version: Version, path: str, selector: str) -> float:
        start = time.perf_counter()
        with _visit(browser, version) as (app, _):
            app.page.goto(f"{app.url}/{path}")
            using.shows(app, selector)
            return time.perf_counter() - start

    def first_and_second(browser: Browser, version: Version) -> tuple[float, float]:
        version.compile_bytecode()
        shutil.rmtree(version.environment["NUMBA_CACHE_DIR"], ignore_errors=True)
        first = seconds_to(browser, version, "threshold", using.COUNTS)
        return first, seconds_to(browser, version, "", FIRST_CHART)

    first, second = _medians(first_and_second, versions)
    yield speed_up("Launch to the first chart", *second, 1)
    yield speed_up("The very first launch, to the threshold curve", *first, 2)


def upload(*versions: Version) -> Iterator[Row]:
    path = using.write_card_sized(versions[0].folder)

    def measure(browser: Browser, version: Version) -> tuple[float, float, float]:
        version.warm_up()
        with _visit(browser, version) as (app, process):
            app.open().page.wait_for_timeout(SETTLING_IN_MS)
            with using.peak_megabytes(process) as readings:
                first = using.seconds_to_curve(app, path)
                rest = using.seconds_until(partial(using.shows, app, "text=measured on"))
        return first, first + rest, max(readings) / 1000

    first, final, gigabytes = _medians(measure, versions)
    yield speed_up("285,000 × 30, upload to the first curve", *first, 3)
    yield speed_up("The same, to the final curve", *final, 1.8)
    cells = (f"{size:.2f} GB" for size in gigabytes)
    work = "The server's peak memory meanwhile"
    yield Row(work, next(cells), next(cells), "0.8 GB", verdict(gigabytes[1] < 0.8))


def comparison(*versions: Version) -> Iterator[Row]:
    """Each version's own default methods, on the default sample."""

    def measure(browser: Browser, version: Version) -> tuple[float, float]:
        version.warm_up()
        with _visit(browser, version) as (app, _):
            app.open().page.wait_for_timeout(SETTLING_IN_MS)
            first = using.seconds_to_open(app, "Compare", FIRST_METHOD)
            return first, first + using.seconds_until(app.wait)

    first, whole = _medians(measure, versions)
    cells = f"{first[0]:.3g} s", f"{first[1]:.3g} s", f"{whole[0] / 5:.3g} s"
    yield Row("The default comparison's first result", *cells, verdict(first[1] <= whole[0] / 5))
    yield speed_up("All of it", *whole, 1.4)


def what_if(*versions: Version) -> Iterator[Row]:
    seconds = []
    with chromium() as browser:
        for version in versions:
            version.warm_up()
            with _visit(browser, version) as (app, _):
                seconds.append(median(using.settling(app.open("what-if"))))
    yield speed_up("What-if settling after q is released", seconds[0], seconds[1], 1.5)
