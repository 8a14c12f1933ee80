"""Contracts on 5M rows, beside Soda and airflow-dq. It starts a server of its own."""

import itertools
import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import duckdb

from benchmarks import suite
from benchmarks.figures import table, versus
from benchmarks.harness import Measured, in_turn, once, ours, peer
from tests.loads import servers

ROWS = 5_000_000
# Most databases sort text by a language's rules, which makes a plain DISTINCT slow.
PLACES = {
    "duckdb": ("duckdb", ""),
    "postgres-en-US": ("postgres", "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"),
    "postgres-C": ("postgres", "LOCALE 'C'"),
}
TARGETS = {"duckdb": {"soda": 1.2, "airflow-dq": 2}, "postgres": {"soda": 2, "airflow-dq": 3}}
SCRIPTS = Path(__file__).parent / "quality_scripts"
PEERS = {
    "soda": ("soda-duckdb==4.28.*", "soda-postgres==4.28.*"),
    "airflow-dq": ("airflow-dq==0.2.2",),
    "datacontract": ("datacontract-cli[postgres]==1.2.8",),
}


@dataclass
class Bench:
    server: servers.Server
    home: Path

    def write(self, path: str, content: object) -> None:
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(json.dumps(content))

    def fill(self, engine: str, locale: str) -> None:
        rows = suite.TABLE.format(first=1, last=ROWS, step=1)
        statements = [
            f"CREATE TABLE orders AS {rows}",
            f"CREATE TABLE customers AS {suite.CUSTOMERS}",
        ]
        if engine == "postgres":
            with servers.postgres_connection(self.server) as connection:
                connection.execute("DROP DATABASE IF EXISTS shop")
                connection.execute(f"CREATE DATABASE shop TEMPLATE template0 {locale}")
            connection = servers.postgres_connection(self.server, "shop")
            statements.append("VACUUM (FREEZE, ANALYZE)")
        else:
            connection = duckdb.connect(self.home / "shop.duckdb")
        with connection:
            for statement in (*statements, "CHECKPOINT"):
                connection.execute(statement)

    def write_project(self) -> None:
        server = self.server
        owner = {"team": "data", "contact": "data@example.com"}
        connections = {
            "postgres": server.entry("postgres", "shop"),
            "duckdb": {"type": "duckdb", "connection": {"path": "shop.duckdb"}},
            "files": {"type": "file", "connection": {"path": "."}},
        }
        self.write("dpone.yaml", {"schema": "dpone.project.v1", "layout": {"mode": "domain_first"}})
        self.write(
            "workloads/all/ownership.yaml",
            {"schema": "dpone.domain-ownership.v1", "domain": "all", "owner": owner},
        )
        self.write(
            "platform/connection-registries/dev.yaml",
            {
                "schema": "dpone.connection-registry.v1",
                "environment": "dev",
                "connections": connections,
            },
        )
        self.write("contracts/orders/orders.v1.yaml", suite.short())
        address = {"host": "127.0.0.1", "port": server.port, "database": "shop"}
        self.write("standard.yaml", suite.odcs({"type": "postgres", **address, "schema": "public"}))
        login = {"user": server.user, "password": server.password}
        for engine, place, connection in (
            ("postgres", "shop/shop/public", address | login),
            ("duckdb", "shop/main", {"database": "shop.duckdb", "read_only": True}),
        ):
            source = {"type": engine, "name": "shop", "connection": connection}
            self.write(f"soda/{engine}.yml", source)
            self.write(f"soda/{engine}-contract.yml", suite.soda(place))

    def write_merge(self, name: str, engine: str, **more: object) -> None:
        into = {
            "table": {"name": "orders"},
            "strategy": {"mode": "incremental_merge", "unique_key": "id"},
        }
        process = {
            "name": "load",
            "source": {
                "type": "file",
                "connection_ref": "files",
                "table": {"name": "batch.parquet"},
            },
            "sink": {"type": engine, "connection_ref": engine, **into},
        }
        self.write(
            f"workloads/all/pipelines/{name}/pipeline.yaml",
            {"kind": "dpone.flow.v1", "metadata": {"id": name}, "processes": [process | more]},
        )

    def ours(self, *arguments: str) -> Measured:
        return once([ours(), *arguments], self.home, self.server.variables("postgres"))

    def theirs(self, name: str, *arguments: str) -> Measured:
        server = self.server
        login = f"{server.user}:{quote(server.password, safe='')}"
        url = f"postgresql+psycopg2://{login}@127.0.0.1:{server.port}/shop"
        variables = {
            "AIRFLOW_HOME": str(self.home / "airflow"),
            "DQ_DWH_DSN": url,
            "DQ_RESULTS_DSN": url,
            "DQ_DUCKDB_PATH": "shop.duckdb",
            "DATACONTRACT_POSTGRES_USERNAME": server.user,
            "DATACONTRACT_POSTGRES_PASSWORD": server.password,
        }
        script = SCRIPTS / f"with_{name.replace('-', '_')}.py"
        return once([peer(name, *PEERS[name]) / "python", script, *arguments], self.home, variables)

    def test(self, contract: str, engine: str) -> Measured:
        return self.ours("contract", "test", contract, "--connection", engine, "--format", "json")


