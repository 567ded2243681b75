"""Independent tasks, run here one after another or spread by joblib over a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from imbforest_core import progress
from imbforest_core.errors import SettingError

Result = TypeVar("Result")

CONNECT_SECONDS = 5
WAIT_FOR_WORKER_SECONDS = 30

_client: ContextVar[Any] = ContextVar("dask_client", default=None)


def run_tasks(tasks: Sequence[Callable[[], Result]], noun: str = "") -> list[Result]:
    """The results of calling each task, in order. Progress reads "`noun` 2 of 5".

    Inside `on_scheduler` the tasks go to the cluster, so each must pickle (a `functools.partial`
    of a module's function does) and carry its own seed. Otherwise they run in this thread: the
    tree engine already uses every core, and reports progress to the thread that called it.

    >>> from functools import partial
    >>> run_tasks([partial(pow, 2, power) for power in range(4)])
    [1, 2, 4, 8]
    """
    client = _client.get()
    pending = (task() for task in tasks) if client is None else _on_cluster(client, tasks)
    results = []
    try:
        for index in range(len(tasks)):
            message = f"{noun} {index + 1} of {len(tasks)}" if noun else ""
            with progress.step(index, len(tasks), message):
                results.append(next(pending))
    finally:
        pending.close()  # type: ignore[attr-defined]
    return results


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Send the enclosed calls of `run_tasks` to the Dask scheduler at `address`, if any."""
    if address is None:
        yield
        return
    with _connect(address) as client:
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError(
            "Running on a scheduler needs Dask. Install it with: pip install 'imbforest[dask]'"
        ) from None
    remedy = (
        "Check the address, such as tcp://127.0.0.1:8786, and that `dask scheduler` is running."
    )
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise SettingError(f"The scheduler's address is empty. {remedy}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}. {remedy}") from error
    try:
        client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise SettingError(
            f"The scheduler at {address} has no workers. Start one with: dask worker {address}"
        ) from None
    return client


def _on_cluster(client: Any, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    with parallel_config(backend="dask", client=client):
        parallel = Parallel(n_jobs=-1, batch_size=1, return_as="generator")
    yield from parallel(delayed(_self_contained(task))() for task in tasks)


def _self_contained(task: Callable[[], Result]) -> Callable[[], Result]:
    """Hide the task's data from joblib, which would park large arguments on a single worker.

    They would die with that worker; a task that carries its data can be run again elsewhere.
    """

    def run() -> Result:
        # Keeps scikit-learn's inner loops on this worker instead of back on the cluster.
        with parallel_config(backend="threading", n_jobs=1):
            return task()

    return run
