import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from imbforest_core import fit_model, load_model
from imbforest_core.models.linear.logistic import LogisticClassifier
from imbforest_core.models.linear.ridge import RidgeLogisticClassifier
from imbforest_core.models.linear.tuning import PENALTIES


def patients(rows, seed=0, columns=12):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, rng.random(rows) < expit(0.3 * X.to_numpy().sum(axis=1) - 2)


def test_it_is_scikit_learns_ridge_at_one_of_the_penalties():
    X, y = patients(400)
    ours, scaled = logit(RidgeLogisticClassifier().fit(X, y).event_scores(X)), X / X.std(ddof=0)
    twins = (LogisticRegression(C=1 / penalty).fit(scaled, y) for penalty in PENALTIES)
    assert min(np.abs(twin.decision_function(scaled) - ours).max() for twin in twins) < 0.01


@pytest.mark.parametrize("copies", [1, 4])
def test_with_few_events_it_beats_the_light_penalty_even_if_patients_repeat(copies):
    (X, y), (new, truth) = patients(200, columns=30), patients(4000, 1, 30)
    groups = np.arange(200).repeat(copies)
    given = X.iloc[groups], y[groups], groups if copies > 1 else None
    ridge, light = (
        log_loss(truth, model.fit(*given).event_scores(new))
        for model in (RidgeLogisticClassifier(random_state=0), LogisticClassifier())
    )
    assert ridge < light - 0.02


def test_it_is_saved_and_its_report_has_its_equation(tmp_path):
    X, y = patients(300, columns=3)
    X = X.assign(ward=np.where(X.x0 > 0.5, "a", "b")).mask(X.x1 > 1.8)
    model = fit_model(X.assign(x2=X.x2.fillna(0)), y, method="ridge")
    model.save(tmp_path / "m.imbforest")
    model.report(tmp_path / "r.html")
    rows = X.dropna()
    with pytest.warns(UserWarning, match="training|learnt"):
        pd.testing.assert_frame_equal(load_model(tmp_path / "m.imbforest")(rows), model(rows))
    assert "log odds = " in (tmp_path / "r.html").read_text("utf-8")
