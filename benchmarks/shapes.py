"""Tables and contracts of many shapes, and each source into each sink. It starts its own servers.

`python -m benchmarks.shapes routes` makes one of the tables.
"""

import json
import sys
from collections.abc import Sequence
from functools import partial

from benchmarks.figures import table, versus
from benchmarks.harness import Measured, in_turn, once
from benchmarks.workshop import Workshop, from_files, workshop

ROUNDS = 3
_KINDS = (
    "(n * {0} % 100003)::int",
    "(n * {0} % 99991 / 100)::decimal(12, 2)",
    "'v' || n * {0} % 997",
    "date '2020-01-01' + (n * {0} % 1500)::int",
    "if(n % 7 > 0, n * {0}, NULL)",
)
SHAPES = {
    "narrow": "(n * 7919 % 100003)::int AS customer, (n % 99991 / 100)::decimal(12, 2) AS amount",
    "mixed": """(n * 7919 % 100003)::int AS customer, (n % 9 + 1)::smallint AS quantity,
      (n % 99991 / 100)::decimal(12, 2) AS amount, (n % 4093) / 64 AS score, n % 3 = 0 AS paid,
      ['new', 'paid', 'sent', 'closed'][n % 4 + 1] AS status,
      ['DE', 'FR', 'US', 'JP', 'BR'][n % 5 + 1] AS country, 'user' || n || '@example.com' AS email,
      if(n % 4 > 0, md5(n::text), NULL) AS note, md5('t' || n)::uuid::text AS token,
      date '2020-01-01' + (n % 1500)::int AS ordered_on,
      timestamp '2020-01-01' + to_seconds(n) AS updated_at""",
    "wide": ", ".join(f"{_KINDS[c % 5].format(c + 11)} AS c{c}" for c in range(299)),
    "sparse": ", ".join(
        f"if(n % 999 = 998, {_KINDS[c % 5].format(c + 11)}, NULL) AS c{c}" for c in range(20)
    ),
    "text": """repeat('She said, "' || md5(n::text) || '".' || chr(10), 20 + n % 40) AS body,
      json_object('user', n, 'events', [{'at': n + i, 'key': md5((n + i)::text)}
        FOR i IN range(15)])::text AS payload""",
}
# A label, a shape, its rows, its files, and their formats.
FILES = (
    ("3 columns", "narrow", 30_000_000, 1, ("csv", "parquet")),
    ("13 columns", "mixed", 1_000_000, 1, ("csv", "jsonl", "parquet")),
    ("300 columns", "wide", 30_000, 1, ("csv", "parquet")),
    ("21 columns, nearly all empty", "sparse", 1_000_000, 1, ("csv",)),
    ("3 kB of text and JSON", "text", 30_000, 1, ("csv", "parquet")),
    ("13 columns in 1,000 files", "mixed", 100_000, 1_000, ("csv", "parquet")),
)
SOURCES = {
    "csv": "CSV",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "mysql": "MariaDB",
    "clickhouse": "ClickHouse",
}
SINKS = ("duckdb", "postgres", "clickhouse", "parquet")
ROUTED = 100_000
_CREATE = (
    "import duckdb, sys; database = duckdb.connect('out/duckdb'); "
    "database.execute(f'CREATE TABLE target AS FROM {sys.argv[1]!r}'); database.close()"
)


def _made(shop: Workshop, shape: str, rows: int) -> str:
    name, select = f"{shape}_{rows}", f"SELECT n AS id, {SHAPES[shape]} FROM range({rows}) t(n)"
    shop.own.execute(f"CREATE TABLE IF NOT EXISTS {name} AS {select}")
    return name


def _timed(shop: Workshop, source: dict, sink: str, wanted: str, **more: object) -> float:
    runs = in_turn({sink: partial(shop.load, source, sink, **more)}, ROUNDS, warm=False)
    shop.require_equal(sink, wanted)
    return runs[sink].seconds


def _beside_duckdb(shop: Workshop, name: str, format_: str, parts: int) -> tuple[float, float]:
    pattern, unchecked = shop.file(name, format_, parts), {"ours", "theirs"}

    def create() -> Measured:
        shop.empty()
        return once([sys.executable, "-c", _CREATE, pattern], shop.home)

    def checked(who: str) -> Measured:
        measured = shop.load(from_files(pattern), "duckdb") if who == "ours" else create()
        if who in unchecked:
            unchecked.remove(who)
            shop.require_equal("duckdb", name)
        return measured

    runs = in_turn({who: partial(checked, who) for who in ("ours", "theirs")}, ROUNDS, warm=False)
    return runs["ours"].seconds, runs["theirs"].seconds


