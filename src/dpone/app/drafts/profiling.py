"""Drafts a contract for a table: a sample suggests the rules, and the whole table proves them."""

import posixpath
from collections.abc import Sequence
from datetime import timedelta
from math import ceil

import attrs

from dpone.app.drafts.sampling import sample
from dpone.app.loads.connections import Connections
from dpone.app.quality.monitor import AuditRequest, audit_contract
from dpone.domain import wording
from dpone.domain.authoring import process
from dpone.domain.connectors import Connector
from dpone.domain.drafts.documents import ProfileDocument, as_id
from dpone.domain.drafts.profile import Profile, Seen, Suggestion
from dpone.domain.envelope import envelope
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check, Contract
from dpone.domain.quality.report import Result
from dpone.domain.quality.setting import table_of
from dpone.domain.versions.codes import VersionCode
from dpone_ports.clock import Clock
from dpone_ports.compiler import Compiler
from dpone_ports.deadline import Within
from dpone_ports.editor import Editor
from dpone_ports.source import Read

_ENDS: tuple[rules.Metric, ...] = ("min", "max")


@attrs.frozen
class ProfileRequest:
    """`table` may name its schema, or be a file. `seconds` is for all the work together.

    `schema` is for a table that names none. To a file, it is a folder.
    """

    table: str
    connection: str
    name: str | None = None
    rows: int = 10_000
    seconds: int = 60
    with_values: bool = False
    schema: str | None = None


@attrs.frozen
class ProfilePorts:
    connections: Connections
    compiler: Compiler
    editor: Editor
    clock: Clock
    within: Within


@attrs.frozen
class Profiled:
    """`dropped` are the ids of suggestions that the rest of the table breaks."""

    contract: Contract
    rows: int
    dropped: tuple[str, ...]
    warnings: tuple[Problem, ...]

    def to_document(self, path: str | None = None) -> ProfileDocument:
        return {
            "schema": "dpone.contract-profile.v1",
            **envelope((), self.warnings),
            "contract": self.contract.id,
            "path": path,
            "rows_sampled": self.rows,
            "rules": len(self.contract.checks),
            "dropped": list(self.dropped),
            "yaml": self.contract.data.decode(),
        }


def profile_table(request: ProfileRequest, *, ports: ProfilePorts) -> Profiled:
    """A suggestion that is not proved in time is left out, so the draft passes in any case."""
    end = ports.clock.now() + timedelta(seconds=request.seconds)

    def left() -> float:
        return (end - ports.clock.now()).total_seconds()

    def drafted(profile: Profile, without: Sequence[Suggestion] = ()) -> Contract:
        data = ports.editor.render(profile.document(set(without)))
        return ports.compiler.contract(data, f"{profile.name}.yaml")

    def audited(contract: Contract) -> Sequence[Result]:
        wanted = AuditRequest(
            request.connection, request.schema, timeout_seconds=max(ceil(left()), 1)
        )
        connections, clock = ports.connections, ports.clock
        report = ports.within(
            left(),
            lambda: audit_contract(contract, wanted, "", connections=connections, clock=clock),
        )
        late = (Result(check, "error", "The time ran out.") for check in contract.checks)
        return report.results if report else list(late)

    profile = ports.within(left(), lambda: _sampled(request, ports.connections))
    if profile is None:
        raise _too_slow(request)
    if profile.ranged() and profile.rows >= request.rows:
        profile = profile.widened(_ends(audited(_measuring(drafted(profile), profile.ranged()))))
    unproved = [result for result in audited(drafted(profile)) if result.status != "pass"]
    without = [each for result in unproved for each in _suggestions(result, profile)]
    errors = [r for r in unproved if r.status == "error" and r.check.rule != "schema"]
    dropped = (result.check.id for result in unproved if result.status == "fail")
    return Profiled(drafted(profile, without), profile.rows, tuple(dropped), _unproved(errors))


def outline_table(request: ProfileRequest, *, ports: ProfilePorts) -> Profiled:
    """A draft with the table's columns and key, and no rule that its rows suggest."""
    one_row = attrs.evolve(request, rows=1)
    profile = ports.within(request.seconds, lambda: _sampled(one_row, ports.connections))
    if profile is None:
        raise _too_slow(request)
    bare = attrs.evolve(profile, rows=0, columns=[Seen(each.column, 0) for each in profile.columns])
    data = ports.editor.render(bare.document())
    return Profiled(ports.compiler.contract(data, f"{profile.name}.yaml"), 0, (), ())


def _sampled(request: ProfileRequest, connections: Connections) -> Profile:
    connector = connections.connector(request.connection)
    if connector.source is None:
        raise LoadCode.UNSUPPORTED.error(
            f"A `{connector.name}` connection cannot be read.", fix="Name another."
        )
    physical = request.table
    table = table_of(physical, connector, request.schema)
    if connector.dialect:
        name, physical = table.name, physical if "." in physical else str(table)
    else:
        name = posixpath.basename(physical).split(".")[0]
    side = process.Source(connector.name, request.connection, table, options=connector.source())
    try:
        with connections.discreet():
            rows, columns, key = sample(connections.source(side), Read(side, limit=request.rows))
    except DponeError as error:
        raise DponeError(*(_for_a_profile(each, connector) for each in error.problems)) from None
    name = as_id(request.name or name)
    return Profile(name, physical, rows, columns, key, request.with_values)


def _for_a_profile(problem: Problem, connector: Connector) -> Problem:
    """A source's remedies are about a process, and there is none."""
    if problem.code is LoadCode.SOURCE_FAILED and connector.dialect:
        return attrs.evolve(
            problem, fix="Check the table's name. Give its schema as in `raw.orders`."
        )
    if problem.code is LoadCode.FILE_INVALID:
        more = "Only a pipeline has such options: load the file with one, and profile its target."
        return (
            attrs.evolve(problem, fix=f"{problem.fix} {more}")
            if "set `" in problem.fix.lower()
            else problem
        )
    return problem


def _measuring(contract: Contract, columns: Sequence[str]) -> Contract:
    dataset = contract.datasets[0].name
    checks = (
        Check(f"{metric} {column}", metric, dataset, rules.Aggregate(metric), (column,), bounds=())
        for column in columns
        for metric in _ENDS
    )
    return attrs.evolve(contract, checks=tuple(checks))


def _ends(results: Sequence[Result]) -> dict[str, tuple[float, float]]:
    return {
        least.check.columns[0]: (least.observed, most.observed)
        for least, most in zip(results[::2], results[1::2], strict=True)
        if least.observed is not None and most.observed is not None
    }


def _suggestions(result: Result, profile: Profile) -> list[Suggestion]:
    """A source may hand a column over in another kind of type than its engine stores it in."""
    check = result.check
    if check.rule != "schema":
        return [(check.rule, check.columns)]
    names = (seen.column.name for seen in profile.columns)
    return [("schema", (name,)) for name in names if f"`{name}` is " in result.message]


def _unproved(errors: Sequence[Result]) -> tuple[Problem, ...]:
    if not errors:
        return ()
    ids = wording.listed([result.check.id for result in errors])
    return (
        VersionCode.LEFT_OUT.warning(
            f"These could not be tried on the whole table, and are left out: {ids}. "
            + errors[0].message,
            fix="Add them by hand. If the time ran out, allow more with `--timeout`.",
        ),
    )


def _too_slow(request: ProfileRequest) -> DponeError:
    return ConnectionCode.TIMEOUT.error(
        f"No sample of {wording.shown(request.table)} arrived within {request.seconds:,} s.",
        fix="Allow more time with `--timeout`, or ask for fewer `--rows`.",
    )
