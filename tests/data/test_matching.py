"""Test and scoring files, and the stored schema that they are read with."""

import copy

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.matching import match_table
from imbforest_core.data.stored_schema import StoredSchema
from imbforest_core.errors import DataError, FileError
from imbforest_core.stored import damaged_model

STORED = {
    "version": 1,
    "predictors": [
        {
            "name": "age",
            "type": "numeric",
            "decimal": ".",
            "unit": "",
            "label": "",
            "description": {"decimals": 0},
        },
        {
            "name": "dose",
            "type": "numeric",
            "decimal": ".",
            "unit": "",
            "label": "",
            "description": {"decimals": 2},
        },
        {
            "name": "ward",
            "type": "categorical",
            "levels": ["Côte d'Or", "Süd", "east wing"],
            "label": "",
            "merged": [],
        },
    ],
    "outcome": {
        "name": "y",
        "type": "categorical",
        "levels": ["alive", "died"],
        "label": "",
        "merged": [],
    },
    "event": "died",
    "left_out": [],
    "follow_up": None,
    "cohort": [],
}


def read_schema(stored):
    return StoredSchema.read(stored, damaged_model).build()


@pytest.fixture
def schema():
    return read_schema(STORED)


def test_the_stored_form_is_fixed_and_holds_no_identifier(clean, load, schema):
    dataset = load(clean.assign(patient=[f"P{n // 2}" for n in range(200)]), group="patient")
    assert StoredSchema.of(dataset.schema).model_dump(mode="json", exclude_defaults=True) == STORED
    assert dataset.schema == schema


def paths(stored, path=()):
    yield path
    if isinstance(stored, dict | list):
        for key in stored if isinstance(stored, dict) else range(len(stored)):
            yield from paths(stored[key], (*path, key))


def changed(path, value):
    holder = root = [copy.deepcopy(STORED)]
    *parents, last = (0, *path)
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return root[0]


def test_a_wrong_type_anywhere_is_refused():
    may_be_null = ("follow_up",), ("decimals",)
    for path in paths(STORED):
        for value in (None, True, 1.0, [[]], {"a": 1})[path[-1:] in may_be_null :]:
            with pytest.raises(FileError, match="damaged"):
                read_schema(changed(path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("version",), 2),
        (("extra",), 1),
        (("event",), "dead"),
        (("left_out",), ["died"]),
        (("predictors",), []),
        (("predictors", 0, "name"), "y"),
        (("predictors", 0, "decimal"), ";"),
        (("predictors", 2, "levels", 0), "Süd"),
        (("outcome",), {"name": "y", "type": "numeric", "decimal": ".", "unit": "", "label": ""}),
    ],
)
def test_an_inconsistent_schema_is_refused(path, value):
    with pytest.raises(FileError, match="damaged"):
        read_schema(changed(path, value))


def test_columns_are_matched_by_name_and_read_with_the_training_types(clean, load):
    training = clean.assign(stage=np.resize(["1", "2", "2b"], 200))
    test = training.iloc[[3, 0, 1], ::-1].assign(extra=1).rename(columns={"age": "AGE "})
    dataset = load(
        training, test=test.to_csv(sep=";", decimal=",", index=False), overruled=("overlap",)
    )
    pd.testing.assert_frame_equal(dataset.test.X, dataset.X.iloc[[3, 0, 1]].reset_index(drop=True))
    assert dataset.test.y.tolist() == [True, False, False]
    assert dataset.key != load(training).key
    assert "has 3 rows of patients who are also in the training rows" in dataset.test.caution


def test_a_missing_column_is_named(clean, load):
    with pytest.raises(DataError, match=r"lacks 2 columns.*“dose” and “y”"):
        load(clean, test=clean[["age", "ward"]])


def test_labels_coded_differently_are_named(clean, load, table, schema):
    recoded = clean.assign(y=(clean.y == "died") * 1)
    with pytest.raises(DataError, match=r"“0” and “1”.*“alive” and “died”"):
        load(clean, test=recoded)
    scored = match_table(schema, table(recoded))
    assert scored.y is None and "coded differently" in scored.notices[0]


def test_a_test_file_with_no_events(clean, load):
    dataset = load(clean[:100], test=clean[100:].query("y == 'alive'"))
    assert dataset.test.events == 0 and np.isnan(dataset.test.imbalance_ratio)
    assert "undefined" in dataset.warnings[-1]


def test_patients_in_both_files_are_left_out(clean, load):
    frame = clean.assign(patient=np.arange(200) // 3)
    assert load(frame[:100], test=frame[100:], group="patient").test.rows == 98


def test_a_scoring_file_keeps_its_rows_and_cells(table, schema):
    text = "id,ward,dose,age,y\n007,West,pending,50,\n008,SÜD,1.50,,died\n009,Süd,2,60,alive\n"
    matched = match_table(schema, table(text))
    assert matched.cells.to_csv(index=False, lineterminator="\n") == text
    assert matched.X["ward"].cat.codes.tolist() == [-1, 1, 1]
    assert (matched.has_outcome.tolist(), matched.y.tolist()) == (
        [False, True, True],
        [True, False],
    )
    assert "“pending”" in matched.notices[0] and "“West”" in matched.notices[1]


def test_one_row_without_an_outcome(table, schema):
    matched = match_table(schema, table("age,dose,ward\n50,1.5,Süd\n"))
    assert (matched.X.iloc[0].tolist(), matched.y, matched.notices) == ([50, 1.5, "Süd"], None, ())


def test_the_training_number_style_settles_an_ambiguous_cell(clean, load, table):
    schema = load(clean.to_csv(sep=";", decimal=",", index=False)).schema
    matched = match_table(schema, table("age;dose;ward\n50;1.250;Süd\n"))
    assert matched.X["dose"][0] == 1250 and "ambiguous" in matched.notices[0]


def test_a_cutoff_is_stored_and_applied(clean, load, table):
    schema = read_schema(
        StoredSchema.of(load(clean, outcome="age", event=">=80").schema).model_dump()
    )
    assert match_table(schema, table(clean)).y.tolist() == (clean.age >= 80).tolist()


def test_a_test_file_brings_its_groups_and_its_ignored_columns(load, clean):
    frame = clean.assign(patient=np.arange(200) // 4, old_score=np.arange(200) % 7 + 0.5)
    test = frame[100:].assign(y=frame["y"].mask(frame.index == 100))
    choices = {"group": "patient", "roles": {"old_score": "ignored"}}
    found = load(frame[:100], test=test, **choices).test
    assert found.groups.tolist() == (np.arange(1, 100) // 4).tolist()
    assert found.table["old_score"].tolist() == frame["old_score"][101:].tolist()
    assert list(found.X) == ["age", "dose", "ward"]
    without = load(frame[:100], test=test.drop(columns=["patient", "old_score"]), **choices)
    assert without.test.groups is None
    assert any("take every row as independent" in warning for warning in without.warnings)


def test_the_training_file_as_its_own_test_file_is_refused_however_coarse_its_columns(clean, load):
    coarse = clean[["ward", "y"]]
    with pytest.raises(DataError, match="Every test row"):
        load(coarse, test=coarse)


def test_one_new_site_can_be_the_test_file(clean, load):
    training = clean[:100].assign(site=np.resize(["A", "B", "C"], 100))
    dataset = load(training, test=clean[100:].assign(site="D"), group="site")
    assert dataset.test.groups is None and dataset.test.group_column is None
    assert "take every row as independent" in dataset.warnings[-1]
    assert any(warning.startswith("Only 3 groups in “site”") for warning in dataset.warnings)
