"""What people do, in a real browser."""

import json

import duckdb
import pytest
from playwright.sync_api import expect

from tests.web.served import serving, tab

expect.set_options(timeout=20_000)
MARKUP = "<img src=x onerror=alert(1)>\"'"


@pytest.fixture
def page(browser, server):
    with tab(browser, server.editor) as opened:
        yield opened


def go(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


def tab_to(page, target):
    """With the Tab key alone."""
    for _ in range(120):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"{target} cannot be reached")


def press(page, target, key="Enter"):
    tab_to(page, target)
    page.keyboard.press(key)


def test_find_a_failing_check_and_its_anomalies(page, demo):
    demo.write("contracts/aaa/aaa.v1.yaml", "id: aaa\nversion: 1\n")
    page.reload()
    names = page.get_by_role("rowheader").get_by_role("link")
    expect(names).to_have_text(["orders", "aaa"])
    page.get_by_role("searchbox").fill("SALES")
    expect(names).to_have_text(["orders"])
    names.click()

    expect(page.locator(".figures dt + dd")).to_have_text(["7", "42%", "4", "\N{EN DASH}"])
    expect(page.locator(".trend path.anomaly")).to_have_count(2)
    page.get_by_role("combobox", name="Status", exact=True).select_option("fail")
    expect(names).to_have_count(4)
    page.get_by_role("link", name="Failing rows", exact=True).click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("orders.currency.pattern")
    expect(page.get_by_role("row").nth(1).get_by_role("cell")).to_have_text(
        ["fail", "3", "= 0", "3 of 2,005"]
    )
    names.first.click()
    expect(names).to_have_count(22)
    page.get_by_label("Anomalies only").check()
    expect(names).to_have_count(2)
    page.wait_for_url("**anomalous=true**")
    page.reload()  # The address holds the whole view.
    expect(names).to_have_count(2)

    page.get_by_role("link", name="Monitor").click()
    expect(page.locator(".figures dt + dd").nth(1)).to_have_text("100%")


def test_replay_a_corrected_row_and_purge_the_rest_by_keyboard(page, demo):
    with duckdb.connect(demo.root / "warehouse.duckdb") as warehouse:
        warehouse.execute(
            "UPDATE raw.orders__quarantine SET currency = 'EUR' WHERE order_id = 20001"
        )
    press(page, page.get_by_role("link", name="Quarantine"))
    expect(page.get_by_role("row").nth(1).get_by_role("cell").last).to_have_text("5")
    press(page, page.get_by_role("link", name="orders", exact=True))
    press(page, page.get_by_role("link", name="orders.currency.pattern 3"))
    page.wait_for_url("**rule=**")
    for order in ("20001", "20002"):
        press(page, page.get_by_role("row").filter(has_text=order).get_by_role("checkbox"), "Space")
    press(page, page.get_by_role("button", name="Replay ticked"))
    expect(page.get_by_role("status")).to_contain_text("1 published, 1 still failing")
    with duckdb.connect(demo.root / "warehouse.duckdb") as warehouse:
        published = "SELECT order_id, currency FROM raw.orders WHERE order_id > 20000"
        assert warehouse.execute(published).fetchall() == [(20001, "EUR")]
    assert len(demo.json("results", "list", "--origin", "replay").json["audits"]) == 1

    press(page, page.get_by_role("button", name="Purge all 2"))
    press(page, page.get_by_role("button", name="Delete 2 rows"))
    expect(page.get_by_role("status")).to_contain_text("2 deleted")
    assert demo.json("quarantine", "list").json["quarantines"][0]["rows"] == 2


