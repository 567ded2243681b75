"""Refits on resamples: what they say of a patient, and how a file holds them."""

import io
import json
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from imbforest_core import ImbForestError, Model, load_model, progress
from imbforest_core.cli import main
from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.data.choices import FollowUp
from imbforest_core.deploy.archive import model_bytes, read_model
from imbforest_core.deploy.refits import INTERVAL_COLUMNS, interval_of, luck_sentence
from imbforest_core.figures.static import picture_bytes
from imbforest_core.models.settings import ModelSettings
from imbforest_core.report.study_report import study_document
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.threshold.instability import Instability
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.splits import FoldPlan
from tests.deploy.wards import DATASET, NEW, TRAINING, table
from tests.study.registry import dataset_of, registry

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SINGLE = TRAINING.drop(columns="patient")


def study_of(dataset, method, **choices):
    usual = {"settings": ModelSettings(trees=400), "validation": FoldPlan(3), "refits": "yes"}
    return Study(dataset, Analysis.of(dataset, method=method, **usual | choices))


@cache
def study(method):
    return study_of(build_dataset(table(SINGLE), Choices("ill")), method)


def test_the_interval_holds_a_second_draw_95_times_in_100():
    rng = np.random.default_rng(0)
    own, fresh = rng.normal(-2, 0.4, (2, 40_000))
    low, high = interval_of(expit(own), expit(rng.normal(own, 0.4, (20, 40_000))))
    assert np.mean((low < expit(fresh)) & (expit(fresh) < high)) == pytest.approx(0.95, abs=0.005)


def test_the_other_decision_is_counted_among_refits_that_did_not_draw_the_patient():
    risks = np.array([[0.1, 0.1, 0.3], [0.3, 0.1, np.nan], [0.3, np.nan, np.nan]])
    found = Instability.of(np.array([0.2, 0.1, 0.3]), risks, risks > 0.2, np.array([1.0, 3, 9]))
    assert found.other_decision == pytest.approx((2 / 3) / 4)
    assert found.sentence.startswith("About 17 in 100 patients, if not more, would get the other")


