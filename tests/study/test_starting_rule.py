"""A method starts at risk = prevalence, unless its published threshold defines it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from imbforest_core import evaluate_method, fit_model, load_model
from imbforest_core.cli import main
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.threshold import rules
from imbforest_core.threshold.rules import RULES, AtRate, Rule, RuleKind, RuleValue
from tests.pages.widgets import linked, sent

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

_rng = np.random.default_rng(0)
Y = _rng.random(1500) < 0.04
FRAME = pd.DataFrame({"x": _rng.normal(0.8 * Y).round(3), "died": Y.astype(int)})


@pytest.fixture
def fit(tmp_path):
    FRAME.to_csv(tmp_path / "ward.csv", index=False)

    def run(*flags):
        words = ["fit", tmp_path / "ward.csv", "--outcome", "died", "-o", tmp_path / "m", *flags]
        assert main(list(map(str, words))) == 0
        return load_model(tmp_path / "m")

    return run


def test_logistic_regression_flags_those_whose_risk_is_above_average(fit):
    model = fit_model(FRAME, "died", "logistic")
    risks = LogisticRegression(C=1e6).fit(FRAME[["x"]], Y).predict_proba(FRAME[["x"]])[:, 1]
    assert np.mean(model(FRAME)["flagged"] == (risks >= Y.mean())) > 0.97
    assert model.evaluation.performance["tpr"] > 0.55
    assert fit("--method", "logistic").threshold == model.threshold


def test_the_published_threshold_is_a_rule_that_a_study_keeps(fit, tmp_path):
    assert fit_model(FRAME, "died", "logistic", published_threshold=True).threshold == 0.5
    study = tmp_path / "s.json"
    fit("--method", "logistic", "--published-threshold", "--save-study", study)
    assert json.loads(study.read_text("utf-8"))["analysis"]["rule"]["kind"] == "published"
    assert fit("--study", study).threshold == 0.5


def test_a_format_1_study_of_logistic_regression_still_flags_at_one_half(tmp_path):
    stored = Path(__file__).parents[1] / "releases" / "second"
    document = json.loads((stored / "registry.study.json").read_text("utf-8"))
    document["analysis"] |= {"method": "logistic", "rule": {"kind": "published", "value": 0.0}}
    study, model = tmp_path / "s.json", tmp_path / "m"
    study.write_text(json.dumps(document), "utf-8")
    assert main(["fit", str(stored / "registry.csv"), "--study", str(study), "-o", str(model)]) == 0
    assert (document["version"], load_model(model).threshold) == (1, 0.5)


@pytest.mark.parametrize(
    ("method", "q"), [("rf", 0.5), ("brf", 0.5), ("ete", 0.5), ("rfq", Y.mean())]
)
def test_a_threshold_that_defines_its_method_stays(method, q):
    assert evaluate_method(FRAME, "died", method, n_estimators=20).threshold == q


def test_the_app_starts_there_too_and_the_published_threshold_is_a_click_away(open_app):
    app = open_app("what_if", dataset=dataset_from_frame(FRAME, "died", name="ward"), trees=10)
    linked(app, "method").set_value("logistic").run()
    assert linked(app, "whatif_more").value == "prevalence"
    assert app.session_state["visit"].q == fit_model(FRAME, "died", "logistic").threshold
    linked(app, "seed").set_value(1).run()
    assert not app.warning
    linked(app, "whatif_more").set_value("published").run()
    assert app.session_state["visit"].q == 0.5


def test_a_link_never_drops_the_published_threshold(open_app):
    app = open_app("what_if", data="yeast", trees=None)
    linked(app, "method").set_value("logistic").run()
    assert "threshold" not in sent(app, "address")["shared"]
    linked(app, "whatif_more").set_value("published").run()
    assert "published-threshold=yes" in sent(app, "address")["shared"]


def test_a_new_rule_is_one_row_and_one_function(fit, monkeypatch):
    def false_alarms(most, rates):
        return np.argmax(rates.fpr <= most + rules.SLACK)

    row = RuleKind("Alarms", "max_alarms", "help", "{percent}", AtRate(false_alarms), RuleValue())
    monkeypatch.setitem(RULES, "alarms", row)
    alike = fit(
        "--method", "logistic", "--min-specificity", "0.8", "--confidence", "none"
    ).threshold
    assert fit("--method", "logistic", "--max-alarms", "20%").threshold == alike
    assert Rule("alarms", 0.2).keywords == {"max_alarms": 0.2}
