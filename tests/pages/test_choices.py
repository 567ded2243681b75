"""One owner for each choice: links, widgets' defaults, and what is set aside."""

import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from imbforest_core.examples.samples import DEFAULT_SAMPLE
from imbforest_core.study.analysis import Analysis
from pages.parts.lessons.address import NAMES
from pages.shell import history, link, state, view
from tests.data.traps import noise
from tests.pages.widgets import data_tab, linked, said, unfold

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "teaching.md"
LINKS = sorted(set(re.findall(r"lessons\?([\w=&.]+)", GUIDE.read_text("utf-8"))))


@pytest.mark.parametrize("query", LINKS)
def test_a_link_in_the_teaching_guide_sets_its_controls_and_nothing_else(query, open_app):
    asked = dict(parse_qsl(query))
    app = open_app("lessons", **asked)
    for name, typed in asked.items():
        value = linked(app, f"lesson_{name}").value
        assert value == (typed if isinstance(value, str) else float(typed))
    visit = app.session_state["visit"]
    assert visit.analysis == Analysis.of(state.load_shipped(DEFAULT_SAMPLE)) and not visit.view


def test_no_name_in_an_address_has_two_meanings():
    assert view.NAMES.isdisjoint({*link._OPTIONS, *NAMES, "data", "work", "model", "key"})


@pytest.mark.parametrize("page", ["data", "what_if", "compare", "predict"])
def test_every_widget_that_shows_a_choice_has_it_as_its_default(page, open_app):
    chosen = {
        "method": "logistic",
        "methods": "rf,logistic",
        "existing-score": "age",
        "trees": 20,
    }
    app = open_app(page, data="rotterdam", group="patient", subgroup="grade", **chosen)
    if page in ("what_if", "compare"):
        unfold(app)
    for box in (*app.selectbox, *app.radio):
        if re.match(r"\d+_", box.key or "") and box.value is not None:
            assert box.proto.default == box.index, box.label
    for box in app.multiselect:
        if re.match(r"\d+_", box.key or ""):
            assert list(box.proto.default) == box.indices, box.label


def test_a_link_carries_the_data_choices_too(open_app):
    app = open_app(data="rotterdam", horizon="730", where="age>=50", ignore="grade", cost="9")
    visit = app.session_state["visit"]
    parameters, is_whole = link.of_visit(visit)
    assert is_whole and link.follow("rotterdam", parameters).analysis == visit.analysis
    assert visit.dataset.event == "died within 730 days" and "grade" not in visit.dataset.X


@pytest.mark.parametrize("asked", [{"q": "7"}, {"method": "oak"}, {"where": "nothing>1"}])
def test_a_link_that_cannot_be_followed_says_so(asked, open_app):
    app = open_app(data="yeast", **asked)
    assert "were left out" in said(app.warning) and app.session_state["visit"].sample_key == "yeast"


def test_choices_are_set_aside_for_another_table_and_come_back(open_app):
    app = open_app(
        data="yeast", risk="0.2", prevalence="0.1", **{"existing-score": "McGeoch signal"}
    )
    visit = app.session_state["visit"]
    before = visit.analysis = visit.study.but(notes="Agreed").analysis
    linked(app, "data_sample").set_value("wilms").run()
    assert (visit.analysis.notes, visit.analysis.existing_score) == ("", None)
    assert "set aside" in said(app.warning)
    linked(app, "data_sample").set_value("yeast").run()
    assert visit.analysis == before


def test_an_existing_score_comes_back_when_its_column_does(open_app):
    app = open_app(data="yeast", **{"existing-score": "McGeoch signal"})
    linked(data_tab(app, "Groups, sites and test rows"), "data_group").set_value(
        "McGeoch signal"
    ).run()
    assert app.session_state["visit"].analysis.existing_score is None
    linked(app, "data_group").select_index(0).run()
    assert app.session_state["visit"].analysis.existing_score.column == "McGeoch signal"


def test_undo_keeps_earlier_tables_only_within_its_memory(open_app, monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 250_000)
    app = open_app()
    for seed in range(4):
        content = noise(seed=seed).to_csv(index=False).encode()
        app.file_uploader[0].set_value((f"{seed}.csv", content, "text/csv")).run()
    kept = [step.source.dataset.name for step in app.session_state["history"].past]
    assert kept == ["1.csv", "2.csv", "3.csv"]
    app.button("undo").click().run()
    assert app.session_state["visit"].dataset.name == "2.csv"
