"""`airflow promote`: making a deployment current. A rollback is the promotion of an earlier one."""

import re

import attrs

from dpone.app.airflow import keeping
from dpone.app.airflow.deployed import Deployed
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.dags import layout
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.dags.reports import PromotionDocument
from dpone.domain.envelope import envelope
from dpone.domain.errors import DponeError, Problem
from dpone_ports.release_store import ReleaseStore

NONE = "none"


@attrs.frozen
class PromotionRequest:
    """`expected` is the id that must be current, or `none`. Without it, any may be."""

    deployment: str
    expected: str | None = None
    allow_partial: bool = False
    keep: int | None = None


def promote(request: PromotionRequest, *, store: ReleaseStore) -> PromotionDocument:
    folder = _found(store, _identity(request.deployment))
    with store.held():
        new = Deployed.at(store, folder)
        new.require_runnable()
        new.verify()
        environment = new.index["environment"]
        expected = before = store.target(layout.pointer(environment))
        if request.expected == NONE:
            expected = None
        elif request.expected:
            expected = layout.deployment_folder(environment, _identity(request.expected))

        running, damage = _running(store, before)
        removed = sorted(running - new.workloads)
        # A checkout that has lost its pipelines builds too, if it has contracts.
        lacking = "is partial" if new.index["partial"] else not new.workloads and "has no workload"
        guarded = lacking and not request.allow_partial and expected == before
        if guarded and (removed or damage):
            lost = wording.listed(removed) if removed else "whatever the damaged current one holds"
            raise AirflowCode.PARTIAL.error(
                f"This release {lacking}, and `{environment}` would lose {lost}.",
                fix="Build the whole project or, if that is meant, pass `--allow-partial`.",
                removed=removed,
            )
        keeping.make_current(store, environment, folder, expected)
        spared = [before] if before else []
        pruned = keeping.prune(store, environment, request.keep, spared) if request.keep else []
    return {
        "schema": "dpone.airflow-promotion.v1",
        **envelope((), damage),
        "status": "no_op" if before == folder else "promoted",
        "environment": environment,
        "deployment_id": new.id,
        "release_id": new.index["release_id"],
        "previous_deployment_id": layout.identity_of(before) if before else None,
        "added": sorted(new.workloads - running),
        "removed": removed,
        "pruned": pruned,
    }


def _running(store: ReleaseStore, folder: str | None) -> tuple[set[str], list[Problem]]:
    """A damaged deployment must not stand in the way of the one that replaces it."""
    try:
        return (Deployed.at(store, folder).workloads if folder else set()), []
    except DponeError as error:
        fix = "Nothing: it is no longer current."
        return set(), [attrs.evolve(p, severity="warning", fix=fix) for p in error.problems]


def _identity(typed: str) -> str:
    """An id, its folder's name, or its digits alone."""
    if match := re.fullmatch(r"(?:sha256[:-])?([0-9a-f]{64})", typed.strip().lower()):
        return f"sha256:{match[1]}"
    raise ProjectCode.USAGE.error(
        f"{wording.shown(typed)} is not the id of a deployment.",
        fix="Give `sha256:` and 64 hex digits, as `dpone airflow build` prints them.",
    )


def _found(store: ReleaseStore, identity: str) -> str:
    by_environment = {each: store.folders(each) for each in store.folders(layout.DEPLOYMENTS)}
    for folders in by_environment.values():
        for folder in folders:
            if layout.identity_of(folder) == identity:
                return folder
    by_environment.pop(f"{layout.DEPLOYMENTS}/{layout.PREVIEW}", None)
    latest = [
        f"{layout.identity_of(folder)} ({each.rpartition('/')[2]})"
        for each, folders in sorted(by_environment.items())
        for folder in folders[:2]
    ]
    is_release = layout.release_folder(identity) in store.folders(layout.RELEASES)
    raise AirflowCode.NOT_FOUND.error(
        f"{store.name} has no deployment {identity}."
        + (" That is the id of a release." if is_release else ""),
        fix=f"The latest are {wording.listed(latest, most=6)}."
        if latest
        else "Make one with `dpone airflow build --environment NAME`.",
    )
