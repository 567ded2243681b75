"""Conditions, merged levels, sites and held-out rows, against the same choices made in pandas."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.matching import match_table
from imbforest_core.data.overview import flow_table, ignored_by_guess, rows_left_out
from imbforest_core.data.revising import still_applying
from imbforest_core.errors import DataError, ImbForestError

DAYS = pd.Series(pd.date_range("2021-10-01", periods=200))


@pytest.fixture
def ward(clean):
    return clean.assign(
        seen=DAYS.dt.strftime("%Y-%m-%d"), age=clean.age.mask(clean.index % 19 == 0)
    )


def places(dataset):
    return (dataset.row_numbers - 2).tolist()


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("age>=50", lambda f: f.age >= 50),
        ("AGE < 60,5", lambda f: f.age < 60.5),
        ("age != 41", lambda f: f.age.notna() & (f.age != 41)),
        ("age is not blank", lambda f: f.age.notna()),
        ("ward=süd", lambda f: f.ward == "Süd"),
        ("ward <> Côte d'Or", lambda f: f.ward != "Côte d'Or"),
        ("ward in (Süd, 'east wing')", lambda f: f.ward != "Côte d'Or"),
        ("ward not in (Süd, east wing)", lambda f: f.ward == "Côte d'Or"),
        ("seen>=2022-01-01", lambda f: DAYS >= "2022-01-01"),
        ("seen<=2022-01", lambda f: DAYS < "2022-02-01"),
        ("seen>2021", lambda f: DAYS.dt.year == 2022),
        ("seen=2021-11", lambda f: DAYS.dt.month == 11),
    ],
)
def test_a_condition_keeps_the_rows_that_pandas_keeps(condition, expected, ward, load):
    assert places(load(ward, where=(condition,))) == ward.index[expected(ward)].tolist()


@pytest.mark.parametrize(
    "style",
    [
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%Y%m%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d%b%Y",
        "%Y-%m-%d 23:59",
    ],
)
def test_dates_as_files_write_them(style, ward, load):
    dataset = load(ward.assign(seen=DAYS.dt.strftime(style)), where=("seen<=2022-01-03",))
    assert places(dataset) == list(range(95))


def test_dates_that_could_be_either_way_are_refused_only_if_it_matters(ward, load):
    frame = ward.assign(seen=np.resize(["01/02/2021", "03/01/2022", "01/03/2022"], 200))
    assert load(frame, where=("seen>=2022",)).rows == 133
    with pytest.raises(DataError, match="day or the month first"):
        load(frame, where=("seen>=2022-02-01",))


@pytest.mark.parametrize(
    "column", ["age", "BP > 140", 'a "b"', "Died in (ICU)", "it's", "x is blank"]
)
@pytest.mark.parametrize("values", [("<=20",), ("a, b", 'c"d', "e)"), ("'x'",), ("=1",), ()])
def test_a_condition_survives_being_written(column, values):
    condition = Condition(column, "≠" if values else "is blank", values)
    assert Condition.parse(str(condition)) == condition


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"where": ("age",)}, "is not a condition"),
        ({"where": ("age>=",)}, "not a"),
        ({"where": ("age>len('abc')",)}, "holds numbers"),
        ({"where": ("age>18 and dose<3",)}, "holds numbers"),
        ({"where": ("dose>1,500",)}, "could be 1500 or 1.500"),
        ({"where": ("weight>3",)}, "no column “weight”"),
        ({"where": ("ward>A",)}, "no order"),
        ({"where": ("ward=West",)}, "No row meets.*no label “West”"),
        ({"where": ("age>60", "age<50")}, "together with the conditions before it"),
        ({"where": ("seen>1/2/2022",)}, "year-month-day"),
        ({"where": ("seen>2022-02-30",)}, "year-month-day"),
        ({"where": ("seen<2021-10-04",)}, "No row that is left to learn from has the event"),
        ({"where": ("y=died",)}, "Every row that is left"),
        ({"hold_out": "seen>2030"}, "nothing to hold out"),
        ({"hold_out": "seen>2000"}, "nothing to learn from"),
        ({"hold_out": "y=died"}, "held out by their outcome"),
        ({"split_by": "ward", "where": ("ward=Süd",)}, "only one site"),
        ({"split_by": "dose"}, "at most 100 can be sites"),
        ({"split_by": "ward", "group": "ward"}, "both group and site"),
    ],
)
def test_refusals(choices, message, ward, load):
    with pytest.raises(ImbForestError, match=message):
        load(ward, **choices)


def test_the_flow_accounts_for_every_row(ward, load, table):
    ward.loc[[1, 2], ["age", "ward", "y"]] = [70, "Süd", ""]
    dataset = load(ward, where=("age>=50", "ward=Süd"))
    flow, old = flow_table(dataset), ward.age >= 50
    assert flow.excluded.tolist() == [
        0,
        (ward.age < 50).sum(),
        11,
        (old & (ward.ward != "Süd")).sum(),
        2,
        0,
    ]
    assert flow.remaining.tolist() == (200 - flow.excluded.cumsum()).tolist()
    assert (flow.remaining.iloc[-1], dataset.rows_without_outcome) == (dataset.rows, 2)
    gone = rows_left_out(dataset, table(ward))
    assert sorted([*gone["row"], *dataset.row_numbers]) == list(range(2, 202))
    assert gone["reason"][0] == "No value to judge “age ≥ 50” by"
    assert "“ward” (constant among the rows analysed)" in ignored_by_guess(dataset)


def test_the_key_follows_what_matters(ward, load):
    changes = [{}, {"where": ("age>40",)}, {"split_by": "ward"}, {"hold_out": "age>80"}]
    changes.append({"merged_levels": {"ward": {"Süd": "S"}}})
    assert len({load(ward, **choices).key for choices in changes}) == len(changes)
    assert load(ward, where=("AGE >40",), event="DIED").key == load(ward, **changes[1]).key


def test_merged_levels_reach_conditions_and_other_files(ward, load, table):
    merged = {"ward": {"Süd": "main", "east wing": "main"}}
    dataset = load(ward[:100], test=ward[100:], merged_levels=merged)
    expected = ward.ward.replace(merged["ward"]).tolist()
    assert [*dataset.X.ward, *dataset.test.X.ward] == expected
    assert match_table(dataset.schema, table("age,dose,ward\n1,2,SÜD\n")).X.ward[0] == "main"
    narrow = load(ward[:100], test=ward[100:], merged_levels=merged, where=("ward=main",))
    assert narrow.rows + narrow.test.rows == expected.count("main")
    slip = load(ward, merged_levels={"ward": {"Sud": "main", "east wing": "main"}})
    assert "no label “Sud” to merge" in slip.warnings[0]


def test_a_scored_file_keeps_rows_outside_the_cohort_but_is_not_judged_on_them(ward, load, table):
    frame = ward.assign(mrn=np.arange(200) + 7000)
    schema = load(frame, where=("age>=50", "mrn!=7003")).schema
    assert schema.cohort == ("age ≥ 50",)
    matched = match_table(schema, table(ward))
    assert len(matched.X) == 200 and matched.has_outcome.tolist() == (ward.age >= 50).tolist()
    assert not match_table(schema, table(ward.assign(age=9))).has_outcome.any()


def test_held_out_rows_are_as_a_test_file_would_be(ward, load):
    held = load(ward, hold_out="seen>=2022-02-01", roles={"seen": "categorical"})
    apart = load(ward[:123], test=ward[123:])
    for ours, theirs in ((held, apart), (held.test, apart.test)):
        pd.testing.assert_frame_equal(ours.X, theirs.X)
        assert ours.y.tolist() == theirs.y.tolist()
    assert (held.held_out_by, places(held.test)) == ("seen ≥ 2022-02-01", list(range(123, 200)))
    assert held.test.caution == "" and held.flow[1].excluded == 77
    with pytest.raises(ImbForestError, match="both a test file and"):
        load(ward, test=ward, hold_out="age>80")


def test_what_rows_are_held_out_by(ward, load):
    frame = ward.assign(year=DAYS.dt.year)
    assert "year" not in load(frame, hold_out="year>=2022").X
    assert "ward" not in load(frame, hold_out="ward=Süd").X
    by_age = load(frame, hold_out="age>=75")
    assert "age" in by_age.X and by_age.rows + by_age.test.rows == frame.age.count()


def test_sites_are_labels_and_never_predict(ward, load):
    frame = ward.assign(centre=[None, *np.resize([3, 1, 2], 199)])
    dataset = load(frame, split_by="Centre", roles={"centre": "numeric"})
    assert list(dataset.sites) == [f"{n:.0f}" for n in frame.centre[1:]]
    assert dataset.site_column == "centre" and "centre" not in dataset.X
    assert "1 row with no site" in dataset.warnings[0]


def test_choices_that_a_changed_table_cannot_take_are_named(ward, table):
    roles = {"dose": "ignored", "gone": "ignored"}
    where = ("age>3", "gone=1")
    choices = Choices(
        "y", ("died", "Y"), roles, where=where, follow_up=FollowUp("t", 1), group="ward"
    )
    kept, dropped = still_applying(choices, table(ward))
    assert kept == Choices("y", ("died",), {"dose": "ignored"}, where=("age>3",), group="ward")
    assert dropped == (
        "the follow-up time “t”",
        "the role of “gone”",
        "the condition “gone=1”",
        "the event “Y”",
    )
