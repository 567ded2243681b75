"""Each page's script, run apart from the app, gives the numbers that the page shows."""

import ast
import base64
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.io
import pytest
from scipy.special import expit

import app as dashboard
import imbforest_core
from imbforest_core.api.scripts.pages import PAGES, Screen, script_for
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.examples.samples import load_sample
from imbforest_core.examples.simulations import load_simulation
from imbforest_core.formatting import share
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.read import read_path
from imbforest_core.study.analysis import Analysis, ExistingScore
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.splits import FoldPlan
from tests.pages.widgets import linked, said, unfold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROOT = Path(__file__).resolve().parents[2]
FILE, TEST_FILE = "палата 'A' (1).csv", "later.csv"
AGE, MARKER, STATUS, WARD = "年齢", 'l\'"marker"\\n', "status'''\"\"\"", "ward {x} #"
NOTE = 'First line\nsecond "line" \\\u2028\'); raise SystemExit("\u202e'
QUICK = ModelSettings(trees=30, seed=3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(1), 500
    marker = random.normal(5, 1, rows).round(2)
    has_died = random.random(rows) < expit(1.5 * marker - 9.2)
    table = pd.DataFrame(
        {
            "patient_id": np.arange(rows) // 2 + 100,
            AGE: np.repeat(random.integers(10, 90, rows // 2), 2),
            MARKER: np.where(random.random(rows) < 0.05, -99, marker),
            WARD: np.repeat(random.choice(["A\\1", 'B"', 'b"', "丙"], rows // 2), 2),
            "grade": random.integers(1, 4, rows),
            "days": np.where(has_died, random.uniform(1, 120, rows), random.uniform(60, 900, rows)),
            STATUS: np.where(has_died, "d'ied", random.choice(["alive"] * 20 + ["moved"], rows)),
        }
    )
    table[:360].to_csv(FILE, index=False, sep=";", decimal=",")
    table[360:].to_csv(TEST_FILE, index=False)


def dataset_with(*, test=False, **choices):
    table = read_path(FILE, ReadOptions(missing=(MissingCode("-99", MARKER),)))
    tested = read_path(TEST_FILE, like=table.training_reading) if test else None
    choices = {"events": ("d'ied",), "roles": {"days": "ignored"}} | choices
    return build_dataset(table, Choices(STATUS, **choices), tested)


def run(script):
    for node in ast.walk(ast.parse(script)):
        if isinstance(node, ast.ImportFrom):
            assert node.module == "imbforest_core"
            assert {name.name for name in node.names} <= set(imbforest_core.__all__)
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))
    names = {}
    exec(script, names)
    return names


def opened(app):
    app.session_state["script"] = True
    assert not app.run().exception
    return app


def script_of(app):
    return opened(app).code[0].value


STUDIES = {
    "groups and a cohort": (
        lambda: dataset_with(group="patient_id", where=(f"{AGE}>=18", f"{WARD}!=丙")),
        {"rule": Rule("sensitivity", 0.8), "validation": FoldPlan(3), "notes": NOTE},
    ),
    "follow-up": (
        lambda: dataset_with(roles={}, follow_up=FollowUp("days", 100, ("moved",))),
        {"method": "logistic", "rule": Rule("cost", 7.5), "prevalence": 0.04},
    ),
    "a test file": (
        lambda: dataset_with(test=True, left_out=("moved",), merge_case=(WARD,)),
        {"rule": Rule("q", 1 / 3), "existing_score": ExistingScore(MARKER, True, 4.0)},
    ),
    "held-out rows and roles": (
        lambda: dataset_with(
            events=("d'ied", "moved"),
            hold_out=f"{AGE}>70",
            roles={"grade": "categorical", "days": "numeric", "patient_id": "numeric"},
            merged_levels={WARD: {"A\\1": "other", "丙": "other"}},
        ),
        {
            "rule": Rule("prevalence"),
            "subgroups": (WARD,),
            "settings": ModelSettings(30, 1.0, 4, "hellinger", 2.0, 9),
        },
    ),
}


@pytest.mark.parametrize("case", STUDIES)
def test_the_script_makes_the_same_analysis_and_the_same_model_file(case):
    make, choices = STUDIES[case]
    dataset = make()
    analysis = Analysis.of(dataset, **{"settings": QUICK} | choices)
    model = run(script_for("What-if", Screen(dataset, analysis)))["model"]
    assert model_bytes(model._saved) == model_bytes(Study(dataset, analysis).saved_model)
    ours = model.evaluation._study
    assert ours.dataset.key == dataset.key
    assert ours.analysis == replace(analysis, settings=analysis.method_settings)


@pytest.mark.parametrize(("sample", "load"), [("churn", load_sample), ("cassini", load_simulation)])
def test_a_shipped_table_needs_no_file(sample, load):
    dataset = load(sample)
    script = script_for("Data", Screen(dataset, Analysis.of(dataset), sample))
    ours = run(script)["data"]._dataset
    assert "read_table" not in script and len(script.splitlines()) < 15
    for found, wanted in [(ours, dataset), *[(ours.test, dataset.test)] * bool(dataset.test)]:
        assert found.X.equals(wanted.X) and found.y.tolist() == wanted.y.tolist()


def test_a_method_that_cannot_be_saved_still_has_its_scripts():
    dataset = dataset_with(split_by=WARD)
    analysis = Analysis.of(dataset, method="rusboost", settings=ModelSettings(trees=3))
    result = run(script_for("What-if", Screen(dataset, analysis)))["result"]
    assert result.held_out["score"].tolist() == list(
        Study(dataset, analysis).scenario.calibrated.held_out.scores
    )


def test_the_threshold_script_run_on_its_own(open_app, tmp_path):
    app = open_app("threshold", dataset=dataset_with(), trees=30)
    (tmp_path / "script.py").write_text(script_of(app), "utf-8")
    printed = subprocess.run(
        [sys.executable, "script.py"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    g_means = dict(re.findall(r"(\w+): q = \S+ G-mean (\S+),", printed))
    assert f"the G-mean is **{g_means['Prevalence']}**" in said(app.markdown)
    assert f"**{g_means['Usual']}** at the usual 0.5" in said(app.markdown)


def test_taxonomy(open_app):
    app = unfold(open_app("taxonomy", dataset=dataset_with(group="patient_id"), trees=20), "Which")
    events = run(script_of(app))["events"]
    listed = app.dataframe[-1].value
    assert events["type"].tolist() == listed["type"].tolist()
    assert events["found"].tolist() == listed["found"].tolist()


def test_compare(open_app):
    app = open_app(dataset=dataset_with(), trees=20)
    visit = app.session_state["visit"]
    visit.analysis = replace(visit.analysis, compared=("rf", "logistic"), validation=FoldPlan(2, 2))
    app.switch_page(str(ROOT / "pages" / "compare.py")).run()
    unfold(app, "Which")
    for thresholds in ("fair", "published"):
        choice = linked(app, "thresholds")
        choice.set_value(thresholds)
        verdict = run(script_of(app))["comparison"].attrs["verdict"]
        assert all(sentence in said(app.markdown) for sentence in verdict.split(". "))


def test_variables(open_app):
    app = open_app("variables", dataset=dataset_with(), trees=20)
    ranking = run(script_of(app))["ranking"]
    assert ranking.index[0] == MARKER
    (chart, *_) = app.get("plotly_chart")
    drawn = [x for trace in plotly.io.from_json(chart.proto.spec).data for x in values_of(trace.x)]
    assert all(value in drawn for value in ranking["importance"])


def values_of(axis):
    if isinstance(axis, dict):
        return np.frombuffer(base64.b64decode(axis["bdata"]), axis["dtype"]).tolist()
    return list(axis or ())


def test_what_if(open_app):
    app = open_app("what_if", data="newthyroid", trees=30)
    result = run(script_of(app))["result"]
    risk, found = share(result.threshold_risk), share(result.performance["tpr"])
    assert f"risk is **{risk}** or more finds **{found}**" in said(app.markdown)


def test_predict_for_a_patient_and_a_file(open_app):
    app = open_app("predict", dataset=dataset_with(), trees=30)
    assert len(run(script_of(app))["scored"]) == 1
    app.session_state["patient"].edits = {AGE: 61.0, WARD: "A\\1", "grade": 2.0}
    (risk,) = run(script_of(app))["scored"]["risk"]
    assert f"**{share(risk)}**" in said(app.markdown)

    linked(app, "predict").set_value("A file").run()
    content = Path(TEST_FILE).read_bytes()
    app.file_uploader(key="scoring_upload").set_value((TEST_FILE, content, "text/csv")).run()
    found = run(script_of(app))
    shown = app.dataframe[0].value
    assert found["scored"]["risk"].tolist() == shown["risk"].tolist()
    assert share(found["validation"]["tpr"]) in said(app.markdown)


def test_predict_for_a_file_that_names_the_event_otherwise(open_app):
    later = pd.read_csv(TEST_FILE)
    later.assign(**{STATUS: np.where(later[STATUS] == "d'ied", "gone", "here")}).to_csv(
        TEST_FILE, index=False
    )
    app = open_app("predict", dataset=dataset_with(), trees=30)
    linked(app, "predict").set_value("A file").run()
    upload = TEST_FILE, Path(TEST_FILE).read_bytes(), "text/csv"
    app.file_uploader(key="scoring_upload").set_value(upload).run()
    (question,) = (box for box in app.multiselect if "labels that mean" in box.label)
    question.set_value(["gone"]).run()
    assert run(script_of(app))["validation"]["events"] == (later[STATUS] == "d'ied").sum()


def test_every_page_has_a_script_or_says_that_it_has_none(open_app):
    titles = {title for section in dashboard.PAGES.values() for _, title, _ in section}
    assert titles == {*PAGES, "Lessons", "Experiments"}
    app = opened(open_app("lessons"))
    assert "A lesson has no script" in said(app.markdown)
