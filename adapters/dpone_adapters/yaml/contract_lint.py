"""What only a closer look finds in a contract: faults against the standard, and in its SQL."""

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema_rs import Draft201909Validator
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from dpone.domain import wording
from dpone.domain.errors import DponeError, Location, Problem
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Check, Contract
from dpone.domain.tree import Key, locate
from dpone_adapters.yaml.parser import parse

# Our own reader is stricter about these than the standard's schema, and knows airflow-dq's forms.
_OURS = ("quality", "slaProperties", "logicalTypeOptions")
_DIALECTS = (None, "duckdb", "postgres", "clickhouse")
_MOST = 50


class _TextDates(SafeConstructor):
    """The standard's schema wants a date as the text that was typed."""


_TextDates.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def lint(contract: Contract) -> list[Problem]:
    """Errors and warnings, in the order of their lines."""
    found = [*contract.notices, *_against_the_standard(contract)]
    found += (problem for check in contract.checks for problem in _in_sql(check, contract))
    return sorted(found, key=lambda problem: (problem.at and problem.at.line) or 0)


@cache
def _validator() -> Draft201909Validator:
    schema = files("open_data_contract_standard").joinpath("schema.json").read_text("utf-8")
    return Draft201909Validator(json.loads(schema))


def _against_the_standard(contract: Contract) -> Iterator[Problem]:
    tree = parse(contract.data, contract.path, QualityCode.INVALID)
    if "kind" not in tree and "apiVersion" not in tree:
        return
    faults = list(_validator().iter_errors(_without_ours(_typed(contract.data, contract.path))))
    # A fault leaves the keys of every object around it unevaluated, which is no second fault.
    around = {
        tuple(f.instance_path[:depth]) for f in faults for depth in range(len(f.instance_path))
    }
    unknown: dict[tuple[Key, ...], list[str]] = {}
    for fault in faults[:_MOST]:
        keys = tuple(fault.instance_path)
        if (names := getattr(fault.kind, "unexpected", None)) is None:
            cause = (
                fault.message
                if len(fault.message) < 200
                else f"this breaks its `{fault.schema_path[-1]}`"
            )
            yield QualityCode.INVALID.problem(
                f"By the standard, {cause}.", fix="Correct it.", at=locate(tree, *keys)
            )
        elif keys not in around or not keys:
            unknown[keys] = min(unknown.get(keys, names), names, key=len)
    for keys, names in unknown.items():
        yield QualityCode.NOTICE.warning(
            f"The standard has no key {wording.listed(list(map(wording.shown, names)))} here.",
            fix="It is kept, and ignored. Its place is `customProperties`.",
            at=locate(tree, *keys, names[0]),
        )


def _typed(data: bytes, path: str) -> Any:
    def load(*, pure: bool) -> Any:
        yaml = YAML(typ="safe", pure=pure)
        yaml.Constructor = _TextDates
        return yaml.load(data)

    try:
        try:
            return load(pure=False)
        except YAMLError:  # As in `parse`, which has accepted it.
            return load(pure=True)
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        raise QualityCode.INVALID.error(
            "Other YAML readers refuse a value here, such as a bare `=` or an endless number.",
            fix="Put it in quotes.",
            at=Location(path, mark.line + 1 if mark else None),
        ) from None


def _without_ours(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_without_ours, node))
    if isinstance(node, str):  # As in `parse`, two escapes may spell one character.
        return node.encode("utf-16", "surrogatepass").decode("utf-16")
    if not isinstance(node, dict):
        return node
    kept = {str(key): _without_ours(item) for key, item in node.items() if key not in _OURS}
    if "name" in node and isinstance(kept.get("properties"), list):
        # Without a type that it knows, the schema asks a property for the keys of every type.
        for each in (each for each in kept["properties"] if isinstance(each, dict)):
            if each.get("logicalType") not in ("object", "array", "map"):
                each["logicalType"] = "string"
    return kept


def _in_sql(check: Check, contract: Contract) -> Iterator[Problem]:
    """No server is known here, so SQL is fine if any engine's dialect reads it."""
    test = check.test
    texts = [
        (check.where, False),
        (
            test.sql if isinstance(test, rules.Expression | rules.Query) else None,
            isinstance(test, rules.Query),
        ),
        (test.baseline if isinstance(test, rules.Outlier) else None, False),
        (test.where if isinstance(test, rules.Reconciliation) else None, False),
    ]
    for text, query in ((text, query) for text, query in texts if text):
        from dpone_adapters.audit.user_sql import parsed  # sqlglot is slow to import

        faults = []
        for dialect in _DIALECTS:
            try:
                parsed(text, dialect, contract, query=query)
                break
            except DponeError as error:
                faults.append(error.problems[0])
        else:
            fault = next((each for each in faults if "parse" not in each.message), faults[0])
            yield QualityCode.INVALID.problem(
                f"`{check.id}`: {fault.message}", fix=fault.fix, at=check.at
            )
