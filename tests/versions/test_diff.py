from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpone.domain.quality import rules, verdicts
from dpone.domain.quality.contract import Bound, Check, Dataset, Thresholds
from dpone.domain.versions.diff import compare
from dpone.domain.versions.strictness import covers
from dpone_adapters.yaml.compiler import YamlCompiler
from tests.loads.warehouse import from_file, from_sql


def text(column="", *, table="", top="", version=1):
    return (
        f"apiVersion: v3.1.0\nkind: DataContract\nid: orders\nversion: {version}.0.0\nstatus: active\n{top}\n"
        f"schema:\n  - name: orders\n    {table or 'tags: []'}\n    properties:\n      - {{name: id}}\n      - {{name: x, {column}}}\n"
    )


def changes(old, new):
    return compare(
        *(YamlCompiler({}).contract(each.encode(), "orders.yaml") for each in (old, new))
    )


def rule(name, params="", more=""):
    return f"quality: [{{rule: {name}, params: {{{params}}}, {more}}}]"


def options(written):
    return f"logicalTypeOptions: {{{written}}}"


NULLS = "quality: [{{metric: nullValues, {}}}]".format
WARNS = "severity: warning"

# From the first to the second is breaking, and the way back is relaxed.
TIGHTER = [
    ("", "required: true", "now required"),
    ("", "unique: true", "a blocking rule is added"),
    (rule("notNull", more=WARNS), rule("notNull"), "severity warning -> error"),
    (NULLS("mustBeLessThan: 10"), NULLS("mustBeLessThan: 5"), "limit < 10 -> < 5"),
    (NULLS("mustBeLessThan: 2, unit: percent"), NULLS("mustBe: 0"), "limit < 2% -> = 0"),
    (
        rule("notNull", "failIfPercentGreaterThan: 5"),
        rule("notNull", "failIfPercentGreaterThan: 1"),
        "fail above 5% -> fail above 1%",
    ),
    (
        rule("notNull", "warnIfGreaterThan: 1", WARNS),
        rule("notNull", "warnIfGreaterThan: 1, failIfGreaterThan: 9", WARNS),
        "fail above 9",
    ),
    (rule("notNull", "where: id > 0"), rule("notNull"), "where id > 0 -> none"),
    (
        rule("acceptedValues", "allowedValues: [a, b]"),
        rule("acceptedValues", "allowedValues: [a]"),
        "values removed: `b`",
    ),
    (options("minimum: 9"), options("minimum: 10"), "minimum 9 -> 10"),
    (options("maximum: 5"), options("exclusiveMaximum: 5"), "maximum 5 -> 5 (exclusive)"),
    (options("maximum: 2026-02-01"), options("maximum: 2026-01-31T12:00"), "maximum"),
    (options("minLength: 1"), options("minLength: 1, maxLength: 8"), "maximum none -> 8"),
    (options("multipleOf: 0.05"), options("multipleOf: 0.1"), "multipleOf 0.05 -> 0.1"),
    (rule("anomaly", "sigma: 4"), rule("anomaly", "sigma: 3"), "sigma 4 -> 3"),
    (
        rule("freshness", "mustBeLessThan: 2"),
        rule("freshness", "mustBeLessThan: 30, unit: hour"),
        "< 2 days -> < 30 hours",
    ),
    (
        rule("rowCount", "mustBeGreaterThan: 1"),
        rule("rowCount", "mustBeGreaterThan: 99"),
        "> 1 -> > 99",
    ),
    (rule("unique", "columns: [id, x]"), rule("unique"), "rule is added"),
    ("", "logicalType: integer", "type none -> integer"),
]


@pytest.mark.parametrize(("loose", "tight", "said"), TIGHTER)
def test_tighter_is_breaking_and_looser_is_not(loose, tight, said):
    first, *_ = changes(text(loose), text(tight))
    assert first.effect == "breaking"
    assert said in first.message
    assert changes(text(tight), text(loose))[0].effect == "relaxed"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("logicalType: integer", "logicalType: string"),
        ("physicalName: a", "physicalName: b"),
        (options("pattern: ^a"), options("pattern: ^b")),
        (rule("expression", "expression: x < 0"), rule("expression", "expression: x < 1")),
        (NULLS("mustBeLessThan: 5"), NULLS("mustBeLessThan: 5, unit: percent")),
        (rule("notNull", "where: id > 0"), rule("notNull", "where: id < 0")),
        (
            rule("referentialIntegrity", "refDataset: a"),
            rule("referentialIntegrity", "refDataset: b"),
        ),
    ],
)
def test_what_cannot_be_shown_safe_is_breaking_both_ways(one, other):
    for pair in ((one, other), (other, one)):
        assert changes(*map(text, pair))[0].effect == "breaking"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (text(), text(rule("notNull", more=WARNS))),
        (text(NULLS("mustBeLessThan: 1")), text(NULLS("mustBe: 0"))),
        (text(NULLS("mustBe: 0")), text(NULLS("mustBe: 0, id: renamed"))),
        (
            text(rule("notNull", "warnIfGreaterThan: 5, failIfGreaterThan: 9")),
            text(rule("notNull", "warnIfGreaterThan: 1, failIfGreaterThan: 9")),
        ),
        (text(), text() + "      - {name: optional}\n"),
        (text(top="owner: a"), text(top="owner: b")),
    ],
)
def test_a_neutral_change_is_still_told(old, new):
    assert [change.effect for change in changes(old, new)] == ["neutral"]


