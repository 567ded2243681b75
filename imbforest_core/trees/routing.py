"""The layout of a fitted tree, and how rows travel down it."""

from typing import Any

import numpy as np

from imbforest_core.trees.compiling import Array, Word, helper, kernel, signed, unsigned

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


@helper
def partition(
    node: Node, sets: Array, values: Array, rows: Array, start: Word, end: Word, spare: Array
) -> Word:
    """Reorder `rows[start:end]` into those that go left, then the rest; give where they meet."""
    column, cut = unsigned(node["column"]), node["value"]
    lefts, rights = start, 0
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


@helper
def add_tree_scores(
    nodes: Array,
    sets: Array,
    values: Array,
    rows: Array,
    count: Word,
    totals: Array,
    spare: Array,
    stack: Array,
) -> None:
    """Add one tree's score to `totals` for `rows[:count]`, which end up reordered.

    The rows go down together, a node at a time, so each pass reads one column in order.
    """
    height = push(stack, signed(0), signed(0), signed(0), count)
    while height:
        height -= 1
        node, start, end = nodes[stack[height, 0]], stack[height, 1], stack[height, 2]
        if node["kind"] != LEAF:
            middle = partition(node, sets, values, rows, start, end, spare)
            left = signed(node["left"])
            height = push(stack, height, left + 1, middle, end)
            height = push(stack, height, left, start, middle)
        elif node["value"] > 0:
            score = in_units(node["value"])
            for at in range(start, end):
                totals[rows[unsigned(at)]] += score


def new_stack(rows: int) -> Array:
    """Ranges on the stack never overlap and are never empty, so there are at most `rows`."""
    return np.empty((rows + 2, 3), np.int64)


@kernel
def add_forest_scores(
    nodes: Array,
    node_starts: Array,
    sets: Array,
    set_starts: Array,
    values: Array,
    first: int,
    totals: Array,
    rows: Array,
    spare: Array,
    stack: Array,
) -> None:
    """Add every tree's score to `totals`, for `len(rows)` rows from `first` on."""
    for tree in range(len(node_starts) - 1):
        for row in range(len(rows)):
            rows[row] = first + row
        tree_nodes, tree_sets = nodes[node_starts[tree] :], sets[set_starts[tree] :]
        add_tree_scores(tree_nodes, tree_sets, values, rows, len(rows), totals, spare, stack)
