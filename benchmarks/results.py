"""A year's million results in the store: 500 contracts, 100 runs of each, 20 checks a run."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import attrs

from benchmarks.figures import table
from dpone.app.results.ledger import keep
from dpone.domain.results.parcels import Parcel
from dpone.domain.results.queries import Filter, Scope
from dpone_adapters.results.postgres import postgres_store
from dpone_adapters.results.questions import slots
from dpone_adapters.results.rows import audit_row, result_rows
from dpone_adapters.results.sqlite import sqlite_store
from dpone_adapters.servers import ServerConnection
from dpone_ports.conformance.results import START, audit
from dpone_ports.endpoint import Endpoint
from tests.loads import servers

CONTRACTS, RUNS, CHECKS, ROUNDS = 500, 100, 20, 40


def day_of(run: int) -> float:
    return (run / RUNS - 1) * 365


def made(contract: int, run: int, draw: random.Random):
    statuses = draw.choices(["pass", "warn", "fail", "error"], [970, 20, 9, 1], k=CHECKS)
    each = audit(day_of(run) + contract / 10_000, *statuses, contract=f"t{contract}@v1")
    for result in each.report["checks"]:
        result["id"] = f"t{contract}.{result['id']}"
    flags = frozenset([each.report["checks"][0]["id"]] if draw.random() < 0.01 else ())
    return attrs.evolve(each, job=f"w{contract}", anomalies=flags)


def questions(draw: random.Random) -> dict[str, Callable]:
    everything, anything = Scope(environment="dev"), Filter()

    def one():
        return attrs.evolve(everything, contract=f"t{draw.randrange(CONTRACTS)}")

    def deep(store):
        early = attrs.evolve(everything, until=START + timedelta(days=day_of(2)))
        after = store.results(early, anything, limit=1).next
        return store.results(everything, anything, limit=50, after=after)

    def page(only=anything, scope=lambda: everything, **more):
        return lambda store: store.results(scope(), only, limit=50, **more)

    return {
        "The last audit of all 500 contracts": lambda store: store.audits(
            attrs.evolve(everything, latest=True), limit=1_000
        ),
        "One contract's trend of 100 audits": lambda store: store.audits(one(), limit=100),
        "50 results of one contract, worst first": page(scope=one, order="worst"),
        "50 results of all contracts": page(),
        "A page after 980,000 results": deep,
        "50 errors of all contracts": page(Filter(statuses=("error",))),
        "50 anomalies of all contracts": page(Filter(anomalous=True)),
        "50 results of one check": page(Filter(check="t7.c3")),
        "A dimension that no result has": page(Filter(dimension="coverage")),
        "All results, worst first": page(order="worst"),
        "All results, by failing rows": page(order="rows_failed"),
        "Flagging and saving one audit": lambda store: keep(
            store, [Parcel("dev", (made(draw.randrange(CONTRACTS), RUNS, draw),))]
        ),
    }


def fill(opener: Callable, contracts: int = CONTRACTS, runs: int = RUNS) -> None:
    """The rows that `save` would write, but a whole run of every contract at a time."""
    draw = random.Random(0)
    with opener() as store, store.database.writing():
        for run in range(runs):
            audits = [made(contract, run, draw) for contract in range(contracts)]
            tables = {
                "dpone_audits": [audit_row(a) | {"latest": int(run == runs - 1)} for a in audits],
                "dpone_results": [row for each in audits for row in result_rows(each)],
            }
            for name, rows in tables.items():
                insert = f"INSERT INTO {name} ({', '.join(rows[0])}) VALUES {slots(len(rows[0]))}"
                store.database.many(insert, [tuple(row.values()) for row in rows])


def measured(opener: Callable) -> dict[str, str]:
    """Each question opens the store anew, as a web request would."""
    draw = random.Random(1)
    figures = {}
    for name, ask in questions(draw).items():
        times = []
        while len(times) < ROUNDS and (len(times) < 5 or sum(times) < 2_000):
            began = time.perf_counter()
            with opener() as store:
                ask(store)
            times.append((time.perf_counter() - began) * 1_000)
        figures[name] = f"{statistics.quantiles(times, n=20, method='inclusive')[-1]:,.0f}"
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, servers.postgres() as server:
        file = partial(sqlite_store, Path(folder, "results.sqlite"), create=True)
        settings = ServerConnection(host="127.0.0.1", port=server.port, database="postgres")
        secrets = {"username": server.user, "password": server.password}
        team = partial(postgres_store, Endpoint("team", settings, Path(folder), secrets), "dpone")
        fill(file)
        fill(team)
        with team() as store:
            store.database.rows("VACUUM ANALYZE")  # as autovacuum would have, over weeks
        sqlite, postgres = measured(file), measured(team)
    rows = [(name, sqlite[name], postgres[name]) for name in sqlite]
    table("results", ["p95, ms", "SQLite", "PostgreSQL"], rows)
