"""Tasks that audit a table as it stands: monitors, and the checks of hand-written DAGs."""

import attrs

from dpone.app.airflow.unpacking import read_shipped
from dpone.app.airflow.worker import Worker
from dpone.app.quality.monitor import AuditRequest, audit_contract
from dpone.domain.authoring.process import Process, Sink, Source, Strategy, Table
from dpone.domain.authoring.quality import Quality
from dpone.domain.codes import ProjectCode
from dpone.domain.dags.checks import Checks, ShippedContractDocument
from dpone.domain.dags.specs import TaskDocument
from dpone.domain.errors import Code, DponeError, Problem, errors_in, warnings_in
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.results import Outcome
from dpone.domain.quality import verdicts
from dpone.domain.quality.contract import Contract
from dpone.domain.quality.report import QualityReport
from dpone.domain.quality.setting import TIMEOUT_SECONDS, table_of


def monitor(worker: Worker, task: TaskDocument, job: str) -> Outcome:
    """Audit the whole target of a process. Nothing follows a monitor, so a breach fails it."""
    process, contracts, _ = worker.unpacked(task)
    (contract,), sink = contracts.values(), process.sink
    named = process.quality.dataset if process.quality else None
    dataset = contract.describing(sink.table.name, named, None).name
    request = AuditRequest(sink.connection_ref, sink.table.schema, dataset, table=sink.table)
    return _audited(worker, contract, request, job, fatal=True)


def check(worker: Worker, wanted: Checks, job: str) -> Outcome:
    deployed = worker.deployed
    shipped = deployed.document(deployed.contract(wanted.contract), ShippedContractDocument)
    chosen = wanted.chosen(shipped)
    contract = read_shipped(shipped, worker.compiler)
    contract = attrs.evolve(contract, checks=tuple(c for c in contract.checks if c.id in chosen))
    if wanted.on_fail == "quarantine":
        process = _sifting(worker, contract, wanted)
        done = worker.load(process, {contract.ref: contract}, job)
        return attrs.evolve(done, errors=tuple(_for_a_task(e, process) for e in done.errors))
    timeout = wanted.timeout_seconds or TIMEOUT_SECONDS
    request = AuditRequest(wanted.connection, wanted.schema, timeout_seconds=timeout)
    return _audited(worker, contract, request, job, fatal=wanted.on_fail == "fail")


def _audited(
    worker: Worker, contract: Contract, request: AuditRequest, job: str, *, fatal: bool
) -> Outcome:
    executor, attempt = worker.executor, worker.attempt
    request = attrs.evolve(request, interval=attempt.interval)
    try:
        report = audit_contract(
            contract,
            request,
            attempt.run_id,
            connections=executor.connections,
            clock=executor.clock,
        )
        problems = [
            result.problem(fatal=fatal and result.blocks)
            for result in report.results
            if result.needs_attention
        ]
    except DponeError as error:
        if error.code not in (ConnectionCode.UNAVAILABLE, LoadCode.BUSY):
            raise
        # An outage is a result too. Without one, a dashboard would show a gap and nobody be told.
        report = _unreached(worker, contract, request, error)
        problems = [p if fatal else p.as_warning() for p in error.problems]
    report = attrs.evolve(report, on_fail="fail" if fatal else "warn")
    problems += worker.record([report], job)
    return Outcome(None, report, tuple(errors_in(problems)), tuple(warnings_in(problems)))


def _unreached(
    worker: Worker, contract: Contract, request: AuditRequest, error: DponeError
) -> QualityReport:
    checks = [check for check in contract.checks if request.dataset in (None, check.dataset)]
    connector = worker.executor.connections.connector(request.connection)
    tables = {
        name: request.table or table_of(contract.dataset(name).physical, connector, request.schema)
        for name in dict.fromkeys(check.dataset for check in checks)
    }
    return QualityReport(
        contract=contract.ref,
        owner=contract.owner,
        origin="monitor",
        connection=request.connection,
        tables={name: str(table) for name, table in tables.items()},
        run_id=worker.attempt.run_id,
        checked_at=worker.executor.clock.now(),
        results=tuple(verdicts.errored(check, error.problems[0]) for check in checks),
    )


def _sifting(worker: Worker, contract: Contract, wanted: Checks) -> Process:
    """A table that someone else wrote is never changed: its rows are loaded through the gate."""
    ref, dataset = wanted.connection, contract.dataset(contract.checks[0].dataset)
    connector = worker.executor.connections.connector(ref)
    if not (connector.source and connector.sink and connector.dialect):
        raise LoadCode.UNSUPPORTED.error(
            f"A quarantine cannot be kept in `{ref}`, which is a `{connector.name}` connection.",
            fix="Use `fail` or `warn`, or load the rows with a pipeline and a `quality` block.",
        )
    table = table_of(dataset.physical, connector, wanted.schema)
    into = Table(wanted.into or f"{table.name}__accepted", table.schema)
    if into.name.casefold() == table.name.casefold():
        raise ProjectCode.USAGE.error(
            f"`into` is `{table}` itself, so a second run would lose its quarantined rows.",
            fix="Name another table.",
        )
    return Process(
        "sift",
        Source(connector.name, ref, table, options=connector.source()),
        Sink(
            connector.name,
            ref,
            into,
            Strategy("full_refresh"),
            connector.sink(allow_empty=wanted.allow_empty),
        ),
        quality=Quality(contract.ref, "quarantine", dataset=dataset.name),
    )


def _for_a_task(problem: Problem, process: Process) -> Problem:
    """A load's remedies are a pipeline's settings and flags, and this task has neither."""
    fixes: dict[Code, str] = {
        LoadCode.EMPTY: "If it should be emptied, pass `allow_empty=True` to the checks.",
        LoadCode.SCHEMA_CHANGE: f"Drop `{process.sink.table}`: the next run makes it anew.",
    }
    return attrs.evolve(problem, fix=fixes.get(problem.code, problem.fix))
