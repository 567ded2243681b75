"""Long work on a page: in the background, with progress and Cancel.

    ranking = jobs.run("importance", lambda: rank(dataset, settings), title="Ranking the columns",
                       dataset=dataset, settings=settings, inputs=(with_intervals,))
    if ranking is not None:
        ...

Call it on every run of the page. Until there is a result it draws the progress, the error or the
way to start again where it stands, and it reruns the page when there is something new. The work
makes no Streamlit call, session state included, and reports through `imbforest_core.progress`.
It goes on across page changes. Results may be shared, so never change one in place.
"""

import gc
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.errors import ImbForestError
from imbforest_core.models.settings import ModelSettings
from pages.shell import address, state, text
from pages.shell.progress_bar import look_at, show_bar
from pages.shell.workers import Job, JobStore

T = TypeVar("T")

QUICK_SECONDS = 0.25
"""Work that ends this soon shows no progress bar at all."""
POLL_SECONDS = 10
"""For what a bar cannot tell, such as that its visitor no longer waits for a shared job."""
GRACE_SECONDS = 20
"""A job goes on this long for a browser that has gone, in case it is only reloading."""
KEPT_PER_VISITOR = 3
KEPT_FOR_EVERYONE = 12

_everyone = JobStore(KEPT_FOR_EVERYONE)
_everyone_lock = threading.Lock()


class Options(TypedDict, total=False):
    """What a result depends on, which is its key, and how its job starts."""

    dataset: Dataset
    """The job is cancelled when the visitor's data change."""
    settings: ModelSettings
    """The job is cancelled when the sidebar's settings change."""
    inputs: Hashable
    """Everything else that the result depends on."""
    shared: bool
    """Compute it once for all visitors. By default, when `dataset` is a shipped sample; never when
    it is anything else. Say False if `inputs` stand for an upload, and True if there is no
    `dataset` and nothing of the visitor's."""
    button: str | None
    """Start only when a button with this label is pressed, unless the result is already there."""
    drafts: list[Any] | None
    """Gets the work's latest draft, if it has one, and the page is run again for each."""


class _Key(NamedTuple):
    dataset: str | None
    settings: str | None
    inputs: Hashable


@dataclass
class _Wait:
    """One visitor's interest in an unfinished job."""

    job: Job
    key: _Key
    title: str
    dataset_then: str
    settings_then: ModelSettings

    def is_stale(self) -> bool:
        return (
            self.key.dataset is not None and self.dataset_then != state.current_dataset().key
        ) or (self.key.settings is not None and self.settings_then != state.current_settings())


@dataclass(eq=False)
class _Visitor:
    kept: JobStore = field(default_factory=lambda: JobStore(KEPT_PER_VISITOR))
    waits: dict[str, _Wait] = field(default_factory=dict)
    cancelled: dict[str, _Key] = field(default_factory=dict)
    dataset: str | None = None
    sidebar: DeltaGenerator | None = None
    left_at: float | None = None
    """When the browser was disconnected, if it still is."""

    @property
    def is_waiting(self) -> bool:
        return self.left_at is None or time.monotonic() - self.left_at < GRACE_SECONDS

    def __copy__(self) -> "_Visitor":
        """For a reloaded page, which has the results so far and waits for the rest."""
        twin = _Visitor(self.kept.copy(), cancelled=dict(self.cancelled), dataset=self.dataset)
        twin.waits = {name: wait for name, wait in list(self.waits.items()) if wait.job.join(twin)}
        return twin

    def stop_waiting(self, name: str) -> None:
        if (wait := self.waits.pop(name, None)) is None:
            return
        if wait.job.finished.is_set() and not wait.job.abandoned:
            self.kept.put(name, wait.key, wait.job)
        wait.job.leave(self)


address.keep_on_reload("jobs", is_work=False)


def _mark_gone(visitor: _Visitor) -> None:
    visitor.left_at = time.monotonic()


@st.cache_resource(scope="session", on_release=_mark_gone, show_spinner=False)
def _while_connected(_visitor: _Visitor) -> _Visitor:
    """Streamlit empties a session's caches when its browser goes, which is how that is known."""
    return _visitor


def _visitor() -> _Visitor:
    return st.session_state.setdefault("jobs", _Visitor())


def run(name: str, work: Callable[[], T], *, title: str, **options: Unpack[Options]) -> T | None:
    """The result of `work()`, or None while there is none.

    `name` is a fixed word for this kind of work. A visitor runs one job of a name at a time, so
    asking for it with other inputs cancels the last.
    """
    items, done = stream(name, lambda: [work()], title=title, **options)
    return items[0] if done else None


