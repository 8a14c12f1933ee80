"""The app as a server of its own: on loopback, behind links that sign in."""

import os
import secrets
import socket
from collections.abc import Callable, Mapping
from typing import Self

import attrs
import uvicorn
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from dpone.app.console.ports import Console
from dpone.domain.access import AccessCode, Visitor
from dpone.web.app import create_app

HOST, LOGIN = "127.0.0.1", "/login"
USUAL_PORT = 8642


@attrs.frozen
class Keys:
    """A key signs in, or is a program's bearer token. Keys and sessions end with the process."""

    cookie: str
    keys: Mapping[Visitor, str]
    sessions: Mapping[Visitor, str]

    @classmethod
    def fresh(cls, user: str, port: int) -> Self:
        visitors = (Visitor(user, editor=True), Visitor(f"a viewer of {user}", editor=False))
        keys, sessions = ({each: secrets.token_urlsafe() for each in visitors} for _ in range(2))
        # A browser keeps cookies by host alone, and two servers must not replace each other's.
        return cls(f"dpone_{port}", keys, sessions)

    async def admit(self, request: Request) -> Visitor | Response:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if request.url.path == LOGIN:
            visitor = _holder(self.keys, request.query_params.get("key", ""))
            response = RedirectResponse("/", 303)
            response.set_cookie(self.cookie, self.sessions[visitor], httponly=True, samesite="lax")
            return response
        if scheme.lower() == "bearer":
            return _holder(self.keys, token)
        return _holder(self.sessions, request.cookies.get(self.cookie, ""))


def _holder(known: Mapping[Visitor, str], given: str) -> Visitor:
    for visitor, secret in known.items():
        if secrets.compare_digest(secret.encode(), given.encode(errors="replace")):
            return visitor
    raise AccessCode.ANONYMOUS.error(
        "You are not signed in.", fix="Open the link that `dpone ui` printed when it started."
    )


def serve(console: Console, user: str, port: int | None, ready: Callable[[str, str], None]) -> None:
    """Until a signal. `ready` is given the links of an editor and of a viewer."""
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        door = Keys.fresh(user, port)
        # An access log would hold the keys.
        config = uvicorn.Config(create_app(console, door), access_log=False, log_level="warning")
        ready(*(f"http://{HOST}:{port}{LOGIN}?key={key}" for key in door.keys.values()))
        uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    """Without a port, the usual one or else any."""
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise AccessCode.PORT.error(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            fix="Choose another `--port`, or leave it out.",
        ) from None
    # Connections inherit this. Without it, each answer would wait for the browser's delayed ack.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
