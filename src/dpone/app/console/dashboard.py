"""How all contracts stand, and how one does."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

import attrs

from dpone.app.console.ports import Console
from dpone.domain import wording
from dpone.domain.access import ASK_AN_EDITOR
from dpone.domain.authoring.quality import contract_id
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Contract
from dpone.domain.results.health import Health, Standing, standings
from dpone.domain.results.queries import (
    MAX_PAGE,
    Filter,
    Order,
    Page,
    Scope,
    StoredAudit,
    StoredResult,
)
from dpone_ports.results import ResultStore

T = TypeVar("T")

MOST_POINTS = 200


@attrs.frozen
class Overview:
    """`counts` are of all that match the words, and `matching` of those with the health too."""

    environment: str
    total: int
    counts: Counter[Health]
    matching: Sequence[Standing]


@attrs.frozen
class Question:
    """`audit` is one run to look at, else the last of `series`, which is the worst by default.

    With `history`, the results are those of every run in the last `days`.
    """

    contract: str
    series: str | None = None
    audit: str | None = None
    days: int = 30
    history: bool = False
    only: Filter = Filter()
    order: Order = "worst"
    after: str | None = None
    limit: int = 50


@attrs.frozen
class Dashboard:
    """`trend` is oldest first. `checks` are all the results of `audit`.

    `problems` are those of the latest version's file, which results outlive.
    """

    standing: Standing
    problems: Sequence[Problem] = ()
    audit: StoredAudit | None = None
    trend: Sequence[StoredAudit] = ()
    trend_is_cut: bool = False
    checks: Sequence[StoredResult] = ()
    page: Page[StoredResult] = Page([])


def overview(words: str = "", health: Health | None = None, *, ports: Console) -> Overview:
    with ports.results() as (store, here):
        every = standings(ports.shelf.versions(), latest_audits(store, here))
    every = [_with_owner(each, ports) for each in every]
    found = [each for each in every if each.mentions(words.split())]
    return Overview(
        here.environment or "",
        len(every),
        Counter(each.health for each in found),
        [each for each in found if health in (None, each.health)],
    )


def dashboard(question: Question, *, trusted: bool, ports: Console) -> Dashboard:
    name = question.contract
    with ports.results() as (store, here):
        own = attrs.evolve(here, contract=name)
        found = standings(ports.shelf.versions(name), latest_audits(store, own))
        if not found:
            raise no_such_contract(name, ports)
        standing = _with_owner(found[0], ports)
        audit, problems = _chosen(question, standing, store, own), Problems()
        if standing.versions:
            with problems.gathered():
                ports.shelf.contract(standing.id, standing.versions[-1])
        if audit is None:
            return Dashboard(standing, problems)
        since = ports.clock.now() - timedelta(days=question.days)
        window = attrs.evolve(here, series=audit["series"], since=since)
        run = attrs.evolve(here, audit=audit["audit"])
        trend = store.audits(window, limit=MOST_POINTS)
        checks = list(_all(partial(store.results, run, Filter())))
        page = store.results(
            window if question.history else run,
            question.only,
            limit=question.limit,
            order=question.order,
            after=question.after,
        )
    checks, page = _shown(Page(checks), trusted).items, _shown(page, trusted)
    return Dashboard(standing, problems, audit, trend.items[::-1], bool(trend.next), checks, page)


def audits(scope: Scope, limit: int, after: str | None, *, ports: Console) -> Page[StoredAudit]:
    with ports.results() as (store, here):
        scope = attrs.evolve(scope, environment=here.environment)
        return store.audits(scope, limit=limit, after=after)


def results(
    scope: Scope,
    only: Filter,
    order: Order,
    limit: int,
    after: str | None,
    *,
    trusted: bool,
    ports: Console,
) -> Page[StoredResult]:
    with ports.results() as (store, here):
        scope = attrs.evolve(scope, environment=here.environment)
        return _shown(store.results(scope, only, limit=limit, order=order, after=after), trusted)


def written(
    name: str, number: int | None = None, *, ports: Console
) -> tuple[Contract, Sequence[int]]:
    """One version, the latest by default, and the numbers of all."""
    number, numbers = version_named(name, number, ports=ports)
    return ports.shelf.contract(name, number), numbers


def version_named(name: str, number: int | None, *, ports: Console) -> tuple[int, Sequence[int]]:
    numbers = ports.shelf.versions(name).get(name, ())
    if not numbers or number not in (None, *numbers):
        raise no_such_contract(f"{name}@v{number}" if numbers else name, ports)
    return numbers[-1] if number is None else number, numbers


def latest_audits(store: ResultStore, scope: Scope) -> list[StoredAudit]:
    return list(_all(partial(store.audits, attrs.evolve(scope, latest=True))))


def no_such_contract(name: str, ports: Console) -> DponeError:
    match = wording.nearest(contract_id(name), ports.shelf.versions())
    return QualityCode.NOT_FOUND.error(
        f"There is no contract {wording.shown(name)}.",
        fix=f"Did you mean `{match}`?" if match else "Look for it in the overview.",
    )


def _chosen(
    question: Question, standing: Standing, store: ResultStore, own: Scope
) -> StoredAudit | None:
    if not (question.audit or question.series):
        return next(iter(standing.latest), None)
    scope = attrs.evolve(own, audit=question.audit, series=question.series)
    for audit in store.audits(scope, limit=1).items:
        return audit
    raise QualityCode.NOT_FOUND.error(
        f"{wording.shown(question.contract)} has no such run.",
        fix="It may have been pruned. Open the contract from the overview.",
    )


def _shown(page: Page[StoredResult], trusted: bool) -> Page[StoredResult]:
    """Why a check could not run is in a driver's words, which may hold a path or an address."""

    def shown(result: StoredResult) -> StoredResult:
        if trusted or result["status"] != "error":
            return result
        return {**result, "message": f"It could not run. {ASK_AN_EDITOR}"}

    return Page(list(map(shown, page.items)), page.next)


def _with_owner(standing: Standing, ports: Console) -> Standing:
    if not standing.latest:
        with suppress(DponeError):  # Its own page says what is wrong with the file.
            contract = ports.shelf.contract(standing.id, standing.versions[-1])
            return attrs.evolve(standing, owner=contract.owner)
    return standing


def _all(ask: Callable[..., Page[T]]) -> Iterator[T]:
    page = ask(limit=MAX_PAGE)
    yield from page.items
    while page.next:
        page = ask(limit=MAX_PAGE, after=page.next)
        yield from page.items
