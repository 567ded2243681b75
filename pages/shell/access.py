"""Who may use the app: anyone on this machine, or else only those whose link carried its key."""

import hashlib
import os
import secrets
import socket
import threading
import webbrowser
from functools import cache
from urllib.parse import quote, urlencode

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from imbforest_core.cli.launch import EVERY_INTERFACE, KEY_VARIABLE, THIS_MACHINE

_REFUSAL = (
    "This ImbForest needs its key. Open the whole link that it printed when it started, which ends "
    "in ?key=..., or ask for it. Your browser must accept cookies from this address.\n"
)


@cache
def key_for(address: str | None) -> str | None:
    """The key of a server on `address`. It is decided here, so that `streamlit run` has one too."""
    unchosen = None if address in THIS_MACHINE else secrets.token_urlsafe(24)
    return os.environ.get(KEY_VARIABLE) or unchosen


def _stamp(key: str) -> str:
    """What the cookie holds, so that a key which is also used elsewhere is not left in browsers."""
    return hashlib.sha256(b"imbforest " + key.encode(errors="replace")).hexdigest()


class KeyGate:
    """Stands before every route: the pages, uploads, downloads, media and the socket."""

    def __init__(self, app: ASGIApp) -> None:
        key = key_for(st.get_option("server.address"))
        self._app, self._stamp = app, _stamp(key) if key else ""
        # A browser keeps cookies by host alone, and one host may run several of these.
        self._cookie = f"imbforest_key_{st.get_option('server.port')}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = not self._stamp or scope["type"] == "lifespan"
        answer = self._app if is_open else self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        key = request.query_params.get("key")
        stamps = request.cookies.get(self._cookie, ""), "" if key is None else _stamp(key)
        is_admitted = any(
            secrets.compare_digest(stamp.encode(), self._stamp.encode()) for stamp in stamps
        )
        if request.scope["type"] == "websocket":
            return self._app if is_admitted else WebSocketClose()
        if not is_admitted:
            return PlainTextResponse(_REFUSAL, 403)
        return self._app if key is None else self._without_key(request)

    def _without_key(self, request: HTTPConnection) -> Response:
        """Swap the key for a cookie, so that the app never sees it and no address shows it."""
        # With two slashes in front, the path would be the name of another host.
        path = quote("/" + request.scope["path"].lstrip("/"))
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "key"])
        response = RedirectResponse(f"{path}?{query}" if query else path)
        # Lax and not Strict, or the link would not work from an email or a course's page.
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(
            self._cookie, self._stamp, httponly=True, samesite="lax", secure=is_secure
        )
        return response


def link(host: str, key: str | None) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    name, port = f"[{host}]" if ":" in host else host, st.get_option("server.port")
    folder = quote(st.get_option("server.baseUrlPath").strip("/"))
    query = f"?{urlencode({'key': key})}" if key else ""
    return f"{scheme}://{name}:{port}/{folder}{query}"


def announce() -> None:
    """Print the link and open it, once the port is settled. Streamlit opens none for an App."""
    address = st.get_option("server.address")
    key, is_everywhere = key_for(address), not address or address in EVERY_INTERFACE
    if key:
        shared = link(socket.gethostname() if is_everywhere else address, key)
        print(f"\n  Only those with this link can use ImbForest:\n\n  {shared}\n", flush=True)
    if not st.get_option("server.headless"):
        own = link("localhost" if is_everywhere else address, key)
        threading.Thread(target=webbrowser.open, args=(own,), daemon=True).start()
