"""The real app in a real browser: one server and one Chromium for each test process."""

import os

import pytest
from playwright.sync_api import expect

from tests.browser.driver import App, chromium, find_chromium, serve

# With no graphics card, a spinner costs more than the page that it waits for.
STILL = """addEventListener("DOMContentLoaded", () => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("*, ::after { animation: none !important; transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
})"""
# No page lives long enough to repay the optimising compiler.
BRIEF = "--js-flags=--max-opt=1"


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Browser tests need chromium on PATH.")
    expect.set_options(timeout=30_000)
    with chromium(BRIEF) as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The address of the app, started by its own command from an empty folder."""
    with serve(tmp_path_factory.mktemp("server")) as running:
        yield running.url


@pytest.fixture
def new_app(browser, server):
    """Make an App for a new visitor. Keywords go to Playwright's `new_context`.

    Afterwards the test fails if a request left the server or a script threw an error.
    """
    apps = []

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        context.add_init_script(STILL)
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
