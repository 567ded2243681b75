"""With no option set, each trap is stepped round, the same from Python, a command and the app."""

import json
import re
import zipfile
from html import unescape

import numpy as np
import pandas as pd
import pytest

from imbforest_core import StudyData, evaluate_method, fit_model, read_sample
from imbforest_core.api.scripts.pages import Screen, script_for
from imbforest_core.cli import main
from imbforest_core.data.choices import FollowUp
from imbforest_core.errors import QuestionError, SettingError
from imbforest_core.examples.samples import SAMPLES, load_sample
from imbforest_core.study.analysis import Analysis
from tests.data.traps import CASES, counts_of, followed, noise, repeated
from tests.pages.widgets import linked, said

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
each_trap = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def auc(data):
    return evaluate_method(data, n_estimators=60).performance["auc"]


def described(capsys, *words):
    assert main(["describe", *map(str, words), "--json"]) == 0
    printed = capsys.readouterr()
    facts = json.loads(printed.out)
    used = [column for column in facts["columns"] if column["role"] != "ignored"]
    missing = sum(column["missing"] for column in used)
    return (facts["rows"], facts["events"], len(used), facts["groups"], missing), printed.err


@each_trap
def test_in_python(case):
    with pytest.warns(UserWarning, match=f"overrule={re.escape(repr(case.overrule))}"):
        data = StudyData(case.frame, "died")
    undone = StudyData(case.frame, "died", overrule=case.overrule)
    assert (counts_of(data._dataset), counts_of(undone._dataset)) == (case.counts, case.undone)
    assert "overruled" in undone.precautions[0] and "overruled" not in data.precautions[0]
    if case.is_flattering:
        assert abs(auc(data) - 0.5) < 0.15 and auc(undone) > 0.95
        assert "too good" in undone._dataset.caution and not data._dataset.caution


@each_trap
def test_on_the_command_line_and_in_a_saved_study(case, tmp_path, capsys):
    table, study = tmp_path / "t.csv", tmp_path / "t.study.json"
    case.frame.to_csv(table, index=False)
    counts, told = described(capsys, table, "--outcome", "died")
    assert counts == case.counts and case.overrule in told
    fit = ["fit", str(table), "--outcome=died", "--trees=30", f"--save-study={study}"]
    assert main([*fit, "--overrule", case.overrule]) == 0
    capsys.readouterr()
    assert described(capsys, table, "--study", study)[0] == case.undone


def upload(app, frame):
    content = frame.to_csv(index=False).encode()
    return app.file_uploader[0].set_value(("t.csv", content, "text/csv")).run()


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception
    return app.session_state["visit"].dataset


@each_trap
def test_in_the_app(case, open_app):
    app = upload(open_app(), case.frame)
    dataset = app.session_state["visit"].dataset
    assert counts_of(dataset) == case.counts and dataset.preparation[0] in said(app.markdown)
    assert counts_of(press(app, "Undo")) == case.undone
    assert counts_of(press(app, "Restore")) == case.counts


def test_an_unknown_precaution_is_refused():
    with pytest.raises(SettingError, match=r"“copy” is no precaution.*copies"):
        StudyData(noise(), "died", overrule="copy")


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_is_left_alone(key):
    assert load_sample(key).precautions == ()


def test_copies_count_once_in_an_interval():
    frame = noise().assign(a=lambda f: f.a + f.died)
    once, twice = (
        evaluate_method(table, "died", "logistic", q=0.2).performance
        for table in (frame, pd.concat([frame, frame]))
    )
    for measure in ("auc", "tpr", "tnr"):
        width, doubled = (x[f"{measure}_high"] - x[f"{measure}_low"] for x in (once, twice))
        assert doubled == pytest.approx(width, rel=0.12)


def test_a_table_of_few_columns_has_copies_only_if_it_was_pasted_twice(load):
    frame = read_sample("wilms").rename(columns={"status at two years": "y"})
    assert load(frame).groups is None
    assert np.bincount(load(pd.concat([frame, frame])).groups).tolist() == [2] * len(frame)


def test_events_that_were_copied_to_balance_the_table(load):
    frame = noise(2000).assign(y=np.arange(2000) < 30).drop(columns="died")
    assert load(pd.concat([frame, frame[:30], frame[:30]])).independent_events == 30


def test_rotterdams_follow_up_time_is_no_predictor():
    data = StudyData(read_sample("rotterdam"), "status", event="died")
    assert "follow-up days" not in data.X and 0.73 < auc(data) < 0.78


