from playwright.sync_api import expect


def test_columns_are_ranked_and_refitted(app):
    app.open("variables?data=newthyroid")
    expect(app.main).to_contain_text("RFQ leans most on")
    app.section("fewer columns").main.get_by_role("button", name="Refit on").click()
    expect(app.main).to_contain_text("ranked on training rows only")
    app.choose("Method", "BRF")
    expect(app.main).to_contain_text("BRF leans most on")
    expect(app.main).not_to_contain_text("ranked on training rows only")
    app.main.get_by_role("tab", name="Risk by column").click()
    expect(app.main.locator(".js-plotly-plot")).to_have_count(4)
