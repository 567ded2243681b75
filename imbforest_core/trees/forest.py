"""A fitted forest as flat arrays, which know nothing of how they were grown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imbforest_core.errors import SettingError
from imbforest_core.threads import BATCH_STEPS, in_batches
from imbforest_core.trees import explaining
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.routing import LEAF, UNIT, Trees, add_forest_scores, new_routes

TYPICAL_DEPTH = 15
BLOCK_ROWS = 8192
"""Enough rows that the cost of visiting a node is shared, and few enough to stay in cache."""
_NO_COVER, _NO_FLAGS = np.empty(0, np.uint32), np.empty(0, bool)


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree t is `nodes[node_starts[t]:node_starts[t + 1]]`, and likewise its category sets.

    A blank at a node that saw none in training is unknown: it goes down both branches, and their
    scores are averaged by their cover. The first release kept no cover, so in a forest from its
    files and pickles every blank follows `missing_right`.
    """

    nodes: Array
    node_starts: Array
    sets: Array
    set_starts: Array
    cover: Array | None = None
    """For each node, how many of its tree's draws of real rows reached it."""
    saw_blanks: Array | None = None
    """For each node, whether it split blanks, in a column that had enough to learn from."""

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    @property
    def has_cover(self) -> bool:
        return self.cover is not None

    @property
    def trees(self) -> Trees:
        return Trees(
            self.nodes,
            self.node_starts,
            self.sets,
            self.set_starts,
            _NO_COVER if self.cover is None else self.cover,
            _NO_FLAGS if self.saw_blanks is None else self.saw_blanks,
        )

    @property
    def most_splits(self) -> int:
        """In any one tree, and so a bound on its depth."""
        return int(np.diff(self.node_starts).max(initial=0)) // 2

    @classmethod
    def join(cls, forests: Sequence["Forest"]) -> "Forest":
        def starts(parts: Iterable[Array]) -> Array:
            return np.cumsum(np.concatenate([[0], *map(np.diff, parts)]), dtype=np.int64)

        def by_node(parts: list[Any]) -> Array | None:
            return None if any(part is None for part in parts) else np.concatenate(parts)

        return cls(
            # As raw words: NumPy copies records field by field, ten times slower.
            np.concatenate([f.nodes.view(np.uint64) for f in forests]).view(forests[0].nodes.dtype),
            starts(forest.node_starts for forest in forests),
            np.concatenate([forest.sets for forest in forests]),
            starts(forest.set_starts for forest in forests),
            by_node([forest.cover for forest in forests]),
            by_node([forest.saw_blanks for forest in forests]),
        )

    def part(self, start: int, stop: int) -> "Forest":
        """Trees `start` to `stop`, sharing this forest's memory."""
        node_starts, set_starts = (
            self.node_starts[start : stop + 1],
            self.set_starts[start : stop + 1],
        )
        nodes = slice(node_starts[0], node_starts[-1])
        return Forest(
            self.nodes[nodes],
            node_starts - node_starts[0],
            self.sets[set_starts[0] : set_starts[-1]],
            set_starts - set_starts[0],
            None if self.cover is None else self.cover[nodes],
            None if self.saw_blanks is None else self.saw_blanks[nodes],
        )

    def take(self, trees: Iterable[int]) -> "Forest":
        return Forest.join([self.part(tree, tree + 1) for tree in trees])

    def scores(self, values: Array, threads: int) -> Array:
        """The mean over trees of each row's leaf's event share; `values` is (columns, rows)."""
        return self.totals(values, threads) / (len(self) * UNIT)

    def base_score(self) -> float:
        """The score with every input unknown at every node, from which `contributions` start."""
        cover, nodes = self._needed_cover(), self.nodes
        events = np.where(nodes["kind"] == LEAF, nodes["value"], 0) * cover
        roots = self.node_starts[:-1]
        means = np.add.reduceat(events, roots) / np.maximum(cover[roots], 1)
        return float(np.where(nodes["kind"][roots] == LEAF, nodes["value"][roots], means).mean())

    def contributions(self, values: Array, threads: int) -> Array:
        """Shapley values as (rows, columns). A row's add up to its score less `base_score()`."""
        self._needed_cover()
        stride = explaining.PART_TREES
        parts = [self.part(start, start + stride).trees for start in range(0, len(self), stride)]
        return explaining.summed_contributions(parts, values, threads) / len(self)

    def importances(self, columns: int) -> Array:
        """Each column's share of the fall in Gini impurity; all 0 if no tree has a split.

        Without cover it is rough: each branch is taken to hold half of its parent's rows.
        """
        falls = np.zeros(columns)
        explaining.add_gini_falls(self.trees, np.empty((2 * self.most_splits + 1, 2)), falls)
        return falls / (falls.sum() or 1)

    def _needed_cover(self) -> Array:
        if self.cover is None:
            raise SettingError(
                "This forest was fitted by ImbForest's first release, which did not keep what an "
                "explanation needs. Fit it again."
            )
        return self.cover

    def totals(self, values: Array, threads: int) -> Array:
        """The sum over trees, in whole UNITs."""
        rows = values.shape[1]
        block_count = max(-(-rows // BLOCK_ROWS), min(threads, rows // 256))
        bounds = [rows * block // block_count for block in range(block_count + 1)]
        blanks = np.count_nonzero(np.isnan(values), axis=1)
        # Each unknown on a row's path doubles the walk, until it takes in the whole tree.
        forking = (1 + blanks.sum() / values.size) ** TYPICAL_DEPTH
        steps = rows / block_count * min(TYPICAL_DEPTH * forking, len(self.nodes) / len(self) + 1)
        # A very large forest goes in parts, so that no call is too long to wait for on Cancel.
        stride = max(1, int(10 * BATCH_STEPS / steps))
        parts = [self.part(start, start + stride) for start in range(0, len(self), stride)]
        tasks = [(block, part) for block in range(block_count) for part in parts]

        def add_up(batch: slice) -> list[tuple[slice, Array]]:
            spans = [(slice(*bounds[block : block + 2]), part) for block, part in tasks[batch]]
            return [(span, part._block_totals(values, blanks > 0, span)) for span, part in spans]

        totals = np.zeros(rows, np.int64)
        for batch in in_batches(add_up, len(tasks), steps * len(self) / len(parts), threads):
            for span, block_totals in batch:
                totals[span] += block_totals
        return totals

    def _block_totals(self, values: Array, has_blanks: Array, block: slice) -> Array:
        size = block.stop - block.start
        if not values.flags.c_contiguous:
            values, block = np.ascontiguousarray(values[:, block]), slice(0, size)
        # Always read-only, as a DataFrame's values are, so that one compiled version serves.
        values = values.view()
        values.flags.writeable = False
        totals = np.zeros(block.stop, np.int64)
        routes = new_routes(size, self.most_splits)
        add_forest_scores(self.trees, values, has_blanks, block.start, totals, routes)
        return totals[block].copy()
