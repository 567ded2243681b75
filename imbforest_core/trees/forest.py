"""A fitted forest as flat arrays, which know nothing of how they were grown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from imbforest_core.trees.compiling import Array
from imbforest_core.trees.routing import UNIT, add_forest_scores, new_stack
from imbforest_core.trees.threads import BATCH_STEPS, in_batches

TYPICAL_DEPTH = 15
BLOCK_ROWS = 8192
"""Enough rows that the cost of visiting a node is shared, and few enough to stay in cache."""


@dataclass(frozen=True, eq=False)
class Forest:
    """Tree t is `nodes[node_starts[t]:node_starts[t + 1]]`, and likewise its category sets."""

    nodes: Array
    node_starts: Array
    sets: Array
    set_starts: Array

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    @classmethod
    def join(cls, forests: Sequence["Forest"]) -> "Forest":
        def starts(parts: Iterable[Array]) -> Array:
            return np.cumsum(np.concatenate([[0], *map(np.diff, parts)]), dtype=np.int64)

        return cls(
            # As raw words: NumPy copies records field by field, ten times slower.
            np.concatenate([f.nodes.view(np.uint64) for f in forests]).view(forests[0].nodes.dtype),
            starts(forest.node_starts for forest in forests),
            np.concatenate([forest.sets for forest in forests]),
            starts(forest.set_starts for forest in forests),
        )

    def part(self, start: int, stop: int) -> "Forest":
        """Trees `start` to `stop`, sharing this forest's memory."""
        node_starts, set_starts = (
            self.node_starts[start : stop + 1],
            self.set_starts[start : stop + 1],
        )
        return Forest(
            self.nodes[node_starts[0] : node_starts[-1]],
            node_starts - node_starts[0],
            self.sets[set_starts[0] : set_starts[-1]],
            set_starts - set_starts[0],
        )

    def take(self, trees: Iterable[int]) -> "Forest":
        return Forest.join([self.part(tree, tree + 1) for tree in trees])

    def scores(self, values: Array, threads: int) -> Array:
        """The mean over trees of each row's leaf's event share; `values` is (columns, rows)."""
        return self.totals(values, threads) / (len(self) * UNIT)

    def totals(self, values: Array, threads: int) -> Array:
        """The sum over trees, in whole UNITs."""
        rows = values.shape[1]
        block_count = max(-(-rows // BLOCK_ROWS), min(threads, rows // 256))
        bounds = [rows * block // block_count for block in range(block_count + 1)]
        steps = rows / block_count * TYPICAL_DEPTH
        # A very large forest goes in parts, so that no call is too long to wait for on Cancel.
        stride = max(1, int(10 * BATCH_STEPS / steps))
        parts = [self.part(start, start + stride) for start in range(0, len(self), stride)]
        tasks = [(block, part) for block in range(block_count) for part in parts]

        def add_up(batch: slice) -> list[tuple[slice, Array]]:
            spans = [(slice(*bounds[block : block + 2]), part) for block, part in tasks[batch]]
            return [(span, part._block_totals(values, span)) for span, part in spans]

        totals = np.zeros(rows, np.int64)
        for batch in in_batches(add_up, len(tasks), steps * len(self) / len(parts), threads):
            for span, block_totals in batch:
                totals[span] += block_totals
        return totals

    def _block_totals(self, values: Array, block: slice) -> Array:
        size = block.stop - block.start
        if not values.flags.c_contiguous:
            values, block = np.ascontiguousarray(values[:, block]), slice(0, size)
        # Always read-only, as a DataFrame's values are, so that one compiled version serves.
        values = values.view()
        values.flags.writeable = False
        totals = np.zeros(block.stop, np.int64)
        add_forest_scores(
            self.nodes, self.node_starts, self.sets, self.set_starts, values, block.start, totals,
            np.empty(size, np.uint32), np.empty(size + 1, np.uint32), new_stack(size),
        )  # fmt: skip
        return totals[block].copy()
