"""What the errors of PostgreSQL and of its poolers mean."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone_adapters.sql.faults import fault

_STATES: dict[tuple[str, ...], Code] = {
    ("08", "40001", "40P01", "53300", "57P"): ConnectionCode.UNAVAILABLE,
    ("28", "42501"): ConnectionCode.DENIED,
    ("53100",): ConnectionCode.DISK_FULL,
    ("57014",): ConnectionCode.TIMEOUT,
    ("55P03",): LoadCode.BUSY,
}
_ABOUT_DATA = ("22", "38", "39", "P0")
_READ_ONLY, _UNTRANSLATABLE, _BAD_TEXT = "25006", "22P05", "22P02"
_RAISED = "exec_stmt_raise"  # A trigger chooses its own words, and its own SQLSTATE.
# An error in connecting has no SQLSTATE.
_IN_CONNECTING = {
    "No space left on device": ConnectionCode.DISK_FULL,
    "no such (database|user)": ConnectionCode.DENIED,  # PgBouncer's words.
    "authentication|password|pg_hba|certificate|support SSL|does not exist|permission denied": (
        ConnectionCode.DENIED
    ),
}
# Where the usual fix would send the user to look for a server that is down.
_OWN_FIXES: dict[str, tuple[Code, str]] = {
    "transaction blocks not allowed in statement pooling mode": (
        LoadCode.UNSUPPORTED,
        "Set the pooler's `pool_mode` to `transaction` or `session`, or connect to the server.",
    ),
    "query_wait_timeout": (
        ConnectionCode.UNAVAILABLE,
        "Check that the pooler reaches its server, and has three connections free for each load.",
    ),
    "(canceling statement|terminating connection) due to conflict with recovery": (
        ConnectionCode.UNAVAILABLE,
        "On the standby, turn `hot_standby_feedback` on or raise `max_standby_streaming_delay`.",
    ),
}


@contextmanager
def translated(failure: LoadCode, *, reading: bool = False) -> Iterator[None]:
    """While `reading` a query that is known to be valid, an error of any class may quote a row."""
    try:
        yield
    except psycopg.Error as error:
        raise _problem(error, failure, reading) from None


def _problem(error: psycopg.Error, failure: LoadCode, reading: bool) -> DponeError:
    state, details = error.sqlstate or "08", error.diag
    code = next((code for states, code in _STATES.items() if state.startswith(states)), failure)
    copied = re.search(r"(?m)^COPY \S+, line \d+, column (.+?)(: |$)", details.context or "")
    system = f"PostgreSQL, in the column `{copied[1]}`" if copied else "PostgreSQL"
    message = details.message_primary or str(error)
    if cause := _unstorable(state, details.message_detail or ""):
        return LoadCode.VALUE_INEXACT.error(
            f"`{copied[1]}` holds {cause}." if copied else f"A value has {cause}.",
            fix="Replace it in a query, or list its column under `exclude_columns`.",
            column=copied and copied[1],
        )
    about_data = state.startswith(_ABOUT_DATA) or details.source_function == _RAISED
    unknown = reading and code is failure and state != _READ_ONLY
    return explained(message) or fault(code, system, message, about_data=about_data or unknown)


def _unstorable(state: str, detail: str) -> str | None:
    """The cause, if PostgreSQL cannot store a character. Its own words would be redacted."""
    if state == _UNTRANSLATABLE and "\\u0000" in detail:
        return "JSON with the character NUL (`\\u0000`), which PostgreSQL cannot store"
    if state == _UNTRANSLATABLE:
        return "a character that the database's encoding lacks"
    if state == _BAD_TEXT and re.match("Unicode (low|high) surrogate", detail):
        return "JSON with half of a surrogate pair, which PostgreSQL cannot store"
    return None


def in_connecting(message: str) -> DponeError:
    causes = (code for words, code in _IN_CONNECTING.items() if re.search(words, message))
    code = next(causes, ConnectionCode.UNAVAILABLE)
    return explained(message) or fault(code, "PostgreSQL", message)


def explained(message: str) -> DponeError | None:
    """The problem of a pooler or a standby, if the message tells of one. It is not quoted whole."""
    for words, (code, fix) in _OWN_FIXES.items():
        if said := re.search(words, message):
            return code.error(f"PostgreSQL: {said[0]}.", fix=fix)
    return None
