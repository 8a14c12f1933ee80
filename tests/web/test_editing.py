"""The editor's use cases, on real tables."""

import re
import time

import pytest

from dpone.app.console import editing, reviewing, trying
from dpone.app.console.editing import Origin
from dpone.app.console.trying import Trial
from dpone.app.drafts.profiling import ProfileRequest
from dpone.composition.console import project_console
from dpone.domain.digest import digest
from dpone.domain.errors import DponeError
from dpone.domain.forms.edit import Edit
from dpone.domain.forms.rules import KINDS
from tests.support import SHARED

TABLE = ("schema", 0)
LIVE = {"connection": "warehouse", "schema": "raw"}
# What someone would type into each rule's form, by label, and the verdict on the demo's orders.
FILLED = {
    "notNull": ({"Columns": "currency, status"}, "pass"),
    "unique": ({"Columns": "currency"}, "fail"),
    "valueRange": ({"Column": "order_id", "At most": "5", "Fail above, %": "100"}, "pass"),
    "acceptedValues": ({"Column": "status", "Values": "a, b\nno"}, "fail"),
    "pattern": ({"Column": "currency", "Pattern": "^E", "Severity": "warning"}, "warn"),
    "referentialIntegrity": ({"Columns": "customer_id", "Parent table": "customers"}, "pass"),
    "freshness": ({"Column": "ordered_at", "As of": "2030-01-01", "Unit": "week"}, "fail"),
    "rowCount": ({"Below": "10"}, "fail"),
    "expression": ({"A row is bad if": "status = 'lost'\nOR order_id < 0"}, "pass"),
    "anomaly": ({"Column": "order_id", "Deviations": "9"}, "pass"),
    "reconciliation": ({"Against table": "order_lines", "Tolerance, %": "0.5"}, "fail"),
    "schema": ({}, "pass"),
    "sql": ({"Query": "SELECT count(*)\nFROM {object}", "Must be": "2000"}, "pass"),
}


@pytest.fixture
def ports(demo):
    return project_console(demo.root)


@pytest.fixture
def text(ports):
    return editing.load("orders", None, ports=ports).text


def last_rule(text, ports):
    return editing.inspect(text, ports=ports).form.tables[0].rules[-1]


@pytest.mark.parametrize("rule", KINDS)
def test_each_rule_can_be_written_in_its_form_and_tested_alone(rule, text, ports):
    typed, status = FILLED[rule]
    text = editing.edited(text, Edit("add_rule", TABLE, text=rule), ports=ports)
    for label, value in typed.items():
        (field,) = (each for each in last_rule(text, ports).inputs if each.ask.label == label)
        text = editing.edited(text, Edit("set", field.keys, field.ask.kind, value), ports=ports)
    part = last_rule(text, ports)
    assert typed.items() <= {each.ask.label: each.text for each in part.inputs}.items()
    assert editing.inspect(text, ports=ports).problems == []
    report = trying.try_out(text, Trial(**LIVE, keys=part.keys), ports=ports)
    assert [(result.check.rule, result.status) for result in report.results] == [(rule, status)]


def test_a_column_is_tested_with_all_its_checks_and_nothing_is_recorded(text, ports, demo):
    before = demo.json("results", "list").json
    report = trying.try_out(text, Trial(**LIVE, keys=(*TABLE, "properties", 3)), ports=ports)
    assert [result.check.id for result in report.results] == ["orders.currency.pattern"]
    assert demo.json("results", "list").json == before


def test_a_slow_rule_ends_at_its_time_limit(text, ports):
    slow = "SELECT sum(a.order_id % (b.order_id + c.order_id * d.order_id)) FROM orders a, orders b, orders c, orders d"
    text = editing.edited(text, Edit("add_rule", TABLE, text="sql"), ports=ports)
    keys = last_rule(text, ports).keys
    text = editing.edited(text, Edit("set", (*keys, "query"), "sql", slow), ports=ports)
    try:
        (result,) = trying.try_out(text, Trial(**LIVE, seconds=1, keys=keys), ports=ports).results
        said = result.message
    except DponeError as error:  # On a busy machine, the limit on the whole comes first.
        said = str(error)
        time.sleep(2)
    assert "1 s" in said


