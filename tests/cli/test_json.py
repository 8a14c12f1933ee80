"""Every command's JSON on the demo, as it succeeds and as it fails, against the schema it names."""

import json
import re
import shlex

from jsonschema import Draft202012Validator

from tests.authoring.platform import HOME, Platform
from tests.governance.test_bundles import sign
from tests.support import REPOSITORY, Folder

COMMANDS = re.findall(
    r"^## dpone (.+)", (REPOSITORY / "docs/commands.md").read_text(), re.MULTILINE
)
CONTRACT = "contracts/orders/orders.v1.yaml"
REGISTRY = "platform/connection-registries/dev.yaml"


def closed(schema):
    """Published schemas let output gain keys. Here, at any depth, it has only those described."""
    if isinstance(schema, dict):
        for part in schema.values():
            closed(part)
        if "required" in schema and "fix" not in schema["required"]:  # An error gains keys.
            schema["additionalProperties"] = False
    return schema


class Walk:
    def __init__(self, project):
        self.project, self.seen = project, set()

    def __call__(self, line, *, passes=True):
        result = self.project.json(*shlex.split(line))
        assert (result.exit == 0, result.json.get("passed", True)) == (passes, passes), result
        schema = (REPOSITORY / "contracts" / f"{result.json['schema']}.schema.json").read_text()
        Draft202012Validator(closed(json.loads(schema))).validate(result.json)
        self.seen |= {(name, passes) for name in COMMANDS if f"{line} ".startswith(f"{name} ")}
        return result.json


def test_every_command_prints_what_its_schema_says(folder, flat):
    run = Walk(folder)
    Platform(flat)
    run(f"recipe pin {HOME}/component.yaml")
    run("recipe validate")
    run("init project teams --layout domain-first")
    run("demo")
    run.project = demo = Folder(folder.root / "dpone-demo")
    demo.write("looser.yaml", demo.read(CONTRACT).replace("refunded,", "refunded, lost,"))
    demo.write("stricter.yaml", demo.read(CONTRACT).replace("refunded, ", ""))
    audit = "--connection warehouse --schema raw"
    for line in (
        "contract diff orders@v1 stricter.yaml",
        "contract publish stricter.yaml",
        f"contract test stricter.yaml {audit}",
        "quarantine replay orders",
    ):
        assert run(line, passes=False)["schema"] != "dpone.failure.v1"
    for line in (
        "ls --select state:modified+ --select tag:none --state baseline.json",
        "ls --dimensions",
        "why revenue_daily --select id:orders+",
        "graph --select id:orders+",
        "check . --live",
        "check orders",
        "run orders",
        "run orders --sample 5 --target temporary",
        "run . --select id:orders --sample 5 --target temporary",
        "contract lint",
        f"contract test orders@v1 {audit}",
        "contract diff orders@v1 looser.yaml",
        "contract publish looser.yaml",
        "contract profile raw.customers --connection warehouse",
        f"contract import-dbt {shlex.quote(str(REPOSITORY))}/tests/versions/dbt/schema.yml",
        "quarantine list",
        "quarantine show orders",
        "quarantine purge orders --all",
        "quarantine replay orders",
        "airflow preview .",
        "airflow explain revenue_daily",
        "init domain hr --owner-team hr --owner-contact hr@example.com --approver-team hr",
        "init pipeline people --domain hr",
        "init dag hr_nightly --domain hr --schedule @daily",
        "test people",
        "state export",
        "recipe list",
        "recipe show postgres-to-clickhouse-incremental",
        "results list",
        "results list --status fail",
        "results prune --older-than 365",
        "results drain",
        "plugins",
    ):
        run(line)
    built = run("airflow build --environment dev")
    run(f"airflow promote {built['deployment']['deployment_id']}")
    demo.write("index.json", json.dumps(run("workload index")))
    impact = run("workload impact --baseline index.json --current index.json")
    run(
        "workload promote --candidate index.json --baseline kept.json --expect-baseline-absent "
        f"--approved-candidate-sha256 {impact['current_content_sha256']} "
        f"--approved-current-fingerprint {impact['current_fingerprint']}"
    )
    bundle = run(
        "supply-chain catalog-bundle-build --kind connection_registry --publisher-id platform "
        f"--source {REGISTRY} --bundle-root bundles"
    )["bundle_dir"]
    sign(demo, bundle)
    signed = "--signature bundle.sig --public-key key.pub"
    run(f"supply-chain catalog-bundle-verify --bundle-dir {bundle} {signed}")

    (demo.root / "data/customers.csv").unlink()
    run("run customers", passes=False)
    run("run customers --sample 5 --target temporary", passes=False)
    run("init pipeline people --domain hr --route file:duckdb:incremental_merge", passes=False)
    demo.edit(CONTRACT, "rowCount", "rowCont")
    for line in ("check .", "contract lint", "ls", "airflow build --environment dev"):
        run(line, passes=False)
    for name in COMMANDS:
        assert run(f"{name} --no-such-option", passes=False)["schema"] == "dpone.failure.v1"
    # `ui` does not end. tests/web checks what it prints whenever it starts one.
    assert {name for name in COMMANDS if (name, True) not in run.seen} == {"ui"}
