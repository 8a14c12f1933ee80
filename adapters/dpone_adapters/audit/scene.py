"""The relations that the checks of one dataset are measured on."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.loads.columns import Column
from dpone.domain.quality.contract import Check, Dataset
from dpone.domain.quality.setting import Setting
from dpone_adapters.audit import user_sql
from dpone_adapters.audit.flavour import Flavour, Relation, cannot
from dpone_adapters.sql import reads


@attrs.frozen
class Scene:
    """`rows` are those that can be blamed, and `whole` is the table that they are a part of.

    In a load that adds to its target, `published` is the target now, `kept` is those of its rows
    that the load leaves as they are, and `key` is what a merge matches rows by.
    """

    flavour: Flavour[Any]
    setting: Setting
    rows: Relation
    whole: Relation
    find: Callable[[Dataset], Relation]
    published: Relation | None = None
    kept: Relation | None = None
    key: tuple[str, ...] = ()

    def relation(self, dataset: Dataset) -> Relation:
        return self.whole if dataset.name == self.setting.dataset.name else self.find(dataset)

    def select(self, relation: Relation) -> exp.Select:
        """It has the dataset's name, by which a contract's SQL may qualify columns."""
        return exp.Select().from_(relation.named(self.setting.dataset.name), copy=False)

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]:
        return self.flavour.run(select, self.setting.timeout_seconds)

    def value(self, column: Column) -> exp.Expr:
        return reads.column(column.name, self.setting.dataset.name)

    def columns(self, check: Check) -> list[Column]:
        columns = map(self.rows.column, check.columns)
        return [self.flavour.zoned(each) if self.zone(each) else each for each in columns]

    def typed(self, check: Check, kinds: Sequence[str]) -> Column:
        """The check's one column, which must be of one of these kinds."""
        (column,) = self.columns(check)
        if column.type.kind not in kinds:
            raise cannot(
                f"`{column.name}` is {column.native}, to which `{check.rule}` does not apply."
            )
        return column

    def zone(self, column: Column) -> str | None:
        field = self.setting.dataset.field(column.name)
        return field.timezone if field else None

    def scope(self, check: Check) -> exp.Expr | None:
        return self.predicate(check.where, check) if check.where else None

    def predicate(self, text: str, check: Check) -> exp.Expr:
        condition: exp.Expr = self._users(text, check, query=False).args["where"].this.pop()
        names = (self.setting.dataset.name, self.setting.table.name)
        for column in condition.find_all(exp.Column):
            if column.table.casefold() in map(str.casefold, names) and not column.find_ancestor(
                exp.Select
            ):
                column.set("table", exp.to_identifier(names[0], quoted=True))
        return condition

    def query(self, text: str, check: Check) -> exp.Query:
        tree = self._users(text, check, query=True)
        assert isinstance(tree, exp.Query)
        return tree

    def _users(self, text: str, check: Check, *, query: bool) -> exp.Expr:
        setting = self.setting
        dialect = setting.dialect or self.flavour.session.dialect
        return user_sql.bound(
            user_sql.parsed(text, dialect, setting.contract, query=query),
            contract=setting.contract,
            own=setting.dataset,
            columns=[column.name for column in self.columns(check)],
            relation=self.relation,
            token=setting.moment.token,
        )


def within(scope: exp.Expr | None, condition: exp.Expr) -> exp.Expr:
    return exp.and_(scope.copy(), condition, copy=False) if scope else condition