def test_a_forests_refits_on_noise_vary_two_thirds_as_much_as_fresh_forests():
    def noise(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
        return build_dataset(table(frame.assign(ill=rng.random(300) < 0.3)), Choices("ill"))

    own, *fresh = (study_of(noise(n), "rfq", settings=ModelSettings(1000)) for n in range(13))
    X = noise(13).X
    said = np.var([each.scorer.event_scores(X) for each in own.resampled], axis=0, ddof=1)
    true = np.var([each.fitted.scores(X) for each in fresh], axis=0, ddof=1)
    # At its worst a forest copies the nearest patient, whom two halves share one time in three.
    assert said.mean() / true.mean() == pytest.approx(2 / 3, abs=0.12)


def test_logistic_refits_spread_as_the_likelihood_says():
    fitted, X = study("logistic").fitted.estimator, NEW[["age", "lactate", "unit"]]
    matrix = fitted.design_.matrix(fitted.columns_.encode(X))
    errors = np.sqrt(np.einsum("ij,jk,ik->i", matrix, fitted.covariance_, matrix))
    drawn = logit([each.scorer.event_scores(X) for each in study("logistic").refits])
    assert np.mean(drawn.std(axis=0, ddof=1) / errors) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("method", ["rfq", "blend", "logistic"])
def test_a_file_gives_the_same_intervals_at_three_times_the_size_at_most(method, tmp_path):
    saved, new = study(method).saved_model, NEW.assign(age=NEW.age.mask(NEW.index % 9 == 0))
    Model(saved).save(path := tmp_path / "m.imbforest")
    found = load_model(path)(new, interval=True)
    pd.testing.assert_frame_equal(found, Model(saved)(new, interval=True))
    assert ((found.risk_low < found.risk) & (found.risk < found.risk_high)).all()
    by_flag = found.groupby("flagged").share_flagged.mean()
    assert by_flag[0] < 0.3 and by_flag[1] > 0.6
    assert path.stat().st_size <= 3 * len(model_bytes(replace(saved, refits=tuple)))


@pytest.mark.parametrize("grouped", [False, True])
def test_no_refit_is_calibrated_on_copies_that_it_learnt_from(grouped):
    ill = np.random.default_rng(0).permutation(TRAINING.ill)
    noise = (TRAINING if grouped else SINGLE).assign(ill=ill)
    noise = pd.concat([noise, noise]) if grouped else noise
    dataset = build_dataset(table(noise), Choices("ill", group="patient" if grouped else None))
    aucs = [each.calibrated.held_out.ranked.auc for each in study_of(dataset, "rfq").resampled]
    assert len(aucs) == 20 and np.mean(aucs) < 0.58


def test_each_refit_follows_the_rule_and_the_prevalence_without_being_fitted_again():
    other = study("logistic").but(rule=Rule("risk", 0.05), prevalence=0.02)
    assert other.resampled is study("logistic").resampled
    assert [x.recalibration.risk(x.q) for x in other.refits] == pytest.approx([0.05] * 20)
    assert {x.recalibration.prevalence for x in other.refits} == {0.02}
    assert len({x.q for x in other.refits}) == 20


def test_copies_of_a_followed_patient_bring_their_lost_companions():
    followed = {"outcome": "status", "events": ("dead",), "follow_up": FollowUp("days", 1500)}
    rows = dataset_of(registry(), **followed).per_row
    twice = rows.apart(np.arange(len(rows)).repeat(2))
    assert len(twice.follow_up.lost_times) == 2 * len(rows.follow_up.lost_times) > 0
    assert twice.prevalence == pytest.approx(rows.prevalence, abs=0.002)


def test_the_command_adds_the_columns_and_leaves_an_empty_row_empty(tmp_path, capsys):
    Model(study("logistic").saved_model).save(model := tmp_path / "m.imbforest")
    new = NEW.drop(columns="ill").head(9)
    new.loc[3, ["age", "lactate", "unit"]] = None
    new.to_csv(file := tmp_path / "new.csv", index=False)
    out = tmp_path / "o.csv"
    assert not main(["score", str(model), str(file), "-o", str(out), "--interval"])
    found = pd.read_csv(out)[INTERVAL_COLUMNS]
    np.testing.assert_allclose(found, load_model(model)(new, interval=True)[INTERVAL_COLUMNS])
    assert found.isna().sum(axis=1).tolist() == [0, 0, 0, 3, 0, 0, 0, 0, 0]
    assert "not for the truth" in capsys.readouterr().err


def test_a_patient_near_the_line_is_told_so():
    def said(share, flagged):
        return luck_sentence(pd.Series([0.06, 0.25, share], INTERVAL_COLUMNS), 20, flagged)

    assert "near the line: 13 of 20" in said(0.65, True) and "near the line" in said(0.95, False)
    assert "near" not in said(0.95, True) + said(0.1, False) and "flag" not in said(0.5, None)


def test_a_model_without_refits_says_how_to_get_them():
    few_trees = study_of(DATASET, "rfq", settings=ModelSettings(trees=20))
    for each in (few_trees, study("logistic").but(refits=False)):
        with pytest.raises(ImbForestError, match="no refits"):
            Model(each.saved_model)(NEW, interval=True)
    with pytest.raises(ImbForestError, match="recalibrated"):
        Model(study("logistic").saved_model).recalibrate(NEW)(NEW, interval=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda refits: refits.pop(),
        lambda refits: refits[0]["sizes"].reverse(),
        lambda refits: refits[0]["scorer"]["description"]["levels"].reverse(),
    ],
)
def test_damaged_refits_are_refused(damage):
    file, whole = io.BytesIO(), model_bytes(study("logistic").saved_model)
    with zipfile.ZipFile(io.BytesIO(whole)) as old, zipfile.ZipFile(file, "w") as new:
        document = json.loads(old.read("model.json"))
        damage(document["refits"])
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    with pytest.raises(ImbForestError, match="damaged"):
        read_model(file.getvalue())


def test_refitting_can_be_cancelled():
    def cancel(done, _):
        if done > 0.1:
            raise progress.Cancelled

    fresh = study_of(DATASET, "logistic")
    assert fresh.held_out
    with progress.watch(cancel), pytest.raises(progress.Cancelled):
        assert fresh.resampled


def test_the_report_has_the_sentence_and_the_plot():
    blocks = study_document(study("logistic")).blocks
    assert any(study("logistic").instability.sentence in getattr(x, "text", "") for x in blocks)
    (figure,) = (x for x in blocks if "the refits gave" in getattr(x, "caption", ""))
    assert picture_bytes(figure.chart, "svg")
