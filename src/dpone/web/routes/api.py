"""JSON for programs. Each answer names its schema, which is in the repository's contracts/."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import JSONResponse

from dpone.app.console import dashboard
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.envelope import envelope
from dpone.domain.quality.report import Origin, Status
from dpone.domain.results import health
from dpone.domain.results.health import ContractListDocument, ContractTextDocument, TrendDocument
from dpone.domain.results.queries import MAX_PAGE, Filter, Order, Scope, result_list
from dpone.web import lanes
from dpone.web.pages import page
from dpone.web.parameters import Ports, Short, Time, Who


async def _only_known(request: Request) -> None:
    """A mistyped filter would otherwise give everything, as if it had matched."""
    described = request.app.openapi()["paths"].get(request.scope["route"].path, {}).get("get")
    known = [p["name"] for p in described["parameters"] if p["in"] == "query"] if described else []
    for name in request.query_params:
        if described and name not in known:
            raise ProjectCode.USAGE.error(
                f"There is no parameter {wording.shown(name)}.", fix=wording.choose(name, known)
            )


router = APIRouter(prefix="/api", dependencies=[Depends(_only_known)])

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The size of a page.")]
After = Annotated[str | None, Query(description="The `next` of the page before.")]


async def _scope(
    contract: Annotated[str | None, Query(description="An id, or `ID@vN` for one version.")] = None,
    origin: Annotated[Origin | None, Query(description="What made the audit.")] = None,
    job: Annotated[str | None, Query(description="The workload or task that ran.")] = None,
    run_id: Annotated[str | None, Query(description="The id of one run.")] = None,
    owner: Annotated[str | None, Query(description="The contract's owner.")] = None,
    series: Annotated[str | None, Query(description="One job's audits of one table.")] = None,
    audit: Annotated[str | None, Query(description="One contract in one run.")] = None,
    since: Annotated[Time, Query(description="A time without a zone is in UTC.")] = None,
    until: Annotated[Time, Query(description="This time itself is left out.")] = None,
    latest: Annotated[bool, Query(description="Only the last audit of each series.")] = False,
) -> Scope:
    return Scope(
        contract=contract,
        origin=origin,
        job=job,
        run_id=run_id,
        owner=owner,
        series=series,
        audit=audit,
        since=since,
        until=until,
        latest=latest,
    )


Within = Annotated[Scope, Depends(_scope)]


@router.get("", include_in_schema=False)
@lanes.pages
def reference(request: Request) -> Response:
    return page(request, "api", paths=request.app.openapi()["paths"])


@router.get("/contracts")
@lanes.pages
def contracts(
    ports: Ports,
    q: Annotated[Short, Query(description="Words in an id, owner, job or table.")] = "",
    only: Annotated[
        health.Health | None, Query(alias="health", description="The worst last verdict.")
    ] = None,
    limit: Limit = 50,
    after: Annotated[int, Query(ge=0, description="The `next` of the page before.")] = 0,
) -> Response:
    """Contracts with their last audits, worst first, as `dpone.contract-list.v1`."""
    found, end = dashboard.overview(q, only, ports=ports).matching, after + limit
    document: ContractListDocument = {
        "schema": "dpone.contract-list.v1",
        **envelope(),
        "total": len(found),
        "contracts": [each.to_document() for each in found[after:end]],
        "next": str(end) if end < len(found) else None,
    }
    return JSONResponse(document)


@router.get("/contracts/{name}")
@lanes.pages
def contract(
    ports: Ports,
    name: Annotated[str, Path(description="The contract's id.")],
    version: Annotated[int | None, Query(description="The default is the latest.")] = None,
) -> Response:
    """One version of a contract, as `dpone.contract-text.v1`."""
    found, numbers = dashboard.written(name, version, ports=ports)
    document: ContractTextDocument = {
        "schema": "dpone.contract-text.v1",
        **envelope((), found.notices),
        "contract": found.ref,
        "owner": found.owner,
        "versions": list(numbers),
        "checks": [check.id for check in found.checks],
        "yaml": found.text,
    }
    return JSONResponse(document)


@router.get("/results")
@lanes.pages
def results(
    ports: Ports,
    who: Who,
    scope: Within,
    status: Annotated[list[Status] | None, Query(description="Repeatable.")] = None,
    check: Annotated[str | None, Query(description="The id of one check.")] = None,
    dimension: Annotated[str | None, Query(description="Such as `completeness`.")] = None,
    anomalous: Annotated[bool, Query(description="Only flagged results.")] = False,
    order: Annotated[Order, Query(description="The default is `newest`.")] = "newest",
    limit: Limit = 50,
    after: After = None,
) -> Response:
    """The result of each check, as `dpone.result-list.v1`."""
    statuses = tuple(dict.fromkeys(status or ()))
    only = Filter(statuses=statuses, check=check, dimension=dimension, anomalous=anomalous)
    found = dashboard.results(scope, only, order, limit, after, trusted=who.editor, ports=ports)
    return JSONResponse(result_list(found))


@router.get("/trends")
@lanes.pages
def trends(ports: Ports, scope: Within, limit: Limit = 50, after: After = None) -> Response:
    """Each audit's counts, pass rate and anomalies, newest first, as `dpone.trend.v1`."""
    found = dashboard.audits(scope, limit, after, ports=ports)
    document: TrendDocument = {
        "schema": "dpone.trend.v1",
        **envelope(),
        "points": [{**audit, "pass_rate": health.pass_rate(audit)} for audit in found.items],
        "next": found.next,
    }
    return JSONResponse(document)
