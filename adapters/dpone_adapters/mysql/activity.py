"""Finds the open InnoDB transactions that may still commit rows below a cursor."""

import random
import time
from datetime import UTC, datetime, timedelta

import attrs

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.loads.cursors import Activity
from dpone_adapters.mysql.session import MySqlSession
from dpone_adapters.sql.activity import without_brief_transactions

# The server refreshes its list of transactions only once nobody has read it for 0.1 s.
_PAUSE = 0.11
_ATTEMPTS = 8
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_TRANSACTIONS = """
SELECT utc_timestamp(6), trx_mysql_thread_id, trx_started,
  trx_rows_modified > 0 OR trx_lock_structs > 0
FROM information_schema.innodb_trx
WHERE trx_is_read_only = 0 OR trx_mysql_thread_id = connection_id()
"""


def primary_clock(session: MySqlSession) -> datetime | None:
    """The server's time. None on a replica, whose writers are on another server."""
    ((now, read_only),) = session.rows("SELECT utc_timestamp(6), @@read_only NOT IN ('0', 'OFF')")
    return None if read_only == "1" else _instant(now)


def open_transactions(session: MySqlSession, began: datetime) -> Activity | None:
    """None without the right PROCESS. `began` is the server's time just before the call.

    It begins the session's transaction anew, so that the snapshot of a read comes after it.
    """
    own_thread = session.value("SELECT connection_id()")

    def look() -> Activity | None:
        return _activity(session, own_thread, began)

    # This puts us on the list, and a list that has us is no older than we are.
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
    try:
        for _ in range(_ATTEMPTS):
            if first := look():
                lasting = without_brief_transactions(first, look, (_PAUSE, _PAUSE))
                is_awaited = lasting.undated or lasting.oldest_writer == _LONG_AGO
                return lasting if is_awaited else attrs.evolve(lasting, oldest_writer=None)
            time.sleep(random.uniform(_PAUSE, 2 * _PAUSE))  # Other loads may be looking too.
        # Something keeps the list stale. The cursor waits for a load that can see it.
        return Activity(began, oldest_writer=_LONG_AGO)
    except DponeError as error:
        if error.code is ConnectionCode.DENIED:
            return None
        raise
    finally:
        session.execute("START TRANSACTION READ ONLY")


def _activity(session: MySqlSession, own_thread: str, began: datetime) -> Activity | None:
    """None if the list is stale. Which table a transaction has written to cannot be seen.

    A writer has an id as well as a start, which is too coarse to tell whether it is a brief one.
    """
    listed = session.rows(_TRANSACTIONS)
    own = next((row for row in listed if row[1] == own_thread), None)
    if own is None:
        return None
    now, own_start = _instant(own[0]), _instant(own[2])
    starts, writers = [], {}
    for _, thread, start, has_written in listed:
        if thread == own_thread:
            continue
        # A start is in whole seconds of the server's own zone, so it is measured against ours.
        starts.append(began - max(own_start - _instant(start), timedelta()) - timedelta(seconds=1))
        if has_written == "1":
            # A prepared transaction has no connection, and may be older than the server's start.
            writers[f"{thread}:{start}"] = _LONG_AGO if thread == "0" else starts[-1]
    oldest_writer = min(writers.values(), default=None)
    return Activity(now, min(starts, default=None), oldest_writer, frozenset(writers))


def _instant(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
