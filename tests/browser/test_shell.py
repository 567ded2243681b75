import re

import pytest
from playwright.sync_api import expect

from app import PAGES
from tests.browser.axe import findings_in_both_themes

TABLE = "dose,outcome\n" + "".join(f"{i % 37},{'well' if i % 9 else 'ill'}\n" for i in range(180))
AWKWARD = [
    "![x](pixel.png) [a](b) <b>c</b> <img src=pixel.png>",
    "a*b*c _d_ ~~e~~ `f` $g$ \\h &amp; # | > 1. x",
    "http://127.0.0.1/a www.example.com ann@example.com",
    ":smile: :red[x] :material/home: :streamlit: a -> b <- c <-> d -- e >= f <= g ~= h",
]


@pytest.mark.parametrize(
    ("name", "title"),
    [(name, title) for entries in PAGES.values() for name, title, _ in entries],
)
def test_a_cold_deep_link_opens_the_page_inside_the_app_and_axe_passes_it(app, name, title):
    app.page.goto(f"{app.url}/{'' if name == 'data' else name.replace('_', '-')}?data=newthyroid")
    expect(app.wait().page).to_have_title(f"{title} · ImbForest")
    expect(app.main.locator("h1")).to_be_visible()
    expect(app.sidebar.get_by_text("of 215 rows")).to_have_count(int(name != "lessons"))
    expect(app.page.get_by_role("dialog")).to_have_count(0)
    assert findings_in_both_themes(app) == []


def upload(app, content):
    file = {"name": "ward.csv", "mimeType": "text/csv", "buffer": content.encode()}
    app.main.locator("input[type=file]").first.set_input_files(file)
    expect(app.sidebar).to_contain_text("ward")
    app.wait()


def test_q_resets_on_new_data_and_an_upload_opens_only_in_its_own_browser(app, new_app):
    app.open("?data=yeast&q=0.3")
    expect(app.sidebar).to_contain_text("q = 0.3")
    upload(app, TABLE)
    expect(app.sidebar).to_contain_text("q = π̂")
    app.go("Threshold").main.get_by_role("button", name="0.5", exact=True).click()
    expect(app.sidebar).to_contain_text("q = 0.5")
    expect(app.page).to_have_url(re.compile(r"threshold\?data=upload&work=\w+$"))
    stranger = new_app()
    stranger.page.goto(app.page.url)
    expect(stranger.main).to_contain_text("Your uploaded table is gone")
    expect(stranger.sidebar).to_contain_text("q = π̂")
    expect(stranger.sidebar).not_to_contain_text("ward")
    stranger.main.get_by_role("button", name="Dismiss").click()
    expect(stranger.main).not_to_contain_text("Your uploaded table is gone")


def test_users_text_shows_as_typed(app):
    label = " ".join(AWKWARD)
    upload(app.open(), TABLE.replace("ill", label))
    summary = app.sidebar.locator(".st-key-summary")
    assert label in summary.inner_text().replace("\u2060", "")
    assert summary.locator("a, img, em, del, code, .katex").count() == 0
    expect(app.go("Threshold").page.locator("[data-text=event]")).to_have_text(label)


def test_a_phone_and_a_keyboard_reach_what_was_chosen(new_app):
    app = new_app(viewport={"width": 390, "height": 800}).open("?data=newthyroid")
    page = app.page
    page.get_by_test_id("stExpandSidebarButton").click()
    expect(app.go("Lessons").sidebar).not_to_be_in_viewport()
    picture = app.main.locator(".main-svg").first
    expect(picture).to_have_js_property("clientWidth", 780)
    app.main.get_by_text("Full screen").click()
    expect(picture).to_be_in_viewport(ratio=0.99)
    assert picture.bounding_box()["height"] > 700
    app.main.get_by_text("Close", exact=True).click()

    app.main.get_by_role("button", name="Download").press("Enter")
    menu = app.wait().page.get_by_test_id("stPopoverBody")
    for key in ("Tab", "Shift+Tab", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(menu.get_by_role("button", name="as CSV")).to_be_focused()
    page.keyboard.press("Tab")
    expect(menu).to_be_hidden()
    expect(app.main.locator("summary", has_text="the words mean")).to_be_focused()