@pytest.mark.parametrize("profile", [False, True])
def test_a_draft_starts_from_a_table(profile, ports):
    start = editing.from_table(
        ProfileRequest("raw.products", "warehouse"), profile=profile, ports=ports
    )
    (table,) = editing.inspect(start.text, ports=ports).form.tables
    assert "sku" in [column.title for column in table.columns]
    assert ("required: true" in start.text) == profile
    assert trying.try_out(start.text, Trial("warehouse"), ports=ports).passed


def test_the_chosen_schema_applies_to_a_table_that_names_none(editor):
    asked = {"connection": "warehouse", "within": "raw", "table": "products"}
    assert "raw.products" in editor.post("/editor/start", json=asked).json()["yaml"]


def test_a_missing_table_is_an_error_and_not_an_empty_draft(ports):
    with pytest.raises(DponeError, match="nowhere"):
        editing.from_table(ProfileRequest("raw.nowhere", "warehouse"), profile=False, ports=ports)


def test_a_breaking_change_is_not_published_unless_that_is_said(text, ports, demo):
    text = editing.edited(text, Edit("remove", (*TABLE, "properties", 3)), ports=ports)
    review = reviewing.review(text, Origin("orders", 1), ports=ports)
    assert review.comparison.breaking
    assert "revenue_monthly" in [each["id"] for each in review.comparison.affected]
    with pytest.raises(DponeError, match="breaking"):
        reviewing.publish(text, Origin("orders", 1), "someone", breaking=False, ports=ports)
    assert not (demo.root / "contracts/orders/orders.v2.yaml").exists()


def test_the_slower_of_two_editors_undoes_nothing(text, ports, demo):
    first, second = (f"{text}domain: {name}\n" for name in ("one", "two"))
    reviewing.publish(first, Origin("orders", 1), "someone", breaking=False, ports=ports)
    with pytest.raises(DponeError, match="OUTDATED"):
        reviewing.review(second, Origin("orders", 1), ports=ports)
    with pytest.raises(DponeError, match="OUTDATED"):
        reviewing.publish(second, Origin("orders", 1), "another", breaking=False, ports=ports)
    assert '"published_by": "someone"' in demo.read("contracts/orders/versions.json")


def test_a_new_draft_with_a_taken_id_is_compared_with_that_contract(ports):
    text = editing.blank(ports=ports).text.replace("id: my_table", "id: orders")
    review = reviewing.review(text, Origin(), ports=ports)
    assert (review.base, bool(review.comparison.breaking)) == (1, True)


def test_a_list_that_lines_cannot_spell_is_left_to_the_yaml(text, ports):
    text = text.replace("[delivered,", "['', null, delivered,")
    rule = editing.inspect(text, ports=ports).form.tables[0].rules[0]
    assert [each.ask.label for each in rule.inputs if each.locked] == ["Values"]


@pytest.mark.parametrize("file", sorted(SHARED.glob("odcs/*.yaml")), ids=lambda file: file.name)
def test_the_standards_examples_open_in_the_editor(file, editor):
    text = file.read_text()
    answer = editor.post("/editor/change", json={"yaml": text}).json()
    assert answer["yaml"] == text
    assert "Valid" in answer["verdict"]


@pytest.mark.parametrize(
    "text", ["", "[", "- a", "schema: 1\nquality: [1, {rule: [a]}]\nteam: [a]"]
)
def test_a_broken_draft_says_what_is_wrong(text, editor):
    answer = editor.post("/editor/change", json={"yaml": text})
    assert answer.status_code == 200
    assert "note fail" in answer.json()["verdict"]


def test_of_two_rules_on_one_line_only_one_is_tested(ports):
    rules = "{rule: notNull, property: status}, {rule: rowCount}, {rule: notNull, property: status}"
    text = f"id: a\nversion: 1\ndataset: orders\nquality: [{rules}]\n"
    trials = (Trial(**LIVE, keys=("quality", n)) for n in range(3))
    tested = [[r.check.id for r in trying.try_out(text, t, ports=ports).results] for t in trials]
    assert tested == [["orders.status.notNull"], ["orders.rowCount"], ["orders.status.notNull#2"]]


def test_a_short_contract_without_a_schema_has_its_dataset_and_takes_rules(ports):
    text = "id: a\nversion: 1\ndataset: orders\nquality: [{rule: notNull, property: status}]\n"
    text = editing.edited(text, Edit("add_rule", (), text="rowCount"), ports=ports)
    draft = editing.inspect(text, ports=ports)
    assert (draft.problems, draft.checks, draft.form.inputs[-1].text) == ([], 2, "orders")


