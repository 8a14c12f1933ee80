"""Audits the tables of one connection as they stand."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.quality.quarantine import AT, ID, MARK_NAMES, RULES, RUN, SEPARATOR, Pick
from dpone.domain.quality.report import MASK, Row
from dpone.domain.quality.setting import TIMEOUT_SECONDS, Setting
from dpone_adapters.audit.flavour import Flavour
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.audit.scene import Scene
from dpone_adapters.sql.expressions import as_text, call
from dpone_adapters.sql.reads import column


@attrs.frozen
class SqlAuditor:
    flavour: Flavour[Any]
    lanes: Sequence[Flavour[Any]] = ()

    def subject(self, setting: Setting) -> SqlSubject:
        find = cache(lambda dataset: self.flavour.relation(setting.tables[dataset.name]))
        rows = find(setting.dataset)
        return SqlSubject(Scene(self.flavour, setting, rows, rows, find), self.lanes)

    def has_rows(self, table: Table) -> bool:
        first = exp.select("1").from_(self.flavour.session.table(table)).limit(1)
        return bool(self.flavour.describe(table) and self.flavour.run(first, TIMEOUT_SECONDS))

    def tally(self, quarantine: Table, pick: Pick) -> Mapping[str, int]:
        if not self.flavour.describe(quarantine):
            return {}
        select = self._picked(quarantine, pick).select(column(RULES), exp.Count(this=exp.Star()))
        rows = self.flavour.run(select.group_by(column(RULES)), TIMEOUT_SECONDS)
        return {rules or "": int(count) for rules, count in rows}

    def page(
        self,
        quarantine: Table,
        pick: Pick,
        shown: Callable[[str], bool],
        offset: int,
        limit: int | None,
    ) -> Sequence[Row]:
        names = [each.name for each in self.flavour.describe(quarantine)]
        if not names:
            return []
        cells = (
            as_text(column(n)) if n in MARK_NAMES or shown(n) else exp.Literal.string(MASK)
            for n in names
        )
        select = self._picked(quarantine, pick).select(*cells)
        select = select.order_by(column(AT, "held"), column(ID, "held"))
        select = select.offset(offset) if limit is None else select.limit(limit).offset(offset)
        return [
            dict(zip(names, row, strict=True)) for row in self.flavour.run(select, TIMEOUT_SECONDS)
        ]

    def _picked(self, quarantine: Table, pick: Pick) -> exp.Select:
        rows = self.flavour.relation(quarantine).named("held")
        return exp.Select().from_(rows).where(picked(pick, self.flavour))


def picked(pick: Pick, flavour: Flavour[Any]) -> exp.Expr:
    conditions: list[exp.Expr] = [exp.true()]
    if pick.rule:
        gap = exp.Literal.string(SEPARATOR)
        listed = call("concat", gap, column(RULES), gap.copy())
        conditions.append(flavour.contains(listed, f"{SEPARATOR}{pick.rule}{SEPARATOR}"))
    if pick.run_id:
        conditions.append(column(RUN).eq(pick.run_id))
    if pick.ids:
        conditions.append(column(ID).isin(*pick.ids))
    if pick.before:
        conditions.append(column(AT) < flavour.session.literal(pick.before))
    return exp.and_(*conditions)
