"""Reads a schema.yml."""

from collections.abc import Iterator
from typing import Any

import attrs
from ruamel.yaml.scalarbool import ScalarBoolean

from dpone.domain.drafts.dbt import DbtProject, DbtTable, DbtTest
from dpone.domain.errors import Location
from dpone_adapters.dbt import common
from dpone_adapters.dbt.common import Node, setting, text

_CONFIG = ("severity", "where", "warn_if", "error_if", "enabled", "fail_calc")
_IDLE = (
    *("name", "test_name", "description", "config", "arguments", "column_name", "tags", "meta"),
    *("limit", "store_failures", "store_failures_as", "database", "schema", "alias"),
)


def read(document: Node, path: str) -> DbtProject:
    tables = [
        _table(node, (str(node["name"]),), text(setting(node, "alias")) or str(node["name"]), path)
        for kind in ("models", "seeds", "snapshots")
        for node in document.get(kind) or ()
    ]
    for source in document.get("sources") or ():
        tables += (_source_table(source, node, path) for node in source.get("tables") or ())
    strays = [
        DbtTest(str(node["name"]), "unit_test", _at(node, path), obstacle=common.UNIT_TEST)
        for node in document.get("unit_tests") or ()
    ]
    return DbtProject(tables, strays)


def _source_table(source: Node, node: Node, path: str) -> DbtTable:
    ref = (str(source["name"]), str(node["name"]))
    schema, name = text(source.get("schema", ref[0])), text(node.get("identifier")) or ref[1]
    table = _table(node, ref, f"{schema}.{name}" if schema else name, path)
    # `freshness: null` on a table switches off that of its source.
    own = {**node, **(node.get("config") or {})}.get("freshness", {})
    limits = None if own is None else {**(setting(source, "freshness") or {}), **own}
    field = setting(node, "loaded_at_field") or setting(source, "loaded_at_field")
    ages = common.freshness(limits, field, ".".join(ref), _at(node, path))
    owner = table.owner or common.owner_of(source)
    return attrs.evolve(table, tests=[*table.tests, *ages], owner=owner)


def _table(node: Node, ref: tuple[str, ...], physical: str, path: str) -> DbtTable:
    name = ".".join(ref)
    tests = list(_all_tests(node, name, path))
    why = "It is of one version of the model. Import manifest.json, which has each version."
    for version in node.get("versions") or ():
        own = _all_tests(version, f"{name}.v{version['v']}", path)
        tests += (attrs.evolve(test, obstacle=why) for test in own)
    columns = list(map(common.column_of, node.get("columns") or ()))
    described = DbtTable(
        ref, physical, columns, tests, text(node.get("description")), common.owner_of(node)
    )
    return common.unless_ephemeral(node, described)


def _all_tests(node: Node, table: str, path: str) -> Iterator[DbtTest]:
    columns = [(each, str(each["name"])) for each in node.get("columns") or () if "name" in each]
    for holder, column in [*columns, (node, None)]:
        yield from common.constraints(holder, table, column, _at(holder, path))
        for key in ("data_tests", "tests"):
            entries: Any = holder.get(key) or ()
            for index, entry in enumerate(entries):
                yield _test(entry, table, column, Location(path, entries.lc.item(index)[0] + 1))


def _test(entry: Any, table: str, column: str | None, at: Location) -> DbtTest:
    """It is a bare name, a name with its arguments, or a mapping with a `test_name`."""
    if isinstance(entry, str):
        entry = {entry: {}}
    ((kind, body),) = [(entry["test_name"], entry)] if "test_name" in entry else entry.items()
    body = {**(body or {}), **((body or {}).get("arguments") or {})}
    column = column or body.get("column_name")
    config = {key: body[key] for key in _CONFIG if key in body} | dict(body.get("config") or {})
    return DbtTest(
        str(body.get("name") or f"{'.'.join(filter(None, (table, column)))}: {kind}"),
        str(kind),
        at,
        column and str(column),
        {key: _plain(value) for key, value in body.items() if key not in (*_IDLE, *_CONFIG)},
        {key: _plain(value) for key, value in config.items()},
    )


def _plain(value: object) -> object:
    """Without the loader's own subclasses. No argument that we convert is nested deeper."""
    return list(map(_scalar, value)) if isinstance(value, list) else _scalar(value)


def _scalar(value: object) -> object:
    if isinstance(value, list | dict):
        return {}
    if isinstance(value, bool | ScalarBoolean):
        return bool(value)
    return next((kind(value) for kind in (int, float, str) if isinstance(value, kind)), value)


def _at(node: Any, path: str) -> Location:
    return Location(path, node.lc.line + 1)
