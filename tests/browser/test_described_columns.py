import numpy as np
import pyreadstat
from playwright.sync_api import expect

from tests.reading.test_descriptions import GRADES, graded
from tests.reading.test_several_rows import NAMES, as_csv, visits


def test_a_scale_is_offered_in_its_order_and_a_pair_as_two_numbers(app, tmp_path):
    pairs = np.random.default_rng(0).integers((90, 50), (190, 110), (300, 2))
    frame = graded(300).assign(BP=[f"{upper}/{lower}" for upper, lower in pairs])
    labels = {"grade": dict(enumerate(GRADES))}
    pyreadstat.write_sav(frame, tmp_path / "ward.sav", variable_value_labels=labels)
    app.open().upload(tmp_path / "ward.sav")
    expect(app.main).to_contain_text("“BP” (split into its two numbers)")
    expect(app.go("Predict").main.get_by_role("textbox", name="second")).to_be_visible()
    app.main.get_by_role("combobox", name="grade").click()
    expect(app.page.get_by_role("option")).to_have_text(["(not given)", *GRADES])


def test_repeated_names_are_scored_once_their_order_is_vouched_for(app, tmp_path):
    (tmp_path / "ward.csv").write_bytes(as_csv([NAMES, *visits()]))
    (tmp_path / "new.csv").write_bytes(as_csv([NAMES[:5], [60, 80, 1.2, 80, 3.9]]))
    app.open().upload(tmp_path / "ward.csv").go("Predict")
    app.main.get_by_text("A file", exact=True).click()
    expect(app.main).to_contain_text("Upload a table")
    app.wait().main.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(app.main).to_contain_text("new.csv is not scored until this is settled")
    app.wait().main.get_by_role("button", name="stand in the same order").click()
    expect(app.main).to_contain_text("flagged (")
