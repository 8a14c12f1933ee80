"""Where one baseline is kept."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import attrs

if TYPE_CHECKING:
    from dpone_ports.endpoint import Endpoint


class BaselineStore(Protocol):
    """The bytes of one baseline or workload index. Faults are raised as `DponeError`."""

    @property
    def name(self) -> str:
        """What reports call this baseline."""

    def read(self) -> bytes | None:
        """None if nothing is stored yet."""

    def swap(self, new: bytes, *, expected: str | None) -> bool:
        """Store `new` if the `digest` of what is stored is `expected`. None means create only."""


@attrs.frozen
class BaselineStoreSpec:
    """A kind of store. `options` is the attrs class of its `options` in dpone.yaml.

    No lock is held around the store that `open` gives: of rival swaps, only one may succeed.
    """

    name: str
    options: type
    open: "Callable[[Endpoint[Any]], BaselineStore]"
