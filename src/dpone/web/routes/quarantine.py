"""Browsing, replaying, purging and exporting quarantined rows."""

import re
from typing import Annotated, Literal

import attrs
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import AwareDatetime, BaseModel

from dpone.app.console import journal, triage
from dpone.domain.codes import ProjectCode
from dpone.domain.loads.strategies import strategy_of
from dpone.domain.quality.quarantine import Pick
from dpone.domain.results.actions import Action
from dpone.web import lanes
from dpone.web.failures import only_editors
from dpone.web.pages import page, url
from dpone.web.paging import Paging
from dpone.web.parameters import PageNumber, Ports, Short, Text, Who
from dpone.web.spreadsheets import as_csv

router = APIRouter(prefix="/quarantine")
PLACE = "/{workload}/{process}"
_PAGE = 50


class Choice(BaseModel):
    """Which rows. `rows` must be said, so that ticking none never means all of them.

    `before` is when they were counted, so that none which arrived since goes with them.
    """

    rows: Literal["ticked", "all"]
    id: list[str] = []
    rule: Text = None
    run: Text = None
    before: AwareDatetime | None = None

    def pick(self) -> Pick:
        if self.rows == "ticked" and not self.id:
            raise ProjectCode.USAGE.error("No row is ticked.", fix="Go back, and tick some.")
        return Pick(
            self.rule, self.run, tuple(self.id if self.rows == "ticked" else ()), self.before
        )


@router.get("")
@lanes.pages
def gates(request: Request, ports: Ports, q: Short = "", number: PageNumber = 1) -> Response:
    found, problems = triage.gates(q, ports=ports)
    paging = Paging(number, 20, len(found))
    return page(request, "quarantines", gates=found, problems=problems, paging=paging, q=q)


@router.get(f"{PLACE}/count")
@lanes.warehouse
def count(request: Request, ports: Ports, workload: str, process: str) -> Response:
    return page(request, "held", held=triage.place(workload, process, ports=ports).summary())


@router.get(PLACE)
@lanes.warehouse
def rows(
    request: Request,
    ports: Ports,
    who: Who,
    workload: str,
    process: str,
    rule: Text = None,
    run: Text = None,
    done: Text = None,
    number: PageNumber = 1,
) -> Response:
    place, pick = triage.place(workload, process, ports=ports), Pick(rule, run)
    held = place.show(pick, (number - 1) * _PAGE, _PAGE, trusted=who.editor)
    paging = Paging(number, _PAGE, held["rows"])
    if paging.number != number:
        held = place.show(pick, paging.offset, _PAGE, trusted=who.editor)
    return page(
        request,
        "quarantine",
        whole=place.summary(Pick(run_id=run)) if rule else held,
        held=held,
        quality=place.process.quality,
        pick=pick,
        paging=paging,
        done=journal.actions(only=done, trusted=who.editor, ports=ports).items if done else [],
    )


@router.get(f"{PLACE}/export")
@lanes.warehouse
def export(
    ports: Ports,
    who: Who,
    workload: str,
    process: str,
    rule: Text = None,
    run: Text = None,
    form: Annotated[Literal["csv", "json"], Query(alias="format")] = "csv",
) -> Response:
    place = triage.place(workload, process, ports=ports)
    held = triage.export(place, Pick(rule, run), who.name, trusted=who.editor, ports=ports)
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", held["table"])
    headers = {"content-disposition": f'attachment; filename="{name}.{form}"'}
    if form == "json":
        return JSONResponse(held, headers=headers)
    return Response(as_csv(held), headers=headers, media_type="text/csv")


@router.post(f"{PLACE}/replay")
@lanes.warehouse
def replay(
    request: Request,
    ports: Ports,
    who: Who,
    workload: str,
    process: str,
    choice: Annotated[Choice, Form()],
) -> Response:
    place = triage.place(workload, process, ports=ports)
    action = triage.replay(place, choice.pick(), who.name, ports=ports)
    return _back(request, workload, process, choice, action)


@router.get(f"{PLACE}/purge")
@lanes.warehouse
def confirm_purge(
    request: Request,
    ports: Ports,
    who: Who,
    workload: str,
    process: str,
    choice: Annotated[Choice, Query()],
) -> Response:
    if not who.editor:
        raise only_editors()
    pick = attrs.evolve(choice.pick(), before=ports.clock.now())
    place = triage.place(workload, process, ports=ports)
    held, rereads = place.summary(pick), strategy_of(place.process).replaces_target
    return page(request, "purge", held=held, pick=pick, rows=choice.rows, rereads=rereads)


@router.post(f"{PLACE}/purge")
@lanes.warehouse
def purge(
    request: Request,
    ports: Ports,
    who: Who,
    workload: str,
    process: str,
    choice: Annotated[Choice, Form()],
) -> Response:
    place = triage.place(workload, process, ports=ports)
    action = triage.purge(place, choice.pick(), who.name, ports=ports)
    return _back(request, workload, process, choice, action)


def _back(request: Request, workload: str, process: str, choice: Choice, done: Action) -> Response:
    query = {"rule": choice.rule, "run": choice.run, "done": done["id"]}
    return RedirectResponse(url(request, "quarantine", workload, process, **query), 303)
