"""The app as a visitor meets it, in Chromium: dragging, a big upload, a class, memory."""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Browser, expect

from benchmarks.measuring import print_header, print_row, verdict
from benchmarks.tables import card_sized
from imbforest_core.examples.samples import SAMPLES
from tests.browser.driver import PATIENCE_MS, App, chromium, find_chromium, serve

COUNTS = ".counts td [data-show]"
STUDENTS = 30
# Moves q once a frame for two seconds, and counts the frames in which the counts were redrawn.
DRAG = """async ([track, selector]) => {
    const root = track.getRootNode(), box = track.getBoundingClientRect();
    const read = () => [...root.querySelectorAll(selector)].map(cell => cell.textContent).join();
    const began = performance.now();
    let updates = 0, shown = read();
    for (let frame = 0; performance.now() - began < 2000; frame++) {
        const clientX = box.x + box.width * (0.4 + 0.4 * (frame % 12) / 12);
        const move = new PointerEvent("pointermove", {clientX, pointerId: 1, bubbles: true});
        track.dispatchEvent(move);
        await new Promise(requestAnimationFrame);
        updates += read() !== shown;
        shown = read();
    }
    return updates / ((performance.now() - began) / 1000);
}"""
# Seconds from an event until the last change to the page, once it has been still for a while.
SETTLE = """event => { window.settled = new Promise(done => addEventListener(event, () => {
    const released = performance.now();
    let last = released;
    const watcher = new MutationObserver(() => last = performance.now());
    watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
    const timer = setInterval(() => {
        const state = document.querySelector('[data-testid="stApp"]').dataset.testScriptState;
        if (state !== "notRunning" || performance.now() - last < 1000) return;
        clearInterval(timer);
        watcher.disconnect();
        done((last - released) / 1000);
    }, 100);
}, {once: true, capture: true})); }"""


def report(work: str, value: float, unit: str, most: float | None = None) -> None:
    target = ["", ""] if most is None else [f"{most:g} {unit}", verdict(value <= most)]
    print_row([work, f"{value:.3g} {unit}", *target])


def seconds_until(ready: Callable[[], Any]) -> float:
    start = time.perf_counter()
    ready()
    return time.perf_counter() - start


def shows(app: App, selector: str) -> None:
    """Wait for an element, looking more often than Playwright's own waits do."""
    deadline = time.monotonic() + 2 * PATIENCE_MS / 1000
    while not app.page.locator(selector).first.is_visible():
        assert time.monotonic() < deadline, f"{selector} never showed"
        time.sleep(0.02)


def visitor(browser: Browser, url: str) -> App:
    return App(browser.new_page(viewport={"width": 1280, "height": 720}), url)


@contextmanager
def running(**environment: str) -> Iterator[tuple[str, psutil.Process]]:
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder), **environment) as server:
        yield server.url, psutil.Process(server.pid)


def megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 1e6)


def settling(app: App) -> list[float]:
    """Seconds from each of five releases of q until the page is still."""
    page, box = app.page, app.page.get_by_role("slider").first.bounding_box()
    settles = []
    for share in (0.5, 0.6, 0.7, 0.55, 0.65):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + 12)
        page.mouse.down()
        page.evaluate(SETTLE, "pointerup")
        page.mouse.up()
        settles.append(page.evaluate("window.settled"))
    return settles


def drag(app: App, name: str) -> None:
    page, track = app.page, app.page.get_by_role("slider").first
    settles = settling(app)
    page.mouse.down()
    rate = page.evaluate(DRAG, [track.element_handle(), "[data-show]"])
    page.mouse.up()
    print_row([f"Dragging q, {name}", f"{rate:.0f} a second", "30", verdict(rate >= 30)])
    report(f"Settling after release, {name}", median(settles), "s", 0.4)


def default_sample(browser: Browser) -> None:
    with running() as (url, _):
        app = visitor(browser, url)
        drag(app.open("threshold"), "Threshold")
        drag(app.wait().go("What-if"), "What-if")
        app.page.close()


@contextmanager
def peak_megabytes(process: psutil.Process) -> Iterator[list[float]]:
    readings, done = [megabytes(process)], threading.Event()

    def read() -> None:
        while not done.wait(0.02):
            readings.append(megabytes(process))

    threading.Thread(target=read, daemon=True).start()
    try:
        yield readings
    finally:
        done.set()


def write_card_sized(folder: Path) -> Path:
    table, path = card_sized(), folder / "cards.csv"
    table.X.assign(fraud=table.y.astype(int)).to_csv(path, index=False, float_format="%.15g")
    return path


