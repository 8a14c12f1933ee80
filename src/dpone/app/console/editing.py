"""A draft of a contract is its YAML text. The form edits that text, and the server keeps none."""

from collections.abc import Sequence
from typing import Literal

import attrs

from dpone.app.console.dashboard import latest_audits, written
from dpone.app.console.journal import recorded
from dpone.app.console.ports import Console
from dpone.app.drafts.profiling import ProfilePorts, ProfileRequest, outline_table, profile_table
from dpone.app.quality.monitor import AuditRequest, audit_contract
from dpone.app.versions.comparing import with_affected
from dpone.app.versions.publishing import PublishRequest
from dpone.domain import wording
from dpone.domain.authoring.quality import contract_id
from dpone.domain.codes import ProjectCode
from dpone.domain.drafts import documents
from dpone.domain.edits import found
from dpone.domain.errors import Problem, Problems, errors_in
from dpone.domain.forms import rules
from dpone.domain.forms.contract import ContractForm, form_of
from dpone.domain.forms.inputs import Keys, Kind, value_of
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Check, Contract, can_name_a_folder
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.actions import Action
from dpone.domain.tree import Map, Seq, locate
from dpone.domain.versions.codes import VersionCode
from dpone.domain.versions.diff import compare
from dpone.domain.versions.report import Comparison

DRAFT = "draft.yaml"
MOST_BYTES = 1024 * 1024


@attrs.frozen
class Origin:
    """The contract that a draft was loaded from, and its latest version at the time."""

    name: str | None = None
    base: int = 0


@attrs.frozen
class Start:
    """`connection` and `schema` are where the draft's tables most likely are."""

    text: str
    origin: Origin = Origin()
    connection: str | None = None
    schema: str | None = None
    notices: Sequence[Problem] = ()


@attrs.frozen
class Edit:
    """`text` is what was typed in an input of that `kind`, or the name of a rule to add."""

    action: Literal["set", "remove", "add_rule", "add_column"]
    keys: Keys
    kind: Kind = "text"
    text: str = ""


@attrs.frozen
class Inspection:
    """Text that is no YAML has no form."""

    form: ContractForm | None
    problems: Sequence[Problem]
    checks: int = 0


@attrs.frozen
class Trial:
    """`keys` lead to a rule or a column of the draft. Without any, all checks are tried."""

    connection: str
    schema: str | None = None
    seconds: int = 30
    keys: Keys = ()


@attrs.frozen
class Review:
    """What publishing would do. `before` is the text of the latest version."""

    name: str
    base: int
    before: str
    comparison: Comparison


def load(name: str, number: int | None, *, ports: Console) -> Start:
    contract, numbers = written(name, number, ports=ports)
    with ports.results() as (store, here):
        audits = latest_audits(store, attrs.evolve(here, contract=name))
    places = [(a["connection"], table) for a in audits for table in a["tables"].values()]
    places = places or [
        (process.sink.connection_ref, str(process.sink.table))
        for pipeline in ports.site.project().pipelines.values()
        for process in pipeline.processes
        if process.quality and contract_id(process.quality.contract or "") == name
    ]
    connection, table = places[0] if places else (None, "")
    return Start(contract.text, Origin(name, numbers[-1]), connection, table.rpartition(".")[0])


def blank(*, ports: Console) -> Start:
    table = {"name": "my_table", "properties": [{"name": "id", "logicalType": "integer"}]}
    return Start(ports.editor.render(documents.draft("my_table", table)).decode())


def from_table(request: ProfileRequest, *, profile: bool, ports: Console) -> Start:
    """With its columns only, or with the rules that a profile suggests."""
    connections = ports.systems.runner(ports.site.settings(), request.seconds).connections
    own = ProfilePorts(connections, ports.compiler(), ports.editor, ports.clock, ports.within)
    drafted = (profile_table if profile else outline_table)(request, ports=own)
    return Start(drafted.contract.text, Origin(), request.connection, None, drafted.warnings)


def edited(text: str, edit: Edit, *, ports: Console) -> str:
    data, keys, value = _bytes(text), edit.keys, value_of(edit.kind, edit.text)
    if edit.action == "remove":
        value = None
    elif edit.action == "set":
        if value is None and _is_all_of_an_item(keys, _tree(data, ports)):
            value = ""
    else:
        keys += ("quality" if edit.action == "add_rule" else "properties",)
        listed = found(_tree(data, ports), keys)
        count = len(listed) if isinstance(listed, Seq) else 0
        if edit.action == "add_rule" and edit.text not in rules.KINDS:
            raise ProjectCode.USAGE.error("There is no such rule.", fix="Choose one of the list.")
        column = {"name": f"column_{count + 1}", "logicalType": "string"}
        keys, value = (
            (*keys, count),
            column if edit.action == "add_column" else rules.new_rule(edit.text),
        )
    return ports.editor.edit(data, keys, value).decode()


