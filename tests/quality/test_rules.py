"""One table of rule cases, with the same verdicts on every engine."""

import json
import re

import pytest

from dpone_adapters.duckdb.auditing import DuckDbFlavour
from tests.quality.bench import HEAD, Bench, odcs, values

NOON = ("--execution-date", "2026-03-10T12:00:00")
ROWS = (
    "SELECT id, code, colour, note, a, b, parent, amount::DECIMAL(10, 2) AS amount, ratio::DOUBLE AS ratio, "
    "narrow::FLOAT AS narrow, day::DATE AS day, seoul::TIMESTAMP AS seoul, (seoul || '+09')::TIMESTAMPTZ AS moment, "
    "flag, ['x', 'y'][:a] AS tags, '00112233-4455-6677-8899-aabbccddeeff'::UUID AS guid, "
    """code AS "Odd ""Name""%" """
) + values(
    "id, code, colour, note, a, b, parent, amount, ratio, narrow, day, seoul, flag",
    "1, 7, 'red', 'K42', 1, 1, 1, '0.10', '0.3', '0.1', '2026-03-09', '2026-03-10 18:00:00', true",
    "2, 7, NULL, '1234', 1, 2, 2, '10.00', '0.6', '0.1', '2026-03-01', '2026-03-10 09:00:00', false",
    "3, 7, 'blue', '12345', 1, 2, 9, '20.50', 'NaN', '0.1', '2026-02-01', '2026-03-09 09:00:00', true",
    "4, 7, 'Red', e'1234\\n', 2, NULL, NULL, '-1.00', '1.0', '0.2', NULL, NULL, NULL",
    "5, 8, '', '١٢٣٤', 2, NULL, 1, NULL, NULL, NULL, '2026-03-09', '9999-01-01 00:00:00', true",
    "6, NULL, 'n/a', 'é''\\%', 2, 3, 9, '30.00', '0.9', '0.1', '2026-03-08', NULL, true",
    "7, NULL, 'red', NULL, 2, 4, 2, '1000.00', '0.35', '0.1', '2026-03-08', NULL, true",
)


def ours(rule, params="", more=""):
    return (
        f"type: custom, engine: dpone, implementation: {{rule: {rule}, params: {{{params}}}}}"
        + (f", {more}" if more else "")
    )


def regex(pattern):
    return f"metric: invalidValues, arguments: {{pattern: {json.dumps(pattern)}}}, mustBe: 0"


