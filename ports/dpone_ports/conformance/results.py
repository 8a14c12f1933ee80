"""The contract of `ResultStore`."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, get_args

import attrs
import pytest

from dpone.domain.errors import DponeError
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone.domain.quality.report import QualityReport, Result, Status
from dpone.domain.results.actions import Action
from dpone.domain.results.audits import Audit
from dpone.domain.results.queries import Filter, Order, Page, Scope
from dpone.domain.results.unsent import Unsent
from dpone_ports.results import ResultStore

T = TypeVar("T")

START = datetime(2026, 3, 1, 6, 0, 0, 123_456, tzinfo=UTC)
_CLEAN: tuple[Status, ...] = ("pass",)
ALL, ANY = Scope(), Filter()


def report(day: float, *statuses: Status, **changes: Any) -> QualityReport:
    """Of the run on that day, with checks named `c0`, `c1` and so on."""
    results = (
        Result(
            Check(f"c{n}", "notNull", "orders", rules.Missing(), ("id",)),
            status,
            "as it was found.",
            "= 0",
            observed=0 if status == "pass" else n + 1,
            rows_checked=2**40,
            rows_failed=0 if status == "pass" else n + 1,
        )
        for n, status in enumerate(statuses or _CLEAN)
    )
    usual = QualityReport(
        contract="orders@v1",
        owner="sales",
        origin="gate",
        connection="warehouse",
        tables={"orders": "raw.orders"},
        run_id=f"run-{day}",
        checked_at=START + timedelta(days=day),
        results=tuple(results),
    )
    return attrs.evolve(usual, **changes)


def audit(day: float, *statuses: Status, **changes: Any) -> Audit:
    return Audit("dev", "orders", report(day, *statuses, **changes).to_document())


def _paged(ask: Callable[[str | None], Page[T]]) -> Iterator[T]:
    page = ask(None)
    yield from page.items
    while page.next:
        page = ask(page.next)
        yield from page.items


def _runs(store: ResultStore, **scope: Any) -> list[str]:
    return [each["run_id"] for each in store.audits(Scope(**scope), limit=100).items]


class ResultStoreContract:
    """Subclass this and provide a `store` fixture that starts empty."""

    def test_all_of_an_audit_comes_back(self, store: ResultStore) -> None:
        text = "it's 100% ?; -- 서울 \\"
        saved = audit(0, "pass", "fail", "error", run_id=text, on_fail="quarantine", quarantined=2)
        saved.report["checks"][1]["samples"] = [{"id": None, text: "\0"}]
        store.save(attrs.evolve(saved, link="https://example.com/1", anomalies=frozenset({"c1"})))

        results = store.results(Scope(run_id=text), ANY, limit=10).items
        for result, wanted in zip(results, saved.report["checks"], strict=True):
            assert dict(result).items() >= wanted.items()
        assert [result["anomalous"] for result in results] == [False, True, False]
        (kept,) = store.audits(ALL, limit=10).items
        assert (kept["verdict"], kept["passed"], kept["anomalies"]) == ("fail", False, 1)
        assert (kept["rows_failed"], kept["rows_quarantined"]) == (5, 2)
        assert (kept["checked_at"], kept["link"]) == (START.isoformat(), "https://example.com/1")
        assert kept["counts"] == dict.fromkeys(get_args(Status), 0) | dict.fromkeys(
            ("pass", "fail", "error"), 1
        )

    def test_the_last_attempt_stands_whichever_arrives_last(self, store: ResultStore) -> None:
        first, retry = audit(0, "fail", "fail", run_id="r"), audit(1, "pass", run_id="r")
        for attempt in (first, first, retry, first):
            store.save(attempt)
        assert [each["status"] for each in store.results(ALL, ANY, limit=10).items] == ["pass"]
        assert _runs(store, latest=True) == ["r"]

    def test_a_monitor_that_passes_does_not_hide_a_gate_that_failed(
        self, store: ResultStore
    ) -> None:
        store.save(audit(2, "fail", contract="orders@v2"))
        store.save(audit(1, "pass"))
        store.save(audit(3, "pass", origin="monitor"))
        latest = store.audits(Scope(latest=True), limit=10).items
        assert [(each["origin"], each["verdict"]) for each in latest] == [
            ("monitor", "pass"),
            ("gate", "fail"),
        ]

    def test_every_part_of_a_scope_narrows(self, store: ResultStore) -> None:
        odd = audit(2, contract="items@v1", origin="monitor", owner="stock")
        odd = attrs.evolve(odd, environment="prod", job="items")
        for each in (audit(0), audit(1, contract="orders@v2"), odd):
            store.save(each)
        assert _runs(store, contract="orders") == ["run-1", "run-0"]
        assert _runs(store, contract="orders@v1") == _runs(store, run_id="run-0") == ["run-0"]
        days = {"since": START + timedelta(days=1), "until": START + timedelta(days=2)}
        assert _runs(store, **days) == ["run-1"]
        parts = {"environment": "prod", "job": "items", "origin": "monitor", "owner": "stock"}
        for name, value in {**parts, "series": odd.series, "audit": odd.id}.items():
            assert _runs(store, **{name: value}) == ["run-2"], name

    def test_every_part_of_a_filter_narrows(self, store: ResultStore) -> None:
        store.save(attrs.evolve(audit(0, "pass", "warn", "fail"), anomalies=frozenset({"c0"})))

        def checks(**only: Any) -> list[str]:
            return [each["id"] for each in store.results(ALL, Filter(**only), limit=9).items]

        assert checks(statuses=("fail", "warn")) == ["c1", "c2"]
        assert checks(check="c1") == ["c1"]
        assert checks(anomalous=True) == ["c0"]
        assert (len(checks(dimension="conformity")), checks(dimension="accuracy")) == (3, [])

    @pytest.mark.parametrize(
        ("order", "wanted"),
        [
            ("newest", "1c0 1c1 1c2 0c0 0c1 0c2"),
            ("oldest", "0c2 0c1 0c0 1c2 1c1 1c0"),
            ("worst", "1c0 0c1 1c2 0c2 1c1 0c0"),
            ("rows_failed", "1c2 0c2 0c1 1c0 1c1 0c0"),
            ("check", "1c0 0c0 1c1 0c1 1c2 0c2"),
        ],
    )
    def test_pages_follow_the_order(self, store: ResultStore, order: Order, wanted: str) -> None:
        store.save(audit(0, "pass", "fail", "warn"))
        store.save(audit(1, "fail", "pass", "error"))
        found = _paged(lambda after: store.results(ALL, ANY, limit=2, order=order, after=after))
        assert " ".join(each["run_id"][-1] + each["id"] for each in found) == wanted

    def test_paging_holds_across_ties_and_new_audits(self, store: ResultStore) -> None:
        for name in "abcde":
            store.save(audit(0, run_id=name))
        seen = []
        for each in _paged(lambda after: store.audits(ALL, limit=2, after=after)):
            seen.append(each["run_id"])
            store.save(audit(len(seen)))
        assert sorted(seen) == list("abcde")

    @pytest.mark.parametrize("token", ["?", "e30=", "WyJhIiwgMV0="])
    def test_a_made_up_page_is_refused(self, store: ResultStore, token: str) -> None:
        with pytest.raises(DponeError):
            store.audits(ALL, limit=1, after=token)

    def test_the_past_reaches_behind_an_incident(self, store: ResultStore) -> None:
        for day in range(8):
            flags = frozenset({"c0"} if day > 2 else ())
            store.save(attrs.evolve(audit(day), anomalies=flags))
        store.save(audit(5.5, origin="monitor"))
        past = store.past(audit(7), START, 2)
        assert [each["run_id"] for each in past] == ["run-6", "run-5", "run-2", "run-1"]
        assert len(store.past(audit(7), START + timedelta(days=2), 2)) == 3

    def test_a_mark_keeps_its_latest_time(self, store: ResultStore) -> None:
        later = START + timedelta(hours=1)
        for when in (START, later, START):
            store.mark("dev", {"a": when})
        assert store.told(["a", *map(str, range(2_000))]) == {"a": later}

    def test_what_is_unsent_goes_to_one_claimant_at_a_time(self, store: ResultStore) -> None:
        flagged = attrs.evolve(audit(0, "fail"), anomalies=frozenset({"c0"}))
        first, second = Unsent("alerts", (flagged,)), Unsent("lineage", (audit(1),))
        for each in (second, first, first):
            store.defer(each)
        now, later = START + timedelta(days=2), START + timedelta(days=3)
        assert store.claim("prod", now, later, 9) == []
        assert [store.claim("dev", now, later, 1) for _ in range(3)] == [[first], [second], []]
        store.settle(first)
        assert store.claim("dev", later, later, 9) == [second]

    def test_a_replay_is_never_the_latest(self, store: ResultStore) -> None:
        store.save(audit(0))
        store.save(audit(1, "fail", origin="replay"))
        assert (_runs(store), _runs(store, latest=True)) == (["run-1", "run-0"], ["run-0"])

    def test_an_action_is_kept_once_and_outlives_pruning(self, store: ResultStore) -> None:
        first = Action(
            id="a",
            environment="dev",
            at=START.isoformat(),
            who="o'brien",
            verb="purge",
            subject="orders/load",
            state="started",
            detail="all rows",
        )
        ended: Action = {**first, "state": "done"}
        later: Action = {**first, "id": "b", "at": (START + timedelta(hours=1)).isoformat()}
        elsewhere: Action = {**first, "id": "c", "environment": "prod"}
        for action in (first, later, ended, elsewhere):
            store.note(action)
        store.prune("dev", START + timedelta(days=1))
        kept = _paged(lambda after: store.actions("dev", limit=1, after=after))
        assert list(kept) == [later, ended]
        assert store.actions("dev", limit=5, only="a").items == [ended]

    def test_pruning_takes_only_what_is_old_in_one_environment(self, store: ResultStore) -> None:
        for each in (audit(0), audit(1), attrs.evolve(audit(0.5), environment="prod")):
            store.save(each)
        store.mark("dev", {"old": START})
        store.mark("prod", {"other": START})
        cutoff = START + timedelta(days=1)
        assert store.prune("dev", cutoff, dry_run=True) == 1
        assert len(_runs(store)) == 3
        assert store.prune("dev", cutoff) == 1
        assert _runs(store) == ["run-1", "run-0.5"]
        assert list(store.told(["old", "other"])) == ["other"]
