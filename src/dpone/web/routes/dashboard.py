"""The overview, and the pages of one contract."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from dpone.app.console import dashboard, journal
from dpone.domain.quality.report import Status
from dpone.domain.results import health
from dpone.domain.results.health import Health
from dpone.domain.results.queries import Filter, Order
from dpone.web import charts, lanes
from dpone.web.pages import page
from dpone.web.paging import Paging
from dpone.web.parameters import Blank, PageNumber, Ports, Short, Text, Who

router = APIRouter()


@router.get("/")
@lanes.pages
def overview(
    request: Request,
    ports: Ports,
    q: Short = "",
    only: Annotated[Health | None, Blank] = None,
    number: PageNumber = 1,
) -> Response:
    found = dashboard.overview(q, only, ports=ports)
    paging = Paging(number, 50, len(found.matching))
    healths = health.WORST_FIRST
    return page(request, "overview", found=found, paging=paging, q=q, only=only, healths=healths)


@router.get("/contracts/{name:path}")
@lanes.pages
def contract(
    request: Request,
    ports: Ports,
    who: Who,
    name: str,
    series: Text = None,
    audit: Text = None,
    days: Annotated[int, Query(ge=1, le=3_660)] = 30,
    history: Annotated[bool | None, Blank] = None,
    status: Annotated[Status | None, Blank] = None,
    dimension: Text = None,
    check: Text = None,
    anomalous: bool = False,
    order: Order = "worst",
    after: Text = None,
) -> Response:
    statuses = (status,) if status else ()
    only = Filter(statuses=statuses, check=check, dimension=dimension, anomalous=anomalous)
    question = dashboard.Question(name, series, audit, days, bool(history), only, order, after)
    found = dashboard.dashboard(question, trusted=who.editor, ports=ports)
    names = Counter((each["origin"], each["job"]) for each in found.standing.latest)
    return page(
        request,
        "contract",
        twins={name for name, count in names.items() if count > 1},
        found=found,
        question=question,
        chart=charts,
        trend=charts.trend(found.trend),
        freshness=health.freshness(found.checks),
        dimensions=health.by_dimension(found.checks),
    )


@router.get("/versions/{name}")
@lanes.pages
def version(
    request: Request,
    ports: Ports,
    who: Who,
    name: str,
    version: int | None = None,
    done: Text = None,
) -> Response:
    contract, numbers = dashboard.written(name, version, ports=ports)
    shown = numbers[-1] if version is None else version
    return page(
        request,
        "version",
        name=name,
        contract=contract,
        numbers=numbers,
        shown=shown,
        done=journal.actions(only=done, trusted=who.editor, ports=ports).items if done else [],
    )
