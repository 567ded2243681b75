import numpy as np
import pandas as pd
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV

import imbforest_core as imb
from imbforest_core.figures.static import picture_bytes

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
RISKS = 1 / (1 + np.exp(3.2 - 1.3 * X[:, 0]))
IS_ILL = rng.random(600) < RISKS
Y = np.where(IS_ILL, "ill", "well")


@pytest.mark.parametrize("scores", [RISKS, X[:, 0]], ids=["risks", "any scale"])
def test_the_threshold_curve_is_scikit_learns_recall_at_each_q(scores):
    figure = imb.plot_threshold(Y, scores, q=0.1)
    g_mean, sensitivity, specificity = figure.data
    for place in (0, 150, 300):
        flagged = scores >= g_mean.x[place]
        assert sensitivity.y[place] == pytest.approx(recall_score(IS_ILL, flagged))
        assert specificity.y[place] == pytest.approx(recall_score(~IS_ILL, ~flagged))
    assert figure.layout.shapes[-1].x0 == 0.1 and b"q = 0.1" in picture_bytes(figure, "svg")


def test_the_decision_curve_and_calibration_are_those_of_the_risks_as_given():
    curve = imb.plot_decision_curve(Y, {"<b>ours": RISKS}).data[0]
    treated, odds = curve.x[20] <= RISKS, curve.x[20] / (1 - curve.x[20])
    benefit = (treated & IS_ILL).mean() - odds * (treated & ~IS_ILL).mean()
    assert curve.y[20] == pytest.approx(1000 * benefit) and curve.name == "&lt;b&gt;ours"
    (points,) = imb.plot_calibration(Y, np.full(600, 0.25)).select_traces({"mode": "markers"})
    assert (points.x[0] ** 2, points.y[0] ** 2) == pytest.approx((0.25, IS_ILL.mean()))


def test_the_map_marks_each_event_with_its_type():
    frame = pd.DataFrame(X, index=np.arange(600)[::-1]).assign(ward=rng.choice(["a", "b"], 600))
    counts = imb.minority_taxonomy(frame, Y)["type"].value_counts()
    drawn = {points.name.lower(): len(points.x) for points in imb.plot_taxonomy(frame, Y).data}
    assert drawn == {"other rows": (~IS_ILL).sum(), **counts}


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda: imb.plot_threshold(Y, RISKS[:5]), "one score per row"),
        (lambda: imb.plot_threshold(["well"] * 3, [0.1] * 3, pos_label="well"), "class"),
        (lambda: imb.plot_calibration(Y, 100 * RISKS), "not scores or percents"),
        (lambda: imb.plot_decision_curve(Y, RISKS, prevalence=5), "between 0 and 1"),
        (lambda: imb.plot_decision_curve(Y, RISKS, threshold=10), "from 0 to 1"),
        (lambda: imb.plot_comparison(pd.DataFrame({"auc": [0.8]})), "compare_methods"),
    ],
)
def test_bad_input_names_its_remedy(draw, words):
    with pytest.raises(imb.ImbForestError, match=words):
        draw()


@pytest.mark.parametrize("event", ["ill", "zebra"], ids=["sorts first", "sorts last"])
def test_the_scorer_finds_events_in_searches_where_accuracy_does_not(event):
    y, plain = np.where(IS_ILL, event, "well"), LogisticRegression()
    grid = {"class_weight": [None, "balanced"]}
    assert GridSearchCV(plain, grid, cv=3).fit(X, y).best_params_["class_weight"] is None
    search = GridSearchCV(plain, grid, scoring=imb.g_mean_scorer, cv=3).fit(X, y)
    assert search.best_params_["class_weight"] == "balanced"
    assert search.score(X, y) == pytest.approx(geometric_mean_score(y, search.predict(X)))
    tuned = TunedThresholdClassifierCV(plain, scoring=imb.g_mean_scorer, cv=3, thresholds=20)
    assert imb.g_mean_scorer(tuned.fit(X, y), X, y) > 0.7
