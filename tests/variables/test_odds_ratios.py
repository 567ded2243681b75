from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from scipy.stats import t

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.settings import ModelSettings
from imbforest_core.variables.equation import equation_terms
from imbforest_core.variables.odds_ratios import odds_ratios

FORMULA = "ill ~ age + C(ward) + dose + smoker"
STEPS = np.array([10, 1, 1, 0.01, 1])
ORDER = ["age", "C(ward)[T.b]", "C(ward)[T.c]", "dose", "smoker"]


def patients(rows=900):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows).round(),
            "ward": rng.choice(["a", "b", "c"], rows),
            "dose": rng.exponential(0.02, rows),
            "smoker": rng.integers(2, size=rows),
        }
    )
    risk = expit((frame.age - 60) / 10 + (frame.ward == "b") - 2.3)
    return frame.assign(ill=(rng.random(rows) < risk).astype(int))


def found_for(frame, groups=None):
    dataset = dataset_from_frame(frame, "ill", name="ward")
    if groups is not None:
        dataset = replace(dataset, per_row=Rows(dataset.y, groups), group_column="patient")
    fitted = fit_method("logistic", ModelSettings(), dataset.X, dataset.per_row)
    return odds_ratios(fitted, dataset), fitted, dataset


def test_ratios_intervals_p_values_and_the_equation_are_those_of_statsmodels():
    found, fitted, dataset = found_for(patients())
    expected = smf.logit(FORMULA, patients()).fit(disp=False)
    assert found.terms["odds_ratio"].to_numpy() == pytest.approx(
        np.exp(expected.params[ORDER] * STEPS).to_numpy()
    )
    bounds = np.exp(expected.conf_int().loc[ORDER].to_numpy() * STEPS[:, None])
    assert found.terms[["low", "high"]].to_numpy() == pytest.approx(bounds)
    assert found.terms["p"].to_numpy() == pytest.approx(expected.pvalues[ORDER].to_numpy(), 1e-5)
    written = [value for _, value in equation_terms(fitted.estimator.freeze(), list(dataset.X))]
    assert written == pytest.approx(expected.params[["Intercept", *ORDER]].tolist())
    assert found.table()["Comparison"].tolist() == [
        "per 10 more",
        "b against a",
        "c against a",
        "per 0.01 more",
        "1 against 0",
    ]
    assert not found.cautions


def test_repeated_patients_get_statsmodels_cluster_robust_intervals():
    frame, groups = pd.concat([patients(300)] * 3, ignore_index=True), np.arange(900) % 300
    found, _, dataset = found_for(frame, groups)
    options = {"groups": groups, "use_correction": False}
    expected = smf.logit(FORMULA, frame).fit(disp=False, cov_type="cluster", cov_kwds=options)
    reach = t.ppf(0.975, dataset.independent_events - 1)
    errors = np.log(found.terms["high"] / found.terms["low"]) / (2 * reach * STEPS)
    assert errors.tolist() == pytest.approx((expected.bse[ORDER] * (300 / 299) ** 0.5).tolist())
    assert "share a “patient”" in found.key


@pytest.mark.parametrize("rows", [60, 900])
def test_the_written_equation_gives_the_models_scores(rows):
    found, fitted, dataset = found_for(patients(rows))
    sum_of_terms = " ".join(found.equation.splitlines()[:-1]).removeprefix("log odds = ")
    for written, code in [("−", "-"), ("×", "*"), ("[ward is ", "(ward == '"), ("]", "')")]:
        sum_of_terms = sum_of_terms.replace(written, code)
    log_odds = eval(sum_of_terms, dict(patients(rows).items()))
    assert expit(log_odds).tolist() == pytest.approx(fitted.scores(dataset.X).tolist(), rel=1e-4)


def test_penalised_ratios_get_no_p_values_and_the_cause_is_named():
    frame = patients()
    separated, _, _ = found_for(frame.assign(ward=frame.ward.mask(frame.age < 38, "z")))
    assert "“ward” go with only one outcome" in separated.cautions[1]
    few, _, _ = found_for(patients(60))
    assert "fewer than 5 events" in few.cautions[0] and "unreliable" in few.cautions[-1]
    for found in (separated, few):
        assert found.terms["p"].isna().all() and "p-value" not in found.table()
        assert "no p-values" in found.cautions[0]


@pytest.mark.filterwarnings("error")
def test_odd_columns_give_a_table_all_the_same():
    frame = patients()
    frame = frame.assign(dose=frame.dose * 1e308, age=frame.age.mask(frame.index < 9))
    found, _, _ = found_for(frame)
    assert found.table()["Comparison"][3] == "per 1e+306 more" and "(9 rows with any)" in found.key
