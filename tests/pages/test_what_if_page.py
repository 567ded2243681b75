from dataclasses import replace

import pytest

from imbforest_core import RFQClassifier
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import load_sample
from imbforest_core.report.appraisal import appraise
from imbforest_core.study.study import Study
from pages.shell import link
from tests.pages.widgets import linked, said, set_q, set_rule, unfold

YEAST = load_sample("yeast")


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception


def rule(app):
    return linked(app, "whatif_answer").value or linked(app, "whatif_more").value


def q(app):
    return app.session_state["visit"].q


@pytest.fixture
def tuned(open_app):
    app = open_app("what_if", data="yeast", trees=60)
    set_rule(app, "sensitivity")
    return linked(app, "whatif_sensitivity").set_value("70").run()


@pytest.mark.parametrize("typed", ["0.037", "0", "1"])
def test_the_shared_q_gives_the_forests_own_counts(open_app, typed):
    app = unfold(open_app("what_if", data="yeast", q=typed, trees=60), "How accurate")
    scores = RFQClassifier(60, random_state=0).fit(YEAST.X, YEAST.y).oob_scores_
    flagged, cells = scores >= float(typed), app.table[0].value.iloc[:, 1].str.replace("\\", "")
    assert rule(app) == "q"
    assert cells[0].endswith(f" {flagged[YEAST.y].sum()} of 51")
    assert cells[1].endswith(f" {(~flagged[~YEAST.y]).sum():,} of 1,433")


def test_the_gravest_caution_needs_no_click_and_what_is_closed_is_not_worked_out(open_app):
    app = open_app("what_if", data="yeast", method="logistic", refits="yes", trees=20)
    study = app.session_state["visit"].study
    worst, *further = appraise(study)
    assert worst.text in said(app.markdown) and further[-1].text not in said(app.markdown)
    assert not (app.get("plotly_chart") or app.table or app.main.download_button)
    refits = Study.resampled.of(study)
    assert study.has_refits and not study.store.find(refits.name, refits.key)
    assert "Save the model" in [each.label for each in unfold(app, "keep it").download_button]
    assert study.store.find(refits.name, refits.key)
    assert further[-1].text in said(unfold(app, "trust").markdown)


def test_a_new_seed_makes_a_tuned_threshold_stale_until_it_is_tuned_again(tuned):
    app, before = unfold(tuned, "keep it"), q(tuned)
    assert not app.warning
    linked(app, "seed").set_value(1).run()
    assert "stale" in said(app.warning) and "before the seed changed" in said(app.warning)
    assert q(app) == before and "Save the model" not in [b.label for b in app.download_button]

    linked(app, "seed").set_value(0).run()
    assert not app.warning and rule(app) == "sensitivity"

    linked(app, "seed").set_value(1).run()
    press(app, "Tune it again")
    assert not app.warning and rule(app) == "sensitivity" and q(app) != before
    assert "Save the model" in [button.label for button in app.download_button]


def test_a_changed_predictor_makes_it_stale_and_marks_the_pins(tuned):
    app, visit = unfold(tuned, "my clinic"), tuned.session_state["visit"]
    press(app, "Pin this")
    schema = replace(YEAST.schema, predictors=YEAST.schema.predictors[1:])
    visit.change(replace(YEAST, X=YEAST.X.iloc[:, 1:], schema=schema, key="fewer"), visit.analysis)
    app.run()
    assert "before the predictors or rows changed" in said(app.warning)
    assert "another model" in app.table[0].value.columns[1]
    press(app, "Keep q")
    assert not app.warning and rule(app) == "published"


def test_a_q_moved_on_another_page_replaces_the_rule(tuned):
    set_q(tuned, 0.2)
    assert rule(tuned.run()) == "q" and q(tuned) == 0.2 and not tuned.warning


def test_a_sensitivity_that_needs_q_0_says_so_and_carries_over_to_another_method(tuned):
    app = linked(tuned, "whatif_sensitivity").set_value("100").run()
    assert "that would flag everyone" in said(app.warning) and q(app) > 0
    press(app, "Ask for about 100%")
    assert "needs q = 0" in said(app.warning) and q(app) == 0
    linked(app, "method").set_value("brf").run()
    unfold(app, "How accurate")
    assert rule(app) == "sensitivity" and app.table[0].value.columns[1].startswith("BRF")


def test_a_promise_shows_its_price_and_the_method_that_can_keep_it(tuned):
    assert "To be 95% sure of 70%, it finds" in said(tuned.markdown)
    app = linked(tuned, "whatif_sensitivity").set_value("90").run()
    assert "RFQ cannot promise" in said(app.warning) and "can promise 90%" in said(app.markdown)
    assert "cannot promise" not in said(app.markdown)
    press(app, "Switch to")
    assert not app.warning and "To be 95% sure of 90%" in said(app.markdown)
    sure = q(app)
    press(app, "Ask for about 90%")
    assert q(app) > sure and link.of_visit(app.session_state["visit"])[0]["confidence"] == ["none"]


