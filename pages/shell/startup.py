"""Load the heavy libraries and the compiled kernels as soon as the first page is drawn."""

import gc
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

import streamlit as st

from imbforest_core.examples.samples import DEFAULT_SAMPLE, load_sample
from imbforest_core.trees.cache import start_compiling

HEAD_START_SECONDS = 5
"""The longest that the first page has the processor to itself."""

_may_begin = threading.Event()
_importing = threading.Lock()
_warming: list[Any] = []
"""While the kernels are being prepared, Numba's record of what it has had to compile."""


@contextmanager
def _no_collection() -> Iterator[None]:
    """Imports make many objects that all live on, so looking for garbage only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _prepare() -> None:
    wait_for_growing = start_compiling()
    with ExitStack() as warming:
        with _importing:
            load_sample(DEFAULT_SAMPLE)  # While the browser loads its scripts.
            _may_begin.wait(HEAD_START_SECONDS)
            with _no_collection():
                import imbforest_core.models.rfq
                import imbforest_core.study.study
                import imbforest_core.taxonomy.event_map  # noqa: F401
                from imbforest_core.trees import warmup

            _warming.append(warming.enter_context(warmup.record_compiling()))
            warming.callback(_warming.clear)
            warming.enter_context(warmup.compiler_lock)
        warmup.warm_up_fitting(wait_for_growing)


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    threading.Thread(target=_prepare, name="startup", daemon=True).start()
    yield


def begin() -> None:
    _may_begin.set()


def wait_for_imports(*, is_front_page: bool) -> None:
    """Two threads that import scikit-learn at once can each be handed half of the other's.

    The server's first page, if it is the default sample's table, needs none of it.
    """
    if is_front_page and not st.query_params and not _may_begin.is_set():
        return
    begin()
    if _importing.locked():
        with st.spinner("Starting…"), _importing:
            pass


def _watch_compiling() -> None:
    if not _warming:
        st.rerun()
    if any(recorder.buffer for recorder in _warming):
        st.info(
            "First launch: the tree engine is being compiled for this computer. It happens once, "
            "and can take half a minute.",
            icon=":material/hourglass_top:",
        )


def show_first_launch_note() -> None:
    if _warming:
        # Each look has the browser go over the whole page, on cores that the compiler needs.
        st.fragment(_watch_compiling, run_every=3 if start_compiling() else 1)()
