"""manifest.json is what dbt 1.12 wrote for schema.yml and one singular test, less unread keys."""

import textwrap
from pathlib import Path

import pytest

FILES = Path(__file__).with_name("dbt")


def statuses(house, draft, *flags):
    report = house.json(
        "contract", "test", f"contracts/drafts/{draft}.yaml", "--connection", "warehouse", *flags
    )
    return {check["id"]: (check["status"], check["rows_failed"]) for check in report.json["checks"]}


@pytest.mark.parametrize(
    ("file", "count", "left"),
    [
        (
            "schema.yml",
            15,
            {"customers.email: looks_right", "orders.status: unique", "recent_status"},
        ),
        (
            "manifest.json",
            16,
            {"looks_right_customers_email", "unique_orders_status", "no_negative_order"},
        ),
    ],
)
def test_every_test_is_converted_or_named_and_the_drafts_run(house, file, count, left):
    result = house.json("contract", "import-dbt", FILES / file).json
    assert len(result["tests"]) == count
    assert {test["test"] for test in result["tests"] if not test["converted"]} == left
    assert len(result["warnings"]) == len(left)
    assert house.json("contract", "lint").json["warnings"] == []
    house.sql(
        "CREATE SCHEMA mart; CREATE SCHEMA raw; "
        "CREATE TABLE mart.dim_customers AS FROM (VALUES (1, 'a'), (1, NULL)) t(id, email); "
        "CREATE TABLE mart.orders AS SELECT *, DATE '2026-02-01' AS placed FROM (VALUES "
        "(1, 1, '007'), (2, 9, 'lost'), (3, NULL, 'new'), (4, NULL, 'paid')) t(id, customer_id, status); "
        "CREATE TABLE raw.shop_events AS SELECT 1 AS id, 7 AS order_id, TIMESTAMP '2020-01-01' AS loaded_at"
    )
    found = {
        k: v
        for d in ("customers", "orders", "shop_events")
        for k, v in statuses(house, d, "--schema", "mart").items()
    }
    assert {check: outcome for check, outcome in found.items() if outcome[0] != "pass"} == {
        "customers.id.unique": ("fail", 1),
        "customers.email.notNull": ("warn", 1),
        "orders.customer_id.referentialIntegrity": ("fail", 1),
        "orders.customer_id.notNull": ("warn", 1),
        "orders.status.acceptedValues": ("fail", 1),
        "events.order_id.referentialIntegrity": ("fail", 1),
        "events.loaded_at.freshness": ("warn", None),
    }
    assert "value: crm" in house.read("contracts/drafts/customers.yaml")


def imported(house, *, column="", model=""):
    body = f"columns:\n  - name: n\n    {column}\n{model}"
    house.write("schema.yml", f"models:\n  - name: t\n{textwrap.indent(body, '    ')}\n")
    result = house.json("contract", "import-dbt", "schema.yml")
    assert result.exit == 0, result.json["errors"]
    return result.json


EXPECT = "dbt_expectations.expect_"


