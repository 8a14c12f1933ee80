"""The connections that a new pipeline needs in the default environment."""

from dpone.app.scaffolds.workshop import Workshop
from dpone.domain.codes import ProjectCode
from dpone.domain.environments import (
    DEFAULT_ENVIRONMENT,
    REGISTRIES,
    BindingSetFile,
    Connection,
    RegistryFile,
)
from dpone.domain.scaffolds import documents

_BINDINGS = f"environments/{DEFAULT_ENVIRONMENT}/binding-set.yaml"


def ensure_connection(shop: Workshop, ref: str, connector: str) -> Connection:
    """Add the binding and the registry entry for `ref` where they are missing."""
    draft, compiler, code = shop.draft, shop.ports.compiler, ProjectCode.ENVIRONMENT_INVALID
    path, name = f"{REGISTRIES}/{DEFAULT_ENVIRONMENT}.yaml", ref
    if bound := compiler.document(draft, _BINDINGS, BindingSetFile, code):
        path = bound.value.connection_registry_ref or path
        if ref in bound.value.bindings:
            name = bound.value.bindings[ref].connection_ref
        else:
            shop.put(_BINDINGS, "bindings", ref, {"connection_ref": ref})
        draft.keep(_BINDINGS)

    registry = compiler.document(draft, path, RegistryFile, code)
    if registry is None or name not in registry.value.connections:
        entry = documents.connection(name, shop.ports.connectors[connector])
        if registry:
            shop.put(path, "connections", name, entry)
            shop.refresh_schema(RegistryFile)
        else:
            head = {"schema": "dpone.connection-registry.v1", "environment": DEFAULT_ENVIRONMENT}
            shop.create(path, RegistryFile, {**head, "connections": {name: entry}})
        registry = compiler.document(draft, path, RegistryFile, code)
    assert registry is not None
    draft.keep(path)
    connection = registry.value.connections[name]
    if connection.type != connector:
        cause = f"`{ref}` is a {connection.type} connection, and the pipeline needs {connector}."
        draft.conflict(path, cause, registry.at("connections", name).line)
    return connection
