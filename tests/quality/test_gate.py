"""The gate inside the load path, and the quarantine, on every sink."""

import json
import random

import pytest

from dpone_adapters.sql.target import SqlTarget
from tests.loads.warehouse import from_file
from tests.quality.bench import PATH, odcs, values
from tests.quality.test_rules import ours

POSITIVE = "{name: n, logicalTypeOptions: {minimum: 0}}"
CONTRACT = odcs(f"{{name: id, required: true}}, {{name: code, unique: true}}, {POSITIVE}")
RANGE, UNIQUE = "t.n.valueRange", "t.code.unique"
MERGE = ("incremental_merge", ("id",), "v")


def rows(*each):
    return "SELECT id::INT AS id, code::TEXT AS code, n::INT AS n, v::INT AS v " + values(
        "id, code, n, v", *each
    )


def statuses(result):
    return {check["id"]: check["status"] for check in result.json["quality"][0]["checks"]}


def test_fail_leaves_the_target_and_the_cursor(bench):
    bench.gate(CONTRACT, "fail", *MERGE)
    assert bench.run(rows("1, 'a', 1, 1")).exit == 0
    result = bench.run(rows("2, 'b', 1, 5000", "3, 'c', -1, 9000000"))
    assert (result.exit, result.codes, bench.ids()) == (1, ["DPONE_CONTRACT_VIOLATED"], [1])
    assert (result.error["path"], result.error["line"], statuses(result)[RANGE]) == (
        PATH,
        8,
        "fail",
    )
    assert bench.run(rows("2, 'b', 1, 5000")).json["loads"][0]["cursor"]["value"] == "5000"
    assert (bench.ids(), bench.system.leftovers(bench.house.root.parent)) == ([1, 2], [])


def test_warn_publishes_and_says_so(bench):
    bench.gate(CONTRACT, "warn")
    result = bench.run(rows("1, 'a', -1, 1"))
    assert (result.exit, bench.ids(), result.json["quality"][0]["passed"]) == (0, [1], False)
    assert [warning["check"] for warning in result.json["warnings"]] == [RANGE]


def test_quarantine_keeps_every_bad_row_with_its_reasons(bench):
    bench.gate(CONTRACT)
    result = bench.run(
        rows(
            "1, '7', -1, 1",
            "2, '7', 1, 1",
            "3, '7', 1, 1",
            "4, '7', 1, 1",
            "5, '8', 1, 1",
            "6, NULL, 1, 1",
            "7, NULL, -1, 1",
        )
    )
    # Of the four rows that share a code, a sound one stays.
    assert bench.ids() == [2, 5, 6]
    assert bench.held() == [(1, UNIQUE, RANGE), (3, UNIQUE), (4, UNIQUE), (7, RANGE)]
    assert bench.held("--rule", RANGE) == [(1, UNIQUE, RANGE), (7, RANGE)]
    failed = {check["id"]: check["rows_failed"] for check in result.json["quality"][0]["checks"]}
    (listed,) = bench.house.json("quarantine", "list").json["quarantines"]
    assert (
        listed["rules"] == {UNIQUE: failed[UNIQUE], RANGE: failed[RANGE]} == {UNIQUE: 3, RANGE: 2}
    )
    assert result.json["loads"][0]["rows_quarantined"] == listed["rows"] == 4
    assert bench.system.leftovers(bench.house.root.parent) == []


def test_there_is_no_cap(bench):
    bench.gate(CONTRACT)
    bench.run("SELECT range AS id, range::TEXT AS code, range % 2 - 1 AS n FROM range(6000)")
    assert (len(bench.ids()), len(bench.held())) == (3000, 3000)


def test_a_tolerated_or_warning_rule_holds_nothing_back(duck):
    tolerant = (
        f"{{property: n, {ours('valueRange', 'mustBeGreaterThan: 0, failIfGreaterThan: 1')}}}"
    )
    duck.gate(
        odcs(
            quality=f"{tolerant}, {{property: code, metric: nullValues, mustBe: 0, severity: warning}}"
        )
    )
    duck.run(rows("1, NULL, -1, 1", "2, 'a', 1, 1"))
    assert (duck.ids(), duck.held()) == ([1, 2], [])


