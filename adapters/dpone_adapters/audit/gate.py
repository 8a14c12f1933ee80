"""Audits the staged rows of a load, and holds the bad ones back."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlglot import exp

from dpone.domain.errors import Problem
from dpone.domain.loads.columns import TEXT, Column
from dpone.domain.loads.writes import Delete, Upsert
from dpone.domain.quality.contract import Check, Dataset
from dpone.domain.quality.quarantine import RULES, Fallback, Stamp
from dpone.domain.quality.report import Row
from dpone.domain.quality.setting import Setting
from dpone.domain.quality.verdicts import Measurement
from dpone_adapters.audit import labels
from dpone_adapters.audit.flavour import Flavour, Relation
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.audit.scene import Scene
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import flag, over
from dpone_adapters.sql.scratch import ScratchTable
from dpone_adapters.sql.staging import SqlStaging
from dpone_adapters.sql.updates import TableUpdate, deleted_by

_RANK, _INHERITED = "_dpone_rank", "_dpone_inherited"
Store = Callable[[Sequence[ScratchTable], Stamp], list[TableUpdate]]


class SqlGate:
    """`store` prepares the quarantine's writes from the tables of rows that were held back."""

    def __init__(
        self, staging: SqlStaging, flavour: Flavour[Any], setting: Setting, store: Store
    ) -> None:
        self._staging, self._flavour, self._setting, self._store = staging, flavour, setting, store
        self._find = cache(self._other)
        self._held: list[ScratchTable] = []
        self._older: ScratchTable | None = None

    @property
    def columns(self) -> Sequence[Column]:
        return self._staging.columns

    def measure(self, checks: Sequence[Check]) -> Mapping[str, Measurement | Problem]:
        return SqlSubject(self._scene()).measure(checks)

    def samples(self, check: Check, columns: Sequence[str], limit: int) -> Sequence[Row]:
        return SqlSubject(self._scene()).samples(check, columns, limit)

    def hold_back(self, checks: Sequence[Check]) -> int:
        # Labelled once and stored, so that each row goes exactly one way whatever a rule does.
        staging = self._staging
        staging.record_seen()
        marked = self._marked(labels.labelled(checks, self._scene(), staging=staging))
        held = self._hold(marked)
        staging.keep(marked.select(staging.rows.columns).where(_sound()))
        staging.scratch.release(marked)
        return held.count

    def reserve_older(self) -> None:
        self._older = self._marked(self._older_versions(self._staging.rows.select()))

    def fall_back(self, alike: Sequence[str]) -> Fallback:
        staging, session, older = self._staging, self._staging.session, self._older
        assert older
        staged, key = staging.rows, staging.plan.key
        is_vacant = exp.not_(session.key_among(staged.select(staged.named(key)), key))
        reserved = writes.selected(older.columns, older.node.as_("old", quoted=True))

        # A window and not a join, because two NULLs are alike.
        versions = exp.union(self._held[-1].select(), reserved.where(is_vacant), distinct=False)
        same = [
            session.comparable(reads.column(each.name), each)
            for each in staged.named(list(dict.fromkeys((*key, *alike))))
        ]
        worst = over(exp.Max(this=reads.column(RULES)), same).as_(_INHERITED)
        both = writes.selected(older.columns, reads.aliased(versions, "versions"))
        judged = writes.selected(staged.columns, reads.aliased(both.select(worst), "judged"))
        marked = self._marked(judged.select(reads.column(_INHERITED)).where(_sound()))
        if not marked.count:
            return Fallback()
        held = self._hold(marked)
        tally = held.select(held.named([RULES])).select(exp.Count(this=exp.Star()))
        by_rules = session.rows(tally.group_by(reads.column(RULES)))

        hopeful = marked.select(staged.columns).where(_sound())
        waiting = reserved.where(exp.not_(is_vacant))
        self._older = self._marked(_both(older.columns, waiting, self._older_versions(hopeful)))
        newest = staging.newest(reads.aliased(hopeful, "hopeful"))
        staging.keep(_both(staged.columns, staged.select(), newest), adds_rows=True)
        for each in (older, marked):
            staging.scratch.release(each)
        return Fallback(staging.count() - staged.count, {rules: int(n) for rules, n in by_rules})

    def held_writes(self, stamp: Stamp) -> list[TableUpdate]:
        return self._store([part for part in self._held if part.count], stamp)

    def _marked(self, select: exp.Query) -> ScratchTable:
        """Staged rows, each with the list of the rules that it breaks."""
        rows = self._staging.rows
        return self._staging.scratch.derive(rows, select, [*rows.columns, Column(RULES, TEXT)])

    def _hold(self, marked: ScratchTable) -> ScratchTable:
        bad = marked.select().where(exp.not_(_sound()))
        self._held.append(self._staging.scratch.derive(marked, bad))
        return self._held[-1]

    def _older_versions(self, rows: exp.Select) -> exp.Select:
        """Those of `rows` whose key has a later version among them, blamed for nothing yet."""
        staged, versions = self._staging.rows, self._staging.plan.versions
        assert versions
        key, order = staged.named(versions.key), staged.named(versions.order)
        rank = writes.version_rank(self._staging.session, key, order)
        ranked = rows.select(rank.as_(_RANK)).where(exp.not_(writes.any_null(versions.key)))
        older = writes.selected(staged.columns, reads.aliased(ranked, "ranked"))
        return older.select(exp.Literal.string("")).where(reads.column(_RANK) > 1)

    def _other(self, dataset: Dataset) -> Relation:
        table = self._staging.tables.resolve(self._setting.tables[dataset.name])
        return self._flavour.relation(table)

    def _scene(self) -> Scene:
        """The table as it will be follows from the plan's writes, whatever its strategy."""
        staging, session, columns = self._staging, self._staging.session, self._staging.columns
        session.commit()  # A rule that fails must not take the staged rows with it.
        rows, plan = staging.rows, staging.plan
        staged = whole = Relation(rows.node, rows.columns, size=rows.count)
        if len(columns) < len(rows.columns):
            whole = Relation(rows.select(columns), columns)
        if plan.replaces or not staging.target.has_rows:
            return Scene(self._flavour, self._setting, staged, whole, self._find)

        incoming, old = staging.incoming().select, staging.published(columns)
        kept, key = old, tuple[str, ...]()
        for write in plan.writes:
            if isinstance(write, Delete):
                kept = kept.where(flag(deleted_by(write, incoming, session)).eq(0))
            elif isinstance(write, Upsert):
                key = write.key
                kept = kept.where(exp.not_(session.key_among(rows.select(rows.named(key)), key)))
        adds_rows = not all(isinstance(write, Delete) for write in plan.writes)
        after = exp.union(incoming, kept, distinct=False) if adds_rows else kept
        published, others, whole = (Relation(each, columns) for each in (old, kept, after))
        return Scene(
            self._flavour, self._setting, staged, whole, self._find, published, others, key
        )


def _both(columns: Sequence[Column], some: exp.Select, more: exp.Select) -> exp.Select:
    return writes.selected(columns, reads.aliased(exp.union(some, more, distinct=False), "both"))


def _sound() -> exp.Expr:
    return reads.column(RULES).eq("")