def test_a_second_endpoint_goes_with_its_time(load):
    frame = followed().rename(columns={"died": "y"})
    relapsed = frame.y | (np.arange(400) % 5 == 0)
    ends = {"days to relapse": frame["follow-up days"] // (1 + 3 * relapsed), "relapsed": relapsed}
    dataset = load(frame.assign(**ends), follow_up=FollowUp("follow-up days", 365))
    assert list(dataset.X) == ["age", *"abcd"]


def test_the_app_offers_a_horizon(open_app):
    dataset = press(upload(open_app(), followed()), "Set a horizon")
    assert dataset.event.startswith("1 within") and dataset.precautions == ()


def test_other_patients_with_equal_predictors_stay_in_the_test_set():
    table = read_sample("rotterdam").drop(columns="oestrogen receptors")
    choices = {"event": "died", "time": "follow-up days", "horizon": 1095}
    later = table["year of surgery"] >= 1991
    bare = table.drop(columns=["patient", "year of surgery"])
    for data in (
        StudyData(table, "status", hold_out="year of surgery>=1991", **choices),
        StudyData(bare[~later], "status", test=bare[later], **choices),
    ):
        assert data._dataset.test.rows == 689 and "year of surgery" not in data.X


@pytest.mark.parametrize(
    ("hold_out", "left_out"),
    [("month>=10", {"month"}), ("seen>=2022", {"year"}), ("age in months>=900", set())],
)
def test_the_calendar_that_sets_test_rows_apart_is_no_predictor(hold_out, left_out):
    frame, random = noise(), np.random.default_rng(0)
    year, month = random.integers(2018, 2024, 400), random.integers(1, 13, 400)
    columns = {"year": year, "month": month, "age in months": 12 * frame.age + month}
    frame = frame.assign(
        **columns, seen=[f"{y}-{m:02}-15" for y, m in zip(year, month, strict=True)]
    )
    assert set(columns) - set(StudyData(frame, "died", hold_out=hold_out).X) == left_out
    assert set(columns) <= set(StudyData(frame, "died", hold_out=hold_out, overrule="calendar").X)


def test_a_code_inside_a_columns_range_and_one_beyond_the_nineties(load):
    frame = noise().rename(columns={"died": "y"})
    ferritin = np.random.default_rng(0).lognormal(7.5, 1.2, 400).round()
    coded = frame.assign(ferritin=np.where(frame.index % 20, ferritin, 9999))
    coded.loc[0, "age"] = 999
    assert ferritin.max() > 9999 and {97, 98, 99} <= set(frame.age)
    assert load(coded).X.isna().sum().to_dict() == dict.fromkeys("abcd", 0) | {
        "age": 1,
        "ferritin": 20,
    }


def test_a_strong_band_beside_a_rounded_number_can_be_learnt(load):
    random = np.random.default_rng(0)
    band = random.integers(0, 3, 3000)
    y = random.random(3000) < np.array([0.003, 0.01, 0.06])[band]
    lactate = random.lognormal(0.5, 0.6, 3000).round(1)
    dataset = load(pd.DataFrame({"band": np.array(list("ABC"))[band], "lactate": lactate, "y": y}))
    assert dataset.warnings == ()


def transplants():
    frame = followed()
    status = np.where(frame.died, "died", np.where(frame.index % 9, "alive", "transplant"))
    days = frame["follow-up days"].mask(status == "transplant", 50)
    return frame.assign(died=status, **{"follow-up days": days})


def test_a_third_status_is_asked_about(tmp_path, capsys, open_app):
    frame, table = transplants(), tmp_path / "t.csv"
    moved = int((frame.died == "transplant").sum())
    year = {"time": "follow-up days", "horizon": 365}
    with pytest.raises(QuestionError, match=r"competing='transplant'.*censored='transplant'"):
        StudyData(frame, "died", **year)
    assert len(StudyData(frame, "died", competing="transplant", **year).X) == 400
    assert len(StudyData(frame.replace("transplant", "lost"), "died", **year).X) == 400 - moved

    frame.to_csv(table, index=False)
    words = [str(table), "--outcome=died", "--time=follow-up days", "--horizon=365"]
    assert main(["describe", *words]) == 2
    assert re.search("--competing transplant.*--censored transplant", capsys.readouterr().err)
    assert described(capsys, *words, "--censored=transplant")[0][0] == 400 - moved

    app = upload(open_app(), frame)
    linked(app, "data_event").set_value("died").run()
    linked(app, "data_time").set_value("follow-up days").run()
    assert "could a patient still" in said(app.markdown) and not app.metric
    assert press(app, "“transplant” rules").schema.follow_up.competing == ("transplant",)


@pytest.mark.parametrize("year", [{}, {"time": "follow-up days", "horizon": 365}])
def test_a_censoring_flag(year):
    frame = followed()
    is_event = frame.pop("died").astype(bool)
    # The censored are the fewer here, as in a trial that was followed for long.
    flag = np.where(is_event | (frame.index % 8 > 0), 0, 1)
    assert StudyData(frame.assign(CNSR=flag), "CNSR", **year)._dataset.choices.events == ("0",)
    with pytest.raises(QuestionError, match="event='0' if “1” means censored"):
        StudyData(frame.assign(cens=flag), "cens", **year)


def test_what_was_done_reaches_the_report_and_the_script_and_no_identifier_does(tmp_path):
    frame = repeated().rename(columns={"patient_id": "mrn"}).assign(mrn=lambda f: f.mrn + 1227566)
    frame = frame.assign(age=frame.age.mask(frame.index == 9, 999))
    secret = {"where": "mrn != 1234567", "hold_out": "mrn in (1234570, 1234571, 1234572, 99)"}
    data = StudyData(frame, "died", overrule="codes:age", **secret)
    model = fit_model(data, n_estimators=20)
    for name in ("report.html", "report.docx"):
        model.report(tmp_path / name)
    model.save(tmp_path / "model.imbforest")
    html = unescape((tmp_path / "report.html").read_text("utf-8"))
    assert len(data.precautions) == 2 and all(done in html for done in data.precautions)
    script = script_for("What-if", Screen(data._dataset, Analysis.of(data._dataset)))
    comments = " ".join(line[2:] for line in script.splitlines() if line.startswith("#"))
    assert 'overrule="codes:age"' in script and data.precautions[1] in comments
    published = [html, comments, repr(data), repr(model)]
    for name in ("report.docx", "model.imbforest"):
        with zipfile.ZipFile(tmp_path / name) as packed:
            published += [packed.read(part).decode("latin-1") for part in packed.namelist()]
    assert "mrn ≠ (withheld)" in html
    assert not any(re.search(r"(?<![\d.])12345[67]\d\b", words) for words in published)
