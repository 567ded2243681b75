import json

import numpy as np
import pytest

from imbforest_core import (
    ImbForestError,
    StudyData,
    compare_methods,
    plot_comparison,
    read_sample,
    read_table,
)
from imbforest_core.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("group", "asked"), [(None, {}), ("patient_id", {"thresholds": "published"})]
)
def test_the_table_has_the_commands_numbers(ward_file, capsys, group, asked):
    words = "--outcome sepsis --methods brf,rf --trees 20 --folds 3 --seed 4 --json"
    flags = (
        words.split()
        + ["--group", group] * bool(group)
        + [f"--thresholds={x}" for x in asked.values()]
    )
    assert main(["compare", str(ward_file), *flags]) == 0
    document = json.loads(capsys.readouterr().out)
    data = read_table(ward_file)
    X, y, groups = data.drop(columns="sepsis"), data["sepsis"], group and data[group]
    options = {"folds": 3, "groups": groups, "random_state": 4, "n_estimators": 20}
    table = compare_methods(X, y, ["brf", "rf"], **options, **asked)
    assert (table["threshold"] == 0.5).all() == bool(asked)
    assert table.index.tolist() == ["brf", "rf"]
    for key in table.index:
        for measure in ("g_mean", "auc", "tpr", "tnr", "threshold"):
            assert table.loc[key, measure] == document["methods"][key][measure]
    assert (table["auc_low"] < table["auc"]).all() and (table["auc"] < table["auc_high"]).all()
    assert table.attrs["measured_on"] == document["measured_on"]
    assert document["verdict"] in table.attrs["verdict"]
    assert plot_comparison(table).data


def test_copies_are_said_to_stay_in_one_fold(ward):
    twice = ward[["age", "lactate", "crp", "sepsis"]].iloc[np.tile(np.arange(len(ward)), 2)]
    table = compare_methods(twice, "sepsis", "logistic", folds=2)
    assert table.attrs["measured_on"].endswith("keeping the copies of a row in one fold")


def test_several_classes_are_compared():
    data = StudyData(read_sample("newthyroid"), "diagnosis", all_classes=True)
    table = compare_methods(data, methods="rfq", folds=2, n_estimators=20)
    assert table.loc["rfq", "weighted_g_mean"] > 0.7 and "auc" not in table


def test_a_method_that_fails_is_warned_of_and_the_rest_still_run(ward, monkeypatch):
    from imbforest_core.models.brf import BRFClassifier

    monkeypatch.setattr(BRFClassifier, "fit", lambda *_, **__: 1 / 0)
    with pytest.warns(UserWarning, match="BRF failed"):
        table = compare_methods(ward, "sepsis", ["rfq", "brf"], folds=2, n_estimators=10)
    assert np.isnan(table["auc"]).tolist() == table["error"].notna().tolist() == [False, True]
    with pytest.raises(ImbForestError, match="BRF failed"):
        compare_methods(ward, "sepsis", "brf")


@pytest.mark.parametrize(
    "keywords", [{"methods": []}, {"methods": ["xgb"]}, {"folds": 1}, {"thresholds": "best"}]
)
def test_bad_arguments_are_refused(ward, keywords):
    with pytest.raises(ImbForestError):
        compare_methods(ward, "sepsis", **keywords)
