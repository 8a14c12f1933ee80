"""Records who did what."""

import secrets
from collections.abc import Callable

from dpone.app.console.ports import Console
from dpone.domain.errors import DponeError
from dpone.domain.results.actions import Action, Verb
from dpone.domain.results.queries import Page

WARNING = ". Warning: "


def recorded(
    who: str, verb: Verb, subject: str, asked: str, work: Callable[[], str], *, ports: Console
) -> Action:
    """`work` says what came of it. If the store cannot take the record, no work is begun."""
    with ports.results(create=True) as (store, here):
        action = Action(
            id=secrets.token_hex(12),
            environment=here.environment or "",
            at=ports.clock.now().isoformat(),
            who=who,
            verb=verb,
            subject=subject,
            state="started",
            detail=asked,
        )
        store.note(action)
        try:
            action = {**action, "state": "done", "detail": f"{asked}: {work()}"}
        except DponeError as error:
            # A viewer reads this, and an engine's message may quote a row.
            store.note({**action, "state": "failed", "detail": f"{asked}: {error.code}"})
            raise
        store.note(action)
    return action


def actions(
    after: str | None = None, only: str | None = None, *, trusted: bool, ports: Console
) -> Page[Action]:
    with ports.results() as (store, here):
        found = store.actions(here.environment or "", limit=50, after=after, only=only)
    return found if trusted else Page(list(map(_without_warnings, found.items)), found.next)


def _without_warnings(action: Action) -> Action:
    """They say where the results store and its outboxes are."""
    outcome, warned, _ = action["detail"].partition(WARNING)
    return {**action, "detail": f"{outcome}, with a warning for editors"} if warned else action
