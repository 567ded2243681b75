"""A row gets the same risk alone, or among a few, as in the whole file."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core import fit_model, load_model, read_table
from imbforest_core.deploy.scoring import score_table
from imbforest_core.reading.read import read_bytes
from tests.reading.files import sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 150
LABELS = {
    "pain": {0: "no pain", 9: "worst pain", 99: "refused"},
    "grade": {0: "None", 1: "Mild", 2: "Severe"},
    "organs": {0: "none"},
}
TEXTS = {
    "csv": {},
    "semicolons.csv": {"sep": ";", "decimal": ","},
    "tsv": {"sep": "\t"},
    "bars.txt": {"sep": "|", "na_rep": "NA"},
}
FORMATS = [
    *TEXTS,
    "csv.gz",
    "zip",
    "html",
    "arff",
    "xlsx",
    "xls",
    "ods",
    "parquet",
    "sav",
    "dta",
    "xpt",
]


def patients(random):
    """Each column is one whose meaning a row or two cannot show."""

    def among(*values):
        return [values[place] for place in random.integers(len(values), size=ROWS)]

    pressures = zip(random.integers(90, 190, ROWS), random.integers(50, 110, ROWS), strict=True)
    frame = pd.DataFrame(
        {
            "pain": among(*range(10), 0, 9, 99),
            "grade": among(0, 1, 2),
            "organs": among(0, 0, 1, 2, 3, 4),
            "gravity": random.uniform(1.001, 1.04, ROWS).round(3),
            "hba1c": np.float32(random.uniform(5, 11, ROWS).round(1)),
            "ki67": among(0.05, 0.15, 0.4, 0.65, 0.9, 0.9),
            "stay": among(0.5, 6.25, 23.75, 36.5, 100),
            "bp": [f"{upper}/{lower}" for upper, lower in pressures],
            "titre": among("<1:20", "1:20", "1:40", "1:80", "1:320"),
            "icd9": among("250.0", "250.00", "428.1", "038.9", "V30"),
            "smoker": among("Y", "N"),
            "surgery": among("total", "partial", "left, open", "median"),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.08)
    return frame.assign(died=np.where(random.random(ROWS) < 0.3, "yes", "no"))


def written(frame, ending, save):
    """With whatever that format can declare."""
    if ending in ("sav", "dta"):
        labels = {name: own for name, own in LABELS.items() if name in frame}
        timed = {"variable_format": {"stay": "TIME8"}} if ending == "sav" else {}
        frame = frame.assign(stay=frame.stay * 3600)
        return save(frame, ending, variable_value_labels=labels, **timed)
    frame = frame.assign(pain=frame.pain.replace(99, np.nan))
    if ending == "parquet":
        grade = pd.Categorical(frame.grade.map(LABELS["grade"]), LABELS["grade"].values(), True)
        return save(frame.assign(grade=grade, stay=pd.to_timedelta(frame.stay, "h")), ending)
    if ending in ("xlsx", "xls"):
        ki67 = frame.ki67.astype(object).replace(0.05, "<5%")
        cells = frame.assign(stay=frame.stay / 24, ki67=ki67).astype(object)
        formats = {list(frame).index("stay"): "[h]:mm", list(frame).index("ki67"): "0%"}
        rows = cells.where(cells.notna(), None).to_numpy().tolist()
        return sheet([list(frame), *rows], formats, ending=ending)
    if ending == "html":
        return frame.astype(object).to_html(index=False, na_rep="").encode()
    if ending == "arff":
        kinds = ("numeric" if column.dtype.kind == "f" else "string" for _, column in frame.items())
        header = "".join(f"@attribute {a} {b}\n" for a, b in zip(frame, kinds, strict=True))
        rows = frame.to_csv(index=False, header=False, na_rep="?")
        return f"@relation ward\n{header}@data\n{rows}".encode()
    if ending in TEXTS:
        return frame.to_csv(index=False, **TEXTS[ending]).encode()
    return save(frame, ending)


def saved_model(content, name, folder, method="logistic", **settings):
    (folder / name).write_bytes(content)
    fit_model(read_table(folder / name), "died", method=method, **settings).save(folder / "model")
    return load_model(folder / "model")


def scored(model, content, name):
    saved = model._saved
    return score_table(saved, read_bytes(content, name, like=saved.training_reading))


@pytest.mark.parametrize(("seed", "ending"), list(enumerate(FORMATS)))
def test_any_few_rows_get_the_risks_that_they_got_in_the_whole_file(seed, ending, save, tmp_path):
    random, name = np.random.default_rng(seed), f"t.{ending}"
    frame = patients(random)
    content = written(frame, ending, save)
    model = saved_model(content, name, tmp_path)
    assert len(model.predictors) == 13
    whole = scored(model, content, name)
    for size in (1, 1, 1, 1, 2, 2, 3, 5):
        rows = random.choice(ROWS, size, replace=False)
        columns = random.permutation(frame.columns[: None if random.random() < 0.5 else -1])
        few = scored(
            model, written(frame.loc[rows, columns].reset_index(drop=True), ending, save), name
        )
        expected = whole.matched.X.iloc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(few.matched.X, expected, rtol=1e-9)
        np.testing.assert_allclose(few.results["risk"], whole.results["risk"][rows], rtol=1e-9)
        assert list(few.matched.cells) == list(columns)


@pytest.mark.parametrize(
    ("ending", "labels"),
    [
        ("sav", {0: "no pain", 9: "worst pain", 99: "refused"}),
        ("dta", {0: "none", 5: "some", 9: "worst", 99: "weiß nicht"}),
        ("sav", {9: "unbearable", 99: "asleep"}),
    ],
)
def test_the_labelled_ends_of_a_scale_are_values_in_any_file(ending, labels, save, tmp_path):
    random, name = np.random.default_rng(0), f"t.{ending}"
    pain = np.append(random.integers(0, 10, 297), [99] * 3)
    died = np.where(random.random(300) < 0.05 + pain % 99 / 15, "yes", "no")

    def content(**columns):
        return save(pd.DataFrame(columns), ending, variable_value_labels={"pain": labels})

    model = saved_model(content(pain=pain, died=died), name, tmp_path)
    for values in ([9, 0], [9], [2, 3, 9, 99]):
        meant = [np.nan if value == 99 else value for value in values]
        as_text = "pain\n" + "".join(f"{labels.get(value, value)}\n" for value in values)
        for new in ((content(pain=values), name), (as_text.encode(), "new.csv")):
            found = scored(model, *new)
            np.testing.assert_array_equal(found.matched.X["pain"], meant)
            assert labels[9] not in " ".join(found.notices)
        (tmp_path / name).write_bytes(content(pain=values))
        np.testing.assert_array_equal(read_table(tmp_path / name, like=model)["pain"], meant)


def test_codes_and_labels_meet_across_formats(save, tmp_path):
    frame = patients(np.random.default_rng(0))[["grade", "gravity", "died"]].dropna()
    labelled = save(frame, "sav", variable_value_labels={"grade": LABELS["grade"]})
    model = saved_model(labelled, "t.sav", tmp_path)
    meant = frame.grade.map(LABELS["grade"]).tolist()
    assert scored(model, save(frame, "csv"), "t.csv").matched.X["grade"].tolist() == meant
    # Where a file has labels of its own, those say what its codes mean.
    other = {"grade": {2: "None", 1: "Mild", 0: "Severe"}}
    turned = save(frame.assign(grade=2 - frame.grade), "sav", variable_value_labels=other)
    assert scored(model, turned, "t.sav").matched.X["grade"].tolist() == meant
    of_numbers = saved_model(save(frame, "csv"), "t.csv", tmp_path)
    assert scored(of_numbers, labelled, "t.sav").matched.X["grade"].tolist() == frame.grade.tolist()


@pytest.mark.parametrize(
    ("name", "cells", "meant"),
    [("dose", "1,5\n2,25\n", [1.5, 2.25]), ("body mass", "2\n3\n", [2, 3])],
)
def test_a_file_of_one_column(name, cells, meant, tmp_path):
    frame = pd.DataFrame({name: np.arange(100) % 17 / 4, "died": ["yes", "no", "no", "no"] * 25})
    model = saved_model(frame.to_csv(index=False).encode(), "t.csv", tmp_path)
    assert scored(model, f"{name}\n{cells}".encode(), "new.csv").matched.X[name].tolist() == meant


@pytest.mark.parametrize("slip", ["2nd", "3 days", "4x"])
def test_a_slip_among_numbers_is_missing_alone_too(slip, tmp_path):
    rows = "".join(f"{n % 17},{'no' if n % 4 else 'yes'}\n" for n in range(100))
    model = saved_model(f"stays,died\n{slip},no\n{rows}".encode(), "t.csv", tmp_path)
    found = scored(model, f"stays,died\n{slip},no\n".encode(), "new.csv")
    assert found.matched.X["stays"].isna().all() and "as in training" in " ".join(found.notices)


def test_half_a_pair_that_was_dropped_from_a_frame_stays_dropped(save, tmp_path):
    (tmp_path / "t.csv").write_bytes(save(patients(np.random.default_rng(0)), "csv"))
    frame = read_table(tmp_path / "t.csv")[["bp", "bp (first)", "died"]]
    assert fit_model(frame, "died", method="logistic").predictors == ["bp (first)"]
