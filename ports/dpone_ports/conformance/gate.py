"""What a sink must do to be held to contracts, and an auditor to test them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pytest

from dpone.domain.errors import Problem
from dpone.domain.loads.columns import ORIGIN, Column
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import Versions
from dpone.domain.loads.plan import WritePlan
from dpone.domain.loads.writes import (
    Counts,
    Delete,
    Insert,
    MissingKeys,
    Replace,
    StagedKeys,
    Upsert,
    Write,
)
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check, Contract, Dataset
from dpone.domain.quality.moment import Moment
from dpone.domain.quality.patterns import portable
from dpone.domain.quality.quarantine import EVERYTHING, RULES, Pick, Stamp, quarantine_of
from dpone.domain.quality.setting import Setting
from dpone.domain.quality.verdicts import Measurement
from dpone_ports.audit import Auditor, Gate, Quarantine, Subject
from dpone_ports.conformance.sink_case import (
    INSERT,
    KEY,
    REPLACE,
    UNSTORABLE_COLUMN,
    UNSTORABLE_TEXT,
    Row,
    SinkCase,
    checkpoints,
    rows_of,
)
from dpone_ports.sink import Destination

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
_MERGE = WritePlan((Upsert(KEY),), KEY, unique=True, versions=Versions(KEY), rereads=True)
_FIRST_LOAD = WritePlan((Replace(KEY),), KEY, rereads=True)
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
_FIRST_TWO = Delete(Window("id", Decimal(1), Decimal(3)))
# The ids that a table has after these writes, if it had 1 to 4, and 4 and 5 are staged.
_AFTERWARDS: Mapping[str, tuple[tuple[Write, ...], list[int]]] = {
    "insert": ((Insert(),), [1, 2, 3, 4, 4, 5]),
    "window": ((_FIRST_TWO,), [3, 4]),
    "window, insert": ((_FIRST_TWO, Insert()), [3, 4, 4, 5]),
    "staged keys, insert": ((Delete(StagedKeys(KEY)), Insert()), [1, 2, 3, 4, 5]),
    "missing keys, upsert": ((Delete(MissingKeys(KEY)), Upsert(KEY)), [4, 5]),
}


class GateContract:
    """Subclass this and provide the `case` fixture of `SinkContract`."""

    def test_every_kind_of_rule_is_measured_exactly(self, case: SinkCase) -> None:
        with _gate(case, _ROWS, REPLACE) as (_, gate):
            _require_answers(gate)

    def test_a_rule_that_cannot_run_does_not_pass_or_stop_the_others(self, case: SinkCase) -> None:
        broken = _check("broken", rules.Expression('"no such column" = 1'))
        with _gate(case, _ROWS, REPLACE) as (_, gate):
            found = gate.measure([broken, _PRESENT])
        assert isinstance(found["broken"], Problem)
        assert found["present"] == _ANSWERS[_PRESENT]

    def test_the_table_is_judged_as_it_will_be(self, case: SinkCase) -> None:
        case.load(_ROWS[:3], REPLACE, schema=_SCHEMA)
        with _gate(case, _ROWS[2:], _MERGE) as (_, gate):
            found = gate.measure([_COUNT, _UNIQUE])
        assert found == {"count": _ANSWERS[_COUNT], "unique": Measurement(4, 1)}

    @pytest.mark.parametrize("name", _AFTERWARDS)
    def test_the_gate_sees_what_the_writes_will_leave(self, case: SinkCase, name: str) -> None:
        writes, ids = _AFTERWARDS[name]
        total = _check("total", rules.Aggregate("sum"), "id")
        case.load(_ROWS[:4], REPLACE, schema=_SCHEMA)
        with _gate(case, _ROWS[3:5], WritePlan(writes, KEY)) as (destination, gate):
            found = gate.measure([_COUNT, total])
            destination.target.commit(destination.staging.writes(), (), None)
        assert found == {
            "count": Measurement(len(ids), value=Decimal(len(ids))),
            "total": Measurement(len(ids), value=Decimal(sum(ids))),
        }
        assert _ids(case) == ids

    def test_each_row_is_either_published_or_held(self, case: SinkCase) -> None:
        assert _load_with_quarantine(case) == Counts(4)
        assert _ids(case) == [1, 2, 3, 6]
        assert _purge(case, Pick(rule="present")) == 1
        assert _purge(case) == 1

    def test_a_row_that_is_read_again_is_held_once(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        _load_with_quarantine(case, _MERGE)
        assert _purge(case) == 2

    def test_a_replayed_row_leaves_the_quarantine(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        assert _replay(case, checkpoints(2)) == Counts(1)
        assert _ids(case) == [1, 2, 3, 5, 6]
        assert _purge(case) == 1

    def test_the_origin_of_a_held_row_is_never_published(self, case: SinkCase) -> None:
        rows = rows_of([(*row, "one") for row in _ROWS], _SCHEMA.append(pa.field(ORIGIN, "string")))
        with case.staged(rows, REPLACE) as destination:
            gate = _quarantine(destination).gate(_setting(case))
            assert [column.name for column in gate.columns] == _SCHEMA.names
            _hold_and_commit(destination, gate, checkpoints(1))
        assert _replay(case, checkpoints(2)) == Counts(1)
        assert [column.name for column in case.state().columns] == _SCHEMA.names

    @pytest.mark.parametrize("plan", [REPLACE, INSERT], ids=["replace", "insert"])
    @pytest.mark.parametrize("failing", ["checkpoints", "rows"])
    def test_rows_held_rows_and_checkpoints_commit_together(
        self, case: SinkCase, plan: WritePlan, failing: str
    ) -> None:
        _load_with_quarantine(case)
        text, added = (
            (checkpoints(2), (UNSTORABLE_COLUMN,)) if failing == "rows" else (UNSTORABLE_TEXT, ())
        )
        expected = ([1, 2, 3, 6], checkpoints(1), 2)
        new = [(7, *_ROWS[0][1:]), (8, *_ROWS[4][1:])]
        # No real load asks for this, so any failure will do. A sink that manages it must do all.
        with suppress(Exception), _gate(case, new, plan, added) as (destination, gate):
            _hold_and_commit(destination, gate, text)
            expected = ([7], text, 1) if plan.replaces else ([1, 2, 3, 6, 7], text, 3)
        assert (_ids(case), case.state().checkpoints, _purge(case)) == expected

    def test_a_replay_that_fails_leaves_its_rows_held(self, case: SinkCase) -> None:
        _load_with_quarantine(case)
        expected = ([1, 2, 3, 6], 2)
        with suppress(Exception):
            _replay(case, UNSTORABLE_TEXT)
            expected = ([1, 2, 3, 5, 6], 1)
        assert (_ids(case), _purge(case)) == expected


class AuditorContract:
    """For a connector with an `auditor`. Provide a `case` fixture that `SinkCase.of` made."""

    def test_a_stored_table_is_measured_exactly(self, case: SinkCase) -> None:
        case.load(_ROWS, REPLACE, schema=_SCHEMA)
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


def _quarantine(destination: Destination) -> Quarantine:
    assert destination.quarantine, "the Destination has no `quarantine`"
    return destination.quarantine()


@contextmanager
def _gate(
    case: SinkCase, rows: Sequence[Row], plan: WritePlan, added: tuple[Column, ...] = ()
) -> Iterator[tuple[Destination, Gate]]:
    with case.staged(rows_of(rows, _SCHEMA), plan, added=added) as destination:
        yield destination, _quarantine(destination).gate(_setting(case))


def _hold_and_commit(destination: Destination, gate: Gate, text: str) -> Counts:
    staging = destination.staging
    staged = staging.count()
    assert gate.hold_back([_PRESENT, _RANGE]) == staged - staging.count()
    held = gate.held_writes(Stamp("run", _NOW, "t@v1"))
    return destination.target.commit(staging.writes(), held, text)


def _load_with_quarantine(case: SinkCase, plan: WritePlan = _FIRST_LOAD) -> Counts:
    with _gate(case, _ROWS, plan) as (destination, gate):
        return _hold_and_commit(destination, gate, checkpoints(1))


def _replay(case: SinkCase, text: str) -> Counts:
    with case.sink.open(case.side) as destination:
        target, quarantine = destination.target, _quarantine(destination)
        quarantine.stage(Pick(rule="present"), INSERT, target.state())
        return target.commit(destination.staging.writes(), quarantine.release(), text)


def _purge(case: SinkCase, pick: Pick = EVERYTHING) -> int:
    with case.sink.open(case.side) as destination:
        text = destination.target.state().checkpoints
        count, writes = _quarantine(destination).purge(pick)
        destination.target.commit((), writes, text)
    return count


@contextmanager
def _auditor(case: SinkCase) -> Iterator[Auditor]:
    assert case.spec, "make the case with `SinkCase.of`"
    assert case.endpoint
    assert case.spec.auditor, "the ConnectorSpec has no `auditor`"
    with case.spec.auditor(case.endpoint) as auditor:
        yield auditor
