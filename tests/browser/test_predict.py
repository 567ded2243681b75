from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from imbforest_core import load_model
from imbforest_core.formatting import share

RELEASES = Path(__file__).parents[1] / "releases"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_patient_is_typed_with_a_decimal_comma_and_no_enter(new_app):
    app = new_app(locale="de-DE").open("predict?data=yeast")
    path = RELEASES / "second" / "blend.imbforest"
    app.main.get_by_role("button", name="Open a saved model").click()
    app.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(path)
    expect(app.main).to_contain_text("the risk of “sepsis = yes” reaches")
    app.wait().main.get_by_role("textbox", name="lactate", exact=True).fill("2,5")
    app.main.get_by_role("textbox", name="age", exact=True).fill("81")
    app.main.get_by_role("heading", name="Predict", exact=True).click()

    patient = pd.DataFrame({"age": [81], "lactate": [2.5], "sodium": [None], "ward": [None]})
    risk = load_model(path)(patient, blanks_unknown=True).risk[0]
    expect(app.main).to_contain_text(f"is {share(risk)}, from 2 of 4 inputs")
    expect(app.main).to_contain_text("lactate = 2.5")

    for choice, given in (("intensive", 3), ("(not given)", 2)):
        app.wait().main.get_by_role("combobox", name="ward").click()
        app.page.get_by_role("option", name=choice).click()
        expect(app.main).to_contain_text(f"from {given} of 4 inputs")


def test_a_missed_case_opens_on_predict_in_one_click(app):
    app.open("what-if?data=yeast").section("How accurate").main.get_by_role(
        "tab", name="Missed cases"
    ).click()
    cases = app.wait().main.get_by_test_id("stDataFrame")
    # The table is a canvas: this is the button in its first row.
    for act in (cases.hover, cases.click):
        act(position={"x": 55, "y": 52})
    expect(app.main).to_contain_text("not flagged (the final model, which learnt from this row")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_in_other_units_is_scored_once_its_factor_is_given(app, tmp_path):
    new = pd.read_csv(RELEASES / "first" / "new.csv").dropna()
    other = new.assign(lactate=new.lactate * 88.4, age=[999, 20, *new.age[2:]])
    other.to_csv(tmp_path / "other.csv", index=False)
    app.open("predict?data=yeast").main.get_by_role("button", name="Open a saved model").click()
    opener = app.page.get_by_test_id("stPopoverBody").locator("input[type=file]")
    opener.set_input_files(RELEASES / "second" / "logistic.imbforest")
    expect(app.main).to_contain_text("only for patients with “age ≥ 25”")
    app.wait().main.get_by_text("A file", exact=True).click()
    expect(app.main).to_contain_text("Upload a table")
    app.wait().main.locator("input[type=file]").set_input_files(tmp_path / "other.csv")
    expect(app.main).to_contain_text("Is “lactate” in the same units")
    expect(app.main).not_to_contain_text("flagged (")
    app.wait().main.get_by_role("textbox", name="Multiply it by").fill("1/88.4")
    app.main.get_by_role("button", name="Convert").click()
    expect(app.main).to_contain_text("Outside the model's cohort, with no flag")
    app.wait().page.reload()
    expect(app.main).to_contain_text("Outside the model's cohort, with no flag")
    scored = pd.read_csv(app.wait().save("Download the scored file", tmp_path))
    wanted = load_model(RELEASES / "second" / "logistic.imbforest")(new[2:]).risk
    assert scored.risk[2:].tolist() == pytest.approx(wanted.tolist())
    assert pd.isna(scored.flagged[1]) and "outside the model's cohort" in scored.score_note[1]

    rows = app.wait().main.get_by_test_id("stDataFrame")
    # The table is a canvas: this is the button in its third row.
    for act in (rows.hover, rows.click):
        act(position={"x": 80, "y": 122})
    expect(app.main.get_by_test_id("stMetric").first).to_contain_text(share(scored.risk[2]))
    expect(app.main).to_contain_text(f"lactate = {new.lactate.iloc[2]:g}")
    app.wait().main.get_by_text("A file", exact=True).click()
    app.wait().main.get_by_role("button", name="Undo taking “lactate”").click()
    expect(app.main).to_contain_text("Is “lactate” in the same units")
