"""One pool of threads for every forest and every big table in the process.

A fit keeps only a few short batches in the pool at a time, so fits that run together take turns
on the cores: one visitor's large table slows the others but cannot shut them out.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from imbforest_core.progress import report

Item = TypeVar("Item")
Returned = TypeVar("Returned")

BATCH_STEPS = 20_000_000
"""About this many table cells are visited in a batch: some tens of milliseconds."""
SMALLEST_SHARED_STEPS = 200_000
"""Less work than this is done sooner than it is handed to another thread."""
_FEWEST_SHARED_ROWS = 10_000
"""Work on a shorter column is mostly Python's own, which threads cannot share."""


@cache
def _cores() -> int:
    from joblib import cpu_count  # Late, since the first page needs no threads.

    return int(cpu_count())


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Keyed on the process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(_cores(), thread_name_prefix="imbforest")


def thread_count(n_jobs: int | None) -> int:
    """Threads for scikit-learn's `n_jobs`: None is one, -1 every core, -2 all but one."""
    if n_jobs is None:
        return 1
    return max(1, _cores() + 1 + n_jobs) if n_jobs < 0 else n_jobs


def in_batches(
    work: Callable[[slice], Returned], count: int, steps_each: float, threads: int
) -> Iterator[Returned]:
    """Run `work` on consecutive slices of `count` items, and yield the results in order."""
    steps = count * steps_each
    if steps < SMALLEST_SHARED_STEPS:
        yield work(slice(0, count))
        report(1.0)
        return
    batches = min(count, threads * int(steps / (BATCH_STEPS * threads) + 1))
    slices = [slice(count * i // batches, count * (i + 1) // batches) for i in range(batches)]
    # With every core in use, a second round waits in the queue so that none falls idle.
    in_flight = 2 * threads if threads >= _cores() else threads
    pending: deque[Future[Returned]] = deque()
    try:
        for done in range(batches):
            for batch in slices[done + len(pending) : done + in_flight]:
                pending.append(_pool(os.getpid()).submit(work, batch))
            yield pending.popleft().result()
            report((done + 1) / batches)
    finally:
        for future in pending:
            future.cancel()


def run_batches(work: Callable[[slice], None], count: int, steps_each: float, threads: int) -> None:
    """`in_batches` for work that writes its results in place."""
    deque(in_batches(work, count, steps_each, threads), maxlen=0)


def each(
    work: Callable[[Item], Returned], columns: Sequence[Item], rows: int
) -> Iterator[Returned]:
    """`map` for work on long columns, in which NumPy and pyarrow let other threads run."""
    if rows < _FEWEST_SHARED_ROWS:
        for done, column in enumerate(columns):
            report(done / len(columns))
            yield work(column)
        return
    for batch in in_batches(
        lambda x: list(map(work, columns[x])), len(columns), 50 * rows, _cores()
    ):
        yield from batch
