"""A selection on the project's graph, with what is known of each workload's quality."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from dpone.app.console.dashboard import latest_audits
from dpone.app.console.ports import Console
from dpone.app.selection import ProjectQuery
from dpone.domain.project.snapshot import Project
from dpone.domain.results.health import badness
from dpone.domain.results.queries import StoredAudit
from dpone.domain.selection.explanation import Explanation
from dpone.domain.selection.report import SelectionReport

Quality = Mapping[str, Sequence[StoredAudit]]


@attrs.frozen
class Exploration:
    """`quality` has each workload's last audits, worst first."""

    report: SelectionReport
    explanation: Explanation | None
    quality: Quality


def explore(query: ProjectQuery, workload: str | None, *, ports: Console) -> Exploration:
    project = ports.site.project()
    project.require_sound()
    engine = ports.site.engine(project, query)
    report = engine.select(project.graph, query.request)
    why = engine.explain(project.graph, query.request, workload) if workload else None
    with ports.results() as (store, here):
        return Exploration(report, why, _quality(project, latest_audits(store, here)))


def _quality(project: Project, audits: Sequence[StoredAudit]) -> Quality:
    """An audit is about the workloads that write its table, whichever job ran it."""
    writers = defaultdict[tuple[str, str], set[str]](set)
    for pipeline in project.pipelines.values():
        for sink in (process.sink for process in pipeline.processes):
            writers[sink.connection_ref, str(sink.table)].add(pipeline.id)
    found = defaultdict[str, list[StoredAudit]](list)
    for audit in sorted(audits, key=badness):
        own = {w for table in audit["tables"].values() for w in writers[audit["connection"], table]}
        if audit["origin"] == "gate" and audit["job"] in project.pipelines:
            own = {audit["job"]}
        for workload in own:
            found[workload].append(audit)
    return dict(found)
