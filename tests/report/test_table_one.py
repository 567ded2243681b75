import statistics
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.formatting import share
from imbforest_core.report import enough_events, table_one


def cohort(seed, rows=400, older=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.2
    age = rng.normal(60 + older + 8 * ill, 10).round(1)
    return pd.DataFrame(
        {
            "age": np.where(rng.random(rows) < 0.1, np.nan, age),
            "smoker": 1 * (rng.random(rows) < 0.3 + 0.2 * ill),
            "ward": rng.choice(["a", "b", "c", None], rows),
            "sepsis": np.where(ill, "yes", "no"),
        }
    )


def dataset_of(frame):
    return dataset_from_frame(frame, "sepsis", name="t")


def test_every_cell_agrees_with_a_count_by_hand():
    frame = cohort(0)
    records, table = frame.to_dict("records"), table_one.by_outcome(dataset_of(frame))
    rows = {row[0].strip(): row[1:] for row in table.to_numpy()[::-1]}
    ages, smoking = [], []
    for place, kept in enumerate([("yes", "no"), ("yes",), ("no",)]):
        people = [each for each in records if each["sepsis"] in kept]
        assert table.columns[place + 1].endswith(f"(n = {len(people)})")
        ages.append([each["age"] for each in people if pd.notna(each["age"])])
        exact = statistics.quantiles(map(Decimal, map(str, ages[-1])), method="inclusive")
        low, median, high = (x.quantize(Decimal("0.1"), ROUND_HALF_UP) for x in exact)
        assert rows["age"][place] == f"{median} ({low} to {high})"
        assert rows["(missing)"][place].startswith(f"{len(people) - len(ages[-1])} (")
        smokers = sum(each["smoker"] for each in people)
        smoking.append(smokers / len(people))
        assert rows["smoker = 1"][place] == f"{smokers} ({share(smoking[-1])})"
        wards = [each["ward"] for each in people if pd.notna(each["ward"])]
        for ward in "abc":
            count = wards.count(ward)
            assert rows[ward][place] == f"{count} ({share(count / len(wards))})"
    pooled = statistics.mean(map(statistics.variance, ages[1:])) ** 0.5
    gap = statistics.mean(ages[1]) - statistics.mean(ages[2])
    assert rows["age"][3] == f"{gap / pooled:.2f}"
    pooled = statistics.mean(p * (1 - p) for p in smoking[1:]) ** 0.5
    assert rows["smoker = 1"][3] == f"{(smoking[1] - smoking[2]) / pooled:.2f}"


def test_two_categories_differ_as_much_as_the_same_column_of_0_and_1():
    first, second = pd.Series([1.0] * 3 + [0] * 7), pd.Series([1.0] * 12 + [0] * 8)
    as_text = table_one.standardised_difference(first.astype(str), second.astype(str))
    assert as_text == pytest.approx(-table_one.standardised_difference(first, second))
    assert as_text == pytest.approx(0.3 / ((0.21 + 0.24) / 2) ** 0.5)
    assert table_one.standardised_difference(pd.Series(["a", "b"]), pd.Series(["c"])) == np.inf


def test_cohorts_stand_side_by_side():
    first, second = dataset_of(cohort(0)), dataset_of(cohort(1, 300, older=10))
    table = table_one.by_cohort(first, second)
    assert list(table)[1:3] == ["Development (n = 400)", "Test (n = 300)"]
    assert table.iloc[0, 2].startswith(f"{second.events} (")
    assert 0.7 < float(table.iloc[1, 3]) < 1.2


def test_rare_categories_among_many_are_not_named():
    frame = cohort(0).assign(ward=["a", "b"] * 185 + [f"Name {n // 2}" for n in range(30)])
    listed = [name.strip() for name in table_one.by_outcome(dataset_of(frame)).Predictor]
    assert listed[-4:] == ["ward", "a", "b", "(all others)"]


def test_the_sentence_counts_parameters_and_sets_the_need_against_the_table():
    dataset = dataset_of(cohort(0))
    said = enough_events.development_verdict(dataset)
    assert "3 predictors (4 parameters)" in said and f"has {dataset.events};" in said
    assert "has only" in enough_events.development_verdict(dataset_of(cohort(0, 100)))
    assert "AUC of 0.8 to about ±0.05," in enough_events.validation_verdict(4252, 77)
    assert "cannot measure" in enough_events.validation_verdict(50, 0)


@pytest.mark.parametrize(
    ("others", "events", "written"),
    [
        ([1.009, 1.01, 1.012], [1.011, 1.013, 1.02], ["1.013", "1.010"]),
        ([7.38, 7.4, 7.44], [7.1, 7.2, 7.31], ["7.20", "7.40"]),
        ([2015, 2017, 2020], [2012, 2018, 2019], ["2018", "2017"]),
        ([150_000, 230_000, 410_000], [9000, 90_000, 95_000], ["90,000", "230,000"]),
    ],
)
def test_a_number_has_the_precision_that_it_was_recorded_in(others, events, written):
    values = [*others * 9, *events * 3]
    frame = pd.DataFrame({"x": values, "sepsis": ["no"] * 27 + ["yes"] * 9})
    dataset = dataset_of(frame)
    assert [cell.split()[0] for cell in table_one.by_outcome(dataset).iloc[0, 2:4]] == written