# The column, the rule, its status, and its failing rows or else what it observes.
CASES = [
    ("code", "metric: nullValues, mustBe: 0", "fail", 2),
    ("code", "metric: nullValues, mustBe: 0, severity: warning", "warn", 2),
    ("code", "metric: nullValues, mustBeLessOrEqualTo: 2", "pass", 2),
    ("code", "metric: nullValues, mustBeBetween: [0, 2]", "fail", 2),
    ("code", "metric: nullValues, mustNotBeBetween: [2, 5]", "pass", 2),
    (
        "code",
        "metric: nullValues, unit: percent, mustBeLessThan: 28.571428571428571428571",
        "fail",
        2,
    ),
    (
        "code",
        "metric: nullValues, unit: percent, mustBeLessThan: 28.571428571428571428572",
        "pass",
        2,
    ),
    (
        "colour",
        "metric: missingValues, arguments: {missingValues: [null, '', n/a]}, mustBe: 0",
        "fail",
        3,
    ),
    (
        "code",
        "metric: missingValues, arguments: {missingValues: ['', n/a, 8]}, mustBe: 0",
        "fail",
        3,
    ),
    ("code", "metric: duplicateValues, mustBe: 0", "fail", 3),
    ("id", "metric: duplicateValues, mustBe: 0", "pass", 0),
    ("colour", "metric: duplicateValues, mustBe: 0", "fail", 1),
    (None, "metric: duplicateValues, arguments: {properties: [a, b]}, mustBe: 0", "fail", 1),
    ("code", ours("unique", "where: id > 2"), "fail", 1),
    ('Odd "Name"%', "metric: duplicateValues, mustBe: 0", "fail", 3),
    ("CODE", "metric: nullValues, mustBe: 2", "pass", 2),
    (
        "colour",
        "metric: invalidValues, arguments: {validValues: [red, blue, Red, '', n/a]}, mustBe: 0",
        "pass",
        0,
    ),
    (
        "colour",
        "metric: invalidValues, arguments: {validValues: [red, blue, null]}, mustBe: 0",
        "fail",
        3,
    ),
    ("amount", ours("acceptedValues", "allowedValues: [0.1, 10, 20.5, -1, 30, 1e3]"), "pass", 0),
    ("narrow", ours("acceptedValues", "allowedValues: [0.1]"), "fail", 1),
    ("flag", ours("acceptedValues", "allowedValues: [true]"), "fail", 1),
    ("day", ours("acceptedValues", "allowedValues: [2026-03-09, 2026-03-08]"), "fail", 2),
    (
        "guid",
        ours("acceptedValues", "allowedValues: [00112233-4455-6677-8899-AABBCCDDEEFF]"),
        "pass",
        0,
    ),
    ("note", ours("acceptedValues", """allowedValues: ["é'\\\\%", "') OR 1=1 --"]"""), "fail", 5),
    ("note", regex("^K"), "fail", 5),
    ("note", regex(r"^\d{4}$"), "fail", 5),
    ("note", regex("234"), "fail", 3),
    ("note", regex(r"^.{4}$"), "fail", 3),
    ("note", regex(r"^\w+\s?$"), "fail", 2),
    ("note", regex(r"^(K|é)[^a-z]+?$"), "fail", 4),
    ("note", regex(r"'\\%"), "fail", 5),
    ("note", regex(r"^[\s\S]{5}$"), "fail", 4),
    ("code", regex("^7$"), "fail", 1),
    ("ratio", regex("^0"), "error", None),
    ("amount", ours("valueRange", "mustBeGreaterThan: 0.1, mustBeLessThan: 1000"), "fail", 3),
    (
        "amount",
        ours("valueRange", "mustBeGreaterOrEqualTo: 0.1, mustBeLessOrEqualTo: 1000"),
        "fail",
        1,
    ),
    ("id", ours("valueRange", "mustBeGreaterThan: 1.5"), "fail", 1),
    ("ratio", ours("valueRange", "mustBeGreaterOrEqualTo: 0.3"), "fail", 1),
    ("narrow", ours("valueRange", "mustBeLessOrEqualTo: 0.1"), "fail", 1),
    ("day", ours("valueRange", "mustBeGreaterOrEqualTo: 2026-03-01"), "fail", 1),
    (
        "moment",
        ours("valueRange", "mustBeGreaterOrEqualTo: '2026-03-10T09:00:00+09:00'"),
        "fail",
        1,
    ),
    ("seoul", ours("valueRange", "mustBeGreaterOrEqualTo: '2026-03-10T00:00:00Z'"), "fail", 1),
    ("amount", ours("valueRange", "mustBeLessThan: 2026-03-10"), "error", None),
    ("parent", ours("referentialIntegrity", "refDataset: parents, refColumn: id"), "fail", 2),
    (
        "parent",
        ours("referentialIntegrity", "refDataset: t, refColumn: id, where: id < 6"),
        "fail",
        1,
    ),
    (
        None,
        ours("referentialIntegrity", "columns: [a, b], refDataset: parents, refColumn: [id, sub]"),
        "fail",
        4,
    ),
    ("parent", ours("referentialIntegrity", "refDataset: nowhere, refColumn: id"), "error", None),
    ("seoul", ours("freshness", "unit: hour, mustBeLessThan: 2"), "fail", 3),
    ("moment", ours("freshness", "unit: hour, mustBeLessThan: 3"), "fail", 3),
    ("moment", ours("freshness", "unit: minute, mustBeLessThan: 181"), "pass", 180),
    ("day", ours("freshness", "mustBeLessThan: 2"), "pass", 1),
    ("day", ours("freshness", "asOfDate: 2026-03-20"), "fail", 11),
    ("day", ours("freshness", "aggregate: min, mustBeAtLeast: 30"), "pass", 37),
    ("day", ours("freshness", "mode: row_age, mustBeLessThan: 9"), "fail", 2),
    ("day", ours("freshness", "where: id > 99"), "fail", None),
    ("note", ours("freshness"), "error", None),
    (None, "metric: rowCount, mustBeGreaterThan: 100", "fail", 7),
    (None, "metric: rowCount, mustBeGreaterThan: 6, mustBeLessThan: 8", "pass", 7),
    (None, ours("rowCount", """where: "day = '{{ ds }}'" """), "fail", 0),
    (None, ours("rowCount", """where: "moment < {{ logical_date }}", mustBe: 3"""), "pass", 3),
    (None, ours("rowCount", """where: "moment >= '{{ data_interval_start }}'" """), "error", None),
    (None, ours("expression", "expression: amount < 0"), "fail", 1),
    (None, ours("expression", "expression: t.b > a OR colour = 'drop table'"), "fail", 4),
    (None, ours("expression", "expression: amount > (SELECT avg(amount) FROM t)"), "fail", 1),
    (None, "type: sql, query: 'a = b'", "fail", 1),
    (None, ours("expression", "expression: no_such_column > 0"), "error", None),
    (None, ours("expression", "expression: CAST(note AS INTEGER) + no_such > 0"), "error", None),
    (
        "amount",
        "type: sql, query: 'SELECT max({property}) FROM {object}', mustBeLessOrEqualTo: 1000",
        "pass",
        1000,
    ),
    (
        "code",
        "type: sql, query: 'SELECT count(*) FROM ${object} x JOIN parents p ON p.id = x.parent WHERE x.${property} = 7', mustBe: 0",
        "fail",
        3,
    ),
    (
        None,
        "type: sql, query: 'WITH big AS (SELECT * FROM t WHERE id > 5) SELECT count(*) = 2 FROM big', mustBe: true",
        "pass",
        1,
    ),
    (None, "type: sql, query: 'SELECT id FROM t', mustBe: 0", "error", None),
    (None, "type: sql, query: 'SELECT max(note) FROM t', mustBe: 0", "error", None),
    ("amount", ours("anomaly"), "fail", 1),
    ("amount", ours("anomaly", "where: id > 5, sigma: 2"), "fail", 2),
    ("amount", ours("anomaly", "baselineWhere: id = 1"), "error", None),
    ("narrow", ours("anomaly", "baselineWhere: id <= 3"), "fail", 1),
    (None, ours("reconciliation", "against: parents"), "fail", 400 / 7),
    (None, ours("reconciliation", "against: parents, tolerancePercent: 58"), "pass", 400 / 7),
    (
        None,
        ours("reconciliation", "against: parents, warnIfGreaterThan: 3, failIfGreaterThan: 4"),
        "warn",
        400 / 7,
    ),
    (
        "a",
        ours(
            "reconciliation",
            "against: parents, metric: sum, againstColumn: sub, where: id < 7, againstWhere: id > 0",
        ),
        "fail",
        100 / 3,
    ),
    ("amount", ours("reconciliation", "against: t, metric: avg"), "pass", 0),
    ("code", ours("notNull", "failIfGreaterThan: 2"), "pass", 2),
    ("code", ours("notNull", "warnIfGreaterThan: 1, failIfPercentGreaterThan: 30"), "warn", 2),
    ("code", ours("notNull", "failIfPercentGreaterThan: 28", "severity: warning"), "fail", 2),
    ("code", ours("notNull", "warnIfGreaterThan: 1"), "fail", 2),
    ("code", ours("notNull", "warnIfGreaterThan: 1", "severity: warning"), "warn", 2),
    ("code", ours("notNull", "where: id > 99, failIfPercentGreaterThan: 1"), "skipped", 0),
    ("ghost", "metric: nullValues, mustBe: 0", "error", None),
    (None, "type: text, description: Be good.", "skipped", None),
    (None, "type: custom, engine: soda, implementation: x", "unsupported", None),
]
OPTIONS = {
    "{name: note, logicalTypeOptions: {minLength: 4, maxLength: 4}}": ("t.note.length", 3),
    "{name: tags, logicalTypeOptions: {maxItems: 1}}": ("t.tags.length", 4),
    "{name: amount, logicalTypeOptions: {multipleOf: 0.5}}": ("t.amount.multipleOf", 1),
    "{name: narrow, logicalTypeOptions: {multipleOf: 0.1}}": ("t.narrow.multipleOf", 0),
    "{name: id, logicalTypeOptions: {minimum: 2, exclusiveMaximum: 7}}": ("t.id.valueRange", 2),
    "{name: code, logicalTypeOptions: {minimum: 7, exclusiveMinimum: true}}": (
        "t.code.valueRange",
        4,
    ),
    "{name: guid, logicalTypeOptions: {format: uuid}}": ("t.guid.format", 0),
    "{name: hue, physicalName: colour, required: true}": ("t.colour.notNull", 1),
    "{name: parent, relationships: [{to: parents.id}]}": ("t.parent.referentialIntegrity", 2),
    "{name: a, primaryKey: true}, {name: b, primaryKey: true}": ("t.primaryKey", 1),
    "{name: flag, enum: [{value: true}]}": ("t.flag.acceptedValues", 1),
}