def seconds_to_curve(app: App, path: Path) -> float:
    """From choosing the card-sized file on Data to its counts on Threshold."""

    def upload() -> None:
        app.main.locator("input[type=file]").first.set_input_files(path)
        shows(app, "[data-testid=stSidebar] >> text=of 285,000 rows")

    return seconds_until(upload) + seconds_to_open(app, "Threshold", COUNTS)


def seconds_to_open(app: App, title: str, selector: str) -> float:
    link = app.sidebar.get_by_role("link", name=title)
    return seconds_until(link.click) + seconds_until(lambda: shows(app, selector))


def big_table(browser: Browser) -> None:
    with running() as (url, process), tempfile.TemporaryDirectory() as folder:
        app = visitor(browser, url).open()
        seconds_to_curve(app, write_card_sized(Path(folder)))
        drag(app.wait(), "Threshold, 285,000 rows")
        seconds = seconds_to_open(app.wait(), "Taxonomy", "text=The events (1) are")
        report("285,000 x 30: taxonomy", seconds, "s", 10)
        drag(app.wait().go("What-if"), "What-if, 285,000 rows")

        app.wait().sidebar.get_by_role("link", name="Compare").click()
        cancel = app.main.get_by_role("button", name="Cancel").first
        expect(cancel.or_(app.main.get_by_role("button", name="Compare")).first).to_be_visible()
        if not cancel.is_visible():
            app.main.get_by_role("button", name="Compare").first.click()
        other = visitor(browser, url)
        other.page.goto(f"{url}/threshold?data=hypothyroid")
        seconds = seconds_until(lambda: shows(other, COUNTS))
        report("Another visitor's curve during that table's comparison", seconds, "s")
        cancel.click()
        report("Cancel", seconds_until(lambda: shows(app, "text=Start again")), "s", 1)
        time.sleep(1)
        report("The server's load a second later", process.cpu_percent(1), "%")
        app.page.close()
        other.page.close()


def classroom(browser: Browser) -> None:
    """The browsers share the server's cores, and take most of the time."""
    with running() as (url, process):
        keys = list(SAMPLES)
        students = [visitor(browser, url) for _ in range(STUDENTS)]
        visitor(browser, url).open().page.close()
        start, busy = time.perf_counter(), sum(process.cpu_times()[:2])
        for number, student in enumerate(students):
            address = f"{url}/threshold?data={keys[number % len(keys)]}"
            student.page.goto(address, wait_until="commit")
        for student in students:
            shows(student, COUNTS)
        report(f"{STUDENTS} visitors at once, all served", time.perf_counter() - start, "s")
        report("The server's processor time for them", sum(process.cpu_times()[:2]) - busy, "s")
        report("The server's memory with them", megabytes(process), "MB")
        for student in students:
            student.page.close()


def memory(browser: Browser) -> None:
    with running() as (url, process):
        app = visitor(browser, url).open("threshold")
        readings = []
        for move in range(1, 501):
            q = f"0.{move:03d}1"
            app.page.get_by_label("Type a threshold q").fill(q)
            app.page.keyboard.press("Enter")
            shows(app, f"[data-testid=stSidebar] >> text=q = {q}")
            if move % 100 == 0:
                readings.append(f"{megabytes(process):.0f}")
        print_row(["Memory at every 100th move of q", ", ".join(readings) + " MB", "", ""])
        readings = []
        for change in range(1, 21):
            table = card_sized(20_000 + change)
            content = table.X.assign(event=table.X["x0"] + table.y > 0.98).to_csv(index=False)
            file = {"name": "table.csv", "mimeType": "text/csv", "buffer": content.encode()}
            app.go("Data").main.locator("input[type=file]").first.set_input_files(file)
            shows(app, f"[data-testid=stSidebar] >> text=of {len(table.y):,} rows")
            app.wait().go("Threshold")
            if change % 4 == 0:
                readings.append(f"{megabytes(process):.0f}")
        print_row(
            ["Memory at every 4th upload of 20,000 x 30", ", ".join(readings) + " MB", "", ""]
        )
        app.page.close()


def main() -> None:
    every = default_sample, big_table, classroom, memory
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    chosen = parser.parse_args().only
    if find_chromium() is None:
        parser.error("This needs chromium on the PATH.")
    with chromium() as browser:
        print_header("Work", "Measured", "Target", "")
        for name in chosen:
            parts[name](browser)


if __name__ == "__main__":
    main()
