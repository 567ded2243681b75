import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from statsmodels.discrete.discrete_model import Logit

from imbforest_core import (
    ImbForestError,
    RFQClassifier,
    StudyData,
    evaluate_method,
    fit_model,
    load_model,
    read_table,
)
from imbforest_core.cli import main
from imbforest_core.threshold.rules import RULES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"n_estimators": 30}
MEASURED = ["age", "lactate", "crp", "stage"]


def fitted_by_command(file, folder, *flags):
    path = folder / "command.imbforest"
    reading = ["--outcome", "sepsis", "--missing=-99", "--trees", "30"]
    assert main(["fit", str(file), *reading, *flags, "-o", str(path)]) == 0
    return path.read_bytes()


def saved(model, folder):
    model.save(folder / "python.imbforest")
    return (folder / "python.imbforest").read_bytes()


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--group patient_id --folds 3", {"groups": "patient_id", "folds": 3}),
        ("--method brf --q 0.4 --seed 7", {"method": "brf", "q": 0.4, "random_state": 7}),
        ("--method logistic --cost 9 --note why", {"method": "logistic", "cost": 9, "note": "why"}),
        ("--min-ppv 0.3 --prevalence 0.05", {"min_ppv": 0.3, "prevalence": 0.05}),
        ("--min-ppv 0.3 --confidence none", {"min_ppv": 0.3, "confidence": None}),
        ("--min-sensitivity 0.8 --mtry 1", {"min_sensitivity": 0.8, "max_features": np.int64(1)}),
        ("--min-specificity 0.8 --mtry 1.0", {"min_specificity": 0.8, "max_features": 1.0}),
        ("--min-npv 0.95 --min-leaf 5", {"min_npv": 0.95, "min_samples_leaf": 5}),
        ("--capacity 0.2 --criterion hellinger", {"capacity": 0.2, "criterion": "hellinger"}),
        ("--risk 0.1 --majority-ratio 2", {"risk": 0.1, "majority_ratio": 2}),
        ("--risk-at-prevalence", {"risk_at_prevalence": True}),
    ],
)
def test_the_saved_file_is_the_commands_byte_for_byte(ward_file, tmp_path, flags, keywords):
    table = read_table(ward_file, missing=-99)
    if "groups" in keywords:
        keywords = keywords | {"groups": table[keywords["groups"]]}
    model = fit_model(table.drop(columns="sepsis"), table["sepsis"], **QUICK, **keywords)
    assert saved(model, tmp_path) == fitted_by_command(ward_file, tmp_path, *flags.split())


def test_study_data_takes_the_commands_other_choices(ward_file, tmp_path):
    data = StudyData(
        read_table(ward_file, missing=-99),
        "sepsis",
        where="age>=18",
        group="patient_id",
        hold_out="admitted>=2021-11-01",
        categorical="stage",
        ignore=["hospital"],
        merge={"stage": {3: "3 or 4", 4: "3 or 4"}},
    )
    flags = (
        "--where age>=18 --group patient_id --hold-out admitted>=2021-11-01 --categorical stage "
        "--ignore hospital --merge stage=3,4"
    )
    model = fit_model(data, **QUICK)
    assert saved(model, tmp_path) == fitted_by_command(ward_file, tmp_path, *flags.split())
    table = read_table(ward_file, like=model)
    later = table[(table["admitted"] >= "2021-11-01") & (table["age"] >= 18)]
    pd.testing.assert_series_equal(model.evaluation.test, model.validate(later), check_names=False)


def test_every_rule_has_a_keyword_in_both_functions():
    parameters = inspect.signature(fit_model).parameters
    assert parameters == inspect.signature(evaluate_method).parameters
    assert {kind.keyword for kind in RULES.values()} <= set(parameters)