@pytest.fixture
def filled(bench):
    bench.fill("t", ROWS)
    bench.fill("parents", values("id, sub", "1, 1", "1, 5", "2, NULL"))
    return bench


def test_every_case(filled):
    entries = (
        f"{{id: case{n}, {f'property: {json.dumps(column)}, ' if column else ''}{rule}}}"
        for n, (column, rule, _, _) in enumerate(CASES)
    )
    zone = "{name: seoul, logicalTypeOptions: {defaultTimezone: Asia/Seoul}}"
    found = filled.checks(odcs(zone, ",\n      ".join(entries), "  - name: parents\n"), *NOON)
    wrong = []
    for n, (column, rule, status, number) in enumerate(CASES):
        check = found[f"case{n}"]
        seen = check["observed"] if check["rows_failed"] is None else check["rows_failed"]
        if (check["status"], seen) != (status, pytest.approx(number)):
            wrong.append(f"{column}: {rule}: {check['status']} {seen}: {check['message']}")
    assert not wrong, "\n".join(wrong)


def test_what_properties_imply(filled):
    found = filled.checks(odcs(", ".join(OPTIONS), more="  - name: parents\n"))
    assert {id_: found[id_]["rows_failed"] for id_, _ in OPTIONS.values()} == dict(OPTIONS.values())
    assert all(found[id_]["rows_checked"] == 7 for id_, _ in OPTIONS.values())


