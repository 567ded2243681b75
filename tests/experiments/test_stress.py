from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imbforest_core import BRFClassifier, RFQClassifier, minority_taxonomy, progress
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.errors import DataError, LimitError, SettingError
from imbforest_core.examples.samples import load_sample
from imbforest_core.experiments import stress
from imbforest_core.experiments.stress import StressPlan, add_noise, stress_test, thin
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.splits import Fold

SETTINGS = ModelSettings(trees=40, max_features="sqrt")


def table(rows=300, events=60, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) < events
    frame = pd.DataFrame(
        {"noise1": random.normal(2.0 * y), "kind": random.choice(["a", "b"], rows)}
    )
    return dataset_from_frame(frame.assign(y=np.where(y, "yes", "no")), "y", "yes", name="made")


def fold_of(dataset, groups=None, seed=0):
    return Fold(ModelSettings(seed=seed), dataset.X, Rows(dataset.y, groups), dataset.X)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_is_nested_and_touches_only_training_events(seed):
    dataset = table()
    folds = [thin(fold_of(dataset, seed=seed), events) for events in (None, 99, 40, 20, 10)]
    kept = [set(fold.X_train.index[fold.train.y]) for fold in folds]
    assert [len(events) for events in kept] == [60, 60, 40, 20, 10]
    assert kept[4] < kept[3] < kept[2] < kept[1]
    assert kept[4] != set(range(10))
    for fold in folds:
        assert (~fold.train.y).sum() == 240 and fold.X_test is dataset.X
        assert (dataset.y[fold.X_train.index] == fold.train.y).all()


def test_events_go_a_group_at_a_time():
    groups = np.arange(300) // 4
    fold = thin(fold_of(table(), groups), 22)
    assert (fold.train.groups == groups[fold.X_train.index]).all()
    assert sorted(pd.Series(fold.train.groups[fold.train.y]).value_counts()) == [2, 4, 4, 4, 4, 4]


def test_noise_is_nested_and_never_copied_from_the_test_file():
    test = table(100, 20, seed=1)
    dataset = replace(table(), test=replace(test, X=test.X.assign(noise1=999.0)))
    few, many = (add_noise(dataset, columns, seed=3) for columns in (5, 12))
    assert (many.X.shape, many.test.X.shape) == ((300, 14), (100, 14))
    assert few.X.equals(many.X.iloc[:, :7]) and few.test.X.equals(many.test.X.iloc[:, :7])
    assert many.test.X.iloc[:, 2:].select_dtypes("number").max(axis=None) < 10
    assert dataset.X.shape == (300, 2)


def test_the_unstressed_scenario_is_a_plain_fit_scored_on_the_test_file():
    dataset = replace(table(), test=table(200, 30, seed=1))
    first, *others = stress_test(dataset, SETTINGS, StressPlan(noise=(20,), halvings=1))
    assert [(o.events, o.noise) for o in others] == [(30, 0), (None, 20), (30, 20)]
    assert "200 rows" in first.source and "test file" in first.source
    options = {"max_features": "sqrt", "random_state": 0}
    models = {
        "rfq": RFQClassifier(40, **options),
        "brf": BRFClassifier(40, **options),
        "rf": RFQClassifier(40, q=0.5, **options),
    }
    for method, model in models.items():
        flagged = model.fit(dataset.X, dataset.y).predict(dataset.test.X)
        tpr, tnr = flagged[:30].mean(), 1 - flagged[30:].mean()
        found = {name: estimate.value for name, estimate in first.estimates[method].items()}
        assert found == pytest.approx({"g_mean": (tpr * tnr) ** 0.5, "tpr": tpr, "tnr": tnr})
    g_means = [first.estimates[method]["g_mean"].value for method in ("rfq", "brf")]
    assert first.lead.value == pytest.approx(g_means[0] - g_means[1])
    assert first.rare_share == np.mean(minority_taxonomy(dataset.X, dataset.y)["type"] == "rare")
    assert others[-1].rare_share > first.rare_share + 0.3


def test_a_patient_s_repeated_rows_do_not_leak():
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(150, 4)), columns=list("abcd"))
    groups = np.repeat(np.arange(150), 5)
    frame = patients.assign(y=np.where(np.arange(150) < 40, "yes", "no")).iloc[groups]
    leaky = dataset_from_frame(frame, "y", "yes", name="visits")
    leaky = replace(leaky, per_row=Rows(leaky.y))  # Its copies were found, and grouped.
    honest = replace(leaky, group_column="patient", per_row=replace(leaky.per_row, groups=groups))
    plan = StressPlan(noise=(2,), halvings=0)
    with_leak, without = (next(stress_test(d, SETTINGS, plan)) for d in (leaky, honest))
    assert with_leak.estimates["rfq"]["g_mean"].value > 0.9
    assert without.estimates["rfq"]["g_mean"].value < 0.62
    assert "patient" in without.source


