"""How many out-of-bag calls change when each column in turn is shuffled."""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.compiling import Array, Word, draw_below, helper, kernel, signed
from imbforest_core.trees.forest import TYPICAL_DEPTH, Forest
from imbforest_core.trees.routing import LEAF, UNIT, goes_right, in_units
from imbforest_core.trees.sampling import OUT_OF_BAG, Sampling, tree_weights
from imbforest_core.trees.threads import in_batches

WALK_STEPS = 10 * TYPICAL_DEPTH
SHUFFLE_STREAM = np.uint64(0x5851F42D4C957F2D)
"""Mixed into a tree's seed, so that its shuffle owes nothing to the draws that grew it."""


class BlockCounts(NamedTuple):
    """Out-of-bag rows of each block of trees. The last axis is (others, events)."""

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
) -> list[BlockCounts]:
    """Counts for consecutive blocks of `block` trees, each flagging at `threshold`."""
    columns, rows = values.shape

    def count(blocks: slice) -> BlockCounts:
        size = blocks.stop - blocks.start
        counts = BlockCounts(*(np.zeros((size, *s), np.int64) for s in [(2,), (2,), (columns, 2)]))
        trees = slice(blocks.start * block, blocks.stop * block)
        part = forest.part(trees.start, trees.stop)
        _count_blocks(
            part.nodes, part.node_starts, part.sets, part.set_starts, values, is_event,
            tree_weights(sampling, seeds[trees]), seeds[trees] ^ SHUFFLE_STREAM, threshold,
            _Shuffles(*(np.empty((block, n), np.int32) for n in (rows, rows, 1, columns))),
            _Changes(*(np.zeros(columns, np.int64) for _ in range(3))), counts,
        )  # fmt: skip
        return counts

    steps = block * (rows * WALK_STEPS + columns)
    return list(in_batches(count, len(forest) // block, steps, threads))


@kernel
def _count_blocks(
    nodes: Array,
    node_starts: Array,
    sets: Array,
    set_starts: Array,
    values: Array,
    is_event: Array,
    weights: Array,
    states: Array,
    threshold: float,
    shuffles: _Shuffles,
    changes: _Changes,
    counts: BlockCounts,
) -> None:
    size, walk = len(shuffles.order), 0
    for block in range(len(counts.rows)):
        for slot in range(size):
            tree = block * size + slot
            _shuffle(weights[tree], states[tree : tree + 1], shuffles, slot)
        for row in range(len(is_event)):
            total, trees, listed, first_walk = 0, 0, signed(0), walk + 1
            for slot in range(size):
                if shuffles.places[slot, row] >= 0:
                    tree, walk = block * size + slot, walk + 1
                    score, listed = _walk(
                        nodes[node_starts[tree] :], sets[set_starts[tree] :], values, row,
                        shuffles, slot, changes, listed, walk, first_walk,
                    )  # fmt: skip
                    total, trees = total + score, trees + 1
            if trees == 0:
                continue
            label = int(is_event[row])
            right = int((total / (trees * UNIT) >= threshold) == label)
            counts.rows[block, label] += 1
            counts.right[block, label] += right
            for column in changes.columns[:listed]:
                flagged = (total + changes.amounts[column]) / (trees * UNIT) >= threshold
                counts.change[block, column, label] += int(flagged == label) - right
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
def _walk(
    nodes: Array,
    sets: Array,
    values: Array,
    row: Word,
    shuffles: _Shuffles,
    slot: Word,
    changes: _Changes,
    listed: Word,
    walk: Word,
    first_walk: Word,
) -> Word:
    """Follow a row down one tree, and branch off wherever a borrowed value would turn it.

    Only columns on the row's own path can change its score, so the cost does not grow with the
    number of columns. Gives the row's score and the new length of `changes.columns`.
    """
    score = _descend(nodes, sets, values, row, signed(0), signed(-1), 0.0)
    node, size = nodes[0], shuffles.sizes[slot, 0]
    while node["kind"] != LEAF:
        column = signed(node["column"])
        right = goes_right(node, sets, values[column, row])
        at = shuffles.places[slot, row] + shuffles.shifts[slot, column]
        borrowed = values[column, shuffles.order[slot, at - size if at >= size else at]]
        if goes_right(node, sets, borrowed) != right and changes.last_walk[column] != walk:
            if changes.last_walk[column] < first_walk:
                changes.columns[listed] = column
                listed += 1
            changes.last_walk[column] = walk
            other = signed(node["left"] + 1 - right)
            changes.amounts[column] += _descend(nodes, sets, values, row, other, column, borrowed)
            changes.amounts[column] -= score
        node = nodes[node["left"] + right]
    return score, listed


@helper
def _descend(
    nodes: Array, sets: Array, values: Array, row: Word, start: Word, column: Word, borrowed: float
) -> Word:
    node = nodes[start]
    while node["kind"] != LEAF:
        value = borrowed if node["column"] == column else values[node["column"], row]
        node = nodes[node["left"] + goes_right(node, sets, value)]
    return in_units(node["value"])
