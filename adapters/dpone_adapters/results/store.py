"""The results store, on either engine."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypeVar

import attrs

from dpone.domain.quality.report import WORST_FIRST
from dpone.domain.results.actions import Action
from dpone.domain.results.audits import Audit
from dpone.domain.results.queries import Filter, Order, Page, Scope, StoredAudit, StoredResult
from dpone.domain.results.unsent import Unsent
from dpone_adapters.results import rows
from dpone_adapters.results.database import Database
from dpone_adapters.results.migrations import migrate
from dpone_adapters.results.questions import (
    NEWEST_ACTION,
    NEWEST_AUDIT,
    SORTINGS,
    Sorting,
    Where,
    no_such_page,
    slots,
)

T = TypeVar("T")

_AUDITS = "dpone_audits a"
_JOINED = Where(("r.audit = a.id",))
_ANY_FIRST = f"{_AUDITS}, dpone_results r"
# SQLite takes this as an order to read the audits first, and could otherwise scan every result.
_AUDITS_FIRST = f"{_AUDITS} CROSS JOIN dpone_results r"
# So many ids go into one statement. Pruning commits after each, to let other writers in.
_BATCH = 500


@attrs.frozen
class SqlResultStore:
    database: Database

    @classmethod
    def open(cls, database: Database) -> Self:
        migrate(database)
        return cls(database)

    def save(self, audit: Audit) -> None:
        database, key, series = self.database, audit.id, audit.series
        with database.writing():
            kept = database.rows("SELECT checked_at FROM dpone_audits WHERE id = ?", [key])
            if kept and kept[0][0] > rows.ticks(audit.checked_at):
                return
            self._set_latest(series, 0)
            self._remove([key])
            self._insert("dpone_audits", [rows.audit_row(audit)])
            self._insert("dpone_results", rows.result_rows(audit))
            # A replay says how some held rows fared, and not how a table stands.
            self._set_latest(series, int(audit.report["origin"] != "replay"))

    def audits(self, scope: Scope, *, limit: int, after: str | None = None) -> Page[StoredAudit]:
        where = Where().within(scope).after(after, NEWEST_AUDIT)
        return self._page(rows.AUDIT, _AUDITS, where, NEWEST_AUDIT, limit, rows.stored_audit)

    def results(
        self,
        scope: Scope,
        only: Filter,
        *,
        limit: int,
        order: Order = "newest",
        after: str | None = None,
    ) -> Page[StoredResult]:
        if order == "worst":
            return self._worst(scope, only, limit, after)
        sorting, source = SORTINGS[order], _ANY_FIRST if only.check else _AUDITS_FIRST
        where = _JOINED.within(scope).only(only).after(after, sorting)
        return self._page(rows.RESULT, source, where, sorting, limit, rows.stored_result)

    def past(self, audit: Audit, since: datetime, limit: int) -> list[StoredResult]:
        scope = Scope(series=audit.series, since=since, until=audit.checked_at)
        earlier = Where().within(scope).also("a.id <> ?", audit.id)
        keys = [
            key
            for where in (earlier, earlier.also("a.anomalies = 0"))
            for key in self._ids(where, limit)
        ]
        if not keys:
            return []
        found = self.database.rows(
            f"SELECT {rows.RESULT} FROM {_AUDITS_FIRST} WHERE {_JOINED.sql} "
            f"AND a.id IN {slots(len(keys))} ORDER BY {SORTINGS['newest'].sql}",
            keys,
        )
        return list(map(rows.stored_result, found))

    def defer(self, unsent: Unsent) -> None:
        row = {
            "id": unsent.id,
            "environment": unsent.audits[0].environment,
            "due_at": rows.ticks(unsent.since),
            "document": json.dumps(unsent.to_document()),
        }
        with self.database.writing():
            self.database.rows("DELETE FROM dpone_unsent WHERE id = ?", [unsent.id])
            self._insert("dpone_unsent", [row])

    def claim(self, environment: str, due: datetime, until: datetime, limit: int) -> list[Unsent]:
        database, wanted = self.database, [environment, rows.ticks(due), limit]
        query = (
            "SELECT id, document FROM dpone_unsent WHERE environment = ? AND due_at <= ? "
            "ORDER BY due_at, id LIMIT ?"
        )
        if not database.rows(query, wanted):  # Nearly always so, and a read waits for no writer.
            return []
        with database.writing():
            found = database.rows(query, wanted)
            database.many(
                "UPDATE dpone_unsent SET due_at = ? WHERE id = ?",
                [(rows.ticks(until), key) for key, _ in found],
            )
        return [Unsent.from_document(json.loads(document)) for _, document in found]

    def settle(self, unsent: Unsent) -> None:
        self.database.rows("DELETE FROM dpone_unsent WHERE id = ?", [unsent.id])

    def told(self, marks: Collection[str]) -> Mapping[str, datetime]:
        wanted, found = list(marks), []
        for start in range(0, len(wanted), _BATCH):
            some = wanted[start : start + _BATCH]
            query = f"SELECT mark, sent_at FROM dpone_alerts WHERE mark IN {slots(len(some))}"
            found += self.database.rows(query, some)
        return {mark: rows.moment_of(sent_at) for mark, sent_at in found}

    def mark(self, environment: str, told: Mapping[str, datetime]) -> None:
        with self.database.writing():
            self.database.many(
                "INSERT INTO dpone_alerts VALUES (?, ?, ?) ON CONFLICT (mark) DO UPDATE "
                "SET sent_at = excluded.sent_at WHERE excluded.sent_at > dpone_alerts.sent_at",
                [(mark, environment, rows.ticks(when)) for mark, when in told.items()],
            )

    def note(self, action: Action) -> None:
        with self.database.writing():
            self.database.rows("DELETE FROM dpone_actions WHERE id = ?", [action["id"]])
            self._insert("dpone_actions", [rows.action_row(action)])

    def actions(
        self, environment: str, *, limit: int, after: str | None = None, only: str | None = None
    ) -> Page[Action]:
        where = Where().also("environment = ?", environment).also("id = ?", only)
        where = where.after(after, NEWEST_ACTION)
        return self._page(rows.ACTION, "dpone_actions", where, NEWEST_ACTION, limit, rows.action_of)

    def prune(self, environment: str, before: datetime, *, dry_run: bool = False) -> int:
        database, old = self.database, Where().within(Scope(environment=environment, until=before))
        if dry_run:
            query = f"SELECT count(*) FROM {_AUDITS} WHERE {old.sql}"
            return int(database.rows(query, old.values)[0][0])
        removed, oldest_first = 0, attrs.evolve(NEWEST_AUDIT, descending=False)
        while True:
            with database.writing():
                if not (keys := self._ids(old, _BATCH, oldest_first)):
                    query = "DELETE FROM dpone_alerts WHERE environment = ? AND sent_at < ?"
                    database.rows(query, [environment, rows.ticks(before)])
                    return removed
                self._remove(keys)
            removed += len(keys)

    def _worst(
        self, scope: Scope, only: Filter, limit: int, after: str | None
    ) -> Page[StoredResult]:
        """One status after another, each from an index, where one query would sort them all."""
        statuses = [each for each in WORST_FIRST if each in (only.statuses or WORST_FIRST)]
        first, _, token = (after or statuses[0]).partition(".")
        if first not in statuses:
            raise no_such_page()
        items: list[StoredResult] = []
        for status in statuses[statuses.index(first) :]:
            room, own = limit - len(items), attrs.evolve(only, statuses=(status,))
            page = self.results(scope, own, limit=room or 1, after=token or None)
            if page.items and not room:
                return Page(items, status)
            items, token = items + page.items, ""
            if page.next:
                return Page(items, f"{status}.{page.next}")
        return Page(items)

    def _ids(self, where: Where, limit: int, sorting: Sorting = NEWEST_AUDIT) -> list[str]:
        query = f"SELECT a.id FROM {_AUDITS} WHERE {where.sql} ORDER BY {sorting.sql} LIMIT ?"
        return [key for (key,) in self.database.rows(query, [*where.values, limit])]

    def _page(
        self,
        columns: str,
        source: str,
        where: Where,
        sorting: Sorting,
        limit: int,
        read: Callable[[Sequence[Any]], T],
    ) -> Page[T]:
        found = self.database.rows(
            f"SELECT {', '.join(sorting.keys)}, {columns} FROM {source} WHERE {where.sql} "
            f"ORDER BY {sorting.sql} LIMIT ?",
            [*where.values, limit + 1],
        )
        width = len(sorting.keys)
        token = sorting.token(found[limit - 1][:width]) if len(found) > limit else None
        return Page([read(row[width:]) for row in found[:limit]], token)

    def _set_latest(self, series: str, flag: int) -> None:
        for key in self._ids(Where().within(Scope(series=series)), 1):
            self.database.rows("UPDATE dpone_audits SET latest = ? WHERE id = ?", [flag, key])

    def _remove(self, keys: Sequence[str]) -> None:
        self.database.rows(f"DELETE FROM dpone_results WHERE audit IN {slots(len(keys))}", keys)
        self.database.rows(f"DELETE FROM dpone_audits WHERE id IN {slots(len(keys))}", keys)

    def _insert(self, table: str, new: Sequence[Mapping[str, object]]) -> None:
        if new:
            self.database.many(
                f"INSERT INTO {table} ({', '.join(new[0])}) VALUES {slots(len(new[0]))}",
                [tuple(map(rows.storable, row.values())) for row in new],
            )
