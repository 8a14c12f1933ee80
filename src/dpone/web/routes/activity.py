"""Who did what."""

from fastapi import APIRouter, Request, Response

from dpone.app.console import journal
from dpone.web import lanes
from dpone.web.pages import page
from dpone.web.parameters import Ports, Text

router = APIRouter()


@router.get("/activity")
@lanes.pages
def activity(request: Request, ports: Ports, after: Text = None) -> Response:
    return page(request, "activity", actions=journal.actions(after, ports=ports), after=after)