def test_all_but_uniqueness_and_references_is_one_scan(duck, monkeypatch):
    duck.fill("t", ROWS)
    duck.fill("parents", values("id", "1"))
    queries, run = [], DuckDbFlavour.run

    def recorded(flavour, select, seconds):
        if select.args["from_"].this.alias != "seen":  # That one reads only the first rows.
            queries.append(select)
        return run(flavour, select, seconds)

    monkeypatch.setattr(DuckDbFlavour, "run", recorded)
    more = (
        "  - name: parents\nslaProperties: [{property: latency, value: 1, unit: d, element: t.day}]"
    )
    found = duck.checks(odcs(", ".join(OPTIONS), "{metric: rowCount, mustBe: 7}", more))
    assert len(found) > 12
    assert len(queries) == 2 + sum(check["rule"] == "unique" for check in found.values()) == 3


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [
        ("TINYINT", -128, 127),
        ("SMALLINT", -(2**15), 2**15 - 1),
        ("BIGINT", -(2**63), 5 - 2**63),
        ("BIGINT", -(2**63), 2**63 - 1),
        ("UBIGINT", 2**64 - 9, 2**64 - 1),
    ],
)
def test_duplicates_at_the_ends_of_an_integer_type(duck, kind, least, most):
    duck.fill("t", f"SELECT unnest(['{least}', '{most}', '{most}', NULL]::{kind}[]) AS id")
    assert duck.checks(odcs("{name: id, unique: true}"))["t.id.unique"]["rows_failed"] == 1


