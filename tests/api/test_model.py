from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imbforest_core import ImbForestError, Model, StudyData, fit_model, load_model
from imbforest_core.formatting import share
from tests.deploy.wards import DATASET, NEW, TRAINING, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, Y = NEW.drop(columns="ill").set_axis(NEW.index + 1000), NEW.ill
FIRST = Path(__file__).parents[1] / "releases" / "first"


@pytest.fixture(scope="module")
def model():
    return Model(saved(), DATASET)


def test_it_says_what_it_predicts(model):
    assert (model.method, model.outcome, model.event) == ("rfq", "ill", "yes")
    assert model.predictors == ["age", "lactate", "unit"]
    assert all(words in repr(model) for words in ("ill = yes", "500 rows", "at least 60%"))


def test_it_says_its_sensitivity_without_the_luck_of_tuning(tmp_path):
    few = TRAINING.drop(columns="patient")[:200]
    tuned = fit_model(
        StudyData(few, "ill"), method="logistic", min_sensitivity=0.6, confidence=None
    )
    tuned.save(tmp_path / "model")
    held_out, honest = tuned.evaluation.held_out, tuned.evaluation.performance.tpr
    assert honest < held_out.flagged[held_out.event].mean() - 0.01
    assert f"A sensitivity of {share(honest)} and" in repr(load_model(tmp_path / "model"))


def test_an_explanation_adds_up_to_the_risk_and_survives_saving(model, tmp_path):
    model.save(tmp_path / "model")
    again, parts = load_model(tmp_path / "model"), model.explain(X[:20])
    assert list(parts) == model.predictors and parts.index.equals(X.index[:20])
    np.testing.assert_allclose(parts.sum(axis=1) + model.baseline_risk, model(X[:20]).risk, 0, 1e-8)
    assert again(X).equals(model(X)) and again.explain(X[:20]).equals(parts)


def test_blanks_are_a_warning_that_names_the_rows_and_can_be_marked(model):
    gaps = X[:3].assign(lactate=[1.0, np.nan, 2.0])
    with pytest.warns(UserWarning, match=r"row 1001: “lactate” in 33% \(0% in training\)"):
        assert list(model(gaps)) == ["score", "risk", "flagged"]
    assert list(model(gaps, mark_missing=True).missing_inputs) == ["", "lactate", ""]


def test_outcomes_may_be_labels_booleans_ones_or_a_column(model):
    found, is_ill = model.validate(X, Y), (Y == "yes").to_numpy()
    assert found["auc_low"] < found["auc"] < found["auc_high"]
    for same in (is_ill, is_ill.astype(int), list(Y), Y.astype("category")):
        assert model.validate(X, same).equals(found)
    assert model.validate(NEW).equals(found)
    gaps = pd.array(is_ill, "boolean")
    gaps[:50] = pd.NA
    assert model.validate(X, gaps)["tpr"] == model.validate(X[50:], Y[50:])["tpr"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((X,), "no column “ill”"),
        ((X, Y[:5]), "one value for each"),
        ((X, Y.map({"yes": "dead", "no": "alive"})), "coded differently"),
        ((TRAINING[:200],), "learnt from every row"),
        ((X.to_numpy(), Y), "DataFrame"),
    ],
)
def test_a_validation_that_cannot_be_made_says_why(model, arguments, words):
    with pytest.raises(ImbForestError, match=words):
        model.validate(*arguments)


def test_recalibrating_gives_another_model(model):
    before, new = model(X), model.recalibrate(X, Y)
    assert new(X).risk.mean() == pytest.approx((Y == "yes").mean(), rel=0.05)
    assert "Recalibrated on" in repr(new) and model(X).equals(before)
    with pytest.raises(ImbForestError, match="calibrated on these very rows"):
        new.validate(X[::-1], Y[::-1])


def test_polars_frames_score_as_pandas_ones(model):
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(NEW).with_columns(polars.col("unit").cast(polars.Categorical))
    assert model(frame).equals(model(NEW))
    assert model.validate(frame.drop("ill"), frame["ill"]).equals(model.validate(NEW))


def test_a_version_1_model_is_saved_again_but_must_be_refitted_to_explain(tmp_path):
    old, new = load_model(FIRST / "rfq.imbforest"), pd.read_csv(FIRST / "new.csv")
    old.save(tmp_path / "again")
    assert load_model(tmp_path / "again")(new).equals(old(new))
    with pytest.raises(ImbForestError, match="must be refitted"):
        old.explain(new)
    training = pd.read_csv(FIRST / "training.csv")
    old.recalibrate(training[:150]).save(tmp_path / "recalibrated")
    assert load_model(tmp_path / "recalibrated")(new).score.equals(old(new).score)
