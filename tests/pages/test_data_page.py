import io

import numpy as np
import pandas as pd
import pytest
from streamlit.runtime.uploaded_file_manager import DeletedFile

from imbforest_core.examples.samples import load_sample
from imbforest_core.figures.rarity import rarity_picture
from imbforest_core.figures.theme import EVENT_COLOR
from pages.shell import uploads
from tests.data.traps import noise
from tests.pages.widgets import data_tab, linked, said

VALIDATION = "Groups, sites and test rows"
ROWS = np.arange(120)
WARD = pd.DataFrame(
    {
        "patient id": ROWS // 2,
        "crp": (ROWS * 37 % 120) / 8,
        "gene": np.resize(["AA", "Aa", "aa"], 120),
        "site": "north",
        "outcome": np.resize(["None"] * 4 + ["Bleed"], 120),
    }
)


def current(app):
    assert not app.exception
    return app.session_state["visit"].dataset


def upload(app, content, name="ward.csv", which=0):
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    app.file_uploader[which].set_value((name, content.encode(), "text/csv")).run()
    return current(app)


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    return current(app)


def choose(app, key, value):
    widget = linked(app, key)
    (widget.select_index(0) if value is None else widget.set_value(value)).run()
    return current(app)


@pytest.fixture
def ward(open_app):
    app = open_app()
    upload(app, WARD)
    return app


def test_it_opens_on_the_default_sample(open_app):
    app = open_app()
    assert any("267 of 7,816 rows (3.4%)" in element.value for element in app.markdown)
    assert [metric.value for metric in app.metric] == ["267", "7,549", "3.42%", "28.3"]


def test_samples_and_simulations(open_app):
    app = open_app()
    assert choose(app, "data_sample", "churn") is load_sample("churn")
    assert press(data_tab(app, VALIDATION), "Remove the test file").test is None
    assert choose(app, "data_sample", "friedman1").events == 25
    assert choose(app, "data_event", "other").events == 1225
    choose(app, "data_sample", "newthyroid")
    linked(app, "data_all").set_value(True).run()
    assert current(app).all_classes
    linked(data_tab(app, "Cohort"), "data_left_out").set_value(["hyperthyroid"]).run()
    assert (current(app).rows, current(app).rows_without_outcome) == (180, 35)


def test_a_sample_s_description_goes_with_its_event(open_app):
    app = open_app(data="abalone")
    assert "very rare" in said(app.main.markdown)
    assert choose(app, "data_outcome", "sex").prevalence > 0.3
    assert app.main.caption[0].value.startswith("From Abalone")
    assert "very rare" not in said(app.main.markdown)


def test_offers_are_taken_up_and_survive_a_page_change(ward):
    assert (current(ward).outcome, current(ward).event) == ("outcome", "Bleed")
    assert current(ward).groups.max() == 59
    assert press(ward, "Merge").X["gene"].nunique() == 1
    key = current(ward).key
    ward.switch_page("../pages/taxonomy.py").run().switch_page("../pages/data.py").run()
    assert (current(ward).key, linked(data_tab(ward, VALIDATION), "data_group").value) == (
        key,
        "patient id",
    )
    assert choose(ward, "data_group", None).groups is None


def test_a_continuous_outcome_gets_a_cutoff(ward):
    assert choose(ward, "data_outcome", "crp").event == "≥ 13.5"
    assert any("“crp ≥ 13\\.5”" in element.value for element in ward.markdown)
    linked(ward, "data_cutoff").set_value("3,0").run()
    assert choose(ward, "data_side", "<").y.tolist() == (WARD.crp < 3).tolist()


def test_a_refused_choice_springs_back(ward):
    before = current(ward)
    assert choose(ward, "data_outcome", "site") is before
    assert "only one class" in ward.error[0].value
    assert linked(ward, "data_outcome").value == "outcome"
    assert press(ward, "Dismiss") is before and not ward.error


def test_a_refused_file_can_be_read_another_way(ward):
    before = current(ward)
    assert upload(ward, "Counts\n", "empty.csv") is before and "no rows" in ward.error[0].value
    assert (
        upload(ward, "n,y\n" + "a,b\n" * 30 + "x,w,y\n" + "1.5,2,no\n2.5,3,yes\n" * 4, "two.csv")
        is before
    )
    ward.number_input[0].set_value(32)
    dataset = press(ward, "Read again")
    assert ([error.value for error in ward.error], dataset.rows) == ([], 8)


def test_a_test_file(ward):
    assert len(ward.main.file_uploader) == 1, "A closed tab is not drawn."
    data_tab(ward, VALIDATION)
    assert upload(ward, WARD.drop(columns="crp"), "new.csv", which=1).test is None
    assert "crp" in ward.error[0].value
    assert upload(ward, WARD[:20], "new.csv", which=1).test is None
    assert "Every test row is of a patient" in said(ward.markdown)
    assert press(ward, "You mean to test").test.events == 4
    assert upload(ward, WARD[:100]).test is None


