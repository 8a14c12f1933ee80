"""A registry entry that is ready to be connected to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

import attrs

from dpone_ports.pool import Pool

T_co = TypeVar("T_co", covariant=True)


@attrs.frozen
class Endpoint(Generic[T_co]):
    """`settings` is the connector's own `connection` model. Its paths count from `root`.

    An adapter that borrows its connections from `pool` opens them once for a whole run.
    """

    name: str
    settings: T_co
    root: Path
    secrets: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    pool: Pool = attrs.field(factory=Pool, eq=False, repr=False)
