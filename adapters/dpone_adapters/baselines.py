"""The built-in store of named baselines: a file, which may lie on a shared disk."""

from collections.abc import Iterable

import attrs

from dpone_ports.baseline_store import BaselineStoreSpec
from dpone_ports.connectors import lazily
from dpone_ports.hooks import hookimpl


@attrs.frozen
class FileStoreOptions:
    path: str = attrs.field(metadata={"help": "The file, from the project's root or in full."})


@hookimpl
def dpone_baseline_stores() -> Iterable[BaselineStoreSpec]:
    opener = lazily("dpone_adapters.posix.shared_baseline:SharedBaseline")
    yield BaselineStoreSpec("file", FileStoreOptions, opener)
