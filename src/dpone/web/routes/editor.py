"""The contract editor. Its script sends the draft's text with every request."""

import difflib
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from dpone.app.console import editing, mending, reviewing, trying
from dpone.app.console.ports import Console
from dpone.app.drafts.profiling import ProfileRequest
from dpone.domain.forms import rules
from dpone.domain.forms.edit import Edit
from dpone.domain.forms.inputs import Kind
from dpone.web import lanes
from dpone.web.failures import only_editors
from dpone.web.pages import page, rendered, url
from dpone.web.parameters import Ports, Short, Text, Who

router = APIRouter(prefix="/editor")

Keys = Annotated[tuple[int | Short, ...], Field(max_length=16, fail_fast=True)]


class Draft(BaseModel):
    yaml: str


class Change(Draft):
    """Without an `action`, the text itself was edited."""

    action: Literal["set", "remove", "add_rule", "add_column"] | None = None
    keys: Keys = ()
    kind: Kind = "text"
    text: Annotated[str, Field(max_length=262_144)] = ""


class Live(BaseModel):
    """`within` is the schema of tables that name none."""

    connection: Short
    within: Text = None
    seconds: Annotated[int, Field(ge=1, le=300)] = 30


class FromTable(Live):
    table: Annotated[Short, Field(min_length=1)]
    profile: bool = False
    with_values: bool = False


class Test(Draft, Live):
    keys: Keys = ()


class Submission(Draft):
    """With `seen`, it repairs the broken file of version `base`, which had that digest."""

    name: Text = None
    base: Annotated[int, Field(ge=0)] = 0
    breaking: bool = False
    seen: Text = None

    def broken(self) -> editing.Broken | None:
        return editing.Broken(self.name or "", self.base, self.seen) if self.seen else None


@router.get("")
@lanes.pages
def editor(
    request: Request, ports: Ports, who: Who, contract: Text = None, version: int | None = None
) -> Response:
    if not who.editor:
        raise only_editors()
    start = editing.load(contract, version, ports=ports) if contract else editing.blank(ports=ports)
    return page(
        request,
        "editor",
        start=start,
        version=version,
        draft=editing.inspect(start.text, ports=ports),
        kinds=rules.KINDS,
        connections=sorted(ports.site.settings().environment.connections),
        contracts=[] if contract else sorted(ports.shelf.versions()),
        writable=ports.publish is not None,
    )


@router.post("/change")
@lanes.pages
def change(request: Request, ports: Ports, said: Change) -> Response:
    text = said.yaml
    if said.action:
        edit = Edit(said.action, said.keys, said.kind, said.text)
        text = editing.edited(text, edit, ports=ports)
    return _redrawn(request, editing.Start(text), ports)


@router.post("/start")
@lanes.trials
def start(request: Request, ports: Ports, said: FromTable) -> Response:
    wanted = ProfileRequest(
        said.table.strip(),
        said.connection,
        seconds=said.seconds,
        with_values=said.with_values,
        schema=said.within,
    )
    return _redrawn(request, editing.from_table(wanted, profile=said.profile, ports=ports), ports)


@router.post("/test")
@lanes.trials
def test(request: Request, ports: Ports, said: Test) -> Response:
    trial = trying.Trial(said.connection, said.within, said.seconds, said.keys)
    report = trying.try_out(said.yaml, trial, ports=ports)
    return page(request, "trial", report=report.to_document(), tally=report.tally)


@router.post("/review")
@lanes.pages
def review(request: Request, ports: Ports, said: Submission) -> Response:
    if broken := said.broken():
        before = mending.review(said.yaml, broken, ports=ports)
        return page(request, "repair", broken=broken, diff=_diff(before, said.yaml))
    found = reviewing.review(said.yaml, editing.Origin(said.name, said.base), ports=ports)
    diff, writable = _diff(found.before, said.yaml), ports.publish is not None
    return page(request, "review", review=found, diff=diff, writable=writable)


@router.post("/publish")
@lanes.pages
def publish(request: Request, ports: Ports, who: Who, said: Submission) -> Response:
    if broken := said.broken():
        done = mending.save(said.yaml, broken, who.name, ports=ports)
    else:
        origin = editing.Origin(said.name, said.base)
        done = reviewing.publish(said.yaml, origin, who.name, breaking=said.breaking, ports=ports)
    query = {"version": broken and broken.version, "done": done["id"]}
    return JSONResponse({"next": url(request, "versions", done["subject"], **query)})


def _diff(before: str, after: str) -> list[str]:
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=2))[2:]


def _redrawn(request: Request, start: editing.Start, ports: Console) -> Response:
    draft = editing.inspect(start.text, ports=ports)
    parts = {
        name: rendered(request, name, draft=draft, start=start, kinds=rules.KINDS)
        for name in ("form", "verdict")
    }
    return JSONResponse({"yaml": start.text, **parts})
