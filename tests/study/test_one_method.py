"""The same table, method, settings and seed give the same figures wherever they are asked for."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.cli import main
from imbforest_core.compare.comparison import compare
from imbforest_core.deploy.archive import read_model_path
from imbforest_core.formatting import as_set
from imbforest_core.models import fitting
from imbforest_core.models.methods import METHODS, SAVABLE_METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.validation.splits import FoldPlan
from tests.pages.widgets import linked, said, sent, unfold
from tests.study.registry import NOT_PREDICTORS, dataset_of, registry

FRAME, SETTINGS = registry(400), ModelSettings(40)


def fit(folder, *options):
    FRAME.to_csv(folder / "registry.csv", index=False)
    ignored = [f"--ignore={name}" for name in NOT_PREDICTORS if name not in options]
    words = [str(folder / "registry.csv"), "--outcome", "died", "--trees", "40", *ignored, *options]
    words += ["--overrule=patients"]  # So that a forest has its out-of-bag scores.
    assert main(["fit", *words, "-o", str(folder / "model")]) == 0
    return read_model_path(folder / "model")


@pytest.mark.parametrize("group", [None, "patient"])
@pytest.mark.parametrize("method", ["rfq", "brf", "ete", "logistic"])
def test_threshold_what_if_the_report_and_fit_agree(open_app, tmp_path, method, group):
    dataset = dataset_of(FRAME, group=group)
    saved = fit(tmp_path, "--method", method, *(["--group", group] if group else [])).threshold
    if method == "logistic":
        assert saved.rule.kind == "prevalence"
    else:
        assert saved.q == (dataset.prevalence if method == "rfq" else 0.5)
    counts = saved.counts

    app = open_app("threshold", dataset=dataset, trees=40)
    board = sent(linked(app, "method").set_value(method).run(), "threshold_board")
    stop = pd.DataFrame(board["stops"]).set_index("q").loc[board["q"]]
    assert (board["q"], stop.tp, stop.fp) == (saved.q, counts.tp, counts.fp)
    assert ("fold cross-validation" in said(app.caption)) == (
        bool(group) or method in "ete logistic"
    )

    app.switch_page("../pages/what_if.py").run()
    unfold(app, "How accurate")
    cells = app.table[0].value.iloc[:, 1].str.replace("\\", "")
    assert sent(app, "what_if_board")["q"] == saved.q and not app.exception
    assert cells[0].endswith(f" {counts.tp} of {dataset.events}")
    assert cells[1].endswith(f" {counts.tn} of {dataset.rows - dataset.events}")

    reported = Study(dataset, app.session_state["visit"].analysis).scenarios[0]
    assert (reported.q, reported.tally.counts) == (saved.q, counts)


@pytest.mark.parametrize("method", ["rfq", "brf", "rf"])
def test_on_a_grouped_table_threshold_counts_what_compare_counts(method):
    uneven = FRAME.assign(patient=[f"P{int(row**0.8)}" for row in range(len(FRAME))])
    dataset = dataset_of(uneven, group="patient")
    counts = Study(
        dataset, Analysis.of(dataset, method=method, settings=SETTINGS)
    ).scenario.tally.counts
    published = compare(dataset, [method], SETTINGS, FoldPlan()).results[method].own.measures
    assert (published["tp"][0], published["fp"][0]) == (counts.tp, counts.fp)


def test_a_forest_with_out_of_bag_scores_is_grown_once(monkeypatch):
    fits, made = [], fitting.FittedMethod
    monkeypatch.setattr(
        fitting, "FittedMethod", lambda *parts: fits.append(parts[0]) or made(*parts)
    )
    dataset = dataset_of(FRAME)
    assert Study(dataset, Analysis.of(dataset, settings=SETTINGS)).saved_model.method == "rfq"
    assert fits == ["rfq"]


@pytest.mark.parametrize("method", SAVABLE_METHODS)
def test_every_savable_method_is_saved_with_the_settings_that_it_heeds(tmp_path, method):
    options = "--mtry sqrt --min-leaf 3 --criterion hellinger --majority-ratio 4 --seed 5 --folds 2"
    model = fit(tmp_path, "--method", method, *options.split())
    settings, dataset = ModelSettings(40, "sqrt", 3, "hellinger", 4.0, 5), dataset_of(FRAME)
    assert model.settings == METHODS[method].heeded(settings)
    alone = METHODS[method].build(settings).fit(dataset.X, dataset.y)
    np.testing.assert_allclose(
        model.apply(dataset.X).score, alone.event_scores(dataset.X), atol=1e-12
    )


def test_a_method_that_cannot_be_saved_is_used_everywhere_else(open_app, tmp_path, capsys):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    words = ["fit", str(tmp_path / "t.csv"), "--outcome", "died", "--method", "knn"]
    assert main([*words, "-o", str(tmp_path / "m")]) == 2
    assert "k-NN cannot be saved" in capsys.readouterr().err
    assert main([*words, "--report", str(tmp_path / "r.html")]) == 0

    app = unfold(open_app("what_if", dataset=dataset_of(FRAME), trees=40), "keep it")
    linked(app, "method").set_value("knn").run()
    assert "These can be: RFQ, BRF" in said(app.info) and "fold cross-validation" in said(
        app.caption
    )
    assert "Save the model" not in [button.label for button in app.download_button]
    app.switch_page("../pages/predict.py").run()
    assert "k-NN cannot be saved" in said(app.info) and not app.exception
    app.switch_page("../pages/taxonomy.py").run()
    q = as_set(app.session_state["visit"].q)
    assert f"What k-NN finds at q = {q}" in said(app.markdown)


@pytest.mark.parametrize(
    ("options", "kind", "value"),
    [
        ("--risk 10%", "risk", 0.1),
        ("--risk-at-prevalence", "prevalence", 0),
        ("--cost 9", "cost", 9),
        ("--min-sensitivity 0.7", "sensitivity", 0.7),
        ("--min-specificity 0.9", "specificity", 0.9),
        ("--min-ppv 0.1", "ppv", 0.1),
        ("--min-npv 98,5%", "npv", 0.985),
        ("--capacity 0.2", "capacity", 0.2),
    ],
)
def test_fit_takes_every_rule_and_the_clinics_prevalence(tmp_path, options, kind, value):
    model = fit(
        tmp_path,
        *options.split(),
        "--prevalence",
        "3%",
        "--note",
        "Agreed.",
        "--confidence",
        "none",
    )
    threshold = model.threshold
    assert (threshold.rule.kind, threshold.rule.value, threshold.note) == (kind, value, "Agreed.")
    assert model.recalibration.prevalence == 0.03
    if risk := {"risk": 0.1, "cost": 0.1, "prevalence": 0.03}.get(kind):
        assert model.threshold_risk == pytest.approx(risk, rel=1e-9)
