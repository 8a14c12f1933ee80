"""Recipes are data. A table that is left without a default is named after the pipeline."""

from dpone_ports.plugin import RecipeSpec

_TEXT = {"type": "string", "minLength": 1}
_REF = {"type": "string", "x-dpone-format": "connection_ref"}
_KEY = {"type": "string", "x-dpone-format": "columns", "default": "id"}
_MERGE = {"mode": "incremental_merge", "unique_key": {"$param": "unique_key"}}


def _recipe(source: str, sink: str, refs: tuple[str, str], description: str) -> RecipeSpec:
    return RecipeSpec(
        name=f"{source}-to-{sink}-incremental",
        description=description,
        parameters={
            "source_connection_ref": {**_REF, "default": refs[0]},
            "source_table": {**_TEXT, "description": "What to read."},
            "sink_connection_ref": {**_REF, "default": refs[1]},
            "target_table": {**_TEXT, "description": "What to write."},
            "unique_key": {**_KEY, "description": "The columns that identify a row."},
            "incremental_column": {
                "type": ["string", "null"],
                "description": "A column that grows when a row changes.",
            },
        },
        processes=[
            {
                "name": {"$context": "pipeline_id"},
                "source": {
                    "type": source,
                    "connection_ref": {"$param": "source_connection_ref"},
                    "table": {"name": {"$param": "source_table"}},
                    "options": {"incremental_column": {"$param": "incremental_column"}},
                },
                "sink": {
                    "type": sink,
                    "connection_ref": {"$param": "sink_connection_ref"},
                    "table": {"name": {"$param": "target_table"}},
                    "strategy": _MERGE,
                },
            }
        ],
    )


RECIPES = (
    _recipe("file", "sqlite", ("landing", "app"), "Merge a file into a SQLite table."),
    _recipe("sqlite", "duckdb", ("app", "warehouse"), "Merge a SQLite table into DuckDB."),
)
