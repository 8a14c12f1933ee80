import sys
from datetime import UTC, datetime, timedelta

import attrs
import pytest

from dpone.domain.environments import Credentials
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone.domain.quality.report import Result
from dpone.domain.results.alerts import deliveries
from dpone.domain.results.audits import audits_of
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.settings import Route
from dpone_ports.conformance.results import report
from dpone_ports.hooks import hookimpl
from tests.results.support import codes, record, runs
from tests.results.test_outbox import DOWN, recover


@pytest.fixture
def routes(house, listener, monkeypatch):
    def add(**named):
        house.append("dpone.yaml", "alerts:\n")
        for name, more in named.items():
            monkeypatch.setenv(f"{name.upper()}_URL", f"json://127.0.0.1:{listener.port}/{name}")
            where = f"{{resolver: env_var, fields: {{url: {name.upper()}_URL}}}}"
            house.append("dpone.yaml", f"  - {{credentials: {where}, {more}}}\n")

    return add


def test_a_run_sends_one_alert_with_failures_errors_and_warnings(house, listener, routes):
    routes(team="")
    items = report(0, "warn", contract="items@v2", tables={"orders": "raw.items"}, quarantined=3)
    record(
        house,
        report(0, "pass", "warn", "fail", "error", "skipped"),
        items,
        link="https://example.com/7",
    )
    (alert,) = listener.posted()
    assert (alert["title"], alert["type"]) == (
        "dpone: orders in dev: 1 fail, 1 error, 2 warn",
        "failure",
    )
    for told in (
        "orders@v1 on raw.orders in warehouse (gate, owner sales)\n- fail: c2: 3 of 1,099,511,627,776 rows; expected = 0\n- error: c3: it could not run\n- warn: c1",
        "items@v2 on raw.items in warehouse (gate, owner sales, 3 rows quarantined)",
        "Run: run-0\nhttps://example.com/7",
    ):
        assert told in alert["message"]


def test_a_clean_run_sends_none_and_a_long_alert_keeps_the_worst(house, listener, routes):
    routes(team="")
    record(house, report(0, "pass", "skipped"))
    record(house, report(1, *["warn"] * 99, "fail"))
    (alert,) = listener.posted()
    assert "- fail: c99" in alert["message"]
    assert "and 75 more" in alert["message"]


def test_routes_go_by_owner_finding_and_environment(house, listener, routes):
    routes(
        sales="owners: Sales",
        pager="owners: [sales], when: fail",
        rest="",
        prod="environments: prod",
    )
    record(house, report(0, "warn"), report(0, "fail", contract="items@v1", owner=None))
    heard = {path: body["message"].split()[0] for path, _, body in listener.requests}
    assert heard == {"/sales": "orders@v1", "/rest": "items@v1"}


def test_a_retry_is_silent_unless_it_finds_something_new(house, listener, routes):
    routes(team="")
    attempts = [("fail", "warn"), ("fail", "warn"), ("fail", "pass"), ("fail", "fail")]
    sent = []
    for attempt, statuses in enumerate(attempts):
        record(house, report(attempt, *statuses, run_id="r"))
        sent.append(len(listener.posted()))
    assert sent == [1, 1, 1, 2]
    record(house, report(9, "fail", "fail"))
    assert len(listener.posted()) == 3


def test_a_monitor_does_not_repeat_its_gate(house, listener, routes):
    routes(team="")
    record(house, report(0, "fail", "pass"))
    record(house, report(0.01, "fail", "pass", origin="monitor"), job="watch")
    assert len(listener.posted()) == 1
    record(house, report(0.02, "fail", "fail", origin="monitor"), job="watch")
    assert len(listener.posted()) == 2


def test_an_alert_that_is_refused_is_sent_by_the_retry(house, listener, routes, capfd):
    routes(canary="")
    listener.status = 500
    warnings = record(house, report(0, "fail"))
    assert codes(warnings) == ["ALERT_FAILED"]
    assert "canary" not in str(warnings) + "".join(capfd.readouterr())
    assert runs(house) == ["run-0"]
    listener.status = 200
    assert record(house, report(0, "fail")) == []
    assert len(listener.posted()) == 1


class TestAnAlertThatIsNotDelivered:
    def recent(self, hours, *statuses, **changes):
        when = datetime.now(UTC) - timedelta(hours=hours)
        return report(hours, *statuses, checked_at=when, **changes)

    @pytest.mark.parametrize("store", ["", DOWN], ids=["store up", "store down too"])
    def test_it_is_sent_once_by_a_later_run_of_any_job(self, house, listener, routes, store):
        routes(team="")
        house.append("dpone.yaml", store)
        listener.status = 503
        assert "ALERT_FAILED" in codes(record(house, self.recent(24, "fail")))
        listener.status = 200
        if store:
            recover(house)
        for hours in (2, 1):
            assert record(house, self.recent(hours, "pass"), job="other") == []
        (alert,) = listener.posted()
        assert alert["title"] == "dpone: orders in dev: 1 fail"
        assert alert["message"].startswith("Found at 20")

    def test_only_the_destination_that_missed_it_gets_it(
        self, house, listener, routes, monkeypatch
    ):
        routes(team="", other="")
        with monkeypatch.context() as patched:
            patched.delenv("TEAM_URL")
            record(house, self.recent(3, "fail"))
            # One warning, and not one more for each alert that waits.
            assert codes(record(house, self.recent(2, "fail"))) == ["ALERT_FAILED"]
            assert house.json("results", "drain").exit == 3
        assert house.json("results", "drain").exit == 0
        assert [len(listener.posted(path)) for path in ("/team", "/other")] == [2, 2]

    def test_a_retry_that_passes_withdraws_it(self, house, listener, routes):
        routes(team="")
        listener.status = 503
        record(house, self.recent(2, "fail", run_id="r"))
        listener.status = 200
        record(house, self.recent(1, "pass", run_id="r"))
        assert (house.json("results", "drain").exit, listener.posted()) == (0, [])

    def test_it_is_given_up_aloud_after_three_days(self, house, listener, routes):
        routes(team="")
        listener.status = 503
        warnings = record(house, self.recent(73, "fail"))
        listener.status = 200
        warnings += record(house, self.recent(1, "pass"))
        assert ["within 3 days" in each.message for each in warnings] == [False, True]
        assert (house.json("results", "drain").exit, listener.posted()) == (0, [])


