"""Small pieces of SQL that every engine spells alike."""

from collections.abc import Sequence

from sqlglot import exp

# PostgreSQL passes a function at most 100.
_MOST_ARGUMENTS = 50


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    """A function under exactly this name, which sqlglot will not translate."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def concatenated(texts: Sequence[exp.Expr]) -> exp.Expr:
    while len(texts) > 1:
        groups = (texts[n : n + _MOST_ARGUMENTS] for n in range(0, len(texts), _MOST_ARGUMENTS))
        texts = [call("concat", *group, exp.Literal.string("")) for group in groups]
    return texts[0]


def among(key: Sequence[exp.Expr], rows: exp.Select) -> exp.Expr:
    value = exp.Tuple(expressions=list(key)) if key[1:] else key[0]
    return exp.In(this=value, query=exp.Subquery(this=rows))


def as_text(value: exp.Expr) -> exp.Expr:
    return exp.cast(value, "text")


def or_empty(text: exp.Expr) -> exp.Expr:
    return exp.Coalesce(this=text, expressions=[exp.Literal.string("")])


def when(condition: exp.Expr, value: exp.Expr, otherwise: exp.Expr | None = None) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)], default=otherwise)


def present(value: exp.Expr) -> exp.Expr:
    return exp.not_(value.is_(exp.null()), copy=False)


def flag(condition: exp.Expr) -> exp.Expr:
    """1 or 0, and never NULL."""
    return when(condition, exp.convert(1), exp.convert(0))


def over(
    function: exp.Expr, groups: Sequence[exp.Expr], order: Sequence[exp.Expr] = ()
) -> exp.Expr:
    ordering = exp.Order(expressions=list(order)) if order else None
    return exp.Window(this=function, partition_by=[each.copy() for each in groups], order=ordering)
