"""Retake the pictures in docs/images. Run `python -m docs.take_screenshots` from the checkout."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import App, launch_chromium, serve

IMAGES = Path(__file__).with_name("images")
PAGES = {
    "threshold": "threshold",
    "taxonomy": "taxonomy?data=hypothyroid",
    "compare": "compare?data=yeast",
    "what-if": "what-if",
}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 720})
        for name, address in PAGES.items():
            App(page, server.url).open(address)
            page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
