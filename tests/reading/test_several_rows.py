"""Headers, and patients, that take more than one row."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core import fit_model, load_model, read_table
from imbforest_core.errors import FileError, QuestionError
from imbforest_core.reading.read import read_bytes
from imbforest_core.reading.reasons import Reason
from tests.reading.files import sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIRST, LATER = "Admission", "Day 2"


def visits(rows=200):
    """Only the later lactate tells who dies."""
    random = np.random.default_rng(0)
    pulse, lactate = random.integers(60, 120, (2, rows)), random.uniform(1, 4, (2, rows)).round(1)
    died = np.where(random.random(rows) < (lactate[1] / 4) ** 4, "yes", "no")
    columns = random.integers(30, 90, rows), pulse[0], lactate[0], pulse[1], lactate[1], died
    return [list(row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def as_csv(rows):
    return "".join(
        ",".join("" if x is None else str(x) for x in row) + "\n" for row in rows
    ).encode()


NAMES = ["age", "pulse", "lactate", "pulse", "lactate", "died"]
HEADERS = {
    "merged.xlsx": lambda a, b: [[None, a, None, b, None, None], NAMES],
    "filled.csv": lambda a, b: [[None, a, a, b, b, None], NAMES],
    "upper.xlsx": lambda a, b: [["age", a, None, b, None, "died"], [None, *NAMES[1:5], None]],
    "both.csv": lambda a, b: [["age", a, a, b, b, "died"], NAMES],
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_row_of_visits_belongs_to_the_names(name, tmp_path):
    def read(order, rows, **how):
        rows = [*HEADERS[name](*order), *rows]
        content = as_csv(rows) if name.endswith("csv") else sheet(rows, merged=["B1:C1", "D1:E1"])
        (tmp_path / name).write_bytes(content)
        return read_table(tmp_path / name, **how)

    model = fit_model(read((FIRST, LATER), visits()), "died", method="logistic")
    full = [f"{visit} {name}" for visit in (FIRST, LATER) for name in ("pulse", "lactate")]
    assert model.predictors == ["age", *full]
    worse, better = [60, 80, 1.2, 80, 3.9, None], [60, 80, 3.9, 80, 1.2, None]
    risks = model(read((FIRST, LATER), [worse, better], like=model))["risk"].tolist()
    assert risks[0] > 0.5 > 0.1 > risks[1]
    assert model(read((LATER, FIRST), [better, worse], like=model))["risk"].tolist() == risks
    assert model(read((LATER, FIRST), [better], like=model))["risk"].tolist() == risks[:1]


def test_names_that_nothing_tells_apart_are_asked_about(tmp_path, load):
    (tmp_path / "t.csv").write_bytes(as_csv([NAMES, *visits()]))
    (tmp_path / "new.csv").write_bytes(as_csv([NAMES, *visits()[:2]]))
    training = read_table(tmp_path / "t.csv")
    fit_model(training, "died", method="logistic").save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    own, new = model(training[:2])["risk"], read_table(tmp_path / "new.csv", like=model)
    with pytest.raises(QuestionError, match=r"“pulse” and “lactate”.*overrule='repeated'"):
        model(new)
    assert model(new, overrule="repeated")["risk"].tolist() == own.tolist()
    files = {"content": as_csv([NAMES, *visits()[:150]]), "test": as_csv([NAMES, *visits()[150:]])}
    with pytest.raises(QuestionError, match="same order"):
        load(**files, outcome="died")
    assert load(**files, outcome="died", overruled=("repeated",)).test.rows == 50


def test_a_model_that_counted_its_names_asks_before_it_takes_a_visit(tmp_path):
    (tmp_path / "t.csv").write_bytes(as_csv([NAMES, *visits()]))
    (tmp_path / "new.csv").write_bytes(as_csv([*HEADERS["filled.csv"](FIRST, LATER), *visits()]))
    training, new = read_table(tmp_path / "t.csv"), read_table(tmp_path / "new.csv")
    model = fit_model(training, "died", method="logistic")
    with pytest.raises(QuestionError, match="same order"):
        model(new)
    assert model(new, overrule="repeated")["risk"].equals(model(training)["risk"])


def test_a_heading_in_the_middle_of_its_columns_is_not_trusted(table):
    found = table(as_csv([[None, None, FIRST, None, LATER, None], NAMES, *visits()]))
    assert list(found.cells) == ["age", "pulse", "lactate", "pulse_2", "lactate_2", "died"]


COLUMNS, TITLES, TYPES = (
    "ID AGE SEX STATUS",
    "#Patient Age Sex Status",
    "#STRING NUMBER STRING STRING",
)
FURTHER = {
    "cBioPortal": [TITLES, "#Code Years Sex Last", TYPES, "#1 1 1 1", COLUMNS],
    "other priorities": [TITLES, TYPES, "#0 9 0 100", COLUMNS],
    "five rows": [TITLES, TITLES, TYPES, "#PATIENT PATIENT PATIENT PATIENT", "#1 1 1 1", COLUMNS],
    "TCGA": [COLUMNS, "ID years gender STATUS", "CDE_ID: CDE_ID:2006657 CDE_ID:2200604 CDE_ID:5"],
    "mostly the same names": [COLUMNS, "ID years SEX STATUS", "CODE:1 CODE:2 CODE:3 CODE:4"],
    "only codes": [COLUMNS, "LOINC:1 LOINC:2 LOINC:3 LOINC:4"],
}


@pytest.mark.parametrize("lines", FURTHER.values(), ids=FURTHER)
def test_further_rows_of_a_header_are_no_patients(lines, table):
    header = "\n".join([*lines, ""]).replace(" ", "\t")
    rows = [f"P-{n:03}\t{30 + n * 7 % 50}\t{'MF'[n % 2]}\t{n % 5 // 4}:X\n" for n in range(60)]
    found = table(header + "".join(rows), "t.txt")
    assert (list(found.cells), found.rows) == (COLUMNS.split(), 60)
    assert found.columns["AGE"].numbers.odd_cells == 0
    alone = read_bytes((header + rows[0]).encode(), "new.txt", like=found.training_reading)
    assert alone.to_frame().equals(found.to_frame()[:1])


def test_a_tick_box_that_holds_its_own_name_is_data(table):
    rows = ["smoker,diabetes,died", "smoker,no,alive", "no,diabetes,alive"]
    assert table("smoker,diabetes,y\n" + "\n".join(rows * 9), header_row=1).rows == 27


def export(names=("baseline_arm_1", "day_2_arm_1", "day_30_arm_1", "year_1_arm_1"), records=120):
    """Some records lack the second visit, the first of them included, and some a first lactate."""
    random, rows = np.random.default_rng(1), []
    for record in range(records):
        first, second, last = random.uniform(1, 5, 3).round(2)
        fields = (
            {"age": 30 + record * 7 % 50, "lactate": None if record % 7 == 1 else first},
            {"lactate": second} if record % 4 else None,
            {"lactate": last, "died": int(random.random() < second / 12), "stay": record % 9},
            {"quality": record % 5},
        )
        rows += [
            {"record_id": record, "redcap_event_name": name, **own}
            for name, own in zip(names, fields, strict=True)
            if own
        ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize("kind", ["raw", "labels", "arms"])
def test_redcap_visits_become_one_row_for_each_record(kind, load):
    long = written = export()
    first, second = "baseline", "day_2"
    if kind == "labels":
        first, second = "Enrolment", "Day 2"
        written = export((first, second, "Day 30", "Close-out"))
        written = written.rename(columns={"redcap_event_name": "Event Name"})
    elif kind == "arms":
        arm = (1 + long.record_id % 2).astype(str)
        written = long.assign(redcap_event_name=long.redcap_event_name.str[:-1] + arm)
    dataset = load(written, outcome="died", event="1")
    wide = long.pivot(index="record_id", columns="redcap_event_name")
    assert dataset.y.tolist() == (wide["died", "day_30_arm_1"] == 1).tolist()
    used = ["redcap_event_name"] * (kind == "arms") + [
        "age",
        f"{first} lactate",
        f"{second} lactate",
    ]
    assert list(dataset.X) == used
    for name, visit in ((first, "baseline"), (second, "day_2")):
        np.testing.assert_array_equal(
            dataset.X[f"{name} lactate"], wide["lactate", f"{visit}_arm_1"]
        )
    late = [c.name for c in dataset.columns if c.reason is Reason.LATE_VISIT and c.is_guessed]
    assert [name.split()[-1] for name in late] == ["lactate", "stay", "quality"]


def test_a_record_alone_is_read_by_the_models_visits(tmp_path):
    def read(frame, **how):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return read_table(tmp_path / "t.csv", **how)

    long = export()
    model = fit_model(read(long), "died", method="logistic")
    whole = model(read(long))["risk"]
    for record in (0, 1, 2, 8):
        own = long[long.record_id == record]
        for rows in (own, own[own.redcap_event_name.isin(["baseline_arm_1", "day_2_arm_1"])]):
            assert model(read(rows, like=model))["risk"].tolist() == pytest.approx([whole[record]])
            assert model(read(rows))["risk"].tolist() == pytest.approx([whole[record]])


def test_visits_that_all_have_the_same_fields_stay_rows(table):
    long = export().dropna(subset="lactate")[["record_id", "redcap_event_name", "lactate"]]
    assert table(long).rows == len(long)


@pytest.mark.parametrize("is_padded", [False, True])
def test_a_stray_cell_far_to_the_right_is_named(is_padded, clean, table):
    lines = clean[:50].to_csv(index=False).splitlines()
    lines = [line + "," * 23_996 * (is_padded or n == 7) for n, line in enumerate(lines)]
    lines[7] += "x"
    with pytest.raises(FileError, match="Row 8 holds something in column 24,000"):
        table("\n".join(lines))
