"""The built-in recipes: one table, from a source into a sink."""

from collections.abc import Iterable

from dpone_ports.hooks import hookimpl
from dpone_ports.recipes import RecipeSpec

# For each connector: what to call it, and its default connection, schema and table.
_SOURCES = {
    "file": ("a CSV, Parquet or JSON Lines file", "landing", None, None),
    "postgres": ("a PostgreSQL table", "postgres_dev", "public", "orders"),
    "mssql": ("a SQL Server table", "mssql_dev", "dbo", "orders"),
}
_SINKS = {
    "duckdb": ("DuckDB", "warehouse", "raw"),
    "clickhouse": ("ClickHouse", "clickhouse_dev", "analytics"),
}
_ROUTES = [
    ("file", "duckdb"),
    ("postgres", "duckdb"),
    ("postgres", "clickhouse"),
    ("mssql", "clickhouse"),
]


@hookimpl
def dpone_recipes() -> Iterable[RecipeSpec]:
    return [_recipe(*route, merges) for route in _ROUTES for merges in (False, True)]


def _recipe(source: str, sink: str, merges: bool) -> RecipeSpec:
    source_name, source_ref, source_schema, source_table = _SOURCES[source]
    sink_name, sink_ref, target_schema = _SINKS[sink]
    parameters: dict[str, dict[str, object]] = {}

    def param(name: str, default: str | None, description: str, **rules: object) -> object:
        if "format" in rules:
            rules["x-dpone-format"] = rules.pop("format")
        usual = {"type": "string", "minLength": 1, "default": default, "description": description}
        parameters[name] = usual | rules
        return {"$param": name}

    reading: dict[str, object] = {
        "type": source,
        "connection_ref": param(
            "source_connection_ref", source_ref, "What to read from.", format="connection_ref"
        ),
        "table": {
            "schema": source_schema and param("source_schema", source_schema, "Its schema."),
            "name": param(
                "source_table",
                source_table,
                "The table."
                if source_table
                else "The file; PIPELINE.csv with sample rows if none.",
            ),
        },
    }
    writing: dict[str, object] = {
        "type": sink,
        "connection_ref": param(
            "sink_connection_ref", sink_ref, "What to write to.", format="connection_ref"
        ),
        "table": {
            "schema": param("target_schema", target_schema, "The target's schema."),
            "name": param("target_table", None, "The target; the pipeline's id if none."),
        },
        "strategy": {"mode": "full_refresh"},
    }
    if merges:
        key = param("unique_key", "id", "The columns that identify a row.", format="columns")
        cursor = param(
            "incremental_column",
            None,
            "A column that grows when a row changes. Without one, every row is read.",
            type=("string", "null"),
        )
        reading["options"] = {"incremental_column": cursor}
        writing["strategy"] = {"mode": "incremental_merge", "unique_key": key}
    return RecipeSpec(
        name=f"{source}-to-{sink}-{'incremental' if merges else 'full-refresh'}",
        description=f"{'Merge' if merges else 'Copy'} {source_name} into {sink_name}.",
        parameters=parameters,
        processes=[{"name": {"$context": "pipeline_id"}, "source": reading, "sink": writing}],
    )
