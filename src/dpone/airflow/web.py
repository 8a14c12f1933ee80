"""The web UI as Airflow serves it: its users are Airflow's, and its project is the deployment."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import attrs
from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from airflow.api_fastapi.core_api.security import bearer_scheme, get_user
from airflow.configuration import conf
from fastapi import FastAPI, HTTPException, Request

from dpone.airflow.site import Site
from dpone.composition.console import deployment_console
from dpone.domain.access import AccessCode, Visitor
from dpone.web.app import create_app
from dpone.web.lanes import Lane

# Rights are asked for by this DAG's id. Without an id, some auth managers are content with a right
# on any one DAG; with it, they want the right on all DAGs, or on this name.
RIGHTS = "dpone.ui"

_asking = Lane(4, 400)


def airflow_app(home: str) -> FastAPI:
    project = os.environ.get("DPONE_UI_PROJECT")
    console = deployment_console(_site, Path(project) if project else None)
    return create_app(console, AirflowDoor(), home)


def _site() -> tuple[Path, str]:
    """As the loader finds it from the DAGs' folder."""
    site = Site.of(Path(conf.get("core", "dags_folder"), "dpone_dags.py"), None, None)
    return site.store, site.environment


@attrs.frozen
class AirflowDoor:
    async def admit(self, request: Request) -> Visitor:
        try:
            user = await get_user(request, None, await bearer_scheme(request))
        except HTTPException:
            raise AccessCode.ANONYMOUS.error(
                "You are not signed in.", fix="Sign in to Airflow, then open this page again."
            ) from None
        return await _asking.run(partial(_visitor, user))


def _visitor(user: Any) -> Visitor:
    """Not by custom view: the simple auth manager lets a viewer write to those."""
    may = partial(get_auth_manager().is_authorized_dag, user=user, details=DagDetails(id=RIGHTS))
    if not may(method="GET"):
        raise AccessCode.FORBIDDEN.error(
            "You may not read these pages.",
            fix=f"Ask for the right to read all DAGs, or the DAG `{RIGHTS}`.",
        )
    return Visitor(user.get_name(), editor=bool(may(method="PUT")))
