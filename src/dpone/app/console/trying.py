"""Tries the rules of a draft on real tables."""

import attrs

from dpone.app.console.editing import DRAFT, draft_bytes, draft_tree
from dpone.app.console.ports import Console
from dpone.app.quality.monitor import AuditRequest, audit_contract
from dpone.domain.edits import found
from dpone.domain.forms.inputs import Keys
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Check, Contract
from dpone.domain.quality.report import QualityReport
from dpone.domain.tree import locate


@attrs.frozen
class Trial:
    """`keys` lead to a rule or a column of the draft. Without any, all checks are tried."""

    connection: str
    schema: str | None = None
    seconds: int = 30
    keys: Keys = ()


def try_out(text: str, trial: Trial, *, ports: Console) -> QualityReport:
    """The same audit as any other, and not recorded."""
    contract = ports.compiler().contract(draft_bytes(text), DRAFT)
    checks = _declared_at(trial.keys, contract, ports)
    if not checks:
        raise QualityCode.INVALID.error("There is no rule here to test.", fix="Add one.")
    connections = ports.systems.executor(ports.site.settings(), trial.seconds).connections
    request = AuditRequest(trial.connection, trial.schema, timeout_seconds=trial.seconds)
    narrowed = attrs.evolve(contract, checks=checks)
    report = ports.within(
        # Each query has that limit itself, and its own error is the more telling one.
        trial.seconds + 1,
        lambda: audit_contract(narrowed, request, "", connections=connections, clock=ports.clock),
    )
    if report is None:
        raise ConnectionCode.TIMEOUT.error(
            f"There was no answer within {trial.seconds:,} s.",
            fix="Allow more time, or narrow the rule to some rows.",
        )
    return report


def _declared_at(keys: Keys, contract: Contract, ports: Console) -> tuple[Check, ...]:
    if not keys:
        return contract.checks
    tree = draft_tree(contract.data, ports)
    if found(tree, keys) is None:
        return ()
    if keys[-2:-1] == ("properties",):
        dataset = contract.dataset(str(found(tree, (*keys[:2], "name"))))
        column = dataset.column(str(found(tree, (*keys, "name"))))
        return tuple(
            c for c in contract.checks if c.dataset == dataset.name and column in c.columns
        )
    own = tuple(check for check in contract.checks if check.at == locate(tree, *keys))
    if len(own) < 2:
        return own
    # A check knows only its line, which rules may share. Written anew, each has its own.
    spread = ports.compiler().contract(ports.editor.render(tree), DRAFT)
    at = locate(draft_tree(spread.data, ports), *keys)
    ids = {check.id for check in spread.checks if check.at == at}
    return tuple(check for check in own if check.id in ids)
