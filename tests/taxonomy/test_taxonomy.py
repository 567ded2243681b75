import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from imbforest_core import ImbForestError, minority_taxonomy
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.rows import Rows
from imbforest_core.examples.samples import load_sample
from imbforest_core.taxonomy import event_map, event_types, neighbors
from imbforest_core.validation.held_out import HeldOutScores


def exact_distances(frame, row):
    """Squared distances in fractions, so that a tie is a tie."""
    total = [Fraction(0)] * len(frame)
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            values = [Fraction(value) for value in column.fillna(column.median())]
            mean = sum(values) / len(values)
            variance = sum((value - mean) ** 2 for value in values) / len(values)
            parts = [(value - values[row]) ** 2 / (variance or 1) for value in values]
        else:
            one_hot = pd.get_dummies(column, dummy_na=True, dtype=int).to_numpy()
            parts = ((one_hot - one_hot[row]) ** 2).sum(axis=1).tolist()
        total = [a + b for a, b in zip(total, parts, strict=True)]
    return total


def brute_force(frame, y, k, groups):
    for row in np.flatnonzero(y):
        distances = exact_distances(frame, row)
        rivals = [(distances[i], not y[i]) for i in range(len(y)) if groups[i] != groups[row]]
        last = sorted(rivals)[k - 1][0]
        nearer = [other for distance, other in rivals if distance < last]
        tied = [other for distance, other in rivals if distance == last]
        shared = Fraction((k - len(nearer)) * sum(tied), len(tied))
        yield sum(nearer) + math.floor(shared + Fraction(1, 2))


def table_with_ties(seed, rows=70):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "dose": random.choice([1000.0, 1001, 1002, 1003, np.nan], rows),
            "smoker": random.integers(0, 2, rows),
            "constant": 0.1,
            "site": random.choice(np.array(["a", "b", "c", None]), rows),
        }
    )
    return frame, np.arange(rows) < 20


def encoded(X):
    numbers = X.select_dtypes("number")
    numbers = numbers.fillna(numbers.median())
    one_hot = pd.get_dummies(X.select_dtypes("category"), dummy_na=True, dtype=float)
    return ((numbers - numbers.mean()) / numbers.std(ddof=0)).join(one_hot).to_numpy()


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("seed", "k"), [(0, 5), (1, 5), (2, 5), (3, 1), (4, 8)])
def test_it_agrees_with_brute_force_ties_included(seed, k, grouped, monkeypatch):
    monkeypatch.setattr(neighbors, "_BLOCK_CELLS", 500)
    frame, y = table_with_ties(seed)
    groups = np.arange(len(y)) // (3 if grouped else 1)
    found = minority_taxonomy(frame, y, k, groups=groups if grouped else None)
    assert found.majority_neighbors.tolist() == list(brute_force(frame, y, k, groups))


def test_distances_agree_with_scikit_learn_on_a_real_table():
    dataset = load_sample("hypothyroid")
    taxonomy, space = event_types.type_dataset(dataset), encoded(dataset.X)
    search = NearestNeighbors(algorithm="ball_tree").fit(space)
    expected = search.kneighbors(space[dataset.y], 6)[0][:, 1:]
    np.testing.assert_allclose(taxonomy.distances, expected, atol=1e-9)
    assert (taxonomy.neighbors != taxonomy.rows[:, None]).all()


def test_the_order_of_the_rows_and_the_name_of_the_event_change_nothing():
    frame, y = table_with_ties(5, rows=200)
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = minority_taxonomy(frame.iloc[order], np.where(y, 0, 1)[order])
    pd.testing.assert_frame_equal(shuffled.sort_index(), minority_taxonomy(frame, y))


@pytest.mark.parametrize(
    ("events", "kind"),
    list(enumerate(["rare", "rare", "borderline", "borderline", "safe", "safe"], start=1)),
)
def test_the_types_are_cut_as_in_the_paper(events, kind):
    X = np.append(np.zeros(events), np.ones(10))[:, None]
    found = minority_taxonomy(X, X[:, 0] == 0)
    assert found.majority_neighbors.tolist() == [6 - events] * events
    assert set(found["type"]) == {kind}


