"""Compile the kernels that every fit needs, or load them from disk, before anyone waits."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.event import install_recorder

from imbforest_core.trees.coding import COLUMN, CodedTable, code_table
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.sampling import bootstrap
from imbforest_core.trees.splitting import SplitRule
from imbforest_core.trees.training import grow_forest

_VALUES, _IS_EVENT = np.eye(2), np.array([False, True])
compiler_lock: Any = global_compiler_lock
"""While one thread holds it, any other that needs a kernel waits instead of compiling it."""


def warm_up() -> None:
    """Use each kernel once."""
    warm_up_fitting()
    _grow_a_stump().scores(_VALUES, 1)


def warm_up_fitting(wait_for_growing: Callable[[], object] | None = None) -> None:
    """Just what a first curve needs. Meanwhile another process may compile what grows trees."""
    code_table(_VALUES, np.zeros(2), _IS_EVENT, beside_events=True, threads=1)
    if wait_for_growing:
        wait_for_growing()
    _grow_a_stump()


def _grow_a_stump() -> Forest:
    """On a table that is coded by hand, so that nothing else has to be compiled first."""
    codes, bands, spans = np.zeros((2, 2), "u2"), np.zeros((2, 1), "<u8"), np.zeros((2, 2, 2))
    columns = np.zeros(2, COLUMN)
    columns["bins"] = 1
    table = CodedTable(
        _VALUES, codes, bands, spans, columns, _IS_EVENT, 2, np.arange(2, dtype="u4")
    )
    rule, seeds = SplitRule(1, 1, False), np.zeros(1, np.uint64)
    return grow_forest(table, bootstrap(2), rule, seeds, 1).forest


def record_compiling() -> Any:
    """A context manager whose value has a `buffer`, empty unless something had to be compiled."""
    return install_recorder("numba:compile")


if __name__ == "__main__":
    gc.disable()  # The compiler makes millions of objects, and this process ends with it.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]  # Numba would load it, unused.
    stump = _grow_a_stump()
    print(flush=True)  # The first curve waits for this much.
    if sys.platform != "win32":
        os.nice(10)
    stump.scores(_VALUES, 1)
    os._exit(0)  # Without freeing those objects one by one.
