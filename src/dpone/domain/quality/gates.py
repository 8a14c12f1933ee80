"""What one process is held to: its contract's dataset and its gates, as the same checks."""

from collections.abc import Mapping
from decimal import Decimal

import attrs

from dpone.domain.authoring.process import Process
from dpone.domain.authoring.quality import Gate, OnFail
from dpone.domain.errors import Location
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    NONE_AT_ALL,
    Bound,
    Check,
    Contract,
    Dataset,
    check_id,
    mentions,
    numbered,
)
from dpone.domain.quality.library import DIMENSIONS
from dpone.domain.quality.literals import invalid, time_unit


@attrs.frozen
class Terms:
    """`contract.checks` are only those of `dataset`, followed by the gates."""

    contract: Contract
    dataset: Dataset
    on_fail: OnFail

    def consulted(self) -> list[Dataset]:
        """The other datasets that its rules read through the same connection."""
        names, texts = set[str | None](), list[str]()
        for check in self.contract.checks:
            texts.append(check.where or "")
            match check.test:
                case (
                    rules.Orphan(parent=name) | rules.Reconciliation(against=name, connection=None)
                ):
                    names.add(name)
                case rules.Query(sql) | rules.Expression(sql):
                    texts.append(sql)
        queries = " ".join(text for text in texts if mentions(text, "from"))
        return [
            each
            for each in self.contract.datasets
            if each.name != self.dataset.name
            and (
                each.name in names
                or any(mentions(queries, n) for n in (each.name, each.physical.rpartition(".")[2]))
            )
        ]

    def shows(self, column: str, *, trusted: bool) -> bool:
        """Whether the values that a column has in quarantined rows may be seen."""
        if self.dataset.hides(column):
            return False
        return trusted or (self.contract.samples and bool(self.dataset.field(column)))

    def for_replay(self) -> "Terms":
        """Whatever the policy is now, a row that still breaks a blocking rule stays held."""
        checks = tuple(map(_replayed, self.contract.checks))
        return Terms(attrs.evolve(self.contract, checks=checks), self.dataset, "quarantine")


def _replayed(check: Check) -> Check:
    test = check.test
    if isinstance(test, rules.Aggregate) and test.batch:
        return attrs.evolve(check, test=rules.Inert("skipped", "A replay reads no source."))
    if rules.blames_rows(test) and check.can_fail and check.passes_with_none:
        # A tolerance is for a whole load: replayed a few at a time, any rows are within it.
        return attrs.evolve(
            check, blocking=True, bounds=NONE_AT_ALL, percent=False, thresholds=None
        )
    return check


def terms_of(
    process: Process, contracts: Mapping[str, Contract], at: Location | None = None
) -> Terms | None:
    quality, table = process.quality, process.sink.table
    if quality is None:
        return None
    if quality.contract is None:
        dataset = Dataset(table.name, str(table))
        contract = Contract(f"gates:{process.sink.connection_ref}.{table}", (dataset,), ())
    elif quality.contract in contracts:
        contract = contracts[quality.contract]
        dataset = contract.describing(table.name, quality.dataset, at)
    else:
        raise QualityCode.NOT_FOUND.error(
            f"The contract `{quality.contract}` was not given to the load.", fix="Build it again."
        )
    own = (check for check in contract.checks if check.dataset == dataset.name)
    gates = (_check(gate, process, dataset, at) for gate in quality.gates)
    contract = attrs.evolve(contract, checks=numbered((*own, *gates)))
    if quality.contract and not contract.checks:
        cause = f"`{contract.ref}` has no rule for `{dataset.name}`, so a pass would mean nothing."
        raise invalid(cause, "Declare its `properties`, or add a rule.", at)
    return Terms(contract, dataset, quality.on_fail or "fail")


def _check(gate: Gate, process: Process, dataset: Dataset, at: Location | None) -> Check:
    columns = gate.columns or tuple(filter(None, [gate.column]))
    if gate.type in ("not_null", "unique"):
        columns = columns or process.sink.strategy.unique_key
    needs: dict[str, dict[str, object]] = {
        "not_null": {"column": columns},
        "unique": {"column": columns},
        "accepted_values": {"column": len(columns) == 1, "values": gate.values},
        "freshness": {"column": len(columns) == 1, "threshold": gate.threshold is not None},
        "custom_sql": {"sql": gate.sql},
    }
    for key, given in needs.get(gate.type, {}).items():
        if not given:
            raise invalid(f"A `{gate.type}` gate needs its `{key}`.", "Add it to the gate.", at)

    most = gate.tolerance.value if gate.tolerance else gate.threshold
    bounds = NONE_AT_ALL if most is None else (Bound("<=", (most,)),)
    test: rules.Test
    match gate.type:
        case "min_rows":
            rule, test = "rowCount", rules.Aggregate(batch=gate.side == "source")
            bounds = (Bound(">=", (Decimal(1) if gate.threshold is None else gate.threshold,)),)
        case "not_null":
            rule, test = "notNull", rules.Missing()
        case "unique":
            rule, test = "unique", rules.Duplicate()
        case "accepted_values":
            rule, test = "acceptedValues", rules.Invalid(tuple(sorted(gate.values)))
        case "freshness":
            rule, test = "freshness", rules.Age("newest", *time_unit(gate.unit, at))
        case "custom_sql":
            rule, test = "sql", rules.Query(gate.sql or "")
        case "row_count_reconciliation":
            rule, test = "reconciliation", rules.Reconciliation("rowCount", None)
        case "typed_hash_reconciliation":
            rule, test = "reconciliation", rules.Inert("unsupported", "Rows are not hashed.")
    return Check(
        gate.id or check_id(dataset, columns, rule),
        rule,
        dataset.name,
        test,
        tuple(map(dataset.column, columns)),
        gate.severity == "error",
        bounds,
        percent=bool(gate.tolerance and gate.tolerance.mode == "pct"),
        dimension=DIMENSIONS.get(rule, "conformity"),
        at=at,
    )
