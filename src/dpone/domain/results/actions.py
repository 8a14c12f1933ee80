"""What people did through the web UI."""

from typing import Literal, TypedDict

Verb = Literal["replay", "purge", "export", "publish", "repair"]


class Action(TypedDict):
    """It is kept before it begins, as `started`, so that none goes unrecorded.

    `detail` says what was asked for and, once it has ended, what came of it.
    """

    id: str
    environment: str
    at: str
    who: str
    verb: Verb
    subject: str
    state: Literal["started", "done", "failed"]
    detail: str
