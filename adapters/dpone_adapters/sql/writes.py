"""The statements that de-duplicate staged rows and publish them, for every engine."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from dpone.domain.loads.columns import ORIGIN, Column
from dpone.domain.quality.quarantine import ID
from dpone_adapters.sql.expressions import over
from dpone_adapters.sql.reads import aliased, cast, column
from dpone_adapters.sql.session import Session

_OLD, _RANK, _LOADED, _TWINS = "_dpone_old", "_dpone_rank", "_dpone_loaded", "_dpone_twins"


def data_columns(columns: Iterable[Column]) -> list[Column]:
    """Without those that only say where a staged row came from: its file, or the quarantine."""
    return [each for each in columns if each.name not in (ORIGIN, ID)]


def count(origin: exp.Expr) -> exp.Select:
    return exp.select(exp.Count(this=exp.Star())).from_(origin)


def selected(columns: Iterable[Column], origin: exp.Expr) -> exp.Select:
    return exp.select(*(column(each.name) for each in columns)).from_(origin)


def any_null(names: Iterable[str]) -> exp.Expr:
    return exp.or_(*(column(name).is_(exp.null()) for name in names))


def shared_keys(session: Session, table: exp.Expr, key: Sequence[Column]) -> exp.Select:
    groups = exp.select("1").from_(table).group_by(*_keys(session, key))
    return count(aliased(groups.having(exp.Count(this=exp.Star()) > 1), "shared"))


def conflated_keys(session: Session, rows: exp.Query, key: Sequence[Column]) -> exp.Select:
    """Counts the keys that have several spellings, which the collation of `rows` calls equal."""
    texts = _comparable(session, (each for each in key if each.type.kind == "text"))
    several = (exp.Count(this=exp.Distinct(expressions=[text])) > 1 for text in texts)
    groups = exp.select("1").from_(aliased(rows, "keys")).having(exp.or_(*several))
    return count(aliased(groups.group_by(*(column(each.name) for each in key)), "conflated"))


def version_rank(session: Session, key: Sequence[Column], order: Sequence[Column]) -> exp.Expr:
    """1 for the newest rows of each key."""
    return over(exp.Rank(), _keys(session, key), _descending(session, order))


def newest(
    session: Session,
    rows: exp.Expr,
    columns: Sequence[Column],
    key: Sequence[Column],
    order: Sequence[Column],
) -> exp.Select:
    """Of each key, the rows that are highest in `order`; of identical rows, one.

    Rows with a NULL key all stay, to be refused or quarantined. Without a key, only identical
    rows count as versions.
    """
    same = _comparable(session, data_columns(columns))
    first = over(exp.RowNumber(), same, _descending(session, order))
    select = selected(columns, rows).select(first.as_(_TWINS))
    keep: exp.Expr = column(_TWINS).eq(1)
    if key and order:
        select = select.select(version_rank(session, key, order).as_(_RANK))
        keep = exp.and_(keep, column(_RANK).eq(1))
    if key:
        keep = exp.or_(keep, any_null(each.name for each in key))
    return selected(columns, aliased(select, "ranked")).where(keep)


def not_loaded(
    session: Session,
    staging: exp.Expr,
    columns: Sequence[Column],
    loaded: exp.Select,
    stored: Mapping[str, str | None],
    identity: Sequence[Column],
) -> exp.Select:
    """The staged rows beyond those that `loaded` has: of three equal rows and two loaded, one.

    `stored` has the type that each column will have in the target, unless it is not there yet.
    """

    def side(select: exp.Select, *, old: bool) -> exp.Select:
        for each in columns:
            native = stored.get(each.name)
            value: exp.Expr = column(each.name)
            if native is None:
                value = cast(session.absent(each), each.native) if old else value
            elif old or native != each.native:
                value = cast(value, native)
            select = select.select(value.as_(each.name, quoted=True), copy=False)
        return select.select(exp.convert(int(old)).as_(_OLD))

    both = exp.union(
        side(exp.Select().from_(staging), old=False), side(loaded, old=True), distinct=False
    )
    rows, order, data = aliased(both, "both"), list[exp.Expr](), data_columns(columns)
    if len(identity) < len(data):
        # Among rows of one identity, those that match in every column count as the loaded ones.
        twins = over(exp.Sum(this=column(_OLD)), _comparable(session, data)).as_(_TWINS)
        rows = aliased(exp.select("*", twins).from_(rows), "paired")
        order = [exp.Ordered(this=column(_TWINS), desc=True)]
    same = _comparable(session, identity)
    counted = selected(columns, rows).select(
        column(_OLD),
        over(exp.RowNumber(), [*same, column(_OLD)], order).as_(_RANK),
        over(exp.Sum(this=column(_OLD)), same).as_(_LOADED),
    )
    beyond = exp.and_(column(_OLD).eq(0), column(_RANK) > column(_LOADED))
    return selected(columns, aliased(counted, "counted")).where(beyond)


def same_key(key: Iterable[str]) -> exp.Expr:
    return exp.and_(*(column(name, "old").eq(column(name, "new")) for name in key))


def differs(session: Session, columns: Sequence[Column]) -> exp.Expr:
    """Whether the rows `old` and `new` differ. One comparison stays shallow for any width."""

    def row(table: str) -> exp.Tuple:
        finer = (session.tie_breaker(column(each.name, table), each) for each in columns)
        return exp.Tuple(expressions=[*_comparable(session, columns, table), *filter(None, finer)])

    return exp.NullSafeNEQ(this=row("old"), expression=row("new"))


def update_changed(
    session: Session,
    table: exp.Table,
    rows: exp.Select,
    key: Sequence[str],
    others: Sequence[Column],
) -> exp.Update:
    return exp.Update(
        this=table.as_("old", quoted=True),
        expressions=[column(each.name).eq(column(each.name, "new")) for each in others],
        from_=exp.From(this=aliased(rows.copy(), "new")),
        where=exp.Where(this=exp.and_(same_key(key), differs(session, others))),
    )


def delete_matched(
    table: exp.Table, rows: exp.Select, key: Sequence[str], condition: exp.Expr
) -> exp.Delete:
    return exp.Delete(
        this=table.as_("old", quoted=True),
        using=[aliased(rows.copy(), "new")],
        where=exp.Where(this=exp.and_(same_key(key), condition)),
    )


def not_newer(rows: exp.Select, table: exp.Table, cursor: str) -> exp.Select:
    """Those of `rows` that could have the cursor of a row in `table`. Most changed ones cannot."""
    value, newest = column(cursor), exp.select(exp.Max(this=column(cursor))).from_(table)
    could = exp.or_(value <= newest.subquery(), value.is_(exp.null()))
    return exp.select("*").from_(aliased(rows.copy(), "staged")).where(could)


def matched(table: exp.Table, rows: exp.Select, key: Sequence[Column]) -> exp.Subquery:
    """The keys in `table` that one of `rows` has."""
    same = same_key(each.name for each in key)
    match = exp.select("1").from_(aliased(rows.copy(), "new")).where(same)
    return selected(key, table.as_("old", quoted=True)).where(exp.Exists(this=match)).subquery()


def unmatched(
    table: exp.Table | exp.Subquery, rows: exp.Select, columns: Sequence[Column], key: Sequence[str]
) -> exp.Select:
    match = exp.select("1").from_(table.as_("old", quoted=True)).where(same_key(key))
    return selected(columns, aliased(rows.copy(), "new")).where(~exp.Exists(this=match))


def _comparable(
    session: Session, columns: Iterable[Column], table: str | None = None
) -> list[exp.Expr]:
    return [session.comparable(column(each.name, table), each) for each in columns]


def _keys(session: Session, key: Iterable[Column]) -> list[exp.Expr]:
    return [session.as_key(column(each.name), each) for each in key]


def _descending(session: Session, order: Sequence[Column]) -> list[exp.Expr]:
    values = _comparable(session, order)
    return [exp.Ordered(this=value, desc=True, nulls_first=False) for value in values]