def test_the_scores_are_the_estimators_and_the_figures_scikit_learns(ward):
    X = ward[MEASURED].replace(-99, np.nan).set_axis(ward.index[::-1] + 1000)
    y = ward["sepsis"].to_numpy()
    model = fit_model(X, y, min_sensitivity=0.8, n_estimators=60)
    forest, held_out = RFQClassifier(60, random_state=0).fit(X, y), model.evaluation.held_out
    np.testing.assert_array_equal(model(X)["score"], forest.event_scores(X))
    np.testing.assert_array_equal(held_out["score"], forest.oob_scores_)
    assert held_out.index.equals(X.index)
    found = model.evaluation.performance
    assert found["auc"] == pytest.approx(roc_auc_score(y == "yes", held_out["score"]))
    assert model.evaluation.promised == 0.8 < found["tpr"]
    assert 0 < recall_score(y == "yes", held_out["flagged"]) - found["tpr"] < 2 / (y == "yes").sum()
    assert found["brier"] == pytest.approx(((held_out["risk"] - held_out["event"]) ** 2).mean())


def test_pandas_polars_arrays_and_lists_give_one_model(ward):
    X, y, ids = ward[["hospital", *MEASURED]], ward["sepsis"], ward["patient_id"]
    polar = pl.from_pandas(ward)
    inputs = [
        (X, y, ids, "yes"),
        (polar.select(list(X)), polar["sepsis"], polar["patient_id"], "yes"),
        (X.to_numpy(), (y == "yes").to_numpy(), ids.to_numpy(), 1),
        (X.to_numpy().tolist(), (y == "yes").astype(float).tolist(), ids.tolist(), True),
    ]
    results = [
        fit_model(X, y, groups=groups, pos_label=event, folds=2, **QUICK)(X)
        for X, y, groups, event in inputs
    ]
    for result in results[1:]:
        pd.testing.assert_frame_equal(result, results[0])


def test_the_event_may_be_the_common_class_or_a_cut_off(ward):
    assert fit_model(ward[MEASURED], ward["sepsis"], pos_label="no", **QUICK).event == "no"
    found = evaluate_method(ward[MEASURED], "lactate", pos_label=">=3", **QUICK)
    assert found.held_out["event"].tolist() == (ward["lactate"] >= 3).tolist()


def test_no_identifier_date_or_outcome_predicts_silently(ward):
    X = ward.assign(admitted=pd.to_datetime(ward["admitted"]), row=np.arange(len(ward)))
    with pytest.warns(UserWarning) as caught:
        model = fit_model(X, X["sepsis"] == "yes", **QUICK)
    said = " ".join(str(warning.message) for warning in caught)
    assert model.predictors == ["hospital", *MEASURED]
    assert all(f"“{name}”" in said for name in ("patient_id", "admitted", "row", "sepsis"))
    with pytest.warns(UserWarning, match="“sepsis” alone gives the outcome away"):
        fit_model(ward, (ward["sepsis"] == "yes").to_numpy(), **QUICK)


def test_bare_copies_of_columns_are_known_for_the_outcome_and_the_groups(ward):
    X = ward[["hospital", "sepsis", *MEASURED]]
    y, groups = X[["sepsis"]].to_numpy(), X["hospital"].tolist()
    model = fit_model(X, y, groups=groups, folds=2, **QUICK)
    assert (model.outcome, model.predictors) == ("sepsis", MEASURED)


def test_a_column_that_is_called_outcome_or_group_is_still_a_predictor(ward):
    X = ward[["age", "lactate"]].set_axis(["group", "outcome"], axis=1)
    y, groups = ward["sepsis"].to_numpy(), ward["patient_id"].to_numpy()
    assert fit_model(X, y, groups=groups, folds=2, **QUICK).predictors == ["group", "outcome"]


