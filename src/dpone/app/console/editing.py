"""A draft of a contract is its YAML text. The form edits that text, and the server keeps none."""

from collections.abc import Sequence

import attrs

from dpone.app.console.dashboard import latest_audits, version_named
from dpone.app.console.ports import Console
from dpone.app.drafts.profiling import ProfilePorts, ProfileRequest, outline_table, profile_table
from dpone.domain.authoring.quality import contract_id
from dpone.domain.digest import digest
from dpone.domain.drafts import documents
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.forms.contract import ContractForm, form_of, is_crowded
from dpone.domain.forms.edit import Edit
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import text_of, version_path
from dpone.domain.tree import Map

DRAFT = "draft.yaml"
MOST_BYTES = 1024 * 1024


@attrs.frozen
class Origin:
    """The contract that a draft was loaded from, and its latest version at the time."""

    name: str | None = None
    base: int = 0


@attrs.frozen
class Broken:
    """A version whose file has errors, and the digest of that file when it was opened."""

    name: str
    version: int
    seen: str

    @property
    def path(self) -> str:
        return version_path(self.name, self.version)


@attrs.frozen
class Start:
    """`connection` and `schema` are where the draft's tables most likely are.

    `broken` is the file that `text` is from, if that has errors.
    """

    text: str
    origin: Origin = Origin()
    connection: str | None = None
    schema: str | None = None
    notices: Sequence[Problem] = ()
    broken: Broken | None = None


@attrs.frozen
class Inspection:
    """Text that is no YAML has no form, and neither has a contract too `crowded` for one."""

    form: ContractForm | None
    problems: Sequence[Problem]
    checks: int = 0
    crowded: bool = False


def load(name: str, number: int | None, *, ports: Console) -> Start:
    number, numbers = version_named(name, number, ports=ports)
    text, broken = _opened(name, number, ports)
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
    schema = table.rpartition(".")[0]
    return Start(text, Origin(name, numbers[-1]), connection, schema, broken=broken)


def _opened(name: str, number: int, ports: Console) -> tuple[str, Broken | None]:
    try:
        return ports.shelf.contract(name, number).text, None
    except DponeError as error:
        data, _ = ports.shelf.file(name, number)
        try:
            return text_of(data), Broken(name, number, digest(data))
        except UnicodeDecodeError:  # What is no text cannot be edited without loss.
            raise error from None


def blank(*, ports: Console) -> Start:
    table = {"name": "my_table", "properties": [{"name": "id", "logicalType": "integer"}]}
    return Start(ports.editor.render(documents.draft("my_table", table)).decode())


def from_table(request: ProfileRequest, *, profile: bool, ports: Console) -> Start:
    """With its columns only, or with the rules that a profile suggests."""
    connections = ports.systems.executor(ports.site.settings(), request.seconds).connections
    own = ProfilePorts(connections, ports.compiler(), ports.editor, ports.clock, ports.within)
    drafted = (profile_table if profile else outline_table)(request, ports=own)
    return Start(drafted.contract.text, Origin(), request.connection, None, drafted.warnings)


def edited(text: str, edit: Edit, *, ports: Console) -> str:
    data = draft_bytes(text)
    keys, value = edit.change(lambda: draft_tree(data, ports))
    return ports.editor.edit(data, keys, value).decode()


def inspect(text: str, *, ports: Console) -> Inspection:
    form, problems, checks, crowded = None, Problems(), 0, False
    with problems.gathered():
        tree, compiler = draft_tree(draft_bytes(text), ports), ports.compiler()
        form = None if (crowded := is_crowded(tree)) else form_of(tree)
        contract = compiler.contract(draft_bytes(text), DRAFT)
        problems += compiler.lint(contract)
        checks = len(contract.checks)
    return Inspection(form, problems, checks, crowded)


def draft_bytes(text: str) -> bytes:
    data = text.replace("\r\n", "\n").encode(errors="replace")
    if len(data) > MOST_BYTES:
        raise QualityCode.INVALID.error("A contract has at most 1 MiB.", fix="Split it in two.")
    return data


def draft_tree(data: bytes, ports: Console) -> Map:
    return ports.compiler().tree(data, DRAFT, QualityCode.INVALID)
