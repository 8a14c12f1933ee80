"""The settings under which no server and no profile can shorten or change a result."""

import json
import re

from clickhouse_connect.driver.client import Client

# These come first, because a profile could use them to cut the list of its own settings short.
_WHOLE_RESULTS: dict[str, str | int] = {
    "limit": 0,
    "offset": 0,
    "additional_result_filter": "",
    "additional_table_filters": "{}",
    "read_overflow_mode": "throw",
    "result_overflow_mode": "throw",
    "timeout_overflow_mode": "throw",
    "use_query_cache": 0,
}
_READING: dict[str, str | int] = {
    "session_timezone": "UTC",
    "output_format_json_quote_64bit_integers": 0,
    "output_format_arrow_string_as_string": 1,
    "output_format_arrow_compression_method": "none",
}
# By default NULL would become 0, and a repeated batch might be dropped or acknowledged early.
_WRITING: dict[str, str | int] = {
    "input_format_null_as_default": 0,
    "insert_null_as_default": 0,
    "insert_deduplicate": 0,
    "async_insert": 0,
    "mutations_sync": 2,
    "min_insert_block_size_bytes": 32 * 2**20,
    "max_insert_threads": 4,
    "max_partitions_per_insert_block": 0,
    "max_table_size_to_drop": 0,
    "max_partition_size_to_drop": 0,
}
# Later versions have these, which overrule `insert_deduplicate`.
_LATER_WRITING = {"deduplicate_insert": "disable", "deduplicate_insert_select": "disable"}
# Where a server has one of these and has changed it, it gets its default back. Limits on time,
# memory and rows stay as they are: with these, to reach one is an error.
_RESET = re.compile(
    r"""
    # Rows that are left out, or added.
      \w*overflow_mode\w* | final | apply_deleted_mask | apply_patch_parts | extremes
    | filter | select | order | sort | page | discard_query_data | run_query_in_background
    | skip_unavailable_shards | distributed_(group_by_no_merge|product_mode)
    | parallel_replica(s_count|_offset) | partial_result_on_first_cancel
    | use_skip_indexes_if_final(_exact_mode)? | do_not_merge_across_partitions_select_final
    | asterisk_include_\w+ | describe_(compact_output|include_\w+)
    | \w+_(skip_empty_files|empty_if_not_exists|ignore_file_doesnt_exist)
    # What SQL means.
    | join_(use_nulls|default_strictness|any_take_last_row) | any_join_distinct_right_table_keys
    | transform_null_in | (union|intersect|except)_default_mode | group_by_use_nulls
    | aggregate_functions_null_for_empty | empty_result_for_aggregation_\w+
    | count_distinct_implementation | prefer_column_name_to_alias
    | enable_(positional_arguments|order_by_all) | least_greatest_legacy_null_behavior
    # How values are converted, read and written.
    | cast_(keep_nullable|ipv4_ipv6_default_on_conversion_error) | decimal_check_overflow
    | date_time_(overflow_behavior|output_format|64_output_format\w+) | precise_float_parsing
    | check_conversion_from_numbers_to_enum | bool_(true|false)_representation
    | interval_output_format | type_json_skip_\w+
    | output_format_(json_|decimal_|float_|trim_|always_|arrow_(low_card|variant|uuid|date))\w+
    | input_format_(allow_errors_|ipv[46]_|arrow_case_|defaults_for_)\w+
    # What is written, and whether it is there when the statement ends.
    | insert_deduplication_token | data_type_default_nullable
    | flatten_nested | alter_sync | create_if_not_exists | ignore_drop_queries_probability
    | implicit_transaction
    """,
    re.VERBOSE,
)
_CHANGED = "SELECT groupArray([name, `default`]) FROM system.settings WHERE value != `default`"


def apply_settings(client: Client, *, read_only: bool, timeout_seconds: int | None) -> None:
    """Raises the driver's errors, as when the user may not change one."""
    ours = _WHOLE_RESULTS | _READING | ({} if read_only else _WRITING)
    if not read_only:
        ours |= {name: to for name, to in _LATER_WRITING.items() if name in client.server_settings}
    if timeout_seconds:
        ours["max_execution_time"] = timeout_seconds
    for name, value in ours.items():
        client.set_client_setting(name, value)
    # Versions differ in the settings that they know, so the server lists its own.
    plain = {"output_format_json_array_of_rows": 0, "empty_result_for_aggregation_by_empty_set": 0}
    listed = client.raw_query(_CHANGED, settings=plain, fmt="JSONCompactEachRow")
    for name, default in json.loads(listed.splitlines()[0])[0]:
        if name not in ours and _RESET.fullmatch(name):
            client.set_client_setting(name, default)
    if read_only and client.get_client_setting("readonly") in (None, "0"):
        client.set_client_setting("readonly", 2)
