import numpy as np
import pandas as pd
from playwright.sync_api import expect

PLACES = """tracks => tracks.map(track => {
    const box = part => track.querySelector(part).getBoundingClientRect();
    const scale = track.getBoundingClientRect(), dot = box(".dot"), interval = box(".interval");
    const places = [dot.x + dot.width / 2, interval.left, interval.right];
    return places.map(x => (x - scale.x) / scale.width);
})"""


def test_a_comparison_finishes_with_no_click_and_its_table_downloads(app):
    app.open("compare?data=yeast&trees=200")
    expect(app.main.locator("h5")).to_contain_text("At fair thresholds, ")
    expect(app.main.get_by_text("No verdict yet")).to_have_count(0)
    expect(
        app.section("finds events best").main.get_by_text("More on ETE's result")
    ).to_be_visible()
    ticks = app.main.locator(".st-key-methods").get_by_role("rowheader")
    names = ["RFQ", "BRF", "ETE (OOB)", "Blend", "Logistic regression"]
    names += ["Logistic regression with splines", "Ridge regression"]
    expect(ticks).to_have_text(names)

    def g_means():
        table = pd.read_csv(app.download("methods"))
        table = table[table["measure"] == "G-mean"].set_index("method")
        drawn = app.main.locator(".st-key-methods th + td .track").evaluate_all(PLACES)
        assert np.allclose(drawn, table[["value", "low", "high"]], atol=0.015)
        return table["value"]

    assert g_means().min() > 0.7
    app.main.get_by_role("radio", name="Published thresholds").click()
    expect(app.main.get_by_text("The threshold is part of the reason")).to_be_visible()
    app.wait()
    published = g_means()
    assert published["RFQ"] > 0.75 and published["Logistic regression"] < 0.6

    # A box that is first drawn when its menu opens must not untick the others.
    app.main.get_by_role("button", name="Methods").click()
    app.page.get_by_role("tab", name="Classical").click()
    app.page.get_by_text("A weighted vote of one interval").click()
    app.page.keyboard.press("Escape")
    expect(ticks).to_have_count(8)

    app.section("each method").main.locator(".st-key-use_blend").get_by_role("button").click()
    expect(app.sidebar.get_by_role("combobox", name="Method")).to_have_value("Blend")
    app.section("all the figures").main.get_by_role("tab", name="Curves").click()
    legend = app.main.locator(".st-key-curves .legendtext")
    expect(legend).to_have_text([*names, "SHRINK"])
