"""Judging a saved model on another cohort, and recalibrating it to one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, precision_score, recall_score, roc_auc_score

from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.data.choices import FollowUp
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy.archive import model_bytes, read_model
from imbforest_core.deploy.cohorts import column_shifts, shifts_verdict
from imbforest_core.deploy.overlap import (
    CALIBRATION_FILE,
    NOT_CHECKED,
    TrainingRows,
    training_rows,
    training_rows_in,
)
from imbforest_core.deploy.recalibrating import recalibrated
from imbforest_core.deploy.scoring import score_table
from imbforest_core.deploy.validating import validate, why_not_validated
from imbforest_core.errors import DataError
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule
from tests.deploy.wards import DATASET, NEW, TRAINING, table, ward

Y = (NEW.ill == "yes").to_numpy()


def test_the_figures_are_scikit_learns(model):
    scored = score_table(model, table(NEW))
    scores, risks, flags = (column for _, column in scored.results.items())
    line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risks).to_frame(), Y)
    wanted = {
        "rows": 400,
        "events": Y.sum(),
        "threshold": model.threshold.q,
        "tpr": recall_score(Y, flags),
        "tnr": recall_score(~Y, 1 - flags),
        "ppv": precision_score(Y, flags),
        "npv": precision_score(~Y, 1 - flags),
        "auc": roc_auc_score(Y, scores),
        "brier": brier_score_loss(Y, risks),
        "observed_expected": Y.sum() / risks.sum(),
        "calibration_slope": line.coef_[0, 0],
    }
    found = validate(model, scored).to_dict()
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-5)


def test_training_rows_among_new_ones_are_left_out_when_the_table_is_at_hand(model):
    mixed = table(pd.concat([TRAINING, NEW[:100]]))
    learnt = training_rows(model, DATASET, table(TRAINING))
    scored = score_table(model, mixed, learnt=learnt)
    found = validate(model, scored)
    alone = validate(model, score_table(model, table(NEW[:100]), learnt=learnt))
    assert found.estimates == alone.estimates and NOT_CHECKED not in found.notices
    assert found.rows == 100 and "learnt from 500 of" in scored.notices[0]
    assert NOT_CHECKED in validate(model, score_table(model, mixed)).notices


def test_the_training_table_is_known_under_other_choices_and_no_other_is(model):
    same_file = build_dataset(table(TRAINING), Choices("ill", roles={"age": "ignored"}))
    assert training_rows(model, same_file, table(TRAINING)).X.equals(DATASET.X)
    assert training_rows(model, build_dataset(table(NEW), Choices("ill")), table(NEW)) is None


def test_later_visits_of_training_patients_are_left_out_and_their_doubles_stay(model):
    returning = NEW.assign(patient=NEW.patient.mask(NEW.index < 30, TRAINING.patient))
    returning.iloc[30:33, 1:4] = TRAINING.iloc[:3, 1:4]
    for learnt in (TrainingRows.of(DATASET), training_rows_in(model, table(TRAINING))):
        scored = score_table(model, table(returning), learnt=learnt)
        assert scored.is_judged.tolist() == (NEW.index >= 30).tolist()
        assert "30 rows of patients whom the model learnt from" in scored.notices[0]


def test_training_rows_under_new_identifiers_are_still_left_out(model):
    renamed = pd.concat([TRAINING[:200].assign(patient=lambda x: "Z" + x.patient), NEW[:100]])
    scored = score_table(model, table(renamed), learnt=TrainingRows.of(DATASET))
    assert not scored.is_judged[:200].any() and scored.is_judged[200:].sum() >= 95


def test_two_files_that_each_number_their_rows_share_no_patient(model):
    learnt = TrainingRows(DATASET.X, pd.DataFrame({"id": TRAINING.index + 1}))
    scored = score_table(model, table(NEW.assign(id=NEW.index + 1)), learnt=learnt)
    assert scored.is_judged.sum() >= 390 and not scored.overlap.doubt


def test_rows_that_are_equal_by_chance_are_not_taken_for_training_rows(model):
    def coarse(frame):
        return table(frame.assign(age=frame.age // 20 * 20, lactate=frame.lactate.round()))

    learnt = TrainingRows(score_table(model, coarse(TRAINING)).matched.X, pd.DataFrame())
    found = validate(model, score_table(model, coarse(NEW), learnt=learnt))
    assert found.rows == 400 and "by chance" in found.notices[0]
    assert "too good" not in found.notices[0]


def test_an_outcome_under_another_name_is_asked_for_and_can_be_named(model):
    renamed = table(NEW.rename(columns={"ill": "sick"}))
    problem = why_not_validated(model, score_table(model, renamed), "Pick it.")
    assert "no column “ill”" in problem and "“patient” and “sick”. Pick it." in problem
    named = validate(model, score_table(model, renamed, outcome="sick"))
    assert named.estimates == validate(model, score_table(model, table(NEW))).estimates
    recoded = table(NEW.drop(columns="ill").assign(sick=Y + 1))
    assert validate(model, score_table(model, recoded, outcome="sick")) is None
    labelled = validate(model, score_table(model, recoded, outcome="sick", events=["2"]))
    assert labelled.estimates == named.estimates
    with pytest.raises(DataError, match="one of the model's inputs"):
        score_table(model, renamed, outcome="age")


def test_a_named_event_is_found_in_every_spelling_and_unknown_outcomes_judge_nothing(model):
    spelt = NEW.ill.mask(NEW.index % 2 == 0, NEW.ill.str[0].str.upper())
    scored = score_table(
        model, table(NEW.assign(ill=spelt.mask(NEW.index < 20, "unknown"))), events=["Y"]
    )
    assert scored.judged[0].y.tolist() == Y[20:].tolist()


def test_new_patients_of_the_training_hospitals_are_new(model):
    learnt = TrainingRows(DATASET.X, pd.DataFrame({"hospital_id": TRAINING.index % 5 + 100}))
    scored = score_table(model, table(NEW.assign(hospital_id=NEW.index % 5 + 100)), learnt=learnt)
    assert scored.is_judged.sum() >= 390


def test_the_cohorts_are_compared_from_the_file_alone(model):
    older = NEW.assign(age=NEW.age + 15, unit=NEW.unit.mask(NEW.index < 200, "surgical"))
    older.loc[:99, "lactate"] = np.nan
    shifts = column_shifts(model.inputs, score_table(model, table(older)).matched.X)
    age, unit, lactate = shifts
    spread = np.sqrt((older.age.var(ddof=0) + TRAINING.age.var(ddof=0)) / 2)
    assert age.difference == pytest.approx((older.age.mean() - TRAINING.age.mean()) / spread, 1e-4)
    assert age.outside_range == (older.age > 94).sum()
    here, there = ((frame.unit == "surgical").mean() for frame in (older, TRAINING))
    spread = np.sqrt((here * (1 - here) + there * (1 - there)) / 2)
    assert (unit.level, unit.difference) == ("surgical", pytest.approx((here - there) / spread))
    assert (lactate.training_blank_share, lactate.blank_share) == (0, 0.25)
    verdict = shifts_verdict(shifts)
    assert "“age” is higher and “unit = surgical” is commoner" in verdict and "“lactate”" in verdict


@pytest.fixture(scope="module")
def sicker():
    cohort = ward(3000, 5)
    return table(cohort[(cohort.ill == "yes") | (cohort.index % 4 == 0)])


def test_recalibrating_mends_the_risks_and_keeps_the_scores_and_flags(model, sicker):
    before = score_table(model, sicker)
    new = read_model(model_bytes(recalibrated(model, before)))
    after = score_table(new, sicker)
    assert after.results[["score", "flagged"]].equals(before.results[["score", "flagged"]])
    assert validate(model, before).observed_over_expected.low > 1.5
    assert validate(new, after) is None and why_not_validated(new, after, "") == CALIBRATION_FILE
    found = validate(new, score_table(new, sicker, overrules=Overrules(overruled=("overlap",))))
    assert found.observed_over_expected.value == pytest.approx(1, abs=0.01)
    assert found.estimates["calibration_slope"].value == pytest.approx(1, abs=0.03)
    assert CALIBRATION_FILE in found.notices and new.threshold.counts == found.accuracy.counts
    assert CALIBRATION_FILE not in validate(new, score_table(new, table(NEW))).notices


@pytest.mark.parametrize("rule", [Rule("risk", 0.25), Rule("cost", 3)])
def test_a_threshold_set_as_a_risk_stays_that_risk(model, sicker, rule):
    model = replace(model, threshold=replace(model.threshold, rule=rule))
    assert recalibrated(model, score_table(model, sicker)).threshold_risk == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("cohort", "words"),
    [(NEW[:30], "at least 10 events"), (NEW.assign(ill=np.where(Y, "no", "yes")), "does not rise")],
)
def test_a_cohort_that_cannot_recalibrate_is_refused(model, cohort, words):
    with pytest.raises(DataError, match=words):
        recalibrated(model, score_table(model, table(cohort)))


def test_a_follow_up_outcome_a_cohort_and_merged_levels_are_applied_from_the_file():
    def registry(rows, seed):
        frame, rng = ward(rows, seed).drop(columns="patient"), np.random.default_rng(seed)
        days = np.where(frame.ill == "yes", rng.integers(1, 50, rows), rng.integers(1, 120, rows))
        unit = frame.unit.mask(frame.index % 5 == 0, "eye")
        return frame.assign(days=days, unit=unit)

    choices = Choices(
        "ill",
        ("yes",),
        follow_up=FollowUp("days", 30),
        where=("age>=40",),
        merged_levels={"unit": {"eye": "surgical"}},
    )
    dataset, new = build_dataset(table(registry(500, 0)), choices), registry(400, 1)
    made = Study(dataset, Analysis.of(dataset, method="logistic")).saved_model
    model = read_model(model_bytes(made))
    scored = score_table(model, table(new))
    found, is_event = validate(model, scored), (new.ill == "yes") & (new.days <= 30)
    is_known = (new.age >= 40) & (is_event | (new.days >= 30))
    assert model.schema == made.schema and scored.blanks.by_column.empty
    assert (found.rows, found.events) == (is_known.sum(), (is_event & is_known).sum())
    assert any("weighted to stand for them" in notice for notice in found.notices)
