"""The FastAPI app."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException as AnyHttpException

from dpone.app.console.ports import Console
from dpone.domain.digest import digest
from dpone.domain.errors import DponeError
from dpone.web import failures
from dpone.web.guard import Door, Guard
from dpone.web.routes import activity, api, dashboard, editor, graph, quarantine

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def create_app(console: Console, door: Door, home: str | None = None) -> FastAPI:
    """`home` is the address of the server that mounts it, if one does."""
    # A trace would hold the address that signs in. Earlier versions of FastAPI ignore the setting.
    untraced: Any = {"exclude": lambda _: True, "auto_configure": False}
    app = FastAPI(
        title="dpone",
        version=version("dpone-engine"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
        telemetry=untraced,
    )
    app.state.console, app.state.home = console, home
    app.add_middleware(Guard, door=door)
    for kind in (DponeError, RequestValidationError, AnyHttpException):
        app.add_exception_handler(kind, failures.handle)
    app.include_router(api.router)
    for module in (dashboard, quarantine, editor, graph, activity):
        app.include_router(module.router, include_in_schema=False)
    static = {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}

    @app.get("/static/{name}", include_in_schema=False)
    async def static_file(name: str, request: Request) -> Response:
        if name not in static:
            raise HTTPException(404)
        headers = {"etag": f'"{digest(static[name])}"', "cache-control": "private, no-cache"}
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(static[name], headers=headers, media_type=_TYPES[name.rpartition(".")[2]])

    return app
