"""The editor, when someone types faster than the server answers."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.served import tab

expect.set_options(timeout=20_000)
CHANGE = "**/editor/change"


@pytest.fixture
def page(browser, server):
    with tab(browser, server.editor) as opened:
        opened.goto(f"{server.url}/editor?contract=orders")
        yield opened


def holding(text):
    return re.compile(re.escape(text))


def delay_the_next_change(page):
    """Gives a function that lets it through."""
    held = []
    page.route(CHANGE, lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()

    return release


def test_what_is_typed_while_the_form_is_redrawn_is_kept(page):
    release = delay_the_next_change(page)
    page.get_by_role("button", name="Add a column").click()
    page.get_by_label("Owner").fill("fin")
    release()
    expect(page.get_by_label("Name of column_6")).to_be_visible()
    page.keyboard.type("ance")
    expect(page.get_by_label("YAML")).to_have_value(holding("{name: finance}"))

    page.get_by_label("Name of column_6").fill("note")
    page.get_by_label("Required of note").check()
    expect(page.locator("#verdict")).to_contain_text("Valid, with 8 checks")


def test_a_field_never_edits_the_column_that_moved_into_its_place(page):
    yaml, release = page.get_by_label("YAML"), delay_the_next_change(page)
    yaml.fill(re.sub(r" *- {name: order_id.*\n", "", yaml.input_value()))
    expect(page.locator("#form")).to_have_attribute("inert", "")
    release()
    page.get_by_label("Unique of ordered_at").check()
    expect(yaml).to_have_value(holding("timestamp, required: true, unique: true"))

    before = yaml.input_value()
    page.get_by_role("button", name="Remove column currency").dblclick(delay=300)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_label("Name of currency")).to_be_visible()
    expect(yaml).to_have_value(before)


def test_an_edit_that_did_not_arrive_is_sent_again_before_the_review(page):
    page.route(CHANGE, lambda route: route.fulfill(status=503, body="Busy."), times=1)
    page.get_by_label("Required of currency").check()
    expect(page.locator("#form :invalid")).to_have_count(1)
    page.get_by_role("button", name="Review and publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("the column is now required")
