import pandas as pd
from playwright.sync_api import expect


def test_the_stress_test_opens_unasked_and_its_table_is_what_it_says(app):
    app.open("experiments?data=newthyroid")
    table = pd.read_csv(app.download("stress_test"))
    before, *_, after = table.loc[table["method"] == "rfq", "g_mean"]
    expect(app.main.locator("h5")).to_contain_text(f"RFQ goes from {before:.2f} to {after:.2f}")
    expect(app.main.locator(".scatterlayer .point")).to_have_count(len(table))


def test_a_reproduction_can_be_cancelled_and_run_again_smaller(app):
    app.open("experiments?data=newthyroid")
    app.main.get_by_text("Reproduce the papers").click()
    app.main.get_by_role("button", name="Cancel").click()
    expect(app.main.get_by_role("button", name="Start again")).to_be_visible()
    app.main.get_by_text("Repeats, trees and mtry").click()
    for label, value in (("Trees", "10"), ("Repeats", "1")):
        (field := app.main.get_by_role("spinbutton", name=label)).fill(value)
        field.press("Enter")
    expect(app.main.get_by_text("This run: 1 repeat, 10 trees")).to_be_visible()
    expect(app.wait().main.locator("h5")).to_contain_text("of 6 rows")
    expect(app.main.locator(".legend")).to_contain_text("RFQ, paper")


def test_choosing_another_reproduction_stops_the_last(app):
    app.open("experiments?data=newthyroid")
    app.main.get_by_text("Reproduce the papers").click()
    expect(app.sidebar).to_contain_text("Table 3")
    app.main.get_by_role("combobox", name="Experiment to reproduce").click()
    app.page.get_by_role("option", name="Table 4").click()
    expect(app.sidebar).to_contain_text("Table 4")
    expect(app.main.get_by_role("progressbar", name="Table 4")).to_be_visible()
    app.main.get_by_role("button", name="Cancel").click()
    expect(app.main.get_by_role("button", name="Start again")).to_be_visible()
    # Not awaited, since it would also go by finishing.
    assert "Table 3" not in app.wait().sidebar.inner_text()
