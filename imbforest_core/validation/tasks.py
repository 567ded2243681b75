"""Independent tasks, run here one after another or spread over a Dask cluster."""

import hashlib
import logging
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypeVar

from imbforest_core import __version__, progress
from imbforest_core.errors import SettingError
from imbforest_core.text import counted

Returned = TypeVar("Returned")

CONNECT_SECONDS = 5
WAIT_FOR_WORKER_SECONDS = 30
SILENCE_SECONDS = 40
"""With no heartbeat from any worker for this long, all are taken for dead."""
POLL_SECONDS = 5
_KEPT = f"imbforest {__version__} finished tasks"
"""Where, in the scheduler's metadata, a run that lost its workers leaves its results."""
_TASKS_PER_THREAD = 3
"""Sent ahead: enough to keep the workers busy, without a copy of the table for every task."""

_cluster: ContextVar["_Cluster | None"] = ContextVar("dask_cluster", default=None)
_loading = threading.Lock()


def run_tasks(
    tasks: Sequence[Callable[[], Returned]],
    noun: str = "",
    so_far: Callable[[list[Returned]], None] | None = None,
) -> list[Returned]:
    """The results of calling each task, in order. Progress reads "`noun` 2 of 5".

    Inside `on_scheduler` the tasks go to the cluster, so each must pickle (a `functools.partial`
    of a module's function does) and carry its own seed. Otherwise they run in this thread: the
    tree engine already uses every core, and reports progress to the thread that called it.

    >>> from functools import partial
    >>> run_tasks([partial(pow, 2, power) for power in range(4)])
    [1, 2, 4, 8]
    """
    cluster = _cluster.get()
    pending = (task() for task in tasks) if cluster is None else cluster.run(tasks)
    results = []
    for index in range(len(tasks)):
        message = f"{noun} {index + 1} of {len(tasks)}" if noun else ""
        with progress.step(index, len(tasks), message):
            results.append(next(pending))
        if so_far and len(results) < len(tasks):
            so_far(results)
    return results


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Send the enclosed calls of `run_tasks` to the Dask scheduler at `address`, if any."""
    if address is None:
        yield
        return
    with _connect(address) as client:
        cluster = _Cluster(client)
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)
        cluster.clear_kept()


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
    # A lost connection is reported as one error, without the tracebacks of Dask's retries.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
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


class _WorkersLost(Exception):
    pass


class _Cluster:
    """Each task carries its own data, so that another worker can take it over from one that dies.

    This uses Dask's futures, not joblib's Dask backend, which waits for ever when the cluster
    cannot load a task, and runs everything here when the cluster has a single thread.
    """

    def __init__(self, client: Any) -> None:
        self.client = client
        self.kept: dict[str, Any] = client.get_metadata([_KEPT], {})
        self.finished: dict[str, bytes] = {}
        """Pickled results, by the digest of their task: its code's name, data and seed."""

    def run(self, tasks: Sequence[Callable[[], Returned]]) -> Iterator[Returned]:
        import cloudpickle

        unsent = map(cloudpickle.dumps, tasks)
        sent: deque[tuple[str, Any]] = deque()
        for _ in tasks:
            try:
                room = _TASKS_PER_THREAD * max(1, sum(self.client.nthreads().values())) - len(sent)
                sent.extend(map(self._send, islice(unsent, max(0, room))))
                key, future = sent.popleft()
                result, failure = self._wait(future) if future else (self.kept[key], None)
            except _WorkersLost:
                raise SettingError(self._keep_finished()) from None
            except Exception as error:
                raise SettingError(_cluster_trouble(error)) from error
            if failure is not None:
                raise failure
            self.finished[key] = result
            yield pickle.loads(result)

    def clear_kept(self) -> None:
        """Forget what an earlier run left, now that this one has used it and is done."""
        for key in self.kept.keys() & self.finished.keys():
            self.client.set_metadata([_KEPT, key], None)

    def _send(self, pickled: bytes) -> tuple[str, Any]:
        key = hashlib.sha256(pickled).hexdigest()
        return key, None if self.kept.get(key) else self.client.submit(
            _attempt, pickled, pure=False
        )

    def _wait(self, future: Any) -> Any:
        """Dask itself would wait for ever for a new worker."""
        heard, heard_at = 0.0, time.monotonic()
        while time.monotonic() - heard_at < SILENCE_SECONDS:
            with suppress(TimeoutError):
                return future.result(timeout=POLL_SECONDS)
            workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
            if (latest := max((worker["last_seen"] for worker in workers), default=0.0)) > heard:
                heard, heard_at = latest, time.monotonic()
        raise _WorkersLost

    def _keep_finished(self) -> str:
        for key, result in self.finished.items():
            self.client.set_metadata([_KEPT, key], result)
        return (
            f"Every Dask worker has stopped. The scheduler keeps what was finished "
            f"({counted(len(self.finished), 'fit')}). Leave it running, start a worker with: "
            f"dask worker {self.client.scheduler.address}, and run the same command to resume."
        )


def _attempt(pickled: bytes) -> tuple[bytes, Exception | None]:
    """Hand back a task's own error as a value, to tell it from the cluster's.

    The task is unpickled here, since that imports scikit-learn. Left to Dask, it would block the
    worker's network loop, and on a busy machine for long enough to lose the connection.
    """
    import cloudpickle

    with _loading:
        task = pickle.loads(pickled)
    try:
        result = task()
    except Exception as error:
        return b"", error
    return cloudpickle.dumps(result), None


def _cluster_trouble(error: Exception) -> str:
    if isinstance(error, CancelledError | OSError):
        return "The connection to the Dask scheduler was lost. Start it again, and run once more."
    cause = " ".join(str(error).split()).partition(". ")[0]
    return (
        f"The Dask cluster could not run a task ({cause}). Check that the scheduler and every "
        "worker have this version of ImbForest, and enough memory."
    )
