"""Identifiers, groups, and the same patient on both sides."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.labels import encode_groups
from imbforest_core.errors import DataError, QuestionError
from imbforest_core.taxonomy import event_types


def visits(seed=0, patients=100, each=4, noise=0.3):
    """Rows that resemble their patient's others, with an outcome that is noise."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), each)
    values = random.normal(size=(patients, 4))[who] + random.normal(0, noise, (len(who), 4))
    return pd.DataFrame(values.round(3), columns=list("abcd")).assign(
        Fallnummer=random.choice(900_000, patients, replace=False)[who] + 100_000,
        Alter=random.normal(62, 12, patients).round()[who],
        Thrombozyten=random.normal(250, 60, patients).round()[who],
        y=(random.random(patients) < 0.2)[who] * 1,
    )


def repeating(dataset):
    return [taken.columns[0] for taken in dataset.precautions if taken.trap == "patients"]


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "written",
    [
        lambda n: n,
        lambda n: pd.factorize(n)[0] + 1,
        lambda n: n.map("患者{}".format),
        lambda n: n.map("{:09}".format),
    ],
)
def test_an_identifier_is_found_by_its_values(written, shuffled, load):
    frame = visits().assign(Fallnummer=lambda f: written(f.Fallnummer))
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    dataset = load(frame)
    assert repeating(dataset) == ["Fallnummer"] and dataset.identifiers == ("Fallnummer",)
    assert list(dataset.X) == [*"abcd", "Alter", "Thrombozyten"]
    assert dataset.table["Fallnummer"].tolist() == frame.Fallnummer.astype(str).tolist()
    assert dataset.groups.tolist() == pd.factorize(frame.Fallnummer)[0].tolist()
    assert "“Fallnummer” repeats" in load(frame, overruled=("patients",)).caution
    assert load(frame, group="Fallnummer").caution == ""


def test_either_shared_outcomes_or_resemblance_is_enough(load):
    alike_in_outcome = visits(noise=30).drop(columns=["Alter", "Thrombozyten"])
    alike_in_values = visits().assign(y=np.random.default_rng(1).random(400) < 0.2)
    assert repeating(load(alike_in_outcome)) == repeating(load(alike_in_values)) == ["Fallnummer"]


@pytest.mark.parametrize("seed", range(5))
def test_age_counts_codes_and_rounded_values_are_no_identifiers(seed, load):
    random = np.random.default_rng(seed)
    age, town = random.integers(0, 95, 300), random.integers(0, 80, 300)
    frame = pd.DataFrame(
        {
            "age": age,
            "town": [f"t{n}" for n in town],
            "decade": age // 10,
            "clearance": 140 - age,
            "creatinine": (60 + age / 3 + random.normal(0, 9, 300)).round(),
            "platelets": random.integers(150, 260, 300) * 1000,
            "code": 10_000 + town * 37,
            "a": random.normal(size=300),
            "b": random.normal(size=300),
            "c": random.normal(size=300),
            "y": age > 80,
        }
    )
    assert load(frame).identifiers == ()
    assert load(visits(seed).drop(columns="Fallnummer")).identifiers == ()


def test_a_role_overrules_the_guess(load):
    dataset = load(visits(), roles={"Fallnummer": "numeric"})
    assert "Fallnummer" in dataset.X and dataset.caution == ""


