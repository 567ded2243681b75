"""The app, the commands, Python and a saved file are doors to one Study."""

import inspect
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, make_dataclass

import numpy as np
import pandas as pd
import pytest

from imbforest_core import Study, StudyData, fit_model, read_table
from imbforest_core.cli import main
from imbforest_core.data.choices import Choices
from imbforest_core.digests import digest
from imbforest_core.options import Switch, Whole, as_texts, option, options_of
from imbforest_core.reading.options import ReadOptions
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import read_study_path
from imbforest_core.study.results import ResultStore
from imbforest_core.threshold.rules import RULES
from tests.reports import undated
from tests.study.registry import registry

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OPTIONS = {
    each.keyword: each
    for holder in (Choices, Analysis)
    for each in reversed(list(options_of(holder)))
}


@pytest.fixture
def table(tmp_path):
    frame = registry(360).assign(score=lambda f: (f.age / 20 + f.lactate).round())
    frame.loc[::40, "lactate"] = 555
    frame.to_csv(path := tmp_path / "registry.csv", index=False)
    return path


def drawn(seed):
    """The options of a table, and those of its analysis."""
    random = np.random.default_rng(seed)

    def one(*choices):
        return choices[random.integers(len(choices))]

    followed = {"outcome": "status", "event": "dead", "time": "days", "horizon": 500}
    data = one(
        {"outcome": "died", "ignore": ["days", "status", "score"]},
        followed | {"ignore": ["died", "score"]},
    )
    data |= one({}, {"where": "age>=25"}) | one({"overrule": "patients"}, {"group": "patient"})
    data |= one({}, {"hold_out": "admitted>=2022"}, {"split_by": "site"})
    rule = one(*RULES.values())
    analysis = {"method": one("rfq", "brf", "logistic"), "n_estimators": 20, "folds": 3}
    analysis |= {rule.keyword: (rule.value.first or 0.2) if rule.value else True}
    analysis |= one({}, {"random_state": 3, "min_samples_leaf": 4}) | one({}, {"prevalence": 0.04})
    analysis |= one({}, {"subgroups": "unit", "note": "Agreed with the ward."})
    analysis |= one({}, {"existing_score": "score", "existing_cut_off": 5.0})
    return data, analysis | one({}, {"compare_with": "rf"})


def as_flags(options):
    words = []
    for keyword, value in options.items():
        flag, is_switch = OPTIONS[keyword].flag, isinstance(OPTIONS[keyword].kind, Switch)
        words += [flag] if is_switch else [f"{flag}={each}" for each in as_texts(value)]
    return words


def in_the_app(open_app, table, study):
    app = open_app()
    for place, path in (("sidebar", study), ("main", table)):
        uploader = getattr(app, place).file_uploader[0]  # Each run makes new widgets.
        uploader.set_value((path.name, path.read_bytes(), "text/plain")).run()
    app.switch_page("../pages/what_if.py").run()
    assert not app.exception and not app.error
    return app.session_state["visit"].study


@pytest.mark.parametrize("seed", range(4))
def test_every_door_gives_the_same_model_and_report(seed, table, tmp_path, open_app):
    data, analysis = drawn(seed)
    paths = {name: tmp_path / name for name in ("py.html", "py.model", "cli.html", "cli.model")}
    study = Study(StudyData(read_table(table, missing={"lactate": 555}), **data), **analysis)
    study.report(paths["py.html"])
    study.model.save(paths["py.model"])
    study.save(saved := tmp_path / "py.study.json")

    written = ["--report", paths["cli.html"], "-o", paths["cli.model"], "--save-study"]
    words = [table, *as_flags(data | analysis), "--missing=lactate=555", *written]
    assert main(["fit", *map(str, words), str(tmp_path / "cli.study.json")]) == 0
    assert read_study_path(tmp_path / "cli.study.json") == read_study_path(saved)
    assert paths["cli.model"].read_bytes() == paths["py.model"].read_bytes()

    report = undated(paths["py.html"].read_bytes())
    assert undated(paths["cli.html"].read_bytes()) == report
    reopened = Study.open(saved, table)
    pd.testing.assert_frame_equal(reopened.evaluation.held_out, study.evaluation.held_out)
    assert undated(report_bytes(in_the_app(open_app, table, saved))) == report


