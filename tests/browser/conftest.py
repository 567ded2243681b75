"""The real app in a real browser: one server and one Chromium for each test process."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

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
# True once no script has run, and nothing has been loading or in progress, for a moment.
IDLE = """() => {
    const app = document.querySelector('[data-testid="stApp"]');
    const busy = app?.dataset.testScriptState !== "notRunning" || !document.querySelector("h1")
        || document.querySelector('[class*="st-key-cancel_"], [data-testid="stSkeleton"], '
            + '[data-testid="stSpinner"], [data-stale="true"]');
    if (busy) window.idleSince = performance.now();
    return document.querySelector('[data-testid="stException"]')
        || performance.now() - window.idleSince > 400;
}"""


class App:
    """A tab on the app. `page` is Playwright's, and `url` is the server's."""

    def __init__(self, page, url):
        self.page, self.url = page, url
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
        self.page.evaluate("window.idleSince = performance.now()")
        self.page.wait_for_function(IDLE, polling=25, timeout=PATIENCE_MS)
        assert self.page.get_by_test_id("stException").all_inner_texts() == []
        return self

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")


@contextmanager
def _serve(folder):
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "imbforest_core.cli", "--no-browser", "--port", str(port)]
    log = folder / "server.log"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://{HOST}:{port}"
    finally:
        process.kill()
        process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Browser tests need chromium on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The address of the app, started by its own command from an empty folder."""
    with _serve(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture
def new_app(browser, server):
    """Make an App for a new visitor. Keywords go to Playwright's `new_context`.

    Afterwards the test fails if a request left the server or a script threw an error.
    """
    apps = []

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        apps.append(App(context.new_page(), server))
        return apps[-1]

    yield make
    for app in apps:
        app.page.context.close()
    assert [url for app in apps for url in app.outside_requests] == []
    assert [error for app in apps for error in app.script_errors] == []


@pytest.fixture
def app(new_app):
    return new_app()
