"""What schema.yml and manifest.json spell alike."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from dpone.domain.drafts.dbt import DbtColumn, DbtTable, DbtTest
from dpone.domain.errors import Location

Node = Mapping[str, Any]

UNIT_TEST = "A unit test is about a model's SQL, not about its rows."


def setting(node: Node, key: str) -> Any:
    """dbt has been moving keys under `config`."""
    return (node.get("config") or {}).get(key) or node.get(key)


def text(value: object) -> str | None:
    """None where only dbt could render it."""
    return None if value is None or "{{" in str(value) else str(value).strip() or None


def owner_of(node: Node) -> str | None:
    owner = (setting(node, "meta") or {}).get("owner")
    return text(owner) if isinstance(owner, str) else None


def unless_ephemeral(node: Node, table: DbtTable) -> DbtTable:
    if setting(node, "materialized") != "ephemeral":
        return table
    why = "Its model is ephemeral, so there is no table to audit."
    return attrs.evolve(
        table, columns=(), tests=[attrs.evolve(t, obstacle=why) for t in table.tests]
    )


def column_of(node: Node) -> DbtColumn:
    tags, meta = setting(node, "tags") or [], setting(node, "meta") or {}
    tags = [tags] if isinstance(tags, str) else list(tags)
    if meta.get("contains_pii") is True or meta.get("pii") is True:
        tags.append("pii")
    return DbtColumn(
        str(node["name"]),
        text(node.get("data_type")),
        text(node.get("description")),
        tuple(dict.fromkeys(map(str, tags))),
    )


def constraints(node: Node, table: str, column: str | None, at: Location) -> Iterator[DbtTest]:
    """Each as the tests that say the same."""
    for each in node.get("constraints") or ():
        kind = each["type"]
        label = f"{'.'.join(filter(None, (table, column)))}: {kind} constraint"
        names = [column] if column else list(map(str, each.get("columns") or ()))
        if kind in ("not_null", "primary_key"):
            yield from (DbtTest(label, "not_null", at, name) for name in names)
        if kind in ("unique", "primary_key") and len(names) == 1:
            yield DbtTest(label, "unique", at, names[0])
        elif kind in ("unique", "primary_key"):
            arguments = {"combination_of_columns": names}
            yield DbtTest(label, "dbt_utils.unique_combination_of_columns", at, None, arguments)
        elif kind == "check":
            condition = {"expression": each.get("expression")}
            yield DbtTest(label, "dbt_utils.expression_is_true", at, None, condition)
        elif kind != "not_null" or not names:
            yield DbtTest(label, kind, at, obstacle="No rule is made from this constraint.")


def freshness(limits: Node | None, field: object, table: str, at: Location) -> Iterator[DbtTest]:
    for key, severity in (("warn_after", "warn"), ("error_after", "error")):
        after = (limits or {}).get(key) or {}
        if after.get("count") is not None:
            yield DbtTest(
                f"{table}: freshness {key}",
                "dbt_utils.recency",
                at,
                arguments={
                    "field": field,
                    "datepart": after.get("period"),
                    "interval": after["count"],
                },
                config={"severity": severity, "where": (limits or {}).get("filter")},
                obstacle=None if field else "It has no `loaded_at_field`.",
            )
