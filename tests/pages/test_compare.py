from dataclasses import replace

import numpy as np
import pandas as pd

from imbforest_core.compare import results
from imbforest_core.compare.comparison import compare
from imbforest_core.compare.remarks import ete_reading
from imbforest_core.compare.verdict import advised, headline, risk_verdict, verdict
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import load_sample
from imbforest_core.formatting import with_interval
from imbforest_core.models.methods import DEFAULT_METHODS, FAMILIES
from imbforest_core.models.settings import ModelSettings
from imbforest_core.study import study
from imbforest_core.validation.splits import FoldPlan
from pages.shell.text import literal
from tests.pages.widgets import linked, unfold

LOGISTIC = "Logistic regression", "Logistic regression with splines", "Ridge regression"
FIGURES = ["What are all the figures?"]


def table(events=30):
    y = np.arange(200) < events
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(1.5 * y), "y": y})
    return dataset_from_frame(frame, "y", True, name="table")


def measures(page):
    return page.dataframe[0].value.set_index("Measure")


def open_tab(page, name):
    page.session_state[f"compare_tab_{len(page.tabs) - len(FAMILIES)}"] = name
    assert not page.run().exception
    return next(tab for tab in page.tabs if tab.label == name)


def tick(page, key, wanted=True):
    return linked(page, f"compare_{key}").set_value(wanted).run()


def said(page):
    return [block.value for block in page.main.markdown]


def test_it_opens_on_the_librarys_figures_with_the_published_thresholds_a_switch_away(open_app):
    page = open_app("compare", dataset=table(), trees=20)
    expected = compare(table(), DEFAULT_METHODS, ModelSettings(trees=20), FoldPlan(), fair=True)
    assert said(page) == [f"##### {literal(headline(expected))}"] and not page.dataframe
    assert not page.get("plotly_chart") and headline(expected).count(". ") == 1
    chart = "".join(each.proto.body for each in page.main.get("html"))
    assert all(with_interval(expected.estimate(key)) in chart for key in DEFAULT_METHODS)
    key = advised(expected)
    assert f"{expected.label(key)} does as well as any" in risk_verdict(expected)
    assert f"{expected.label(key)} ranks as well as any" in headline(expected)
    assert page.button("use_advised").click().run().session_state["visit"].analysis.method == key
    unfold(page, "Which", "figures")
    assert list(measures(page)) == ["RFQ", "BRF", "ETE (OOB)", "Blend", *LOGISTIC]
    assert literal(risk_verdict(expected)) in said(page)
    for judged in (expected, expected.at(fair=False)):
        assert {literal(verdict(judged)), f"##### {literal(headline(judged))}"} < set(said(page))
        assert measures(page).loc["G-mean"].to_dict() == {
            judged.label(key): with_interval(judged.estimate(key)) for key in DEFAULT_METHODS
        }
        linked(page, "thresholds").set_value("published").run()
    assert literal(ete_reading(expected).line) in said(page)
    for name in ("Differences", "Curves", "Event types", "ETE's trees"):
        assert open_tab(page, name).get("plotly_chart")
    counts = open_tab(page, "Counts").dataframe[0].value
    assert (counts["Events found"] + counts["Events missed"] == 30).all()


def test_only_what_a_change_touches_is_fitted_again(open_app, monkeypatch):
    page = open_app("compare", dataset=table(), trees=20, opened=FIGURES)
    before, asked, run_methods = measures(page), [], results.run_methods
    monkeypatch.setattr(
        study, "run_methods", lambda *terms: asked.append(terms[1]) or run_methods(*terms)
    )
    page.button("preset_For a clinical model").click().run()
    tick(page, "shrink")
    assert asked == [["shrink"]]
    assert list(measures(page)) == ["Blend", *LOGISTIC, "RFQ", "SHRINK"]
    tick(page, "logistic-splines", False)
    tick(page, "blend", False)
    tick(page, "ridge", False)
    linked(page, "trees").set_value("21").run()
    assert asked[1:] == [["rfq"]]
    linked(page, "compare_folds").set_value(3).run()
    assert asked[2:] == [["logistic", "rfq", "shrink"]]
    assert measures(page).loc["AUC", "RFQ"] != before.loc["AUC", "RFQ"]
    analysis = page.session_state["visit"].analysis
    assert (analysis.compared, analysis.validation.folds) == (("logistic", "rfq", "shrink"), 3)
    for key in analysis.compared:
        tick(page, key, False)
    assert "at least one method" in page.info[0].value and not page.dataframe


def test_a_row_hands_its_method_to_the_other_pages(open_app):
    page = unfold(open_app("compare", dataset=table(), trees=10), "each method")
    assert page.button("use_rfq").disabled
    page.button("use_logistic").click().run()
    assert page.session_state["visit"].analysis.method == "logistic"
    assert page.button("use_logistic").label == "In use" and not page.button("use_rfq").disabled
    assert not any("For a fair one" in each.value for each in page.caption)
    page.button("use_ete").click().run()
    assert any("published threshold of 0.5. For a fair one" in each.value for each in page.caption)


def test_the_report_owns_up_to_every_method_that_was_tried(open_app):
    app = open_app("compare", data="newthyroid", methods="shrink,logistic")
    linked(app, "compare_logistic").uncheck().run()
    shown = app.session_state["visit"].study
    assert shown.methods_to_compare == ("shrink",)
    assert set(shown.comparison.results) == {"shrink", "logistic", "logistic-splines", "rfq"}


def test_too_few_events_says_what_to_do_and_that_works(open_app):
    page = open_app("compare", dataset=table(events=3), trees=20, opened=FIGURES)
    assert "Use 3 folds" in page.error[0].value
    linked(page, "compare_folds").set_value(3).run()
    assert not page.error and measures(page).shape[1] == len(DEFAULT_METHODS)


def test_a_test_file_without_events_breaks_no_tab(open_app):
    dataset = table()
    page = open_app(
        "compare",
        dataset=replace(
            dataset, test=replace(dataset, per_row=replace(dataset.per_row, y=dataset.y & False))
        ),
        trees=10,
        opened=FIGURES,
    )
    assert "undefined" not in set(measures(page).loc["G-mean"])
    for tab in ("Curves", "Event types", "ETE's trees", "On the test set"):
        assert not open_tab(page, tab).error
    assert set(measures(page).loc["G-mean"]) == {"undefined"}


def test_all_classes(open_app):
    dataset = replace(load_sample("newthyroid"), all_classes=True, key="all classes")
    page = open_app("compare", dataset=dataset, trees=20, opened=FIGURES)
    assert list(measures(page)) == ["RFQ", "BRF", "Blend", *LOGISTIC]
    assert {"Weighted G-mean", "Sensitivity for hyperthyroid"} < set(measures(page).index)
    assert "class method" in tick(page, "ete").warning[0].value
    assert open_tab(page, "Differences").get("plotly_chart")
    counts = open_tab(page, "Counts").dataframe[0].value.set_index("True class")
    assert counts.sum(axis=1).tolist() == [150, 35, 30]


def test_a_long_comparison_waits_to_be_asked(open_app, monkeypatch):
    monkeypatch.setattr(results, "fit_seconds", lambda *_: 60.0)
    page = open_app("compare", dataset=table(), trees=10, opened=FIGURES)
    visit = page.session_state["visit"]
    visit.analysis = replace(visit.analysis, compared=("rfq", "rf"))
    page.run()
    assert not page.dataframe
    assert list(measures(page.button("start_compare").click().run())) == ["RFQ", "RF"]
