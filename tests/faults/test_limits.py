"""Input far past each limit that the docs state is refused, within a cap on memory and time.

That the last value within a limit is accepted is tested beside each feature.
"""

import os

import pytest

from tests.authoring.platform import COMPONENT, Platform
from tests.faults.capped import capped
from tests.faults.corpus import CONTRACT, planted
from tests.support import pipeline

ORDERS, CATALOG = "pipelines/orders/pipeline.yaml", "domains/sales.yaml"
REGISTRY = "platform/connection-registries/dev.yaml"
VERIFY = "supply-chain catalog-bundle-verify --bundle-dir tests --signature sig --public-key key"


@pytest.fixture
def shop(folder):
    project = planted(folder.root)
    project.edit("dpone.yaml", "limits: {workloads: 100, edges: 100, input_bytes: 1000000}\n", "")
    return project


def refused(project, command, words):
    result = capped(project, *command.split())
    assert result.exit in (1, 2, 4), result.stdout[:500]
    assert words in result.stdout, result.stdout[:500]
    assert len(result.stdout) < 100_000


def huge(project, path):
    """8 GiB that take no room on disk."""
    os.truncate(project.write(path, b""), 8 * 2**30)


def many(count, form):
    return ", ".join(form.replace("N", str(n)) for n in range(count))


@pytest.mark.parametrize(
    ("path", "command", "words"),
    [
        ("dpone.yaml", "ls", "1,048,576"),
        (ORDERS, "check .", "1,048,576"),
        ("pipelines/totals/my steps/by day.sql", "check .", "1,048,576"),
        ("selectors.yaml", "check .", "1,048,576"),
        (REGISTRY, "check . --connections", "1,048,576"),
        (CONTRACT, "check .", "1,048,576"),
        ("draft.yaml", "contract lint draft.yaml", "1 MiB"),
        ("draft.yaml", "contract diff orders@v1 draft.yaml", "1 MiB"),
        ("draft.yaml", "contract publish draft.yaml", "1 MiB"),
        ("contracts/orders/versions.json", "check .", "1,048,576"),
        ("answers.yaml", "init pipeline b --answers answers.yaml", "LIMIT_EXCEEDED"),
        ("state.json", "ls -s state:new --state state.json", "64 MiB"),
        ("index.json", "workload impact --baseline index.json", "64 MiB"),
        ("manifest.json", "contract import-dbt manifest.json", "512 MiB"),
        ("schema.yml", "contract import-dbt schema.yml", "4 MiB"),
        ("key", VERIFY, "LIMIT_EXCEEDED"),
        ("sig", VERIFY, "LIMIT_EXCEEDED"),
        ("policy", f"{VERIFY} --policy policy", "LIMIT_EXCEEDED"),
        ("tests/orders.test.yaml", "test .", "1,048,576"),
        ("tests/my rows.csv", "test .", "max_bytes"),
    ],
)
def test_a_huge_file(shop, path, command, words):
    shop.write("key", b"key")
    shop.write("sig", b"sig")
    huge(shop, path)
    refused(shop, command, words)


def test_a_line_that_never_ends(shop):
    huge(shop, "mes données/orders.csv")
    refused(shop, "run orders", "16 MiB")


@pytest.mark.parametrize("innermost", ["x", "*a0"])
def test_aliases_in_a_file_of_dbt(flat, innermost):
    lines = [f"a{n + 1}: &a{n + 1} [{many(99, f'*a{n}')}]\n" for n in range(9)]
    model = "models: [{name: m, description: *a9}]"
    flat.write("schema.yml", f"a0: &a0 [{innermost}]\n{''.join(lines)}{model}")
    refused(flat, "contract import-dbt schema.yml", "16 MiB")


SELECTORS = "selectors:\n"
CHAIN = "".join(f"  s{n}: {{select: ['selector:s{n + 1}']}}\n" for n in range(90))


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        (ORDERS, "[daily]", "[" * 900_000, "32 deep"),
        (ORDERS, "[daily]", "[a:b, " + "{a: " * 200_000, "32 deep"),
        (ORDERS, "[daily]", "x" * 900_000, "262,144"),
        (ORDERS, "[daily]", "&a [*a, *a]", "anchors"),
        (ORDERS, "[daily]", f"[{many(50_000, 'a')}", "not closed"),
        (ORDERS, "{name: orders.csv}", f"{{{many(20_000, 'kN: 1')}}}", "not a known key"),
        (CATALOG, "pipelines/stock/", "a/" * 100_000, "1024"),
        (CATALOG, "workloads:\n", "workloads:\n" + many(9_000, "  wN: {authoring_source: pN}\n").replace(", ", ""), "limits.workloads"),
        ("selectors.yaml", "id:stock", "id:" + "a" * 200_000, "256"),
        ("selectors.yaml", "id:stock", "id:" + "a" * 129, "128"),
        ("selectors.yaml", "'id:stock'", many(10_000, "'id:wN'"), "100 expressions"),
        ("selectors.yaml", SELECTORS, SELECTORS + many(5_000, "  sN: {select: ['id:a']}\n").replace(", ", ""), "100 named"),
        ("selectors.yaml", SELECTORS, f"{SELECTORS}{CHAIN}  s90: {{select: ['id:a']}}\n", "8 deep"),
        (CONTRACT, "^[A-Z].{1,9}$", "(" * 200_000, "2,000"),
        (CONTRACT, "^[A-Z].{1,9}$", "((a{255}){255}){255}", "nested repeats"),
        (CONTRACT, "price > 9000", "1+" * 100_000 + "1", "20,000"),
        (CONTRACT, "price > 9000", "(" * 9_000 + "1" + ")" * 9_000, "CONTRACT"),
    ],
    ids=lambda value: value[:16],
)  # fmt: skip
def test_too_much_in_a_file(shop, path, old, new, words):
    shop.edit(path, old, new)
    refused(shop, "check .", words)


