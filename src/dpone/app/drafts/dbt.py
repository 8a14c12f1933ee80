"""Turns a dbt project's tests into drafts, and accounts for every one."""

from collections.abc import Iterator, Sequence

import attrs

from dpone.domain.drafts.dbt import DbtProject, DbtTable, DbtTest
from dpone.domain.drafts.dbt_rules import Tables, UnconvertibleError, entry_of
from dpone.domain.drafts.dbt_tables import document_of
from dpone.domain.drafts.documents import Document, ImportDocument, ImportedTestDocument, as_id
from dpone.domain.envelope import envelope
from dpone.domain.errors import DponeError, Problem, errors_in
from dpone.domain.versions.codes import VersionCode
from dpone_ports.compiler import Compiler
from dpone_ports.editor import Editor


@attrs.frozen
class Fate:
    """`why` is set for a test that was not converted."""

    test: DbtTest
    contract: str | None
    why: str | None = None


@attrs.frozen
class Imported:
    """`drafts` has the text of each file, by its name."""

    drafts: dict[str, bytes]
    fates: list[Fate]

    @property
    def warnings(self) -> list[Problem]:
        return [
            VersionCode.LEFT_OUT.warning(
                f"`{fate.test.label}` is not converted. {fate.why}",
                fix="Keep it in dbt, or write it as a SQL rule.",
                at=fate.test.at,
            )
            for fate in self.fates
            if fate.why
        ]

    def to_document(self) -> ImportDocument:
        return {
            "schema": "dpone.dbt-import.v1",
            **envelope((), self.warnings),
            "files": list(self.drafts),
            "tests": [
                ImportedTestDocument(
                    test=each.test.label,
                    contract=each.contract,
                    converted=not each.why,
                    why=each.why,
                )
                for each in self.fates
            ],
        }


def import_dbt(projects: Sequence[DbtProject], *, compiler: Compiler, editor: Editor) -> Imported:
    """Every draft has passed the lint. A table with no column and no rule gets none."""
    tables = [table for project in projects for table in project.tables]
    physical = {table.ref: table.physical for table in tables}
    found, writer = Imported({}, []), _Writer(compiler, editor, physical)
    for name, table in zip(_names(tables), tables, strict=True):
        data, whys = writer.draft(name, table)
        if data:
            found.drafts[f"{name}.yaml"] = data
        found.fates.extend(
            Fate(test, name if data else None, whys.get(index))
            for index, test in enumerate(table.tests)
        )
    found.fates.extend(Fate(test, None, test.obstacle) for p in projects for test in p.strays)
    return found


def _names(tables: Sequence[DbtTable]) -> Iterator[str]:
    """Some file systems take two names that differ in case for one."""
    taken = set()
    for table in tables:
        name = first = as_id("_".join(table.ref))
        nth = 1
        while name.casefold() in taken:
            name = f"{first}_{(nth := nth + 1)}"
        taken.add(name.casefold())
        yield name


@attrs.frozen
class _Writer:
    compiler: Compiler
    editor: Editor
    physical: Tables

    def draft(self, name: str, table: DbtTable) -> tuple[bytes | None, dict[int, str]]:
        """Its text, and why each test that it lacks, by position, was left out."""
        entries: dict[int, tuple[str | None, Document]] = {}
        whys: dict[int, str] = {}
        for index, test in enumerate(table.tests):
            try:
                entries[index] = test.column, entry_of(test, self.physical)
            except UnconvertibleError as error:
                whys[index] = str(error)
        if not (entries or table.columns):
            return None, whys
        try:
            return self._sound(name, table, list(entries.values())), whys
        except DponeError:
            bare = attrs.evolve(table, columns=())
        for index, entry in list(entries.items()):
            try:
                self._sound(name, bare, [entry])
            except DponeError as error:
                whys[index] = error.problems[0].message
                del entries[index]
        return self._sound(name, table, list(entries.values())), whys

    def _sound(
        self, name: str, table: DbtTable, entries: list[tuple[str | None, Document]]
    ) -> bytes:
        data = self.editor.render(document_of(name, table, entries))
        errors_in(self.compiler.lint(self.compiler.contract(data, f"{name}.yaml"))).raise_any()
        return data
