"""What every scaffold works with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import get_args, get_type_hints

import attrs

from dpone.app.draft import Draft
from dpone.app.ports import ProjectPorts
from dpone.domain import paths
from dpone.domain.errors import DponeError, Location, Problem
from dpone.domain.scaffolds.codes import ScaffoldCode
from dpone.domain.scaffolds.report import PipelineFacts, ScaffoldReport
from dpone.domain.tree import Map, planted
from dpone_ports.editor import Editor
from dpone_ports.lock import Lock

SCHEMAS = ".dpone/schemas"


@attrs.frozen
class ScaffoldPorts:
    project: ProjectPorts
    editor: Editor
    lock: Lock


@attrs.frozen
class Workshop:
    draft: Draft
    ports: ProjectPorts
    editor: Editor

    def create(self, path: str, model: type, document: Mapping[str, object]) -> None:
        """Plan a new file that points editors to a copy of its schema, so they need no network."""
        schema = _schema_path(model)
        self.draft.write(schema, self.editor.json_schema(model))
        if self._already_says(path, document):
            self.draft.keep(path)
        else:
            data = self.editor.render(document, paths.relative(schema, to_file=path))
            self.draft.create(path, data)

    def refresh_schema(self, model: type) -> None:
        """A copy that editors already use learns of the connectors that were installed since."""
        if self.draft.read(schema := _schema_path(model)) is not None:
            self.draft.write(schema, self.editor.json_schema(model))

    def _already_says(self, path: str, document: Mapping[str, object]) -> bool:
        """A comment or a formatter's layout does not turn a repeat into a conflict."""
        with suppress(DponeError):
            file = self.ports.compiler.document(self.draft, path, Map, ScaffoldCode.CONFLICT)
            return file is not None and file.tree == planted(document, Location(path))
        return False

    def put(self, path: str, section: str, key: str, value: object) -> None:
        """Plan one entry in a file that has been read, and is valid."""
        self.draft.write(path, self.editor.put(self.draft.read(path) or b"", section, key, value))

    def finish(
        self,
        *next_commands: str,
        warnings: Sequence[Problem] = (),
        facts: PipelineFacts | None = None,
    ) -> ScaffoldReport:
        changes, conflicts = self.draft.changes(), tuple(self.draft.conflicts.values())
        if conflicts:
            return ScaffoldReport(changes, errors=conflicts)
        self.draft.commit()
        return ScaffoldReport(changes, (), tuple(warnings), next_commands, facts or PipelineFacts())


def _schema_path(model: type) -> str:
    hints = get_type_hints(model)
    return f"{SCHEMAS}/{get_args(hints.get('schema') or hints['kind'])[0]}.schema.json"


@contextmanager
def workshop(ports: ScaffoldPorts) -> Iterator[Workshop]:
    with ports.lock.held():
        yield Workshop(Draft(ports.project.files), ports.project, ports.editor)
