"""The web UI on 1,000 workloads, 500 contracts and a million stored results."""

import random
import statistics
import time
from collections.abc import Callable

from benchmarks import estates, projects, results
from benchmarks.figures import table
from benchmarks.harness import ours
from tests.web.served import Server, chromium, serving, tab

WORKLOADS, ROUNDS, HELD = estates.LARGE.workloads, 40, estates.LARGE.rows // 2


def addresses(draw: random.Random) -> dict[str, Callable[[], str]]:
    def contract(query: str = "") -> str:
        return f"/contracts/t{draw.randrange(1, results.CONTRACTS)}?days=3000{query}"

    def selector() -> str:
        return f"/graph?select=domain:d0{draw.randrange(5, 10)}%2B"

    return {
        "The overview": lambda: f"/?page={draw.randint(1, 10)}",
        "The overview, searched": lambda: f"/?q=t{draw.randrange(50)}",
        "A contract, with a trend of 100 runs": contract,
        "Its history, by failing rows": lambda: contract("&history=true&order=rows_failed"),
        "The list of quarantines": lambda: "/quarantine",
        "A page of 100,000 quarantined rows": lambda: (
            f"/quarantine/w00000/load?page={draw.randint(1, HELD // 50)}"
        ),
        "The editor": lambda: f"/editor?contract=t{draw.randrange(results.CONTRACTS)}",
        "The graph of all 1,000 workloads": lambda: "/graph",
        "The graph of a selection": selector,
        "A selection on the whole graph": lambda: f"{selector()}&show=all",
        "API: 50 contracts": lambda: "/api/contracts",
        "API: 50 failures of all contracts": lambda: "/api/results?status=fail",
        "API: a trend of 100 runs": lambda: f"/api/trends?limit=100&contract=t{draw.randrange(99)}",
    }


def p95(work: Callable[[], object], rounds: int = ROUNDS) -> tuple[str, str]:
    """In milliseconds: of the first time, and then the 95th percentile."""
    times = []
    for _ in range(rounds + 1):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1_000)
    return (
        f"{times[0]:,.0f}",
        f"{statistics.quantiles(times[1:], n=20, method='inclusive')[-1]:,.0f}",
    )


def over_http(server: Server) -> None:
    with server.client("editor") as client:
        rows = [
            (name, *p95(lambda address=address: client.get(address()).raise_for_status()))
            for name, address in addresses(random.Random(0)).items()
        ]
        said = {
            "yaml": estates.contract("t1"),
            "action": "set",
            "keys": ["id"],
            "text": "t",
        }
        edit = p95(lambda: client.post("/editor/change", json=said).raise_for_status())
    table("web", ["ms", "First", "p95"], [*rows, ("A change in the editor's form", *edit)])


def in_a_browser(server: Server) -> None:
    """From the action until its result is painted."""
    draw = random.Random(0)
    with chromium() as browser, tab(browser, server.editor) as page:

        def painted() -> None:
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

        def after(action: str, *arguments: object) -> None:
            swapped = "new Promise(done => addEventListener('swapped', done, {once: true}))"
            page.evaluate(f"it => {{ const end = {swapped}; {action}; return end }}", *arguments)
            painted()

        def load() -> None:
            page.goto(f"{server.url}/graph")
            painted()

        def click() -> None:
            event = "new MouseEvent('click', {bubbles: true, cancelable: true})"
            box = f"w-{projects.name_of(draw.randrange(WORKLOADS))}"
            after(f"document.getElementById(it).dispatchEvent({event})", box)

        def select() -> None:
            typed = "document.forms[0].select.value = it; document.forms[0].requestSubmit()"
            after(typed, f"domain:d0{draw.randrange(5, 10)}+")

        steps = {"Opening all 1,000": load, "Clicking a workload": click, "Selecting": select}
        rows = [(name, *p95(step, 20)) for name, step in steps.items()]
    table("graph in a browser", ["The graph in Chromium, ms", "First", "p95"], rows)


def main() -> None:
    with serving(estates.LARGE.build(), command=[ours()]) as server:
        over_http(server)
        in_a_browser(server)