def test_findings_and_table_quote_the_outcomes_and_a_seed_repeats_them():
    dataset, plan, done = table(), StressPlan(noise=(30,), halvings=1, repeats=2), []
    with progress.watch(lambda fraction, _: done.append(fraction)):
        outcomes = list(stress_test(dataset, SETTINGS, plan))
    assert np.diff(done).min() > -1e-9 and done[-1] > 0.95
    rows = stress.stress_table(outcomes)
    assert rows.equals(stress.stress_table(list(stress_test(dataset, SETTINGS, plan))))
    assert ((rows["g_mean_low"] <= rows["g_mean"]) & (rows["g_mean"] <= rows["g_mean_high"])).all()
    before, *_, after = rows.loc[rows["method"] == "rfq", "g_mean"]
    assert stress.stress_findings(outcomes)[0].startswith(
        "With 30 noise columns and only 20 events to learn from, the G-mean of RFQ goes "
        f"from {before:.2f} to {after:.2f}"
    )


def test_on_noise_neither_forest_is_called_better():
    def verdict(dataset):
        plan = StressPlan(noise=(5,), halvings=0)
        return stress.stress_findings(list(stress_test(dataset, SETTINGS, plan)))[1]

    made = table()
    shuffled = [made.X.sample(frac=1, random_state=seed, ignore_index=True) for seed in range(8)]
    # Noise can look like a signal by luck, though seldom.
    assert sum("tossing a coin" in verdict(replace(made, X=X)) for X in shuffled) >= 7
    assert "clearly above BRF" in verdict(made)


def test_events_are_halved_from_those_a_fold_trains_on_but_not_below_five():
    plan = StressPlan(noise=(), halvings=4, folds=3)
    assert [events for events, _ in plan.scenarios(table())] == [None, 20, 10, 5]
    assert [events for events, _ in plan.scenarios(load_sample("churn"))][:4] == [
        None,
        241,
        120,
        60,
    ]


def test_several_classes_are_stressed_as_the_event_against_the_rest():
    sample, plan = load_sample("newthyroid"), StressPlan(noise=(3,), halvings=0)
    one, every = (
        stress.stress_table(list(stress_test(replace(sample, all_classes=kept), SETTINGS, plan)))
        for kept in (False, True)
    )
    assert one.equals(every)


@pytest.mark.parametrize(
    ("events", "plan", "error", "message"),
    [
        (60, StressPlan(noise=(), halvings=0), SettingError, "nothing to stress"),
        (60, StressPlan(noise=(-1,)), SettingError, "start from 0"),
        (60, StressPlan(noise=(25_000,)), LimitError, "at most 24,998"),
        (2, StressPlan(), DataError, "Too few events"),
    ],
)
def test_what_cannot_be_run_is_explained(events, plan, error, message):
    with pytest.raises(error, match=message):
        next(stress_test(table(events=events), SETTINGS, plan))


def test_a_test_file_with_two_events_gives_no_verdict_and_with_none_an_error():
    plan, test = StressPlan(noise=(0,), halvings=1), table(events=2, seed=1)
    outcomes = list(stress_test(replace(table(), test=test), SETTINGS, plan))
    assert "may be chance" in stress.stress_findings(outcomes)[1]
    empty = replace(test, per_row=replace(test.per_row, y=np.zeros(test.rows, bool)))
    with pytest.raises(DataError, match="has no events"):
        next(stress_test(replace(table(), test=empty), SETTINGS, plan))


def test_the_rare_share_keeps_a_patient_s_rows_apart_as_the_taxonomy_does():
    once, rows = table(), np.repeat(np.arange(300), 4)
    dataset = replace(
        once,
        X=once.X.iloc[rows].reset_index(drop=True),
        per_row=replace(once.per_row, y=once.y[rows], groups=rows),
    )
    first = next(stress_test(replace(dataset, test=once), SETTINGS, StressPlan((0,), 1)))
    types = minority_taxonomy(dataset.X, dataset.y, groups=rows)["type"]
    assert first.rare_share == (types == "rare").mean() > 0