def test_edit_test_review_and_publish_a_contract(page, demo):
    demo.edit("contracts/orders/orders.v1.yaml", "schema:", "# Agreed with finance\nschema:")
    page.get_by_role("link", name="orders", exact=True).click()
    page.get_by_role("link", name="Edit", exact=True).click()
    yaml = page.get_by_label("YAML")
    page.get_by_label("New rule").select_option("valueRange")
    press(page, page.get_by_role("button", name="Add the rule"))
    rule = page.get_by_role("region", name="Range")
    expect(rule.get_by_label("Column")).to_be_focused()
    page.keyboard.type("order_id")
    rule.get_by_label("At most").fill("11000")
    press(page, rule.get_by_role("button", name="Test"))
    expect(rule.get_by_role("status")).to_contain_text("1,000 of 2,000 rows fail")
    assert "mustBeLessOrEqualTo: 11000" in yaml.input_value()

    yaml.fill(yaml.input_value().replace("11000", "99000"))
    expect(rule.get_by_label("At most")).to_have_value("99000")
    press(page, page.get_by_role("button", name="Review and publish"))
    review = page.get_by_role("dialog")
    expect(review).to_contain_text("1 breaking change")
    expect(review.get_by_role("rowheader")).to_contain_text(["orders", "revenue_monthly"])
    review.get_by_role("button", name="Publish").click()
    file = demo.root / "contracts/orders/orders.v2.yaml"
    assert not file.exists()
    press(page, review.get_by_label("although it breaks"), "Space")
    press(page, review.get_by_role("button", name="Publish"))
    expect(page.get_by_role("main")).to_contain_text("published orders@v2")
    old = demo.read("contracts/orders/orders.v1.yaml").replace("1.0.0", "2.0.0")
    assert file.read_text().startswith(old)
    tested = demo.json(
        "contract", "test", "orders@v2", "--connection", "warehouse", "--schema", "raw"
    )
    assert (tested.exit, len(tested.json["checks"])) == (0, 8)


def test_unsaved_work_is_not_lost_without_a_warning(page):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    go(page, "Editor")
    page.get_by_label("Connection").select_option("warehouse")
    page.get_by_label("Start from a table").fill("raw.products")
    page.get_by_role("button", name="Use its columns").click()
    page.get_by_label("Required of sku").check()
    expect(page.get_by_text("Valid, with 2 checks")).to_be_visible()
    assert asked == []
    page.get_by_role("button", name="Profile it").click()
    page.get_by_role("link", name="Graph").click(no_wait_after=True)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Download YAML").click()
    assert asked == ["confirm", "beforeunload"]
    assert saving.value.suggested_filename == "products.yaml"
    assert saving.value.path().read_text().count("required: true") == 1
    go(page, "Graph")
    expect(page.get_by_role("heading", name="Graph")).to_be_visible()


def test_a_fault_in_the_yaml_leads_to_its_line(page, server):
    page.goto(f"{server.url}/editor?contract=orders")
    yaml = page.get_by_label("YAML")
    yaml.fill(yaml.input_value().replace("rowCount", "rowCont"))
    expect(page.locator("#verdict")).to_contain_text("Did you mean rowCount?")
    page.get_by_role("button", name="Line 21").click()
    assert "rowCont" in yaml.evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)")


def test_explain_a_selection(page):
    go(page, "Graph")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("state:modified+")
    expect(page.get_by_role("status")).to_contain_text("needs a baseline")
    page.get_by_label("Baseline").fill("baseline.json")
    reasons, picture = page.get_by_label("Reasons"), page.locator("#picture")
    expect(reasons).to_contain_text("4 of 10 workloads")
    expect(picture.locator(".matched")).to_have_id("w-order_totals")
    expect(picture.locator(".reached")).to_have_count(3)

    picture.locator("#w-revenue_monthly").click()
    expect(reasons).to_contain_text("order_totals → revenue_daily → revenue_monthly")
    press(page, picture.locator("a:has(#w-orders)"))
    expect(reasons).to_contain_text("It is not selected")
    expect(reasons).to_contain_text("a + before the expression would reach it")
    expect(reasons.locator(".badge")).to_have_text(["fail", "pass"])
    page.reload()
    expect(picture.locator("g.current")).to_have_id("w-orders")

    page.get_by_label("Select", exact=True).fill("domain:sale")
    expect(page.get_by_role("status")).to_contain_text("Did you mean")