def test_every_option_is_in_an_explicit_signature():
    def keywords(*holders):
        return {each.keyword for holder in holders for each in options_of(holder)}

    assert keywords(Analysis) <= set(inspect.signature(fit_model).parameters)
    assert keywords(Choices) <= set(inspect.signature(StudyData).parameters)
    assert keywords(ReadOptions) <= set(inspect.signature(read_table).parameters)


def test_a_new_field_changes_no_digest_until_it_is_set():
    @dataclass
    class Before:
        trees: int

    after = make_dataclass("After", [("trees", int), ("new", int, option(1, "new", Whole(0), ""))])
    assert digest(Before(5)) == digest(after(5)) != digest(after(5, 2))


def test_a_changed_choice_shares_what_still_holds(table):
    study = Study(StudyData(read_table(table), "died", ignore="status"), n_estimators=10)
    assert study.but(prevalence=0.01).calibrated is study.calibrated
    assert study.but(prevalence=0.01).scenario is not study.scenario
    assert study.but(method="brf").held_out is not study.held_out


def test_two_threads_that_want_one_result_work_it_out_once():
    store, calls, both_ask = ResultStore("table"), [], threading.Barrier(2)

    def ask(_):
        both_ask.wait()
        return store.work_out("fit", "key", lambda: calls.append(threading.Event().wait(0.2)) or 7)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(ask, range(2))) == [7, 7] and len(calls) == 1


QUICK = ["--outcome=died", "--ignore=status", "--ignore=days", "--method=logistic"]


def test_a_code_for_missing_is_added_to_the_studys_own(table, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    assert main(["fit", str(table), *QUICK, "--missing=555", f"--save-study={first}"]) == 0
    again = [f"--study={first}", "--missing=999", f"--save-study={second}"]
    assert main(["fit", str(table), *again]) == 0
    codes = read_study_path(second).analysis.data.file.reading.missing
    assert [code.value for code in codes] == ["555", "999"]


@pytest.mark.parametrize(
    "combined",
    [
        lambda frame, more: frame.join(more.set_index("site"), on="site"),
        lambda frame, more: frame.merge(more.assign(lactate=0), on="site").rename(
            columns={"lactate_y": "zero"}
        ),
    ],
)
def test_codes_for_missing_outlive_a_join(combined, table):
    # Nothing but the declaration shows that 1.5 is a code.
    more = pd.DataFrame({"site": ["north", "south", "east"], "beds": [90, 400, 250]})
    frame = combined(read_table(table, missing={"lactate": [555, 1.5]}), more)
    name = next(column for column in frame if column.startswith("lactate"))
    model = fit_model(frame[[name, "age", "beds", "died"]], "died", "logistic")
    new = pd.DataFrame({name: [1.5, np.nan, 1.51], "age": 70, "beds": 90})
    coded, blank, measured = model(new)["risk"]
    assert not frame.attrs and coded == blank != measured


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--competing=alive", "--competing=alive"], 0),
        (["--folds=20000"], 2),
        (["--repeats=1000000000"], 2),
    ],
)
def test_whatever_can_be_made_can_be_opened(words, status, table, tmp_path, capsys):
    followed = ["--outcome=status", "--event=dead", "--time=days", "--horizon=365", "--trees=10"]
    saved = tmp_path / "s.json"
    assert main(["fit", str(table), *followed, *words, f"--save-study={saved}"]) == status
    if status:
        assert "Give a whole number from" in capsys.readouterr().err and not saved.exists()
    else:
        assert Study.open(saved, table).analysis.data.choices.follow_up.competing == ("alive",)


def test_a_field_that_a_file_leaves_out_has_its_default(table, tmp_path):
    study = Study(read_table(table), "died")
    study.save(saved := tmp_path / "s.json")
    document = json.loads(saved.read_text("utf-8"))
    del document["analysis"]["validation"]["repeats"], document["analysis"]["subgroups"]
    saved.write_text(json.dumps(document))
    assert Study.open(saved, table).analysis == study.analysis