def test_wording_spelling_and_order_are_no_change():
    first, second = (f"{{rule: expression, params: {{expression: x < {n}}}}}" for n in (0, 1))
    old = text(f"unique: true, quality: [{first}, {second}]")
    new = text(
        f"description: d, quality: [{second}, {first}, {{metric: duplicateValues, mustBe: 0}}]",
        version=2,
    )
    assert changes(old, "# a comment\n" + new) == []


def test_what_readers_lose_is_breaking():
    gone = changes(
        text() + "  - {name: items}\n",
        text(table="physicalName: o").replace("      - {name: id}\n", ""),
    )
    assert [(change.effect, change.subject, change.message) for change in gone] == [
        ("breaking", "items", "the object is removed"),
        ("breaking", "orders", "table orders -> o"),
        ("breaking", "orders.id", "the column is removed"),
    ]


NUMBERS = st.sampled_from(["0", "0.5", "1", "2", "10", "50"]).map(Decimal)
CHECKS = st.builds(
    Check,
    *map(st.just, ("c", "notNull", "t", rules.Missing())),
    blocking=st.booleans(),
    bounds=st.tuples(
        st.builds(Bound, st.sampled_from(["=", "!=", "<", "<=", ">"]), st.tuples(NUMBERS))
    ),
    percent=st.booleans(),
    thresholds=st.none()
    | st.builds(Thresholds, *[st.none() | NUMBERS] * 4).filter(lambda t: t != Thresholds()),
)


@given(CHECKS, CHECKS)
def test_a_change_that_is_called_safe_never_stops_a_table_that_passed(old, new):
    def stops(check, rows, failed):
        return verdicts.judge(
            check, verdicts.Measurement(rows, failed), Dataset("t", "t"), None
        ).blocks

    assert covers(old, old)
    if covers(old, new):
        tables = [(rows, failed) for rows in (1, 2, 20, 200) for failed in range(min(rows, 60) + 1)]
        assert [table for table in tables if stops(new, *table) and not stops(old, *table)] == []


@pytest.fixture
def shop(house):
    house.append("dpone.yaml", "graph: {infer_edges: true}\n")
    house.write("contracts/orders/orders.v2.yaml", text())
    house.write("contracts/orders/orders.v10.yaml", text("required: true"))
    house.define("orders", from_file("orders.csv"), extra="quality: {contract: orders@v2}")
    house.define("totals", from_sql("SELECT * FROM raw.orders"))
    house.define("report", from_sql("SELECT * FROM raw.totals"))
    house.define("other", from_file("other.csv"))
    return house


def test_the_command_names_the_workloads_downstream_and_exits_1(shop):
    result = shop.json("contract", "diff", "orders@v2", "orders@v10")
    assert (result.exit, result.codes) == (1, ["DPONE_CONTRACT_BREAKING"])
    reasons = {each["id"]: each["reason"] for each in result.json["affected"]}
    assert list(reasons) == ["orders", "report", "totals"]
    assert reasons["orders"] == "held to orders@v2"
    assert reasons["report"].startswith("downstream of orders via totals")
    assert shop.json("contract", "diff", "orders@v10").json == result.json
    assert shop.json("contract", "diff", "orders@v10", "orders@v2").exit == 0


def test_a_draft_is_compared_with_the_latest_version(shop):
    shop.write("draft.yaml", text("required: true"))
    assert (
        "orders@v10 -> draft.yaml: the same is enforced"
        in shop.run("contract", "diff", "draft.yaml").stdout
    )
    assert shop.json("contract", "diff", "orders@v2").codes == ["DPONE_CONTRACT_NOT_FOUND"]


def test_a_broken_project_makes_the_list_doubtful(shop):
    shop.write(shop.path("totals"), "kind: [")
    (warning,) = shop.json("contract", "diff", "orders@v10").json["warnings"]
    assert "more workloads may be affected" in warning["message"]


def test_two_files_need_no_project(folder):
    folder.write("a.yaml", text())
    folder.write("b.yaml", text("unique: true"))
    assert folder.json("contract", "diff", "a.yaml", "b.yaml").json["breaking"]