def test_a_method_that_cannot_be_saved_is_refused_but_can_be_evaluated(ward):
    with pytest.raises(ImbForestError, match=r"cannot be saved.*RFQ.*Logistic.*'rfq'"):
        fit_model(ward, "sepsis", "rusboost")
    assert evaluate_method(ward, "sepsis", "rusboost", n_estimators=5).performance["auc"] > 0.5


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"q": 0.0, "min_sensitivity": 0.9}, "min_sensitivity and q each set"),
        ({"cost": 9, "confidence": 0.9}, "confidence goes with a floor"),
        ({"min_sensitivity": 90}, "such as 0.9 for 90%"),
        ({"risk": "10%"}, "risk is '10%'. Give a share"),
        ({"cost": 0}, "above 0"),
        ({"prevalence": 0}, "above 0 and below 1"),
        ({"method": "xgb"}, "no method “xgb”"),
        ({"random_state": None}, "whole number from 0"),
        ({"n_estimators": 0}, "whole number from 1"),
        ({"max_features": "log2"}, "max_features"),
        ({"majority_ratio": -1}, "above 0"),
        ({"pos_label": "maybe"}, "no class “maybe”"),
        ({"groups": [1, 2]}, "one value for each row"),
        ({"groups": "nurse"}, "no column “nurse”"),
        ({"subgroups": "patient_id"}, "cannot make subgroups"),
        ({"existing_score": "hospital"}, "cannot be the existing score"),
        ({"existing_cut_off": 3}, "Give existing_score too"),
        ({"y": None}, "no outcome"),
        ({"y": pd.Series([0, 1] * 200)[::-1]}, "different orders"),
        ({"X": "ward.csv"}, "`read_table` reads a file"),
        ({"X": np.zeros(400)}, "with rows and columns"),
    ],
)
def test_bad_arguments_are_named(ward, keywords, words):
    with pytest.raises(ImbForestError, match=words):
        fit_model(**{"X": ward, "y": "sepsis"} | keywords)


def test_study_data_is_not_overruled(ward):
    with pytest.raises(ImbForestError, match="method='rfq'"):
        fit_model(StudyData(ward, "sepsis"), "brf")
    with pytest.raises(ImbForestError, match="Give horizon too"):
        StudyData(ward, "sepsis", time="age")


def test_sites_and_an_existing_score_are_judged(ward):
    data = StudyData(ward.assign(reserve=-ward["lactate"]), "sepsis", split_by="hospital")
    found = evaluate_method(
        data, existing_score="reserve", existing_cut_off=-2, existing_is_reversed=True, **QUICK
    )
    assert found.sites["events"].to_dict() == data.y.groupby(ward["hospital"]).sum().to_dict()
    assert found.existing_score["threshold"] == -2
    assert found.existing_score["tpr"] == pytest.approx(recall_score(data.y, ward["lactate"] >= 2))
    assert found.test is None


def test_odds_ratios_are_those_of_statsmodels(ward):
    X, y = ward[["lactate"]].assign(old=(ward["age"] > 60) * 1), ward["sepsis"] == "yes"
    found = evaluate_method(X, y, "logistic").odds_ratios().set_index("column")
    theirs = Logit(y, X.assign(constant=1)).fit(disp=False)
    assert found.loc["old", "odds_ratio"] == pytest.approx(np.exp(theirs.params["old"]), rel=1e-4)
    with pytest.raises(ImbForestError, match="Use the method 'logistic'"):
        evaluate_method(X, y, **QUICK).odds_ratios()


def test_a_fitted_model_reports_pickles_and_reopens(ward, tmp_path):
    model = fit_model(ward, "sepsis", note="Agreed on the ward round", subgroups="stage", **QUICK)
    model.report(tmp_path / "report.html")
    assert "Agreed on the ward round" in (tmp_path / "report.html").read_text("utf-8")
    model.save(tmp_path / "model.imbforest")
    reopened = load_model(tmp_path / "model.imbforest")
    for other in (reopened, pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(other(ward), model(ward))
    assert "sepsis = yes" in repr(model.evaluation) and repr(reopened) == repr(model)
    assert not hasattr(reopened, "evaluation")
