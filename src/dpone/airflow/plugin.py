"""Mounts the web UI in Airflow's API server. All its processes import this, so it is light."""

import os
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

PREFIX = "/dpone"


class _OnFirstUse:
    """An ASGI app that is built when it is first asked for a page."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._app: Callable[..., Awaitable[None]] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if self._app is None:
            import anyio

            self._app = await anyio.to_thread.run_sync(self._built)
        await self._app(scope, receive, send)

    def _built(self) -> Callable[..., Awaitable[None]]:
        from dpone.airflow.web import airflow_app

        return airflow_app(self._home)


class DponePlugin(AirflowPlugin):
    name = "dpone"

    def __init__(self) -> None:
        if os.environ.get("DPONE_UI", "on").strip().lower() in ("off", "false", "no", "0"):
            return
        base = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
        app = _OnFirstUse(f"{base}/")
        self.fastapi_apps = [{"name": "dpone", "url_prefix": PREFIX, "app": app}]
        # Without a `url_route` it opens as a page of its own, and not in Airflow's sandboxed frame.
        # It is in a menu, because Airflow 3.1 draws one at the top as a button that leads nowhere.
        view = {"name": "Data quality", "href": f"{base}{PREFIX}/", "category": "browse"}
        self.external_views = [view]
