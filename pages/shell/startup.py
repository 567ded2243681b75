"""Load the heavy libraries and the compiled kernels while the browser is still opening."""

import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

# Loading the kernels from disk takes less than this, and compiling them far more.
_LOADING_SECONDS = 3.0

COMPILING_NOTE = (
    "This is the first launch, so the tree engine is being compiled for this computer. That takes "
    "about 20 seconds, once."
)

_importing = threading.Lock()
_warming_since: float | None = None


def _prepare() -> None:
    global _warming_since
    with _importing:
        import imbforest_core.analysis.event_map
        import imbforest_core.models.rfq  # noqa: F401
        from imbforest_core.trees.warmup import warm_up
    _warming_since = time.monotonic()
    try:
        warm_up()
    finally:
        _warming_since = None


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    threading.Thread(target=_prepare, name="startup", daemon=True).start()
    yield


def wait_for_imports() -> None:
    """Two threads that import scikit-learn at once can each be handed the other's half of it."""
    if _importing.locked():
        with st.spinner("Starting…"), _importing:
            pass


def is_compiling() -> bool:
    since = _warming_since
    return since is not None and time.monotonic() - since > _LOADING_SECONDS
