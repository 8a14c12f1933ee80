"""Parameters that several routes take."""

from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BeforeValidator

# A form sends an empty field as empty text, which asks for nothing.
Blank = BeforeValidator(lambda value: None if value == "" else value)
Text = Annotated[str | None, Blank]
Time = Annotated[datetime | None, Blank]
PageNumber = Annotated[int, Query(ge=1, le=10**9, alias="page")]
