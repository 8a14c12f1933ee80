"""The SELECT that reads a source."""

from collections.abc import Sequence

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from dpone.domain.authoring.process import Source
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import chosen, require_columns
from dpone.domain.loads.cursors import Value, Window
from dpone_adapters.sql.session import Session
from dpone_ports.source import Read

_DEPTH = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}


def column(name: str, table: str | None = None) -> exp.Column:
    return exp.column(name, table=table, quoted=True)


def aliased(relation: exp.Expr, alias: str) -> exp.Subquery:
    return exp.Subquery(this=relation, alias=exp.TableAlias(this=exp.to_identifier(alias, True)))


def as_written(sql: str, dialect: str, setting: str) -> exp.Expr:
    """A user's SQL, to be put in brackets. It is not rewritten, and cannot end those brackets."""
    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(sql)
    except SqlglotError:
        tokens = []
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        sql = sql[: tokens.pop().start]
    depth = 0
    for token in tokens:
        depth += _DEPTH.get(token.token_type, 0)
        if depth < 0 or token.token_type is TokenType.SEMICOLON:
            break
    else:
        if tokens and not depth:
            return exp.Var(this=f"{sql}\n")  # The line may end in a comment.
    raise LoadCode.SOURCE_FAILED.error(
        f"`{setting}` is not one whole piece of {dialect} SQL.",
        fix="Close its quotes and brackets, and remove any `;` inside it.",
    )


def relation(source: Source, session: Session) -> exp.Expr:
    if source.query:
        return aliased(as_written(source.query.sql or "", session.dialect, "query"), "source")
    assert source.table
    return session.table(source.table)


def everything(origin: exp.Expr) -> exp.Select:
    return exp.select("*").from_(origin)


def within(window: Window, session: Session, table: str | None = None) -> exp.Expr:
    """Ties with the start are inside. So is every row without a value, unless there is an end."""
    value, conditions = column(window.column, table), list[exp.Expr]()
    if window.start is not None:
        recent = value >= session.literal(window.start)
        conditions.append(recent if window.end is not None else recent.or_(value.is_(exp.null())))
    if window.end is not None:
        conditions.append(value < session.literal(window.end))
    return exp.and_(*conditions) if conditions else exp.true()


def window(cursor: str, since: Value, session: Session, table: str | None = None) -> exp.Expr:
    """For a window with no end."""
    return within(Window(cursor, since), session, table)


def wanted(request: Read, present: Sequence[str]) -> list[str]:
    options = request.source.options
    names = chosen(present, options.columns, options.exclude_columns)
    if request.since is not None or request.until is not None:
        require_columns([options.incremental_column or ""], names, "incremental_column")
    return names


def narrowed(origin: exp.Expr, names: Sequence[str], request: Read, session: Session) -> exp.Select:
    options = request.source.options
    select = exp.select(*map(column, names)).from_(origin)
    if options.custom_predicate:
        written = as_written(options.custom_predicate, session.dialect, "custom_predicate")
        select = select.where(exp.Paren(this=written))
    if options.incremental_column and (request.since, request.until) != (None, None):
        bounds = Window(options.incremental_column, request.since, request.until)
        select = select.where(within(bounds, session))
    return select if request.limit is None else select.limit(request.limit)


def converted(select: exp.Select, values: dict[str, exp.Expr]) -> exp.Select:
    """`select` with each column computed anew. A level of its own keeps that out of the filter."""
    named = (value.as_(name, quoted=True) for name, value in values.items())
    return exp.select(*named).from_(aliased(select, "narrowed"))


def cast(value: exp.Expr, native: str) -> exp.Expr:
    """A cast to a type as its engine spells it."""
    return exp.Cast(
        this=value, to=exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=native, nullable=False)
    )
