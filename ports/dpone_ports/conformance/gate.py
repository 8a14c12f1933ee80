"""What a sink must do to be held to contracts, and an auditor to test them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from dpone.domain.errors import Problem
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check, Contract, Dataset
from dpone.domain.quality.moment import Moment
from dpone.domain.quality.patterns import portable
from dpone.domain.quality.quarantine import EVERYTHING, RULES, Pick, Stamp, quarantine_of
from dpone.domain.quality.setting import Setting
from dpone.domain.quality.verdicts import Measurement
from dpone_ports.audit import Auditor, Gate, Gated, Subject
from dpone_ports.conformance.sink import Row, SinkCase, rows_of, staged
from dpone_ports.sink import Target

_NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
_SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("code", pa.string()),
        ("amount", pa.decimal128(10, 2)),
        ("at", pa.timestamp("us", "UTC")),
    ]
)
_ROWS: list[Row] = [
    (id_, code, amount and Decimal(amount), hours and _NOW - timedelta(hours=hours))
    for id_, code, amount, hours in [
        (1, "ab", "0.10", 1),
        (2, "AB", "0.20", 2),
        (3, "ab\n", "9.00", 3),
        (4, "éé", "10.00", 48),
        (5, None, "-0.07", None),
        (6, "ab", None, 4),
    ]
]
_REPLACE, _MERGE = Plan("replace"), Plan("merge", ("id",), newest_wins=True)
_DATASET = Dataset("t", "t")


def _check(name: str, test: rules.Test, *columns: str, where: str | None = None) -> Check:
    return Check(name, name, "t", test, columns, where=where)


_PRESENT = _check("present", rules.Missing(), "code")
_UNIQUE = _check("unique", rules.Duplicate(), "code")
_RANGE = _check("range", rules.OutOfRange(rules.Limit("0.1"), rules.Limit("9")), "amount")
_COUNT = _check("count", rules.Aggregate())
# Each is where some engine's own habit gives another answer.
_ANSWERS: Mapping[Check, Measurement] = {
    _PRESENT: Measurement(6, 1),
    _UNIQUE: Measurement(6, 1),
    _RANGE: Measurement(6, 2),
    _COUNT: Measurement(6, value=Decimal(6)),
    _check("unique together", rules.Duplicate(), "code", "id"): Measurement(6, 0),
    _check("listed", rules.Invalid(("ab",)), "code"): Measurement(6, 3),
    _check("listed number", rules.Invalid(("0.1", "9")), "amount"): Measurement(6, 3),
    _check("pattern", rules.Invalid(pattern=portable("^[a-z]+$")), "code"): Measurement(6, 3),
    _check("part", rules.Invalid(pattern=portable("b")), "code"): Measurement(6, 2),
    _check("length", rules.OutOfRange(most=rules.Limit("2"), length=True), "code"): Measurement(
        6, 1
    ),
    _check("multiple", rules.NotMultiple(Decimal("0.1")), "amount"): Measurement(6, 1),
    _check("sql", rules.Expression("amount > 9")): Measurement(6, 1),
    _check("scoped", rules.Missing(), "amount", where="id > 4"): Measurement(2, 1),
    _check("outlier", rules.Outlier(), "amount"): Measurement(6, 2),
    _check("stale", rules.Age("each", 3_600, "h", Decimal(24)), "at"): Measurement(6, 1),
    _check("fresh", rules.Age("newest", 3_600, "h"), "at"): Measurement(6, value=_ROWS[0][3]),
    _check("sum", rules.Aggregate("sum"), "amount"): Measurement(6, value=Decimal("19.23")),
    _check("max", rules.Aggregate("max"), "amount"): Measurement(6, value=Decimal(10)),
    _check("query", rules.Query("SELECT count(code) FROM t")): Measurement(value=Decimal(5)),
}


class GateContract:
    """Subclass this and provide the `case` fixture of `SinkContract`."""

    def test_every_kind_of_rule_is_measured_exactly(self, case: SinkCase) -> None:
        with _gate(case, _ROWS, _REPLACE) as (_, gate, _):
            _require_answers(gate)

    def test_a_rule_that_cannot_run_does_not_pass_or_stop_the_others(self, case: SinkCase) -> None:
        broken = _check("broken", rules.Expression('"no such column" = 1'))
        with _gate(case, _ROWS, _REPLACE) as (_, gate, _):
            found = gate.measure([broken, _PRESENT])
        assert isinstance(found["broken"], Problem)
        assert found["present"] == _ANSWERS[_PRESENT]

    def test_the_table_is_judged_as_it_will_be(self, case: SinkCase) -> None:
        case.load(_ROWS[:3], _REPLACE, schema=_SCHEMA)
        with _gate(case, _ROWS[2:], _MERGE) as (_, gate, _):
            found = gate.measure([_COUNT, _UNIQUE])
        assert found == {"count": _ANSWERS[_COUNT], "unique": Measurement(4, 1)}

    def test_each_row_is_either_published_or_held(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        assert _ids(case) == [1, 2, 3, 6]
        with case.sink.open(case.side) as target, _gated(target).quarantine() as quarantine:
            assert quarantine.purge(Pick(rule="present")) == 1
        with case.sink.open(case.side) as target, _gated(target).quarantine() as quarantine:
            assert quarantine.purge(EVERYTHING) == 1

    def test_a_row_that_is_read_again_is_held_once(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        _load_with_quarantine(case, _MERGE)
        with case.sink.open(case.side) as target, _gated(target).quarantine() as quarantine:
            assert quarantine.purge(EVERYTHING) == 2

    def test_a_replayed_row_leaves_the_quarantine(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        plan = Plan("append")
        with case.sink.open(case.side) as target, _gated(target).quarantine() as quarantine:
            target.state()
            assert quarantine.restage(Pick(rule="present"), plan)
            with quarantine.releasing():
                assert target.publish(plan, Changes(), None) == (1, 0)
        assert _ids(case) == [1, 2, 3, 5, 6]
        with case.sink.open(case.side) as target, _gated(target).quarantine() as quarantine:
            assert quarantine.purge(EVERYTHING) == 1


class AuditorContract:
    """For a connector with an `auditor`. Provide a `case` fixture that `SinkCase.of` made."""

    def test_a_stored_table_is_measured_exactly(self, case: SinkCase) -> None:
        case.load(_ROWS, _REPLACE, schema=_SCHEMA)
        with _auditor(case) as auditor:
            subject = auditor.subject(_setting(case))
            _require_answers(subject)
            assert list(subject.samples(_PRESENT, ["id"], 5)) == [{"id": "5"}]

    def test_held_rows_are_shown_without_hidden_columns(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        table = quarantine_of(case.side.table)
        with _auditor(case) as auditor:
            assert auditor.tally(table, EVERYTHING) == {"range": 1, "present, range": 1}
            page = auditor.page(table, EVERYTHING, lambda name: name == "id", 0, None)
        assert {row["id"]: row[RULES] for row in page} == {"4": "range", "5": "present, range"}
        assert "éé" not in [row["code"] for row in page]


def _require_answers(subject: Subject) -> None:
    assert subject.measure(list(_ANSWERS)) == {c.id: answer for c, answer in _ANSWERS.items()}


def _ids(case: SinkCase) -> list[Any]:
    return sorted(row["id"] for row in case.stored())


def _setting(case: SinkCase) -> Setting:
    contract = Contract("t@v1", (_DATASET,), tuple(_ANSWERS))
    dialect = case.spec.connector.dialect if case.spec else None
    return Setting(contract, _DATASET, {"t": case.side.table}, Moment(_NOW), dialect)


def _gated(target: Target) -> Gated:
    assert isinstance(target, Gated), "the target has no `gate` and `quarantine`"
    return target


@contextmanager
def _gate(
    case: SinkCase, rows: Sequence[Row], plan: Plan
) -> Iterator[tuple[Target, Gate, Changes]]:
    case.needs(plan)
    with case.sink.open(case.side) as target:
        changes = staged(target, rows_of(rows, _SCHEMA), plan)
        with _gated(target).gate(plan, changes, _setting(case)) as gate:
            yield target, gate, changes


def _load_with_quarantine(case: SinkCase, plan: Plan = _REPLACE) -> None:
    with _gate(case, _ROWS, plan) as (target, gate, changes):
        assert gate.hold_back([_PRESENT, _RANGE]) == 2
        gate.keep_held(Stamp(plan.action, _NOW, "t@v1"))
        target.publish(plan, changes, None)


@contextmanager
def _auditor(case: SinkCase) -> Iterator[Auditor]:
    assert case.spec, "make the case with `SinkCase.of`"
    assert case.endpoint
    assert case.spec.auditor, "the ConnectorSpec has no `auditor`"
    with case.spec.auditor(case.endpoint) as auditor:
        yield auditor
