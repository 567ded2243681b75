"""A blank is unknown, and is always reported."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.deploy import patient as patients
from imbforest_core.deploy.archive import model_bytes, read_model
from imbforest_core.deploy.scoring import score_table
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.read import read_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from tests.deploy.wards import DATASET, NEW, SETTINGS, TRAINING, table


def fitted_on(read):
    dataset = build_dataset(read, Choices("ill", roles={"patient": "ignored"}))
    return read_model(
        model_bytes(Study(dataset, Analysis.of(dataset, settings=SETTINGS)).saved_model)
    )


def test_blanks_are_counted_beside_training_and_their_rows_are_marked(model):
    new = NEW[:5].assign(
        lactate=[1.0, None, None, None, 2.0],
        age=[50, 60, None, None, 70],
        unit=["medical", "medical", "medical", None, "dental"],
    )
    scored = score_table(model, table(new))
    marks = ["", "lactate", "age and lactate", "no usable input", "unit"]
    written = scored.with_results(marked=True)
    assert list(written) == [*new, "missing_inputs", "score", "risk", "flagged"]
    assert list(written.missing_inputs) == marks
    assert scored.blanks.by_column.rows.to_dict() == {"lactate": 3, "age": 2, "unit": 2}
    empty, blank = scored.notices[:2]
    # The header is the file's first row.
    assert "no usable input in row 5" in empty and "no score, risk or flag" in empty
    assert "4 rows (3, 4, 5 and 6)" in blank and "“lactate” in 60% (0% in training)" in blank
    assert scored.results.isna().all(axis=1).tolist() == [False, False, False, True, False]


def test_a_blanked_column_leaves_the_mean_score_where_it_was(model):
    whole, blanked = (score_table(model, table(x)) for x in (NEW, NEW.assign(lactate=np.nan)))
    assert whole.notices[:1] != blanked.notices[:1] and whole.blanks.by_column.empty
    assert blanked.results.score.mean() == pytest.approx(whole.results.score.mean(), rel=0.15)


@pytest.fixture(scope="module")
def untested_when_well():
    is_skipped = (TRAINING.ill == "no") & (TRAINING.index % 2 == 0)
    return fitted_on(table(TRAINING.assign(lactate=TRAINING.lactate.mask(is_skipped))))


def test_as_many_blanks_as_in_training_are_told_but_not_warned_of(untested_when_well):
    new = NEW.assign(lactate=NEW.lactate.mask(NEW.index % 3 == 0))
    scored = score_table(untested_when_well, table(new))
    assert not any("blank" in notice for notice in scored.notices)
    share = ((TRAINING.ill == "no") & (TRAINING.index % 2 == 0)).mean()
    assert f"“lactate” in 34% ({share:.0%} in training)" in scored.blanks.summary(range(400))


def test_an_input_not_given_is_not_taken_for_a_test_not_ordered(untested_when_well):
    model, patient = untested_when_well, {"age": None, "lactate": None, "unit": None}
    not_given = patients.score_patient(patients.with_blanks_unknown(model), patient)
    assert not_given.score == pytest.approx(DATASET.prevalence, rel=0.1)
    assert patients.score_patient(model, patient).score < not_given.score / 3
    assert patients.learnt_blanks(model, patient) == ["lactate"]


def test_a_model_remembers_its_codes_for_missing():
    def read(frame, **how):
        return read_bytes(frame.to_csv(index=False).encode(), "ward.csv", **how)

    codes = MissingCode("9999", "lactate"), MissingCode("MRN0-3", "patient"), MissingCode("-99")
    coded = TRAINING.assign(lactate=TRAINING.lactate.mask(TRAINING.index < 9, 9999))
    model = fitted_on(read(coded, options=ReadOptions(missing=codes)))
    assert set(model.reading.missing) == {codes[0], codes[2]}

    new = pd.DataFrame({"age": [-99, 50], "lactate": [2, 9999], "unit": "medical"})
    written = score_table(model, read(new, like=model.training_reading)).with_results(marked=True)
    assert list(written.missing_inputs) == ["age", "lactate"] and written.age[0] == "-99"


def test_a_short_file_is_read_in_the_training_files_code_page():
    def read(frame, **how):
        wards = frame.assign(unit=frame.unit.map({"medical": "терапия", "surgical": "хирургия"}))
        return read_bytes(wards.to_csv(index=False).encode("cp1251"), "ward.csv", **how)

    model = fitted_on(read(TRAINING))
    one = read(NEW[:1], like=model.training_reading)
    assert one.reading.encoding == model.reading.encoding == read(TRAINING).reading.encoding
    assert score_table(model, one).blanks.by_column.empty
