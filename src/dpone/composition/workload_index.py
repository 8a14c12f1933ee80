"""Workload indexes, as files inside a project or as baselines that it names."""

from pathlib import Path

from dpone.app import workload_index
from dpone.composition.plugins import load_plugins
from dpone.composition.project import project_ports, wired
from dpone.domain.governance.index import WorkloadIndex
from dpone.domain.governance.promotion import Identity, ImpactDocument, ReceiptDocument
from dpone.domain.project.config import is_named
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_ports.lock import NoLock


def index_project(root: Path) -> WorkloadIndex:
    with project_ports(root, load_plugins()) as ports:
        return workload_index.index_project(ports=ports)


def measure_impact(root: Path, baseline: str, candidate: str | None) -> ImpactDocument:
    with project_ports(root, load_plugins()) as ports:
        return workload_index.measure_impact(baseline, candidate, ports=ports)


def promote(
    root: Path, candidate: str, baseline: str, approved: Identity, expected: Identity | None
) -> ReceiptDocument:
    with PosixRoot.open(root) as directory:
        stores = wired(directory, load_plugins()).baselines
        return workload_index.promote(
            approved,
            expected,
            candidate=stores(candidate),
            baseline=stores(baseline),
            lock=NoLock() if is_named(baseline) else PosixLock(directory),
        )
