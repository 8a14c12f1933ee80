"""Reading and linting contracts, and attaching them to pipelines."""

import pytest
from ruamel.yaml import YAML

from tests.loads.warehouse import from_file
from tests.quality.bench import HEAD, PATH, odcs, values
from tests.quality.test_rules import ours
from tests.support import SHARED

EXAMPLES = sorted(SHARED.glob("odcs/*.yaml"))
SHORT = """\
id: c
version: 1
dataset: t
owner: shipping
schema:
  - name: parcels
    properties:
      - {name: id, logicalType: integer, required: true, unique: true}
      - {name: grams, logicalType: decimal}
quality:
  - {rule: valueRange, property: grams, severity: blocking, params: {mustBeGreaterThan: 0}}
  - {rule: valueRange, property: grams, severity: warning, params: {mustBeLessThan: 100}}
  - {rule: expression, params: {expression: grams = 5}}
  - {rule: expression, params: {expression: grams = 6}}
"""
SAVED = f"""{HEAD}customProperties:
  - {{property: dqVersion, value: 1}}
  - {{property: dataset, value: t}}
  - {{property: owner, value: shipping}}
schema:
  - name: parcels
    properties:
      - {{name: id, logicalType: integer, required: true, unique: true}}
      - name: grams
        logicalType: number
        quality:
          - {{type: custom, engine: airflow-dq, implementation: {{rule: valueRange, params: {{mustBeGreaterThan: 0}}}}, severity: blocking}}
          - {{type: library, metric: valueRange, arguments: {{mustBeLessThan: 100}}, severity: warning}}
    quality:
      - {{type: custom, engine: airflow-dq, implementation: {{rule: expression, params: {{expression: grams = 5}}}}}}
      - {{type: sql, query: grams = 6}}
"""


def declared(node):
    """How many rules a contract declares, counted without our reader."""
    if isinstance(node, list):
        return sum(map(declared, node))
    if not isinstance(node, dict):
        return 0
    own = sum(len(node.get(key) or ()) for key in ("quality", "relationships", "slaProperties"))
    own += sum(node.get(flag) is True for flag in ("required", "unique"))
    own += any(each.get("primaryKey") for each in node.get("properties") or ())
    return own + sum(declared(node.get(key)) for key in ("schema", "properties"))


@pytest.mark.skipif(not EXAMPLES, reason="the standard's examples are not beside this checkout")
@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_the_standards_examples_lint_and_lose_no_rule(folder, file):
    result = folder.json("contract", "lint", file)
    assert (result.exit, result.json["errors"]) == (0, [])
    options = {
        "schema",
        "format",
        "length",
        "pattern",
        "valueRange",
        "uniqueItems",
        "maxProperties",
        "required",
    }
    counted = [rule for rule in result.json["contracts"][0]["rules"] if rule["rule"] not in options]
    assert len(counted) == declared(YAML(typ="safe", pure=True).load(file))


@pytest.mark.parametrize(
    "text",
    [SHORT, SAVED, "\ufeff" + SHORT.replace("\n", "\r\n")],
    ids=["short", "saved", "windows"],
)
def test_airflow_dqs_shapes_and_rules_that_are_alike_all_run(duck, text):
    duck.fill("t", values("id, grams", "1, 0", "2, 5", "3, 500"))
    report = duck.test(text.encode()).json
    assert (report["contract"], report["owner"]) == ("c@v1", "shipping")
    assert [(check["id"], check["status"]) for check in report["checks"]] == [
        ("parcels.schema", "pass"),
        ("parcels.id.notNull", "pass"),
        ("parcels.id.unique", "pass"),
        ("parcels.grams.valueRange", "fail"),
        ("parcels.grams.valueRange#2", "warn"),
        ("parcels.expression", "fail"),
        ("parcels.expression#2", "pass"),
    ]
    assert duck.house.json("contract", "lint").json["errors"] == []