def stream(
    name: str, work: Callable[[], Iterable[T]], *, title: str, **options: Unpack[Options]
) -> tuple[list[T], bool]:
    """Like `run`, for a generator: what `work()` has yielded so far, and whether that is all."""
    visitor, dataset = _visitor(), options.get("dataset")
    settings = digest(options["settings"]) if "settings" in options else None
    key = _Key(dataset.key if dataset else None, settings, options.get("inputs"))
    if (wait := visitor.waits.get(name)) and wait.key == key:
        job: Job | None = wait.job
    else:
        visitor.stop_waiting(name)
        job = visitor.kept.get(name, key) or _begin(name, key, work, title, options)
    if job is None:
        return [], False
    if not job.finished.is_set():
        items = list(job.items)
        draft, drafts = job.draft, options.get("drafts")
        shown = {"finished": False, "items": len(items)}
        if drafts is not None:
            shown["draft"] = id(draft)
            if draft is not None:
                drafts.append(draft)
        _show_on_page(name, shown)
        return items, False
    # Streamlit starts a new run without waiting for the last, which may still be here.
    if job.abandoned:
        st.rerun()
    if (wait := visitor.waits.get(name)) and wait.job is job:
        visitor.stop_waiting(name)
    visitor.kept.put(name, key, job)
    if job.error is not None:
        _show_failure(job, job.error)
    return list(job.items), job.error is None


def is_running(name: str) -> bool:
    return name in _visitor().waits


def _begin(
    name: str, key: _Key, work: Callable[[], Iterable[Any]], title: str, options: Options
) -> Job | None:
    """Find or start the job, unless it waits for the visitor to ask."""
    visitor, dataset = _visitor(), options.get("dataset")
    shared = options.get("shared", dataset is not None)
    shared = shared and (dataset is None or state.is_shipped(dataset))
    store = _everyone if shared else JobStore(1)
    with _everyone_lock:
        job = store.get(name, key)
    is_ready = job is not None and job.finished.is_set() and not job.abandoned
    if not is_ready and not _may_start(name, key, title, options):
        return None
    with _everyone_lock:
        store.discard(lambda _, job: job.abandoned)
        job = store.get(name, key)
        if job is None or not job.join(visitor):
            job = Job(work, visitor)
        store.put(name, key, job)
    then = state.current_dataset().key, state.current_settings()
    visitor.waits[name] = _Wait(job, key, title, *then)
    visitor.cancelled.pop(name, None)
    if not job.finished.wait(QUICK_SECONDS) and visitor.sidebar is not None:
        with visitor.sidebar:
            _show_in_sidebar(name, id(job))
    return job


def _may_start(name: str, key: _Key, title: str, options: Options) -> bool:
    was_cancelled = _visitor().cancelled.get(name) == key
    label = "Start again" if was_cancelled else options.get("button")
    if label is None:
        return True
    place = st.empty()
    with place.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            label, key=f"start_{name}", type="primary", icon=":material/play_arrow:"
        )
        if was_cancelled:
            st.caption(f"Cancelled: {text.literal(title)}.")
    if pressed:
        place.empty()
    return pressed


def _show_failure(job: Job, error: Exception) -> None:
    if isinstance(error, ImbForestError):
        text.show_error(error)
        return
    # Any other failure may not happen twice, so it is not kept.
    _visitor().kept.discard(lambda _, kept: kept is job)
    with _everyone_lock:
        _everyone.discard(lambda _, kept: kept is job)
    if not isinstance(error, MemoryError):
        raise error
    text.show_error("Memory ran out. Use fewer trees, larger leaves or a smaller table.")


def _cancel(name: str) -> None:
    visitor = _visitor()
    if wait := visitor.waits.get(name):
        visitor.cancelled[name] = wait.key
        visitor.stop_waiting(name)
    st.rerun()


@st.fragment(run_every=POLL_SECONDS)
def _show_on_page(name: str, shown: dict[str, int]) -> None:
    wait = _visitor().waits.get(name)
    if wait is None or any(look_at(wait.job)[each] != shown[each] for each in shown):
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        show_bar(wait.job, wait.title, shown, is_brief=False)
        st.button("Cancel", key=f"cancel_{name}", on_click=_cancel, args=(name,))


@st.fragment(run_every=POLL_SECONDS)
def _show_in_sidebar(name: str, job_id: int) -> None:
    wait = _visitor().waits.get(name)
    if wait is None or id(wait.job) != job_id or wait.job.finished.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        show_bar(wait.job, wait.title, {"finished": False}, is_brief=True)
        key = f"sidebar_cancel_{name}_{job_id}"
        st.button("Cancel", key=key, on_click=_cancel, args=(name,), type="tertiary")


def show_running() -> None:
    """Cancel the jobs whose data or settings have changed, and list the rest here."""
    visitor = _visitor()
    _while_connected(visitor)
    visitor.left_at = None
    for name, wait in list(visitor.waits.items()):
        if wait.job.finished.is_set() or wait.is_stale():
            visitor.stop_waiting(name)
    # A result may hold its table, and tables that were replaced should not add up.
    before, visitor.dataset = visitor.dataset, state.current_dataset().key
    if before not in (None, visitor.dataset):
        visitor.kept.discard(lambda key, _: key.dataset not in (None, visitor.dataset))
        gc.collect()  # Old runs of a page hold the table in cycles, and none is collected per run.
    visitor.sidebar = st.container()
    with visitor.sidebar:
        st.empty()  # A fragment may only add a job here if something was written first.
        for name, wait in list(visitor.waits.items()):
            _show_in_sidebar(name, id(wait.job))
