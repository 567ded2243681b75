import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import binom

from imbforest_core import RFQClassifier
from imbforest_core.cli import main
from imbforest_core.deploy.archive import read_model_path
from imbforest_core.examples.samples import load_sample
from imbforest_core.locations import app_directory

FATES = ("found", "missed", "false_alarms", "cleared")
YEAST = load_sample("yeast")


def open_model(app, path):
    app.main.get_by_role("button", name="Open a saved model").click()
    app.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(path)


def score_in_app(app, path, folder):
    app.main.get_by_role("radio", name="A file").click()
    app.wait().main.locator("input[type=file]").set_input_files(path)
    expect(app.main).to_contain_text("rows flagged")
    return pd.read_csv(app.wait().save("Download the scored file", folder))


@pytest.fixture
def files(tmp_path):
    table = pd.read_csv(app_directory() / "sample_data" / "hypothyroid.csv")
    table[:900].to_csv(tmp_path / "clinic.csv", index=False)
    table[900:1500].to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "clinic.csv", tmp_path / "new.csv"


def test_from_an_upload_through_90_percent_sensitivity_to_a_model_and_a_report(
    new_app, files, tmp_path
):
    (training, new), app = files, new_app().open()
    app.main.locator("input[type=file]").first.set_input_files(training)
    expect(app.sidebar).to_contain_text("clinic.csv")
    app.wait().go("What-if").main.get_by_role("radio", name="Few misses").click()
    expect(app.section("keep it").main).to_contain_text(
        "It follows from a sensitivity of at least 90%"
    )
    path = app.wait().save("Save the model", tmp_path)
    report = app.save("Report as HTML", tmp_path)
    threshold = read_model_path(path).threshold
    found, events = threshold.counts.tp, threshold.counts.tp + threshold.counts.fn
    assert binom.sf(found - 1, events, threshold.rule.value) <= 0.05
    expect(app.page.get_by_label("Type a threshold q")).to_have_value(str(threshold.q))

    other = new_app().open("predict?data=yeast")
    open_model(other, training)
    expect(other.main).to_contain_text("not an ImbForest model")
    other.page.keyboard.press("Escape")
    open_model(other.wait(), path)
    expect(other.main).to_contain_text("Saved model clinic.imbforest")
    expect(other.main).to_contain_text("the risk of “hypothyroid” reaches")
    other.page.keyboard.press("Escape")
    scored = score_in_app(other, new, tmp_path)
    expect(other.main).to_contain_text("Validation on this file")
    assert scored.flagged.equals((scored.score >= threshold.q).astype(int))
    other.main.locator("input[type=file]").set_input_files(training)
    expect(other.main).to_contain_text("the table the model was fitted on")
    expect(other.wait().main).not_to_contain_text("Validation on this file")

    offline = app.page.context.browser.new_context(offline=True)
    page, trouble = offline.new_page(), []
    page.on("request", lambda request: trouble.append(request.url))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.goto(report.as_uri())
    expect(page.get_by_role("cell", name=f"{threshold.counts.tp} found")).to_be_visible()
    expect(page.get_by_alt_text(re.compile("^Decision curve, in development"))).to_be_visible()
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert trouble == [report.as_uri()]
    offline.close()


def test_q_0037_gives_the_same_counts_and_flags_everywhere(app, tmp_path):
    forest = RFQClassifier(q=0.037, random_state=0).fit(YEAST.X, YEAST.y)
    flagged, y = forest.oob_scores_ >= 0.037, YEAST.y
    cells = (~flagged & y, flagged & y, ~flagged & ~y, flagged & ~y)
    fn, tp, tn, fp = (f"{cell.sum():,}" for cell in cells)

    box = app.open("threshold?data=yeast").page.get_by_label("Type a threshold q")
    box.fill("0.037")
    box.press("Enter")
    expect(app.sidebar).to_contain_text("q = 0.037")
    expect(app.wait().page.locator(".counts td [data-show]")).to_have_text([fn, tp, tn, fp])
    table = app.go("What-if").section("How accurate").main.get_by_test_id("stTable")
    expect(table).to_contain_text(re.compile(f" {tp} of 51.* {tn} of 1,433"))
    report = app.section("keep it").save("Report as HTML", tmp_path).read_text("utf-8")
    for words in (f"{tp} found", f"{fn} missed", f"{fp} false alarms", f"{tn} cleared"):
        assert f"<td>{words}</td>" in report

    model, new, out = (
        app.save("Save the model", tmp_path),
        tmp_path / "new.csv",
        tmp_path / "o",
    )
    patients = (YEAST.X[:300] + 0.013).round(3)
    patients.to_csv(new, index=False)
    assert main(["score", str(model), str(new), "-o", str(out)]) == 0
    in_app = score_in_app(app.go("Predict"), new, tmp_path)
    assert in_app.equals(pd.read_csv(out))
    assert list(in_app.flagged) == list(forest.predict(patients)) and in_app.flagged.nunique() == 2


def test_the_consequences_follow_a_drag_before_release(app):
    page, y = app.open("what-if?data=yeast").page, YEAST.y
    scores = RFQClassifier(random_state=0).fit(YEAST.X, y).oob_scores_
    track, seen = page.get_by_role("slider", name="Threshold q").bounding_box(), set()
    page.mouse.move(track["x"] + track["width"] * 0.3, track["y"] + 12)
    page.mouse.down()
    for share in (0.4, 0.7, 0.9):
        page.mouse.move(track["x"] + track["width"] * share, track["y"] + 12)
        q = page.get_by_label("Type a threshold q").input_value()
        flagged = scores >= float(q)
        cells = (flagged & y, ~flagged & y, flagged & ~y, ~flagged & ~y)
        expected = pytest.approx([1000 * cell.mean() for cell in cells], abs=1)
        written = [page.locator(f"li [data-show={fate}]").inner_text() for fate in FATES]
        assert list(map(float, written)) == expected
        assert [page.locator(f".icons .{fate}").count() for fate in FATES] == expected
        seen.add(page.locator(".sentence").inner_text())
    assert len(seen) == 3
    expect(app.sidebar).to_contain_text("q = π̂")
    page.mouse.up()
    expect(app.sidebar).to_contain_text(f"q = {q}")
    expect(app.main.get_by_role("combobox", name="More")).to_have_value("By hand")
    expect(app.section("How accurate").main).to_contain_text(f"{(flagged & y).sum()} of 51")


def test_the_keyboard_keeps_its_place_when_the_pressed_button_goes(app):
    app.open("what-if?data=newthyroid").main.get_by_role("radio", name="Few misses").click()
    app.wait().sidebar.get_by_text("Model settings").click()
    seed = app.sidebar.get_by_role("spinbutton", name="Seed")
    seed.fill("1")
    seed.press("Enter")
    button = app.wait().main.get_by_role("button", name="Tune it again")
    button.press("Enter")
    expect(button).to_be_hidden()
    expect(app.wait().main.locator(":focus")).to_have_count(1)


def test_on_a_tablet_a_patients_inputs_have_the_whole_width(new_app):
    app = new_app(viewport={"width": 820, "height": 1100}).open("predict?data=yeast")
    expect(app.main.get_by_role("radio", name="A row of the table")).to_be_in_viewport(ratio=0.99)
    assert app.main.get_by_test_id("stTextInput").first.bounding_box()["width"] > 200