@pytest.mark.parametrize(
    ("properties", "quality", "words"),
    [
        ("", "{metric: nulValues, mustBe: 0}", "Did you mean `nullValues`?"),
        ("", "{metric: rowCount, mustBeGraterThan: 1}", "Did you mean `mustBeGreaterThan`?"),
        ("", "{metric: rowCount, mustBe: many}", "not a number"),
        ("", "{metric: rowCount, mustBeBetween: [9, 1]}", "smaller one first"),
        ("", "{metric: nullValues, mustBe: 0}", "needs a column"),
        ("", "{mustBe: 0}", "No `metric`"),
        ("", "{type: sql, query: SELECT 1}", "no operator"),
        ("", "{type: sql, query: 'SELECT (', mustBe: 0}", "does not parse"),
        ("", f"{{{ours('rowCount', 'failIfGreaterThan: 1')}}}", "takes no `failIfGreaterThan`"),
        ("", f"{{{ours('expression', 'expresion: a')}}}", "Did you mean `expression`?"),
        (
            "",
            f"""{{{ours("expression", "expression: 'day = {{ dss }}'")}}}""",
            "Did you mean `ds`?",
        ),
        ("", f"{{property: a, {ours('notNull', 'sigma: 2')}}}", "takes no `sigma`"),
        (
            "",
            f"{{property: a, {ours('notNull', 'warnIfGreaterThan: 5, failIfGreaterThan: 1')}}}",
            "before it warns",
        ),
        ("", f"{{property: a, {ours('valueRange')}}}", "no end"),
        ("", f"{{property: a, {ours('acceptedValues', 'allowedValues: []')}}}", "allows nothing"),
        ("", f"{{property: a, {ours('freshness', 'unit: fortnight')}}}", "no unit of time"),
        ("", "{property: a, metric: nullValues, unit: percnt, mustBe: 0}", "`percent`"),
        ("", "{metric: rowCount, query: SELECT 1, mustBe: 0}", "both a `query` and a metric"),
        ("", "{type: text, metric: rowCount, mustBe: 0}", "something to run"),
        ("", f"{{arguments: {{where: a}}, {ours('rowCount')}}}", "arguments outside it"),
        ("", "{property: a, metric: nullValues, validValues: [1]}", "takes no `validValues`"),
        ("", "{rule: reconciliation, unit: percnt, params: {against: u}}", "`percent`"),
        (
            "",
            "{property: a, rule: freshness, params: {mode: row_age, mustBeLessThan: 9999999}}",
            "500 years",
        ),
        ("", "{property: a, rule: freshness, params: {asOfDate: 9999-12-31}}", "its year"),
        ("{name: a, maxLength: 3}", "", "under `logicalTypeOptions`"),
        ("{name: a, validValues: [3]}", "", "as `enum`"),
        ("{name: a, logicalTypeOptions: {minimum: '1,000'}}", "", "neither a number nor a time"),
        ("{name: a, logicalTypeOptions: {minimum: 5, maximum: 1}}", "", "Swap its ends"),
        ("{name: a, requird: true}", "", "Did you mean `required`?"),
        ("{name: a, logicalType: strng}", "", "Did you mean `string`?"),
        ("{name: a, logicalTypeOptions: {maxLenght: 3}}", "", "Did you mean `maxLength`?"),
        ("{name: a, relationships: [{to: [p.a, p.b]}]}", "", "do not match"),
        ("{name: a, partitioned: often}", "", "By the standard"),
    ],
)
def test_a_fault_has_its_line(flat, properties, quality, words):
    flat.write(PATH, odcs(properties, quality))
    result = flat.json("contract", "lint", "c@v1")
    error = result.error
    assert (result.exit, error["path"], error["line"]) == (1, PATH, 8 if properties else 9)
    assert words in f"{error['message']} {error['fix']}"


def test_an_unknown_field_is_only_noticed(flat):
    flat.write(PATH, odcs("{name: a, steward: me}"))
    result = flat.json("contract", "lint")
    assert (result.exit, [warning["line"] for warning in result.json["warnings"]]) == (0, [8])


def test_the_unit_of_an_age_may_stand_beside_its_operator(duck):
    duck.fill("t", "SELECT now() - INTERVAL 5 HOUR AS seen")
    rule = "{property: seen, metric: freshness, mustBeLessThan: 2, unit: hours}"
    assert duck.checks(odcs(quality=rule))["t.seen.freshness"]["status"] == "fail"


def test_an_sla_finds_its_object_in_any_letter_case(duck):
    sla = "slaProperties: [{property: latency, value: 2, unit: h, element: T.seen}]"
    duck.gate(odcs("{name: seen}", more=sla), "fail")
    assert duck.run("SELECT now() - INTERVAL 5 HOUR AS seen").codes == ["DPONE_CONTRACT_VIOLATED"]


