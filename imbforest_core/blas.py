"""Keeping the numerical libraries' own pools of threads from spinning on a busy machine.

Their threads wait for each other by spinning. When another visitor's fit or another program has the
cores, a regression then takes many times as long as it does on one thread.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limit = threading.Lock(), ExitStack()
_users = 0


@cache
def _libraries() -> Any:
    # It finds only those that are loaded, and these bring SciPy's BLAS and OpenMP.
    import scipy.linalg  # noqa: F401
    import sklearn  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last thread to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().select(user_api="blas").limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@contextmanager
def one_library_thread() -> Iterator[None]:
    """With OpenMP's too, whose limit is each thread's own."""
    with one_blas_thread(), _libraries().select(user_api="openmp").limit(limits=1):
        yield
