from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, RFQClassifier
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.examples.samples import load_sample
from imbforest_core.models.settings import ModelSettings
from imbforest_core.threshold.q_scale import landmarks
from imbforest_core.validation.held_out import held_out_scores, needs_subsampling

SMALL = ModelSettings(trees=60)


def repeated_patients(seed, patients=300, events=75):
    """Four near-identical visits each, with outcomes that the columns cannot predict."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), 4)
    values = random.normal(size=(patients, 4))[groups] + random.normal(0, 0.01, (len(groups), 4))
    frame = pd.DataFrame(values, columns=list("abcd"))
    frame["outcome"] = np.where(random.permutation(patients)[groups] < events, "ill", "well")
    dataset = dataset_from_frame(frame, "outcome", "ill", name="visits")
    return replace(dataset, group_column="patient", per_row=replace(dataset.per_row, groups=groups))


def mean_auc(datasets):
    results = [held_out_scores(dataset, SMALL) for dataset in datasets]
    return np.mean([roc_auc_score(result.y, result.scores) for result in results])


def test_the_default_sample_is_served_by_the_prevalence_and_not_by_a_half():
    held_out = held_out_scores(load_sample("flchain"), ModelSettings())
    marks = landmarks(held_out)
    assert held_out.source.startswith("out-of-bag")
    assert marks.prevalence.q == 267 / 7816
    assert marks.prevalence.counts.g_mean == pytest.approx(0.71, abs=0.025)
    assert marks.usual.counts.g_mean == pytest.approx(0.2, abs=0.05)


def test_a_group_column_stops_repeated_patients_from_leaking():
    grouped = [repeated_patients(seed) for seed in range(5)]
    assert 0.45 < mean_auc(grouped) < 0.55
    assert (
        mean_auc(
            [replace(dataset, per_row=replace(dataset.per_row, groups=None)) for dataset in grouped]
        )
        > 0.9
    )


@pytest.mark.parametrize("method", ["rfq", "brf", "ete"])
def test_a_patient_s_score_does_not_depend_on_their_other_visits(method):
    dataset = repeated_patients(0, patients=40, events=10)
    changed = dataset.X.copy()
    changed.iloc[1:4] += 1
    before, after = (
        held_out_scores(replace(dataset, X=X), SMALL, method) for X in (dataset.X, changed)
    )
    assert before.scores[0] == after.scores[0]
    assert not np.array_equal(before.scores, after.scores)
    assert "keeping each “patient” in one fold" in before.source


def test_few_groups_with_events_get_fewer_folds_and_one_gets_an_error():
    assert held_out_scores(repeated_patients(0, 30, 3), SMALL).source.startswith("3-fold")
    with pytest.raises(ImbForestError, match="Too few groups with events"):
        held_out_scores(repeated_patients(0, 30, 1), SMALL)


def test_a_test_file_has_no_part_in_the_held_out_scores():
    dataset = load_sample("churn")
    held_out = held_out_scores(dataset, SMALL)
    forest = RFQClassifier(60, random_state=0).fit(dataset.X, dataset.y)
    np.testing.assert_array_equal(held_out.scores, forest.oob_scores_)
    assert held_out.prevalence == dataset.prevalence != dataset.test.prevalence


def test_rows_that_every_tree_drew_are_left_out():
    dataset = load_sample("yeast")
    held_out = held_out_scores(dataset, ModelSettings(trees=3))
    assert len(held_out.rows) / dataset.rows == pytest.approx(1 - 0.632**3, abs=0.04)
    assert np.isfinite(held_out.scores).all()
    np.testing.assert_array_equal(held_out.y, dataset.y[held_out.rows])


@pytest.mark.parametrize(
    ("rows", "events", "expected"),
    [(285_000, 490, True), (7816, 267, False), (285_000, 90_000, False)],
)
def test_only_big_tables_with_a_rare_event_are_subsampled(rows, events, expected):
    assert (
        needs_subsampling(replace(load_sample("yeast"), per_row=Rows(y=np.arange(rows) < events)))
        is expected
    )
