from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from imbforest_core.progress import Cancelled, watch
from imbforest_core.trees import screening, training
from imbforest_core.trees.coding import MAX_BINS, MISSING, code_table
from imbforest_core.trees.routing import CUT, LEAF
from imbforest_core.trees.sampling import (
    bootstrap,
    by_class,
    in_proportion,
    subsample,
    tree_weights,
)
from imbforest_core.trees.splitting import SplitRule
from tests.trees import twin

NEVER = 10**9


def same_forest(first, second):
    return all(a.tobytes() == b.tobytes() for a, b in zip(first.trees, second.trees, strict=True))


def check_node(tree, place, values, levels, is_event, weights, rule, telling):
    node = tree.nodes[place]
    assert tree.cover[place] == weights.sum()
    pure = is_event.all() or not is_event.any()
    best = None if pure else twin.best_merit(values, levels, is_event, weights, rule)
    if node["kind"] == LEAF:
        assert best is None
        assert node["value"] == weights[is_event].sum() / weights.sum()
        return
    column = values[node["column"]]
    assert tree.saw_blanks[place] == (np.isnan(column).any() and telling[node["column"]])
    right = np.array([twin.goes_right(tree, node, value) for value in column])
    assert twin.merit(right, is_event, weights, rule.hellinger) == pytest.approx(best, abs=1e-7)
    if node["kind"] == CUT and np.isfinite(node["value"]):
        assert node["value"] == pytest.approx(
            (np.nanmax(column[~right]) + np.nanmin(column[right])) / 2
        )
    if not np.isnan(column).any():
        assert node["missing_right"] == (weights[right].sum() > weights[~right].sum())
    for child, side in enumerate([~right, right]):
        assert weights[side].sum() >= rule.min_leaf
        parts = values[:, side], levels, is_event[side], weights[side]
        check_node(tree, node["left"] + child, *parts, rule, telling)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("hellinger", [False, True])
@pytest.mark.parametrize("min_leaf", [1, 4])
def test_every_split_is_the_best_that_brute_force_finds(seed, hellinger, min_leaf):
    values, levels, is_event = twin.random_table(seed)
    if min_leaf > 1:
        # Ordering categories by rate is exact only when any child size is allowed.
        levels = np.zeros_like(levels)
    rule = SplitRule(len(values), min_leaf, hellinger)
    grown, seeds = twin.grow(values, levels, is_event, rule, trees=2)
    telling = [
        max(is_event[blank].sum(), blank.sum() * is_event.mean()) >= 3 for blank in np.isnan(values)
    ]
    for number, weights in enumerate(tree_weights(bootstrap(len(is_event)), seeds)):
        drawn, tree = weights > 0, grown.forest.part(number, number + 1)
        parts = values[:, drawn], levels, is_event[drawn], weights[drawn]
        check_node(tree, 0, *parts, rule, telling)


@pytest.mark.parametrize("min_leaf", [1, 5])
def test_scores_and_out_of_bag_figures_match_a_row_by_row_walk(min_leaf):
    values, levels, is_event = twin.random_table(1, rows=150)
    sampling = by_class(is_event, 20, 50)
    grown, seeds = twin.grow(values, levels, is_event, SplitRule(2, min_leaf, False), 12, sampling)
    scores, left_out = twin.tree_scores(grown.forest, values), tree_weights(sampling, seeds) == 0
    assert grown.oob_scores == pytest.approx(
        (scores * left_out).sum(0) / left_out.sum(0), abs=1e-10
    )
    wrong = ((scores >= 0.5) != is_event) & left_out
    assert grown.oob_errors == pytest.approx(wrong.sum(1) / left_out.sum(1))
    new = twin.random_table(2)[0]
    new[0, ::3], new[5, ::4], new[:, 7] = np.nan, np.nan, np.nan
    expected = twin.tree_scores(grown.forest, new).mean(axis=0)
    assert grown.forest.scores(new, 1) == pytest.approx(expected, abs=1e-10)


def test_a_tree_on_one_column_is_scikit_learns_even_past_4096_values():
    rng = np.random.default_rng(0)
    values = rng.integers(30_000, size=(1, 10_000)).astype(float)
    is_event = rng.random(10_000) < values[0] / 100_000
    grown, seeds = twin.grow(values, np.zeros(1), is_event, SplitRule(1, 1, False), trees=1)
    weights = tree_weights(bootstrap(10_000), seeds)[0]
    theirs = DecisionTreeClassifier().fit(values.T, is_event, sample_weight=weights)
    grid = np.arange(0, 30_000, 0.25)[None]
    assert grown.forest.scores(grid, 1) == pytest.approx(theirs.predict_proba(grid.T)[:, 1])


