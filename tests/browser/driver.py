"""Start the real app and use it in Chromium: for tests, benchmarks and screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.processes import interpreter_of, kill

ROOT = Path(__file__).resolve().parents[2]
HOST = "127.0.0.1"
PATIENCE_MS = 120_000
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The page looks idle from an action until the server's first answer, however late that is.
NOTE_REQUESTS = """{
    const send = WebSocket.prototype.send, answered = () => (window.askedAt = undefined);
    WebSocket.prototype.send = function (message) {
        window.askedAt = performance.now();
        this.addEventListener("message", answered);
        send.call(this, message);
    };
}"""
# True once no script has run, and nothing has been loading or in progress, for a moment. Looks are
# counted too, since a browser that was held up has not yet drawn what it was sent. The last tick
# of a progress bar may get no answer.
IDLE = """() => {
    const app = document.querySelector('[data-testid="stApp"]'), now = performance.now();
    const busy = app?.dataset.testScriptState !== "notRunning" || !document.querySelector("h1")
        || now - window.askedAt < 5000
        || document.querySelector('[class*="st-key-cancel_"], [data-testid="stSkeleton"], '
            + '[data-testid="stSpinner"], [data-stale="true"]');
    if (busy || !window.idle) window.idle = {since: now, looks: 0};
    return document.querySelector('[data-testid="stException"]')
        || (++window.idle.looks > 5 && now - window.idle.since > 400);
}"""


class App:
    """A tab on the app. `page` is Playwright's, and `url` is the server's."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.set_default_navigation_timeout(PATIENCE_MS)
        page.add_init_script(NOTE_REQUESTS)
        self.outside_requests, self.script_errors = [], []
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda connection: self._note(connection.url))
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))

    def _note(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc != urlsplit(self.url).netloc:
            self.outside_requests.append(url)

    def open(self, path=""):
        """Follow a cold link, such as "threshold?data=yeast", and wait for its result."""
        self.page.goto(f"{self.url}/{path}")
        return self.wait()

    def go(self, title):
        """Change page as a user does, from the sidebar."""
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        expect(self.page).to_have_title(f"{title} · ImbForest")
        return self.wait()

    def wait(self):
        """Wait for the page and its jobs to finish, and fail if it shows a traceback."""
        self.page.evaluate("window.idle = undefined")
        self.page.wait_for_function(IDLE, polling=25, timeout=PATIENCE_MS)
        assert self.page.get_by_test_id("stException").all_inner_texts() == []
        return self

    def section(self, question):
        """Open the section whose label holds `question`, unless it is open."""
        label = self.main.locator("details:not([open]) > summary", has_text=question)
        self.main.locator("summary", has_text=question).wait_for(timeout=PATIENCE_MS)
        if label.count():
            label.click()
            self.wait()
        expect(self.main.locator("details[open] > summary", has_text=question)).to_be_visible()
        return self

    def download(self, chart, form="CSV"):
        """The path of the CSV, SVG or PNG from the menu under the chart whose key is `chart`."""
        menu = self.main.locator(f".st-key-downloads_{chart}").get_by_role("button").first
        menu.click()
        with self.page.expect_download(timeout=PATIENCE_MS) as download:
            self.page.get_by_role("button", name=f"as {form}").click()
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()
        return download.value.path()

    def upload(self, path):
        """Load a table on the Data page."""
        self.main.locator("input[type=file]").first.set_input_files(path)
        expect(self.sidebar).to_contain_text(path.name, timeout=PATIENCE_MS)
        return self.wait()

    def save(self, label, folder):
        with self.page.expect_download(timeout=PATIENCE_MS) as pending:
            self.page.get_by_role("button", name=label).click()
        path = folder / pending.value.suggested_filename
        pending.value.save_as(path)
        return path

    def choose(self, label, option):
        """Pick from a select box."""
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.wait()

    def give_condition(self, form, column, value, button):
        """On Data, type `column` ≥ `value`, and click without pressing Enter."""
        within = self.wait().main.locator(f".st-key-data_{form}")
        if column:
            # A click that scrolls would open the list, and the scroll then close it.
            within.evaluate("form => form.scrollIntoView({block: 'center'})")
            self.wait()
            within.get_by_role("combobox", name="Column").click()
            self.page.get_by_role("option", name=column, exact=True).click()
            self.wait()
        within.get_by_role("textbox", name="Value").fill(value)
        within.get_by_role("button", name=button, exact=True).click()
        return self.wait()

    def enter(self, label, typed):
        self.page.get_by_role("textbox", name=label).fill(typed)
        self.page.keyboard.press("Enter")
        return self.wait()

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")


@contextmanager
def serve(folder, port=0, flags=(), **settings):
    """Run the app from `folder`, with `settings` in its environment. Gives its url and pid."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((HOST, port))
        port = probe.getsockname()[1]
    environment = os.environ | settings
    if installed := os.environ.get("IMBFOREST_UNDER_TEST"):
        command = [installed]
    else:
        command = [sys.executable, "-m", "imbforest_core.cli"]
        environment["PYTHONPATH"] = settings.get("PYTHONPATH", str(ROOT))
    command += ["--no-browser", "--port", str(port), *flags]
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield SimpleNamespace(url=f"http://{HOST}:{port}", pid=interpreter_of(process).pid)
    finally:
        kill(process)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def find_chromium():
    """The build without windows is the quickest."""
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    # Windows and macOS keep it off the PATH.
    places = (
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    )
    return next(filter(None, map(shutil.which, (*names, *places))), None)


def launch_chromium(playwright, *flags):
    return playwright.chromium.launch(
        executable_path=find_chromium(), args=[*CHROMIUM_FLAGS, *flags]
    )


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, *flags)


@contextmanager
def fresh_app(width, height):
    """An App in a window of this size, with a server and a browser of its own."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(Path(folder)) as server,
        chromium() as browser,
    ):
        yield App(browser.new_page(viewport={"width": width, "height": height}), server.url)


@contextmanager
def opened_file(browser, path, **options):
    """A page on a saved file, offline. It must ask for nothing else, and raise no error."""
    with browser.new_context(offline=True, **options) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda x: x.url.startswith(("data:", path.as_uri())) or faults.append(x))
        page.on("console", lambda x: x.type == "error" and faults.append(x.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        yield page
        assert faults == []