@pytest.mark.parametrize(("url", "cause"), [(None, "TEAM_URL"), ("CANARY", "not a URL")])
def test_a_bad_route_does_not_stop_the_next(
    house, listener, routes, monkeypatch, caplog, url, cause
):
    routes(team="", other="")
    monkeypatch.setenv("TEAM_URL", url) if url else monkeypatch.delenv("TEAM_URL")
    (warning,) = record(house, report(0, "fail"))
    assert cause in warning.message
    assert "CANARY" not in str(warning) + caplog.text
    assert len(listener.posted("/other")) == 1


def test_without_the_extra_it_gives_the_install_command(house, routes, monkeypatch):
    routes(team="")
    monkeypatch.delitem(sys.modules, "dpone_adapters.results.alerts", raising=False)
    monkeypatch.setitem(sys.modules, "apprise", None)
    (warning,) = record(house, report(0, "fail"))
    assert "'.[alerts]'" in warning.fix


@pytest.mark.parametrize(
    "route",
    [
        "{url: 'slack://CANARY'}",
        "{credentials: {resolver: env_var, fields: {url: 'slack://CANARY'}}}",
        "{}",
    ],
)
def test_a_url_in_dpone_yaml_is_refused_and_not_echoed(house, route):
    house.append("dpone.yaml", f"alerts:\n  - {route}\n")
    result = house.json("check", ".")
    assert (result.exit, result.json["errors"][0]["line"]) == (1, 3)
    assert "CANARY" not in result.stdout


def test_no_value_of_a_row_reaches_an_alert_or_an_event(house, listener, routes):
    routes(team="")
    house.append("dpone.yaml", f"lineage: {{url: 'http://127.0.0.1:{listener.port}'}}\n")
    query = Check("top", "sql", "orders", rules.Query("SELECT max(salary) FROM {object}"))
    (sampled,) = report(0, "fail").results
    results = (
        attrs.evolve(sampled, samples=({"id": "CANARY-1"},)),
        Result(query, "fail", "the query gave 987654.", "< 5", 987654),
        Result(attrs.evolve(query, id="cast"), "error", "could not convert 'CANARY-1'"),
    )
    assert record(house, report(0, results=results)) == []
    assert len(listener.posted()) == 3
    assert "CANARY" not in str(listener.posted())
    assert "987654" not in str(listener.posted())


def test_a_plugin_is_a_notifier_whose_faults_keep_the_secret(house, routes, listener):
    heard = []

    def page(alert, secrets):
        heard.append((alert.level, secrets["url"]))
        if len(heard) == 1:
            raise ResultsCode.ALERT_FAILED.error(f"{secrets['url']} is down.", fix="Wait.")
        raise RuntimeError(secrets["url"])

    class Plugin:
        @hookimpl
        def dpone_notifiers(self):
            return {"pager": page}

    routes(canary="notifier: pager")
    for _ in range(2):
        warnings = record(house, report(0, "warn"), plugins=[Plugin()])
        assert codes(warnings) == ["ALERT_FAILED"]
        assert "canary" not in str(warnings)
    assert heard == [("warn", f"json://127.0.0.1:{listener.port}/canary")] * 2
    assert (
        "both claim the notifier"
        in record(house, report(0, "warn"), plugins=[Plugin(), Plugin()])[0].message
    )
    assert "No installed notifier" in record(house, report(0, "warn"))[0].message


@pytest.mark.parametrize(
    ("resolver", "setting"), [("airflow_connection", "connection_id"), ("vault_kv", "mount")]
)
def test_routes_whose_secrets_lie_in_different_places_are_not_merged(resolver, setting):
    owners = ("sales", "finance")
    routes = [
        Route(
            owners=(owner,),
            credentials=Credentials(resolver, fields={"url": "url"}, **{setting: owner}),
        )
        for owner in owners
    ]
    reports = [report(0, "fail", contract=f"{owner}@v1", owner=owner) for owner in owners]
    sent = deliveries(audits_of(reports, "dev", "nightly", None), routes)
    heard = {each.route.owners: [item.audit.contract for item in each.items] for each in sent}
    assert heard == {("sales",): ["sales"], ("finance",): ["finance"]}