def inspect(text: str, *, ports: Console) -> Inspection:
    form, problems, checks = None, Problems(), 0
    with problems.gathered():
        form, compiler = form_of(_tree(_bytes(text), ports)), ports.compiler()
        contract = compiler.contract(_bytes(text), DRAFT)
        problems += compiler.lint(contract)
        checks = len(contract.checks)
    return Inspection(form, problems, checks)


def try_out(text: str, trial: Trial, *, ports: Console) -> QualityReport:
    """The same audit as any other, and not recorded."""
    contract = ports.compiler().contract(_bytes(text), DRAFT)
    checks = _declared_at(trial.keys, contract, ports)
    if not checks:
        raise QualityCode.INVALID.error("There is no rule here to test.", fix="Add one.")
    connections = ports.systems.runner(ports.site.settings(), trial.seconds).connections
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


def review(text: str, origin: Origin, *, ports: Console) -> Review:
    """Nothing is written."""
    draft = _sound(text, ports)
    name = _name(draft, origin)
    numbers = ports.shelf.versions(name).get(name) or [0]
    if origin.name and numbers[-1] != origin.base:
        raise VersionCode.OUTDATED.error(
            f"Version {numbers[-1]} of {wording.shown(name)} came out while you were editing.",
            fix="Open it in another tab and make your change there, so that nobody's is undone.",
        )
    if not numbers[-1]:
        return Review(name, 0, "", Comparison(None, name))
    old = ports.shelf.contract(name, numbers[-1])
    changes = Comparison(old.ref, name, tuple(compare(old, draft)))
    return Review(name, numbers[-1], old.text, with_affected(changes, name, ports.shelf.project()))


def publish(text: str, origin: Origin, who: str, *, breaking: bool, ports: Console) -> Action:
    """`origin` is as the review had it. `breaking` allows a breaking change."""
    if (write := ports.publish) is None:
        raise VersionCode.NO_FOLDER.error(
            "This server has no folder to publish contracts in.",
            fix="Download the YAML, and run `dpone contract publish` on it in the project.",
        )
    draft = _sound(text, ports)
    name = _name(draft, origin)

    def work() -> str:
        done = write(draft, PublishRequest(name, breaking, base=origin.base, by=who))
        Problems(done.errors).raise_any()
        changes, unchanged = done.comparison, done.outcome == "unchanged"
        if unchanged:
            return f"nothing was written, as it is the same as {changes.new}"
        note = f", with {wording.counted(changes.breaking, 'breaking change')}"
        return f"published {changes.new}{note if changes.breaking else ''}"

    asked = f"a draft of version {origin.base}" if origin.base else "a new contract"
    return recorded(who, "publish", name, asked, work, ports=ports)


def _is_all_of_an_item(keys: Keys, tree: Map) -> bool:
    """Without it, its column or rule would go, and those after it would move under the form."""
    item = found(tree, keys[:-1])
    listed = len(keys) > 1 and isinstance(keys[-2], int)
    return listed and isinstance(item, Map) and list(item) == [keys[-1]]


def _declared_at(keys: Keys, contract: Contract, ports: Console) -> tuple[Check, ...]:
    if not keys:
        return contract.checks
    tree = _tree(contract.data, ports)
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
    at = locate(_tree(spread.data, ports), *keys)
    ids = {check.id for check in spread.checks if check.at == at}
    return tuple(check for check in own if check.id in ids)


def _name(draft: Contract, origin: Origin) -> str:
    name = origin.name or draft.id
    if not can_name_a_folder(name):
        raise QualityCode.INVALID.error(
            f"{wording.shown(name)} cannot be the name of a contract's folder.",
            fix="Give it an id of letters, digits, `_`, `.` and `-`.",
        )
    return name


def _sound(text: str, ports: Console) -> Contract:
    compiler = ports.compiler()
    draft = compiler.contract(_bytes(text), DRAFT)
    errors_in(compiler.lint(draft)).raise_any()
    return draft


def _bytes(text: str) -> bytes:
    data = text.replace("\r\n", "\n").encode(errors="replace")
    if len(data) > MOST_BYTES:
        raise QualityCode.INVALID.error("A contract has at most 1 MiB.", fix="Split it in two.")
    return data


def _tree(data: bytes, ports: Console) -> Map:
    return ports.compiler().tree(data, DRAFT, QualityCode.INVALID)
