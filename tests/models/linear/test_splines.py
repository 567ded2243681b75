import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from patsy import dmatrix
from scipy.special import expit

from imbforest_core import ImbForestError, Study, compare_methods, load_model
from imbforest_core.cli import main
from imbforest_core.models.linear.logistic import LogisticClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def cohort(rows=2500, seed=0):
    """Both a low and a high sodium are dangerous."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sodium": rng.normal(140, 5, rows).round(1),
            "age": rng.normal(60, 12, rows).round(),
            "noise": rng.normal(size=rows).round(2),
        }
    )
    log_odds = 0.6 * ((frame.sodium - 140) / 5) ** 2 + (frame.age - 60) / 20 - 3.2
    return frame.assign(died=(rng.random(rows) < expit(log_odds)).astype(int))


FRAME = cohort()
X = FRAME.drop(columns="died")


@pytest.fixture(scope="module")
def study():
    return Study(FRAME, "died", "logistic", splines="sodium")


def test_scores_and_odds_ratios_are_those_of_a_natural_spline_in_statsmodels(study):
    low, *inner, high = knots = study.fitted.estimator.knots_["sodium"]
    formula = f"cr(sodium, knots={list(map(float, inner))}, lower_bound={low}, upper_bound={high})"
    design = dmatrix(f"0 + {formula} + age + noise", FRAME)
    expected = sm.Logit(FRAME.died, np.asarray(design)).fit(disp=False)
    assert study.fitted.scores(X) == pytest.approx(expected.predict(), rel=1e-6)
    at = np.asarray(
        dmatrix(design.design_info, {"sodium": knots, "age": [0] * 4, "noise": [0] * 4})
    )
    found = study.odds_ratios.terms.query("column == 'sodium'")[["low", "high"]].to_numpy()
    assert found == pytest.approx(np.exp(expected.t_test(at[[0, 2, 3]] - at[1]).conf_int()), 1e-5)


def test_the_written_equation_gives_the_scores(study):
    code = re.sub(r"\((sodium [^)]*)\)₊³", r"np.maximum(\1, 0) ** 3", study.odds_ratios.equation)
    for written, python in [("−", "-"), ("×", "*"), ("′", "_"), ("\n    ", " "), ("g o", "g_o")]:
        code = code.replace(written, python)
    total, score, *bends = code.splitlines()
    names = dict(FRAME.items()) | {"np": np, "exp": np.exp}
    exec("\n".join([*bends, total, score]), names)
    assert names["score"].to_numpy() == pytest.approx(study.fitted.scores(X), rel=1e-3)


def test_the_command_saves_the_same_curves_and_they_take_any_value(study, tmp_path, capsys):
    FRAME.to_csv(table := tmp_path / "t.csv", index=False)
    fit = ["fit", str(table), "--outcome=died", "--method=logistic", "-o", str(tmp_path / "m")]
    assert main([*fit, "--spline=sodium"]) == 0
    assert load_model(tmp_path / "m")(X).score.to_numpy() == pytest.approx(study.fitted.scores(X))
    odd = X[:4].assign(sodium=[np.nan, 1e300, -1e308, 400], age=60, noise=0)
    blank, *beyond, far = study.fitted.scores(odd)
    assert beyond == [blank, blank] and 0 < blank < far
    assert main([*fit, "--spline=died"]) == 2 and "take a spline" in capsys.readouterr().err
    with pytest.raises(ImbForestError, match="splines"):
        LogisticClassifier(splines=["soduim"]).fit(X, FRAME.died)


@pytest.mark.parametrize(
    ("events", "knots"), [(35, {}), (45, {"sodium": 3}), (95, dict.fromkeys(X, 4))]
)
def test_curves_are_fitted_only_as_far_as_the_events_allow(events, knots):
    few = pd.concat([FRAME[FRAME.died == 1][:events], FRAME[FRAME.died == 0]])
    model = LogisticClassifier(auto_splines=True).fit(few[list(X)], few.died)
    assert {name: len(at) for name, at in model.knots_.items()} == knots


def test_beating_straight_lines_is_not_beating_a_plain_model():
    def compared(*methods):
        return compare_methods(FRAME, "died", methods, n_estimators=30, folds=3)

    unfair, fair = compared("blend", "logistic"), compared("blend", "logistic-splines")
    assert unfair.auc["blend"] > unfair.auc["logistic"] + 0.05
    assert "does not show it to be better than a plain model" in unfair.attrs["verdict"]
    assert fair.auc["logistic-splines"] > fair.auc["blend"] - 0.01
    study = Study(FRAME, "died", "logistic", n_estimators=30)
    challengers = study.challengers(["logistic-splines", "blend"]).get()
    assert [each.is_clearly_better for each in challengers] == [True, False]
