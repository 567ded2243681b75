"""Work on a background thread, and who is waiting for it. Nothing here calls Streamlit."""

import secrets
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, ClassVar, Protocol
from weakref import WeakSet, WeakValueDictionary

from imbforest_core import progress


class Waiter(Protocol):
    @property
    def is_waiting(self) -> bool: ...


class Job:
    """Collects what `work` yields, on a thread of its own, for as long as anyone waits for it.

    No job queues behind another: the engine shares the cores between the fits that are running.
    """

    by_token: ClassVar[WeakValueDictionary[str, "Job"]] = WeakValueDictionary()

    def __init__(self, work: Callable[[], Iterable[Any]], waiter: Waiter) -> None:
        self.token = secrets.token_hex(16)
        """Only those who wait for the job are told it."""
        self.by_token[self.token] = self
        self.items: list[Any] = []
        self.draft: Any = None
        """The latest rough result, while there is no final one."""
        self.error: Exception | None = None
        self.fraction = 0.0
        self.message = ""
        self.abandoned = False
        self.finished = threading.Event()
        self._started = time.monotonic()
        self._lock = threading.Lock()
        # Held weakly, so that a closed tab stops waiting once its session is gone.
        self._waiters: WeakSet[Waiter] = WeakSet([waiter])
        threading.Thread(target=self._run, args=(work,), name="job", daemon=True).start()

    def join(self, waiter: Waiter) -> bool:
        """Wait for this job too. False if it has already been given up."""
        with self._lock:
            self._waiters.add(waiter)
            return not self.abandoned

    def leave(self, waiter: Waiter) -> None:
        """Stop waiting. The work stops at its next report if nobody else is."""
        with self._lock:
            self._waiters.discard(waiter)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def _watch(self, fraction: float, message: str) -> None:
        with self._lock:
            self.abandoned = self.abandoned or not any(each.is_waiting for each in self._waiters)
        if self.abandoned:
            raise progress.Cancelled
        self.fraction, self.message = min(max(fraction, self.fraction), 1.0), message

    def _run(self, work: Callable[[], Iterable[Any]]) -> None:
        try:
            with progress.watch(self._watch), progress.drafts_to(partial(setattr, self, "draft")):
                for item in work():
                    self.items.append(item)
                    self._watch(self.fraction, self.message)
        except progress.Cancelled:
            self.items = []
        except Exception as error:
            self.error = error
        finally:
            self.finished.set()
            self.draft = None


class JobStore:
    """Jobs by name and key. Of each name it keeps the `size` most recently used."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._jobs: defaultdict[str, OrderedDict[Hashable, Job]] = defaultdict(OrderedDict)
        # Two runs of one visitor's page can overlap, and visitors share the samples' jobs.
        self._lock = threading.Lock()

    def copy(self) -> "JobStore":
        twin = JobStore(self._size)
        with self._lock:
            twin._jobs.update({name: jobs.copy() for name, jobs in self._jobs.items()})
        return twin

    def get(self, name: str, key: Hashable) -> Job | None:
        with self._lock:
            return self._jobs[name].get(key)

    def put(self, name: str, key: Hashable, job: Job) -> None:
        with self._lock:
            jobs = self._jobs[name]
            jobs[key] = job
            jobs.move_to_end(key)
            while len(jobs) > self._size:
                jobs.popitem(last=False)

    def discard(self, unwanted: Callable[[Any, Job], bool]) -> None:
        """Forget every job for which `unwanted(key, job)` is true."""
        with self._lock:
            for jobs in self._jobs.values():
                for key in [key for key, job in jobs.items() if unwanted(key, job)]:
                    del jobs[key]
