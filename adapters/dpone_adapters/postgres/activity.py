"""Finds the open transactions that may still commit rows below a cursor, with any role's rights."""

from collections.abc import Callable, Sequence
from typing import Any

from dpone.domain.loads.cursors import Activity
from dpone_adapters.postgres.connecting import READER
from dpone_adapters.postgres.session import FIRST_USER_OID
from dpone_adapters.sql.activity import without_brief_transactions

_PAUSES = (0.01, 0.04, 0.1, 0.15)

# Describing the source has locked the tables behind it, so our own locks say which they are. Those
# who write what a foreign table or a materialized view will show cannot be found.
#
# A prepared transaction has lost its start, and counts as older than any. The start of another
# role's is hidden, but from BEGIN on each transaction holds a lock on its own virtual id.
#
# A standby knows the primary's transactions by their xids alone, and leaves them out of its
# snapshot. `age` counts up to the next xid, which may lie beyond the snapshot's xmax.
SQL = f"""
WITH locks AS MATERIALIZED (SELECT * FROM pg_locks),
ours AS (SELECT database, relation FROM locks
  WHERE pid = pg_backend_pid() AND relation >= {FIRST_USER_OID}),
others AS (SELECT pid, xact_start, coalesce(state, 'disabled') = 'disabled' AS hidden
  FROM pg_stat_activity
  WHERE datname = current_database() AND NOT pg_is_in_recovery() AND pid <> pg_backend_pid()
    AND usesysid IS NOT NULL AND application_name <> '{READER}'
    AND (application_name <> 'dpone' OR backend_xid IS NOT NULL))
SELECT NOT EXISTS (SELECT FROM ours JOIN pg_class ON oid = relation WHERE relkind IN ('f', 'm')),
  clock_timestamp(),
  (SELECT min(xact_start) FROM others),
  least(
    (SELECT min(xact_start) FROM others JOIN locks USING (pid) JOIN ours USING (database, relation)
      WHERE mode = 'RowExclusiveLock'),
    (SELECT min(timestamptz 'epoch') FROM pg_prepared_xacts WHERE database = current_database())),
  CASE WHEN pg_is_in_recovery() THEN ARRAY(
    SELECT id::text FROM pg_current_snapshot() snapshot, generate_series(
      pg_snapshot_xmin(snapshot)::text::bigint,
      pg_snapshot_xmax(snapshot)::text::bigint + age(pg_snapshot_xmax(snapshot)::xid) - 1) id
    WHERE pg_xact_status(id::text::xid8) = 'in progress')
  ELSE ARRAY(
    SELECT pid || ':' || virtualxid FROM others JOIN locks USING (pid)
    WHERE hidden AND virtualxid = virtualtransaction)
  END
"""


def open_transactions(row: Sequence[Any], ask: Callable[[], Sequence[Any]]) -> Activity | None:
    """What the one `row` of `SQL` says, or None if the source's writers cannot be seen.

    `SQL` must run in a transaction that has locked the source's tables. `ask` runs it so again,
    which is needed only while a transaction with a hidden start is open.
    """
    first = _activity(row)
    return first and without_brief_transactions(first, lambda: _activity(ask()), _PAUSES)


def _activity(row: Sequence[Any]) -> Activity | None:
    visible, now, oldest_open, oldest_writer, undated = row
    return Activity(now, oldest_open, oldest_writer, frozenset(undated)) if visible else None
