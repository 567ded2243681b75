import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from imbforest_core import ImbForestError, StudyData, read_sample, read_table
from imbforest_core.api.source import table_of
from imbforest_core.examples.samples import load_sample
from imbforest_core.examples.simulations import load_simulation

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_columns_are_typed_and_identifiers_stay_text(ward, ward_file):
    table = read_table(ward_file, missing=-99)
    assert table.dtypes.astype(str).tolist() == [
        *("str", "str", "category", "int64", "float64", "float64", "int64", "category")
    ]
    for name in ("patient_id", "admitted", "age", "lactate"):
        assert table[name].tolist() == ward[name].tolist()
    np.testing.assert_array_equal(table["crp"], ward["crp"].replace(-99, np.nan))


def test_it_warns_once_and_at_the_callers_line(ward_file):
    with pytest.warns(UserWarning, match="codes for “missing”.*“crp”") as at_reading:
        table = read_table(ward_file)
    with pytest.warns(UserWarning, match="no outcome") as later:
        StudyData(table, "sepsis")
    assert {warning.filename for warning in (*at_reading, *later)} == {__file__}
    assert not any("look like codes" in str(warning.message) for warning in later)


@pytest.mark.parametrize("missing", [["-99"], "crp=-99", {"crp": -99}, {None: [-99.0, 999]}])
def test_codes_for_missing_are_given_in_any_natural_way(ward, ward_file, missing):
    assert read_table(ward_file, missing=missing)["crp"].isna().sum() == (ward.crp == -99).sum()


def test_a_second_file_is_read_like_the_first(tmp_path):
    (tmp_path / "a.csv").write_text("dose;sick\n1,5;no\n-99;yes\n2,25;no\n")
    (tmp_path / "b.csv").write_text("dose;sick\n1,250;no\n-99;yes\n")
    first = read_table(tmp_path / "a.csv", decimal=",", missing=-99)
    np.testing.assert_array_equal(
        read_table(tmp_path / "b.csv", like=first)["dose"], [1.25, np.nan]
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"delimiter": "semicolon"}, "Choose from ',', ';'"),
        ({"decimal": "comma"}, "decimal is 'comma'"),
        ({"header_row": "2"}, "whole number"),
        ({"missing": {"gone": 1}}, "no column “gone”"),
        ({"like": pd.DataFrame()}, "that `read_table` gave"),
        ({"encoding": "none such"}, "ncoding"),
    ],
)
def test_bad_options_are_named(ward_file, options, words):
    with pytest.raises(ImbForestError, match=words):
        read_table(ward_file, **options)


def test_what_is_not_a_file_is_refused():
    for path in ("gone.csv", io.BytesIO(b"a,b"), "."):
        with pytest.raises(ImbForestError):
            read_table(path)


def test_edits_count_and_the_file_never_overrules_them(ward_file):
    table = read_table(ward_file, missing=-99)
    table.loc[0, "lactate"] = 123.0
    table["age"] = table["age"] * 12
    table["stage"] = table["stage"].astype("category")
    parts = [
        table,
        table[table["age"] > 600],
        table.sample(frac=1, replace=True, random_state=0),
        table.sort_values("crp", ignore_index=True),
        table.set_index(["patient_id", "admitted"]),
        pd.concat([table, table.iloc[::-1]]),
    ]
    for part in parts:
        known, data = part[part["sepsis"].notna()], StudyData(part, "sepsis")
        assert data.X.index.equals(known.index)
        assert data.y.tolist() == (known["sepsis"] == "yes").tolist()
        assert data.X["stage"].dtype == "category"
        for name in ("age", "lactate", "crp"):
            np.testing.assert_array_equal(data.X[name], known[name])
        assert table_of(part).name == "ward.csv, edited"


def test_dropping_the_column_that_shows_the_decimal_mark_changes_no_value(tmp_path):
    (tmp_path / "a.tsv").write_text("a\tb\tsick\n1,250\t0,5\tno\n2,500\t1,5\tyes\n3,125\t2\tno\n")
    table = read_table(tmp_path / "a.tsv").drop(columns="b")
    assert StudyData(table, "sick").X["a"].tolist() == table["a"].tolist() == [1.25, 2.5, 3.125]


def test_a_saved_part_of_the_table_holds_nothing_of_the_rest(ward_file, tmp_path):
    part = read_table(ward_file)[["age"]].head(2)
    assert b"00007" not in pickle.dumps(part) and len(pickle.dumps(part)) < 2000
    part.to_parquet(tmp_path / "part.parquet")
    assert pd.read_parquet(tmp_path / "part.parquet").equals(part)


@pytest.mark.parametrize(
    ("name", "load"),
    [("hypothyroid", load_sample), ("cassini", load_simulation)],
)
def test_shipped_tables_are_the_apps(name, load):
    app = load(name)
    data = StudyData(read_sample(name), app.outcome, event=app.event)
    pd.testing.assert_frame_equal(data.X.reset_index(drop=True), app.X)
    assert data.y.tolist() == app.y.tolist()


def test_an_unknown_sample_gets_the_list():
    with pytest.raises(ImbForestError, match=r"'churn_test'.*'twonorm'"):
        read_sample("iris")


def test_reading_needs_no_modelling_library():
    script = (
        "import sys, imbforest_core; imbforest_core.read_table\n"
        "assert not {'sklearn', 'numba', 'plotly'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