@pytest.mark.parametrize(
    "rule",
    [
        "{metric: rowCount, mustBeGreaterThan: 1}",
        f"{{{ours('expression', 'expression: ghost')}}}",
        "{property: code, metric: nullValues, mustBeGreaterThan: 0}",
    ],
    ids=["once the bad rows are out", "cannot run", "too few nulls"],
)
def test_a_rule_that_blames_no_row_stops_the_load(bench, rule):
    bench.gate(CONTRACT)
    bench.run(rows("9, 'z', 1, 1", "8, 'y', -1, 1"))
    bench.gate(odcs(POSITIVE, rule))
    result = bench.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"))
    assert (result.exit, bench.ids(), bench.held()) == (1, [9], [(8, RANGE)])
    assert result.json["quality"][0]["rows_quarantined"] == 0


def test_a_refresh_with_only_bad_rows_keeps_the_target(bench):
    bench.gate(CONTRACT)
    bench.run(rows("1, 'a', 1, 1"))
    result = bench.run(rows("2, 'b', -1, 1"))
    assert (result.exit, bench.ids(), bench.held()) == (1, [1], [])


def test_a_refresh_replaces_the_quarantine_too(bench):
    bench.gate(CONTRACT)
    for _ in range(2):
        bench.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1", "2, 'b', -1, 1"))
        assert bench.held() == [(2, UNIQUE, RANGE), (2, RANGE)]
    bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 1"))
    assert (bench.ids(), bench.held()) == ([1, 2], [])


@pytest.mark.parametrize(
    "strategy",
    [MERGE, ("incremental_append", (), "v"), ("incremental_merge", ("id",))],
    ids=["merge", "append", "merge of everything"],
)
def test_rows_that_are_read_again_are_not_held_twice(bench, strategy):
    bench.gate(CONTRACT, "quarantine", *strategy)
    first = ("5, 'a', 1, 1", "2, 'b', -1, 1")
    bench.run(rows(*first))
    for _ in range(2):
        result = bench.run(rows(*first, "1, 'a', 1, 1", "4, 'd', 1, 1"))
        assert result.exit == 0
        # Though 1 sorts first, 5 has the code already.
        assert (bench.ids(), bench.held()) == ([4, 5], [(1, UNIQUE), (2, RANGE)])


def test_a_held_row_is_known_after_a_load_that_did_not_read_it(bench):
    bench.gate(CONTRACT, "quarantine", *MERGE)
    bad = ("NULL, 'a', 1, 1", "2, 'b', -1, NULL", "3, 'c', -1, 1")
    for offered in (bad, ("4, 'd', -1, 1",), bad):
        assert bench.run(rows("1, 'z', 1, 1", *offered)).exit == 0
    assert bench.house.json("quarantine", "list").json["quarantines"][0]["rows"] == 4


def test_an_equal_row_that_comes_late_is_held_too(bench):
    bench.gate(odcs(POSITIVE), "quarantine", "incremental_append", (), "v")
    for twins in (2, 3, 3):
        assert bench.run(rows("1, 'a', 1, 1", *["2, 'b', -1, 1"] * twins)).exit == 0
        assert len(bench.held()) == twins


def test_a_load_that_stops_before_its_commit_holds_nothing_and_can_be_repeated(bench, monkeypatch):
    bench.gate(CONTRACT, "quarantine", "incremental_append", (), "v")
    bench.run(rows("1, 'a', 1, 1", "9, NULL, -1, 1"))

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(SqlTarget, "commit", stop)
        bench.offer("t", rows("2, 'b', 1, 2", "3, NULL, -1, 2", "3, NULL, -1, 2"))
        assert bench.house.run("run", "t").exit != 0
    assert (bench.ids(), bench.held()) == ([1], [(9, RANGE)])
    assert (bench.run().exit, bench.ids()) == (0, [1, 2])
    assert bench.held() == [(3, RANGE), (3, RANGE), (9, RANGE)]


def test_a_row_of_any_types_is_known_when_it_is_read_again(bench):
    bench.gate(odcs(POSITIVE), "quarantine", *MERGE)
    odd = "[1, NULL] AS l, {'a': 1} AS s, '\\xFF'::BLOB AS b, 'nan'::DOUBLE AS f, now() AS t, true AS y"
    bench.offer("t", f"SELECT range AS id, -range AS n, 1 AS v, {odd} FROM range(2)")
    assert [bench.run().exit for _ in range(2)] == [0, 0]
    assert bench.house.json("quarantine", "list").json["quarantines"][0]["rows"] == 1


