"""Every name, argument, flag and JSON key that the first release's reference gives."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import imbforest_core as core
from imbforest_core.cli import launch, main

FIRST = Path(__file__).parent / "first"
TABLE, NEW = str(FIRST / "training.csv"), str(FIRST / "new.csv")
FRAME = pd.read_csv(TABLE)
X, Y = FRAME.drop(columns="sepsis"), FRAME.sepsis
SHARED = {
    "max_features": "sqrt",
    "min_samples_leaf": 2,
    "criterion": "hellinger",
    "pos_label": "yes",
    "n_jobs": 1,
    "random_state": 0,
}
OWN_ARGUMENTS = {
    "RFQClassifier": (1000, 1 / 3, {"q": None, "majority_ratio": None}),
    "BRFClassifier": (1000, 1 / 3, {}),
    "ETEClassifier": (1500, "sqrt", {"selection": "oob", "keep": 0.2, "subsample": 0.9}),
    "OTEClassifier": (1500, "sqrt", {"keep": 0.2, "validation": 0.1}),
    "RFQVselClassifier": (1000, 1 / 3, {"q": None, "majority_ratio": None}),
}
READING = ["--header-row", "1", "--delimiter", "comma", "--decimal", "point", "--encoding", "utf-8"]
TABLE_OPTIONS = ["--outcome", "sepsis", "--event", "yes", "--group", "age", "--ignore", "sodium"]
METHODS = (
    "rfq,brf,ete,ete-ss,rf,rfq-sub,rfq-vsel,ote,smote,over,under,adasyn,oss,weighted,rusboost,"
    "boost,boost-huber,boost-spline,knn,svm,tree,neural,logistic"
)


def printed_json(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", OWN_ARGUMENTS)
def test_estimators(name):
    trees, max_features, own = OWN_ARGUMENTS[name]
    defaults = {"n_estimators": trees, "max_features": max_features, "min_samples_leaf": 1}
    defaults |= {"criterion": "gini", "pos_label": None, "n_jobs": -1, "random_state": None} | own
    assert defaults.items() <= getattr(core, name)().get_params().items()
    model = clone(getattr(core, name)(30, **own, **SHARED)).fit(X, Y, groups=np.arange(len(Y)) // 2)
    assert (model.classes_.tolist(), model.pos_label_) == (["no", "yes"], "yes")
    assert model.prevalence_ == (Y == "yes").mean()
    scores = pickle.loads(pickle.dumps(model)).event_scores(X)
    assert (scores == model.predict_proba(X)[:, 1]).all()
    assert ((model.predict(X) == "yes") == (scores >= model.threshold_)).all()
    if name in ("RFQClassifier", "BRFClassifier"):
        np.testing.assert_array_equal(model.oob_decision_function_[:, 1], model.oob_scores_)
    if name == "RFQVselClassifier":
        assert model.support_.shape == (X.shape[1],)


def test_tables():
    types = core.minority_taxonomy(X, Y, k=5, pos_label="yes")
    assert list(types) == ["majority_neighbors", "type"]
    model = core.RFQClassifier(60, random_state=0).fit(X, Y)
    curve = core.threshold_curve(y=Y, scores=model.oob_scores_, pos_label="yes")
    assert list(curve) == ["q", "tp", "fp", "tn", "fn", "tpr", "tnr", "g_mean", "ppv", "npv"]
    benefit = core.decision_curve(y=Y, risks=model.oob_scores_, thresholds=[0.1, 0.2])
    assert list(benefit) == ["threshold", "net_benefit", "treat_all"]
    importance = core.variable_importance(model=model, X=X, y=Y, intervals=True)
    assert {"importance", "standard_error", "low", "high"} <= set(importance)


def test_bad_input_raises_the_one_error():
    assert issubclass(core.ImbForestError, ValueError)
    with pytest.raises(core.ImbForestError):
        core.load_model(path=TABLE)


def test_describe(capsys):
    facts = printed_json(capsys, "describe", TABLE, *TABLE_OPTIONS, *READING)
    keys = "outcome event rows rows_without_outcome events prevalence imbalance_ratio warnings"
    assert {*keys.split(), "taxonomy", "columns"} <= set(facts)
    assert (facts["event"], set(facts["taxonomy"])) == ("yes", {"safe", "borderline", "rare"})
    assert all({"name", "role", "missing", "reason"} <= set(column) for column in facts["columns"])


def test_a_cut_off_and_a_sheet(capsys, tmp_path):
    FRAME.to_excel(tmp_path / "ward.xlsx", sheet_name="Ward", index=False)
    options = ["--sheet", "Ward", "--outcome", "lactate", "--event", ">=3"]
    facts = printed_json(capsys, "describe", str(tmp_path / "ward.xlsx"), *options)
    assert facts["events"] == (FRAME.lactate >= 3).sum()


def test_compare(capsys):
    options = "--folds 2 --repeats 1 --trees 5 --mtry sqrt --criterion gini --majority-ratio 5"
    options += f" --seed 1 --no-size-limits --kept-trees --thresholds published --methods {METHODS}"
    found = printed_json(capsys, "compare", TABLE, "--outcome", "sepsis", *options.split())
    assert list(found["methods"]) == METHODS.split(",")
    keys = {"threshold", "tpr", "tnr", "g_mean", "precision", "error_rate", "auc"}
    assert all(keys <= set(method) for method in found["methods"].values())
    assert {"differences", "winner", "kept_trees", "measured_on"} <= set(found)
    assert [found["methods"][key]["threshold"] for key in ("brf", "rf", "logistic")] == [0.5] * 3


def test_compare_on_a_test_file_and_on_all_classes(capsys):
    found = printed_json(capsys, "compare", TABLE, "--test", NEW, "--trees", "10", *READING)
    assert {"rfq", "brf", "ete"} <= set(found["methods"]) == set(found["test"]["methods"])
    options = ["--outcome", "ward", "--all-classes", "--methods", "rfq", "--trees", "10"]
    assert len(printed_json(capsys, "compare", TABLE, *options)["classes"]) == 3


@pytest.mark.parametrize("method", ["rfq", "brf", "ete"])
def test_fit_and_score(method, tmp_path):
    model, report, scored = (str(tmp_path / name) for name in ("m.imbforest", "r.html", "s.csv"))
    options = ["--method", method, "--q", "0.3", "--trees", "40", "--seed", "2", *TABLE_OPTIONS]
    assert main(["fit", TABLE, *options, *READING, "--report", report, "-o", model]) == 0
    assert "</html>" in Path(report).read_text("utf-8")
    assert main(["score", model, NEW, *READING, "-o", scored]) == 0
    table = pd.read_csv(scored).dropna(subset="score")  # Some rows have no input.
    assert list(table) == [*FRAME, "score", "risk", "flagged"]
    assert (table.flagged == (table.score >= 0.3)).all()
    assert list(core.load_model(model)(X.head())) == ["score", "risk", "flagged"]


def test_reproduce(capsys):
    options = ["--repeats", "1", "--trees", "5", "--mtry", "sqrt", "--seed", "1"]
    assert printed_json(capsys, "reproduce", "table3", *options)["results"]


def test_the_dashboard_takes_its_flags(monkeypatch):
    started = []
    monkeypatch.setattr(
        launch, "run", lambda args: started.extend(launch.streamlit_arguments(args))
    )
    assert main(["--port", "8599", "--host", "127.0.0.1", "--no-browser"]) == 0
    assert {"--server.port=8599", "--server.headless=true"} <= set(started)