def test_emptying_a_name_does_not_remove_its_column(ports):
    text = "id: a\nversion: 1\nschema: [{name: a, properties: [{name: x}, {name: y}]}]\n"
    text = editing.edited(text, Edit("set", (*TABLE, "properties", 0, "name")), ports=ports)
    (table,) = editing.inspect(text, ports=ports).form.tables
    assert [column.title for column in table.columns] == ["", "y"]


def test_an_id_that_names_no_folder_is_refused_at_the_review(ports):
    text = editing.blank(ports=ports).text.replace("id: my_table", "id: my table")
    with pytest.raises(DponeError, match="cannot be the name"):
        reviewing.review(text, Origin(), ports=ports)


def test_a_broken_file_is_never_taken_for_an_absent_one(text, editor, demo):
    demo.write("workloads/sales/pipelines/orders/pipeline.yaml", "kind: [")
    review = editor.post("/editor/review", json={"yaml": text.replace("Than: 0", "Than: 5")}).text
    assert ("may be affected" in review, "No workload is held" in review) == (True, False)
    listed = editor.get("/quarantine").text
    assert ("orders/pipeline.yaml:1" in listed, "No load has a gate" in listed) == (True, False)
    demo.edit("contracts/orders/orders.v1.yaml", "rowCount", "rowCont")
    page = editor.get("/contracts/orders").text
    assert ("orders.v1.yaml:21" in page, "Pass rate" in page) == (True, True)


@pytest.mark.parametrize("fault", ["rowCont", "[rowCount"])
def test_a_broken_version_opens_to_be_repaired(fault, text, editor, demo):
    path = "contracts/orders/orders.v1.yaml"
    demo.edit(path, "rowCount", fault)
    page = editor.get("/editor", params={"contract": "orders"})
    assert (page.status_code, fault in page.text, "data-line=" in page.text) == (200, True, True)
    assert f"saved as <code>{path}</code>" in page.text
    repaired = {"yaml": text, "name": "orders", "base": 1}
    assert "Valid" in editor.post("/editor/change", json=repaired).json()["verdict"]
    assert "repair it first" in editor.post("/editor/review", json=repaired).text
    demo.write(path, b"id: caf\xe9")
    assert "UTF-8" in editor.get("/editor", params={"contract": "orders"}).text


def opened_broken(editor, demo, version):
    """Break a version, open it, and give its path and what the page would send to restore it."""
    path = f"contracts/orders/orders.v{version}.yaml"
    sound = demo.read(path)
    demo.edit(path, "rowCount", "[rowCount")
    page = editor.get("/editor", params={"contract": "orders", "version": version}).text
    return path, {"yaml": sound, **dict(re.findall(r'data-(name|base|seen)="([^"]*)"', page))}


def test_a_published_version_is_repaired_only_to_what_its_seal_says(text, editor, demo):
    demo.write("next.yaml", text.replace("refunded,", "refunded, lost,"))
    assert demo.run("contract", "publish", "next.yaml").exit == 0
    path, said = opened_broken(editor, demo, 2)
    broken = demo.read(path)
    for step in ("review", "publish"):
        answer = editor.post(
            f"/editor/{step}", json={**said, "yaml": said["yaml"].replace(" lost,", "")}
        )
        assert (answer.status_code, "what it said then" in answer.text) == (422, True)
    assert (editor.post("/editor/review", json=said).status_code, demo.read(path)) == (200, broken)
    assert editor.post("/editor/publish", json=said).status_code == 200
    assert (demo.read(path), demo.run("check", ".").exit) == (said["yaml"], 0)


def test_a_repair_replaces_only_the_broken_file_that_was_opened(editor, demo):
    path, said = opened_broken(editor, demo, 1)

    def refused(**changes):
        before = demo.read(path)
        status = editor.post("/editor/publish", json={**said, **changes}).status_code
        assert demo.read(path) == before
        return status

    assert refused(yaml=demo.read(path) + "# Still broken.\n") == 422
    assert refused(name="../orders") == refused(base=2) == 404
    demo.append(path, "# Someone else is at it.\n")
    assert refused() == 409
    sound = demo.write(path, said["yaml"].replace("refunded, ", "")).read_bytes()
    assert refused(seen=digest(sound)) == 409
