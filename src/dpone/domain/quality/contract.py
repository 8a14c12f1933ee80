"""A contract in the one form that every shape of file compiles to."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import attrs

from dpone.domain import wording
from dpone.domain.authoring.quality import REF, VERSION_NUMBER, contract_id, version_number
from dpone.domain.errors import DponeError, Location, Problem
from dpone.domain.loads.columns import TEXT, DataType
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.rules import Test

UNRELEASED = ("proposed", "draft")
CONTRACTS = "contracts"

LogicalType = Literal[
    "string", "integer", "number", "boolean", "date", "timestamp", "time", "array", "object"
]
Comparison = Literal["=", "!=", ">", ">=", "<", "<=", "between", "not between"]

_TYPES: Mapping[LogicalType | None, DataType] = {
    "string": TEXT,
    "integer": DataType("integer", 64),
    "number": DataType("float", 64),
    "boolean": DataType("boolean"),
    "date": DataType("date"),
    "timestamp": DataType("timestamp", scale=6),
    "time": DataType("time", scale=6),
}
_HOLDS: Mapping[Comparison, Callable[..., bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "between": lambda value, low, high: bool(low < value < high),
    "not between": lambda value, low, high: not low < value < high,
}


@attrs.frozen
class Bound:
    """What an observed number must be. `between` leaves its two ends out."""

    comparison: Comparison
    values: tuple[Decimal, ...]

    def holds(self, observed: Fraction) -> bool:
        return _HOLDS[self.comparison](observed, *map(Fraction, self.values))

    def __str__(self) -> str:
        return f"{self.comparison} {' and '.join(f'{value:f}' for value in self.values)}"


NONE_AT_ALL = (Bound("=", (Decimal(0),)),)


@attrs.frozen
class Thresholds:
    """How many failing rows, or how large a gap, is tolerated: absolutely, or in percent."""

    warn: Decimal | None = None
    fail: Decimal | None = None
    warn_percent: Decimal | None = None
    fail_percent: Decimal | None = None

    @property
    def can_fail(self) -> bool:
        return self.fail is not None or self.fail_percent is not None


@attrs.frozen
class Check:
    """One rule on one dataset. `columns` are physical names, and `where` narrows the rows.

    `bounds` are on the failing rows of a test that blames rows, in percent if `percent`, and
    otherwise on what the test observes. `thresholds` take their place.
    """

    id: str
    rule: str
    dataset: str
    test: Test
    columns: tuple[str, ...] = ()
    blocking: bool = True
    bounds: tuple[Bound, ...] = NONE_AT_ALL
    percent: bool = False
    thresholds: Thresholds | None = None
    where: str | None = None
    dimension: str = attrs.field(default="conformity", eq=False)
    description: str | None = attrs.field(default=None, eq=False)
    at: Location | None = attrs.field(default=None, eq=False)

    @property
    def can_fail(self) -> bool:
        """A `fail` threshold holds even for a rule whose severity is `warning`."""
        return self.blocking or bool(self.thresholds and self.thresholds.can_fail)

    @property
    def passes_with_none(self) -> bool:
        """Whether it holds when no row fails, which one that asks for some NULLs does not."""
        return bool(self.thresholds) or all(bound.holds(Fraction(0)) for bound in self.bounds)


@attrs.frozen
class Field:
    """A declared column. `timezone` is that of its values if they carry none."""

    name: str
    column: str
    type: LogicalType | None = None
    required: bool = False
    classified: bool = False
    timezone: str | None = None


@attrs.frozen
class Dataset:
    """`physical` is a table, perhaps with its schema, or a file."""

    name: str
    physical: str
    fields: tuple[Field, ...] = ()

    def column(self, name: str) -> str:
        """The physical name of a property. One that is not declared is taken as it is."""
        return next((field.column for field in self.fields if field.name == name), name)

    def field(self, column: str) -> Field | None:
        """In any letter case. Of several, the one that is spelt so, or else a classified one."""
        alike = (f for f in self.fields if f.column.casefold() == column.casefold())
        return max(alike, key=lambda f: (f.column == column, f.classified), default=None)

    @property
    def types(self) -> dict[str, DataType]:
        """By case-folded column, for reading a file that has no types of its own."""
        return {f.column.casefold(): _TYPES[f.type] for f in self.fields if f.type in _TYPES}

    def hides(self, column: str) -> bool:
        field = self.field(column)
        return bool(field and field.classified)


@attrs.frozen
class Contract:
    """`samples` says that failing rows may be shown. `data` is the file that it was read from.

    `datasets` has those that are declared, then the `borrowed` ones that rules only refer to.
    """

    ref: str
    datasets: tuple[Dataset, ...]
    checks: tuple[Check, ...]
    owner: str | None = None
    samples: bool = False
    borrowed: tuple[str, ...] = ()
    path: str = attrs.field(default="", eq=False)
    data: bytes = attrs.field(default=b"", eq=False, repr=False)
    notices: tuple[Problem, ...] = attrs.field(default=(), eq=False)
    status: str = attrs.field(default="active", eq=False)

    @property
    def id(self) -> str:
        """Its ref without the version, which in a draft need not be a number."""
        return self.ref.rpartition("@v")[0]

    @property
    def is_filed(self) -> bool:
        """Whether it lies where its ref says, as a draft does not."""
        return self.path == path_of(self.ref)

    @property
    def declared(self) -> dict[str, Dataset]:
        return {each.name: each for each in self.datasets if each.name not in self.borrowed}

    def require_in_service(self, at: Location | None) -> None:
        if self.status == "retired":
            raise QualityCode.RETIRED.error(
                f"`{self.ref}` is retired.", fix="Hold the process to a later version.", at=at
            )

    def standing(self) -> list[Problem]:
        """What those who hold a process to it should know of its status."""
        if self.status not in (*UNRELEASED, "deprecated"):
            return []
        fix = (
            "Publish it, or make it `active`."
            if self.status in UNRELEASED
            else "Move to a later version."
        )
        cause = f"A process is held to `{self.ref}`, whose status is `{self.status}`."
        return [QualityCode.NOTICE.warning(cause, fix=fix, at=Location(self.path))]

    @property
    def text(self) -> str:
        return text_of(self.data)

    def dataset(self, name: str) -> Dataset:
        return next(dataset for dataset in self.datasets if dataset.name == name)

    def describing(self, table: str, named: str | None, at: Location | None) -> Dataset:
        """The dataset that a load into `table` is held to."""
        own = self.declared
        if named is None and len(own) == 1:
            return next(iter(own.values()))
        wanted = (named or table).casefold()
        for dataset in own.values():
            if wanted in (dataset.name.casefold(), dataset.physical.rpartition(".")[2].casefold()):
                return dataset
        raise QualityCode.INVALID.error(
            f"`{self.ref}` has no schema object {wording.shown(named or table)}.",
            fix="Name one under `quality.dataset`. " + wording.choose(wanted, own, "It has none."),
            at=at,
        )


def mentions(sql: str, name: str) -> bool:
    """It errs towards yes: a word in a string or a comment counts."""
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", sql))


def text_of(data: bytes) -> str:
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")


def path_of(ref: str) -> str | None:
    """Where `orders@v3` is kept in a project, or None if this is no ref."""
    if not re.fullmatch(REF.pattern, ref):
        return None
    return version_path(contract_id(ref), version_number(ref))


def major(version: str) -> str:
    """The part of a file's `version` that its ref has: 3, of `v3` and of `3.1.0`."""
    return version.removeprefix("v").partition(".")[0]


