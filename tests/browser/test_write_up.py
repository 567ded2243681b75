import docx
import pandas as pd
from PIL import Image
from playwright.sync_api import expect


def test_table_1_a_figure_and_the_word_report_are_each_a_click_away(app):
    app.open("?data=newthyroid")
    expect(app.main).to_contain_text("a regression on 5 predictors needs about")
    app.main.get_by_role("tab", name="Table 1").click()
    with app.page.expect_download() as download:
        app.wait().main.locator(".st-key-download_table_1").get_by_role("button").click()
    table = pd.read_csv(download.value.path())
    assert list(table)[1:3] == ["All (n = 215)", "Event (n = 30)"]

    app.go("Threshold").section("download")
    assert "Sensitivity</text>" in app.download("threshold_curve", "SVG").read_text("utf-8")
    app.go("What-if").section("keep it").section("trust")
    assert Image.open(app.download("decision_curve", "PNG")).width > 2000
    with app.page.expect_download(timeout=120_000) as download:
        app.main.get_by_role("button", name="Report as Word").click()
    tables = docx.Document(str(download.value.path())).tables
    assert [cell.text.replace("\xa0", " ") for cell in tables[1].rows[1].cells][:2] == table.iloc[
        0, :2
    ].tolist()
