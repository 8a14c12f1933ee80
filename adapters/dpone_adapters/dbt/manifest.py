"""Reads a manifest.json, in which dbt has resolved names, versions and inherited settings."""

import re
from collections import defaultdict

from dpone.domain.drafts.dbt import DbtProject, DbtTable, DbtTest
from dpone.domain.errors import Location
from dpone_adapters.dbt import common
from dpone_adapters.dbt.common import Node, text

_SINGULAR = "It is a query of its own, with Jinja that only dbt can render."


def read(document: Node, path: str) -> DbtProject:
    nodes = {**document["nodes"], **(document.get("sources") or {})}
    tables = {
        key: node
        for key, node in nodes.items()
        if node["resource_type"] in ("model", "seed", "snapshot", "source")
    }
    disabled = (node for alike in (document.get("disabled") or {}).values() for node in alike)
    tests = defaultdict[str | None, list[DbtTest]](list)
    for node in (*nodes.values(), *disabled):
        if node["resource_type"] == "test":
            subject = _subject(node, tables)
            tests[subject].append(_test(node, subject, path))
    tests[None] += (
        DbtTest(node["name"], "unit_test", _at(node, path), obstacle=common.UNIT_TEST)
        for node in (document.get("unit_tests") or {}).values()
    )
    return DbtProject([_table(node, tests[key], path) for key, node in tables.items()], tests[None])


def _subject(test: Node, tables: dict[str, Node]) -> str | None:
    """A source's test is attached to nothing, and names its table only in `model`."""
    if "test_metadata" not in test:
        return None
    if test.get("attached_node") in tables:
        return str(test["attached_node"])
    named = tuple(re.findall(r"'([^']*)'", test["test_metadata"]["kwargs"].get("model", "")))
    needed = test["depends_on"].get("nodes") or ()
    return next((key for key in needed if key in tables and _ref(tables[key]) == named), None)


def _test(node: Node, subject: str | None, path: str) -> DbtTest:
    metadata, config = node.get("test_metadata") or {}, node.get("config") or {}
    arguments = dict(metadata.get("kwargs") or {})
    arguments.pop("model", None)
    column = arguments.pop("column_name", None) or node.get("column_name")
    homeless = "It, or its table, is disabled." if metadata else _SINGULAR
    return DbtTest(
        node["name"],
        ".".join(filter(None, (metadata.get("namespace"), metadata.get("name")))),
        _at(node, path),
        column and column.strip('"`'),
        arguments,
        config,
        None if subject else homeless,
    )


def _table(node: Node, tests: list[DbtTest], path: str) -> DbtTable:
    ref, at = _ref(node), _at(node, path)
    name, columns = ".".join(ref), list((node.get("columns") or {}).values())
    tests = [
        *tests,
        *(test for each in columns for test in common.constraints(each, name, each["name"], at)),
        *common.constraints(node, name, None, at),
        *common.freshness(node.get("freshness"), node.get("loaded_at_field"), name, at),
    ]
    table = node.get("identifier") or node.get("alias") or node["name"]
    described = DbtTable(
        ref,
        ".".join(filter(None, (node.get("schema"), table))),
        list(map(common.column_of, columns)),
        tests,
        text(node.get("description")),
        common.owner_of(node),
    )
    return common.unless_ephemeral(node, described)


def _ref(node: Node) -> tuple[str, ...]:
    """A plain `ref()` means the latest version of a model."""
    if node["resource_type"] == "source":
        return node["source_name"], node["name"]
    older = node.get("version") not in (None, node.get("latest_version"))
    return (f"{node['name']}_v{node['version']}" if older else node["name"],)


def _at(node: Node, path: str) -> Location:
    return Location(node.get("original_file_path") or path)
