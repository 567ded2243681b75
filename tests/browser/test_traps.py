"""A raw table with five traps at once, and no option set."""

from html import unescape

import numpy as np
from playwright.sync_api import expect

from imbforest_core import load_model
from tests.data.traps import repeated


def raw_table():
    frame = repeated(150).sort_values("died", kind="stable", ignore_index=True)
    frame["ticket"] = np.random.default_rng(0).integers(1, 9, len(frame)).cumsum()
    frame["discharge"] = np.where(frame.died, "expired", "home")
    frame["age"] = frame.age.mask(frame.patient_id % 15 == 0, 999)
    said = np.where(frame.died, np.resize(["Y", "yes"], 600), np.resize(["N", "no"], 600))
    return frame.assign(died=np.where(frame.index < 8, "unknown", said))


def test_from_upload_to_a_model_and_a_report(app, tmp_path):
    raw_table().to_csv(table := tmp_path / "raw.csv", index=False)
    account = app.open().upload(table).main.locator(".st-key-account")
    expect(app.main).to_contain_text("120 of 592 rows")
    expect(account.get_by_role("button", name="Undo")).to_have_count(6)

    account.get_by_role("button", name="Undo").nth(1).click()
    expect(app.wait().main).to_contain_text("120 of 600 rows")
    app.page.reload()
    expect(app.wait().main).to_contain_text("120 of 600 rows")
    account.get_by_role("button", name="Restore").click()
    expect(app.wait().main).to_contain_text("120 of 592 rows")

    app.sidebar.get_by_text("Model settings").click()
    app.enter("Trees", "60").go("Taxonomy")
    expect(app.go("Threshold").main).to_contain_text("keeping each “patient_id” in one fold")
    expect(app.go("Compare").main).to_contain_text("keeping each “patient_id” in one fold")
    report = unescape(
        app.go("What-if").section("keep it").save("Report as HTML", tmp_path).read_text("utf-8")
    )
    auc = float(report.partition("its AUC was ")[2].split()[0])
    assert abs(auc - 0.5) < 0.15 and "“discharge” alone gives the outcome away" in report
    model = load_model(app.save("Save the model", tmp_path))
    assert model.predictors == ["age", *"abcd"] and "record number" in repr(model)
