"""Retake the pictures in docs/images. Run `python -m docs.take_screenshots` from the checkout."""

import tempfile
from pathlib import Path

from tests.browser.driver import ROOT, App, fresh_app

IMAGES = Path(__file__).with_name("images")
PAGES = {
    "threshold": "threshold",
    "taxonomy": "taxonomy?data=hypothyroid",
    "what-if": "what-if",
}


def take_tutorial(app: App) -> None:
    """The steps of docs/tutorial.md, so that its words and its pictures cannot drift apart."""

    def take(name: str) -> None:
        app.wait().sidebar.get_by_role("button", name="Cancel").first.wait_for(state="detached")
        app.wait().page.screenshot(path=IMAGES / f"tutorial-{name}.png")

    app.open().upload(ROOT / "sample_data" / "wilms.csv")
    take("data")
    app.go("Compare")
    take("compare")
    app.main.locator(".st-key-use_advised").get_by_role("button").click()
    app.wait().go("What-if").main.get_by_role("radio", name="A set risk").click()
    take("what-if")
    app.go("Predict").enter("age in months", "60").choose("stage", "III")
    take("predict")
    app.go("What-if").section("keep it").main.get_by_role(
        "button", name="Make a calculator"
    ).click()
    app.enter("Whom it is for", "Children treated for Wilms tumour")
    with tempfile.TemporaryDirectory() as folder:
        app.page.goto(app.save("Save the calculator", Path(folder)).as_uri())
        app.page.get_by_role("textbox").fill("60")
        app.page.get_by_label("stage").select_option(label="III")
        app.page.get_by_label("histology").first.select_option(label="unfavourable")
        app.page.screenshot(path=IMAGES / "tutorial-calculator.png", animations="disabled")


def main() -> None:
    with fresh_app(1280, 860) as app:
        for name, address in PAGES.items():
            app.open(address).page.screenshot(path=IMAGES / f"{name}.png")
        take_tutorial(app)


if __name__ == "__main__":
    main()