def test_an_empty_table(bench):
    bench.fill("t", "SELECT 1 AS id, now() AS moment WHERE false")
    percent = "{name: id, quality: [{metric: nullValues, unit: percent, mustBeLessThan: 1}]}"
    result = bench.test(
        odcs(
            percent,
            more="slaProperties: [{property: latency, value: 1, unit: d, element: t.moment}]",
        )
    )
    _, ratio, freshness = result.json["checks"]
    assert (result.exit, freshness["status"]) == (1, "fail")
    assert (ratio["observed"], ratio["message"]) == (
        None,
        "there were no rows, so there is no ratio.",
    )


@pytest.mark.parametrize(
    ("properties", "status", "words"),
    [
        (
            "{name: ID, logicalType: integer}, {name: name, logicalType: text}",
            "pass",
            "not declared: day",
        ),
        (
            "{name: id, logicalType: number}, {name: day, logicalType: date}",
            "pass",
            "not declared: name",
        ),
        ("{name: name, logicalType: integer}", "fail", "not integer"),
        ("{name: day, logicalType: timestamp}", "fail", "not timestamp"),
        ("{name: id}, {name: ghost}", "warn", "`ghost` is missing"),
        ("{name: ghost, required: true}", "fail", "`ghost` is missing"),
    ],
)
def test_schema(bench, properties, status, words):
    bench.fill("t", "SELECT 1 AS id, 'a' AS name, DATE '2026-01-01' AS day")
    check = bench.checks(odcs(properties))["t.schema"]
    assert check["status"] == status
    assert words in check["message"]


def test_a_missing_table_errs_for_its_own_rules_alone(bench):
    bench.fill("t", "SELECT 1 AS id")
    result = bench.test(
        odcs("{name: id}", more="  - {name: gone, properties: [{name: id, unique: true}]}\n")
    )
    assert (result.exit, [check["status"] for check in result.json["checks"]]) == (
        1,
        ["pass", "error", "error"],
    )


def test_a_rule_that_cannot_run_fails_the_report_only_if_it_blocks(duck):
    duck.fill("t", "SELECT 1 AS id")
    for rule in (
        "type: custom, engine: soda, implementation: x",
        ours("expression", "expression: ghost"),
    ):
        assert duck.test(odcs(quality=f"{{{rule}}}")).exit == 1
        assert duck.test(odcs(quality=f"{{{rule}, severity: warning}}")).exit == 0
    assert duck.test(HEAD).codes == ["DPONE_CONTRACT_INVALID"]


def test_a_bad_batch_cannot_mask_itself(bench):
    # Three rows in ten are wild: by the mean and deviation of all ten, none is.
    bench.fill(
        "t",
        "SELECT CASE WHEN range < 70 THEN 100 + range % 7 ELSE 9000 END AS amount FROM range(100)",
    )
    found = bench.checks(odcs(quality=f"{{id: wild, property: amount, {ours('anomaly')}}}"))
    assert found["wild"]["rows_failed"] == 30


def test_slas(duck):
    duck.fill("t", values("day", "DATE '2023-01-01'", "DATE '2026-03-08'"))
    slas = (
        "slaProperties:\n"
        "  - {property: latency, value: 2, unit: d, element: t.day}\n"
        "  - {property: frequency, value: 1, unit: d, element: t.day, severity: warning}\n"
        "  - {property: retention, value: 3, unit: y, element: t.day}\n"
        "  - {property: availability, value: 99.9}\n"
    )
    contract = odcs(more=slas)
    assert [c["status"] for c in duck.checks(contract, *NOON).values()] == [
        "pass",
        "warn",
        "pass",
        "skipped",
    ]
    week = ("--interval-start", "2026-03-03", "--interval-end", "2026-03-11")
    assert [c["status"] for c in duck.checks(contract, *week).values()] == [
        "fail",
        "pass",
        "pass",
        "skipped",
    ]


@pytest.mark.parametrize("kind", ["mysql", "mariadb"])
def test_reconciliation_across_connections(bench, system, kind):
    other = system(kind)
    other.sql(
        "CREATE TABLE origin (amount DECIMAL(10, 2))", "INSERT INTO origin VALUES (1.10), (2.20)"
    )
    bench.fill("t", values("amount", "3.3::DECIMAL(5, 1)"))
    across = f"against: origin, againstConnection: {other.ref}"
    rules = f"{{id: sum, property: amount, {ours('reconciliation', f'{across}, metric: sum')}}}, {{id: count, {ours('reconciliation', across)}}}"
    found = bench.checks(odcs(quality=rules))
    assert [(found[id_]["status"], found[id_]["observed"]) for id_ in ("sum", "count")] == [
        ("pass", 0),
        ("fail", 50),
    ]


