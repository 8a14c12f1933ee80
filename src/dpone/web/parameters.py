"""Parameters that several routes take."""

from datetime import datetime
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BeforeValidator, Field

from dpone.app.console.ports import Console
from dpone.domain.access import Visitor

# A form sends an empty field as empty text, which asks for nothing.
Blank = BeforeValidator(lambda value: None if value == "" else value)
Short = Annotated[str, Field(max_length=4096)]
Text = Annotated[Short | None, Blank]
Time = Annotated[datetime | None, Blank]
PageNumber = Annotated[int, Query(ge=1, le=10**9, alias="page")]


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


Ports = Annotated[Console, Depends(_console)]
Who = Annotated[Visitor, Depends(_visitor)]
