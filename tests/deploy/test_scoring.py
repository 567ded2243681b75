import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from imbforest_core import load_model
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy import patient as patients
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.deploy.overlap import NOT_CHECKED, TRAINING_FILE, TrainingRows
from imbforest_core.deploy.scoring import score_table
from imbforest_core.deploy.validating import validate
from imbforest_core.errors import DataError
from imbforest_core.figures.decide import profile_figure
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from tests.deploy.wards import DATASET, NEW, SETTINGS, TRAINING, saved, table


@pytest.mark.parametrize(
    ("method", "settings"),
    [("brf", SETTINGS), ("ete", SETTINGS), ("rfq", ModelSettings(40, "sqrt", 3, "hellinger", 2.0))],
)
def test_a_reopened_model_scores_as_its_estimator_does(method, settings):
    model = saved(method, settings)
    estimator = METHODS[method].build(settings).fit(DATASET.X, DATASET.y)
    results, scores = (
        score_table(model, table(NEW)).results,
        estimator.event_scores(NEW.iloc[:, 1:4]),
    )
    assert np.array_equal(results.score, scores)
    assert np.array_equal(results.flagged, scores >= model.threshold.q)
    assert (model.settings, model.threshold.note) == (settings, "Agreed.")


def test_the_file_holds_no_identifier_and_nothing_per_row(model):
    with zipfile.ZipFile(io.BytesIO(model_bytes(model))) as file:
        assert not any(b"MRN" in file.read(name) for name in file.namelist())
        assert len(file.read("model.json").splitlines()) < len(DATASET.y)


def test_a_clinics_prevalence_is_saved_in_the_risks(model):
    here, there = (score_table(m, table(NEW)).results for m in (model, saved(clinic=0.01)))
    ratio = there.risk / (1 - there.risk) / (here.risk / (1 - here.risk))
    np.testing.assert_allclose(ratio, DATASET.imbalance_ratio / 99)
    assert here.flagged.equals(there.flagged)


@pytest.mark.parametrize(
    "again",
    [
        table(TRAINING),
        table(TRAINING.iloc[::-1, ::-1], sep=";", decimal=","),
        table(TRAINING.drop(columns="ill")),
    ],
)
def test_the_training_table_is_known_in_any_form_and_gets_no_figures(model, again):
    scored = score_table(model, again)
    assert TRAINING_FILE in scored.notices and validate(model, scored) is None


def test_part_of_the_training_table_raises_suspicion(model):
    notices = validate(model, score_table(model, table(TRAINING[:400]))).notices
    assert any("not among its training rows" in notice for notice in notices)


def test_a_validation_refits_nothing_and_skips_rows_with_no_outcome(model):
    new = NEW.assign(ill=NEW.ill.where(NEW.index >= 20))
    scored = score_table(model, table(new))
    without = score_table(model, table(NEW.drop(columns="ill")))
    assert scored.results.equals(without.results) and validate(model, without) is None

    found, y, results = validate(model, scored), NEW.ill[20:] == "yes", scored.results[20:]
    assert (found.rows, found.accuracy.counts.tp) == (380, results.flagged[y].sum())
    ratio = found.assessment.calibration.observed_over_expected.value
    assert ratio == pytest.approx(y.sum() / results.risk.sum())
    left_out = "Scored, but left out of the validation: 20 rows with no outcome."
    assert found.notices == (NOT_CHECKED, left_out)


def test_a_patients_rows_and_copies_count_once_unless_that_is_overruled(model):
    def width(frame, *overruled):
        scored = score_table(model, table(frame), overrules=Overrules((), overruled))
        found = validate(model, scored).accuracy.specificity
        return found.high - found.low

    copies = pd.concat([NEW] * 4)
    later = copies.assign(age=copies.age + np.arange(1600) / 999)
    visits = later.rename(columns={"patient": "mrn"})
    assert width(copies) >= width(NEW) * 0.9
    for frame in copies.drop(columns="patient"), visits:
        assert width(frame) >= width(NEW) * 0.9 > width(frame, "patients") * 1.5


def test_a_file_with_no_events_has_no_sensitivity(model):
    found = validate(model, score_table(model, table(NEW[NEW.ill == "no"])))
    assert np.isnan(found.accuracy.sensitivity.value) and found.assessment is None


def test_python_gets_the_same_results_and_the_notices_as_warnings(model, tmp_path):
    (tmp_path / "model").write_bytes(model_bytes(model))
    score = load_model(tmp_path / "model")
    odd = NEW.iloc[[7, 3], ::-1].assign(age=[50, 110])
    with pytest.warns(UserWarning, match="outside the training range: 1 in “age”"):
        results = score(odd)
    assert results.equals(score_table(model, table(odd)).results.set_axis([7, 3]))
    with pytest.raises(DataError, match="“lactate”"):
        score(NEW.drop(columns="lactate"))


def test_one_patient_scores_as_in_a_file(model):
    scored = score_table(model, table(NEW.assign(unit=NEW.unit.where(NEW.index != 1))))
    for row in range(3):
        patient = patients.patient_in_row(scored.matched.X, row)
        assert patients.score_patient(model, patient).equals(scored.results.iloc[row])


@pytest.mark.parametrize("name", ["age", "unit"])
def test_a_profile_varies_one_input_and_passes_through_the_patient(model, name):
    patient = patients.typical_patient(model) | {"lactate": 3.3}
    profile = patients.profile(model, patient, name)
    last = patient | {name: profile.value.iloc[-1]}
    assert profile.risk.iloc[-1] == patients.score_patient(model, last).risk
    marked = profile_figure(profile, name, patient[name], model.threshold_risk).data[1]
    assert list(marked.y) == [patients.score_patient(model, patient).risk]


def test_a_patient_is_warned_of_range_and_nearness(model):
    typical, q = patients.typical_patient(model), model.threshold.q
    assert list(patients.cautions(model, typical, 0.95)) == []
    out, near = patients.cautions(model, typical | {"age": 120.0, "unit": None}, q * 1.05)
    assert "120, outside the training range of 30 to 94" in out
    assert "near the threshold" in near
    (broken,) = patients.cautions(model, typical | {"age": 61.5, "lactate": 1.5}, 0.95)
    assert "“age” is 61.5, but it is a whole number" in broken


@pytest.mark.parametrize("sites", [1, 2, 4])
def test_a_handful_of_groups_is_no_surer_than_independent_rows(model, sites):
    def judged(frame):
        found = validate(model, score_table(model, table(frame)))
        return found.assessment.auc, found.notices

    rows, _ = judged(NEW.drop(columns="patient"))
    grouped, notices = judged(NEW.assign(patient=[f"site {n % sites}" for n in range(len(NEW))]))
    assert grouped.value == rows.value
    assert 0.9 < (grouped.high - grouped.low) / (rows.high - rows.low) < 2
    assert f"Only {sites} group" in notices[-1]


def test_python_takes_columns_of_any_type(model, tmp_path):
    (tmp_path / "model").write_bytes(model_bytes(model))
    score, plain = load_model(tmp_path / "model"), TRAINING[:50]
    odd = plain.astype({"lactate": "Sparse"}).assign(note=pd.Categorical([1, "a"] * 25))
    for same in (plain.convert_dtypes(), plain.astype(object), odd):
        assert score(same).equals(score(plain))


def test_a_file_of_another_prevalence_than_the_model_s_is_told_so():
    model = saved(clinic=0.5)
    [notice] = validate(
        model, score_table(model, table(NEW), learnt=TrainingRows.of(DATASET))
    ).notices
    assert "a prevalence of 50%" in notice and "too high" in notice
