"""A contract's own SQL: parsed, held to reading the contract's tables, and written out anew.

What runs is the tree that was inspected, never the text.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dpone.domain import wording
from dpone.domain.quality.contract import Contract, Dataset
from dpone.domain.quality.moment import TOKEN, TOKENS
from dpone_adapters.audit.flavour import Relation, cannot
from dpone_adapters.sql.analysis import real_tables

MAX_LENGTH = 20_000

_PLACEHOLDER = re.compile(r"\$?\{(object|table|property|column)\}")
_MARK = re.compile(r"__dpone_(\w+?)__")
_REACHES_OUT = (
    *(exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor, exp.Placeholder),
    *(exp.Parameter, exp.SessionParameter, exp.ReadCSV, exp.ReadParquet, exp.Operator),
)
# Functions that sqlglot does not know by name could read files or other tables. These cannot.
_HARMLESS = re.compile(
    r"abs|age|array(_\w+|[a-z]+)|btrim|cardinality|char_length|(not)?empty|every|(num_)?(non)?nulls"
    r"|has(all|any)?|if(not)?null|is_?(finite|inf|nan)|isvalid\w+|jsonb?_(typeof|array_length|valid)"
    r"|json(has|length|extract\w*)|len|list_\w+|make_(date|time|interval|timestamp(tz)?)|match"
    r"|now(64)?|octet_length|regexp_\w+|scale|strpos|timezone|to[a-z0-9]+|today|trim_scale"
    r"|(count|sum|avg|min|max|uniq(exact)?)if|(lower|upper|length)utf8|(add|subtract)[a-z]+s|yesterday"
)


def parsed(text: str, dialect: str | None, contract: Contract, *, query: bool) -> exp.Expr:
    """A SELECT if `query`, or else a predicate. Its tokens and placeholders are still marks."""
    if unknown := [name for name in TOKEN.findall(text) if name not in TOKENS]:
        raise cannot(f"There is no token `{unknown[0]}`.", wording.choose(unknown[0], TOKENS))
    if len(text) > MAX_LENGTH:
        raise cannot(f"Its SQL is longer than {MAX_LENGTH:,} characters.", "Shorten it.")
    marked = _PLACEHOLDER.sub(r"__dpone_\1__", TOKEN.sub(r"__dpone_\1__", text))
    try:
        trees = [
            t for t in sqlglot.parse(marked, read=dialect) if t and not isinstance(t, exp.Semicolon)
        ]
    except (SqlglotError, RecursionError):
        raise cannot(f"Its SQL does not parse{f' as {dialect}' if dialect else ''}.") from None
    kinds = exp.Query if query else exp.Condition | exp.Subquery
    if len(trees) != 1 or not isinstance(trees[0], kinds):
        raise cannot(f"Its SQL is not one {'SELECT' if query else 'condition'}.")
    tree = trees[0] if query else exp.select("1").where(exp.Paren(this=trees[0]))
    for node in tree.walk():
        _require_harmless(node)
    for table in real_tables(tree):
        _dataset(table, contract, None)
    return tree


def bound(
    tree: exp.Expr,
    *,
    contract: Contract,
    own: Dataset,
    columns: Sequence[str],
    relation: Callable[[Dataset], Relation],
    token: Callable[[str], str],
) -> exp.Expr:
    """Put the real relations in place of names, and values in place of tokens."""
    days = {c.name.casefold() for c in relation(own).columns if c.type.kind == "date"}

    def value(node: exp.Expr, mark: re.Match[str]) -> str:
        if mark[1] not in TOKENS:
            return mark[0]
        # Beside a date, two engines cut the time off, and the third refuses it.
        other = node.parent.iter_expressions() if isinstance(node.parent, exp.Predicate) else ()
        dated = any(isinstance(each, exp.Column) and each.name.casefold() in days for each in other)
        return (
            token(mark[1]).partition(" ")[0] if dated and mark[0] == node.name else token(mark[1])
        )

    for node in list(tree.find_all(exp.Column, exp.Literal)):
        if isinstance(node, exp.Literal):
            if node.is_string:
                node.set("this", _MARK.sub(partial(value, node), node.name))
            continue
        assert isinstance(node, exp.Column)
        if node.db and _declared(node.table, contract):  # Its table loses the schema too.
            node.set("db", None)
            node.set("catalog", None)
        if node.table in ("__dpone_object__", "__dpone_table__"):
            node.set("table", exp.to_identifier(own.name, quoted=True))
        if not (mark := _MARK.fullmatch(node.name)):
            continue
        if mark[1] in TOKENS:
            node.replace(exp.Literal.string(value(node, mark)))
        elif len(columns) == 1:
            node.set("this", exp.to_identifier(columns[0], quoted=True))
        else:
            raise cannot("It uses `{property}`, and stands under no property.")
    for table in real_tables(tree):
        real = relation(_dataset(table, contract, own) or own).named(own.name)
        if not _MARK.fullmatch(table.name) or table.alias:
            alias = table.args.get("alias") or exp.TableAlias(this=table.this)
            real.set("alias", alias)
        real.set("joins", table.args.get("joins"))
        table.replace(real)
    return tree


def _require_harmless(node: exp.Expr) -> None:
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc | exp.ParameterizedAgg):
        if not _HARMLESS.fullmatch(node.name.lower()) and not re.match(
            r"quantile|median|uniq", node.name
        ):
            cause = f"It calls {wording.shown(node.name)}, which is not known to only compute."
            raise cannot(cause, "Use standard functions.")
    elif (
        isinstance(node, _REACHES_OUT)
        or (isinstance(node, exp.In) and node.args.get("field"))
        or (isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func))
        or (isinstance(node, exp.Table) and not isinstance(node.this, exp.Identifier))
        or (isinstance(node, exp.Query) and (node.args.get("settings") or node.args.get("format")))
    ):
        raise cannot("Its SQL does more than read the contract's tables.", "Take that part out.")


def _dataset(table: exp.Table, contract: Contract, own: Dataset | None) -> Dataset | None:
    """The schema that is written is not kept: a name always means the contract's own table."""
    if _MARK.fullmatch(table.name):
        return own
    if dataset := _declared(table.name, contract):
        return dataset
    raise cannot(
        f"It reads {wording.shown(table.name)}, which is not one of the contract's tables.",
        "Add it to the contract's `schema`.",
    )


def _declared(name: str, contract: Contract) -> Dataset | None:
    for dataset in contract.datasets:
        names = (dataset.name, dataset.physical, dataset.physical.rpartition(".")[2])
        if name.casefold() in map(str.casefold, names):
            return dataset
    return None
