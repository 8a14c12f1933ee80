"""Contract files as they are written: ODCS 3.x, and the two shapes of airflow-dq.

The standard has many keys that only describe, so its objects are open. A rule is closed: a
misspelt key there would change what is enforced.
"""

from decimal import Decimal
from typing import Annotated, Literal

import attrs

from dpone.domain.fields import (
    Columns,
    Format,
    OneOrMany,
    Open,
    Refused,
    Verbatim,
    camel_case,
    spelt,
)
from dpone.domain.quality.rules import Metric
from dpone.domain.tree import Map

Zone = Annotated[str, Format("timezone")]
Values = tuple[Verbatim | None, ...]
# Keys from other formats, which the writer takes for rules and the standard would let pass unread.
_Option = Annotated[None, Refused("Move it under `logicalTypeOptions`.")]
_Listed = Annotated[None, Refused("Write it as `enum`.")]
_Properties = Annotated[None, Refused("Write it as `properties`.")]


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class Operators:
    must_be: str | None = None
    must_not_be: str | None = None
    must_be_greater_than: str | None = None
    must_be_greater_or_equal_to: str | None = None
    must_be_less_than: str | None = None
    must_be_less_or_equal_to: str | None = None
    must_be_between: tuple[str, ...] | None = None
    must_not_be_between: tuple[str, ...] | None = None


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class Arguments(Operators):
    """Those of every rule. Each rule says which of them it takes."""

    where: str | None = None
    warn_if_greater_than: Decimal | None = None
    fail_if_greater_than: Decimal | None = None
    warn_if_percent_greater_than: Decimal | None = None
    fail_if_percent_greater_than: Decimal | None = None
    name: str | None = None
    properties: Columns = ()
    columns: Columns = ()
    column: str | None = None
    allowed_values: Values | None = None
    valid_values: Values | None = None
    missing_values: Values | None = None
    pattern: str | None = None
    ref_dataset: str | None = None
    ref_column: Columns = ()
    mode: Literal["max_age", "row_age"] = "max_age"
    unit: str | None = None
    aggregate: Literal["max", "min"] = "max"
    must_be_at_least: Decimal | None = None
    as_of_date: Annotated[str, Format("date")] | None = None
    expression: str | None = None
    sigma: Decimal = Decimal(3)
    baseline_where: str | None = None
    against: str | None = None
    against_connection: str | None = None
    against_column: str | None = None
    against_where: str | None = None
    metric: Metric = "rowCount"
    tolerance_percent: Decimal | None = None


@attrs.frozen
class Implementation:
    """What airflow-dq keeps in a custom rule."""

    rule: str
    property: Columns = ()
    params: Arguments = Arguments()


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class RuleEntry(Operators):
    type: Literal["library", "sql", "custom", "text"] | None = None
    metric: str | None = None
    rule: str | None = None
    property: Columns = ()
    arguments: Arguments | None = None
    params: Arguments | None = None
    valid_values: Values | None = None
    query: str | None = None
    engine: str | None = None
    implementation: Map | str | None = None
    id: str | None = None
    name: str | None = None
    description: Verbatim | None = None
    severity: str | None = None
    unit: str | None = None
    dimension: str | None = None
    tags: object = None
    method: object = None
    business_impact: object = None
    scheduler: object = None
    schedule: object = None
    custom_properties: object = None
    authoritative_definitions: object = None


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class TypeOptions:
    min_length: str | None = None
    max_length: str | None = None
    pattern: str | None = None
    format: str | None = None
    minimum: str | None = None
    maximum: str | None = None
    exclusive_minimum: str | None = None
    exclusive_maximum: str | None = None
    multiple_of: Decimal | None = None
    timezone: bool | None = None
    default_timezone: Zone | None = None
    min_items: str | None = None
    max_items: str | None = None
    unique_items: bool = False
    min_properties: int | None = None
    max_properties: int | None = None
    required: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Relationship(Open):
    to: Columns
    source: Columns = spelt("from", default=())


@attrs.frozen
class EnumValue(Open):
    value: Verbatim | None


@attrs.frozen
class CustomProperty(Open):
    property: str
    value: object = None


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class Property(Open):
    name: str
    id: str | None = None
    physical_name: str | None = None
    logical_type: str | None = None
    logical_type_options: TypeOptions | None = None
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    primary_key_position: int | None = None
    classification: Verbatim | None = None
    tags: Annotated[tuple[str, ...], OneOrMany()] = ()
    enum: tuple[Verbatim | EnumValue, ...] = ()
    relationships: tuple[Relationship, ...] = ()
    quality: tuple[RuleEntry, ...] = ()
    properties: tuple[Map, ...] = ()
    items: Map | None = None
    pattern: _Option = None
    minimum: _Option = None
    maximum: _Option = None
    min_length: _Option = None
    max_length: _Option = None
    valid_values: _Listed = None
    allowed_values: _Listed = None
    references: Annotated[None, Refused("Write it under `relationships`.")] = None


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class SchemaObject(Open):
    name: str
    id: str | None = None
    physical_name: str | None = None
    properties: tuple[Property, ...] = ()
    relationships: tuple[Relationship, ...] = ()
    quality: tuple[RuleEntry, ...] = ()
    columns: _Properties = None
    fields: _Properties = None
    primary_key: Annotated[None, Refused("Write `primaryKey: true` on each property.")] = None


@attrs.frozen(kw_only=True)
class Sla(Open):
    property: str
    value: Verbatim | None = None
    unit: str | None = None
    element: str | None = None
    severity: str | None = None
    id: str | None = None


@attrs.frozen(kw_only=True, field_transformer=camel_case)
class ContractFile(Open):
    """Without `kind`, it is in airflow-dq's short shape."""

    id: str
    version: str
    kind: Literal["DataContract"] | None = None
    api_version: str | None = None
    dataset: str | None = None
    owner: str | None = None
    samples: bool = False
    status: str | None = None
    team: object = None
    custom_properties: tuple[CustomProperty, ...] = ()
    objects: tuple[SchemaObject, ...] = spelt("schema", default=())
    quality: tuple[RuleEntry, ...] = ()
    sla_properties: tuple[Sla, ...] = ()
    sla_default_element: str | None = None
