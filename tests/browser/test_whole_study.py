"""From a raw table to a report, as a researcher would go."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from imbforest_core import Study
from imbforest_core.cli import main
from imbforest_core.formatting import share
from imbforest_core.locations import app_directory
from tests.browser.driver import App, opened_file, serve
from tests.reports import undated
from tests.study.registry import registry

THYROID = app_directory() / "sample_data" / "hypothyroid.csv"


def test_a_study_with_follow_up_and_a_held_out_period_outlives_its_server(browser, app, tmp_path):
    table, frame = tmp_path / "registry.csv", registry(800).drop(columns=["died", "patient"])
    frame.rename(columns={"days": "follow-up days"}).to_csv(table, index=False)
    app.open().upload(table).main.get_by_role("button", name="Set a horizon").click()
    app.wait().enter("Horizon", "365").main.get_by_role("tab", name="Cohort").click()
    app.give_condition("where", "age", "18", "Add")
    app.main.get_by_role("tab", name="Groups").click()
    app.give_condition("hold_out", "admitted", "2022-01-01", "Hold out")
    app.sidebar.get_by_text("Model settings").click()
    app.enter("Trees", "60").go("What-if").main.get_by_role("radio", name="A set risk").click()
    expect(app.wait().section("trust").main).to_contain_text(
        "the frozen model has a sensitivity of"
    )
    report = undated(app.section("keep it").save("Report as HTML", tmp_path).read_bytes())
    assert "a risk of 10% or more" in report and "2022-01-01" in report
    app.sidebar.get_by_text("Save or open a study").click()
    study = app.save("Save study", tmp_path)
    assert json.loads(study.read_text("utf-8"))["analysis"]["rule"] == {
        "kind": "risk",
        "value": 0.1,
        "confidence": None,
    }

    context = browser.new_context(viewport={"width": 1280, "height": 720})
    with serve(tmp_path) as restarted:
        again = App(context.new_page(), restarted.url).open("what-if?data=newthyroid")
        again.sidebar.get_by_text("Save or open a study").click()
        again.sidebar.locator("input[type=file]").set_input_files(study)
        wanted = again.main.locator(".st-key-study_needs input[type=file]")
        other = {"name": "other.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n3,4\n"}
        wanted.set_input_files(other)
        expect(again.main).to_contain_text("The study is for another table")
        again.wait()
        wanted.set_input_files(table)
        expect(again.sidebar).to_contain_text("registry.csv")
        assert (
            undated(again.wait().section("keep it").save("Report as HTML", tmp_path).read_bytes())
            == report
        )
        again.main.get_by_role("button", name="Make a calculator").click()
        expect(again.page.get_by_role("button", name="Use logistic regression")).to_be_visible()
        expect(again.page.get_by_role("button", name="Save the calculator")).to_be_disabled()
        again.page.get_by_text("The file may hold this").click()
        again.wait().page.get_by_label("Whom it is for").fill("Adults in the registry")
        calculator = again.save("Save the calculator", tmp_path)
    context.close()

    by_script = tmp_path / "by-script.html"
    assert main(["fit", str(table), "--study", str(study), "--report", str(by_script)]) == 0
    assert undated(by_script.read_bytes()) == report

    reopened, phone = Study.open(study, table), {"width": 360, "height": 640}
    with opened_file(browser, calculator, viewport=phone) as page:
        expect(page.locator("header")).to_contain_text("Adults in the registry")
        page.get_by_label("age", exact=True).fill("17")
        expect(page.get_by_role("status")).to_contain_text("No flag")
    with opened_file(browser, by_script, viewport=phone) as page:
        move_the_reports_threshold(page, reopened)
    with opened_file(browser, by_script, java_script_enabled=False) as page:
        assert "What if" not in page.locator("body").inner_text()


def move_the_reports_threshold(page, study):
    """Each figure is set against a plain count of the held-out scores."""
    typed, held_out = page.get_by_label("Type a threshold q"), study.held_out
    home, weights = page.get_by_role("button", name="The study's"), held_out.per_row.each_weight

    def sensitivity(q):
        return np.average(held_out.scores[held_out.y] >= q, weights=weights[held_out.y])

    def checked_q():
        q = float(typed.input_value())
        expect(page.locator("[data-show=sensitivity]")).to_have_text(share(sensitivity(q)))
        found = int(page.locator("[data-show=found]").inner_text())
        assert found == pytest.approx(1000 * held_out.prevalence * sensitivity(q), abs=1)
        assert page.locator(".icons .found").count() == found
        return q

    expect(home).to_have_attribute("aria-pressed", "true")
    start, marker = checked_q(), page.locator(".dot.g_mean").get_attribute("cy")
    page.locator(".curves").click(position={"x": 290, "y": 90})
    assert checked_q() > start and page.locator(".dot.g_mean").get_attribute("cy") != marker
    page.get_by_label("Type a sensitivity").fill("62,5")
    page.keyboard.press("Enter")
    q = checked_q()
    page.get_by_role("slider").press("ArrowRight")
    assert sensitivity(q) >= 0.625 > sensitivity(checked_q())
    page.get_by_label("as bad as one miss").fill("4")
    page.keyboard.press("Enter")
    assert 0.2 <= study.scenario.recalibration.risk(checked_q()) < 0.21
    page.emulate_media(media="print")
    expect(typed).to_be_hidden()
    page.emulate_media(media="screen")
    home.click()
    assert checked_q() == start and page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_method_that_is_chosen_on_compare_is_the_one_on_every_page(app, tmp_path):
    table = tmp_path / "thyroid.csv"
    table.write_text("".join(THYROID.read_text().splitlines(keepends=True)[:700]))
    app.open().upload(table).sidebar.get_by_text("Model settings").click()
    expect(app.enter("Trees", "50").go("Taxonomy").main).to_contain_text("What RFQ finds")
    expect(app.go("Threshold").main).to_contain_text("RFQ, measured on out-of-bag")
    app.go("Compare").section("each method").main.locator(".st-key-use_logistic").get_by_role(
        "button"
    ).click()
    expect(app.wait().go("What-if").main).to_contain_text("Logistic regression, measured on 5-fold")
    expect(app.main.get_by_role("combobox", name="More")).to_have_value("Risk = prevalence")
    expect(
        app.choose("More", "As published").page.get_by_label("Type a threshold q")
    ).to_have_value("0.5")
    expect(app.sidebar).to_contain_text("q = 0.5")
    expect(app.go("Taxonomy").main).to_contain_text("What Logistic regression finds at q = 0.5")
