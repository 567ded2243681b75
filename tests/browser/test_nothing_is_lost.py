"""What is saved is what is shown, and a reload or a lost connection keeps all of it."""

import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from imbforest_core.deploy.archive import read_model_path
from tests.browser.driver import PATIENCE_MS, App, serve
from tests.study.registry import registry

KEEP_SOCKET = """window.WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); window.socket = this; }
}"""
SENSITIVITY = "Find at least (% of events)"


def test_an_edit_that_was_not_entered_is_in_the_model_the_pin_and_the_study(app, tmp_path):
    main = app.open("what-if?data=newthyroid").section("my clinic").section("keep it").main
    main.get_by_role("radio", name="Few misses").click()
    field = app.wait().main.get_by_role("textbox", name=SENSITIVITY)
    field.fill("80")
    assert read_model_path(app.save("Save the model", tmp_path)).threshold.rule.value == 0.8
    main.get_by_role("textbox", name="Why this threshold").fill("Agreed on the ward")
    assert (
        read_model_path(app.save("Save the model", tmp_path)).threshold.note == "Agreed on the ward"
    )
    field.fill("70")
    main.get_by_role("button", name="Pin this scenario").click()
    app.wait().sidebar.get_by_text("Save or open a study").click()
    field.fill("60")
    study = json.loads(app.save("Save study", tmp_path).read_text("utf-8"))["analysis"]
    assert study["rule"] == {"kind": "sensitivity", "value": 0.6, "confidence": 0.95}
    assert [pin["summary"]["Follows from"] for pin in study["pins"]] == [
        "a sensitivity of at least 70%, with 95% confidence"
    ]


def test_a_german_visitor_types_commas_and_keeps_everything_over_a_reload(new_app, tmp_path):
    registry(300).drop(columns=["patient", "days", "status"]).to_csv(
        tmp_path / "ward.csv", index=False
    )
    app = new_app(locale="de-DE").open().upload(tmp_path / "ward.csv")
    app.sidebar.get_by_text("Model settings").click()
    app.enter("Trees", "50").choose("Method", "BRF").go("What-if")
    app.section("my clinic").section("keep it").main.get_by_role("radio", name="A set risk").click()
    app.wait().enter("Flag at a risk of", "12,5").enter("In my clinic", "1,250")
    expect(app.main).to_contain_text("could be 1250 or 1.250")
    app.enter("In my clinic", "2,5").enter("Why this threshold", "So beschlossen")
    app.main.get_by_role("button", name="Pin this scenario").click()
    before = app.wait().save("Save the model", tmp_path)
    saved, shown = read_model_path(before), app.wait().main.inner_text()
    assert (saved.method, saved.threshold.rule.value, saved.threshold.clinic_prevalence) == (
        "brf",
        0.125,
        0.025,
    )

    content = before.read_bytes()
    app.page.reload()
    expect(app.wait().main).to_contain_text("Pin 1")
    assert app.main.inner_text() == shown
    assert app.save("Save the model", tmp_path).read_bytes() == content


def test_a_lost_connection_keeps_the_upload_and_a_restart_says_that_it_is_gone(browser, tmp_path):
    registry(300).to_csv(tmp_path / "ward.csv", index=False)
    context = browser.new_context()
    # With no time to live, Streamlit drops the session at once, as it does after a long sleep.
    with serve(tmp_path, STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="0") as server:
        app = App(context.new_page(), server.url)
        app.page.add_init_script(KEEP_SOCKET)
        app.open().upload(tmp_path / "ward.csv").go("What-if")
        app.main.get_by_role("radio", name="Few misses").click()
        first = app.wait().enter(SENSITIVITY, "80").page.url
        app.page.evaluate("window.socket.close()")
        expect(app.page).not_to_have_url(first)
        expect(app.wait().main.get_by_role("textbox", name=SENSITIVITY)).to_have_value("80")
        expect(app.go("Threshold").sidebar).to_contain_text("ward.csv")
    with serve(tmp_path, urlsplit(server.url).port):
        expect(app.main).to_contain_text("Your uploaded table is gone", timeout=PATIENCE_MS)
    context.close()