def test_all_files_together(flat):
    entries = many(900, "wN: {authoring_source: pN.yaml}")
    flat.write(CATALOG, f"schema: dpone.domain-catalog.v1\ndomain: sales\nworkloads: {{{entries}}}")
    for n in range(900):
        os.truncate(flat.write(f"p{n}.yaml", b""), 2**20)
    refused(flat, "ls", "16,777,216")


def test_edges(flat):
    for n in range(120):
        flat.add(f"w{n}", pipeline(f"w{n}", metadata=f"depends_on: [{many(n, 'wN')}]"))
    refused(flat, "ls", "limits.edges")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("ls -s id:" + "a" * 1_000_000, "256"),
        ("ls --max-selected 1", "LIMIT_EXCEEDED"),
        ("contract profile t --connection warehouse --rows 1000000000", "1000000"),
        ("results list --limit 1000000000", "1,000"),
    ],
    ids=lambda value: value[:16],
)
def test_too_much_on_the_command_line(shop, command, words):
    refused(shop, command, words)


@pytest.mark.parametrize(
    ("content", "words"), [("a\n" * 2_000_000, "max_rows"), ("a" * 9_000_000, "max_line_bytes")],
    ids=["rows", "line"],
)  # fmt: skip
def test_too_much_in_a_fixture(shop, content, words):
    shop.write("tests/my rows.csv", content.encode())
    refused(shop, "test .", words)


@pytest.mark.parametrize(
    ("kind", "old", "new", "words"),
    [
        ("component", "processes:\n", "processes:\n" + "  - {}\n" * 50_000, "LIMIT_EXCEEDED"),
        ("component", "    sink:", f"    depends_on: [{'a,' * 100_000}]\n    sink:", "10,000"),
        ("recipe", "    tier:", many(5_000, "    pN: {type: string}\n").replace(", ", "") + "    tier:", "64"),
        ("profile", "governed", "a" * 200_000, "4096"),
    ],
    ids=["processes", "values", "parameters", "a value"],
)  # fmt: skip
def test_too_much_in_a_recipe(flat, kind, old, new, words):
    Platform(flat).publish(kind, old, new)
    refused(flat, "recipe validate", words)


@pytest.mark.parametrize("kind", ["catalog", "component"])
def test_a_huge_artifact(flat, kind):
    huge(flat, Platform(flat).path(kind))
    refused(flat, "recipe validate", "LIMIT_EXCEEDED")


@pytest.mark.parametrize(
    ("kind", "words"), [("catalog", "more than 1,000"), ("recipe", "more than 32")]
)
def test_too_many_pins(flat, kind, words):
    platform = Platform(flat)
    pin = platform.pin("component", "cN@1.0.0").replace("component.yaml", "cN.yaml")
    pins = many(5_000, f"{{kind: component, {pin}}}" if kind == "catalog" else f"{{{pin}}}")
    key = "artifacts: [" if kind == "catalog" else "components: ["
    flat.edit(platform.path(kind), key, f"{key}{pins}, ")
    platform.use("a")
    refused(flat, "recipe validate" if kind == "catalog" else "check .", words)


def test_a_closure_of_large_components(flat):
    platform, pins = Platform(flat), []
    for n in range(31):
        text = COMPONENT.replace("id: copy", f"id: c{n}")
        flat.write(platform.path(f"c{n}"), text + "#" * 1_000_000)
        pins.append(f"{{{platform.pin(f'c{n}', f'c{n}@1.0.0')}}}, ")
    flat.edit(platform.path("recipe"), "components: [", f"components: [{''.join(pins)}")
    flat.append("dpone.yaml", "limits: {input_bytes: 100000000}\n")
    platform.use("a")
    refused(flat, "check .", "closure")


@pytest.mark.parametrize(
    ("command", "words"),
    [("airflow preview .", "takes 500"), ("run . --sample 1 --target temporary", "at most 10 ")],
)
def test_too_many_selected(flat, command, words):
    for n in range(600):
        flat.add(f"w{n}")
    refused(flat, command, words)
