"""Audits into the store's rows, and back."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from dpone.domain.quality.report import Status
from dpone.domain.results.actions import Action
from dpone.domain.results.audits import Audit
from dpone.domain.results.queries import Run, StoredAudit, StoredResult

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_STATUSES: tuple[Status, ...] = get_args(Status)

_RUN = (
    "a.id, a.series, a.environment, a.job, a.run_id, a.link, a.contract, a.owner, a.origin, "
    "a.connection, a.tables, a.checked_at"
)
_RUN_WIDTH = _RUN.count(",") + 1
AUDIT = (
    f"{_RUN}, a.verdict, a.passed, a.on_fail, a.rows_quarantined, a.rows_failed, a.anomalies, "
    + ", ".join(f"a.n_{status}" for status in _STATUSES)
)
RESULT = (
    f"{_RUN}, r.check_id, r.rule, r.dataset, r.column_name, r.status, r.blocking, r.dimension, "
    "r.rows_checked, r.rows_failed, r.observed, r.expected, r.message, r.samples, r.anomalous"
)
ACTION = "id, environment, began_at, who, verb, subject, state, detail"


def ticks(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _TICK


def moment_of(count: int) -> datetime:
    return _EPOCH + count * _TICK


def storable(value: object) -> object:
    """PostgreSQL takes no NUL in text, and neither engine half of a surrogate pair."""
    if not isinstance(value, str):
        return value
    return value.replace("\0", "?").encode(errors="replace").decode()


def audit_row(audit: Audit) -> dict[str, object]:
    report = audit.report
    return {
        "id": audit.id,
        "series": audit.series,
        "latest": 0,
        "environment": audit.environment,
        "job": audit.job,
        "run_id": report["run_id"],
        "link": audit.link,
        "contract_id": audit.contract,
        "contract": report["contract"],
        "owner": report["owner"],
        "origin": report["origin"],
        "connection": report["connection"],
        "tables": json.dumps(report["tables"]),
        "checked_at": ticks(audit.checked_at),
        "verdict": audit.verdict,
        "passed": int(report["passed"]),
        "on_fail": report["on_fail"],
        "rows_quarantined": report["rows_quarantined"],
        "rows_failed": sum(result["rows_failed"] or 0 for result in report["checks"]),
        "anomalies": len(audit.anomalies),
        "dimensions": " ".join(sorted({result["dimension"] for result in report["checks"]})),
        **{f"n_{status}": audit.count(status) for status in _STATUSES},
    }


def result_rows(audit: Audit) -> list[dict[str, object]]:
    key, results = audit.id, audit.report["checks"]
    return [
        {
            "audit": key,
            # It counts down, so that newest first is also the contract's own order.
            "place": len(results) - index,
            "check_id": result["id"],
            "rule": result["rule"],
            "dataset": result["dataset"],
            "column_name": result["column"],
            "status": result["status"],
            "blocking": int(result["blocking"]),
            "dimension": result["dimension"],
            "rows_checked": result["rows_checked"],
            "rows_failed": result["rows_failed"],
            "observed": None if result["observed"] is None else float(result["observed"]),
            "expected": result["expected"],
            "message": result["message"],
            "samples": json.dumps(result["samples"]) if result["samples"] else None,
            "anomalous": int(result["id"] in audit.anomalies),
        }
        for index, result in enumerate(results)
    ]


def stored_audit(row: Sequence[Any]) -> StoredAudit:
    verdict, passed, on_fail, quarantined, failed, anomalies, *counts = row[_RUN_WIDTH:]
    return {
        **_run(row),
        "verdict": verdict,
        "passed": bool(passed),
        "on_fail": on_fail,
        "rows_quarantined": quarantined,
        "rows_failed": failed,
        "counts": dict(zip(_STATUSES, counts, strict=True)),
        "anomalies": anomalies,
    }


def stored_result(row: Sequence[Any]) -> StoredResult:
    check, rule, dataset, column, status, blocking, dimension, *measured = row[_RUN_WIDTH:]
    checked, failed, observed, expected, message, samples, anomalous = measured
    return {
        **_run(row),
        "id": check,
        "rule": rule,
        "dataset": dataset,
        "column": column,
        "status": status,
        "blocking": bool(blocking),
        "dimension": dimension,
        "rows_checked": checked,
        "rows_failed": failed,
        "observed": observed,
        "expected": expected,
        "message": message,
        "samples": json.loads(samples) if samples else [],
        "anomalous": bool(anomalous),
    }


def action_row(action: Action) -> dict[str, object]:
    row = {name: value for name, value in action.items() if name != "at"}
    return row | {"began_at": ticks(datetime.fromisoformat(action["at"]))}


def action_of(row: Sequence[Any]) -> Action:
    key, environment, began_at, who, verb, subject, state, detail = row
    return Action(
        id=key,
        environment=environment,
        at=moment_of(began_at).isoformat(),
        who=who,
        verb=verb,
        subject=subject,
        state=state,
        detail=detail,
    )


def _run(row: Sequence[Any]) -> Run:
    audit, series, environment, job, run_id, link, contract, owner, origin, *place = row[
        :_RUN_WIDTH
    ]
    connection, tables, checked_at = place
    return Run(
        audit=audit,
        series=series,
        environment=environment,
        job=job,
        run_id=run_id,
        link=link,
        contract=contract,
        owner=owner,
        origin=origin,
        connection=connection,
        tables=json.loads(tables),
        checked_at=moment_of(checked_at).isoformat(),
    )