def version_path(name: str, number: int) -> str:
    return f"{CONTRACTS}/{name}/{name}.v{number}.yaml"


def can_name_a_folder(name: str) -> bool:
    return path_of(f"{name}@v1") is not None


def require_publishable(name: str, how: str, at: Location | None = None) -> None:
    """`how` says where another name is given."""
    if not can_name_a_folder(name) or len(name) > 200:
        raise QualityCode.INVALID.error(
            f"{wording.shown(name)} cannot be the name of a contract's folder.",
            fix=f"{how} up to 200 letters, digits, `_`, `.` or `-`.",
            at=at,
        )


def ref_of(path: str) -> str | None:
    match = re.search(rf"(?:^|/)([^/]+)\.v({VERSION_NUMBER})\.ya?ml$", path)
    return f"{match[1]}@v{int(match[2])}" if match else None


def no_such_contract(name: str, files: Iterable[str]) -> DponeError:
    refs = [ref for file in files if (ref := ref_of(file))]
    return QualityCode.NOT_FOUND.error(
        f"There is no contract {wording.shown(name)}.",
        fix=wording.choose(name, refs, "Name a file."),
    )


def check_id(dataset: Dataset, columns: Iterable[str], rule: str) -> str:
    """The id of a rule that states none. Stored results and quarantined rows hold it."""
    return ".".join(filter(None, (dataset.name, "+".join(columns), rule)))


def numbered(checks: Iterable[Check]) -> tuple[Check, ...]:
    """Two rules may be alike in all that names them. Both run, and the second is `#2`."""
    seen: Counter[str] = Counter()
    unique = []
    for check in checks:
        id_ = re.sub(r",+ ", " ", check.id)  # A comma and a space part the ids of a held row.
        seen[id_] += 1
        unique.append(attrs.evolve(check, id=id_ if seen[id_] == 1 else f"{id_}#{seen[id_]}"))
    return tuple(unique)
