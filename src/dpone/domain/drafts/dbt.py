"""What a dbt project says of its tables, whichever file it was read from."""

from collections.abc import Mapping, Sequence

import attrs
from attrs.validators import instance_of, optional

from dpone.domain.errors import Location


@attrs.frozen
class DbtTest:
    """`kind` is such as `unique` or `dbt_utils.recency`, and `label` is how a report names it.

    `obstacle` says why it cannot be converted, where reading it has already shown that.
    """

    label: str = attrs.field(converter=str)
    kind: str = attrs.field(validator=instance_of(str))
    at: Location = attrs.field()
    column: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    arguments: Mapping[str, object] = attrs.field(factory=dict, validator=instance_of(dict))
    config: Mapping[str, object] = attrs.field(factory=dict, validator=instance_of(dict))
    obstacle: str | None = None


@attrs.frozen
class DbtColumn:
    name: str
    data_type: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()


@attrs.frozen
class DbtTable:
    """A model, seed, snapshot or source. `ref` is the arguments of its `ref()` or `source()`."""

    ref: tuple[str, ...]
    physical: str
    columns: Sequence[DbtColumn]
    tests: Sequence[DbtTest]
    description: str | None = None
    owner: str | None = None


@attrs.frozen
class DbtProject:
    """`strays` are the tests that belong to no table."""

    tables: Sequence[DbtTable]
    strays: Sequence[DbtTest] = ()