def test_a_csv_file_is_audited_under_its_objects_name(house):
    house.write("data/t.csv", "id;code\n1;007\n1;12\n")
    house.write(
        "c.yaml",
        odcs("{name: id, unique: true}, {name: code, logicalTypeOptions: {pattern: '^0'}}"),
    )
    result = house.json("contract", "test", "c.yaml", "--connection", "landing")
    assert [check["rows_failed"] for check in result.json["checks"]] == [None, 1, 1]


def test_a_schema_is_chosen_by_the_flag_unless_the_contract_names_one(house):
    house.sql("CREATE SCHEMA a; CREATE TABLE a.t AS FROM range(2); CREATE VIEW t AS FROM range(1)")
    count = "{metric: rowCount, mustBe: 2}"
    house.write("c.yaml", odcs(quality=count))
    argv = ("contract", "test", "c.yaml", "--connection", "warehouse")
    assert [house.json(*argv, *flags).exit for flags in ((), ("--schema", "a"))] == [1, 0]
    house.write("c.yaml", odcs(quality=count, name="t\n    physicalName: a.t"))
    assert house.json(*argv, "--schema", "main").exit == 0


def test_patterns_of_fixed_width_mean_what_they_say(bench):
    """PostgreSQL tests most of these without its regex engine."""
    patterns = [
        r"^AB-\d{4}$",
        r"^\d{3}-\d\d\d$",
        r"^[A-Z\\%_']{7}$",
        r"^%_\\[0-9a-f]{4}$",
        r"^AB-1234$",
        r"^AB-\d{0}\d{4}$",
        r"^AB-\d{3,4}$",
        r"^AB-\d{4}$|^x",
        r"^A[A-Z]-[^a-z]{4}$",
        r"^é[A-Z]-\d{4}$",
    ]
    texts = ["AB-1234", "AB-123", "AB-12345", "AB-12x4", "AB-123é", "AB-é234", "éB-1234", "ab-1234"]
    texts += ["AB-1234\n", "123-456", "12é-456", "123_456", "A\\%_'BC", "%_\\00af", "xx\\00af", ""]
    quoted = (f"{n}, '{text.replace(chr(39), chr(39) * 2)}'" for n, text in enumerate(texts))
    bench.fill("t", values("id, code", *quoted, "99, NULL"))
    own = ", ".join(f"{{id: p{n}, property: code, {regex(p)}}}" for n, p in enumerate(patterns))
    found = bench.checks(odcs(quality=own))
    for n, pattern in enumerate(patterns):
        strict = pattern.replace("$", r"\Z")
        failing = sum(not re.search(strict, text, re.ASCII) for text in texts)
        assert found[f"p{n}"]["rows_failed"] == failing, pattern


def test_a_sum_in_duckdb_is_a_number(house):
    house.sql("CREATE TABLE t AS SELECT sum(range) AS n FROM range(4)")
    bounded = "{name: n, logicalType: integer, logicalTypeOptions: {maximum: 5, multipleOf: 2}}"
    house.write("c.yaml", odcs(bounded))
    checks = house.json("contract", "test", "c.yaml", "--connection", "warehouse").json["checks"]
    assert [check["status"] for check in checks] == ["pass", "fail", "pass"]


def test_a_postgres_domain_is_judged_as_its_base_type(house, system):
    bench = Bench(house, system("postgres"))
    bench.system.sql(
        "CREATE DOMAIN amount AS numeric(9, 2)",
        "CREATE DOMAIN price AS amount",
        "CREATE TABLE t AS SELECT unnest(ARRAY[9, 100])::price AS p",
    )
    checks = bench.test(odcs("{name: p, logicalType: number, logicalTypeOptions: {maximum: 10}}"))
    found = [(check["status"], check["rows_failed"]) for check in checks.json["checks"]]
    assert found == [("pass", None), ("fail", 1)]