@pytest.mark.parametrize(
    ("place", "written", "outcome"),
    [
        ("column", "tests: [{accepted_values: {values: [1, 2], quote: false}}]", ("fail", 1)),
        ("column", "tests: [{not_null: {severity: WARN, warn_if: '>= 2'}}]", ("pass", 1)),
        (
            "column",
            "tests: [{dbt_utils.accepted_range: {min_value: 1, max_value: 9}}]",
            ("pass", 0),
        ),
        (
            "column",
            "tests: [{dbt_utils.accepted_range: {min_value: 1, inclusive: false}}]",
            ("fail", 2),
        ),
        ("column", "tests: [{dbt_utils.expression_is_true: {expression: '< 9'}}]", ("fail", 1)),
        ("column", "tests: [{dbt_utils.not_null_proportion: {at_least: 0.8}}]", ("pass", 1)),
        (
            "column",
            "tests: [{dbt_utils.not_null_proportion: {at_least: 0.9, severity: warn}}]",
            ("warn", 1),
        ),
        (
            "column",
            f"tests: [{{{EXPECT}column_values_to_be_between: {{max_value: 0, row_condition: n > 1}}}}]",
            ("fail", 2),
        ),
        ("column", "constraints: [{type: check, expression: n < 2}]", ("fail", 2)),
        ("model", "tests: [{unique: {column_name: n}}]", ("fail", 1)),
        ("model", "tests: [{dbt_utils.not_empty_string: {column_name: s}}]", ("fail", 1)),
        (
            "model",
            f"tests: [{{{EXPECT}column_values_to_match_regex: {{column_name: s, regex: '^a'}}}}]",
            ("fail", 2),
        ),
        (
            "model",
            "tests: [{dbt_utils.unique_combination_of_columns: {combination_of_columns: [n, s]}}]",
            ("pass", 0),
        ),
        (
            "model",
            "tests: [{dbt_utils.equal_rowcount: {compare_model: \"ref('u')\"}}]",
            ("fail", None),
        ),
        (
            "model",
            f"tests: [{{{EXPECT}table_row_count_to_be_between: {{min_value: 5, max_value: 5}}}}]",
            ("pass", None),
        ),
        ("model", "constraints: [{type: unique, columns: [n, s]}]", ("pass", 0)),
    ],
)
def test_a_converted_test_means_what_it_did(house, place, written, outcome):
    assert imported(house, **{place: written})["warnings"] == []
    house.sql(
        "CREATE TABLE t AS FROM (VALUES (1, 'a'), (1, 'b'), (2, ' '), (9, 'a'), (NULL, 'a')) t(n, s); CREATE TABLE u AS SELECT 1"
    )
    assert [found for check, found in statuses(house, "t").items() if check != "t.schema"] == [
        outcome
    ]


@pytest.mark.parametrize(
    ("written", "why"),
    [
        ("{unique: {config: {error_if: '>5'}}}", "does not count rows"),
        ("{not_null: {config: {error_if: 'between 1 and 3'}}}", "`> N`"),
        ("{not_null: {config: {fail_calc: sum(n)}}}", "fail_calc"),
        ("{not_null: {config: {severity: \"{{ var('s') }}\"}}}", "severity"),
        ("{dbt_utils.accepted_range: {max_value: current_date}}", "not a constant"),
        (
            "{dbt_utils.not_null_proportion: {at_least: 0.5, group_by_columns: [s]}}",
            "`group_by_columns`",
        ),
        (
            "{dbt_utils.expression_is_true: {expression: 'IN (SELECT n FROM other)'}}",
            "not one of the contract's tables",
        ),
        (f"{{{EXPECT}column_values_to_match_regex: {{regex: 'a(?=b)'}}}}", "every engine"),
        ("{relationships: {to: raw.parents, field: id}}", "plain `ref()`"),
        ("accepted_values", "lacks `values`"),
    ],
)
def test_what_would_mean_something_else_is_named_with_its_line(house, written, why):
    result = imported(house, column=f"tests: [not_null, {written}]")
    (warning,) = result["warnings"]
    assert (why in warning["message"], warning["line"]) == (True, 5), warning
    assert [test["converted"] for test in result["tests"]] == [True, False]
    assert house.json("contract", "lint").exit == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.yml", "models: ["),
        ("s.yml", "models: {a: 1}"),
        ("s.yml", "version: 2"),
        ("s.yml", ""),
        ("m.json", "{"),
        ("m.json", "[]"),
    ],
)
def test_another_kind_of_file_is_refused(house, name, content):
    house.write(name, content)
    assert house.json("contract", "import-dbt", name).codes == ["DPONE_DBT_FILE_INVALID"]


def test_a_draft_that_was_edited_is_not_replaced(house):
    for _ in range(2):
        imported(house, column="tests: [unique]")
    house.append("contracts/drafts/t.yaml", "# mine\n")
    assert house.json("contract", "import-dbt", "schema.yml").codes == ["DPONE_FILE_EXISTS"]


def test_an_ephemeral_model_has_no_table_and_gets_no_draft(house):
    model = "{name: e, config: {materialized: ephemeral}, columns: [{name: n, tests: [not_null]}]}"
    house.write("schema.yml", f"models: [{model}]")
    found = house.json("contract", "import-dbt", "schema.yml").json
    assert (found["files"], "ephemeral" in found["tests"][0]["why"]) == ([], True)