def test_the_theme_follows_the_system_until_it_is_chosen(browser, server):
    with tab(browser, server.viewer, color_scheme="dark") as page:
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 19, 27)")
        page.get_by_role("button", name="light and dark").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_markup_is_shown_as_text(page, server, demo):
    quoted = json.dumps(MARKUP)
    cell = '"' + MARKUP.replace('"', '""') + '"'
    demo.write("data/odd.csv", f"id,{cell}\n1,ok\n2,{cell}\n".encode())
    demo.write(
        "contracts/odd/odd.v1.yaml",
        f"id: odd\nversion: 1\nowner: {quoted}\nsamples: true\nschema:\n- name: odd\n  properties:\n"
        f"  - name: {quoted}\n    quality:\n    - {{rule: pattern, params: {{pattern: '^ok$'}}, "
        f"dimension: {quoted}, description: {json.dumps('</textarea>' + MARKUP)}}}\n",
    )
    demo.write(
        "workloads/sales/pipelines/odd/pipeline.yaml",
        "kind: dpone.flow.v1\nmetadata: {id: odd}\nquality: {contract: odd@v1, on_fail: quarantine}\n"
        "processes:\n- name: odd\n  source: {type: file, connection_ref: landing, table: {name: odd.csv}}\n"
        "  sink: {type: duckdb, connection_ref: warehouse, table: {name: odd}, strategy: {mode: full_refresh}}\n",
    )
    assert demo.run("run", "odd", "--run-id", MARKUP).exit == 0
    addresses = ["", "contracts/odd", "versions/odd", "quarantine/odd/odd", "editor?contract=odd"]
    for address in (*addresses, f"graph?select={MARKUP}", f"contracts/{MARKUP}"):
        page.goto(f"{server.url}/{address}")
        if address.startswith("editor"):
            page.get_by_role("button", name="Test every rule").click()
            expect(page.get_by_text("pass", exact=True)).to_have_count(2)
        assert "<img" in page.locator("main").text_content(), address
        expect(page.locator("main img")).to_have_count(0)
    for address in ("contracts/odd", "quarantine/odd/odd"):
        page.goto(f"{server.url}/{address}")
        expect(page.locator("th.name").last).to_have_text(MARKUP)
        expect(page.locator("td.value").last).to_have_text(MARKUP)


def test_an_empty_project_says_what_to_do_next(browser, folder):
    assert folder.run("init", "project").exit == 0
    with serving(folder.root) as server, tab(browser, server.editor) as page:
        for name, words in {
            "Contracts": "No contracts yet",
            "Quarantine": "No load has a gate",
            "Graph": "No workloads yet",
            "Activity": "Nothing has been done",
            "Editor": "Valid, with 1 check",
        }.items():
            go(page, name)
            expect(page.get_by_role("main")).to_contain_text(words)
    assert not (folder.root / ".dpone/results").exists()


def test_repair_a_broken_version(page, server, demo):
    path = "contracts/orders/orders.v1.yaml"
    sound = demo.read(path)
    demo.edit(path, "rowCount", "[rowCount")
    page.goto(f"{server.url}/editor?contract=orders")
    page.get_by_role("button", name="Review and save").click()
    expect(page.get_by_role("dialog")).to_contain_text("It cannot be saved yet")
    page.get_by_role("button", name="Back to the draft").click()
    page.get_by_label("YAML").fill(sound)
    page.get_by_role("button", name="Review and save").click()
    expect(page.locator(".diff .removed")).to_contain_text("[rowCount")
    page.get_by_role("button", name="Save the repair").click()
    expect(page.get_by_text(f"Repair of version 1: saved as {path}")).to_be_visible()
    assert demo.read(path) == sound
