"""Outcomes, column roles and warnings: the believable wrong answers that must not happen."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.overview import column_overview, first_rows, rows_left_out
from imbforest_core.errors import DataError

ROWS = np.arange(200)
SHUFFLED = np.random.default_rng(1).permutation(200)


def warning(dataset, words):
    (found,) = [text for text in dataset.warnings if words in text]
    return found


def summary(dataset, name):
    return next(column for column in dataset.columns if column.name == name)


def test_many_events_from_few_patients_are_called_rough(clean, load):
    patient = SHUFFLED // 4
    dataset = load(clean.assign(patient=patient, y=patient < 10), group="patient")
    assert "40 events come from only 10 groups" in warning(dataset, "rough")


def test_none_is_a_label(clean, load):
    dataset = load(clean[:100].assign(y=["None"] * 95 + ["Bleed"] * 5))
    assert (dataset.rows, dataset.events, dataset.event) == (100, 5, "Bleed")
    assert "20 points" in warning(dataset, "Only 5 events")


@pytest.mark.parametrize(
    ("events", "others", "named"),
    [
        (["Yes", "yes ", "YES"], ["No", " no"], "yes"),
        (["Bleed", "BLEED"], ["None"], "bleed"),
        (["1", "1.0", "1.00"], ["0", "0.0", "-0"], "1.0"),
        (["0"], ["1"], "0"),
        (["2"], ["1"], "2"),
        (["+"], ["-"], "+"),
        (["TRUE", "True"], ["FALSE"], "true"),
    ],
)
def test_recoding_the_event_changes_nothing(events, others, named, clean, load):
    y = (clean.y == "died").to_numpy()
    frame = clean.assign(y=np.where(y, np.resize(events, 200), np.resize(others, 200)))
    for event in (None, named):
        dataset = load(frame, event=event)
        assert dataset.y.tolist() == y.tolist() and len(dataset.labels.cat.categories) == 2


def test_merged_outcome_labels_are_named(clean, load):
    clean.loc[3, "y"] = "DIED"
    dataset = load(clean)
    assert dataset.event == "died" and "“DIED”" in warning(dataset, "one class")


def test_genotypes_stay_apart_until_merged(clean, load):
    frame = clean.assign(
        gene=np.resize(["AA", "Aa", "aa"], 200),
        smokes=np.resize(["Yes", "yes ", "YES", "Yes", "no"], 200),
    )
    dataset = load(frame)
    assert dataset.X["smokes"].value_counts().to_dict() == {"Yes": 160, "no": 40}
    assert summary(dataset, "gene").case_variants == ("AA", "Aa", "aa")
    assert "“gene”" in warning(dataset, "letter case")
    merged = load(frame, merge_case=("gene",))
    assert merged.X["gene"].nunique() == 1 and merged.key != dataset.key


@pytest.mark.parametrize("numbers", [0, 197])
def test_a_laboratory_column_stays_numeric(numbers, clean, load):
    cells = [
        *(f"{n}.5" for n in SHUFFLED[:numbers]),
        *np.resize(["1.2", "<0.01", "pending"], 200 - numbers),
    ]
    dataset = load(clean.assign(crp=cells))
    np.testing.assert_array_equal(dataset.X["crp"][numbers:][:3], [1.2, 0.01, np.nan])
    said = warning(dataset, "“crp”")
    assert "missing (“pending”)" in said and "limit stated (“<0.01”)" in said


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "∞", "12 lb", "1.2.3", "10²", "5-6"])
def test_an_odd_cell_is_missing_and_named(cell, clean, load):
    dataset = load(clean.assign(dose=[*clean.dose[:-1], cell]))
    np.testing.assert_array_equal(dataset.X["dose"], [*clean.dose[:-1], np.nan])
    assert "read as missing" in warning(dataset, "“dose”")


def test_a_unit_in_every_cell(clean, load):
    dataset = load(clean.assign(dose=[f"{dose} mg/dL" for dose in clean.dose]))
    assert dataset.X["dose"].tolist() == clean.dose.tolist()
    assert "“mg/dL”" in warning(dataset, "unit")


@pytest.mark.parametrize(
    "levels",
    [["0", "1", "2", "3+"], ["<30", "30-50", ">50"], ["1", "2", "3a", "3b"], ["1", "2", "unknown"]],
)
def test_grades_are_categories(levels, clean, load):
    dataset = load(clean.assign(grade=np.resize(levels, 200)))
    assert sorted(dataset.X["grade"].cat.categories) == sorted(levels)


def test_rows_without_an_outcome_are_left_out_and_counted(clean, load, table):
    clean.loc[[0, 3, 10, 11], "y"] = ["", "NA", "?", "unknown"]
    assert "“unknown” (1)" in warning(load(clean, overruled=("unknown",)), "3 classes")
    assert load(clean).event == "died"
    dataset = load(clean, left_out=("unknown",))
    assert (dataset.rows, dataset.events, dataset.rows_without_outcome) == (196, 23, 4)
    assert dataset.X["dose"].tolist() == clean.dose[dataset.row_numbers - 2].tolist()
    assert first_rows(dataset, 3).index.tolist() == [3, 4, 6]
    left_out = rows_left_out(dataset, table(clean))
    assert left_out["row"].tolist() == [2, 5, 12, 13] and "“unknown”" in left_out["reason"][3]
    assert warning(dataset, "Left out 3 rows")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", ROWS + 1, "identifier"),
        ("n", SHUFFLED + 5000 + SHUFFLED // 10, "identifier"),
        ("n", [*ROWS[:-2], 7, 7], "identifier"),
        ("PatientID", SHUFFLED * 977, "identifier"),
        ("MRN", SHUFFLED * 977, "identifier"),
        ("patient no.", ROWS // 20, "identifier"),
        ("code", [f"K-{n}" for n in SHUFFLED], "identifier"),
        ("seen", [f"2024-03-{n % 9 + 1:02}" for n in ROWS], "date"),
        ("seen", [f"{n % 9 + 1}/3/24 10:15 AM" for n in ROWS], "date"),
        ("seen", [f"{n % 9 + 1} Jan 2024" for n in ROWS], "date"),
        ("seen", 20240301 + ROWS % 9, "date"),
        ("visit_date", 45000 + ROWS % 9, "date"),
        ("note", [f"came back on day {n % 150}" for n in ROWS], "free text"),
        ("site", "A", "constant"),
        ("site", [0, None] * 100, "constant"),
        ("spare", "NA", "empty"),
    ],
)
def test_ignored_with_the_reason(name, cells, reason, clean, load):
    dataset = load(clean.assign(**{name: cells}))
    assert list(dataset.X) == ["age", "dose", "ward"] and name in dataset.table
    assert column_overview(dataset).set_index("column").loc[name, "note"].startswith(reason)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("income", SHUFFLED * 977, "numeric"),
        ("lipid", SHUFFLED / 7, "numeric"),
        ("LV ID", SHUFFLED / 7, "numeric"),
        ("days to date", ROWS % 30, "numeric"),
        ("month", np.resize(["jan", "may", "dec"], 200), "categorical"),
        ("admission_type_id", ROWS % 5, "categorical"),
        ("ID consult", np.resize(["yes", "no", "no"], 200), "categorical"),
        ("diabetic", np.resize(["x", "", ""], 200), "categorical"),
    ],
)
def test_real_predictors_are_kept(name, cells, role, clean, load):
    dataset = load(clean.assign(**{name: cells}))
    assert (summary(dataset, name).role, dataset.warnings) == (role, ())


def test_a_file_sorted_by_outcome_does_not_learn_from_its_row_numbers(clean, load):
    ordered = clean.sort_values("y").set_axis(ROWS * 7)
    assert list(load(ordered.to_csv()).X) == ["age", "dose", "ward"]
    dataset = load(ordered.assign(ticket=ROWS * 7))
    assert summary(dataset, "ticket").reason == "a record number" and "ticket" not in dataset.X


def test_roles_can_be_overruled(clean, load):
    dataset = load(
        clean.assign(n=ROWS), roles={"n": "numeric", "age": "categorical", "dose": "ignored"}
    )
    assert dataset.X.dtypes.astype(str).to_dict() == {
        "age": "category",
        "ward": "category",
        "n": "float64",
    }
    assert dataset.X["age"].tolist() == [f"{age:.0f}" for age in clean.age]


@pytest.mark.parametrize(
    "leak",
    [
        lambda y: np.where(y ^ (ROWS < 2), "morgue", "home"),
        lambda y: np.where(y, 2, 1 + 2 * (ROWS % 2)),
        lambda y: np.where(y, -SHUFFLED / 7, SHUFFLED / 7),
        lambda y: np.where(y, SHUFFLED / 7, np.nan),
        lambda y: np.where(y, np.nan, SHUFFLED / 7),
        lambda y: np.where(y, [f"cause {n % 5}" for n in ROWS], ""),
        lambda y: np.where(y, [f"cause {n % 23}" for n in ROWS], ""),
    ],
)
def test_a_column_that_gives_the_outcome_away(leak, clean, load):
    dataset = load(clean.assign(leak=leak((clean.y == "died").to_numpy())))
    assert list(dataset.X) == ["age", "dose", "ward"]
    assert "“leak” alone gives the outcome away" in dataset.preparation[0]


def test_a_column_that_nearly_does_stays_and_is_named(clean, load):
    strong = (clean.y == "died") * 4.5 + np.random.default_rng(0).normal(size=200)
    strong[[3, 11]] = 0
    dataset = load(clean.assign(strong=strong))
    assert "strong" in dataset.X and "by “strong” alone" in warning(dataset, "given away")


def test_many_rare_categories_give_nothing_away(clean, load):
    dataset = load(clean.assign(town=[f"t{n % 150}" for n in SHUFFLED]))
    assert dataset.warnings == (warning(dataset, "60 categories"),)


def test_duplicates_are_kept_together_unless_they_are_to_be_expected(clean, load):
    assert load(pd.concat([clean, clean[:50]])).groups.tolist() == [*range(200), *range(50)]
    ward = np.where((clean.y == "died") & (ROWS < 120), "Süd", clean.ward)
    assert load(clean[["y"]].assign(ward=ward)).groups is None


def test_identical_rows_with_mixed_outcomes_teach_nothing(clean, load):
    copies = clean.assign(age=ROWS % 5, dose=ROWS % 5 * 1.5, ward="Süd")
    assert "copies of 5 different rows" in warning(load(copies), "Nothing can be learnt")


def test_a_repeating_identifier_is_the_group(clean, load):
    # As floats, these identifiers would all be equal.
    frame = clean.assign(patient_id=[f"{10**20 + n // 4}" for n in range(200)])
    assert load(frame).groups.tolist() == (ROWS // 4).tolist()
    dataset = load(frame, group="patient_id")
    assert dataset.groups.tolist() == (ROWS // 4).tolist()
    assert "patient_id" not in dataset.X and dataset.warnings == ()


def test_a_continuous_outcome_needs_a_cutoff(clean, load):
    with pytest.raises(DataError, match=r"cut-off.*“>=(\d+\.\d+)”") as refusal:
        load(clean, outcome="dose")
    assert (
        load(clean, outcome="dose", event=str(refusal.value).split("“")[2].split("”")[0]).events
        == 20
    )
    for event, expected in [
        (">=80", clean.age >= 80),
        ("> 80", clean.age > 80),
        ("≤35", clean.age <= 35),
    ]:
        assert load(clean, outcome="age", event=event).y.tolist() == expected.tolist()


def test_a_label_that_looks_like_a_cutoff(clean, load):
    assert load(clean.replace({"died": ">50", "alive": "<=50"}), event=">50").events == 25


def test_several_classes(clean, load):
    frame = clean.assign(y=np.resize(list("aaabbc"), 200))
    assert (load(frame).event, load(frame, event="b").events) == ("c", 66)
    every = load(frame, all_classes=True)
    assert every.all_classes and every.warnings == () and every.key != load(frame).key
    assert load(clean.assign(y=list("ba") * 100)).event == "b"


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        ({"y": "alive"}, {}, "only one class"),
        ({"y": ["died", ""] * 100}, {}, "fill the blanks"),
        ({"y": ""}, {}, "is empty"),
        ({"y": [f"p{n}" for n in ROWS]}, {}, "200 different labels"),
        ({}, {"outcome": "death"}, "no column “death”.*“ward” and “y”"),
        ({}, {"event": "dead"}, "“alive” and “died”"),
        ({}, {"outcome": "age", "event": ">200"}, "one side"),
        ({}, {"group": "y"}, "both outcome and group"),
        ({"ward": "A"}, {"group": "ward"}, "does not tell any rows apart"),
        ({"age": 1, "dose": ROWS, "ward": ""}, {}, "No column is left.*constant"),
    ],
)
def test_refusals(change, choices, message, clean, load):
    with pytest.raises(DataError, match=message):
        load(clean.assign(**change), **choices)


def test_the_outcome_is_suggested(clean, load):
    assert load(clean.rename(columns={"y": "chd"}).assign(n=ROWS), outcome=None).outcome == "chd"
    frame = clean.rename(columns={"y": "Died in hospital"}).assign(sex=list("mf") * 100)
    assert load(frame, outcome=None).outcome == "Died in hospital"


def test_one_cell_in_200000_rows_changes_the_key(load):
    rows = ["1,0", "2,0", "3,1", "3,0"] * 50_000
    before = load("x,y\n" + "\n".join(rows))
    rows[123_457] = "2,1"
    after = load("x,y\n" + "\n".join(rows))
    assert after.key != before.key and after.events == before.events + 1


def test_a_frame_made_in_code_keeps_every_column(clean):
    frame = clean.assign(n=ROWS, y=clean.y == "died").set_axis(SHUFFLED)
    dataset = dataset_from_frame(frame, "y", True, name="made")
    assert (
        list(dataset.X) == ["age", "dose", "ward", "n"] and dataset.y.tolist() == frame.y.tolist()
    )
    assert dataset.key != dataset_from_frame(frame.assign(n=-ROWS), "y", name="made").key


@pytest.mark.parametrize(
    ("codes", "levels"),
    [
        (["250.0", "250.00", "250.01", "038.9"], {"250.0", "250.00", "250.01", "038.9"}),
        (["250", "250.0", "428.1", "V30"], {"250", "250.0", "428.1", "V30"}),
        (["250.0", "401.0", "250.01", "038.9"], {"250", "401", "250.01", "038.9"}),
        (["1", "1.0", "2", "left"], {"1", "2", "left"}),
    ],
)
def test_diagnosis_codes_that_differ_only_in_zeros_stay_apart(codes, levels, load, clean):
    frame = clean.assign(icd9=codes * 50)
    dataset = load(frame, test=frame[3:4].assign(icd9=codes[1], dose=1))
    assert set(dataset.X["icd9"]) == levels
    assert dataset.test.X["icd9"][0] == dataset.X["icd9"][1]


def test_a_condition_tells_such_codes_apart(load, clean):
    frame = clean.assign(icd9=["250.0", "250.00", "250.01", "038.9"] * 50)
    assert load(frame, where=("icd9 != 250.00",)).rows == 150