def test_a_comma_in_a_rules_name_does_not_make_it_two(duck):
    duck.gate(odcs(quality="{rule: expression, params: {name: 'low, odd', expression: id = 1}}"))
    duck.run(values("id", "1", "2"))
    assert duck.held() == [(1, "t.low odd.expression")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "Zip,day,n\n12345,2024-01-01,\n"),
        ("t.csv", "zip,day,n\n"),
        ("t.jsonl", '{"zip": "12345", "day": "2024-01-01", "n": null}\n'),
    ],
    ids=["csv", "header alone", "jsonl"],
)
def test_a_text_file_is_read_in_the_types_that_its_values_cannot_show(house, name, text):
    strings = "{name: zip, logicalType: string}, {name: day, logicalType: string}"
    house.write(
        PATH,
        odcs(f"{strings}, {{name: n, logicalType: number, logicalTypeOptions: {{minimum: 0}}}}"),
    )
    house.write(f"data/{name}", text)
    house.define("t", from_file(name), extra="quality: {contract: c@v1}")
    for argv in (("contract", "test", "c@v1", "--connection", "landing"), ("run", "t")):
        result = house.json(*argv)
        assert result.exit == 0, result.stdout
    assert list(house.types("raw.t").values()) == ["VARCHAR", "VARCHAR", "DOUBLE"]


def test_an_interval_narrows_a_date_on_every_engine(bench):
    bench.fill("t", "SELECT DATE '2024-01-01' + range::INT AS d FROM range(5)")
    where = "any_schema.t.d >= '{{ data_interval_start }}' AND d < {{ data_interval_end }}"
    rule = f'{{rule: rowCount, params: {{where: "{where}"}}}}'
    flags = ("--interval-start", "2024-01-02", "--interval-end", "2024-01-04")
    assert bench.checks(odcs(quality=rule), *flags)["t.rowCount"]["observed"] == 2


class TestAttached:
    @pytest.fixture(autouse=True)
    def _attach(self, project):
        project.write(PATH, odcs("{name: id, required: true, description: The key.}"))
        project.add("a", extra="quality: {contract: c@v1}")
        project.add("b")

    @pytest.mark.parametrize(
        ("old", "new", "changed"),
        [
            ("required: true", "required: true, unique: true", True),
            ("required: true", "required: true, classification: secret", True),
            ("quality: []", "quality: [{metric: rowCount, mustBe: 1}]", True),
            ("The key.", "Another text.", False),
            ("schema:", "# A comment.\n\nschema:", False),
        ],
    )
    def test_a_changed_contract_modifies_its_workloads(self, project, old, new, changed):
        project.run("state", "export", "-o", "base.json")
        project.edit(PATH, old, new)
        found = project.json(
            "ls", "-s", "state:modified", "--state", "base.json", "--allow-empty"
        ).json
        assert {e["id"]: e["reasons"][0]["changed"] for e in found["selected"]} == (
            {"a": ["contract"]} if changed else {}
        )

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ("required", "requird"),
            ("status: active", "status: [a]"),
            ("quality: []", "quality: [{type: sql, query: SELECT 1 FROM other, mustBe: 0}]"),
        ],
    )
    def test_check_lints_it(self, project, old, new):
        project.edit(PATH, old, new)
        result = project.json("check", ".")
        assert (result.codes, result.error["path"]) == (["DPONE_CONTRACT_INVALID"], PATH)
        assert project.json("check", "b").exit == 0

    def test_it_must_have_a_rule(self, project):
        project.write(PATH, odcs())
        assert "would mean nothing" in project.json("check", ".").error["message"]

    def test_it_must_exist_and_say_which_object_is_meant(self, project):
        project.append(PATH, "  - name: other\n")
        assert "quality.dataset" in project.json("check", ".").error["fix"]
        project.edit(project.path("a"), "c@v1", "c@v1, dataset: t")
        assert project.json("check", ".").exit == 0
        project.edit(project.path("a"), "c@v1", "c@v2")
        assert project.json("check", ".").codes == ["DPONE_CONTRACT_NOT_FOUND"]

    def test_a_version_of_thousands_of_digits_is_an_ordinary_error(self, project):
        ref = "c@v" + "9" * 5_000
        for name in (ref, ref.replace("@", ".") + ".yaml"):
            assert len(project.json("contract", "lint", name).codes) == 1
        project.edit(project.path("a"), "c@v1", ref)
        assert project.json("check", ".").codes == ["DPONE_AUTHORING_COMPILATION_FAILED"]