def test_the_newest_good_version_of_a_key_is_published(bench):
    bench.gate(CONTRACT, "quarantine", *MERGE)
    versions = ("1, 'a', 1, 1", "1, 'a', 2, 2", "1, 'a', -1, 3", "2, 'b', -1, 2", "2, 'b', 5, 3")
    for _ in range(2):
        assert bench.run(rows(*versions)).exit == 0
        assert bench.system.rows("t", "id, n") == [(1, 2), (2, 5)]
        assert bench.held() == [(1, RANGE), (2, RANGE)]


def failures(result):
    checks = result.json["quality"][0]["checks"]
    return {check["id"]: check["rows_failed"] for check in checks if check["rows_failed"]}


def listed(bench):
    return bench.house.json("quarantine", "list").json["quarantines"][0]["rules"]


class TestWhenTheNewestVersionClashes:
    @pytest.mark.parametrize("loaded", [False, True], ids=["first load", "later load"])
    def test_the_version_before_it_is_published(self, bench, loaded):
        bench.gate(CONTRACT, "quarantine", *MERGE)
        if loaded:
            bench.run(rows("1, 'a', 1, 1"))
        versions = ("2, 'x', 1, 1", "2, 'b', 2, 2", "2, 'a', 3, 3", "2, 'a', 4, 4", "2, 'c', -1, 5")
        for _ in range(2):
            result = bench.run(rows("1, 'a', 1, 1", *versions))
            assert (result.exit, bench.system.rows("t", "id, code")) == (0, [(1, "a"), (2, "b")])
            assert bench.held() == [(2, UNIQUE), (2, UNIQUE), (2, RANGE)]
            assert failures(result) == listed(bench) == {UNIQUE: 2, RANGE: 1}
        assert bench.system.leftovers(bench.house.root.parent) == []

    @pytest.mark.parametrize(
        "contract",
        [
            odcs("{name: id}, {name: n, relationships: [{to: t.id}]}"),
            odcs(quality=f"{{{ours('expression', 'expression: n NOT IN (SELECT id FROM t)')}}}"),
        ],
        ids=["self-reference", "subquery"],
    )
    def test_each_version_is_judged_in_its_turn(self, bench, contract):
        bench.gate(contract, "quarantine", *MERGE)
        versions = ("2, 'a', 1, 1", "2, 'a', 8, 2", "2, 'a', 9, 3", "3, 'a', 8, 1", "3, 'a', 9, 2")
        result = bench.run(rows("1, 'a', 1, 1", *versions))
        assert bench.system.rows("t", "id, n") == [(1, 1), (2, 1)]
        assert ([row[0] for row in bench.held()], failures(result)) == ([2, 2, 3, 3], listed(bench))

    @pytest.mark.parametrize(("parent", "ids"), [("99", [1, 2]), ("99 + range", [1])])
    def test_a_long_history_neither_stops_the_load_nor_loses_a_row(self, duck, parent, ids):
        duck.gate(odcs("{name: id}, {name: n, relationships: [{to: t.id}]}"), "quarantine", *MERGE)
        history = f"SELECT 2, 'a', {parent}, 2 + range FROM range(500)"
        result = duck.run(f"""{rows("1, 'a', 1, 1", "2, 'a', 1, 1")} UNION ALL {history}""")
        assert (result.exit, duck.ids(), len(duck.held())) == (0, ids, 502 - len(ids))
        assert failures(result) == listed(duck)

    def test_an_older_one_does_not_replace_what_the_target_has(self, bench):
        bench.gate(CONTRACT, "quarantine", *MERGE)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 3"))
        bench.run(rows("2, 'old', 1, NULL", "2, 'a', 1, 4"))
        assert bench.system.rows("t", "id, code") == [(1, "a"), (2, "b")]


