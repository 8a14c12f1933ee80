"""Finds the values that the type of an existing PostgreSQL column would cut or round."""

import re

from dpone.domain.loads.columns import Column, DataType, innermost, widened
from dpone_adapters.postgres import types
from dpone_adapters.sql.exactness import PART_OF_A_MICROSECOND, Exactness
from dpone_adapters.sql.session import Session

_TOO_FINE = "{v} ~ {fine}"
# For each pattern of a type's name, when the text `v` loses something in that `type` of size `n`.
_LOSSES = {
    'name|"char"': "{v}::{type}::text <> {v}",
    r"character varying\(\d+\)": "length({v}) > {n}",
    # Once it is padded, the spaces that ended a short value are not known any more.
    r"character\(\d+\)": "length({v}) > {n} OR length({v}) < {n} AND {v} LIKE '% '",
    r"bit\(\d+\)": "length({v}::varbit) <> {n}",
    r"bit varying\(\d+\)": "length({v}::varbit) > {n}",
    # Rounding changes the significant digits, however the locale writes an amount.
    "money": r"btrim(regexp_replace({v}, '\D', '', 'g'), '0') "
    r"<> btrim(regexp_replace({v}::money::text, '\D', '', 'g'), '0')",
    # A fraction of a year is rounded to months.
    r"interval([ (].*)?": "{v}::{type}::text <> {v}::interval::text "
    r"OR {v} ~* '\.(?!(0|25|5|75)0*\D)\d+ *y' OR " + _TOO_FINE,
    r"time(stamp)?(\(\d\))? with(out)? time zone": "{v}::{type} <> {v}::{unbounded} OR "
    + _TOO_FINE,
    "date": "{v}::date <> {v}::timestamp",
    r"numeric\(.*\)": "{v}::{type} <> {v}::numeric",
    "real|double precision": "{v}::{type}::text::numeric <> {v}::numeric",
    "oid": "{v}::oid::bigint <> {v}::bigint",
    "jsonb": "{v}::jsonb IS NULL",  # The cast fails on what only `json` can hold.
    "ts(tz)?(multi)?range": _TOO_FINE,
    "date(multi)?range": r"{v} ~ '[ T][0:.]*[1-9]\d*[:.]|:[0:.]*[1-9]'",
}
# These store what they are given, or refuse it.
_EXACT = re.compile(
    r"text|bpchar|character varying|bit varying|numeric|smallint|integer|bigint|boolean|bytea|uuid"
    r"|json|xml|inet|cidr|macaddr8?|tsvector|tsquery|pg_lsn|(int4|int8|num)(multi)?range"
)
# What a type is made of: a domain's base, the fields of a composite, or the bounds of a range.
_PARTS = """
SELECT typtype = 'd', ARRAY(
  SELECT format_type(typbasetype, typtypmod) WHERE typtype = 'd'
  UNION SELECT format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
  UNION SELECT format_type(rngsubtype, NULL) FROM pg_range
    WHERE pg_type.oid IN (rngtypid, rngmultitypid))
FROM pg_type WHERE oid = {name}::regtype
"""


class PostgresExactness(Exactness):
    def is_converted(self, arriving: DataType, target: Column) -> bool:
        own, given = innermost(target.type), innermost(arriving)
        texts = own.kind == given.kind == "text" and arriving.kind == target.type.kind
        # A domain is never widened: its constraints would go with it.
        bounded = texts and bool(own.size) and _is_domain(target)
        return bounded or super().is_converted(arriving, target)

    def may_lose(self, staged: Column, target: Column) -> bool:
        if staged.native == target.native:
            return False
        own, given = innermost(target.type), innermost(staged.type)
        if own.kind == given.kind == "json":
            return staged.native in ("json", "json[]")
        if given.kind != "text":
            return False
        if own.kind == "text":
            padded = target.native.startswith("character(") and widened(own, given) == own
            return padded or (bool(own.size) and _is_domain(target))
        return own.kind == "other" and not _EXACT.fullmatch(own.name)

    def count_lost(self, session: Session, table: str, staged: Column, target: Column) -> int:
        value = f"{session.name(staged.name)}::text"
        lost = _loss(session, value, target.native) or "false"
        counts = f"count(*) FILTER (WHERE {lost})"
        if innermost(target.type).kind == "other":
            # So that text which the type refuses fails here, under its column's name.
            counts += f", count({value}::{target.native})"
        return int(session.value(f"SELECT {counts} FROM {table}"))


def _is_domain(column: Column) -> bool:
    return types.stored(column.native) != column.type


def _loss(session: Session, text: str, native: str) -> str | None:
    """SQL for whether `text` loses something in the type `native`, or None if nothing does."""
    if native.endswith("[]"):
        lost = _loss(session, "_dpone_item", native.removesuffix("[]"))
        return lost and f"EXISTS (SELECT FROM unnest({text}::text[]) _dpone_item WHERE {lost})"
    for pattern, test in _LOSSES.items():
        if re.fullmatch(pattern, native):
            size, unbounded = re.sub(r"\D", "", native), re.sub(r"\(\d\)", "", native)
            fine = session.text(PART_OF_A_MICROSECOND)
            return f"({test.format(v=text, type=native, n=size, unbounded=unbounded, fine=fine)})"
    if _EXACT.fullmatch(native):
        return None
    ((is_domain, parts),) = session.rows(_PARTS.format(name=session.text(native)))
    losses = [_loss(session, text, part) for part in parts]
    if is_domain:
        return losses[0]
    # The parts cannot be taken apart as text, so the whole must be spelt as PostgreSQL prints it.
    return f"{text}::{native}::text <> {text}" if any(losses) else None
