"""Who is told what about a run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby

import attrs

from dpone.domain import wording
from dpone.domain.environments import Credentials
from dpone.domain.quality.report import TROUBLE, ResultDocument
from dpone.domain.results.audits import Audit, short, verdict_of
from dpone.domain.results.settings import Finding, Route

# For so long after a gate has told of a broken rule, a monitor of that table does not repeat it.
ECHO = timedelta(hours=1)

_WORST_FIRST: tuple[Finding, ...] = (*TROUBLE, "anomaly")
_MOST_LINES = 25


@attrs.frozen
class Alert:
    """Plain text that holds no row's value. `level` is the worst that it tells of."""

    title: str
    body: str
    level: Finding
    link: str | None = None


@attrs.frozen
class Item:
    audit: Audit
    result: ResultDocument
    finding: Finding


@attrs.frozen
class Delivery:
    """All that one destination is to hear about one run. Marks record that it has heard.

    It is `late` if a later run sends it.
    """

    route: Route
    items: tuple[Item, ...]
    late: bool = False

    @property
    def destination(self) -> str:
        return _destination(self.route)

    @property
    def marks(self) -> list[str]:
        """Those to keep once it is sent."""
        gated = (item for item in self.items if item.audit.report["origin"] == "gate")
        return [*map(self._mark, self.items), *map(self._echo, gated)]

    @property
    def doubts(self) -> list[str]:
        """The marks that could make it needless."""
        return [*map(self._mark, self.items), *map(self._echo, self.items)]

    def is_news(self, told: Mapping[str, datetime], now: datetime) -> bool:
        def known(item: Item) -> bool:
            gate = told.get(self._echo(item)) if item.audit.report["origin"] == "monitor" else None
            return self._mark(item) in told or bool(gate and now - gate < ECHO)

        return not all(map(known, self.items))

    def alert(self) -> Alert:
        first, counts = self.items[0].audit, Counter(item.finding for item in self.items)
        found = [finding for finding in _WORST_FIRST if counts[finding]]
        tally = ", ".join(f"{counts[finding]:,} {finding}" for finding in found)
        lines = [*self._lines(), f"Run: {first.report['run_id']}", *filter(None, [first.link])]
        if self.late:
            when = first.checked_at.astimezone(UTC)
            lines.insert(0, f"Found at {when:%Y-%m-%d %H:%M} UTC, but it could not be sent then.")
        title = f"dpone: {first.job} in {first.environment}: {tally}"
        return Alert(title, "\n".join(lines), found[0], first.link)

    def _lines(self) -> Iterator[str]:
        worst = sorted(self.items, key=lambda item: _WORST_FIRST.index(item.finding))
        shown = sorted(worst[:_MOST_LINES], key=lambda item: item.audit.id)
        for _, grouped in groupby(shown, lambda item: item.audit.id):
            items = list(grouped)
            yield _heading(items[0].audit)
            yield from (f"- {i.finding}: {i.result['id']}: {_told(i)}" for i in items)
        if rest := len(worst) - len(shown):
            yield f"and {rest:,} more"

    def _mark(self, item: Item) -> str:
        return short([self.destination, item.audit.id, item.result["id"], item.finding])

    def _echo(self, item: Item) -> str:
        audit, result = item.audit, item.result
        table = audit.report["tables"].get(result["dataset"])
        place = [audit.environment, audit.contract, audit.report["connection"], table]
        return short([self.destination, place, result["id"], item.finding])


def deliveries(audits: Sequence[Audit], routes: Sequence[Route]) -> list[Delivery]:
    """One for each destination, however many routes lead there."""
    wanted: dict[str, tuple[Route, dict[tuple[str, str], Item]]] = {}
    for audit in audits:
        for route in _routes_of(audit, routes):
            _, items = wanted.setdefault(_destination(route), (route, {}))
            for result in audit.report["checks"]:
                flagged = result["id"] in audit.anomalies
                found = (verdict_of(result), "anomaly" if flagged else None)
                if finding := next(
                    (f for f in _WORST_FIRST if f in found and f in route.when), None
                ):
                    items.setdefault((audit.id, result["id"]), Item(audit, result, finding))
    return [Delivery(route, tuple(items.values())) for route, items in wanted.values() if items]


def _routes_of(audit: Audit, routes: Sequence[Route]) -> list[Route]:
    here = [route for route in routes if route.applies_in(audit.environment)]
    owner = (audit.report["owner"] or "").casefold()
    own = [route for route in here if owner in map(str.casefold, route.owners)]
    return own or [route for route in here if not route.owners]


def _destination(route: Route) -> str:
    where = route.credentials
    if where is None:
        return short([route.notifier, None])
    place: list[object] = [where.resolver, where.path, dict(where.fields)]
    # Stored marks hold this digest, so these two count only where a route states one.
    if where.connection_id or where.mount != attrs.fields(Credentials).mount.default:
        place += [where.connection_id, where.mount]
    return short([route.notifier, place])


def _heading(audit: Audit) -> str:
    report = audit.report
    tables = wording.listed(sorted(report["tables"].values()))
    notes = [report["origin"], *([f"owner {report['owner']}"] if report["owner"] else [])]
    if held := report["rows_quarantined"]:
        notes.append(f"{wording.counted(held, 'row')} quarantined")
    elif report["on_fail"]:
        notes.append(f"on_fail: {report['on_fail']}")
    return f"{report['contract']} on {tables} in {report['connection']} ({', '.join(notes)})"


def _told(item: Item) -> str:
    """Made of counts and of the contract's own words.

    A result's message is not used: a query's number, an age or an engine's error can give away
    what a row holds.
    """
    result = item.result
    if item.finding == "error":
        return "it could not run"
    if result["rule"] == "schema":
        return result["message"]  # Only names and types.
    norm = "unlike its past runs" if item.finding == "anomaly" else f"expected {result['expected']}"
    rows = wording.counted(result["rows_checked"] or 0, "row")
    if result["rows_failed"] is not None:
        return f"{result['rows_failed']:,} of {rows}; {norm}"
    if result["rule"] == "rowCount" and result["observed"] is not None:
        return f"{wording.counted(int(result['observed']), 'row')}; {norm}"
    return norm
