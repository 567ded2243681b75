"""Shapley values of trees: path-dependent tree SHAP (Lundberg et al., 2020), by exact quadrature.

A coalition's value is the score with every other input unknown at every node. A Shapley value is
a column's effect averaged over t from 0 to 1, when each other column is known with chance t
(Owen, 1972). That effect is a polynomial in t of a degree below the number of columns on a path,
so Gauss-Legendre quadrature at half as many points is exact.

For each t, one pass down and up a tree finds every column's effect. Take a node whose column has
so far let through a part `own` of the row when known and `shared` when unknown. Having got here,
the column is known with chance u = t·own / (t·own + (1 - t)·shared). With s the left branch's
share of the cover, and `lean` the row's own part to the left less s, the row goes left with
chance s + u·lean. The node adds to its column's effect

    P(reaching the node) · lean · (left's mean score - right's) · u(1 - u) / (t(1 - t)).

Rows go through in blocks, as the last axis of every array, so that the loops vectorise.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from imbforest_core.threads import in_batches
from imbforest_core.trees.compiling import Array, Word, helper, kernel, signed, unsigned
from imbforest_core.trees.routing import LEAF, Tree, Trees, goes_right, tree_at

PART_TREES = 25
"""Trees are summed in parts of a fixed size, so that threads cannot change the rounding."""
BLOCK_ROWS = 96
SCRATCH_CELLS = 4_000_000
"""Past this size of one scratch array, very deep trees take fewer rows at a time."""


class _Quadrature(NamedTuple):
    """For each tree, its number of points, then each t and its weight over t(1 - t)."""

    sizes: Array
    points: Array
    weights: Array


class _Path(NamedTuple):
    """Scratch space. The first axis is the depth, the last is the row, and any between is t."""

    steps: Array
    """The node, which child of its parent it is, and how many of its own have been entered."""
    reach: Array
    known: Array
    """u."""
    means: Array
    """The mean scores of the two children at depth d are at 2d and 2d + 1."""
    goes_left: Array
    own_before: Array
    shared_before: Array
    own: Array
    """By column, not by depth, as is `shared`. Both are 1 between uses."""
    shared: Array


def summed_contributions(parts: Sequence[Trees], values: Array, threads: int) -> Array:
    """The trees' Shapley values added up, as (rows, columns); `values` is (columns, rows)."""
    columns, rows = values.shape
    plans = [_plan(part) for part in parts]
    depth = max(depth for depth, _ in plans) + 1
    points = max(quadrature.points.shape[1] for _, quadrature in plans)
    width = max(1, min(BLOCK_ROWS, rows, SCRATCH_CELLS // (depth * points)))
    tasks = [(first, part) for first in range(0, rows, width) for part in range(len(parts))]

    def explain(batch: slice) -> list[tuple[int, Array]]:
        path, found = _new_path(depth, points, columns, width), []
        for first, part in tasks[batch]:
            block = np.array(values[:, first : first + width], np.float64, order="C")
            found.append((first, np.zeros_like(block)))
            _add_contributions(parts[part], plans[part][1], block, path, found[-1][1])
        return found

    steps = np.mean([len(part.nodes) for part in parts]) * points * max(width, 16)
    totals = np.zeros((rows, columns))
    for batch in in_batches(explain, len(tasks), steps + columns * width, threads):
        for first, sums in batch:
            totals[first : first + width] += sums.T
    return totals


def _new_path(depth: int, points: int, columns: int, rows: int) -> _Path:
    return _Path(
        np.empty((depth, 3), np.int64),
        np.ones((depth, points, rows)),
        np.empty((depth, points, rows)),
        np.empty((2 * depth, points, rows)),
        np.empty((depth, rows)),
        np.empty((depth, rows)),
        np.empty(depth),
        np.ones((columns, rows)),
        np.ones(columns),
    )


@cache
def _gauss_legendre(size: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(size)
    points = (points + 1) / 2
    return points, weights / 2 / (points * (1 - points))


def _plan(trees: Trees) -> tuple[int, _Quadrature]:
    """The greatest depth, and enough points for each tree."""
    extents = np.zeros((len(trees.node_starts) - 1, 2), np.int64)
    _measure(trees, np.empty((np.diff(trees.node_starts).max(), 3), np.int64), extents)
    sizes = np.maximum(1, (extents[:, 1] + 1) // 2)
    points, weights = np.zeros((2, len(sizes), sizes.max()))
    for tree, size in enumerate(sizes.tolist()):
        points[tree, :size], weights[tree, :size] = _gauss_legendre(size)
    return int(extents[:, 0].max()), _Quadrature(sizes, points, weights)


@kernel
def _measure(trees: Trees, paths: Array, extents: Array) -> None:
    """Each tree's depth, and the most columns on one path; those past the 63rd count each time."""
    for number in range(len(extents)):
        root = trees.node_starts[number]
        paths[0, 0], paths[0, 1], paths[0, 2] = 0, 0, 0
        for at in range(trees.node_starts[number + 1] - root):
            node = trees.nodes[root + at]
            if node["kind"] == LEAF:
                continue
            bit = 1 << node["column"] if node["column"] < 63 else 0
            depth, count = paths[at, 0] + 1, paths[at, 1] + (paths[at, 2] & bit == 0)
            for child in range(node["left"], node["left"] + 2):
                paths[child, 0], paths[child, 1], paths[child, 2] = depth, count, paths[at, 2] | bit
            extents[number, 0] = max(extents[number, 0], depth)
            extents[number, 1] = max(extents[number, 1], count)


@kernel
def _add_contributions(
    trees: Trees, quadrature: _Quadrature, values: Array, path: _Path, sums: Array
) -> None:
    steps, rows = path.steps, values.shape[1]
    for number in range(len(quadrature.sizes)):
        tree, size = tree_at(trees, number), quadrature.sizes[number]
        steps[0, 0], steps[0, 1], steps[0, 2] = 0, 0, 0
        depth = signed(0 if tree.nodes[0]["kind"] != LEAF else -1)
        while depth >= 0:
            at, side = steps[depth, 0], steps[depth, 2]
            left, column = tree.nodes[at]["left"], signed(tree.nodes[at]["column"])
            share = tree.cover[left] / tree.cover[at]
            if side == 0:
                _arrive(tree, at, share, values, path, depth, quadrature.points[number, :size])
            if side == 2:
                _leave(column, share, path, depth, quadrature.weights[number, :size], sums)
                depth -= 1
                continue
            steps[depth, 2] += 1
            child = tree.nodes[left + side]
            if child["kind"] == LEAF:
                slot, score = unsigned(2 * depth + 2 + side), child["value"]
                for point in range(size):
                    for row in range(rows):
                        path.means[slot, point, row] = score
            else:
                _branch(column, share, side, path, depth, size, rows)
                depth += 1
                steps[depth, 0], steps[depth, 1], steps[depth, 2] = left + side, side, 0


@helper
def _arrive(
    tree: Tree, at: Word, share: float, values: Array, path: _Path, depth: Word, points: Array
) -> None:
    node, level = tree.nodes[at], unsigned(depth)
    column = unsigned(node["column"])
    blank_left = 1.0 - node["missing_right"] if tree.saw_blanks[at] else share
    path.shared_before[level] = shared = path.shared[column]
    for row in range(values.shape[1]):
        value = values[column, row]
        left = blank_left if value != value else 1.0 - goes_right(node, tree.sets, value)
        path.goes_left[level, row], path.own_before[level, row] = left, path.own[column, row]
    for point in range(len(points)):
        unknown = shared * (1 - points[point]) / points[point]
        for row in range(values.shape[1]):
            own = path.own_before[level, row]
            path.known[level, point, row] = own / (own + unknown)


@helper
def _branch(
    column: Word, share: float, side: Word, path: _Path, depth: Word, size: Word, rows: Word
) -> None:
    """Go to the child on `side`. A chance p of going left is `side + sign * p` of going there."""
    level, below, sign = unsigned(depth), unsigned(depth + 1), 1.0 - 2 * side
    path.shared[column] = path.shared_before[level] * (side + sign * share)
    for row in range(rows):
        taken = side + sign * path.goes_left[level, row]
        path.own[unsigned(column), row] = path.own_before[level, row] * taken
    for point in range(size):
        for row in range(rows):
            left = share + path.known[level, point, row] * (path.goes_left[level, row] - share)
            path.reach[below, point, row] = path.reach[level, point, row] * (side + sign * left)


@helper
def _leave(
    column: Word, share: float, path: _Path, depth: Word, weights: Array, sums: Array
) -> None:
    level, place = unsigned(depth), unsigned(column)
    here = unsigned(2 * depth + path.steps[depth, 1])
    left, right = unsigned(2 * depth + 2), unsigned(2 * depth + 3)
    for point in range(len(weights)):
        weight = weights[point]
        for row in range(sums.shape[1]):
            known, right_mean = path.known[level, point, row], path.means[right, point, row]
            gap = path.means[left, point, row] - right_mean
            pull = known * (path.goes_left[level, row] - share) * gap
            sums[place, row] += weight * path.reach[level, point, row] * (1 - known) * pull
            path.means[here, point, row] = right_mean + share * gap + pull
    path.shared[place] = path.shared_before[level]
    for row in range(sums.shape[1]):
        path.own[place, row] = path.own_before[level, row]


@kernel
def add_gini_falls(trees: Trees, scratch: Array, falls: Array) -> None:
    """Add each split's fall in impurity to its column's. `scratch` holds nodes' sizes and means."""
    for number in range(len(trees.node_starts) - 1):
        tree = tree_at(trees, number)
        count = trees.node_starts[number + 1] - trees.node_starts[number]
        scratch[0, 0] = 1.0
        for at in range(count):
            left = tree.nodes[at]["left"]
            if tree.nodes[at]["kind"] != LEAF:
                share = tree.cover[left] / tree.cover[at] if len(tree.cover) else 0.5
                scratch[left, 0] = scratch[at, 0] * share
                scratch[left + 1, 0] = scratch[at, 0] * (1 - share)
        for at in range(count - 1, -1, -1):
            node = tree.nodes[at]
            scratch[at, 1] = node["value"] if node["kind"] == LEAF else 0.0
            if node["kind"] != LEAF and scratch[at, 0] > 0:
                left = node["left"]
                share, gap = (
                    scratch[left, 0] / scratch[at, 0],
                    scratch[left, 1] - scratch[left + 1, 1],
                )
                scratch[at, 1] = scratch[left + 1, 1] + share * gap
                falls[node["column"]] += scratch[left + 1, 0] * share * gap * gap
