"""No choice is lost, and none is made for the visitor."""

import json
import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.study.registry import registry

SMALL = "data=newthyroid&trees=30"


def query(app):
    return dict(parse_qsl(urlsplit(app.page.url).query))


def nav(app, title):
    return app.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)


def box(app, label):
    return app.page.get_by_role("combobox", name=label).first


def shown_in(app, label):
    return box(app, label).input_value()


def reload(app):
    app.page.reload()
    return app.wait()


@pytest.fixture
def ward(tmp_path):
    registry(300).drop(columns=["patient", "days", "status"]).to_csv(
        path := tmp_path / "ward.csv", index=False
    )
    return path


@pytest.mark.parametrize("gap_ms", [60, 250])
def test_a_double_click_on_data_changes_no_choice(gap_ms, app, ward):
    link = nav(app.open("lessons"), "Data")
    link.click()
    app.page.wait_for_timeout(gap_ms)
    link.click()
    expect(app.wait().main).to_contain_text("267 of 7,816 rows")
    assert shown_in(app, "Outcome") == "status at one year"
    expect(app.upload(ward).main).to_contain_text("have the event “died = yes”")


def test_a_lessons_method_is_not_the_visitors(app):
    app.open("lessons?lesson=ete&view=trap&method=smote")
    expect(app.main.get_by_role("radio", name="SMOTE")).to_be_checked()
    assert shown_in(app.go("Data"), "Method") == "RFQ"
    app.choose("Method", "Blend").go("Lessons")
    expect(app.main.get_by_role("radio", name="SMOTE")).to_be_checked()
    app.main.get_by_role("radio", name="ETE", exact=True).click()
    expect(reload(app.wait()).main.get_by_role("radio", name="ETE", exact=True)).to_be_checked()
    assert shown_in(app.go("Data"), "Method") == "Blend"


def test_switching_to_a_better_method_keeps_the_rule(app):
    app.open("what-if?data=wilms&trees=60&capacity=0.3").main.get_by_role(
        "button", name="Switch to"
    ).click()
    expect(app.wait().section("keep it").main).to_contain_text("working up at most 30% of patients")
    assert query(app)["method"] != "rfq" and query(app)["capacity"] == "0.3"


def test_compare_keeps_its_choices_and_a_link_carries_them(new_app):
    app = (
        new_app().open(f"threshold?{SMALL}&method=brf&q=0.4&methods=rf,ete,logistic").go("Compare")
    )
    app.section("all the figures").main.get_by_role("tab", name="Differences").click()
    against = shown_in(app.wait(), "Against")
    app.choose("Measure", "Specificity").main.get_by_role("radio", name="Published").click()
    assert shown_in(app.wait(), "Against") == against
    expect(reload(app).main.get_by_role("radio", name="Published")).to_be_checked()

    link = app.go("Threshold").page.url.removeprefix(f"{app.url}/")
    other = new_app().open(link)
    expect(other.sidebar).to_contain_text("q = 0.4")
    assert shown_in(other, "Method") == "BRF" and query(other) == query(app)
    expect(other.go("Compare").main.get_by_role("radio", name="Published")).to_be_checked()
    expect(other.section("each method").main.locator('[class*="st-key-row_"]')).to_have_count(3)
    expect(app.sidebar).not_to_contain_text("cannot travel")
    expect(
        app.go("What-if").section("keep it").enter("Why this threshold", "Agreed").sidebar
    ).to_contain_text("cannot travel")
    assert "Agreed" not in app.page.url


def test_quick_reloads_keep_an_upload_and_add_no_step_to_the_history(app, ward):
    steps = app.open().upload(ward).page.evaluate("history.length")
    app.page.reload()
    app.page.wait_for_timeout(700)
    expect(reload(app).sidebar).to_contain_text("ward.csv")
    assert app.page.evaluate("history.length") == steps
    app.go("Taxonomy").page.go_back()
    expect(app.wait().main).to_contain_text("From ward.csv")
    assert query(app)["data"] == "upload"

    app.sidebar.get_by_role("button", name="Undo: table ward.csv").click()
    expect(app.wait().main).to_contain_text("267 of 7,816 rows")
    reload(app).sidebar.get_by_role("button", name="Redo: table ward.csv").click()
    expect(app.wait().main).to_contain_text("From ward.csv")


