"""Previews beside dpone 0.88.0, and Airflow's parse of a deployment beside DAGs written by hand."""

import json
import shutil
import statistics
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.figures import table, versus
from benchmarks.harness import ENVIRONMENT, WORK, Measured, in_turn, once, ours, peer
from benchmarks.projects import generate, name_of
from dpone.domain.scaffolds.documents import LOADER_TEXT

DOMAINS = 20
REGISTRY = """\
schema: dpone.connection-registry.v1
environment: dev
connections:
  pg: {type: postgres, connection: {host: 127.0.0.1, port: 5432, database: shop}}
  ch: {type: clickhouse, connection: {host: 127.0.0.1, port: 8123, database: mart}}
"""

# Airflow is imported and has made one DAG before the clock starts, as in its DAG processor.
PARSE = """
import json, sys, time
from airflow.dag_processing.dagbag import DagBag
from airflow.sdk import DAG, Asset, BaseOperator
with DAG("warm", schedule="@daily"):
    BaseOperator(task_id="up", outlets=[Asset("dpone://warm/up")])
start = time.perf_counter()
bag = DagBag(sys.argv[1])
seconds = time.perf_counter() - start
assert not bag.import_errors, bag.import_errors
shape = sorted(
    (dag.dag_id, task.task_id, sorted(task.upstream_task_ids), [a.uri for a in task.outlets])
    for dag in bag.dags.values() for task in dag.tasks
)
print(json.dumps([seconds, shape]))
"""
BY_HAND = """\
import pendulum
from airflow.sdk import DAG, Asset
{operator}

for dag_id, tasks in {dags!r}.items():
    with DAG(dag_id, schedule="0 3 * * *", start_date=pendulum.datetime(2026, 1, 1)) as dag:
        made = {{
            name: Operator(task_id=name, outlets=[Asset(uri)], {arguments})
            for name, _, uri in tasks
        }}
        for name, after, _ in tasks:
            made[name].set_upstream([made[each] for each in after])
    globals()[dag_id] = dag
"""
# The usual operator, and the least that a task can be.
OPERATORS = {
    "by_hand": (
        "from airflow.providers.standard.operators.python import PythonOperator as Operator",
        "python_callable=print",
    ),
    "floor": ("from airflow.sdk import BaseOperator as Operator", ""),
}
FACTORY = """\
# An Airflow DAG file.
from pathlib import Path
from dagfactory import load_yaml_dags

load_yaml_dags(globals(), config_filepath=str(Path(__file__).with_name("dags.yml")))
"""


def main() -> None:
    previews()
    loading()


def scheduled(count: int, dags: int) -> Path:
    """The usual project, cut into DAGs, and without the edges that would join them."""
    root, size = generate(count, domains=DOMAINS), count // dags
    catalogs = {file: file.read_text() for file in root.glob("domains/*.yaml")}
    for file, text in catalogs.items():
        lines, own = [], 0
        for line in text.splitlines():
            if line.startswith("  w"):
                own = int(line.strip(" w:"))
            elif "depends_on" in line:
                first = own - own % size
                parents = sorted({max(own - step, first) for step in (1, 7)} - {own})
                line = f"    depends_on: [{', '.join(map(name_of, parents))}]"
            lines.append(line)
        file.write_text("\n".join(lines) + "\n")
    declare(root, [range(first, first + size) for first in range(0, count, size)])
    return root


def declare(root: Path, dags: list[range]) -> None:
    with (root / "domains/d00.yaml").open("a") as catalog:
        catalog.write("dags:\n")
        for number, members in enumerate(dags):
            catalog.write(
                f"  dag{number}: {{schedule: '0 3 * * *', start_date: '2026-01-01', "
                f"catchup: false, workloads: [{', '.join(map(name_of, members))}]}}\n"
            )


def afresh(argv: list[object], root: Path) -> Measured:
    shutil.rmtree(root / ".dpone-cache", ignore_errors=True)
    return once(argv, root)