def test_an_existing_score_waits_for_its_direction_and_joins_every_view(open_app):
    app, column = open_app("what_if", data="yeast", trees=60), YEAST.X.columns[0]
    unfold(app, "How accurate", "my clinic", "trust")
    linked(app, "whatif_own_column").set_value(column).run()
    assert "higher or lower" in said(app.info) and app.table[0].value.shape[1] == 3
    linked(app, "whatif_own_higher").set_value(False).run()
    linked(app, "whatif_clinic_percent").set_value("20").run()
    assert app.table[0].value.shape[1] == 4 and "This assumes" in said(app.info)
    assert f"“{column}”" in said(app.markdown).split("treating all")[1]
    for details, assessment, words in (
        ("By subgroup", "Are the risks right?", f"“{column}” gave the"),
        ("Missed cases", "Will the threshold hold?", f"“{column}” has a sensitivity"),
    ):
        app.session_state["whatif_details"], app.session_state["whatif_evidence"] = (
            details,
            assessment,
        )
        assert not app.run().exception and words in said(app.markdown)
    assert f"“{column}” misses" in said(app.markdown)


def test_predict_uses_the_tuned_threshold_and_warns_of_an_odd_patient(open_app):
    app, column = open_app("predict", data="yeast", q="0", trees=60), YEAST.X.columns[0]
    assert not app.metric and not app.warning
    linked(app, f"input_numeric_{column}").set_value("1.4").run()
    assert app.metric[2].value == "Flagged"
    assert "outside the training range" in said(app.warning)
    linked(app, "patient_start").set_value("A row of the table").run()
    assert linked(app, f"input_numeric_{column}").value == str(YEAST.X[column][0])
    assert "the final model learnt from it" in said(app.info) and not app.warning


def test_the_threshold_page_flags_a_stale_q_until_it_is_moved(tuned):
    app = tuned.switch_page("../pages/threshold.py").run()
    assert not app.warning
    linked(app, "seed").set_value(1).run()
    assert "a sensitivity of at least 70%, with 95% confidence, was chosen before the seed" in said(
        app.warning
    )
    assert "stale" in said(app.switch_page("../pages/what_if.py").run().warning)
    assert "stale" in said(app.switch_page("../pages/threshold.py").run().warning)
    set_q(app, 0.2)
    assert not app.run().warning and not app.exception


@pytest.mark.parametrize("page", ["what_if", "predict", "variables"])
def test_an_event_called_yes_is_named_with_its_column(open_app, page):
    frame = YEAST.X.assign(sepsis=["Yes" if event else "No" for event in YEAST.y])
    app = open_app(page, dataset=dataset_from_frame(frame, "sepsis", name="ward"), trees=40)
    assert "Event: sepsis = Yes" in said(app.sidebar.markdown)
    assert "sepsis = Yes" in said(app.main.markdown)


def test_another_forest_takes_over_the_rule_of_a_stale_threshold(tuned):
    app = linked(tuned, "seed").set_value(1).run()
    linked(app, "method").set_value("brf").run()
    assert (rule(app), linked(app, "whatif_sensitivity").value) == ("sensitivity", "70")


def test_predict_flags_nobody_by_a_stale_threshold(tuned):
    app = linked(tuned, "seed").set_value(1).run()
    app.switch_page("../pages/predict.py").run()
    assert "stale" in said(app.warning) and "patient" not in said(app.main.markdown)
    press(app, "Tune it again")
    assert linked(app, "patient_start").set_value("Typical values").run().metric


def test_an_established_cut_off_is_not_tuned_again(open_app):
    app, column = open_app("what_if", data="yeast", trees=60), YEAST.X.columns[0]
    for name, value in (("column", column), ("higher", False), ("cut_off", "0,6")):
        linked(app, f"whatif_own_{name}").set_value(value).run()
    app.session_state["whatif_evidence"] = "Will the threshold hold?"
    words = said(unfold(app, "trust").markdown)
    assert "at your own cut-off, ≥ 0.6" in words and f"“{column}” has a sensitivity" not in words


def test_a_reload_says_that_the_saved_model_was_closed(open_app):
    assert "saved model was closed" in said(open_app("predict", model="upload", trees=40).warning)


def test_a_points_score_shows_its_card_and_price_and_refits_when_asked(open_app):
    page = open_app("what_if", data="newthyroid", method="points", trees=10, folds="2")

    def text():
        return " ".join(each.value for each in page.markdown)

    assert "Flag at a total of" in text() and "the simplicity costs" in text()
    unfold(page, "trust")
    assert "other decision" not in text()
    next(each for each in page.button if each.label == "Refit on resamples").click().run()
    assert "would get the other decision" in text() and not page.exception
