import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from imbforest_core import RFQClassifier
from imbforest_core.examples.samples import load_sample

PAGE = "threshold?data=yeast"
YEAST = load_sample("yeast")


@pytest.fixture(scope="module")
def counted():
    """The four counts at q, from a forest fitted here, as the page should write them."""
    scores = RFQClassifier(random_state=0).fit(YEAST.X, YEAST.y).oob_decision_function_[:, 1]

    def at(q):
        flagged, event = scores >= q, YEAST.y
        cells = (~flagged & event, flagged & event, ~flagged & ~event, flagged & ~event)
        return [f"{cell.sum():,}" for cell in cells]

    return at


def counts(app):
    return app.page.locator(".counts td [data-show]")


def box(app):
    return app.page.get_by_label("Type a threshold q")


def slider(app):
    return app.page.get_by_role("slider", name="Threshold q")


def type_q(app, text):
    box(app).fill(text)
    box(app).press("Enter")


def address(app):
    return {name: values[0] for name, values in parse_qs(urlsplit(app.page.url).query).items()}


def test_everything_follows_a_drag_before_release(app, counted):
    page = app.open(PAGE).page
    expect(counts(app)).to_have_text(counted(YEAST.prevalence))
    track, seen = slider(app).bounding_box(), set()
    page.mouse.move(track["x"] + track["width"] * 0.3, track["y"] + 12)
    page.mouse.down()
    for share in (0.45, 0.6, 0.75, 0.9):
        page.mouse.move(track["x"] + track["width"] * share, track["y"] - 100)
        q = box(app).input_value()
        assert counts(app).all_inner_texts() == counted(float(q))
        marks = page.locator(".thumb, .roc .dot, .curves g, .scores .cursor")
        places = marks.evaluate_all("all => all.map(mark => mark.getAttribute('transform'))")
        seen |= {*enumerate(places), tuple(counted(float(q)))}
    assert len(seen) == 4 * 5
    expect(app.sidebar).to_contain_text("q = π̂")
    page.mouse.up()
    expect(app.sidebar).to_contain_text(f"q = {q}")
    app.wait()
    assert (box(app).input_value(), address(app)["q"]) == (q, q)


def test_keys_buttons_and_typed_values(app, counted):
    page = app.open(PAGE).page
    for key, q in (("Home", 0), ("End", 1), ("ArrowLeft", 0.99), ("PageDown", 0.79)):
        slider(app).press(key)
        expect(counts(app)).to_have_text(counted(q))
        expect(slider(app)).to_have_attribute("aria-valuenow", str(q))
    expect(app.sidebar).to_contain_text("q = 0.79")
    for text, q in (("0.01234", 0.01234), ("3,7 %", 0.037), ("2e-7", 2e-7)):
        type_q(app, text)
        expect(page).to_have_url(re.compile(f"q={q}$"))
        expect(counts(app)).to_have_text(counted(q))
    for text in ("1.5", "abc", ""):
        type_q(app, text)
        expect(page.locator(".problem")).to_contain_text("from 0 to 1")
    assert address(app)["q"] == "2e-07"
    for name, q in (("0.5", 0.5), ("π̂", YEAST.prevalence)):
        app.main.get_by_role("button", name=name, exact=True).click()
        expect(counts(app)).to_have_text(counted(q))
        expect(app.sidebar).to_contain_text(f"q = {name}")
    app.main.get_by_role("button", name="Peak").click()
    expect(app.main.locator("h5")).to_contain_text(f"peak at q = {box(app).input_value()},")


def test_a_finger_moves_q_on_a_tablet(new_app, counted):
    app = new_app(viewport={"width": 820, "height": 1100}, has_touch=True).open(PAGE)
    track, screen = slider(app).bounding_box(), app.page.context.new_cdp_session(app.page)
    for kind, share in (("touchStart", 0.5), ("touchMove", 0.7), ("touchMove", 0.97)):
        finger = {"x": track["x"] + track["width"] * share, "y": track["y"] + 12}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    expect(box(app)).to_have_value("1")
    expect(counts(app)).to_have_text(counted(1))
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(app.page).to_have_url(re.compile("q=1.0$"))


def test_q_survives_a_page_change_back_and_a_refresh(app, counted):
    app.open(PAGE).go("Taxonomy").go("Threshold")
    for q in ("0.3", "0.2"):
        type_q(app, q)
        expect(app.sidebar).to_contain_text(f"q = {q}")
    app.page.go_back()
    expect(app.main).to_contain_text("What RFQ finds at q = 0.2")
    app.wait().page.reload()
    expect(app.wait().main).to_contain_text("What RFQ finds at q = 0.2")
    app.go("Threshold")
    expect(counts(app)).to_have_text(counted(0.2))
    assert address(app) == {"data": "yeast", "q": "0.2"}


def test_a_long_fit_survives_a_page_change_and_can_be_cancelled(app):
    page = app.open("?data=friedman1&mtry=500").page  # Minutes of work, however many the cores.
    page.get_by_text("Model settings").click()
    page.get_by_label("Trees", exact=True).fill("20000")
    page.keyboard.press("Enter")
    app.wait().sidebar.get_by_role("link", name="Threshold").click()
    expect(app.main).to_contain_text("Fitting RFQ")
    with page.expect_response("**/_progress/*") as look:
        expect(app.main.get_by_role("progressbar", name="Fitting RFQ")).to_be_visible()
    assert not page.request.get(look.value.url).json()["finished"]
    assert page.request.get(f"{app.url}/_progress/no-such-job").json() == {"finished": True}
    app.sidebar.get_by_role("link", name="Data").click()
    expect(app.main).to_contain_text("Imbalance ratio")
    app.sidebar.get_by_role("button", name="Cancel").click()
    expect(app.sidebar.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(app.go("Threshold").main.get_by_role("button", name="Start again")).to_be_visible()
