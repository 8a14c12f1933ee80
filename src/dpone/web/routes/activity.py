"""Who did what."""

from fastapi import APIRouter, Request, Response

from dpone.app.console import journal
from dpone.web import lanes
from dpone.web.pages import page
from dpone.web.parameters import Ports, Text, Who

router = APIRouter()


@router.get("/activity")
@lanes.pages
def activity(request: Request, ports: Ports, who: Who, after: Text = None) -> Response:
    actions = journal.actions(after, trusted=who.editor, ports=ports)
    return page(request, "activity", actions=actions, after=after)
