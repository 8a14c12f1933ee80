"""A test file, as it is written. Its paths count from its own folder."""

from collections.abc import Mapping
from typing import Annotated, Literal

import attrs

from dpone.domain.authoring.csv_options import CsvOptions
from dpone.domain.fields import Between, Count, InvalidValueError
from dpone.domain.limits import MIB

SUFFIX = ".test.yaml"
JsonType = Literal["null", "bool", "int64", "float64", "string", "array", "object", "mixed"]


@attrs.frozen
class Fixture:
    """`options` say how to read it, in place of any that a file source has for that."""

    fixture: str
    format: Literal["jsonl", "csv"] | None = None
    options: CsvOptions | None = None


@attrs.frozen
class Input:
    """`fixture` stands for the source's rows. `tables` stand for those that its query reads."""

    fixture: str | None = None
    format: Literal["jsonl", "csv"] | None = None
    options: CsvOptions | None = None
    tables: Mapping[str, Fixture] = attrs.field(factory=dict)
    initial_target: Fixture | None = None

    def __attrs_post_init__(self) -> None:
        if bool(self.fixture) == bool(self.tables):
            raise InvalidValueError("needs either `fixture` or `tables`", fix="Give one of them.")


@attrs.frozen
class Expectation:
    """What the target holds after the load. `output_fixture` is JSON Lines."""

    rows: Count
    rejected_rows: Count = 0
    schema: Mapping[str, JsonType | None] = attrs.field(factory=dict)
    output_fixture: str | None = None
    match: Literal["exact_unordered"] = "exact_unordered"


@attrs.frozen
class CaseLimits:
    max_rows: Annotated[int, Between(1, 1_000_000)] = 10_000
    max_bytes: Annotated[int, Between(1, 256 * MIB)] = 10 * MIB
    max_line_bytes: Annotated[int, Between(1, 16 * MIB)] = MIB
    timeout_seconds: Annotated[int, Between(1, 3_600)] = 30


@attrs.frozen
class CaseFile:
    """One test of one process."""

    kind: Literal["dpone.test.v1"]
    pipeline: str
    input: Input
    expect: Expectation
    name: str | None = None
    process: str | None = None
    limits: CaseLimits = CaseLimits()
