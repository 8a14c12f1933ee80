"""Audits any source by reading its tables in DuckDB: files in place, and the rest as a copy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

import attrs

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import TargetState, WritePlan
from dpone.domain.loads.writes import Replace
from dpone.domain.quality.setting import Setting
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Relation
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.duckdb.auditing import DuckDbFlavour
from dpone_adapters.duckdb.session import in_memory
from dpone_adapters.duckdb.source import InEngine
from dpone_adapters.duckdb.tables import DuckDbTables
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.sql.scratch import Scratch
from dpone_adapters.sql.staging import SqlStaging
from dpone_ports.source import Read, Rows, Source


@attrs.frozen
class _Borrowing(DuckDbFlavour):
    source: Source
    side: Callable[[Table], process.Source]
    stack: ExitStack
    read: dict[Table, Relation] = attrs.field(factory=dict)
    declared: dict[Table, Mapping[str, DataType]] = attrs.field(factory=dict)

    def describe(self, table: Table) -> Sequence[Column]:
        try:
            return self.relation(table).columns
        except DponeError as error:
            if error.problems[0].context.get("absent"):
                return ()
            raise

    def relation(self, table: Table) -> Relation:
        if table not in self.read:
            local = self._fetched(table, Table(f"borrowed_{len(self.read)}"))
            self.read[table] = Relation(
                self.session.table(local), DuckDbFlavour(self.session).describe(local)
            )
        return self.read[table]

    def _rows(self, table: Table) -> Rows:
        def opened(name: Table) -> Rows:
            request = Read(self.side(name), declared=self.declared.get(table, {}))
            return self.stack.enter_context(self.source.read(request))

        try:
            return opened(table)
        except DponeError as error:
            if "." in table.name or not error.problems[0].context.get("absent"):
                raise
        # A contract names an object, and its file has an extension as well.
        return opened(attrs.evolve(table, name=f"{table.name}.*"))

    def _fetched(self, table: Table, local: Table) -> Table:
        session, rows = self.session, self._rows(table)
        if isinstance(rows.shortcut, InEngine) and rows.shortcut.path is None:
            # Parquet is quick to scan where it lies. Text is parsed only once.
            kind = "VIEW" if "read_parquet(" in rows.shortcut.sql else "TABLE"
            create = f"CREATE {kind} {session.name(local)} AS {rows.shortcut.sql}"
            session.execute(create)
            return local
        staging = SqlStaging(Scratch(DuckDbTables(session, local)))
        staging.prepare(rows, WritePlan((Replace(),)), TargetState())
        staging.fill(rows, Changes(), lambda _: None)
        session.commit()
        return staging.rows.table


class _Auditor(SqlAuditor):
    def subject(self, setting: Setting) -> SqlSubject:
        assert isinstance(self.flavour, _Borrowing)
        for dataset in setting.contract.datasets:
            self.flavour.declared[setting.tables[dataset.name]] = dataset.types
        return super().subject(setting)


@contextmanager
def borrowing(source: Source, side: Callable[[Table], process.Source]) -> Iterator[SqlAuditor]:
    """`side` says how a process would read a table of `source`."""
    with ExitStack() as stack:
        spill = stack.enter_context(scratch_folder())
        session = stack.enter_context(in_memory(LoadCode.SOURCE_FAILED))
        session.execute(f"SET temp_directory = {session.text(spill)}")
        yield _Auditor(_Borrowing(session, source, side, stack))
