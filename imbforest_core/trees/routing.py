"""The layout of a fitted tree, and how rows travel down it."""

from typing import Any, NamedTuple

import numpy as np

from imbforest_core.trees.compiling import (
    Array,
    Word,
    helper,
    kernel,
    routine,
    signed,
    unsigned,
)

NODE = np.dtype(
    [("value", "f8"), ("left", "i4"), ("column", "i2"), ("kind", "u1"), ("missing_right", "?")]
)
"""`left` counts from the tree's root, and the right child comes next. `value` depends on `kind`."""
LEAF = 0
"""`value` is the share of events in the leaf."""
CUT = 1
"""A number above `value` goes right."""
SET = 2
"""`value` is where, in the tree's sets, the bits start that send a level right."""

UNIT = 2**38
"""Scores are summed as whole multiples of 1/UNIT, so the order of the sum cannot change them."""

Node = Any


class Trees(NamedTuple):
    """A `Forest` as kernels take it. `cover` and `saw_blanks` are empty if it has none."""

    nodes: Array
    node_starts: Array
    sets: Array
    set_starts: Array
    cover: Array
    saw_blanks: Array


class Tree(NamedTuple):
    nodes: Array
    sets: Array
    cover: Array
    saw_blanks: Array


@helper
def tree_at(trees: Trees, number: Word) -> Tree:
    root, first_word = trees.node_starts[number], trees.set_starts[number]
    return Tree(
        trees.nodes[root:], trees.sets[first_word:], trees.cover[root:], trees.saw_blanks[root:]
    )


@helper
def in_units(share: Word) -> int:
    """Rounded up, so that a score that truly equals a threshold still reaches it."""
    return int(np.ceil(share * UNIT))


@helper
def in_set(sets: Array, first_word: Word, level: Word) -> bool:
    word = sets[unsigned(first_word) + (unsigned(level) >> unsigned(6))]
    return (word >> (unsigned(level) & unsigned(63))) & unsigned(1) != 0


@helper
def goes_right(node: Node, sets: Array, value: Word) -> bool:
    if value != value:
        return node["missing_right"]
    if node["kind"] == SET:
        return in_set(sets, int(node["value"]), int(value))
    return value > node["value"]


@helper
def forks(tree: Tree, at: Word) -> bool:
    """Whether a blank goes down both branches of a node, which learnt nothing about blanks."""
    return len(tree.cover) > 0 and not tree.saw_blanks[at]


def new_forks(depth: int) -> Array:
    """Scratch space of `walk`: the branches still to be taken, each a node and its weight."""
    return np.empty((depth + 1, 2))


@routine
def walk(
    tree: Tree, at: Word, values: Array, row: Word, column: Word, stand_in: float, pending: Array
) -> int:
    """One row's score from node `at` down, with `stand_in` for its value in `column`, if any."""
    score, height = 0.0, 0
    weight: Word = 1.0
    while True:
        node = tree.nodes[at]
        if node["kind"] == LEAF:
            score += weight * node["value"]
            if height == 0:
                return in_units(min(score, 1.0))
            height -= 1
            at, weight = signed(pending[height, 0]), pending[height, 1]
            continue
        left = signed(node["left"])
        value = stand_in if node["column"] == column else values[node["column"], row]
        if value != value and forks(tree, at):
            each = weight / tree.cover[at]
            pending[height, 0], pending[height, 1] = left + 1, each * tree.cover[left + 1]
            at, weight, height = left, each * tree.cover[left], height + 1
        else:
            at = left + goes_right(node, tree.sets, value)


@helper
def place(row: Word, right: Word, rows: Array, spare: Array, lefts: Word, rights: Word) -> Word:
    """One step of a stable partition; gives the new `lefts` and `rights`.

    The row is written to both sides and only one side moves on, which avoids a branch that the
    processor would guess wrongly half the time.
    """
    rows[unsigned(lefts)] = row
    spare[unsigned(rights)] = row
    return lefts + 1 - right, rights + right


