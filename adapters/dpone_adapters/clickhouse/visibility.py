"""Refuses a target that hides rows. A load copies what it can see, and would drop the rest."""

import ast
import re

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import ConnectionCode
from dpone_adapters.clickhouse.session import ClickHouseSession

_POLICY_STEP = re.compile(r"\W*(Row level filter|Filter \(Row)")


def require_all_rows_visible(session: ClickHouseSession, table: Table) -> None:
    """`table` must exist."""
    # The client listed the profile's settings before the session replaced this one.
    profile = session.client.server_settings.get("additional_table_filters")
    filtered = ast.literal_eval(profile.value or "{}") if profile else {}
    if filtered.keys() & {table.name, f"{table.schema or session.database}.{table.name}"}:
        raise ConnectionCode.DENIED.error(
            f"The setting `additional_table_filters` may hide rows of `{table}` from a load.",
            fix="Give the sink a user whose profile has no filter for that table.",
        )
    # Unlike system.row_policies, the plan needs no right, and has only what applies to this user.
    plan = session.rows(f"EXPLAIN actions = 1 SELECT 1 FROM {session.name(table)}")
    if any(_POLICY_STEP.match(line) for (line,) in plan):
        raise ConnectionCode.DENIED.error(
            f"A row policy may hide rows of `{table}`, which a load would lose.",
            fix="Give the connection's user a policy `USING 1`, and name that user after "
            "`TO ALL EXCEPT` in every other policy on the table.",
        )
