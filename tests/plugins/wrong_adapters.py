"""Adapters with one fault each, under their suites. test_suites.py expects them to fail."""

import os
from contextlib import contextmanager

import attrs
import duckdb
import pyarrow.parquet as pq
import pytest
from sqlglot import exp

from dpone_adapters.credentials import from_variables
from dpone_adapters.duckdb import DuckDbConnection, dpone_connectors
from dpone_adapters.duckdb.auditing import DuckDbFlavour
from dpone_adapters.duckdb.sink import DuckDbTarget
from dpone_adapters.duckdb.tables import DuckDbTables
from dpone_adapters.kit.sql import call, reads
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.release_store import PosixReleaseStore
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.results.sqlite import sqlite_store
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_ports.adapter import Rows, process
from dpone_ports.conformance.baseline_store import SharedBaselineStoreContract
from dpone_ports.conformance.compiler import CompilerContract
from dpone_ports.conformance.credentials import SECRETS, ResolverCase, ResolverContract
from dpone_ports.conformance.filesystem import FileSystemContract
from dpone_ports.conformance.gate import AuditorContract, GateContract
from dpone_ports.conformance.lock import LockContract
from dpone_ports.conformance.notifier import NotifierCase, NotifierContract
from dpone_ports.conformance.release_store import ReleaseStoreContract
from dpone_ports.conformance.results import ResultStoreContract
from dpone_ports.conformance.sink import SinkContract
from dpone_ports.conformance.sink_case import SinkCase
from dpone_ports.conformance.sink_filters import FiltersContract
from dpone_ports.conformance.sink_writes import WritesContract
from dpone_ports.conformance.source import ROWS, SourceCase, SourceContract
from dpone_ports.lock import NoLock
from dpone_ports.plugin import Credentials, Endpoint, SourceOptions
from tests.loads.systems import duckdb_system

(DUCKDB,) = dpone_connectors()


class OnDuckDb:
    """The real sink, after `spoil` has replaced a part of it."""

    @pytest.fixture
    def case(self, tmp_path, monkeypatch):
        self.spoil(monkeypatch.setattr)
        query = duckdb_system(tmp_path / "db").query
        endpoint = Endpoint("db", DuckDbConnection("db"), tmp_path)
        return SinkCase.of(DUCKDB, endpoint, "t", stored=lambda: query("FROM t"))


class TestSourceDropsARow(SourceContract):
    @contextmanager
    def read(self, request):
        yield Rows(ROWS.schema, ROWS.slice(1).to_batches())

    @pytest.fixture
    def case(self, tmp_path):
        return SourceCase.of(
            attrs.evolve(DUCKDB, source=lambda _: self), Endpoint("x", 0, tmp_path), "t"
        )


class TestSourceMovesItsCursorEarly(SourceContract):
    @pytest.fixture
    def case(self, tmp_path, monkeypatch):
        def beyond(window, session):
            return reads.column(window.column) > session.literal(window.start)

        monkeypatch.setattr(reads, "within", beyond)
        pq.write_table(ROWS, tmp_path / "rows.parquet")
        with duckdb.connect(tmp_path / "db") as connection:
            connection.execute(f"CREATE TABLE t AS FROM '{tmp_path}/rows.parquet'")
        return SourceCase.of(DUCKDB, Endpoint("db", DuckDbConnection("db"), tmp_path), "t")


class TestSourceForgetsItsPosition(SourceContract):
    @contextmanager
    def read(self, request):
        yield Rows(ROWS.schema, ROWS.to_batches(), checkpoint=lambda: "the end")

    @pytest.fixture
    def case(self):
        side = process.Source("api", "x", process.Table("t"), options=SourceOptions())
        return SourceCase(self, side, tracks_position=True)


class TestSinkDropsARow(OnDuckDb, SinkContract):
    def spoil(self, replace):
        real = DuckDbTables.fill

        def fill(tables, table, *rest):
            count, name = real(tables, table, *rest), tables.session.name(table)
            tables.session.execute(f"DELETE FROM {name} WHERE id = (SELECT max(id) FROM {name})")
            return count

        replace(DuckDbTables, "fill", fill)