def files(shop: Workshop) -> None:
    """Start-up is the least that a load of 100 narrow rows takes, on either side.

    It is timed beside every shape, because one slow reading would flatter all our ratios.
    """
    least, starts, timed = _made(shop, "narrow", 100), [], []
    for label, shape, count, parts, formats in FILES:
        starts.append(_beside_duckdb(shop, least, "parquet", 1))
        large, small = _made(shop, shape, count), _made(shop, shape, count // 10)
        for format_ in formats:
            source = from_files(shop.file(small, format_, max(1, parts // 10)))
            tenth = _timed(shop, source, "duckdb", small)
            both = _beside_duckdb(shop, large, format_, parts)
            timed.append((label, SOURCES[format_], count, tenth, *both))
        shop.own.execute(f"DROP TABLE {large}")
    our_start, their_start = map(min, zip(*starts, strict=True))
    rows = [("3 columns, Parquet", 100, f"{our_start:.2f}", "", "", f"{their_start:.2f}", "")]
    for label, name, count, tenth, ours, theirs in timed:
        net = ours - our_start, theirs - their_start
        times = f"{ours:.2f}", f"{tenth:.2f}", f"{ours / tenth:.1f}x", f"{theirs:.2f}"
        rows.append((f"{label}, {name}", f"{count:,}", *times, f"{net[0] / net[1]:.2f}x"))
        if label == "13 columns":
            versus(f"{name} into DuckDB, start-up aside", "CREATE TABLE AS", *net, 1 / 1.3)
    header = ["Into DuckDB", "Rows", "Seconds", "A tenth of it", "Growth", "`CREATE TABLE AS`"]
    table("shapes", [*header, "Times as long, start-up aside"], rows)


def routes(shop: Workshop) -> None:
    loads = [(label, kind, "mixed", ROUTED) for kind, label in SOURCES.items()]
    loads += [
        ("Parquet", "parquet", "mixed", 100),
        ("Parquet, 300 columns", "parquet", "wide", ROUTED // 20),
        ("Parquet, text and JSON", "parquet", "text", ROUTED // 20),
    ]
    rows = []
    for label, kind, shape, count in loads:
        name = _made(shop, shape, count)
        source = shop.source(name, kind)
        rows.append([label, f"{count:,}", *(f"{_timed(shop, source, s, name):.2f}" for s in SINKS)])
    table("routes", ["Seconds, from", "Rows", *(SOURCES[sink] for sink in SINKS)], rows)


def contract(checks: int, *, halving: bool = False) -> dict:
    """For the wide shape. One check is of the schema. A `halving` one fails half of the rows."""
    options = ({"minimum": 0}, {"minimum": 0}, {"pattern": "^v[0-9]+$"}, {"minimum": "2020-01-01"})
    types = ("integer", "number", "string", "date")
    properties = [{"name": "id", "logicalType": "integer", "unique": True}]
    left = checks - 2 - halving
    for c in range(299):
        said = {"name": f"c{c}", "logicalType": types[c % 5 % 4]}
        rules = [{"logicalTypeOptions": options[c % 5 % 4]}, {"required": True}]
        for rule in rules[: min(left, 1 if c % 5 == 4 else 2)]:
            said, left = said | rule, left - 1
        properties.append(said)
    if halving:
        properties[0]["logicalTypeOptions"] = {"multipleOf": 2}
    head = {"apiVersion": "v3.1.0", "kind": "DataContract", "version": "1.0.0", "status": "active"}
    return head | {"id": "target", "schema": [{"name": "target", "properties": properties}]}


def _under_contract(shop: Workshop, sink: str, count: int, checks: int) -> dict[str, float]:
    name, path = _made(shop, "wide", count), "contracts/target/target.v1.yaml"
    source = shop.source(name, "parquet")
    quality = {"contract": "target@v1", "on_fail": "quarantine"}
    shop.write(path, contract(checks, halving=True))
    halved = _timed(shop, source, sink, f"(FROM {name} WHERE id % 2 = 0)", quality=quality)
    shop.require_equal(sink, f"(FROM {name} WHERE id % 2 = 1)", "target__quarantine")
    shop.write(path, contract(checks))
    gated = _timed(shop, source, sink, name, quality=quality)
    command = f"contract test target@v1 --connection out_{sink} --format json".split()
    tested = in_turn({sink: partial(shop.dpone, *command)}, ROUNDS, warm=False)[sink]
    if [each["status"] for each in json.loads(tested.stdout)["checks"]] != ["pass"] * checks:
        sys.exit(f"Not all of {checks} checks passed in {sink}.")
    return {"`contract test`": tested.seconds, "Load": gated, "Load, half quarantined": halved}


def contracts(shop: Workshop) -> None:
    cases = (("duckdb", 2_000, 3), ("duckdb", 2_000, 500), ("duckdb", 20_000, 500))
    rows = []
    for sink, count, checks in (*cases, ("postgres", 2_000, 500)):
        found = _under_contract(shop, sink, count, checks)
        rows.append([SOURCES[sink], f"{count:,}", checks, *(f"{s:.2f}" for s in found.values())])
    table("contract shapes", ["Seconds, 300 columns in", "Rows", "Checks", *found], rows)


PARTS = {"files": files, "routes": routes, "contracts": contracts}


def main(parts: Sequence[str] = tuple(PARTS)) -> None:
    for part in parts:
        with workshop() as shop:
            PARTS[part](shop)


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(PARTS))