def failures(report: Measured) -> dict[str, int]:
    checks = json.loads(report.stdout)["checks"]
    if broken := [check for check in checks if check["status"] not in ("pass", "warn")]:
        sys.exit(f"Some checks did not run: {broken}")
    counts = {c["id"]: c["observed"] if c["rule"] == "sql" else c["rows_failed"] for c in checks}
    return {id_.removeprefix("orders."): n for id_, n in counts.items() if n is not None}


def agree(own: Mapping[str, int], name: str, theirs: Measured, least: int) -> int:
    """How many counts were compared. It ends the benchmark if one differs."""
    counted = json.loads(theirs.stdout.splitlines()[-1])
    shared = own.keys() & counted.keys()
    differing = {id_: (own[id_], counted[id_]) for id_ in shared if own[id_] != counted[id_]}
    if differing or len(shared) < least:
        sys.exit(f"{name} shares {len(shared)} counts, and these differ: {differing}")
    return len(shared)


def audits(bench: Bench, engine: str) -> dict[str, Measured]:
    files = f"soda/{engine}.yml", f"soda/{engine}-contract.yml"
    contenders: dict[str, Callable[[], Measured]] = {
        "ours": partial(bench.test, "orders@v1", engine),
        "soda": partial(bench.theirs, "soda", *files),
        "airflow-dq": partial(bench.theirs, "airflow-dq", engine),
    }
    found = in_turn(contenders, rounds=3 if engine == "postgres" else 5)
    for name in ("soda", "airflow-dq"):
        agree(failures(found["ours"]), name, found[name], least=27)
    return found


def merges(bench: Bench, engine: str) -> dict[str, Measured]:
    """The batch is every hundredth row, so it touches the whole table."""
    batch = suite.TABLE.format(first=7, last=ROWS, step=100)
    rounds = itertools.count(1)

    def merge(name: str) -> Measured:
        """Each row is changed, because a merge does not write one that is the same."""
        later = f"updated_at + INTERVAL {next(rounds)} SECOND AS updated_at"
        rows = duckdb.sql(f"SELECT DISTINCT ON (id) * REPLACE ({later}) FROM ({batch})")
        rows.to_parquet(str(bench.home / "batch.parquet"))
        run = bench.ours("run", name, "--format", "json")
        (load,) = json.loads(run.stdout)["loads"]
        if load["rows_updated"] < load["rows_read"]:
            sys.exit(f"The merge left rows as they were: {load}")
        return run

    if engine == "postgres":
        with servers.postgres_connection(bench.server, "shop") as connection:
            connection.execute("CREATE INDEX ON orders (id)")
    bench.write_merge("plain", engine)
    bench.write_merge("gated", engine, quality={"contract": "orders@v1"})
    return in_turn({name: partial(merge, name) for name in ("plain", "gated")}, 7)


@contextmanager
def prepared() -> Iterator[Bench]:
    with servers.postgres("fsync=off") as server, tempfile.TemporaryDirectory() as folder:
        bench = Bench(server, Path(folder))
        bench.write_project()
        yield bench


def main() -> None:
    checked, gated = [], []
    with prepared() as bench:
        for place, (engine, locale) in PLACES.items():
            bench.fill(engine, locale)
            found = audits(bench, engine)
            own = found.pop("ours")
            for name, theirs in found.items():
                versus(
                    f"30 checks, {place}", name, own.seconds, theirs.seconds, TARGETS[engine][name]
                )
            beside = (
                f"{each.seconds:.2f} ({each.seconds / own.seconds:.1f}x)" for each in found.values()
            )
            checked.append([place, f"{own.seconds:.2f}", *beside])
            if engine == "postgres":
                standard = failures(bench.test("standard.yaml", engine))
                theirs = bench.theirs("datacontract", "standard.yaml")
                print(f"{agree(standard, 'datacontract', theirs, 21)} counts agree.\n")
            plain, audited = (each.seconds for each in merges(bench, engine).values())
            share = (audited - plain) / own.seconds
            gated.append([place, f"{plain:.2f}", f"{audited:.2f}", f"{share:.0%}"])
    table("contracts", ["30 checks, seconds", "dpone-engine", "Soda", "airflow-dq"], checked)
    table(
        "gates", ["1% merge, seconds", "No contract", "30 checks", "Added, of a full check"], gated
    )