def test_an_identifier_that_cuts_across_the_groups_joins_them(load):
    frame = visits().assign(stay=np.arange(400) // 2 * 7 + 50_001, centre=np.arange(400) // 20)
    assert repeating(load(frame, group="stay")) == ["Fallnummer"]
    assert repeating(load(frame, group="centre")) == []


def test_an_identifier_on_first_rows_only_is_filled_down(load):
    frame = visits().rename(columns={"Fallnummer": "patient"})
    sparse = frame.assign(patient=frame.patient.astype(str).mask(frame.patient.duplicated()))
    assert repeating(load(sparse)) == ["patient"]
    dataset = load(sparse, group="patient", where=("a>-1",))
    assert dataset.groups.tolist() == pd.factorize(frame.patient[frame.a > -1])[0].tolist()
    assert "300 blank cells were filled down" in dataset.warnings[0]


def test_other_blank_groups_are_refused_with_a_remedy_that_works(load):
    frame = visits().assign(Fallnummer=lambda f: f.Fallnummer.mask(f.index % 50 == 7))
    with pytest.raises(DataError, match=r"blank in 8 rows.*row 9\b.*“Fallnummer is not blank”"):
        load(frame, group="Fallnummer")
    assert load(frame, group="Fallnummer", where=("Fallnummer is not blank",)).rows == 392
    with pytest.warns(UserWarning, match="2 rows have no group"):
        encode_groups(["a", None, "a", None], 4)


def known_in_test(dataset):
    return sum(step.excluded for step in dataset.test.flow if "training rows" in step.label)


def test_training_patients_are_left_out_of_the_test_figures(load):
    frame = visits()
    assert known_in_test(load(frame[:300], test=frame[300:])) == 0
    # Each patient occurs once in training, where nothing shows that the number is an identifier.
    shared = load(frame[:300:4], test=frame[1::4])
    assert known_in_test(shared) == 75 and not shared.test.caution
    assert shared.test.X.a.tolist() == frame.a[301::4].tolist()
    kept = load(frame[:300:4], test=frame[1::4], overruled=("overlap",))
    assert kept.test.rows == 100 and "75 rows" in kept.test.caution and not kept.caution
    with pytest.raises(QuestionError, match=r"Every test row.*“Fallnummer”.*overrule='overlap'"):
        load(frame.assign(visit=np.arange(400) % 4), hold_out="visit=3", group="Fallnummer")


def test_two_files_that_each_count_from_one_share_nobody(load):
    def numbered(frame):
        return frame.drop(columns="Fallnummer").assign(id=np.arange(100) + 1)

    first = numbered(visits()[::4])
    assert known_in_test(load(first, test=numbered(visits(1)[::4]))) == 0
    assert known_in_test(load(first[:80], test=numbered(visits()[1::4]))) == 80


@pytest.mark.parametrize("copies", [1, 4])
def test_a_few_copied_rows_are_found(copies, clean, load):
    clean = clean.assign(pulse=np.random.default_rng(1).normal(80, 9, 200).round(2))
    test = pd.concat([clean.assign(dose=clean.dose + 1)[:100], clean[:copies]])
    assert known_in_test(load(clean, test=test)) == copies


def test_new_patients_may_come_to_the_same_hospitals(clean, load):
    frame = clean.assign(hospital_id=np.arange(200) % 3)
    dataset = load(frame[:120], test=frame[120:])
    assert dataset.groups is None and dataset.test.rows == 80


def test_identifiers_stay_as_the_file_has_them(clean, load):
    frame = clean.assign(
        MRN=[f"{971 + n * 3:07}" for n in range(200)],
        Versichert=np.random.default_rng(0).integers(4 * 10**9, 5 * 10**9, 200),
        Surname=[f"name{n % 61}" for n in range(200)],
    )
    dataset = load(frame[:120], test=frame[120:])
    names = ["MRN", "Versichert", "Surname"]
    assert list(dataset.identifiers) == names and list(dataset.X) == ["age", "dose", "ward"]
    for part, written in ((dataset, frame[:120]), (dataset.test, frame[120:])):
        assert (
            part.table[names].to_numpy().tolist() == written[names].astype(str).to_numpy().tolist()
        )
    assert dataset.test.caution == ""
    typed = event_types.typed_table(dataset, event_types.type_dataset(dataset), None, 0.1)
    listed = event_types.with_predictors(typed, dataset)
    assert list(listed)[:4] == ["row", *names] and listed.iloc[0, :2].tolist() == [5, "0000980"]


def patients_in(frame):
    return pd.factorize(frame.Fallnummer)[0]


def with_marks(frame, *marks):
    """The identifier on each patient's first row, and `marks` in turn below it."""
    below = np.resize(marks, len(frame))
    return frame.assign(
        Fallnummer=np.where(frame.Fallnummer.duplicated(), below, frame.Fallnummer.astype(str))
    )


@pytest.mark.parametrize(
    ("spellings", "notice"),
    [
        (["{}", "{:09}"], "leading zeros"),
        (["ab{}", "AB{}", "Ab0{}"], "letter case"),
        (["P{}-1", "P{}-2", "P{}-3", "P{}-4"], "a number at the end"),
    ],
)
def test_one_patient_in_several_spellings_is_one_group(spellings, notice, load):
    frame = visits()
    written = list(map(str.format, np.resize(spellings, 400), frame.Fallnummer))
    spelt = frame.assign(Fallnummer=written)
    assert repeating(load(spelt)) == ["Fallnummer"]
    dataset = load(spelt[:200], test=spelt[200:], group="Fallnummer")
    for part in (dataset, dataset.test):
        assert part.groups.tolist() == patients_in(frame[:200]).tolist()
        assert notice in part.warnings[0] and not part.caution
    assert dataset.table.Fallnummer.tolist() == written[:200]
    assert load(spelt, group="Fallnummer", where=(f"Fallnummer!={written[1]}",)).rows < 400
    shared = load(spelt[spelt.index % 4 > 0][:240], test=spelt[::4], group="Fallnummer")
    assert known_in_test(shared) == 80


@pytest.mark.parametrize("marks", [["-"], ['"'], ["同上"], ["0"], ["same", "s.o.", ""]])
def test_a_ditto_mark_is_filled_down_like_a_blank(marks, load):
    frame = visits()
    marked = with_marks(frame, *marks)
    assert repeating(load(marked)) == ["Fallnummer"]
    dataset = load(marked[:200], test=marked[200:], group="Fallnummer")
    for part in (dataset, dataset.test):
        assert part.groups.tolist() == patients_in(frame[:200]).tolist()
        assert "150 cells with" in part.warnings[0] and f"“{marks[0]}”" in part.warnings[0]


def test_one_large_group_among_tiny_ones_draws_a_warning(load):
    dataset = load(with_marks(visits(), "-").sort_values("Fallnummer"), group="Fallnummer")
    assert any("is in 300 of 400 rows" in warning for warning in dataset.warnings)


@pytest.mark.parametrize("shares", [[0.45] + [0.05] * 11, [0.5, 0.5]])
def test_real_groups_that_take_turns_are_left_alone(shares, load):
    ward = np.random.default_rng(0).choice(len(shares), 400, p=shares)
    ward[[0, 100]] = 50, 51
    dataset = load(visits().assign(ward=ward), group="ward")
    assert dataset.groups.tolist() == pd.factorize(ward)[0].tolist()
    assert not any("filled" in warning or "One value" in warning for warning in dataset.warnings)


@pytest.mark.parametrize(("start", "step"), [(350, 1), (10, 10)])
def test_an_identifier_may_count_from_anywhere_in_any_steps(start, step, load):
    frame = visits().assign(Fallnummer=lambda f: start + step * patients_in(f))
    dataset = load(frame.sample(frac=1, random_state=0))
    assert repeating(dataset) == ["Fallnummer"] and "Fallnummer" not in dataset.X


@pytest.mark.parametrize(
    "frame",
    [
        visits().assign(Fallnummer=lambda f: f.Fallnummer / 1000),
        visits().assign(Fallnummer=lambda f: f.Fallnummer.mask(f.index % 4 == 1, 0)),
        visits(patients=25, each=120),
    ],
)
def test_a_doubtful_identifier_groups_and_stays_a_predictor(frame, load):
    dataset = load(frame)
    assert repeating(dataset) == ["Fallnummer"] and dataset.group_column is None
    assert "Fallnummer" in dataset.X and dataset.identifiers == ()
    assert load(frame, roles={"Fallnummer": "numeric"}).groups is None


def test_an_identifier_on_first_rows_is_found_in_any_column(load):
    assert load(with_marks(visits(), "")).identifiers == ("Fallnummer",)


@pytest.mark.parametrize("seed", range(3))
def test_scales_codes_and_sparse_columns_draw_no_caution(seed, load):
    random = np.random.default_rng(seed)
    age, code = random.integers(20, 90, 3000), random.integers(0, 25, 3000)
    frame = pd.DataFrame(
        {
            "age": age,
            "clearance": 140 - age,
            "diagnosis": [f"K{n}.{n % 3}" for n in code],
            "crp": (random.normal(size=25)[code] + random.normal(size=3000)).round(1),
            "lactate": random.gamma(3, size=3000).round(2),
            "y": age > 80,
        }
    ).sort_values("age")
    frame["troponin"] = np.where(np.arange(3000) % 5, 0, random.integers(1, 10**5, 3000))
    dataset = load(frame, overruled=("giveaway",))
    assert len(dataset.X.columns) == 6 and not repeating(dataset)


@pytest.mark.parametrize("name", ["patient_id", "Fallnummer"])
@pytest.mark.parametrize("end", ["first", "last"])
def test_an_identifier_at_either_end_of_uneven_blocks(name, end, load):
    frame = visits().drop(index=[1, 2, 3, 397, 398, 399, 50, 51, 90])
    sparse = frame.Fallnummer.astype(str).mask(frame.Fallnummer.duplicated(keep=end))
    dataset = load(frame.drop(columns="Fallnummer").assign(**{name: sparse}))
    assert dataset.groups.tolist() == patients_in(frame).tolist()


@pytest.mark.parametrize("name", ["patient_id", "Fallnummer"])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_patients_are_found_too(name, seed, load):
    frame = visits(seed, patients=10, each=30).sample(frac=1, random_state=0)
    frame["y"] = patients_in(frame) % 3 == 0
    dataset = load(frame.rename(columns={"Fallnummer": name}))
    assert dataset.groups.tolist() == patients_in(frame).tolist()
    assert list(dataset.X) == [*"abcd", "Alter", "Thrombozyten"]


def test_rows_that_could_be_any_patients_are_left_out(load):
    frame = visits().assign(Fallnummer=lambda f: f.Fallnummer.mask(f.index % 50 == 7))
    assert load(frame).rows == 392 and "blank in 8 rows" in load(frame).preparation[1]
    assert load(frame, overruled=("unidentified",)).groups.max() + 1 == 108
