"""The page's address, and coming back to it after a reload or a lost connection.

The address is only a view of the Visit. It is read once, as a session begins. A sample's choices
fit in it, and anyone can follow them. All other work stays in this server's memory, for the
browser that did it.
"""

import copy
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from imbforest_core.errors import ImbForestError
from imbforest_core.examples.samples import DEFAULT_SAMPLE
from pages.shell import assets, state

KEPT_SECONDS = 2 * 3600
KEPT_PER_BROWSER = 6
LESSONS = "lessons"
_COOKIE = "imbforest_browser"
_LOST = (
    "Your earlier work is no longer here: the app was restarted or left for hours, or the address "
    "is from another browser. {gone}If you saved a study, open it in the sidebar."
)
_WRITER = st.components.v2.component("address", js=assets.read("address.js"))


@dataclass(frozen=True)
class _KeptWork:
    browser: str
    values: dict[str, Any]
    seen: float
    link: str
    """Its address, if that needs no token. A reload of it finds the history and the jobs here."""


_kept: dict[str, _KeptWork] = {}
_kept_lock = threading.Lock()
_work_keys = {state.OPENED_MODEL}
_companion_keys = {"visit"}


def keep_on_reload(*keys: str, is_work: bool = True) -> None:
    """Have these keys of the session state restored, each as a shallow copy.

    One that `is_work` holds a visitor's own input, which no link can carry, unless it says that
    it `is_untouched`.
    """
    (_work_keys if is_work else _companion_keys).update(keys)


def _lesson_names() -> frozenset[str]:
    from pages.parts.lessons.address import NAMES  # Only Lessons waits for the lessons.

    return NAMES


def _query(parameters: Any) -> str:
    return urlencode(parameters, doseq=True, safe=",")


def arrive(page: str) -> None:
    """At the start of a session, restore what its address stands for, or say that it is lost."""
    session = st.session_state
    if "token" in session:
        return
    cookie = str(st.context.cookies.get(_COOKIE) or "")
    browser = cookie if cookie.isalnum() else secrets.token_hex(16)
    asked = {name: st.query_params.get_all(name) for name in st.query_params}
    # On Lessons a name such as `method` is the lesson's, and never the visitor's own choice.
    names = _lesson_names() if page == LESSONS else frozenset()
    lesson = {name: asked.pop(name)[-1] for name in list(asked) if name in names}
    with _kept_lock:
        own = {token: kept for token, kept in _kept.items() if kept.browser == browser}
    by_link = [kept for kept in own.values() if asked and kept.link == _query(asked)]
    if kept := own.get(asked.get("work", [""])[-1]) or next(reversed(by_link), None):
        session.update({key: copy.copy(value) for key, value in kept.values.items()})
    elif "visit" not in session:
        session["visit"] = _followed(asked)
    if lesson:
        state.visit().lesson = lesson
    # Last, since a second click can cut this run short. Its own, so that a duplicated tab does
    # not overwrite the first one's work.
    session.update(browser=browser, token=secrets.token_hex(8))


def _followed(asked: Any) -> state.Visit:
    from pages.shell import link  # Its modules register their keys here.

    (*_, key), notice = asked.get("data", [DEFAULT_SAMPLE]), None
    shown = key if key in state.SHIPPED else DEFAULT_SAMPLE
    if key == link.UPLOAD or asked.keys() & {"work", "model"}:
        gone = "Your uploaded table is gone, and this is a sample. " * (key == link.UPLOAD)
        gone += "The saved model was closed. " * ("model" in asked)
        notice = _LOST.format(gone=gone or "Only the choices in the address were made. ")
    elif key != shown:
        notice = "The address names data that are not here. This is the default sample."
    try:
        visit = link.follow(shown, asked if key == shown else {})
    except ImbForestError as error:
        visit, notice = link.follow(shown, {}), f"The choices in the address were left out. {error}"
    visit.notice = notice
    return visit


def _holds_work(key: str) -> bool:
    value = st.session_state.get(key)
    return value is not None and not getattr(value, "is_untouched", False)


def _shared() -> tuple[dict[str, Any], bool]:
    """The parameters of every page but Lessons, and whether they carry all of the work."""
    from pages.shell import link

    parameters, is_whole = link.of_visit(state.visit())
    if state.OPENED_MODEL in st.session_state:
        parameters["model"] = [link.UPLOAD]
    return parameters, is_whole and not any(map(_holds_work, _work_keys))


def addresses(page: str) -> dict[str, str]:
    """The query of Lessons, and that of the other pages."""
    (shared, is_whole), lesson = _shared(), state.visit().lesson
    work = {"work": st.session_state["token"]}
    names = _lesson_names() if page == LESSONS else frozenset(lesson)
    beside = {name: value for name, value in shared.items() if name not in names}
    return {
        "shared": _query(shared if is_whole else shared | work),
        "lesson": _query(lesson),
        LESSONS: _query(lesson | (beside if is_whole and beside == shared else beside | work)),
    }


def about_sharing() -> str:
    """What whoever is given this page's address would lack. Empty if nothing."""
    if _shared()[1]:
        return ""
    if state.current_sample_key() is None:
        return "A link cannot carry your table. To share this work, save the study."
    return "Some of these choices cannot travel in a link. To share them all, save the study."


def keep_work() -> None:
    """Note where the session stands, and forget the work that nobody has come back to."""
    session, now, (shared, is_whole) = st.session_state, time.monotonic(), _shared()
    values = {key: session[key] for key in {*_work_keys, *_companion_keys} if key in session}
    work = _KeptWork(session["browser"], values, now, _query(shared) * is_whole)
    with _kept_lock:
        _kept.pop(session["token"], None)
        _kept[session["token"]] = work
        own = [token for token, kept in _kept.items() if kept.browser == session["browser"]]
        # Work that no link could bring back is the last to go.
        own.sort(key=lambda token: not _kept[token].link or token == session["token"])
        old = [token for token, kept in _kept.items() if now - kept.seen > KEPT_SECONDS]
        for token in {*own[:-KEPT_PER_BROWSER], *old}:
            del _kept[token]


def write_address(page: str, paths: list[str]) -> None:
    """`paths` are those of all the pages."""
    session, queries = st.session_state, addresses(page)
    # After a lost connection Streamlit would offer the query that it last saw, and not today's.
    if session.setdefault("first_address", queries["shared"]) != queries["shared"]:
        session["first_address"] = None
        if st.query_params:
            st.query_params.clear()

    def go_back() -> None:
        went = dict(parse_qsl(session["address"]["went"]["query"]))
        state.visit().lesson = {name: went[name] for name in went if name in _lesson_names()}

    cookie = f"{_COOKIE}={session['browser']}; path=/; SameSite=Strict"
    data = queries | {"page": page, "paths": paths, "cookie": cookie, "token": session["token"]}
    _WRITER(key="address", data=data, on_reconnected_change=lambda: None, on_went_change=go_back)
