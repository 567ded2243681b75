"""Growing a whole forest, a batch of trees at a time, on the shared threads."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imbforest_core.progress import Draft, stage
from imbforest_core.threads import in_batches
from imbforest_core.trees.coding import CodedTable
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.forest import TYPICAL_DEPTH, Forest
from imbforest_core.trees.growing import Workspace, grow_batch, new_workspace
from imbforest_core.trees.routing import LEAF, NODE, UNIT, Trees
from imbforest_core.trees.sampling import Sampling
from imbforest_core.trees.splitting import SplitRule

ORDERED_ROWS, ORDERED_TREES = 20_000, 20
"""From this size on it pays to sort the rows first, which costs about three trees."""
_DRAFT_TENTHS = (1, 3, 6)
_FEWEST_DRAFTED = 30
"""With fewer trees, too many rows were left out by none."""


class GrownForest(NamedTuple):
    forest: Forest
    oob_scores: Array
    """Each row's mean score over the trees that left it out; NaN where none did."""
    oob_errors: Array
    """Each tree's error rate on the rows it left out."""


def grow_forest(
    table: CodedTable,
    sampling: Sampling,
    rule: SplitRule,
    seeds: Array,
    threads: int,
    on_draft: Callable[[Draft], None] | None = None,
) -> GrownForest:
    """Grow one tree per seed. The result depends on neither `threads` nor `on_draft`."""
    rows = len(table.is_event)
    levels = table.columns["bins"][table.columns["is_category"]]
    set_words = (int(levels.max(initial=0)) + 63) // 64
    # Measured: screening pays sooner the more candidates it can rule out.
    rule = rule._replace(screened_rows=rule.screened_rows or 24 + 300 // rule.candidates)
    # Handed from batch to batch: on a big table, fresh memory costs a good part of a tree's time.
    idle: deque[Workspace] = deque()

    def grow(among: Array, numbers: slice) -> tuple[Forest, Array]:
        states = among[numbers].copy()
        # Room for the largest trees possible; the pages that stay unwritten cost nothing.
        splits = len(states) * sampling.size
        trees = Trees(
            np.empty(2 * splits, NODE),
            np.zeros(len(states) + 1, np.int64),
            np.empty(splits * set_words, np.uint64),
            np.zeros(len(states) + 1, np.int64),
            np.empty(2 * splits, np.uint32),
            np.empty(2 * splits, bool),
        )
        errors = np.empty(len(states))
        try:
            work = idle.pop()
        except IndexError:
            work = new_workspace(table)
        grow_batch(table, sampling, rule, states, work, trees, errors)
        idle.append(work)
        return Forest.join([Forest(*trees).part(0, len(states))]), errors

    def oob_scores() -> Array:
        totals = np.sum([work.oob_totals for work in idle], axis=0)
        trees = np.sum([work.oob_trees for work in idle], axis=0, dtype=np.int64)
        scores = np.empty(rows)
        scores[table.origins] = totals / np.where(trees > 0, trees * UNIT, np.nan)
        return scores

    steps, count = (sampling.size * rule.candidates + rows) * TYPICAL_DEPTH / 3, len(seeds)
    drafted = [n for tenths in _DRAFT_TENTHS if (n := count * tenths // 10) >= _FEWEST_DRAFTED]
    batches: list[tuple[Forest, Array]] = []
    for start, end in pairwise([0, *(drafted if on_draft else ()), count]):
        with stage(start / count, end / count):
            batches += in_batches(partial(grow, seeds[start:end]), end - start, steps, threads)
        if on_draft and end < count:
            on_draft(Draft(oob_scores, end, count))
    parts, errors = zip(*batches, strict=True)
    return GrownForest(Forest.join(parts), oob_scores(), np.concatenate(errors))


def in_leaf_order(
    table: CodedTable, sampling: Sampling, rule: SplitRule, seeds: Array, threads: int
) -> tuple[CodedTable, Sampling]:
    """What grows the same trees sooner, if the table is big. The caller can then drop its own."""
    if len(table.is_event) < ORDERED_ROWS or len(seeds) < ORDERED_TREES:
        return table, sampling
    with stage(0, 0):
        pilot = grow_forest(table, sampling, rule, seeds[:1], threads).forest
        order = _order_by_leaf(pilot, table, threads)
    return table.in_order(order), sampling.in_order(order)


def _order_by_leaf(tree: Forest, table: CodedTable, threads: int) -> Array:
    """The rows by their leaf in one tree, with any synthetic ones still last.

    Rows that meet in this tree mostly meet in the others too. Side by side, a node's rows share
    lines of the processor's cache. The order changes no tree.
    """
    nodes = tree.nodes.copy()
    leaves = np.flatnonzero(nodes["kind"] == LEAF)
    nodes["value"][leaves] = leaves / len(nodes)
    places = replace(tree, nodes=nodes).scores(table.values, threads)
    places[table.real_rows :] += 1
    return np.argsort(places, kind="stable")