class TestOverlappingUniqueRules:
    BOTH = odcs("{name: code, unique: true}, {name: n, unique: true}")

    @pytest.mark.parametrize(
        ("batch", "ids"),
        [
            (("1, 'a', 1, 1", "2, 'a', 2, 1", "3, 'b', 2, 1"), [1, 3]),
            (("1, 'a', 1, 1", "2, 'b', 1, 1", "3, 'b', 2, 1"), [1, 3]),
            (("1, 'a', 1, 1",) * 3, [1]),
            ([f"{n}, '{n // 2}', {(n + 1) // 2}, 1" for n in range(12)], [0, 2, 4, 6, 8, 10]),
        ],
        ids=["by the first", "by the second", "twins", "a chain"],
    )
    def test_a_row_that_goes_costs_no_other_its_place(self, bench, batch, ids):
        bench.gate(self.BOTH)
        result = bench.run(rows(*batch))
        assert (bench.ids(), len(bench.held())) == (ids, len(batch) - len(ids))
        assert failures(result) == listed(bench)
        assert bench.system.leftovers(bench.house.root.parent) == []

    def test_nor_does_one_that_clashes_with_the_target(self, bench):
        bench.gate(self.BOTH, "quarantine", *MERGE)
        bench.run(rows("1, 'a', 1, 1"))
        bench.run(rows("2, 'a', 2, 2", "3, 'b', 2, 2"))
        assert bench.ids() == [1, 3]

    @pytest.mark.parametrize("seed", range(5))
    def test_every_key_is_accounted_for(self, duck, seed):
        """Each version is published, held, or older than the published one."""
        pick = random.Random(seed).randrange
        batch = [(pick(25), str(pick(30)), pick(-2, 30), v) for v in range(60)]
        duck.gate(
            odcs(
                "{name: code, unique: true}, {name: n, unique: true, logicalTypeOptions: {minimum: 0}}"
            ),
            "quarantine",
            *MERGE,
        )
        assert duck.run(rows(*(str(row)[1:-1] for row in batch))).exit == 0
        published = dict(duck.system.rows("t", "id, v"))
        held = {v for (v,) in duck.system.rows("t__quarantine", "v")}
        assert all(v in held or v <= published.get(id_, -1) for id_, _, _, v in batch)
        assert not held & set(published.values())
        assert (
            duck.house.json("contract", "test", "c@v1", "--connection", duck.system.ref).exit == 0
        )


def test_a_new_column_reaches_the_quarantine(bench):
    bench.gate(CONTRACT, "quarantine", *MERGE)
    bench.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"))
    assert (
        bench.run("SELECT 3::BIGINT AS id, 'c' AS code, -1 AS n, 2 AS v, 'new' AS extra").exit == 0
    )
    page = bench.house.json("quarantine", "show", "t").json["page"]
    assert [row["values"]["extra"] for row in page] == [None, "new"]


class TestAsTheTableWillBe:
    def test_a_value_may_pass_from_one_row_to_another(self, bench):
        bench.gate(CONTRACT, "fail", *MERGE)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 1"))
        assert bench.run(rows("1, 'b', 1, 2", "2, 'a', 1, 2")).exit == 0
        assert statuses(bench.run(rows("3, 'a', 1, 3")))[UNIQUE] == "fail"

    def test_a_held_update_leaves_its_old_value_in_the_way(self, bench):
        bench.gate(CONTRACT, "quarantine", *MERGE)
        bench.run(rows("1, 'a', 1, 1"))
        bench.run(rows("1, 'z', -1, 2", "2, 'a', 1, 2"))
        assert (bench.system.rows("t", "id, code"), bench.held()) == (
            [(1, "a")],
            [(1, RANGE), (2, UNIQUE)],
        )

    def test_a_parent_may_be_published_staged_or_held(self, bench):
        bench.gate(
            odcs(f"{POSITIVE}, {{name: id}}, {{name: code, relationships: [{{to: t.id}}]}}"),
            "quarantine",
            *MERGE,
        )
        bench.run(rows("1, NULL, 1, 1"))
        bench.run(
            rows("2, '1', 1, 2", "3, '2', 1, 2", "4, '1', -1, 2", "5, '4', 1, 2", "6, '5', 1, 2")
        )
        orphan = "t.code.referentialIntegrity"
        assert (bench.ids(), bench.held()) == ([1, 2, 3], [(4, RANGE), (5, orphan), (6, orphan)])

    def test_whole_table_rules_count_what_stays(self, bench):
        whole = (
            "{metric: rowCount, mustBe: 2}, {type: sql, query: 'SELECT sum(n) FROM t', mustBe: 30}"
        )
        bench.gate(odcs(quality=whole), "fail", *MERGE)
        assert bench.run(rows("1, 'a', 10, 1", "2, 'b', 20, 1")).exit == 0
        assert bench.run(rows("2, 'c', 20, 2")).exit == 0
        assert set(statuses(bench.run(rows("3, 'd', 1, 3"))).values()) == {"fail"}

    def test_an_anomaly_is_judged_by_the_published_rows(self, bench):
        bench.gate(odcs(quality=f"{{property: n, {ours('anomaly')}}}"), "quarantine", *MERGE)
        bench.run(rows(*(f"{n}, 'a', {100 + n}, 1" for n in range(10))))
        bench.run(rows(*(f"{n}, 'a', 9000, 2" for n in range(10, 60)), "60, 'a', 104, 2"))
        assert (len(bench.held()), bench.ids()[-1]) == (50, 60)