@helper
def rejoin(rows: Array, spare: Array, lefts: Word, rights: Word) -> None:
    for moved in range(rights):
        rows[unsigned(lefts + moved)] = spare[unsigned(moved)]


@routine
def partition(
    node: Node, sets: Array, values: Array, rows: Array, start: Word, end: Word, spare: Array
) -> Word:
    """Reorder `rows[start:end]` into those that go left, then the rest; give where they meet."""
    column, cut = unsigned(node["column"]), node["value"]
    lefts, rights = start, signed(0)
    # The rule is that of `goes_right`, with the tests that are fixed for a node out of the loop.
    if node["kind"] == SET:
        for at in range(start, end):
            row = rows[unsigned(at)]
            right = goes_right(node, sets, values[column, row])
            lefts, rights = place(row, right, rows, spare, lefts, rights)
    elif node["missing_right"]:
        for at in range(start, end):
            row = rows[unsigned(at)]
            lefts, rights = place(row, not values[column, row] <= cut, rows, spare, lefts, rights)
    else:
        for at in range(start, end):
            row = rows[unsigned(at)]
            lefts, rights = place(row, values[column, row] > cut, rows, spare, lefts, rights)
    rejoin(rows, spare, lefts, rights)
    return lefts


@helper
def push(stack: Array, height: Word, node: Word, start: Word, end: Word) -> Word:
    """Put a node on the stack with its range of rows, unless that is empty."""
    stack[height, 0], stack[height, 1], stack[height, 2] = node, start, end
    return height + (start < end)


class Routes(NamedTuple):
    """Scratch space for sending rows down a tree together."""

    rows: Array
    """A node is a range of this array, which is partitioned on the way down."""
    spare: Array
    stack: Array
    """Its ranges never overlap and are never empty, so there are at most as many as rows."""
    pending: Array


def new_routes(rows: int, depth: int) -> Routes:
    return Routes(
        np.empty(rows + 1, np.uint32),
        np.empty(rows + 1, np.uint32),
        np.empty((rows + 2, 3), np.int64),
        new_forks(depth),
    )


@helper
def add_tree_scores(
    tree: Tree, values: Array, has_blanks: Array, count: Word, totals: Array, routes: Routes
) -> None:
    """Add one tree's score to `totals` for `routes.rows[:count]`, which end up overwritten.

    The rows go down together, a node at a time, so each pass reads one column in order. A row
    that must go both ways leaves the others there, and walks on alone.
    """
    rows, stack = routes.rows, routes.stack
    height = push(stack, signed(0), signed(0), signed(0), count)
    while height:
        height -= 1
        at, start, end = stack[height, 0], stack[height, 1], stack[height, 2]
        node = tree.nodes[at]
        if node["kind"] == LEAF:
            score = in_units(node["value"])
            for member in range(start, end if score else start):
                totals[rows[unsigned(member)]] += score
            continue
        column, left = unsigned(node["column"]), signed(node["left"])
        if has_blanks[column] and forks(tree, at):
            members, end = rows[start:end], start
            for member in range(len(members)):
                row = members[member]
                if values[column, row] == values[column, row]:
                    rows[unsigned(end)] = row
                    end += 1
                else:
                    totals[row] += walk(tree, at, values, row, signed(-1), 0.0, routes.pending)
        middle = partition(node, tree.sets, values, rows, start, end, routes.spare)
        height = push(stack, height, left + 1, middle, end)
        height = push(stack, height, left, start, middle)


@kernel
def add_forest_scores(
    trees: Trees, values: Array, has_blanks: Array, first: int, totals: Array, routes: Routes
) -> None:
    """Add every tree's score to `totals`, for the rows from `first` to its end."""
    count = len(totals) - first
    for number in range(len(trees.node_starts) - 1):
        for row in range(count):
            routes.rows[row] = first + row
        add_tree_scores(tree_at(trees, number), values, has_blanks, count, totals, routes)