def test_a_corrected_file_of_the_same_name_and_size(ward):
    assert upload(ward, WARD.to_csv(index=False).replace("None", "none", 1)).events == 24
    before = current(ward).key
    corrected = WARD.assign(outcome=np.roll(WARD.outcome, 1))
    assert upload(ward, corrected).key != before and current(ward).y[0]


@pytest.mark.parametrize(
    ("events", "rows", "squares", "marked", "words"),
    [
        (267, 7816, 1000, 34, "34 in every 1,000"),
        (5, 103, 103, 5, "5 of 103"),
        (2, 10**5, 1000, 1, "0.02 in"),
    ],
)
def test_the_squares_can_be_counted(events, rows, squares, marked, words):
    picture, proportion = rarity_picture(events, rows)
    assert (picture.count("<rect"), picture.count(EVENT_COLOR)) == (squares, marked)
    assert words in proportion


def test_an_upload_that_the_browser_sends_again_is_ignored(monkeypatch):
    taken, widget = [], {}
    monkeypatch.setattr(uploads.st, "session_state", session := {})
    monkeypatch.setattr(uploads.st, "file_uploader", lambda _, **given: widget.update(given))
    uploads.ask_for_file("Table", "data", lambda *file: taken.append(file))
    session[widget["key"]] = DeletedFile("handed over already")
    widget["on_change"]()
    assert taken == [] and session["uploads"] == 0


def test_a_guessed_outcome_says_so_and_warnings_follow_the_visitor(ward):
    assert any("is a guess" in block.value for block in ward.main.markdown)
    warnings = len(choose(ward, "data_outcome", "crp").warnings)
    assert not any("is a guess" in block.value for block in ward.main.markdown)
    assert any(f"{warnings} warning" in block.value for block in ward.sidebar.markdown)


@pytest.mark.parametrize("page", ["threshold", "compare"])
def test_figures_warn_of_a_repeating_identifier_once_its_grouping_is_undone(ward, page):
    def is_cautioned():
        ward.switch_page(f"../pages/{page}.py").run()
        return any("may be too good" in caption.value for caption in ward.caption)

    assert not is_cautioned()
    press(ward.switch_page("../pages/data.py").run(), "Undo")
    assert is_cautioned()


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return content.getvalue()


def test_another_sheet_keeps_the_choices_that_still_apply(open_app):
    app, first = open_app(), WARD.assign(units=2 * (WARD.outcome == "Bleed"))
    second = WARD[:100].replace("Bleed", "Clot")
    app.file_uploader[0].set_value(("w.xlsx", workbook(old=first, new=second), "x")).run()
    assert "new (101 rows, 5 columns)" in linked(app, "data_sheet").options
    app.button("data_precaution_1").click().run()
    choose(app, "data_event", "None")
    choose(app, "data_event", "Bleed")
    dataset = choose(app, "data_sheet", "new")
    assert (dataset.rows, dataset.event, dataset.group_column) == (100, "Clot", "patient id")
    assert "what was overruled in “units” and the event “Bleed”" in said(app.warning)


def test_codes_for_missing_can_be_declared(ward):
    assert choose(ward, "data_missing", ["crp=0"]).X["crp"].isna().sum() == 1
    assert choose(ward, "data_missing", ["nowhere=1"]).X["crp"].isna().sum() == 1
    assert "no column “nowhere”" in said(ward.error)
    assert choose(ward, "data_missing", []).X["crp"].notna().all()


def test_a_test_file_in_other_units_is_asked_about(open_app):
    app, frame = open_app(), noise().assign(age=lambda f: f.age / 40)
    upload(app, frame[:300])
    data_tab(app, VALIDATION)
    assert upload(app, frame[300:].assign(age=frame.age * 88), "new.csv", which=1).test is None
    next(box for box in app.text_input if box.label == "Multiply it by").set_value("1/88")
    assert press(app, "Convert").test.X.age.tolist() == pytest.approx(frame.age[300:].tolist())


def test_follow_up_is_offered_and_a_bad_horizon_loses_nothing(open_app):
    app = open_app(data="rotterdam")
    assert ("Lost early", "39") in [(metric.label, metric.value) for metric in app.metric]
    assert "Kaplan–Meier risk is 14.8%" in said(app.caption)
    assert "follow-up days" not in choose(app, "data_time", None).X
    assert press(app, "Set a horizon").event == "died within 1095 days"
    assert choose(app, "data_horizon", "9000").event == "died within 1095 days"
    assert "past all follow-up" in said(app.error)
    assert choose(app, "data_horizon", "365").event == "died within 365 days"


def test_a_guessed_encoding_is_changed_beside_the_file_s_name(open_app):
    app, content = open_app(), WARD.replace("Bleed", "Öldü").to_csv(index=False).encode("cp1254")
    app.file_uploader[0].set_value(("w.csv", content, "text/csv")).run()
    assert choose(app, "data_encoding", "cp1251").event == "Цldь"
    assert choose(app, "data_encoding", "cp1254").event == "Öldü" and "Dropped" not in said(
        app.warning
    )