@pytest.mark.parametrize("hellinger", [False, True])
def test_every_search_strategy_grows_the_same_forest(hellinger):
    table = twin.random_table(3, rows=4000)
    first, *others = [
        twin.grow(*table, SplitRule(2, 1, hellinger, ratio, screened), beside_events=beside)[0]
        for ratio in (0.0, 2.0, np.inf)
        for screened in (NEVER, 2, 0)
        for beside in (False, True)
    ]
    for other in others:
        assert same_forest(first.forest, other.forest)
        assert np.array_equal(first.oob_scores, other.oob_scores, equal_nan=True)


@pytest.mark.parametrize("seed", range(12))
def test_screening_changes_no_tree_and_out_of_bag_rows_go_where_scoring_sends_them(
    seed, monkeypatch
):
    """Wide and narrow tables, few candidates and many, with sheets to spare and without."""
    rng = np.random.default_rng(seed)
    values, levels, is_event = twin.random_table(seed, rows=600)
    more = rng.normal(size=(rng.choice([1, 45]), 600)) + rng.random() * is_event
    more[rng.random(more.shape) < rng.choice([0.002, 0.2])] = np.nan
    values = np.vstack([values, more, rng.integers(90, size=600)])
    levels = np.array([*levels, *[0] * len(more), 90])
    rule = SplitRule(int(rng.choice([1, len(values) // 3])), 1 + 2 * (seed % 2), seed % 3 == 0)
    sampling = by_class(is_event, 100, 200) if seed % 4 == 0 else bootstrap(600)
    monkeypatch.setattr(screening, "MOST_SHEETS", rng.choice([3, 24]))
    (plain, seeds), (screened, _) = (
        twin.grow(values, levels, is_event, rule._replace(screened_rows=rows), 4, sampling)
        for rows in (NEVER, 2)
    )
    assert same_forest(plain.forest, screened.forest)
    scores = np.array([screened.forest.take([tree]).scores(values, 1) for tree in range(4)])
    left_out = tree_weights(sampling, seeds) == 0
    scored = left_out.any(axis=0)
    expected = (scores * left_out).sum(0)[scored] / left_out.sum(0)[scored]
    assert screened.oob_scores[scored] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("kind", range(5))
def test_sorting_the_rows_by_leaf_changes_no_tree_and_no_score(kind, monkeypatch):
    values, levels, is_event = twin.random_table(kind, rows=600)
    rng = np.random.default_rng(kind)
    values[0, 5], groups, chances = np.nan, rng.permutation(600) // 3, 1 + rng.random(600)
    sampling = [
        bootstrap(600),
        bootstrap(600, groups),
        subsample(600, 400),
        in_proportion(chances, 600),
        by_class(is_event, 50, 100, groups, chances),
    ][kind]
    table = code_table(values, levels, is_event, beside_events=True, threads=1, synthetic_rows=100)
    terms = table, sampling, SplitRule(2, 1, False), np.arange(25, dtype=np.uint64), 2
    plain = training.grow_forest(*terms)
    order = training._order_by_leaf(plain.forest.part(0, 1), table, 1)
    assert (order != np.arange(600)).mean() > 0.9
    monkeypatch.setattr(training, "ORDERED_ROWS", 0)
    reordered = training.in_leaf_order(*terms)
    assert np.array_equal(reordered[0].origins, order)
    ordered = training.grow_forest(*reordered, *terms[2:])
    assert same_forest(plain.forest, ordered.forest)
    assert np.array_equal(plain.oob_scores, ordered.oob_scores, equal_nan=True)
    assert np.array_equal(plain.oob_errors, ordered.oob_errors)


def test_a_run_of_one_class_is_one_bin():
    values = np.array([[1, 2, 3, 3, 4, 5, 6, 7, 7, np.nan, np.nan]])
    is_event = np.array([0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 0], bool)
    table = code_table(values, np.zeros(1), is_event, beside_events=True, threads=1)
    assert table.codes[0].tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 3, MISSING, MISSING]
    assert table.spans[0, :4].tolist() == [[1, 2], [3, 3], [4, 5], [6, 7]]


def test_threads_and_concurrent_fits_change_nothing():
    table = twin.random_table(4, rows=3000)

    def fit(threads):
        return twin.grow(*table, SplitRule(2, 3, False), trees=150, threads=threads)[0]

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(fit, [1, 2, 7])
    for other in others:
        assert same_forest(first.forest, other.forest)
        assert np.array_equal(first.oob_scores, other.oob_scores)
    many = np.tile(table[0], 7)
    scores = first.forest.scores(many, 1)
    assert np.array_equal(scores, first.forest.scores(many, 5))
    assert np.array_equal(scores, first.forest.scores(np.asfortranarray(many), 2))
    alone = [first.forest.scores(many[:, [row]], 2)[0] for row in range(0, 21_000, 700)]
    assert np.array_equal(alone, scores[::700])


def test_a_column_is_exact_to_4096_values_and_stays_fine_in_the_tails():
    def codes(size):
        values = np.arange(size, dtype=float)[None]
        table = code_table(
            values, np.zeros(1), np.zeros(size, bool), beside_events=False, threads=1
        )
        return table.codes[0]

    assert np.array_equal(codes(MAX_BINS), np.arange(MAX_BINS))
    assert codes(MAX_BINS + 1).max() < MAX_BINS
    shared = codes(300_000)
    assert shared.max() < MAX_BINS and set(np.diff(shared)) == {0, 1}
    assert len(set(shared[:8])) == len(set(shared[-8:])) == 8


@pytest.mark.parametrize("low", [1.0, 1 + 2**-52, -1.7e308, 1.7e308, 0.0, 1.7e15])
def test_neighbouring_floats_are_told_apart(low):
    values = np.array([[low, np.nextafter(low, np.inf)] * 20])
    is_event = np.array([False, True] * 20)
    grown, _ = twin.grow(values, np.zeros(1), is_event, SplitRule(1, 1, False))
    assert np.array_equal(grown.forest.scores(values, 1), is_event)


def test_hundreds_of_levels_split_as_one_set():
    rng = np.random.default_rng(0)
    values = np.repeat(np.arange(300.0), 30)[None]
    is_event = np.isin(values[0], rng.choice(300, 40, replace=False))
    grown, _ = twin.grow(values, np.array([300]), is_event, SplitRule(1, 1, False))
    assert np.diff(grown.forest.node_starts).tolist() == [3, 3, 3]
    assert np.array_equal(grown.forest.scores(values, 1), is_event)


def test_columns_that_cannot_split_do_not_end_a_branch():
    values = np.zeros((30, 100))
    values[17] = np.arange(100)
    grown, _ = twin.grow(values, np.zeros(30), values[17] > 80, SplitRule(1, 1, False), trees=20)
    assert set(grown.forest.nodes["value"][grown.forest.nodes["kind"] == LEAF]) == {0, 1}


def test_each_sampling_draws_what_it_says():
    seeds, is_event = np.arange(400, dtype=np.uint64), np.arange(200) % 10 == 0
    weights = tree_weights(bootstrap(200), seeds)
    assert set(weights.sum(axis=1)) == {200}
    assert np.mean(weights == 0) == pytest.approx((1 - 1 / 200) ** 200, abs=0.005)
    assert np.abs(weights.mean(axis=0) - 1).max() < 0.2
    weights = tree_weights(by_class(is_event, 20, 35), seeds)
    assert set(weights[:, is_event].sum(axis=1)) == {20}
    assert set(weights[:, ~is_event].sum(axis=1)) == {35}
    weights = tree_weights(subsample(200, 180), seeds)
    assert set(weights.ravel()) == {0, 1} and set(weights.sum(axis=1)) == {180}
    assert np.abs(weights.mean(axis=0) - 0.9).max() < 0.06


def test_a_group_is_out_of_bag_whole_or_not_at_all():
    seeds, is_event = np.arange(50, dtype=np.uint64), np.arange(200) % 7 == 0
    groups = np.arange(200) // 4
    for sampling in (bootstrap(200, groups), by_class(is_event, 20, 20, groups)):
        left_out = (tree_weights(sampling, seeds) == 0).reshape(50, 50, 4)
        assert np.array_equal(left_out.all(axis=2), left_out.any(axis=2))
        assert left_out.mean() == pytest.approx(0.364, abs=0.03)


def test_a_watcher_sees_progress_and_can_cancel():
    table, seen = twin.random_table(0, rows=3000), []

    def watcher(done, _message):
        seen.append(done)
        if 0.2 < done < 1:
            raise Cancelled

    with watch(watcher), pytest.raises(Cancelled):
        twin.grow(*table, SplitRule(2, 1, False), trees=5000, threads=2)
    assert seen[-1] < 0.6
