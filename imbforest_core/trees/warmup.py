"""Compile the kernels that every fit needs, or load them from disk, before anyone waits."""

from typing import Any

import numpy as np
from numba.core.event import install_recorder

from imbforest_core.trees.coding import code_table
from imbforest_core.trees.sampling import bootstrap
from imbforest_core.trees.splitting import SplitRule
from imbforest_core.trees.training import grow_forest


def warm_up() -> None:
    """Grow and use a tiny forest. Numba compiles under a lock, so any thread may call this."""
    values, is_event = np.array([[0.0, 1.0], [1.0, 0.0]]), np.array([False, True])
    table = code_table(values, np.zeros(2), is_event, beside_events=True, threads=1)
    grown = grow_forest(table, bootstrap(2), SplitRule(1, 1, False), np.zeros(1, np.uint64), 1)
    grown.forest.scores(values, 1)


def record_compiling() -> Any:
    """A context manager whose value has a `buffer`, empty unless something had to be compiled."""
    return install_recorder("numba:compile")