class TestReplay:
    def replay(self, bench, *flags):
        result = bench.house.json("quarantine", "replay", "t", *flags)
        return tuple(result.json[key] for key in ("published", "still_failing", "superseded"))

    @pytest.mark.parametrize(
        "strategy", [MERGE, ("incremental_append", (), "v"), ()], ids=["merge", "append", "refresh"]
    )
    def test_it_is_checked_again(self, bench, strategy):
        bench.fill("parents", values("id", "'a'"))
        link = "{name: code, relationships: [{to: parents.id}]}"
        bench.gate(odcs(f"{link}, {POSITIVE}"), "quarantine", *strategy)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 2", "3, 'b', -1, 3"))
        assert self.replay(bench) == (0, 2, 0)
        bench.fill("parents", values("id", "'a'", "'b'"))
        assert self.replay(bench) == (1, 1, 0)
        assert (bench.ids(), [row[0] for row in bench.held()]) == ([1, 2], [3])
        result = bench.run()
        assert (result.exit, bench.ids(), bench.system.leftovers(bench.house.root.parent)) == (
            0,
            [1, 2],
            [],
        )
        assert "DPONE_LOAD_RELOADED" not in result.stdout

    @pytest.mark.parametrize(
        ("cursor", "outcome", "codes"),
        [("v", (2, 0, 1), ["newest", "b2", "c"]), (None, (1, 0, 2), ["newest", "b", "c"])],
    )
    def test_it_never_overwrites_a_newer_row(self, bench, cursor, outcome, codes):
        bench.gate(CONTRACT, "quarantine", *MERGE[:2], cursor)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 1"))
        bench.run(rows("1, 'a2', -1, 2", "2, 'b2', -1, 2", "3, 'c', -1, 2"))
        bench.run(rows("1, 'newest', 1, 3"))
        bench.gate(odcs("{name: id}"), "quarantine", *MERGE[:2], cursor)
        assert self.replay(bench) == outcome
        assert [code for _, code in bench.system.rows("t", "id, code")] == codes
        assert self.replay(bench) == (0, 0, outcome[2])

    def test_it_keeps_every_row_of_a_full_refresh(self, bench):
        bench.gate(CONTRACT)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', 1, 1", "3, 'c', -1, 1"))
        bench.gate(odcs("{name: id}"))
        assert (self.replay(bench), bench.ids()) == ((1, 0, 0), [1, 2, 3])

    def test_it_releases_a_row_that_a_later_load_has_published(self, bench):
        bench.gate(CONTRACT, "quarantine", *MERGE)
        bench.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"))
        bench.gate(odcs("{name: id}"), "quarantine", *MERGE)
        bench.run()  # The row is now in both tables.
        assert (self.replay(bench), bench.ids(), bench.held()) == ((1, 0, 0), [1, 2], [])

    def test_one_row_that_was_corrected_in_place(self, duck):
        duck.gate(CONTRACT, "quarantine", *MERGE)
        duck.run(rows("1, 'a', -1, 1", "2, 'b', -1, 1"))
        duck.system.sql("UPDATE t__quarantine SET n = 5")
        first = duck.house.json("quarantine", "show", "t").json["page"][0]
        assert self.replay(duck, "--id", first["id"]) == (1, 0, 0)
        assert (duck.ids(), len(duck.held())) == ([int(first["values"]["id"])], 1)

    @pytest.mark.parametrize(
        "strategy", [MERGE, ("incremental_append", (), "v")], ids=["merge", "append"]
    )
    def test_a_lookback_does_not_bring_a_corrected_row_back(self, duck, strategy):
        duck.gate(odcs(POSITIVE), "quarantine", *strategy)
        duck.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"))
        duck.system.sql("UPDATE t__quarantine SET n = 5")
        assert (duck.run().exit, len(duck.held())) == (0, 1)
        assert self.replay(duck) == (1, 0, 0)
        assert (duck.run().exit, duck.held(), duck.ids()) == (0, [], [1, 2])

    def test_an_older_version_that_is_read_again_does_not_undo_it(self, bench):
        versions = rows("1, 'a', 1, 1", "1, 'a', -1, 2")
        bench.gate(CONTRACT, "quarantine", *MERGE)
        bench.run(versions)
        bench.gate(odcs("{name: id}"), "quarantine", *MERGE)
        assert self.replay(bench) == (1, 0, 0)
        bench.gate(CONTRACT, "quarantine", *MERGE)
        (load,) = bench.run(rows("1, 'a', 1, NULL", "1, 'a', -1, 2")).json["loads"]
        assert (load["rows_read"], bench.system.rows("t", "id, v"), bench.held()) == (
            2,
            [(1, 2)],
            [],
        )

    def test_a_corrected_version_is_published_though_a_newer_one_still_fails(self, duck):
        duck.gate(CONTRACT, "quarantine", *MERGE)
        duck.run(rows("1, 'a', -1, 1", "1, 'a', -1, 2"))
        duck.system.sql("UPDATE t__quarantine SET n = 5 WHERE v = 1")
        assert self.replay(duck) == (1, 1, 0)

    def test_a_tolerance_lets_no_bad_row_out(self, duck):
        rule = ours("valueRange", "mustBeGreaterThan: 0, failIfGreaterThan: 1")
        duck.gate(odcs(quality=f"{{property: n, {rule}}}"), "quarantine", *MERGE)
        duck.run(rows("1, 'a', -1, 1", "2, 'b', -1, 1"))
        duck.system.sql("UPDATE t__quarantine SET n = 5 WHERE id = 1")
        assert (self.replay(duck), duck.ids()) == ((1, 1, 0), [1])

    def test_it_need_not_be_as_large_as_a_load(self, duck):
        duck.house.write(PATH, CONTRACT)
        gates = [{"type": "min_rows", "threshold": 2, "side": "source"}]
        duck.define("t", {"contract": "c@v1", "on_fail": "quarantine", "gates": gates}, *MERGE)
        duck.run(rows("1, 'a', 1, 1", "2, 'b', 1, 1", "3, 'c', -1, 1"))
        duck.system.sql("UPDATE t__quarantine SET n = 5")
        assert self.replay(duck) == (1, 0, 0)

    def test_it_is_recorded_apart_from_the_loads(self, duck):
        duck.gate(CONTRACT, "quarantine", *MERGE)
        duck.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"))
        duck.house.append("dpone.yaml", "alerts: [{notifier: nobody}]\n")
        assert duck.house.json("quarantine", "replay", "t").json["warnings"] == []
        duck.system.sql("UPDATE t__quarantine SET n = 5")
        self.replay(duck)

        def audits(*flags):
            found = duck.house.json("results", "list", *flags).json["audits"]
            return [(audit["origin"], audit["job"], audit["verdict"]) for audit in found]

        assert audits("--origin", "replay") == [("replay", "t", "pass"), ("replay", "t", "fail")]
        assert audits("--latest") == [("gate", "t", "fail")]

    def test_with_nothing_loaded_or_held(self, bench):
        bench.gate(CONTRACT)
        assert bench.house.json("quarantine", "list").json["quarantines"] == []
        bench.run(rows("1, 'a', 1, 1"))
        assert self.replay(bench) == (0, 0, 0)