def test_a_horizon_that_comes_back_brings_every_choice_back(app, tmp_path):
    chosen = "method=logistic&risk=0.2&prevalence=0.1&subgroup=grade&existing-score=age"
    app.open(f"what-if?data=rotterdam&trees=20&{chosen}").section("keep it")
    app.enter("Why this threshold", "Agreed").section("my clinic").main.get_by_role(
        "button", name="Pin this scenario"
    ).click()
    app.wait().sidebar.get_by_text("Save or open a study").click()
    before = app.save("Save study", tmp_path).read_text("utf-8")
    app.go("Data").enter("Horizon", "1096")
    expect(app.sidebar.get_by_role("button", name="Undo: horizon 1096")).to_be_visible()
    app.enter("Horizon", "1095")
    assert app.save("Save study", tmp_path).read_text("utf-8") == before
    assert json.loads(before)["analysis"]["notes"] == "Agreed"


def test_a_reload_keeps_a_long_run_the_pages_choices_and_the_theme(app):
    app.open(f"variables?{SMALL}").section("fewer columns").main.get_by_role(
        "button", name="Clear all"
    ).first.click()
    expect(reload(app.wait()).main).to_contain_text("Choose at least one column")
    app.page.get_by_test_id("stMainMenu").click()
    app.page.get_by_role("menuitemradio", name="Dark").click()
    app.page.keyboard.press("Escape")
    background = "getComputedStyle(document.querySelector('.stApp')).backgroundColor"
    dark = app.wait().page.evaluate(background)
    assert reload(app.go("Data")).page.evaluate(background) == dark != "rgb(255, 255, 255)"

    app.open(
        "experiments?data=newthyroid&experiments=Reproduce+the+papers&experiment=table4&full.table4=True"
    )
    app.main.get_by_role("button", name="Run this longer setting").click()
    cancel = app.main.get_by_role("button", name="Cancel")
    expect(cancel).to_be_visible()
    app.page.reload()
    cancel.click()
    expect(app.main).to_contain_text("Cancelled")


@pytest.mark.parametrize("first", ["?", "lessons?lesson=ete&view=trap&method=smote&"])
def test_back_to_an_address_from_before_a_reload_keeps_the_later_choices(first, app):
    reload(app.open(first + SMALL).go("Predict")).choose("Method", "BRF")
    app.page.goto("about:blank")  # Back now loads the page afresh, as it may after any reload.
    # Asked of the browser, since a script that leaves its page may die before it answers.
    browser = app.page.context.new_cdp_session(app.page)
    entry = browser.send("Page.getNavigationHistory")["entries"][-3]
    with app.page.expect_navigation():
        browser.send("Page.navigateToHistoryEntry", {"entryId": entry["id"]})
    if "lesson" in first:
        expect(app.page).to_have_url(re.compile("work="))
        expect(app.main.get_by_role("radio", name="SMOTE")).to_be_checked()
        app.wait().go("Data")
    expect(box(app, "Method")).to_have_value("BRF")
    expect(app.wait().page).to_have_title("Data · ImbForest")


def test_a_random_walk_ends_each_step_with_the_visitors_own_choices(app):
    chance, page = random.Random(1), app.page
    app.open(f"?{SMALL}")
    made, undone = [{"Method": "RFQ", "Event": "hypothyroid"}], []

    def choose(label, options):
        option = chance.choice([each for each in options if each != made[-1][label]])
        (app if label == "Method" else app.go("Data")).choose(label, option)
        made.append(made[-1] | {label: option})
        undone.clear()

    def go():
        link = nav(app, chance.choice(["Data", "Taxonomy", "Threshold", "Predict"]))
        link.click()
        if chance.random() < 0.5:
            page.wait_for_timeout(chance.randrange(60, 350))
            link.click()
        if chance.random() < 0.3:  # In the middle of loading.
            page.reload()

    def move(verb, source, target):
        if len(source) > (source is made):
            app.sidebar.get_by_role("button", name=f"{verb}:").click()
            target.append(source.pop())

    def back():
        if page.evaluate("navigation.canGoBack"):
            page.go_back()

    steps = [
        lambda: choose("Method", ["RFQ", "BRF", "Logistic regression"]),
        lambda: choose("Event", ["hypothyroid", "hyperthyroid"]),
        lambda: move("Undo", made, undone),
        lambda: move("Redo", undone, made),
        go,
        go,
        page.reload,
        back,
    ]
    for step in steps[:2] + chance.sample(steps * 2, 12):
        step()
        app.wait()
        expect(box(app, "Method")).to_have_value(made[-1]["Method"])
        expect(app.sidebar).to_contain_text(re.compile(rf"Event: {made[-1]['Event']}"))
        assert (query(app)["data"], query(app)["trees"]) == ("newthyroid", "30")
