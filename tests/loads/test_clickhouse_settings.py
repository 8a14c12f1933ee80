"""No setting and no policy of a ClickHouse server shortens or changes a load."""

from contextlib import closing

import pytest

from tests.loads import systems
from tests.loads.clickhouse_front import PROFILE
from tests.loads.warehouse import from_sql
from tests.support import needs

ROWS = "SELECT range::int AS id, {} AS v FROM range({})"


def merged(house, clickhouse, value, count):
    house.sql(f"CREATE OR REPLACE TABLE s AS {ROWS.format(value, count)}")
    house.define("it", from_sql("FROM s"), clickhouse.sink("t", "incremental_merge", ["id"]))
    return house.json("run", "it")


def totals(clickhouse):
    return clickhouse.sql("SELECT count(), sum(v) FROM t")[0]


@pytest.fixture
def profile(monkeypatch):
    def change(**settings):
        for name, value in settings.items():
            monkeypatch.setitem(PROFILE, name, str(value).replace("'", "''"))

    return change


@pytest.mark.parametrize("what", ["set", "distinct", "sort", "group_by"])
def test_to_reach_a_limit_is_an_error(house, system, profile, what):
    query = {
        "set": "SELECT number FROM numbers(200000) WHERE number IN (SELECT * FROM numbers(200000))",
        "distinct": "SELECT DISTINCT number FROM numbers(200000)",
        "sort": "SELECT number FROM numbers(200000) ORDER BY -number",
        "group_by": "SELECT number FROM numbers(200000) GROUP BY number",
    }[what]
    house.define("it", system("clickhouse-http").source(query=query))
    limit = f"max_rows_{'in' if what in ('set', 'distinct') else 'to'}_{what}"
    profile(**{limit: 5000, f"{what}_overflow_mode": "break"})
    assert house.json("run", "it").codes == ["DPONE_LOAD_SOURCE_FAILED"]


def test_a_merge_under_a_limit_on_sets_doubles_no_key(house, system, profile):
    clickhouse = system("clickhouse-http")
    merged(house, clickhouse, 1, 1000)
    profile(max_rows_in_set=100, set_overflow_mode="break", max_block_size=50)
    assert merged(house, clickhouse, 2, 1000).codes == ["DPONE_LOAD_SINK_FAILED"]
    assert totals(clickhouse) == (1000, 1000)


def test_a_profile_does_not_change_what_a_query_means(house, system, profile):
    clickhouse = system("clickhouse-http")
    clickhouse.sql(
        "CREATE TABLE t (id Int32) ENGINE = ReplacingMergeTree ORDER BY id",
        "INSERT INTO t SETTINGS optimize_on_insert = 0 VALUES (1), (1), (2)",
    )
    answers = {
        "count() FROM t": "3",
        "count() FROM numbers(1) a JOIN (SELECT 0 number FROM numbers(2)) b USING number": "2",
        "b.n FROM numbers(1) a LEFT JOIN (SELECT 5::UInt64 n) b ON a.number = b.n": "0",
        "sum(number) FROM numbers(0)": "0",
        "materialize(NULL::Nullable(Int8)) IN (1, NULL)": None,
        "toDateTime(0)": "1970-01-01 00:00:00",
    }
    query = ", ".join(f"toString((SELECT {sql})) AS c{n}" for n, sql in enumerate(answers))
    house.define(
        "it", clickhouse.source(query=f"SELECT {query}, (1, 'a')::Tuple(n Int8, s String) t")
    )
    profile(
        final=1,
        additional_table_filters="{'t': 'id > 1'}",
        join_default_strictness="ANY",
        join_use_nulls=1,
        aggregate_functions_null_for_empty=1,
        transform_null_in=1,
        date_time_output_format="unix_timestamp",
        output_format_json_named_tuples_as_objects=0,
        describe_include_subcolumns=1,
        extremes=1,
        limit=1,
    )
    house.load("it")
    assert house.sql("FROM raw.it") == [(*answers.values(), '{"n":1,"s":"a"}')]


@pytest.mark.parametrize("setting", [{"offset": 1}, {"additional_result_filter": "0"}])
def test_a_profile_that_leaves_rows_out_of_every_result_is_named(house, system, profile, setting):
    house.define("it", system("clickhouse-http").source(query="SELECT * FROM numbers(3)"))
    profile(**setting)
    result = house.json("run", "it")
    assert result.codes == ["DPONE_CONNECTION_DENIED"]
    assert "profile" in result.error["fix"]


def test_a_load_over_150_partitions(house, system):
    clickhouse = system("clickhouse")
    clickhouse.sql(
        "CREATE TABLE t (id Int32, v Int32) ENGINE = MergeTree PARTITION BY id ORDER BY id"
    )
    for value in (1, 2):
        assert merged(house, clickhouse, value, 150).codes == []
        assert totals(clickhouse) == (150, 150 * value)


@pytest.mark.parametrize("name", ["t", "default.t"])
def test_a_target_with_a_filter_is_refused(house, system, profile, name):
    clickhouse = system("clickhouse-http")
    profile(additional_table_filters="{'another': 'id < 500'}")
    merged(house, clickhouse, 1, 1000)
    assert merged(house, clickhouse, 1, 1000).codes == []
    profile(additional_table_filters=f"{{'{name}': 'id < 500'}}")
    result = merged(house, clickhouse, 2, 10)
    assert result.codes == ["DPONE_CONNECTION_DENIED"]
    assert "`additional_table_filters`" in result.error["message"]
    assert totals(clickhouse) == (1000, 1000)


@pytest.fixture
def with_policies(house, tmp_path):
    """An embedded engine whose user may create row policies."""
    needs(None, "chdb", "clickhouse_connect")
    import chdb

    (tmp_path / "users.xml").write_text(
        "<clickhouse><profiles><default/></profiles><users><default><password/>"
        "<access_management>1</access_management></default></users></clickhouse>"
    )
    (tmp_path / "config.xml").write_text(
        f"<clickhouse><users_config>{tmp_path}/users.xml</users_config>"
        f"<access_control_path>{tmp_path}/access/</access_control_path></clickhouse>"
    )
    made = systems.clickhouse_system(tmp_path / "engine")
    house.connect(made.ref, made.entry)
    with closing(chdb.connect(f"{tmp_path}/engine?config-file={tmp_path}/config.xml")):
        yield made


@pytest.mark.parametrize("on", ["default.t", "default.*"])
def test_a_target_with_a_row_policy_is_refused(house, with_policies, on):
    merged(house, with_policies, 1, 1000)
    with_policies.sql(f"CREATE ROW POLICY half ON {on} USING id < 500 TO ALL")
    result = merged(house, with_policies, 2, 10)
    assert result.codes == ["DPONE_CONNECTION_DENIED"]
    assert "row policy" in result.error["message"]
    with_policies.sql(f"ALTER ROW POLICY half ON {on} USING 1")
    assert merged(house, with_policies, 2, 10).codes == []
    assert totals(with_policies) == (1000, 1010)
