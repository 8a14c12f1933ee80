"""Error codes of connections and loads."""

from dpone.domain.errors import Code, DponeError, Exit


class ConnectionCode(Code):
    ENVIRONMENT_NOT_FOUND = (
        "DPONE_ENVIRONMENT_NOT_FOUND",
        Exit.FAILED,
        "The environment has no connection registry.",
    )
    UNKNOWN = (
        "DPONE_CONNECTION_UNKNOWN",
        Exit.FAILED,
        "A `connection_ref` leads to no registry entry, or to one of another type.",
    )
    CREDENTIALS_UNAVAILABLE = (
        "DPONE_CREDENTIALS_UNAVAILABLE",
        Exit.UNAVAILABLE,
        "A credential is not where the registry says, or its resolver is not installed.",
    )
    EXTRA_MISSING = "DPONE_EXTRA_MISSING", Exit.UNAVAILABLE, "A driver is not installed."
    UNAVAILABLE = (
        "DPONE_CONNECTION_UNAVAILABLE",
        Exit.UNAVAILABLE,
        "A system could not be reached, or the connection broke. This is retried.",
    )
    DENIED = (
        "DPONE_CONNECTION_DENIED",
        Exit.UNAVAILABLE,
        "A system refused the login, a right is missing, or TLS could not be verified.",
    )
    TIMEOUT = (
        "DPONE_STATEMENT_TIMEOUT",
        Exit.UNAVAILABLE,
        "A statement ran past `statement_timeout_seconds`.",
    )
    DISK_FULL = "DPONE_SERVER_DISK_FULL", Exit.UNAVAILABLE, "A PostgreSQL server ran out of disk."


class LoadCode(Code):
    UNSUPPORTED = (
        "DPONE_LOAD_UNSUPPORTED",
        Exit.FAILED,
        "The process or its target needs something that a load cannot do.",
    )
    SAMPLE_ARGUMENTS_INVALID = (
        "DPONE_SAFE_SAMPLE_ARGUMENTS_INVALID",
        Exit.USAGE,
        "`--sample N` and `--target temporary` go together, and not with `--full-refresh`.",
    )
    SOURCE_FAILED = (
        "DPONE_LOAD_SOURCE_FAILED",
        Exit.FAILED,
        "The source has no such table or file, or refused the query.",
    )
    FILE_INVALID = (
        "DPONE_LOAD_FILE_INVALID",
        Exit.FAILED,
        "A data file is malformed, or can be read in more than one way.",
    )
    SINK_FAILED = "DPONE_LOAD_SINK_FAILED", Exit.FAILED, "The sink refused the rows."
    COLUMN_INVALID = (
        "DPONE_LOAD_COLUMN_INVALID",
        Exit.FAILED,
        "A column that the process names is missing or unfit, or two columns have one name.",
    )
    VALUE_INEXACT = (
        "DPONE_LOAD_VALUE_INEXACT",
        Exit.FAILED,
        "A column holds a value that would not arrive exactly.",
    )
    KEY_INVALID = (
        "DPONE_LOAD_KEY_INVALID",
        Exit.FAILED,
        "Rows have a NULL key, or share a key and no cursor says which is newest.",
    )
    SCHEMA_CHANGE = (
        "DPONE_LOAD_SCHEMA_CHANGE",
        Exit.UNSAFE,
        "Following the source's columns would lose something in the target.",
    )
    EMPTY = (
        "DPONE_LOAD_EMPTY",
        Exit.FAILED,
        "A refresh ended with no rows, so the target kept its own.",
    )
    FULL_REFRESH_REQUIRED = (
        "DPONE_LOAD_FULL_REFRESH_REQUIRED",
        Exit.UNSAFE,
        "The load cannot safely carry on from what the target holds.",
    )
    BUSY = "DPONE_LOAD_TARGET_BUSY", Exit.UNAVAILABLE, "Another process holds the target."
    RELOADED = (
        "DPONE_LOAD_RELOADED",
        Exit.OK,
        "The checkpoint did not belong to this source and target, so every row was read again.",
    )
    COLUMN_GONE = (
        "DPONE_LOAD_COLUMN_GONE",
        Exit.OK,
        "The source no longer has a column; the target keeps it.",
    )
    FILE_REPEATED = (
        "DPONE_LOAD_FILE_REPEATED",
        Exit.OK,
        "A new file has the same bytes as another, and was loaded too.",
    )


def extra_missing(extra: str | None, error: ImportError) -> DponeError:
    return ConnectionCode.EXTRA_MISSING.error(
        f"A driver could not be imported: {error}.",
        # Never by the distribution's name alone, which an index could give to someone else.
        fix=f"Install dpone-engine again with the extra `{extra}`. "
        f"In a checkout, that is `pip install '.[{extra}]'`."
        if extra
        else "Install it.",
    )
