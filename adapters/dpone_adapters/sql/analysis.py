"""What a source query says, without running it."""

import logging

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope
from sqlglot.tokenizer_core import Token, TokenType

from dpone.domain.authoring.pipeline import QueryFacts
from dpone.domain.authoring.process import Table
from dpone.domain.codes import PipelineCode
from dpone.domain.errors import Location

# Without a handler, sqlglot's warnings would print users' SQL on standard error.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Into)
_OBEYED = ("!", "M!", "+")


def analyse(sql: str, dialect: str, at: Location, declared: tuple[Table, ...] | None) -> QueryFacts:
    """Raise unless `sql` is one SELECT, or at least may be one that sqlglot cannot parse.

    `at` is a SQL file, or the line of a YAML file at which inline SQL starts.
    """
    engine = Dialect.get_or_raise(dialect)
    normal = sql.strip()
    try:
        tokens = engine.tokenize(sql)
        normal = _normal(sql, tokens)
        statements = [
            statement
            for statement in engine.parser().parse(tokens, sql)
            if statement and not isinstance(statement, exp.Semicolon)
        ]
        query = _only_select(statements, at)
        reads = _reads(normalize_identifiers(query, dialect=engine))
    except (SqlglotError, RecursionError) as error:
        if declared is not None:
            return QueryFacts(normal, declared, at)
        detail = error.errors[0] if isinstance(error, ParseError) and error.errors else {}
        # sqlglot's own message quotes the SQL, which reports must not hold.
        where = f" near line {detail['line']}, column {detail['col']}" if detail else ""
        doubt = PipelineCode.SQL_INVALID.problem(
            f"The query does not parse as {dialect} SQL{where}.",
            fix="Correct it. If it is right, list its tables under `query.reads`.",
            at=at if at.line else Location(at.path, detail.get("line")),
        )
        return QueryFacts(normal, None, at, doubt)
    return QueryFacts(normal, reads if declared is None else declared, at)


def normalised(sql: str, dialect: str | None) -> str:
    """`sql` without its comments and layout. What cannot be split into tokens stays as it is."""
    try:
        return _normal(sql, Dialect.get_or_raise(dialect).tokenize(sql))
    except SqlglotError:
        return sql.strip()


def _normal(sql: str, tokens: list[Token]) -> str:
    """The tokens as they were typed. Only comments that an engine obeys are kept."""
    pieces = []
    for token in tokens:
        typed = sql[token.start : token.end + 1]
        # A keyword such as ORDER BY is one token with free layout inside it.
        is_keyword = typed[:1].isalpha() and typed.upper().split() == token.text.upper().split()
        if token.token_type is not TokenType.SEMICOLON:
            pieces.append(" ".join(typed.split()) if is_keyword else typed)
        pieces += (comment for comment in token.comments if comment.startswith(_OBEYED))
    return " ".join(pieces)


def _only_select(statements: list[exp.Expr], at: Location) -> exp.Expr:
    if len(statements) != 1:
        cause = f"The query holds {len(statements)} statements."
    elif statements[0].find(*_WRITES):
        cause = "The query would change its source."
    elif isinstance(statements[0], exp.Query | exp.Values | exp.Pivot):
        return statements[0]
    else:
        cause = "The query is not a SELECT."
    raise PipelineCode.SQL_INVALID.error(cause, fix="Write exactly one SELECT.", at=at)


def real_tables(tree: exp.Expr) -> list[exp.Table]:
    """A name that a CTE has taken in its scope is not one."""
    references = {
        id(table)
        for scope in (traverse_scope(tree) if tree.find(exp.CTE) else ())
        for table in scope.tables
        if not table.db and table.name in scope.cte_sources
    }
    return [table for table in tree.find_all(exp.Table) if id(table) not in references]


def _reads(query: exp.Expr) -> tuple[Table, ...]:
    found = {(table.db, table.name) for table in real_tables(query) if table.name}
    # In ClickHouse, `x IN name` reads the table of that name.
    taken = {cte.alias for cte in query.find_all(exp.CTE)}
    for member in (test.args.get("field") for test in query.find_all(exp.In)):
        if isinstance(member, exp.Column) and (member.table or member.name not in taken):
            found.add((member.table, member.name))
    return tuple(Table(name, schema or None) for schema, name in sorted(found))
