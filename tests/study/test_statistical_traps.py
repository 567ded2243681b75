"""Tables on which a careless statistic is believably wrong: in Python, the command and the app."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from imbforest_core import StudyData, evaluate_method, fit_model
from imbforest_core.cli import main
from imbforest_core.data.build import Choices, build_dataset, dataset_from_frame
from imbforest_core.examples.samples import load_sample
from imbforest_core.report import elsewhere, enough_events
from tests.pages.widgets import linked, unfold
from tests.study.registry import table_of


def ward(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.normal(60, 12, rows).round(1)})
    frame["unit"] = rng.choice(["a", "b", "c"], rows, p=[0.5, 0.4, 0.1])
    return frame.assign(died=(rng.random(rows) < expit((frame.age - 60) / 10 - 2.2)).astype(int))


def words(app):
    assert not app.exception
    return " ".join(block.value for block in [*app.markdown, *app.caption, *app.warning])


@pytest.fixture
def fit_command(tmp_path, capsys):
    def run(frame, *flags):
        frame.to_csv(table := tmp_path / "ward.csv", index=False)
        command = ["fit", str(table), "--outcome", "died", "--method", "logistic", *flags]
        report = tmp_path / "report.html"
        assert main([*command, "--report", str(report)]) == 0
        return " ".join(capsys.readouterr().out.split()), report.read_text("utf-8")

    return run


def odds_ratio_tab(open_app, frame):
    app = open_app("variables", dataset=dataset_from_frame(frame, "died", name="ward"), trees=10)
    linked(app, "method").set_value("logistic").run()
    app.session_state["variables_tab_3"] = "Odds ratios"
    return app.run()


def test_one_blank_does_not_hide_a_level_without_events(fit_command, open_app):
    complete = ward().query("not (unit == 'c' and died == 1)")
    blank = complete.assign(unit=complete.unit.mask(complete.index == complete.died.idxmax()))
    patient = pd.DataFrame({"age": [85.0], "unit": ["c"]})
    expected, found = (fit_model(f, "died", "logistic")(patient) for f in (complete, blank))
    assert found.risk[0] == pytest.approx(expected.risk[0], rel=0.1) and found.risk[0] > 0.1
    assert "ridge penalty, because some value or level" in fit_command(blank)[1]
    assert "ridge penalty" in words(odds_ratio_tab(open_app, blank))


def test_a_wild_value_is_fitted_as_a_blank(fit_command, open_app):
    wild, blank = (ward().assign(age=[first, *ward().age[1:]]) for first in (123456.7, np.nan))
    found, expected = (evaluate_method(f, "died", "logistic").odds_ratios() for f in (wild, blank))
    pd.testing.assert_frame_equal(found, expected)
    assert "It took 1 value as missing" in fit_command(wild)[1]
    shown = odds_ratio_tab(open_app, wild).table[0].value["Odds ratio"].iloc[0]
    assert float(shown.replace("\\", "")) == pytest.approx(expected.odds_ratio[0], abs=0.01)


def test_a_typed_prevalence_does_not_miscalibrate_the_sites(fit_command, open_app):
    frame = ward(900).assign(site=np.tile(["north", "south", "east"], 300))
    plain, typed = (
        evaluate_method(
            StudyData(frame, "died", split_by="site"), method="logistic", prevalence=given
        )
        for given in (None, 0.05)
    )
    assert typed.sites.observed_expected.tolist() == plain.sites.observed_expected.tolist()
    assert typed.held_out.risk.mean() == pytest.approx(frame.died.mean(), rel=0.03)
    for said in fit_command(frame, "--split-by", "site", "--prevalence", "0.05"):
        assert "left out in turn" in said and "risks are too low" not in said

    dataset = build_dataset(table_of(frame), Choices(outcome="died", split_by="site"))
    app = open_app("what_if", dataset=dataset, trees=10)
    visit = app.session_state["visit"]
    visit.analysis = replace(visit.analysis, method="logistic", prevalence=0.05)
    said = words(unfold(app, "trust"))
    assert "left out in turn" in said and "risks are too low" not in said


def test_a_test_set_is_set_against_the_risks_for_its_own_population():
    cohort = ward(6000, seed=1)
    cases, controls = (ward(4000).query(f"died == {side}").head(300) for side in (1, 0))
    case_control, prevalence = pd.concat([cases, controls]), cohort.died.mean()
    for development, typed, whose in [
        (ward(4000), 0.03, "development"),
        (case_control, prevalence, "assumed"),
    ]:
        data = StudyData(development, "died", event=1, test=cohort)
        found = evaluate_method(data, method="logistic", prevalence=typed)
        assert found.test.observed_expected == pytest.approx(1, abs=0.15)
        verdict = elsewhere.frozen_verdict(found._study.scenario, found._study.test)
        assert f"judged at the {whose} prevalence" in verdict


def test_the_sample_size_counts_patients(fit_command, open_app):
    visits = ward(100).rename_axis("patient").reset_index().loc[np.arange(100).repeat(10)]
    visits["age"] += np.arange(1000) % 10 / 10
    has = f"has only 100 in its 1,000 rows, {ward(100).died.sum()} with the event"
    assert has in fit_command(visits, "--group", "patient")[1]
    dataset = build_dataset(table_of(visits), Choices(outcome="died", group="patient"))
    assert has in words(open_app(dataset=dataset)).replace("\\", "")
    assert enough_events.development_table(dataset).Met[0] == "no"
    assert "100 test patients" in enough_events.cohort_verdict(dataset)


def test_no_column_is_claimed_for_a_model_of_noise(open_app):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 1)) + 0.3 * rng.normal(size=(600, 6)))
    frame = frame.add_prefix("x").assign(died=rng.random(600) < 0.2)
    ranking = evaluate_method(frame, "died", "rf", n_estimators=300).importance()
    assert (ranking.importance > 4 * ranking.standard_error).any()
    assert not (ranking.significant | ranking.model_beats_chance | (ranking.low > 0)).any()
    app = open_app("variables", dataset=dataset_from_frame(frame, "died", name="noise"), trees=20)
    for method in ("rf", "logistic"):
        said = words(linked(app, "method").set_value(method).run())
        assert "clearly uses" not in said and "leans most" not in said
        assert "does not clearly beat chance" in said or "No column helps" in said


def test_the_refit_judges_the_chosen_columns_on_the_chosen_folds(open_app):
    app = unfold(open_app("variables", dataset=load_sample("hypothyroid"), trees=20), "fewer")
    visit = app.session_state["visit"]
    visit.analysis = replace(visit.analysis, validation=replace(visit.analysis.validation, folds=3))
    next(box for box in app.multiselect if box.label == "Columns to keep").set_value(["age", "sex"])
    next(button for button in app.run().button if "Refit" in button.label).click()
    said, own = words(app.run()), float(app.table[0].value.iloc[2, 1].split()[0])
    assert "With your 2 columns, the model is **worse than** with all" in said
    assert float(said.split("a G-mean of ")[1].split()[0]) == pytest.approx(own, abs=0.006)
    assert own < 0.7 and "3-fold" in said.replace("\\", "")
