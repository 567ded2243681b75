import numpy as np
import pytest

from imbforest_core.data.folds import make_folds
from imbforest_core.errors import DataError, SettingError


def as_lists(repeats):
    return [[test.tolist() for _, test in splits] for splits in repeats]


@pytest.mark.parametrize("seed", range(10))
def test_a_repeat_tests_every_row_once_and_shares_out_the_events(seed):
    rng = np.random.default_rng(seed)
    y, folds = rng.permutation(np.arange(200) < rng.integers(7, 60)), int(rng.integers(2, 8))
    repeats = make_folds(y, None, folds, 2, seed)
    assert as_lists(repeats)[0] != as_lists(repeats)[1]
    for splits in repeats:
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(200))
        assert all(sorted([*train, *test]) == list(range(200)) for train, test in splits)
        assert np.ptp([y[test].sum() for _, test in splits]) <= 1


@pytest.mark.parametrize("seed", range(10))
def test_a_group_is_never_split_and_every_fit_sees_both_classes(seed):
    rng = np.random.default_rng(seed)
    groups, y = rng.integers(30, size=300), rng.random(300) < rng.choice([0.04, 0.3])
    for train, test in make_folds(y, groups, 5, 1, seed)[0]:
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == {True, False}
        assert len(test)


@pytest.mark.parametrize("grouped", [False, True])
def test_folds_do_not_depend_on_what_labels_or_groups_are_called(grouped):
    rng = np.random.default_rng(0)
    y, groups = rng.random(120) < 0.2, rng.integers(60, size=120)
    expected = as_lists(make_folds(y, groups if grouped else None))
    renamed = np.array([f"p{99 - group}" for group in groups]) if grouped else None
    for labels in (~y, np.where(y, "died", "survived"), np.where(y, 2, 1)):
        assert as_lists(make_folds(labels, renamed)) == expected


@pytest.mark.parametrize(
    ("y", "groups", "words"),
    [
        (np.arange(50) < 3, None, "need at least 5 events, and the table has 3. Use 3 folds"),
        (np.arange(50) < 1, None, "has 1. Add more events"),
        (np.arange(50) < 10, np.arange(50) // 5, "5 groups with events, and the table has 2"),
        (["a"] * 20 + ["b"] * 20 + ["c"] * 2, None, "rows of class “c”"),
        (np.zeros(50, bool), None, "same outcome"),
    ],
)
def test_too_few_events_names_both_counts_and_a_remedy(y, groups, words):
    with pytest.raises(DataError, match=words):
        make_folds(y, groups)


@pytest.mark.parametrize("setting", [{"folds": 1}, {"repeats": 0}, {"seed": -1}, {"seed": 2**32}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(SettingError):
        make_folds(np.arange(50) < 10, **setting)
