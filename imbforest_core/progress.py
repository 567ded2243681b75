"""Progress, drafts and cancellation for long work.

The watcher lives in a context variable, so that `fit(X, y)` keeps scikit-learn's signature and
still reports to whoever is waiting. With no watcher, every call here does nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

Watcher = Callable[[float, str], None]
Receiver = Callable[[Any], None]


class Cancelled(BaseException):
    """Raised by a watcher to stop the work.

    Like KeyboardInterrupt it is no `Exception`, so code that survives a failing method or fold
    does not swallow it.
    """


@dataclass(frozen=True)
class _Span:
    watcher: Watcher
    start: float = 0.0
    width: float = 1.0
    message: str = ""


_span: ContextVar[_Span | None] = ContextVar("progress_span", default=None)


@contextmanager
def _within(span: _Span | None) -> Iterator[None]:
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)


@contextmanager
def watch(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(fraction done, message)` as the enclosed work goes on.

    >>> with watch(lambda done, message: print(done, message)), stage(0.5, 1.0, "second half"):
    ...     report(0.5)
    0.5 second half
    0.75 second half
    """
    with _within(_Span(watcher)):
        yield


@contextmanager
def stage(start: float, end: float, message: str = "") -> Iterator[None]:
    """Count the enclosed work as the part from `start` to `end` of the current stage."""
    span = _span.get()
    if span is not None:
        span = replace(
            span,
            start=span.start + start * span.width,
            width=(end - start) * span.width,
            message=message or span.message,
        )
    with _within(span):
        report(0.0)
        yield


def step(index: int, count: int, message: str = "") -> AbstractContextManager[None]:
    """The stage for item `index` of `count` equal items."""
    return stage(index / count, (index + 1) / count, message)


def report(fraction: float) -> None:
    """Say how much of the current stage is done. This is where `Cancelled` is raised."""
    span = _span.get()
    if span is not None:
        span.watcher(span.start + fraction * span.width, span.message)


class Draft(NamedTuple):
    """The work after `done` of `whole` trees or folds. It holds only until the receiver returns."""

    scores: Callable[[], Any]
    """Works out the held-out scores, which are NaN where there is none yet."""
    done: int
    whole: int
    lacking: str = ""
    """What else the model is still without, if it is more than its trees."""


_receiver: ContextVar[Receiver | None] = ContextVar("draft_receiver", default=None)


@contextmanager
def drafts_to(receiver: Receiver | None) -> Iterator[None]:
    """The enclosed work may give `receiver` rough results before it ends."""
    token = _receiver.set(receiver)
    try:
        yield
    finally:
        _receiver.reset(token)


def draft_receiver() -> Receiver | None:
    return _receiver.get()
