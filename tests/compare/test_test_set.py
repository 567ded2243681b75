"""A test set stands beside a comparison, and has no say in it."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from imbforest_core import StudyData, compare_methods
from imbforest_core.cli import main
from imbforest_core.models.methods import DEFAULT_METHODS
from imbforest_core.report.document.forms import form_of
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.study import Study
from tests.pages.widgets import said, unfold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def patients(seed, *, is_straight):
    """Events lie at both ends of x, where only a forest finds them, or else at its top."""
    rng = np.random.default_rng(seed)
    died = rng.random(400) < 0.15
    side = 1 if is_straight else rng.choice([-1, 1], 400, p=[0.4, 0.6])
    x = rng.normal(died * side * (1.5 if is_straight else 3.0))
    return pd.DataFrame({"x": x, "died": died.astype(int)})


DEVELOPMENT, TEST = patients(0, is_straight=False), patients(1, is_straight=True)
BOTH = ["rfq", "logistic"]


def test_in_python_it_only_adds_columns():
    alone = compare_methods(DEVELOPMENT, "died", BOTH, n_estimators=20)
    data = StudyData(DEVELOPMENT, "died", test=TEST)
    table = compare_methods(data, methods=BOTH, n_estimators=20)
    pd.testing.assert_frame_equal(table[list(alone)], alone)
    assert (table["auc"].idxmax(), table["test_auc"].idxmax()) == ("rfq", "logistic")
    assert table.attrs["verdict"] == alone.attrs["verdict"]
    assert table.attrs["verdict"].startswith("RFQ ranks the rows best")
    twin = LogisticRegression().fit(DEVELOPMENT[["x"]], DEVELOPMENT.died)
    expected = roc_auc_score(TEST.died, twin.decision_function(TEST[["x"]]))
    assert table.loc["logistic", "test_auc"] == pytest.approx(expected)


def test_at_the_command_line_it_only_adds_a_key(tmp_path, capsys):
    def run(*words):
        flags = ["--outcome", "died", "--trees", "10", "--folds", "2", "--json", *words]
        assert main(["compare", str(tmp_path / "development.csv"), *flags]) == 0
        return json.loads(capsys.readouterr().out)

    DEVELOPMENT.to_csv(tmp_path / "development.csv", index=False)
    TEST.to_csv(tmp_path / "test.csv", index=False)
    alone, tested = run(), run("--test", str(tmp_path / "test.csv"))
    assert "400 rows of the separate test file" in tested.pop("test")["measured_on"]
    assert tested | {"notes": []} == alone | {"notes": []}
    in_python = compare_methods(DEVELOPMENT, "died", folds=2, n_estimators=10)
    assert tuple(alone["methods"]) == tuple(in_python.index) == DEFAULT_METHODS
    assert alone["methods"]["logistic"]["g_mean"] == pytest.approx(in_python.g_mean["logistic"])


def test_the_page_and_the_report_give_both_with_the_development_verdict(open_app):
    data = StudyData(DEVELOPMENT, "died", test=TEST)
    table = compare_methods(data, n_estimators=10)
    page = unfold(open_app("compare", dataset=data._dataset, trees=10), "Which", "each method")
    words, row = said(page.main.markdown), table.loc["logistic"]
    assert table.attrs["verdict"][:60] in words
    assert f"**Logistic regression** · AUC {row.auc:.3f}" in words
    assert f"On the test set: AUC {row.test_auc:.3f} · G-mean {row.test_g_mean:.3f}" in words

    page.button("preset_For a clinical model").click().run()
    study = Study(data._dataset, page.session_state["visit"].analysis)
    report = report_bytes(study, form_of("report.html")).decode()
    before, _, after = report.partition("The same methods on the test set")
    assert f"{row.auc:.3f}" in before and f"{row.test_auc:.3f}" in after