def test_purge(bench):
    bench.gate(CONTRACT, "quarantine", *MERGE)
    bench.run(rows("1, 'a', 1, 1", "2, 'a', 1, 1", "3, 'c', -1, 1"), "--run-id", "one")
    bench.run(rows("4, 'd', -1, 2"), "--run-id", "two")

    def purge(*flags):
        return bench.house.json("quarantine", "purge", "t", *flags)

    assert purge().exit == purge("--all", "--rule", RANGE).exit == 2
    assert (
        purge("--before", "2020-01-01").json["purged"] == purge("--rule", "t.n").json["purged"] == 0
    )
    assert purge("--rule", RANGE, "--run-id", "one").json["purged"] == 1
    assert bench.held() == [(2, UNIQUE), (4, RANGE)]
    assert (purge("--all").json["purged"], bench.held(), bench.ids()) == (2, [], [1])


def test_a_retried_append_without_a_cursor_doubles_nothing(bench):
    bench.gate(odcs(POSITIVE), "quarantine", "incremental_append", allow_non_empty=True)
    for run_id in ("monday", "monday", "tuesday"):
        bench.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"), "--run-id", run_id)
    assert (bench.ids(), bench.held()) == ([1, 1], [(2, RANGE), (2, RANGE)])


def test_a_sample_applies_the_contract_but_for_whole_table_rules(duck):
    link = "{name: code, relationships: [{to: parents.id}]}"
    duck.gate(odcs(f"{link}, {POSITIVE}", "{metric: rowCount, mustBeGreaterThan: 1000}"), "fail")
    flags = ("--sample", 1, "--target", "temporary")
    (sample,) = duck.run(rows("1, 'a', 1, 1", "2, 'b', -1, 1"), *flags).json["results"]
    assert [check["status"] for check in sample["quality"]["checks"]] == [
        "pass",
        "skipped",
        "pass",
        "skipped",
    ]
    assert duck.run(rows("2, 'b', -1, 1"), *flags).codes == ["DPONE_CONTRACT_VIOLATED"]
    assert duck.system.sql("SELECT count(*) FROM duckdb_tables()") == [(0,)]


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ({"type": "min_rows", "threshold": 3}, "pass"),
        ({"type": "min_rows", "threshold": 3, "side": "source"}, "fail"),
        ({"type": "min_rows", "threshold": 4, "severity": "warning"}, "warn"),
        ({"type": "not_null"}, "pass"),
        ({"type": "not_null", "columns": ["id", "code"]}, "fail"),
        ({"type": "not_null", "column": "code", "tolerance": {"mode": "pct", "value": 50}}, "pass"),
        ({"type": "unique", "column": "n"}, "fail"),
        ({"type": "accepted_values", "column": "n", "values": [1, 2]}, "pass"),
        ({"type": "custom_sql", "sql": "SELECT count(*) FROM t WHERE n = 1"}, "fail"),
        ({"type": "row_count_reconciliation"}, "fail"),
        ({"type": "row_count_reconciliation", "tolerance": {"value": 1}}, "pass"),
        ({"type": "typed_hash_reconciliation"}, "unsupported"),
    ],
    ids=json.dumps,
)
def test_gates_are_the_same_checks(duck, gate, status):
    duck.define("t", None, *MERGE)
    duck.run(rows("1, 'a', 1, 1"))
    duck.define("t", {"gates": [gate]}, *MERGE)
    result = duck.run(rows("2, NULL, 1, 2", "3, 'c', 2, 2"))
    assert (list(statuses(result).values()), result.exit) == (
        [status],
        int(status not in ("pass", "warn")),
    )


def test_a_word_among_numbers_stops_the_load_at_its_line(house):
    house.write(PATH, odcs("{name: id}, {name: n, logicalType: integer}"))
    quality = "quality: {contract: c@v1, on_fail: quarantine}"
    house.define("t", from_file("t.csv", null_values=["-"]), extra=quality)
    house.write("data/t.csv", "id,n\n1,5\n")
    house.load("t")
    house.write("data/t.csv", "id,n\n1,\n2,-\n3, 7\n4,CANARY\n")
    result = house.json("run", "t")
    assert (result.exit, result.error["path"], result.error["line"]) == (4, "data/t.csv", 5)
    assert "CANARY" not in result.stdout
