"""The page's address, and coming back to it after a reload or a lost connection.

A sample, a method and a q fit in the address, which anyone can then follow. All other work stays
in this server's memory, under a token in the address that counts only in the browser that got it.
"""

import copy
import secrets
import threading
import time
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from imbforest_core.examples.samples import DEFAULT_SAMPLE
from imbforest_core.models.methods import DEFAULT_METHOD, METHODS
from imbforest_core.study.analysis import Analysis
from imbforest_core.threshold.rules import UNCHOSEN
from pages.shell import assets, state

KEPT_SECONDS = 2 * 3600
KEPT_PER_BROWSER = 6
UPLOAD = "upload"
_COOKIE = "imbforest_browser"
_PARAMETERS = ("data", "method", "q", "model", "work")
_LOST = (
    "Your earlier work is no longer here: the app was restarted or left for hours, or the address "
    "is from another browser. {gone}Every choice is back at its default. If you saved a study, "
    "open it in the sidebar."
)
_WRITER = st.components.v2.component("address", js=assets.read("address.js"))


@dataclass(frozen=True)
class _KeptWork:
    browser: str
    values: dict[str, Any]
    seen: float


_kept: dict[str, _KeptWork] = {}
_kept_lock = threading.Lock()
_work_keys = {state.OPENED_MODEL}
_companion_keys = {"visit"}


def keep_on_reload(*keys: str, is_work: bool = True) -> None:
    """Have these keys of the session state restored, each as a shallow copy.

    One that `is_work` holds a visitor's own input, so its presence is reason to keep the session.
    """
    (_work_keys if is_work else _companion_keys).update(keys)


def arrive() -> None:
    """At the start of a session, restore what its address stands for, or say that it is lost."""
    if "browser" in st.session_state:
        return
    browser = str(st.context.cookies.get(_COOKIE) or "")
    st.session_state["browser"] = browser if browser.isalnum() else secrets.token_hex(16)
    # A token of its own, so that a duplicated tab does not overwrite the first one's work.
    st.session_state["token"] = secrets.token_hex(8)
    # Taken out, or the browser would offer these again after a lost connection, and not today's.
    asked = {name: st.query_params.pop(name) for name in _PARAMETERS if name in st.query_params}
    with _kept_lock:
        kept = _kept.get(asked.get("work", ""))
    if kept is not None and kept.browser == browser:
        st.session_state.update({key: copy.copy(value) for key, value in kept.values.items()})
    elif "visit" not in st.session_state:
        _follow_link(asked)


def _follow_link(asked: dict[str, str]) -> None:
    key = asked.get("data", DEFAULT_SAMPLE)
    shown = key if key in state.SHIPPED else DEFAULT_SAMPLE
    st.session_state["visit"] = visit = state.Visit.of(state.load_shipped(shown), shown)
    if key == UPLOAD or "work" in asked or "model" in asked:
        gone = "Your uploaded table is gone, and this is a sample. " * (key == UPLOAD)
        visit.notice = _LOST.format(gone=gone + "The saved model was closed. " * ("model" in asked))
    elif key != shown:
        visit.notice = "The address names data that are not here. This is the default sample."
    elif (method := asked.get("method", DEFAULT_METHOD)) not in METHODS:
        visit.notice = "The address names a method that is not here. This is the default one."
    else:
        state.set_method(method)
        try:
            if "q" in asked:
                state.set_q(float(asked["q"]))
        except ValueError:
            visit.notice = "The q in the address is not a number from 0 to 1, so it was left out."


def _fits_in_a_link() -> bool:
    visit = state.visit()
    analysis = visit.analysis
    plain = Analysis.of(visit.dataset, method=analysis.method, rule=analysis.rule)
    return (
        state.is_shipped(visit.dataset)
        and replace(analysis, data=plain.data, tried=()) == plain
        and analysis.rule.kind in (UNCHOSEN, "q")
        and visit.stale is None
        and not any(st.session_state.get(key) is not None for key in _work_keys)
    )


def parameters() -> dict[str, str | None]:
    """What a reload should restore. None leaves a parameter out."""
    visit, is_link = state.visit(), _fits_in_a_link()
    method, rule = visit.analysis.method, visit.analysis.rule
    return {
        "data": visit.sample_key or UPLOAD,
        "method": method if is_link and method != DEFAULT_METHOD else None,
        "q": repr(rule.value) if is_link and rule.kind == "q" else None,
        "model": UPLOAD if state.OPENED_MODEL in st.session_state else None,
        "work": None if is_link else st.session_state["token"],
    }


def keep_work() -> None:
    """Note where the session stands, and forget the work that nobody has come back to."""
    session, now = st.session_state, time.monotonic()
    values = {key: session[key] for key in {*_work_keys, *_companion_keys} if key in session}
    work = None if _fits_in_a_link() else _KeptWork(session["browser"], values, now)
    with _kept_lock:
        _kept.pop(session["token"], None)
        if work is not None:
            _kept[session["token"]] = work
        own = [token for token, kept in _kept.items() if kept.browser == session["browser"]]
        old = [token for token, kept in _kept.items() if now - kept.seen > KEPT_SECONDS]
        for token in {*own[:-KEPT_PER_BROWSER], *old}:
            del _kept[token]


def write_address(page: str) -> None:
    """Changing page empties the address, so naming the `page` has it written again."""
    cookie = f"{_COOKIE}={st.session_state['browser']}; path=/; SameSite=Strict"
    data = {"parameters": parameters(), "page": page, "cookie": cookie}
    _WRITER(key="address", data=data, on_reconnected_change=lambda: None)
