"""SQLite for dpone. This module only describes; the others are imported when they are used."""

from collections.abc import Iterable

import attrs

from dpone_adapters.kit.servers import LOCK_SECONDS, Seconds
from dpone_ports.plugin import (
    BaselineStoreSpec,
    Columns,
    Connector,
    ConnectorSpec,
    RecipeSpec,
    SinkOptions,
    SourceOptions,
    hookimpl,
    lazily,
)

DPONE_API = 2


@attrs.frozen
class SqliteConnection:
    path: str = attrs.field(metadata={"help": "The file, from the project's root."})
    # Without `eq`, it only tunes: changing it keeps a cursor.
    lock_timeout_seconds: Seconds = attrs.field(
        default=LOCK_SECONDS, eq=False, metadata={"help": "How long to wait for another writer."}
    )


@attrs.frozen(kw_only=True)
class SqliteSinkOptions(SinkOptions):
    indexed_columns: Columns = attrs.field(
        default=(), metadata={"help": "Each gets an index of its own, for the table's readers."}
    )


SQLITE = ConnectorSpec(
    Connector(
        name="sqlite",
        connection=SqliteConnection,
        source=SourceOptions,
        sink=SqliteSinkOptions,
        dialect="sqlite",
        default_schema="main",
        case_sensitive=False,
        verified=True,
        example_connection={"connection": {"path": "app.sqlite"}},
    ),
    source=lazily("dpone_sqlite.source:SqliteSource"),
    sink=lazily("dpone_sqlite.sink:SqliteSink"),
    auditor=lazily("dpone_sqlite.checks:auditing"),
)


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield SQLITE


@hookimpl
def dpone_baseline_stores() -> Iterable[BaselineStoreSpec]:
    yield BaselineStoreSpec("sqlite", SqliteConnection, lazily("dpone_sqlite.baselines:Baseline"))


@hookimpl
def dpone_recipes() -> Iterable[RecipeSpec]:
    from dpone_sqlite.recipes import RECIPES

    return RECIPES