class TestSinkPublishesPartly(OnDuckDb, SinkContract):
    def spoil(self, replace):
        real = DuckDbTarget.write_checkpoints

        def write_checkpoints(target, checkpoints):
            target.tables.session.commit()
            real(target, checkpoints)

        replace(DuckDbTarget, "write_checkpoints", write_checkpoints)


class TestSinkMovesItsCursorEarly(OnDuckDb, SinkContract):
    def spoil(self, replace):
        real = DuckDbTarget.publish

        def publish(target, updates, checkpoints):
            if target.state().columns:
                target.write_checkpoints(checkpoints)
                target.tables.session.commit()
            return real(target, updates, checkpoints)

        replace(DuckDbTarget, "publish", publish)


class TestSinkIgnoresDeletes(OnDuckDb, WritesContract):
    def spoil(self, replace):
        replace(DuckDbTarget, "delete", lambda *_: 0)


class TestSinkForgetsSeenRows(OnDuckDb, FiltersContract):
    def spoil(self, replace):
        real = DuckDbTarget.commit
        replace(DuckDbTarget, "commit", lambda self, writes, *rest: real(self, writes[-1:], *rest))


class TestGateDropsAHeldRow(OnDuckDb, GateContract):
    def spoil(self, replace):
        replace("dpone_adapters.audit.gate.SqlGate.held_writes", lambda *_: [])


class TestGateCommitsHeldRowsEarly(OnDuckDb, GateContract):
    def spoil(self, replace):
        real = DuckDbTarget.commit

        def commit(target, writes, held, checkpoints):
            for update in held:
                target.apply(update)
            target.tables.session.commit()
            return real(target, writes, (), checkpoints)

        replace(DuckDbTarget, "commit", commit)


class TestGateOverlooksDeletes(OnDuckDb, GateContract):
    def spoil(self, replace):
        replace("dpone_adapters.audit.gate.deleted_by", lambda *_: exp.false())


class TestChecksCountBytes(OnDuckDb, GateContract, AuditorContract):
    def spoil(self, replace):
        replace(DuckDbFlavour, "length", lambda _, value, column: call("strlen", value))


class TestResolverTrims(ResolverContract):
    @pytest.fixture
    def case(self, monkeypatch):
        monkeypatch.setattr(os, "environ", {**os.environ, **SECRETS})
        return ResolverCase(
            lambda *asked: {k: v.strip() for k, v in from_variables(*asked).items()},
            Credentials("trimming", fields={key: key for key in SECRETS}),
        )


class TestNotifierSwallowsAFailure(NotifierContract):
    @pytest.fixture
    def case(self):
        sent = []
        return NotifierCase(lambda a, _: sent.append(a.title + a.body), {}, lambda: sent, {})


class TestStoreLetsTheLastWriterWin(SharedBaselineStoreContract):
    name, data = "careless", None

    def read(self):
        return self.data

    def swap(self, new, *, expected):
        self.data = new
        return True

    @pytest.fixture
    def store(self):
        return self


class TestLockLetsAllIn(LockContract):
    @pytest.fixture
    def new_lock(self):
        return NoLock


class TestFilesReadWithoutALimit(FileSystemContract):
    @pytest.fixture
    def files(self, tmp_path, monkeypatch):
        real = PosixFileSystem.read
        monkeypatch.setattr(PosixFileSystem, "read", lambda self, path, _: real(self, path, 999))
        (tmp_path / "box").mkdir()
        with PosixRoot.open(tmp_path) as root:
            yield PosixFileSystem(root)


class TestReleasesAreNeverRemoved(ReleaseStoreContract):
    @pytest.fixture
    def store(self, tmp_path, monkeypatch):
        monkeypatch.setattr(PosixReleaseStore, "remove", lambda *_: None)
        with PosixRoot.open(tmp_path) as root:
            yield PosixReleaseStore(root, "", "store")


class TestResultsForgetMarks(ResultStoreContract):
    @pytest.fixture
    def store(self, tmp_path, monkeypatch):
        with sqlite_store(tmp_path / "results.sqlite", create=True) as store:
            monkeypatch.setattr(type(store), "mark", lambda *_: None)
            yield store


class TestCompilerReadsNothing(CompilerContract):
    @pytest.fixture
    def compiler(self, monkeypatch):
        monkeypatch.setattr(YamlCompiler, "document", lambda *_: None)
        return YamlCompiler({})