def test_a_category_with_a_level_for_every_pair_of_rows():
    rows = 60_000
    frame = pd.DataFrame({"family": (np.arange(rows) // 2).astype(str)})
    found = minority_taxonomy(frame, np.arange(rows) < 10)
    assert found.majority_neighbors.tolist() == [4] * 10


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_column_s_unit_does_not_matter(scale):
    frame, y = table_with_ties(6)
    rescaled = minority_taxonomy(frame.assign(dose=frame.dose * scale), y)
    pd.testing.assert_frame_equal(rescaled, minority_taxonomy(frame, y))


def test_one_wild_value_does_not_make_all_the_others_tie():
    X = np.append(np.arange(40.0), 1e9)[:, None]
    assert minority_taxonomy(X, X[:, 0] < 10).majority_neighbors.tolist()[:7] == [0] * 7


@pytest.mark.parametrize(
    ("X", "y", "options", "words"),
    [
        (np.eye(5), [1, 0, 0, 0, 0], {}, "needs 5 neighbours but has 4"),
        (np.eye(6), [1, 0, 0, 0, 0, 0], {"groups": [1, 1, 2, 3, 4, 5]}, "outside its group"),
        (np.eye(6), [1, 0, 0], {}, "6 rows but 3 labels"),
        (np.eye(6), [1, 0, 0, 0, 0, 0], {"k": 0}, "1 or more"),
        (pd.DataFrame(index=range(6)), [1, 0, 0, 0, 0, 0], {}, "0 columns"),
        (sparse.csr_array(np.eye(6)), [1, 0, 0, 0, 0, 0], {}, "dense"),
        (pd.DataFrame({"seen": pd.date_range("2020", periods=6)}), [1] + [0] * 5, {}, "'seen'"),
    ],
)
def test_bad_input_is_explained(X, y, options, words):
    with pytest.raises(ImbForestError, match=words):
        minority_taxonomy(X, y, **options)


def test_each_smaller_class_is_typed_against_the_rest():
    dataset = replace(load_sample("newthyroid"), all_classes=True)
    typed = event_types.typed_table(dataset, event_types.type_dataset(dataset), None, 0.5)
    smaller = dataset.labels.value_counts().index[1:]
    assert set(typed["class"]) == set(smaller)
    for name in smaller:
        alone = minority_taxonomy(dataset.X, dataset.labels, pos_label=name)
        assert typed["type"][typed["class"] == name].tolist() == alone["type"].tolist()


def test_an_event_with_no_score_is_neither_found_nor_missed():
    frame = pd.DataFrame({"score": [0.0] * 6 + [9.0] * 9, "y": ["ill"] * 6 + ["well"] * 9})
    dataset, rows = dataset_from_frame(frame, "y", name="t"), np.arange(1, 15)
    held_out = HeldOutScores(Rows(dataset.y[rows]), rows / 10, "a test", 0.4, dataset, rows)
    typed = event_types.typed_table(dataset, event_types.type_dataset(dataset), held_out, 0.3)
    shares = event_types.type_shares(typed)[["rows", "scored", "found", "share"]]
    assert shares.to_numpy().tolist() == [[6, 5, 3, 1], [0, 0, 0, 0], [0, 0, 0, 0]]
    assert event_types.with_predictors(typed, dataset)["score (data)"].tolist() == [0] * 6


def test_the_map_agrees_with_a_plain_pca():
    X = load_sample("hypothyroid").X
    ours = np.column_stack([axis.values for axis in event_map.principal_axes(X)])
    np.testing.assert_allclose(np.abs(ours), np.abs(PCA(2).fit_transform(encoded(X))), atol=1e-5)


@pytest.mark.parametrize("values", [[1.0, 2, 4, 8], [1.0, 1, 1, 1], pd.Categorical(list("abab"))])
def test_the_map_of_a_single_column_is_a_line(values):
    across, up = event_map.principal_axes(pd.DataFrame({"only": values}))
    assert len(set(across.values)) == len(set(values))
    assert not up.values.any()


def test_numbers_are_numbers_in_whatever_type_they_come():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"crp": rng.normal(size=200), "ward": rng.choice(["x", "y"], 200)})
    y, X["crp"] = X["crp"] > 1, X["crp"].mask(X.index % 20 == 0)
    nullable = X.convert_dtypes()
    decimals = X.assign(crp=X["crp"].map(Decimal, na_action="ignore"))
    for same in (nullable, nullable.to_numpy(), X.to_numpy().tolist(), decimals):
        pd.testing.assert_frame_equal(minority_taxonomy(same, y), minority_taxonomy(X, y))
