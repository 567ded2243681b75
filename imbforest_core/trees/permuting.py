"""How many out-of-bag calls change when each column in turn is shuffled."""

from typing import NamedTuple

import numpy as np

from imbforest_core.threads import in_batches
from imbforest_core.trees.compiling import Array, Word, draw_below, helper, kernel, signed
from imbforest_core.trees.forest import TYPICAL_DEPTH, Forest
from imbforest_core.trees.routing import (
    LEAF,
    UNIT,
    Tree,
    Trees,
    forks,
    goes_right,
    new_forks,
    tree_at,
    walk,
)
from imbforest_core.trees.sampling import OUT_OF_BAG, Sampling, tree_weights

WALK_STEPS = 10 * TYPICAL_DEPTH
SHUFFLE_STREAM = np.uint64(0x5851F42D4C957F2D)
"""Mixed into a tree's seed, so that its shuffle owes nothing to the draws that grew it."""
_BOTH_WAYS = 2


class BlockCounts(NamedTuple):
    """Weights of out-of-bag rows, by block of trees. The last axis is (others, events)."""

    rows: Array
    """(blocks, 2): rows that some tree of the block left out."""
    right: Array
    """(blocks, 2): those the block calls rightly."""
    change: Array
    """(blocks, columns, 2): what a shuffled column adds to `right`."""


class _Shuffles(NamedTuple):
    """For each tree of a block: its out-of-bag rows in a random order, and a shift per column.

    A row borrows a column's value from the row that lies that column's shift further on. One
    shuffle then serves every column, and each row's donor is still uniformly random.
    """

    order: Array
    places: Array
    """Where each row is in `order`; -1 if it is not out-of-bag."""
    sizes: Array
    shifts: Array


class _Changes(NamedTuple):
    """What shuffling each column does to one row's summed score."""

    amounts: Array
    last_walk: Array
    """The latest walk in which each column turned the row off its path."""
    columns: Array
    """The columns that did so for this row."""
    branches: Array
    """Where the row's own path has forked, the nodes still to be visited."""
    pending: Array


def shuffled_counts(
    forest: Forest,
    values: Array,
    is_event: Array,
    sampling: Sampling,
    seeds: Array,
    *,
    block: int,
    threshold: float,
    threads: int,
    row_weights: Array | None = None,
) -> list[BlockCounts]:
    """Counts for consecutive blocks of `block` trees, each flagging at `threshold`."""
    columns, rows = values.shape
    worth = np.ones(rows) if row_weights is None else np.array(row_weights, np.float64)

    def count(blocks: slice) -> BlockCounts:
        size = blocks.stop - blocks.start
        counts = BlockCounts(*(np.zeros((size, *s)) for s in [(2,), (2,), (columns, 2)]))
        trees = slice(blocks.start * block, blocks.stop * block)
        part = forest.part(trees.start, trees.stop)
        depth = part.most_splits
        changes = _Changes(
            np.zeros(columns, np.int64), np.zeros(columns, np.int64), np.zeros(columns, np.int64),
            np.empty(depth + 1, np.int64), new_forks(depth),
        )  # fmt: skip
        _count_blocks(
            part.trees, values, is_event, worth,
            tree_weights(sampling, seeds[trees]), seeds[trees] ^ SHUFFLE_STREAM, threshold,
            _Shuffles(*(np.empty((block, n), np.int32) for n in (rows, rows, 1, columns))),
            changes, counts,
        )  # fmt: skip
        return counts

    steps = block * (rows * WALK_STEPS + columns)
    return list(in_batches(count, len(forest) // block, steps, threads))


@kernel
def _count_blocks(
    forest: Trees,
    values: Array,
    is_event: Array,
    worth: Array,
    weights: Array,
    states: Array,
    threshold: float,
    shuffles: _Shuffles,
    changes: _Changes,
    counts: BlockCounts,
) -> None:
    size, walks = len(shuffles.order), 0
    for block in range(len(counts.rows)):
        for slot in range(size):
            tree = block * size + slot
            _shuffle(weights[tree], states[tree : tree + 1], shuffles, slot)
        for row in range(len(is_event)):
            total, trees, listed, first_walk = 0, 0, signed(0), walks + 1
            for slot in range(size):
                if shuffles.places[slot, row] >= 0:
                    tree, walks = block * size + slot, walks + 1
                    score, listed = _follow(
                        tree_at(forest, tree), values, row,
                        shuffles, slot, changes, listed, walks, first_walk,
                    )  # fmt: skip
                    total, trees = total + score, trees + 1
            if trees == 0:
                continue
            label = int(is_event[row])
            right = int((total / (trees * UNIT) >= threshold) == label)
            counts.rows[block, label] += worth[row]
            counts.right[block, label] += worth[row] * right
            for column in changes.columns[:listed]:
                flagged = (total + changes.amounts[column]) / (trees * UNIT) >= threshold
                counts.change[block, column, label] += worth[row] * (int(flagged == label) - right)
                changes.amounts[column] = 0


@helper
def _shuffle(weights: Array, state: Array, shuffles: _Shuffles, slot: Word) -> None:
    size = 0
    for row in range(len(weights)):
        shuffles.places[slot, row] = -1
        if weights[row] == OUT_OF_BAG:
            pick = draw_below(state, size + 1)
            shuffles.order[slot, size] = shuffles.order[slot, pick]
            shuffles.order[slot, pick] = row
            size += 1
    for at in range(size):
        shuffles.places[slot, shuffles.order[slot, at]] = at
    shuffles.sizes[slot, 0] = size
    for column in range(shuffles.shifts.shape[1]):
        shuffles.shifts[slot, column] = draw_below(state, size)


@helper
def _follow(
    tree: Tree,
    values: Array,
    row: Word,
    shuffles: _Shuffles,
    slot: Word,
    changes: _Changes,
    listed: Word,
    this_walk: Word,
    first_walk: Word,
) -> Word:
    """Follow a row down one tree, and branch off wherever a borrowed value would turn it.

    Only columns on the row's own path can change its score, so the cost does not grow with the
    number of columns. Gives the row's score and the new length of `changes.columns`.
    """
    score = walk(tree, signed(0), values, row, signed(-1), 0.0, changes.pending)
    at, size, height, forked = signed(0), shuffles.sizes[slot, 0], 0, False
    while True:
        node = tree.nodes[at]
        if node["kind"] == LEAF:
            if height == 0:
                return score, listed
            height -= 1
            at = changes.branches[height]
            continue
        column = signed(node["column"])
        way = _way(tree, at, values[column, row])
        donor = shuffles.places[slot, row] + shuffles.shifts[slot, column]
        borrowed = values[column, shuffles.order[slot, donor - size if donor >= size else donor]]
        if _way(tree, at, borrowed) != way and changes.last_walk[column] != this_walk:
            if changes.last_walk[column] < first_walk:
                changes.columns[listed] = column
                listed += 1
            changes.last_walk[column] = this_walk
            start = signed(0) if forked else at
            shuffled = walk(tree, start, values, row, column, borrowed, changes.pending)
            changes.amounts[column] += shuffled - score
        if way == _BOTH_WAYS:
            changes.branches[height] = node["left"] + 1
            way, height, forked = 0, height + 1, True
        at = node["left"] + way


@helper
def _way(tree: Tree, at: Word, value: Word) -> Word:
    """0 for left, 1 for right, or _BOTH_WAYS."""
    if value != value and forks(tree, at):
        return signed(_BOTH_WAYS)
    return signed(goes_right(tree.nodes[at], tree.sets, value))