def previews() -> None:
    theirs, rows = peer("dpone", "dpone==0.88.0") / "dpone", []
    for count, selection in ((1_000, ["--select", "domain:d15+"]), (500, [])):
        root = generate(count)
        # The peer refuses an edge between DAGs, so every workload is in one.
        declare(root, [range(count)])
        command = ["airflow", "preview", ".", *selection, "--format", "json"]
        contenders = {tool: partial(afresh, [tool, *command], root) for tool in (theirs, ours())}
        peers, own = in_turn(contenders, 3).values()
        ids = json.loads(own.stdout)["selected_workload_ids"]
        assert ids == json.loads(peers.stdout)["selected_workload_ids"], (
            "the two select differently"
        )
        versus(f"airflow preview of {len(ids)}", "dpone 0.88", own.seconds, peers.seconds, 10)
        figures = (f"{peers.seconds:.2f}", f"{own.seconds:.2f}")
        rows.append([f"{count:,}", len(ids), *figures, f"{peers.seconds / own.seconds:.1f}"])
    table(
        "previews",
        ["Workloads", "Selected", "dpone 0.88.0, s", "dpone-engine, s", "Times as fast"],
        rows,
    )


def loading() -> None:
    python = peer("airflow", "apache-airflow", "dag-factory") / "python"
    install = [python, "-m", "pip", "install", "--quiet", Path(__file__).parent.parent]
    subprocess.run(install, check=True, env=ENVIRONMENT)
    variables = {
        "AIRFLOW_HOME": str(WORK / "airflow-home"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "DPONE_ENVIRONMENT": "dev",
        "AIRFLOW__DAG_FACTORY__ENABLE_TELEMETRY": "False",
        "SCARF_NO_ANALYTICS": "true",
    }

    def parse(folder: Path) -> tuple[float, list]:
        said = once([python, "-c", PARSE, folder], folder, variables).stdout
        return json.loads(said.splitlines()[-1])

    rows = []
    for dags in (20, 1, 1_000):
        root = deployed(dags)
        _, shape = parse(root / "dags")
        assert len(shape) == 1_000
        folders = [root / "dags", *equivalents(root, shape)]
        runs = [[parse(folder) for folder in folders] for _ in range(4)][1:]
        assert all(seen == shape for _, seen in runs[-1]), "the DAGs differ"
        times = [statistics.median(run[n][0] for run in runs) for n in range(len(folders))]
        rows.append([f"{dags:,}", *(f"{each:.3f} ({each / times[1]:.2f})" for each in times)])
    table("loading DAGs", ["DAGs", "dpone-engine", "By hand", "dag-factory", "Floor"], rows)


def deployed(dags: int) -> Path:
    root = scheduled(1_000, dags)
    _write(root / "platform/connection-registries/dev.yaml", REGISTRY)
    _write(root / "dags/dpone_dags.py", LOADER_TEXT.decode())
    built = once([ours(), "airflow", "build", "--environment", "dev", "--format", "json"], root)
    made = json.loads(built.stdout)["deployment"]["deployment_id"]
    once([ours(), "airflow", "promote", made], root)
    return root


def equivalents(root: Path, shape: list) -> list[Path]:
    """The same DAGs, tasks, edges and assets, in Python and in dag-factory's YAML."""
    dags: dict[str, list] = {}
    for dag_id, name, after, (uri,) in shape:
        dags.setdefault(dag_id, []).append((name, after, uri))
    for name, (operator, arguments) in OPERATORS.items():
        text = BY_HAND.format(dags=dags, operator=operator, arguments=arguments)
        _write(root / name / "dags.py", text)
    lines = []
    for dag_id, tasks in dags.items():
        lines += [f"{dag_id}:", "  schedule: '0 3 * * *'", "  start_date: 2026-01-01", "  tasks:"]
        for name, after, uri in tasks:
            lines += [
                f"    - task_id: {name}",
                "      operator: airflow.providers.standard.operators.python.PythonOperator",
                "      python_callable: os.getcwd",
                f"      dependencies: [{', '.join(after)}]",
                f"      outlets: [{{__type__: airflow.sdk.Asset, uri: '{uri}'}}]",
            ]
    _write(root / "factory/dags.yml", "\n".join(lines) + "\n")
    _write(root / "factory/dags.py", FACTORY)
    return [root / "by_hand", root / "factory", root / "floor"]


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
