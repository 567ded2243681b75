"""Figures that a reader can set against each other, or work out from the table."""

import numpy as np
import pytest

from imbforest_core import Study, StudyData, load_model
from imbforest_core.data.rows import Rows
from imbforest_core.formatting import share
from imbforest_core.report import calibration
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.sections.summary import add_study_summary
from imbforest_core.threshold.assessment import judge
from imbforest_core.threshold.subgroups import by_subgroup
from tests.report.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
UNUSED = ["news", "ethnicity"]


def followed(seed):
    frame, rng = cohort(2500, seed)[["age", "sex", "news"]], np.random.default_rng(seed)
    died = rng.exponential(20 * np.exp((62 - frame.age) / 20 - 0.5 * (frame.sex == "male")))
    lost = rng.exponential(5, len(frame))
    return frame.assign(
        years=np.minimum(died, lost),
        status=np.where(died < lost, "died", "alive"),
        news=frame.news.where(frame.sex == "male"),
    )


def kaplan_meier(frame, horizon):
    frame = frame.sort_values("years")
    died = (frame.status == "died") & (frame.years <= horizon)
    return 1 - np.prod(1 - died / np.arange(len(frame), 0, -1))


def test_with_loss_to_follow_up_subgroups_and_rivals_keep_the_weights_of_their_cohort():
    test = followed(1)
    data = StudyData(
        followed(0), "status", event="died", time="years", horizon=3, ignore="news", test=test
    )
    study = Study(data, method="logistic", subgroups="sex", existing_score="news", refits="no")
    risks, found = study.model(test).risk.to_numpy(), study.test_examination
    for each in found.subgroups["sex"]:
        inside = (test.sex == each.label).to_numpy()
        by_hand = kaplan_meier(test[inside], 3) / risks[inside].mean()
        assert each.observed_over_expected.value == pytest.approx(by_hand, rel=0.04)
    # The existing score is known for the men alone.
    rival, men = found.rivals[0], found.subgroups["sex"][1]
    assert rival.theirs["auc"].value + rival.lead["auc"].value == pytest.approx(men.auc.value)


def test_a_saved_model_allows_for_a_files_sites_as_the_study_does_for_its_test_set(tmp_path):
    frame, test = (cohort(600, seed) for seed in (0, 1))
    for part in (frame, test):
        part["hospital"] = np.array(list("ABCD"))[np.arange(600) % 4]
    data = StudyData(frame, "died", ignore=UNUSED, split_by="hospital", test=test)
    study = Study(data, method="logistic", refits="no")
    study.model.save(path := tmp_path / "model.imbforest")
    with_sites, without = (
        load_model(path).validate(x.drop(columns="died"), x.died)
        for x in (test, test.drop(columns="hospital"))
    )
    for name, expected in study.test.estimates.items():
        if name != "brier":
            found = with_sites[[f"{name}_low", f"{name}_high"]].tolist()
            assert found == pytest.approx([expected.low, expected.high])
    assert with_sites.auc_high - with_sites.auc_low > without.auc_high - without.auc_low


def test_a_subgroup_of_everyone_has_the_intervals_of_the_whole():
    frame = cohort(800, slope=0.1, shift=1).assign(ward="A")
    study = Study(StudyData(frame, "died", ignore=UNUSED), method="logistic", subgroups="ward")
    assert study.calibrated.learning.variance > 1.5
    (examined,) = study.examination.subgroups["ward"]
    (shown,) = by_subgroup(study.scenario, study.subgroups[0])
    assert examined.accuracy == shown.accuracy == study.scenario.accuracy


def test_a_forest_gives_no_importance_to_a_column_that_only_tells_the_sites_apart():
    frame = cohort(1200, sites=4, site_spread=2, shift=1)
    frame["beds"] = frame.hospital.map({"H00": 150, "H01": 900, "H02": 420, "H03": 600})
    data = StudyData(frame, "died", ignore=UNUSED, split_by="hospital")
    importance = Study(data, n_estimators=40).quick_ranking.set_index("column").importance
    assert importance["beds"] == pytest.approx(0) and importance["age"] > 0.02


def test_too_few_to_tell_counts_the_class_that_is_short():
    rng = np.random.default_rng(0)
    risks = rng.uniform(0.02, 0.98, 300)
    rows = Rows(rng.random(300) < risks)
    judged = judge(("logistic", "It"), rows, risks, risks, rows.prevalence, 0)
    near = judged.calibration.bin_near(0.97)
    assert near.events >= 10
    assert f"with {near.rows - near.events:.0f} non-event" in calibration.verdict(judged, 0.97)


def test_the_summary_says_at_which_prevalence_the_test_set_is_judged():
    data, document = StudyData(cohort(600), "died", ignore=UNUSED, test=cohort(600, 1)), Document()
    add_study_summary(document, Study(data, method="logistic", prevalence=0.01, refits="no"), [])
    prevalence = share((cohort(600).died == "yes").mean())
    assert document.says(f"judged at the development prevalence, {prevalence}.")
