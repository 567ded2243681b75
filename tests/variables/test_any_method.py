"""Importance by shuffling held-out rows, and the risk along a column."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.model import frozen_scorer
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.methods import SAVABLE_METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.variables import shuffling
from imbforest_core.variables.effects import column_effects
from imbforest_core.variables.ranking import rank_columns

SETTINGS = ModelSettings(trees=40)


def table(rows, columns, shift, seed=0):
    """One row in five is an event, and has `shift` more of x0."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    event = np.arange(rows) % 5 == 0
    frame = frame.assign(x0=frame.x0 + shift * event, ward=rng.choice(["a", "b"], rows))
    return dataset_from_frame(frame.assign(event=event), "event", name="table")


def ranking(dataset, method):
    return list(rank_columns(dataset, SETTINGS, method))[-1]


@pytest.mark.parametrize("method", [*SAVABLE_METHODS, "tree"])
def test_every_savable_method_and_a_rival_find_the_one_column_that_matters(method):
    found = ranking(table(300, 2, 2.5), method)
    assert found["column"][0] == "x0" and found["significant"][0]
    assert found["importance"][0] > 3 * found["importance"][1]


def test_the_fall_and_its_error_are_those_of_the_binormal_model():
    found = pd.DataFrame(
        [ranking(table(500, 1, 1, seed), "logistic").iloc[0] for seed in range(12)]
    )
    assert found["importance"].mean() == pytest.approx(norm.cdf(2**-0.5) - 0.5, abs=0.03)
    assert found["standard_error"].mean() == pytest.approx(found["importance"].std(), rel=0.4)


def test_copies_of_a_patient_do_not_narrow_the_interval():
    once = table(250, 1, 1)
    rows = np.repeat(np.arange(250), 6)
    copied = replace(
        once,
        X=once.X.iloc[rows].reset_index(drop=True),
        per_row=replace(once.per_row, y=once.y[rows], groups=rows),
    )
    errors = [ranking(each, "logistic")["standard_error"][0] for each in (once, copied)]
    assert errors[1] == pytest.approx(errors[0], rel=0.25)


@pytest.mark.parametrize("method", ["rfq", "brf", "rf", "logistic", "blend"])
def test_no_column_of_pure_noise_is_clearly_used(method):
    assert not ranking(table(200, 25 if method == "blend" else 80, 0), method)["significant"].any()


def test_a_wide_table_shuffles_a_shortlist_that_holds_its_signal(monkeypatch):
    monkeypatch.setattr(shuffling, "MOST_COLUMNS", 3)
    found = ranking(table(300, 30, 2), "logistic")
    assert found["column"][0] == "x0" and (found["importance"] != 0).sum() <= 11


@pytest.mark.parametrize("method", ["rfq", "blend", "logistic"])
def test_the_risk_along_a_column_follows_the_true_one(method):
    dataset = table(3000, 1, 1)
    dataset = replace(dataset, X=dataset.X.assign(x0=dataset.X.x0.round(1).clip(-2, 2)))
    fitted = fit_method(method, SETTINGS, dataset.X, Rows(dataset.y))
    curve, ward = column_effects(frozen_scorer(fitted), dataset, ["x0", "ward"])
    truth = expit(curve.points["value"] - 0.5 + np.log(1 / 4))
    assert np.abs(curve.points["score"] - truth).mean() < 0.05
    assert curve.is_curve and len(curve.points) == 25 and curve.points["rows"].sum() == 3000
    assert (
        ward.points.set_index("value")["rows"].to_dict() == dataset.X.ward.value_counts().to_dict()
    )
    assert np.ptp(ward.points["score"]) < 0.04 and not ward.is_curve


@pytest.mark.filterwarnings("error")
def test_any_column_has_a_bounded_set_of_points():
    dataset = table(400, 5, 1)
    X = dataset.X.assign(
        x1=np.nan,
        x2=np.arange(400.0),
        x3=dataset.X.x3.clip(-1.7, 1.7) * 1e308,
        x4=np.where(np.arange(400) < 3, np.arange(400), 0.0),
    )
    dataset = replace(dataset, X=X)
    scorer = fit_method("logistic", SETTINGS, X, Rows(dataset.y)).estimator.freeze()
    empty, whole, huge, rare = column_effects(scorer, dataset, ["x1", "x2", "x3", "x4"])
    assert empty.points.empty and rare.points["value"].tolist() == [0, 1, 2]
    assert len(whole.points) <= 25 and not (whole.points["value"] % 1).any()
    assert len(huge.points) == 25 and np.isfinite(huge.points.to_numpy(float)).all()
