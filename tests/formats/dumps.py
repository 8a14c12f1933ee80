"""Saves everything in a sink as a sample, and puts a sample back."""

import shutil
import subprocess

from tests.loads import servers


def save(out, kind, sink, postgres_server):
    match kind:
        case "parquet":
            lake = sink.entry["connection"]["path"]
            shutil.copytree(lake, out / kind, ignore=shutil.ignore_patterns(".*"))
            return
        case "postgres":
            text = postgres_dump(sink, postgres_server)
        case _:
            text = script(duckdb_dump(sink) if kind == "duckdb" else clickhouse_dump(sink))
    (out / f"{kind}.sql").write_text(text, encoding="utf-8")


def put_back(samples, kind, sink):
    if kind == "parquet":
        shutil.copytree(samples / kind, sink.entry["connection"]["path"])
    elif kind == "clickhouse":
        sink.sql(*statements(samples / "clickhouse.sql"))
    else:
        sink.sql(";".join(statements(samples / f"{kind}.sql")))


def statements(file):
    return file.read_text(encoding="utf-8").split(";\n")[:-1]


def script(statements):
    return "".join(f"{statement.rstrip(';')};\n" for statement in statements)


def literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def duckdb_dump(sink):
    for name, create, comment in sink.sql("SELECT table_name, sql, comment FROM duckdb_tables()"):
        yield create
        yield f"COMMENT ON TABLE {name} IS {literal(comment)}"
        for row in sink.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {name}"):
            yield f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))})"


def clickhouse_dump(sink):
    """A bookmark there names its table's UUID, which the embedded engine shows only in a path."""
    folder = "extract(data_paths[1], '([^/]+)/$')"
    for name, uuid, create in sink.sql(
        f"SELECT name, {folder}, create_table_query FROM system.tables WHERE database = 'default'"
    ):
        yield create.replace(" (", f" UUID '{uuid}' (", 1)
        for (row,) in sink.sql(f"SELECT formatRow('Values', *) FROM {name}"):
            yield f"INSERT INTO {name} VALUES {row}"


def postgres_dump(sink, server, *more):
    settings = sink.entry["connection"]
    flags = [
        "--inserts",
        "--no-owner",
        "-h",
        "127.0.0.1",
        "-p",
        str(server.port),
        "-U",
        server.user,
    ]
    dump = subprocess.check_output(
        [servers.find("pg_dump"), *flags, *more, settings["database"]],
        env={"PGPASSWORD": server.password},
        text=True,
    )
    noise = ("--", "\\", "SET ", "SELECT pg_catalog")
    return "".join(f"{line}\n" for line in dump.splitlines() if line and not line.startswith(noise))
