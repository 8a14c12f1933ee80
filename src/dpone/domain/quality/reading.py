"""A contract file into a contract. Every rule that it declares becomes a check."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import attrs

from dpone.domain import wording
from dpone.domain.errors import Location, Problem, Problems
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    Bound,
    Check,
    Contract,
    Dataset,
    check_id,
    major,
    numbered,
    ref_of,
)
from dpone.domain.quality.files import (
    ContractFile,
    Implementation,
    Relationship,
    RuleEntry,
    SchemaObject,
    Sla,
)
from dpone.domain.quality.library import DIMENSIONS, check_of
from dpone.domain.quality.literals import blocks, invalid, number, time_unit
from dpone.domain.quality.properties import field_of, implied
from dpone.domain.tree import Key, Map, Placed

_AGES = {
    "latency": "latency",
    "ly": "latency",
    "freshness": "latency",
    "frequency": "frequency",
    "fy": "frequency",
    "retention": "retention",
    "re": "retention",
}


def read_contract(
    file: Placed[ContractFile], data: bytes, implementation: Callable[[Map], Implementation]
) -> Contract:
    """Raise every fault at once. `implementation` reads the body of one of our custom rules."""
    said, reader = file.value, _Reader(file, implementation)
    if said.api_version and not said.api_version.startswith("v3."):
        raise invalid("Only ODCS 3.x is read.", "Upgrade the contract.", file.at("apiVersion"))
    custom = {entry.property: entry.value for entry in said.custom_properties}
    reader.declare(said.dataset or _text(custom.get("dataset")))
    reader.problems.raise_any()
    for index, declared in enumerate(said.objects):
        reader.read_object(declared, ("schema", index))
    reader.read_loose_rules()
    for index, sla in enumerate(said.sla_properties):
        with reader.problems.gathered():
            reader.read_sla(sla, file.at("slaProperties", index))
    reader.problems.raise_any()

    path, version = file.tree.path, _text(custom.get("dqVersion")) or said.version
    checks = numbered(reader.checks)
    notices = reader.notices + [
        _unsupported(c, c.test)
        for c in checks
        if isinstance(c.test, rules.Inert) and c.test.status == "unsupported"
    ]
    return Contract(
        ref_of(path) or f"{said.id}@v{major(version)}",
        tuple(reader.datasets.values()),
        checks,
        said.owner or _text(custom.get("owner")) or _team(said.team),
        said.samples or (_text(custom.get("samples")) or "").lower() == "true",
        tuple(reader.borrowed),
        path,
        data,
        tuple(notices),
        (said.status or "active").lower(),
    )


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _team(team: object) -> str | None:
    if isinstance(team, dict) and (name := _text(team.get("name"))):
        return name
    members = team.get("members") if isinstance(team, dict) else team
    for member in members if isinstance(members, list) else ():
        if isinstance(member, dict) and "owner" in str(member.get("role")).lower():
            return _text(member.get("username"))
    return None


def _unsupported(check: Check, test: rules.Inert) -> Problem:
    return QualityCode.NOTICE.warning(
        f"`{check.id}` cannot be run. {test.why}",
        fix="It blocks, so every report will fail. Remove it, or make it a warning."
        if check.blocking
        else "It will be reported as unsupported.",
        at=check.at,
    )


@attrs.frozen
class _Reader:
    file: Placed[ContractFile]
    implementation: Callable[[Map], Implementation]
    datasets: dict[str, Dataset] = attrs.field(factory=dict)
    borrowed: list[str] = attrs.field(factory=list)
    checks: list[Check] = attrs.field(factory=list)
    notices: list[Problem] = attrs.field(factory=list)
    problems: Problems = attrs.field(factory=Problems)

    def notice(self, problem: Problem) -> None:
        self.notices.append(problem)

    def borrow(self, name: str) -> Dataset:
        """A declared dataset, or else the table of that name."""
        for fold in (str, str.casefold):
            for dataset in self.datasets.values():
                if fold(name) in (fold(dataset.name), fold(dataset.physical)):
                    return dataset
        self.borrowed.append(name)
        return self.datasets.setdefault(name, Dataset(name, name))

    def declare(self, table: str | None) -> None:
        """`table` is what airflow-dq calls the `dataset`: the table of the first object."""
        said = self.file.value
        for index, declared in enumerate(said.objects):
            at = partial(self.file.at, "schema", index)
            fields = []
            for position, each in enumerate(declared.properties):
                with self.problems.gathered():
                    fields.append(field_of(each, at("properties", position, "logicalType")))
            physical = declared.physical_name or (table if index == 0 else None) or declared.name
            if declared.name in self.datasets:
                cause = f"Two schema objects are named `{declared.name}`."
                self.problems.append(QualityCode.INVALID.problem(cause, fix="Rename one.", at=at()))
            self.datasets[declared.name] = Dataset(declared.name, physical, tuple(fields))
        if not said.objects and (said.quality or table):
            name = table or said.id
            self.datasets[name] = Dataset(name, name)

    def read_object(self, declared: SchemaObject, keys: tuple[Key, ...]) -> None:
        dataset, at = self.datasets[declared.name], partial(self.file.at, *keys)
        if dataset.fields:
            self._add(dataset, (), "schema", rules.Shape(), at())
        for index, (each, field) in enumerate(
            zip(declared.properties, dataset.fields, strict=True)
        ):
            own = partial(at, "properties", index)
            with self.problems.gathered():
                for rule, test, place in implied(each, own):
                    self._add(dataset, (field.column,), rule, test, place)
            self._links(dataset, field.column, each.relationships, own)
            self._rules(dataset, field.column, each.quality, own)
        parts = sorted(
            (each for each in declared.properties if each.primary_key),
            key=lambda each: each.primary_key_position or 0,
        )
        if parts:
            columns = tuple(dataset.column(each.name) for each in parts)
            self._add(
                dataset, columns, "unique", rules.Duplicate(), at(), f"{dataset.name}.primaryKey"
            )
        self._links(dataset, None, declared.relationships, at)
        self._rules(dataset, None, declared.quality, at)

    def read_loose_rules(self) -> None:
        """A top-level rule is about the first object that has its property."""
        own = [dataset for dataset in self.datasets.values() if dataset.name not in self.borrowed]
        for index, entry in enumerate(self.file.value.quality):
            having = (d for d in own if any(field.name in entry.property for field in d.fields))
            with self.problems.gathered():
                at = self.file.at("quality", index)
                self.checks.append(check_of(entry, next(having, own[0]), None, self, at))

    def read_sla(self, sla: Sla, at: Location) -> None:
        kind, element = (
            _AGES.get(sla.property.lower()),
            sla.element or self.file.value.sla_default_element,
        )
        if not kind or not element:
            why = "It names no `element`." if kind else "It is a promise that rows cannot show."
            name = next(iter(self.datasets), "")
            self.checks.append(
                Check(
                    sla.id or f"sla.{sla.property}", "sla", name, rules.Inert("skipped", why), at=at
                )
            )
            if kind:
                fix = "Name the column that holds each row's time, as `object.property`."
                self.notice(
                    QualityCode.NOTICE.warning(f"This SLA is not checked. {why}", fix=fix, at=at)
                )
            return
        seconds, unit = time_unit(sla.unit or "", at)
        bound = Bound(">=" if kind == "retention" else "<=", (number(sla.value or "", at),))
        test = rules.Age(
            "oldest" if kind == "retention" else "newest",
            seconds,
            unit,
            since_interval=kind == "frequency",
        )
        for one in element.split(","):
            dataset, column = self._element(one.strip(), at)
            id_ = sla.id or f"{dataset.name}.{column}.{kind}"
            self._add(
                dataset,
                (column,),
                "freshness",
                test,
                at,
                id_,
                bounds=(bound,),
                blocking=blocks(sla.severity),
            )

    def _add(
        self,
        dataset: Dataset,
        columns: tuple[str, ...],
        rule: str,
        test: rules.Test,
        at: Location,
        id_: str = "",
        **more: Any,
    ) -> None:
        id_ = id_ or check_id(dataset, columns, rule)
        dimension = DIMENSIONS.get(rule, "conformity")
        self.checks.append(
            Check(id_, rule, dataset.name, test, columns, dimension=dimension, at=at, **more)
        )

    def _rules(
        self,
        dataset: Dataset,
        column: str | None,
        entries: Sequence[RuleEntry],
        at: Callable[..., Location],
    ) -> None:
        for index, entry in enumerate(entries):
            with self.problems.gathered():
                self.checks.append(check_of(entry, dataset, column, self, at("quality", index)))

    def _links(
        self,
        dataset: Dataset,
        column: str | None,
        links: Sequence[Relationship],
        at: Callable[..., Location],
    ) -> None:
        for index, link in enumerate(links):
            place = at("relationships", index)
            with self.problems.gathered():
                own = (
                    (column,)
                    if column
                    else tuple(self._element(e, place, dataset)[1] for e in link.source)
                )
                self._add(
                    dataset, own, "referentialIntegrity", self._orphan(link, len(own), place), place
                )

    def _orphan(self, link: Relationship, width: int, at: Location) -> rules.Test:
        if any(target.find("#") > 0 for target in link.to):
            why = "Its parent is in another contract; write `TABLE.COLUMN` instead."
            return rules.Inert("unsupported", why)
        ends = [self._element(target, at) for target in link.to]
        if len(ends) != width or len({dataset.name for dataset, _ in ends}) != 1:
            fix = "Give as many under `from` as under `to`, and all of `to` from one object."
            raise invalid("The two ends of this relationship do not match.", fix, at)
        return rules.Orphan(ends[0][0].name, tuple(column for _, column in ends))

    def _element(self, text: str, at: Location, home: Dataset | None = None) -> tuple[Dataset, str]:
        """The dataset and column of `object.property`, or of `schema/ID/properties/ID`."""
        steps = text.lstrip("#/").split("/")
        if steps[::2] == ["schema", "properties"] and len(steps) == 4:
            for declared in self.file.value.objects:
                for each in declared.properties:
                    if steps[1] in (declared.id, declared.name) and steps[3] in (
                        each.id,
                        each.name,
                    ):
                        return self.datasets[declared.name], each.physical_name or each.name
            raise invalid(f"{wording.shown(text)} names no property.", "Correct its ids.", at)
        name, _, column = text.rpartition(".")
        if not name and not (home or len(self.file.value.objects) == 1):
            raise invalid(f"{wording.shown(text)} names no object.", "Write `object.property`.", at)
        dataset = self.borrow(name) if name else home or next(iter(self.datasets.values()))
        if dataset.name in self.borrowed:
            self.notice(
                QualityCode.NOTICE.warning(
                    f"`{name}` is not in this contract, so it is taken as the name of a table.",
                    fix=wording.choose(
                        name, self.datasets.keys() - set(self.borrowed), "Declare it."
                    ),
                    at=at,
                )
            )
        return dataset, dataset.column(column)
