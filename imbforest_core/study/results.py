"""Results that are worked out when first asked for, and kept under the choices they depend on."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, overload

from imbforest_core import progress
from imbforest_core.blas import one_blas_thread
from imbforest_core.digests import digest

T = TypeVar("T")
KEPT = 3
"""Of each result, the values most recently used. A forest is large."""
_PATIENCE_SECONDS = 0.1


class ResultStore:
    """One table's results. Several threads may use it, and no value is worked out twice at once."""

    def __init__(self, dataset_key: str) -> None:
        self.dataset_key = dataset_key
        self._lock = threading.Lock()
        self._values: defaultdict[str, OrderedDict[str, Any]] = defaultdict(OrderedDict)
        self._at_work: defaultdict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        """A lock cannot be pickled, and every result can be worked out again."""
        return ResultStore, (self.dataset_key,)

    def find(self, name: str, key: str) -> list[Any]:
        """A list of the value, or an empty one."""
        with self._lock:
            if key not in (values := self._values[name]):
                return []
            values.move_to_end(key)
            return [values[key]]

    def keep(self, name: str, key: str, value: Any) -> None:
        with self._lock:
            (values := self._values[name])[key] = value
            values.move_to_end(key)
            while len(values) > KEPT:
                values.popitem(last=False)

    def work_out(self, name: str, key: str, work: Callable[[], T]) -> T:
        with self._lock:
            turn = self._at_work[name, key]
        while not turn.acquire(timeout=_PATIENCE_SECONDS):
            progress.report(0.0)  # So that the wait can be cancelled.
        try:
            for value in self.find(name, key):
                return value
            with one_blas_thread():
                self.keep(name, key, value := work())
            return value
        finally:
            with self._lock:
                self._at_work.pop((name, key), None)
            turn.release()


@dataclass(frozen=True, eq=False)
class Pending(Generic[T]):
    """One result of one study, whether or not it has been worked out. A page runs it as a job."""

    store: ResultStore
    name: str
    title: str
    """Says what is being done while it is worked out."""
    key: str
    work: Callable[[], T]

    def get(self) -> T:
        for value in self.store.find(self.name, self.key):
            return value
        return self.store.work_out(self.name, self.key, self.work)

    def keep(self, value: T) -> None:
        """Take a value that was worked out elsewhere, such as for another visitor."""
        self.store.keep(self.name, self.key, value)


class KeptProperty(Generic[T]):
    """Like `cached_property`, but kept in the study's store, under a digest of `depends_on`."""

    def __init__(
        self, title: str, depends_on: Callable[[Any], object], work: Callable[[Any], T]
    ) -> None:
        self._title, self._depends_on, self._work = title, depends_on, work
        self.__doc__ = work.__doc__

    def of(self, study: Any) -> Pending[T]:
        key, name = digest(self._depends_on(study)), self._work.__name__
        return Pending(study.store, name, self._title, key, lambda: self._work(study))

    @overload
    def __get__(self, study: None, owner: type) -> Self: ...
    @overload
    def __get__(self, study: object, owner: type) -> T: ...
    def __get__(self, study: Any, owner: type) -> Any:
        return self if study is None else self.of(study).get()


def result(
    title: str, depends_on: Callable[[Any], object]
) -> Callable[[Callable[[Any], T]], KeptProperty[T]]:
    return lambda work: KeptProperty(title, depends_on, work)
