"""A file is known by its path and content, and not by the rows in it."""

import shutil

import pytest

from tests.loads.conftest import SINKS
from tests.loads.feeds import APPEND, MERGE, FileFeed
from tests.loads.outside import correct_held_rows
from tests.loads.warehouse import from_file


@pytest.fixture
def files(house, system):
    return lambda columns, kind="duckdb": FileFeed(house, system(kind), columns)


class TestAppend:
    @pytest.mark.parametrize(
        ("kind", "cursor"), [*((kind, "day") for kind in SINKS), ("duckdb", None)]
    )
    def test_a_late_file_is_loaded_and_no_file_is_read_twice(self, files, kind, cursor):
        feed = files("id, day", kind)
        feed.define(APPEND, cursor=cursor)
        feed.load(2, "2, TIMESTAMP '2024-01-02'")
        late = feed.load(1, "1, TIMESTAMP '2024-01-01'")
        assert feed.target() == [1, 2]
        assert (late["rows_read"], feed.load()["rows_read"]) == (1, 0)

    def test_a_changed_file_adds_only_rows_that_it_never_had(self, files):
        feed = files("id")
        feed.define(APPEND)
        feed.load(1, "1", "2", "2")
        feed.load(1, "2", "3")
        feed.load(1, "1", "2", "2", "2", "3")
        assert feed.target() == [1, 2, 2, 2, 3]

    def test_a_file_that_is_touched_or_returns_adds_nothing(self, files):
        feed = files("id")
        feed.define(APPEND)
        feed.load(1, "1")
        feed.path(1).touch()
        feed.load(2, "2")
        feed.path(1).unlink()
        feed.load()
        feed.load(1, "1")
        assert feed.target() == [1, 2]

    @pytest.mark.parametrize(("key", "ids"), [((), [1, 1]), ("id", [1])], ids=["keyless", "keyed"])
    def test_the_same_bytes_under_a_new_name(self, house, files, key, ids):
        feed = files("id")
        feed.define(APPEND, key, cursor="id")
        feed.load(1, "1")
        shutil.copy(feed.path(1), feed.path(2))
        result = house.json("run", "t")
        assert (result.exit, feed.target()) == (0, ids)
        assert "DPONE_LOAD_FILE_REPEATED" in [each["code"] for each in result.json["warnings"]]

    @pytest.mark.parametrize(("kind", "key"), [*((kind, ()) for kind in SINKS), ("duckdb", "id")])
    def test_a_new_file_that_lacks_a_column_loses_no_row(self, files, kind, key):
        feed = files("id, n", kind)
        feed.define(APPEND, key)
        feed.load(1, "1, 5")
        feed.path(1).unlink()
        feed.columns = "id"
        feed.load(2, "1")
        assert feed.target("id, n") == [(1, 5), (1, None)]

    def test_with_a_key_a_row_that_differs_only_in_a_new_column_is_a_version(self, files):
        feed = files("id")
        feed.define(APPEND, "id")
        feed.load(1, "1", "2")
        feed.columns = "id, n"
        feed.load(2, "1, 5", "2, NULL")
        assert feed.target("id, n") == [(1, 5), (1, None), (2, None)]

    def test_a_key_can_be_removed_and_added_again(self, files):
        feed = files("id")
        for last, key in enumerate(["id", (), "id"], start=1):
            feed.define(APPEND, key)
            feed.load(1, *map(str, range(1, last + 1)))
        assert feed.target() == [1, 2, 3]

    def test_with_a_key_rows_that_were_there_before_are_not_added(self, files):
        feed = files("id")
        feed.sink.sql("CREATE TABLE t AS SELECT 1 AS id")
        feed.define(APPEND, "id", allow_non_empty=True)
        feed.load(1, "2")
        feed.load(2, "1", "3")
        assert feed.target() == [1, 2, 3]

    @pytest.mark.parametrize("kind", SINKS)
    def test_with_a_key_a_replayed_correction_is_not_added_again(self, house, files, kind):
        feed = files("id, n", kind)
        feed.define(APPEND, "id", gated=True)
        feed.load(1, "1, 0", "2, -1")
        correct_held_rows(feed.sink, "id = 2")
        assert house.json("quarantine", "replay", "t").exit == 0
        feed.load(2, "2, 1", "3, 0")
        assert feed.target() == [1, 2, 3]

    def test_a_folder_that_has_become_empty_is_an_error(self, house, files):
        feed = files("id")
        feed.define(APPEND, cursor="id")
        feed.load(1, "1")
        feed.path(1).unlink()
        assert house.json("run", "t").codes == ["DPONE_LOAD_SOURCE_FAILED"]
        assert feed.target() == [1]


