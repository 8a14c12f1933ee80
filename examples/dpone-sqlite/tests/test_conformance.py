"""Subclass a suite, and provide its one fixture."""

import pytest

from dpone_ports.conformance.baseline_store import SharedBaselineStoreContract
from dpone_ports.conformance.gate import AuditorContract, GateContract
from dpone_ports.conformance.sink import SinkCase, SinkContract
from dpone_ports.conformance.source import ROWS, SourceCase, SourceContract
from dpone_sqlite import SQLITE
from dpone_sqlite.baselines import Baseline


class TestSource(SourceContract):
    @pytest.fixture
    def case(self, endpoint, sql):
        sql("CREATE TABLE t (id INTEGER, label TEXT, amount DECIMAL(20, 15), at DATETIME)")
        for row in ROWS.to_pylist():
            amount = None if row["amount"] is None else float(row["amount"])
            at = row["at"] and row["at"].isoformat()
            sql("INSERT INTO t VALUES (?, ?, ?, ?)", row["id"], row["label"], amount, at)
        return SourceCase.of(SQLITE, endpoint, "t")


class TestSink(SinkContract, GateContract, AuditorContract):
    @pytest.fixture
    def case(self, endpoint, sql):
        return SinkCase.of(
            SQLITE,
            endpoint,
            "t",
            stored=lambda: sql("SELECT * FROM t"),
            drop=lambda: sql("DROP TABLE t"),
        )


class TestBaselines(SharedBaselineStoreContract):
    @pytest.fixture
    def store(self, endpoint):
        return Baseline(endpoint)
