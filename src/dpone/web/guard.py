"""Stands before every route, so that a new one is closed without anyone thinking of it."""

from base64 import b64encode
from hashlib import sha256
from typing import Protocol
from urllib.parse import urlsplit

import attrs
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dpone.domain.access import AccessCode, Visitor
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError
from dpone.web.failures import failure, only_editors
from dpone.web.pages import CLOSED_STYLE

MOST_BYTES = 4 * 1024 * 1024

_CLOSED_STYLE = b64encode(sha256(CLOSED_STYLE.encode()).digest()).decode()
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    f"frame-ancestors 'none'; style-src 'self' 'sha256-{_CLOSED_STYLE}'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Door(Protocol):
    async def admit(self, request: Request) -> Visitor | Response:
        """Who it is, or the answer to a step of signing in. Anyone else is a `DponeError`."""


@attrs.frozen
class Guard:
    app: ASGIApp
    door: Door

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            answer = await self._answer(request)
        except DponeError as error:
            answer = failure(request, error)
        return await answer(scope, receive, sending)

    async def _answer(self, request: Request) -> ASGIApp:
        visitor = await self.door.admit(request)
        if isinstance(visitor, Response):
            return visitor
        request.state.visitor = visitor
        if request.method not in ("GET", "HEAD"):
            if not visitor.editor:
                raise only_editors()
            _require_own_site(request)
            _require_small(request)
        return self.app


def _require_own_site(request: Request) -> None:
    """By what a browser says and no page can forge, so that no page needs to hold a token.

    A request that says neither is no browser's, and must carry a credential other than a cookie.
    """
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        own = site == "same-origin"
    elif origin := headers.get("origin"):
        own = urlsplit(origin).netloc == headers.get("host")
    else:
        own = headers.get("authorization", "").lower().startswith("bearer ")
    if not own:
        raise AccessCode.FORBIDDEN.error(
            "This request did not come from one of these pages.",
            fix="Open the page, and act there.",
        )


def _require_small(request: Request) -> None:
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or not length.isdecimal() or int(length) > MOST_BYTES:
        raise ProjectCode.USAGE.error(
            "A request must state its length, which is at most 4 MiB.", fix="Send less."
        )