class TestMerge:
    def test_an_earlier_file_does_not_win_once_the_glob_changes(self, house, files):
        feed = files("id, status")
        feed.define(MERGE, "id")
        feed.deliver(1, "1, 'old'")
        feed.load(2, "1, 'new'")
        feed.path(2).unlink()
        house.define("t", from_file("*.parquet"), feed.sink.sink("t", MERGE, "id"))
        feed.load()
        assert feed.target("status") == ["new"]

    @pytest.mark.parametrize("together", [False, True], ids=["in turn", "in one load"])
    def test_a_later_file_corrects_an_earlier_one(self, files, together):
        feed = files("id, status")
        feed.define(MERGE, "id")
        feed.deliver(1, "1, 'wrong'", "2, 'right'")
        if not together:
            feed.load()
        feed.load(2, "1, 'corrected'")
        assert feed.target("id, status") == [(1, "corrected"), (2, "right")]

    @pytest.mark.parametrize("kind", SINKS)
    def test_the_later_name_wins_though_it_came_first_and_is_gone(self, files, kind):
        feed = files("id, status", kind)
        feed.define(MERGE, "id")
        feed.load(2, "1, 'corrected'")
        feed.path(2).unlink()
        feed.load(1, "1, 'wrong'", "2, 'right'")
        assert feed.target("id, status") == [(1, "corrected"), (2, "right")]

    def test_a_later_name_that_changed_no_value_still_wins(self, files):
        feed = files("id, status")
        feed.define(MERGE, "id")
        feed.load(1, "1, 'open'")
        feed.load(3, "1, 'open'")
        feed.load(2, "1, 'closed'")
        assert feed.target("status") == ["open"]

    def test_a_changed_file_replaces_its_own_rows_and_no_later_ones(self, files):
        feed = files("id, status")
        feed.define(MERGE, "id")
        feed.load(1, "1, 'first'", "2, 'first'")
        feed.load(2, "2, 'second'")
        feed.load(1, "1, 'changed'", "2, 'changed'")
        assert feed.target("id, status") == [(1, "changed"), (2, "second")]

    @pytest.mark.parametrize(
        ("kind", "older"), [*((kind, "'2024-01-01 10:00'") for kind in SINKS), ("duckdb", "NULL")]
    )
    def test_an_older_version_never_replaces_a_newer_one(self, files, kind, older):
        feed = files("id, status, changed", kind)
        feed.define(MERGE, "id", cursor="changed")
        feed.load(1, "1, 'paid', TIMESTAMP '2024-01-01 10:30'")
        feed.path(1).unlink()
        feed.load(2, f"1, 'new', {older}::TIMESTAMP")
        assert feed.target("status") == ["paid"]

    def test_two_versions_that_tie_within_a_file_are_refused(self, house, files):
        feed = files("id, status, version")
        feed.define(MERGE, "id", cursor="version")
        feed.load(1, "1, 'new', 1")
        feed.deliver(2, "1, 'paid', 2", "1, 'lost', 2")
        assert house.json("run", "t").codes == ["DPONE_LOAD_KEY_INVALID"]
        assert feed.target("status") == ["new"]


@pytest.mark.parametrize(
    ("kind", "mode", "first"),
    [
        *((kind, MERGE, "id,amount\n") for kind in SINKS),
        ("duckdb", APPEND, "id,amount\n"),
        ("duckdb", "full_refresh", "id,amount\n"),
        *((kind, MERGE, "id,amount\n1,\n") for kind in SINKS),
        ("duckdb", "full_refresh", "id,amount\n1,\n"),
    ],
)
def test_a_column_without_values_does_not_become_text_for_good(house, system, kind, mode, first):
    sink = system(kind)
    options = {"allow_empty": True} if mode == "full_refresh" else {}
    key = "id" if mode == MERGE else ()
    house.define("t", from_file("day*.csv"), sink.sink("t", mode, key, **options))
    house.write("data/day1.csv", first)
    house.load("t")
    house.write("data/day2.csv", "id,amount\n9,9\n10,10\n")
    house.load("t")
    assert sink.rows("t", "max(id) AS a, max(amount) AS b") == [(10, 10)]
