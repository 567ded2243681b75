"""Nothing that a fold is tested on reaches the model that is tested."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core.compare.comparison import compare
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import load_sample
from imbforest_core.metrics.thresholds import counts_at
from imbforest_core.models.methods import DEFAULT_METHODS, METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.held_out import held_out_scores
from imbforest_core.validation.splits import FoldPlan, Splits

QUICK = ModelSettings(trees=15)


def patients(rows, seed=0):
    rng = np.random.default_rng(seed)
    died = rng.permutation(np.arange(rows) < rows // 6)
    frame = pd.DataFrame({"a": rng.normal(died), "b": rng.normal(size=rows)})
    frame["ward"] = rng.choice(["x", "y", "z"], rows)
    return frame.mask(rng.random(frame.shape) < 0.05).assign(died=died)


def as_dataset(frame, event=True):
    return dataset_from_frame(frame, "died", event, name="patients")


def fingerprint(key, probe, fold):
    model = METHODS[key].build(fold.settings).fit(fold.X_train, fold.train.y)
    nodes = model.forest_.nodes.tolist() if hasattr(model, "forest_") else None
    return model.threshold_, model.event_scores(probe).tolist(), repr(nodes)


@pytest.fixture(scope="module")
def tampering():
    """One split of three tables: as it is, with its test rows changed, and with others changed."""
    frame = patients(180)
    train, test = Splits(as_dataset(frame), QUICK, FoldPlan(folds=3)).splits[0][0]

    def changed(rows):
        other = frame.copy()
        other.loc[rows, ["a", "b"]] = other.loc[rows, ["a", "b"]].fillna(0) * -50 + 7
        other.loc[rows, "ward"] = "a new ward"
        other.loc[rows, "died"] = ~other.loc[rows, "died"]
        return other

    tables = frame, changed(test), changed(train[:10])
    validations = [Splits(as_dataset(table), QUICK, FoldPlan()) for table in tables]
    for validation in validations:
        validation.splits = [[(train, test)]]
    return validations, as_dataset(patients(100, seed=1)).X


@pytest.mark.parametrize("key", METHODS)
def test_changing_a_test_fold_leaves_its_model_identical(tampering, key):
    validations, probe = tampering
    original, test_changed, training_changed = (
        validation.run(partial(fingerprint, key, probe), key) for validation in validations
    )
    assert test_changed == original
    assert training_changed != original


@pytest.mark.parametrize("key", ["ete", "ete-ss", "smote", "over", "under"])
def test_only_original_rows_are_scored(key):
    comparison = compare(as_dataset(patients(120)), [key], QUICK, FoldPlan(folds=2, repeats=2))
    tp, fn, fp, tn = (comparison.estimate(key, name).value for name in ("tp", "fn", "fp", "tn"))
    assert (tp + fn, fp + tn) == (20, 100)


def mean_auc_of_shuffles(copies, grouped):
    aucs = []
    for seed in range(5):
        frame = patients(600, seed)
        frame["died"] = np.random.default_rng(100 + seed).permutation(frame["died"])
        patient = np.tile(np.arange(600), copies)
        dataset = as_dataset(frame.iloc[patient].reset_index(drop=True))
        if grouped:
            dataset = replace(
                dataset, group_column="patient", per_row=replace(dataset.per_row, groups=patient)
            )
        else:
            dataset = replace(dataset, per_row=replace(dataset.per_row, groups=None))
        keys = ("rfq", "brf", "ete")
        comparison = compare(dataset, keys, replace(QUICK, seed=seed), FoldPlan(folds=3))
        aucs.append([comparison.estimate(key, "auc").value for key in keys])
    return np.mean(aucs, axis=0)


@pytest.mark.parametrize(("copies", "grouped"), [(1, False), (3, True)])
def test_shuffled_labels_leave_nothing_to_find(copies, grouped):
    assert mean_auc_of_shuffles(copies, grouped) == pytest.approx(0.5, abs=0.05)


def test_repeated_patients_do_leak_without_their_group_column():
    assert mean_auc_of_shuffles(copies=3, grouped=False).min() > 0.7


def test_recoding_the_event_changes_nothing():
    frame, keys, tables = patients(150), (*DEFAULT_METHODS, "ete-ss", "smote"), []
    for event, other in (("died", "survived"), ("yes", "no"), (2, 1), (0, 1)):
        dataset = as_dataset(frame.assign(died=np.where(frame["died"], event, other)), None)
        tables.append(compare(dataset, keys, QUICK, FoldPlan(folds=2)).measure_table())
    assert all(table.equals(tables[0]) for table in tables[1:])


def test_churn_from_training_to_test_file_matches_the_paper():
    both = compare(load_sample("churn"), ["rfq", "brf"], ModelSettings(), FoldPlan(2), fair=False)
    comparison = both.on_test
    assert 100 * comparison.estimate("rfq").value == pytest.approx(88.1, abs=2)
    assert 100 * comparison.estimate("brf").value == pytest.approx(89.4, abs=2)
    assert comparison.performance("rfq").threshold == 483 / 3333
    assert comparison.count_table().set_index("Method").sum(axis=1).tolist() == [1667, 1667]


@pytest.mark.parametrize("key", ["rfq", "brf", "ete", "rfq-vsel"])
def test_with_groups_a_comparison_and_the_threshold_pages_grow_the_same_forests(key):
    dataset = replace(
        as_dataset(patients(300)),
        group_column="patient",
        per_row=replace(as_dataset(patients(300)).per_row, groups=np.arange(300) // 3),
    )
    held_out = held_out_scores(dataset, QUICK, key)
    compared = compare(dataset, [key], QUICK, FoldPlan(), fair=False)
    counts = counts_at(held_out.y, held_out.scores, METHODS[key].threshold or dataset.prevalence)
    assert [compared.estimate(key, name).value for name in ("tp", "fp")] == [counts.tp, counts.fp]
    # Moving each fold's scores to one prevalence, so that one q serves all, reorders a few rows.
    slack = 0.01 if METHODS[key].threshold is None else 1e-9
    auc = roc_auc_score(held_out.y, held_out.scores)
    assert compared.estimate(key, "auc").value == pytest.approx(auc, abs=slack)
