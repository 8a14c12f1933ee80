"""Audits as OpenLineage events."""

import glob
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import cast

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, Run, RunEvent, RunState
from openlineage.client.generated.base import DatasetFacet
from openlineage.client.generated.data_quality_assertions_dataset import (
    Assertion,
    DataQualityAssertionsDatasetFacet,
)
from openlineage.client.generated.data_quality_metrics_input_dataset import (
    ColumnMetrics,
    DataQualityMetricsInputDatasetFacet,
)
from openlineage.client.transport.console import ConsoleTransport
from openlineage.client.transport.http import HttpConfig, HttpTransport

from dpone.domain.quality.report import ResultDocument
from dpone.domain.results.audits import Audit
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.lineage import DatasetName
from dpone.domain.results.settings import LineageSettings

_PRODUCER = f"pkg:generic/dpone-engine@{version('dpone-engine')}"
_STATUSES = {"warn": "fail", "skipped": "skip", "unsupported": "skip"}


def announce(
    audit: Audit,
    names: Mapping[str, DatasetName],
    settings: LineageSettings,
    secrets: Mapping[str, str],
) -> None:
    client = OpenLineageClient(transport=_http(settings.url, secrets) if settings.url else None)
    try:
        if isinstance(client.transport, ConsoleTransport) and not client.config.transport:
            raise ResultsCode.LINEAGE_FAILED.error(
                "Nothing says where events go.", fix="Set `lineage.url`, or OPENLINEAGE_URL."
            )
        found = {dataset: _on_disk(name) for dataset, name in names.items()}
        for event in _events(audit, found, settings.namespace):
            client.emit(event)
    finally:
        client.close(timeout=10)


def _on_disk(name: DatasetName) -> DatasetName:
    """A contract's object, or a sink's table, names a file without its extension.

    The dot of a table's schema stands for a folder.
    """
    if name.namespace != "file" or os.path.isfile(name.name):
        return name
    folder, table = os.path.split(name.name)
    for stem in (name.name, os.path.join(folder, table.replace(".", "/", 1))):
        files = glob.glob(f"{glob.escape(stem)}.*")
        files = [file for file in files if file == f"{stem}.parquet"] or files
        if len(files) == 1:
            return DatasetName("file", files[0])
    return name


def _http(url: str, secrets: Mapping[str, str]) -> HttpTransport:
    auth = {"type": "api_key", "apiKey": secrets["api_key"]} if "api_key" in secrets else {}
    # Without the slash, the endpoint would replace the last step of the URL's path.
    settings = {"url": url.rstrip("/") + "/", "auth": auth, "retry": {"total": 1}}
    return HttpTransport(HttpConfig.from_dict(settings))


def _events(audit: Audit, names: Mapping[str, DatasetName], namespace: str) -> Iterator[RunEvent]:
    """The specification wants one start and one end for a run, so each attempt is a run."""
    report, when = audit.report, audit.checked_at.isoformat()
    run = Run(str(uuid.uuid5(uuid.NAMESPACE_URL, f"dpone:{audit.id}:{when}")))
    job = Job(namespace, f"{audit.job}.{report['origin']}")
    named = [InputDataset(each.namespace, each.name) for each in names.values()]
    judged = [
        _judged(name, [result for result in report["checks"] if result["dataset"] == dataset])
        for dataset, name in names.items()
    ]
    end = RunState.COMPLETE if report["passed"] else RunState.FAIL
    for state, inputs in ((RunState.START, named), (end, judged)):
        yield RunEvent(
            eventType=state, eventTime=when, producer=_PRODUCER, run=run, job=job, inputs=inputs
        )


def _judged(name: DatasetName, results: Sequence[ResultDocument]) -> InputDataset:
    rows = max((result["rows_checked"] or 0 for result in results), default=0)
    nulls = {
        column: ColumnMetrics(nullCount=result["rows_failed"])
        for result in results
        # A rule with a scope has counted only some of the rows.
        if result["rule"] == "notNull" and result["rows_checked"] == rows
        if (column := _only_column(result))
    }
    counted = any(result["rows_checked"] is not None for result in results)
    assertions = DataQualityAssertionsDatasetFacet(
        list(map(_assertion, results)), producer=_PRODUCER
    )
    return InputDataset(
        name.namespace,
        name.name,
        # Versions of the specification differ on which of the two places is this facet's.
        facets={"dataQualityAssertions": cast(DatasetFacet, assertions)},
        inputFacets={
            "dataQualityAssertions": assertions,
            "dataQualityMetrics": DataQualityMetricsInputDatasetFacet(
                nulls, rows if counted else None, producer=_PRODUCER
            ),
        },
    )


def _assertion(result: ResultDocument) -> Assertion:
    """Only counts of rows are given as `actual`: any other number may be a row's own value."""
    counts = result["rows_failed"] is not None or result["rule"] == "rowCount"
    return Assertion(
        result["rule"],
        result["status"] == "pass",
        column=_only_column(result),
        name=result["id"],
        status=_STATUSES.get(result["status"], result["status"]),
        severity="error" if result["blocking"] and result["status"] != "warn" else "warn",
        expected=result["expected"] or None,
        actual=str(result["observed"]) if counts and result["observed"] is not None else None,
    )


def _only_column(result: ResultDocument) -> str | None:
    return None if ", " in (result["column"] or "") else result["column"]
