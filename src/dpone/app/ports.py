"""The ports that a project is worked on through."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import attrs

from dpone.domain.connectors import Connectors
from dpone_ports.baseline_store import BaselineStore, BaselineStoreSpec
from dpone_ports.compiler import Compiler
from dpone_ports.credentials import CredentialResolver
from dpone_ports.filesystem import FileSystem
from dpone_ports.notifier import Notifier


class Offered(NamedTuple):
    """What a project's files may name."""

    baseline_stores: Mapping[str, BaselineStoreSpec]
    resolvers: Mapping[str, CredentialResolver]
    notifiers: Mapping[str, Notifier]
    recipe_digests: Mapping[str, str]


@attrs.frozen
class ProjectPorts:
    """`baselines` gives the store for a project-relative path, or for `@NAME`."""

    files: FileSystem
    compiler: Compiler
    connectors: Connectors
    baselines: Callable[[str], BaselineStore]
    offers: Offered
