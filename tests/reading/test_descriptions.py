"""What a file declares about a column reaches the model, the tables and the forms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from imbforest_core import fit_model, load_model, read_table
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.errors import FileError
from imbforest_core.reading.reasons import Reason
from imbforest_core.report import table_one
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.threshold.subgroups import _categories
from tests.reading.files import sheet
from tests.reading.test_exports import open_document

GRADES = ["None", "Mild", "Moderate", "Severe"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def graded(rows=600):
    random = np.random.default_rng(0)
    grade = random.choice(4, rows, p=[0.2, 0.4, 0.2, 0.2])
    died = random.random(rows) < 0.15 + 0.1 * grade
    return pd.DataFrame({"grade": grade, "y": np.where(died, "died", "alive")})


@pytest.mark.parametrize("ending", ["sav", "dta", "parquet"])
def test_a_scale_keeps_its_order_and_its_first_level_is_the_reference(ending, save, load):
    frame = graded()
    if ending == "parquet":
        scale = pd.Categorical.from_codes(frame.grade, GRADES, ordered=True)
        content = save(frame.assign(grade=scale), ending)
    else:
        content = save(frame, ending, variable_value_labels={"grade": dict(enumerate(GRADES))})
    dataset = load(content, f"t.{ending}")
    assert dataset.schema.predictors[0].shown_levels == GRADES
    assert [name.strip() for name in table_one.by_outcome(dataset).iloc[1:, 0]] == GRADES
    assert _categories(dataset.X["grade"])[0][:4] == GRADES
    terms = Study(dataset, Analysis.of(dataset).with_method("logistic")).odds_ratios.terms
    assert terms["comparison"].tolist() == [f"{grade} against None" for grade in GRADES[1:]]
    fit = smf.logit("died ~ C(grade)", frame.assign(died=1 * (frame.y == "died"))).fit(disp=0)
    np.testing.assert_allclose(terms["odds_ratio"], np.exp(fit.params[1:]), rtol=1e-5)
    np.testing.assert_allclose(terms[["low", "high"]], np.exp(fit.conf_int()[1:]), rtol=1e-3)


def test_a_declared_order_outweighs_the_numbers_in_its_labels(load, clean):
    order = ["GCS 15", "GCS 9 to 14", "GCS 3 to 8"]
    scale = pd.Categorical.from_codes(np.arange(200) % 3, order, ordered=True)
    dataset = load(clean.assign(gcs=scale).to_parquet(), "t.parquet")
    assert dataset.schema.predictors[-1].shown_levels == order


@pytest.mark.parametrize(
    "band",
    [
        lambda age: pd.cut(age, [29, 50, 70, 90]),
        lambda age: pd.cut(age.mask(age > 87), [5, 40, 60, 100], right=False),
        lambda age: pd.qcut(age, 4),
        lambda age: pd.Series(pd.period_range("2021", periods=4, freq="Q")[age.astype(int) % 4]),
    ],
)
def test_bands_and_periods_mean_what_they_print(band, clean, tmp_path):
    frame = clean.assign(age=band(clean.age))
    model = fit_model(frame, "y", method="logistic")
    printed = [str(level) for level in frame.age.astype("category").cat.categories]
    assert model._saved.schema.predictors[0].shown_levels == printed
    model.save(tmp_path / "model")
    frame.to_csv(tmp_path / "new.csv", index=False)
    again = load_model(tmp_path / "model")(read_table(tmp_path / "new.csv", like=model))
    np.testing.assert_array_equal(again["risk"], model(frame)["risk"])


def test_periods_and_intervals_in_parquet(table):
    frame = pd.DataFrame({"q": pd.period_range("2021", periods=2, freq="Q")})
    found = table(frame.assign(band=pd.interval_range(0, 2)).to_parquet(), "t.parquet")
    assert found.to_frame().to_dict("list") == {
        "q": ["2021Q1", "2021Q2"],
        "band": ["(0, 1]", "(1, 2]"],
    }


@pytest.mark.parametrize("level", ["NA", "N/A", "null"])
def test_a_declared_level_is_no_way_to_write_missing(level, save, clean, load):
    codes = np.array([0, 1, 2, np.nan] * 50)
    regions = [level, "EU", "SA"]
    typed = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), regions)
    labels = {"region": dict(enumerate(regions))}
    arff = f"@relation r\n@attribute region {{{level},EU,SA}}\n@attribute y {{alive,died}}\n@data\n"
    arff += "".join(f"{[*regions, '?'][n % 4]},{y}\n" for n, y in enumerate(clean.y))
    for content, name in [
        (clean.assign(region=typed).to_parquet(), "t.parquet"),
        (save(clean.assign(region=codes), "sav", variable_value_labels=labels), "t.sav"),
        (arff, "t.arff"),
    ]:
        dataset = load(content, name, test=clean[3:4].assign(region=level, dose=1))
        region = dataset.X["region"]
        assert ((region == level).sum(), region.isna().sum()) == (50, 50)


HOURS = np.tile([0.5, 6.25, 23.75, 36.5, 100], 20)


@pytest.mark.parametrize(
    ("ending", "display"),
    [
        ("sav", "TIME8"),
        ("sav", "DTIME11"),
        ("xpt", "TIME8."),
        ("xlsx", "[h]:mm"),
        ("xls", "[h]:mm:ss"),
    ],
)
def test_a_duration_can_pass_a_day_and_be_the_follow_up(ending, display, save, load):
    frame = pd.DataFrame(
        {"age": np.arange(100) % 7, "y": ["died", "alive", "alive"] * 33 + ["died"]}
    )
    if ending.startswith("xl"):
        rows = [["age", "y", "stay"], *frame.assign(stay=HOURS / 24).to_numpy().tolist()]
        content = sheet(rows, {2: display}, ending=ending)
    else:
        content = save(frame.assign(stay=HOURS * 3600), ending, variable_format={"stay": display})
    dataset = load(content, f"t.{ending}")
    assert dataset.X["stay"].tolist() == HOURS.tolist()
    assert dataset.schema.predictors[-1].unit == "h"
    followed = load(content, f"t.{ending}", event="died", follow_up=FollowUp("stay", 48))
    assert followed.events == ((frame.y == "died") & (HOURS <= 48)).sum()


def test_durations_and_percentages_in_an_open_document(table):
    time = '<table:table-cell office:value-type="time" office:time-value="{}"/>'.format
    share = '<table:table-cell office:value-type="percentage" office:value="0.15"/>'
    rows = [("stay", "ki67"), (time("PT36H30M00S"), share), (time("PT06H15M00S"), "1%")]
    content = open_document(*((1, *row) for row in rows))
    columns = table(content, "t.ods").columns
    assert columns["stay"].numbers.values.tolist() == [36.5, 6.25]
    assert columns["ki67"].numbers.values.tolist() == [0.15, 0.01]


def test_follow_up_in_hours_meets_a_horizon_and_a_test_file_in_days(save, clean, table):
    hours = np.tile(HOURS[:4], 50)
    frame = clean.assign(y=np.where(np.arange(200) % 3, "alive", "died"))
    content = save(frame.assign(stay=hours * 3600), "sav", variable_format={"stay": "TIME8"})
    choices = Choices("y", ("died",), follow_up=FollowUp("stay", "1 day"))
    others = frame.assign(dose=frame.dose + 1, age=frame.age + 1)
    timed = others.assign(stay=pd.to_timedelta(hours, unit="h"))
    for test in (table(timed.to_parquet(), "t.parquet"), table(timed)):
        dataset = build_dataset(table(content, "t.sav"), choices, test)
        assert dataset.events == dataset.test.events == ((frame.y == "died") & (hours < 24)).sum()


def test_a_duration_in_days_meets_one_in_hours(load, clean):
    days = pd.to_timedelta(np.tile(HOURS, 2), unit="h")
    dataset = load(
        clean.assign(stay=days).to_parquet(),
        "t.parquet",
        test=clean[3:5].assign(stay=["36:00", "1 days 12:00:00"], dose=1),
    )
    assert dataset.test.X["stay"].tolist() == [1.5, 1.5]


@pytest.mark.parametrize(
    ("ending", "display", "stored", "shown"),
    [
        ("sav", "MOYR8", 13_926_124_800, "2024-02-01"),
        ("sav", "QYR6", 13_926_124_800, "2024-02-01"),
        ("xpt", "YYQ6.", 23_407, "2024-02-01"),
        ("xpt", "EURDFDD10.", 23_407, "2024-02-01"),
        ("xpt", "NLDATE20.", 23_407, "2024-02-01"),
        ("xpt", "DTDATE9.", 23_407 * 86_400, "2024-02-01 00:00:00"),
        ("dta", "%tm", 769, "2024-02"),
        ("dta", "%tq", 257, "2024-04"),
        ("xpt", "TIMEPT.", 3, 3),
        ("xpt", "DATEKN.", 1, 1),
        ("xpt", "TODAYFMT.", 2, 2),
    ],
)
def test_only_a_format_for_dates_makes_a_date(ending, display, stored, shown, save, table):
    frame = pd.DataFrame({"x": [stored, 2.0 * stored]})
    found = table(save(frame, ending, variable_format={"x": display}), f"t.{ending}")
    assert found.cells["x"][0].as_py() == shown
    assert (found.columns["x"].reason_to_ignore is Reason.DATE) == isinstance(shown, str)


@pytest.mark.parametrize(
    ("ending", "display", "cells", "meant"),
    [
        ("xlsx", "0%", [0.15, 0.6, "<1%", ">90%"], [0.15, 0.6, 0.01, 0.9]),
        ("xlsx", "0.0%", [1.12, 0.07, "7 %", "<0,5%"], [1.12, 0.07, 0.07, 0.005]),
        ("xls", "0.00%", [0.15, 0.6, "<1%", "45%"], [0.15, 0.6, 0.01, 0.45]),
        ("xlsx", '0.0"%"', [0.5, 0.8, "<0.1%", 0.3], [0.5, 0.8, 0.1, 0.3]),
        ("xlsx", "General", [0.5, 0.8, "<0.1%", 0.3], [0.5, 0.8, 0.1, 0.3]),
    ],
)
def test_a_typed_percentage_is_on_the_scale_of_its_column(ending, display, cells, meant, table):
    rows = [[None, "age", "ki67"], *([None, 50, cell] for cell in cells * 5)]
    column = table(sheet(rows, {2: display}, ending=ending), f"t.{ending}").columns["ki67"]
    assert column.is_numeric and column.numbers.values[:4].tolist() == meant


@pytest.mark.parametrize("written", ["{}/{}", "{} / {}", "{}/{} mmHg"])
def test_a_blood_pressure_is_two_numbers(written, clean, load):
    random = np.random.default_rng(0)
    upper, lower = random.integers(90, 190, 200), random.integers(50, 110, 200)
    cells = [written.format(*pair) for pair in zip(upper, lower, strict=True)]
    frame = clean.assign(BP=["refused", *cells[1:]])
    dataset = load(frame)
    np.testing.assert_array_equal(dataset.X["BP (first)"], [np.nan, *upper[1:]])
    np.testing.assert_array_equal(dataset.X["BP (second)"], [np.nan, *lower[1:]])
    assert "BP" not in dataset.X and not dataset.identifiers
    assert fit_model(frame, "y", method="logistic").predictors == list(dataset.X)


@pytest.mark.parametrize(
    "cell",
    [
        lambda n: f"{n % 12 + 1}/{15 + n % 9}",
        lambda n: f"{100 + n}/{15 + n % 9}",
        lambda n: ["1/2", "2/2", "1/1"][n % 3],
        lambda n: f"20/{20 + 5 * (n % 14)}",
    ],
)
def test_months_case_numbers_and_grades_are_no_pairs(cell, clean, table):
    assert list(table(clean.assign(x=list(map(cell, range(200))))).cells) == [*clean, "x"]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1:20", "1:40", "1:80", "1:160"], [20, 40, 80, 160]),
        (["<1:10", "1:20", "1:40", ">1:1280"], [10, 20, 40, 1280]),
        (["1/8", "1/16", "1/64", "1/512"], [8, 16, 64, 512]),
        (["negative", "1:20", "1:40", "1:40"], ["negative", "1:20", "1:40", "1:40"]),
    ],
)
def test_a_titre_is_one_number(cells, meant, clean, load):
    assert load(clean.assign(ana=cells * 50)).X["ana"][:4].tolist() == meant


def test_times_of_day_are_no_titres(clean, load):
    assert "seen" not in load(clean.assign(seen=["1:20", "1:22", "1:45", "1:50"] * 50)).X


def test_a_panic_in_the_workbook_library_is_a_message(table):
    with pytest.raises(FileError, match="cannot be read as a workbook"):
        table(sheet([["stay"], [-1e30]], {0: "[h]:mm"}), "t.xlsx")
