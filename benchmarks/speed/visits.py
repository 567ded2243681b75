"""The rows that time the app in Chromium. Each takes the earlier version and the working tree."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

import psutil
from playwright.sync_api import Browser

from benchmarks import app as using
from benchmarks.measuring import verdict
from benchmarks.speed.rows import Row, in_turns, speed_up
from benchmarks.speed.versions import Version
from tests.browser.driver import App, chromium

FIRST_CHART = ".st-key-classes :is(img, svg)"
FIRST_METHOD = ".stPlotlyChart .point, .st-key-methods .dot"
SETTLING_IN_MS = 3000
"""The first page is read for this long, while the server loads its libraries."""


@contextmanager
def _visit(browser: Browser, version: Version) -> Iterator[tuple[App, psutil.Process]]:
    with using.running(**version.environment) as (url, process):
        app = using.visitor(browser, url)
        yield app, process
        app.page.close()


def launch(*versions: Version) -> Iterator[Row]:
    def seconds_to(browser: Browser, version: Version, path: str, selector: str) -> float:
        start = time.perf_counter()
        with _visit(browser, version) as (app, _):
            app.page.goto(f"{app.url}/{path}")
            using.shows(app, selector)
            return time.perf_counter() - start

    with chromium() as browser:
        first = []
        for version in versions:
            version.compile_bytecode()
            shutil.rmtree(version.environment["NUMBA_CACHE_DIR"], ignore_errors=True)
            first.append(seconds_to(browser, version, "threshold", using.COUNTS))
            version.warm_up()
        sides = (partial(seconds_to, browser, version, "", FIRST_CHART) for version in versions)
        before, now = in_turns(*sides, enough=15)
    yield speed_up("Launch to the first chart", before, now, 1)
    yield speed_up("The very first launch, to the threshold curve", first[0], first[1], 2)


def upload(*versions: Version) -> Iterator[Row]:
    first, final, gigabytes = [], [], []
    path = using.write_card_sized(versions[0].folder)
    with chromium() as browser:
        for version in versions:
            version.warm_up()
            with _visit(browser, version) as (app, process):
                app.open().page.wait_for_timeout(SETTLING_IN_MS)
                with using.peak_megabytes(process) as readings:
                    first.append(using.seconds_to_curve(app, path))
                    rest = using.seconds_until(partial(using.shows, app, "text=measured on"))
            final.append(first[-1] + rest)
            gigabytes.append(max(readings) / 1000)
    yield speed_up("285,000 × 30, upload to the first curve", first[0], first[1], 3)
    yield speed_up("The same, to the final curve", final[0], final[1], 1.8)
    cells = (f"{size:.2f} GB" for size in gigabytes)
    work = "The server's peak memory meanwhile"
    yield Row(work, next(cells), next(cells), "0.8 GB", verdict(gigabytes[1] < 0.8))


def comparison(*versions: Version) -> Iterator[Row]:
    """Each version's own default methods, on the default sample."""
    first, whole = [], []
    with chromium() as browser:
        for version in versions:
            version.warm_up()
            with _visit(browser, version) as (app, _):
                app.open().page.wait_for_timeout(SETTLING_IN_MS)
                first.append(using.seconds_to_open(app, "Compare", FIRST_METHOD))
                whole.append(first[-1] + using.seconds_until(app.wait))
    cells = f"{first[0]:.3g} s", f"{first[1]:.3g} s", f"{whole[0] / 5:.3g} s"
    yield Row("The default comparison's first result", *cells, verdict(first[1] <= whole[0] / 5))
    yield speed_up("All of it", whole[0], whole[1], 1.4)


def what_if(*versions: Version) -> Iterator[Row]:
    seconds = []
    with chromium() as browser:
        for version in versions:
            version.warm_up()
            with _visit(browser, version) as (app, _):
                seconds.append(median(using.settling(app.open("what-if"))))
    yield speed_up("What-if settling after q is released", seconds[0], seconds[1], 1.5)
