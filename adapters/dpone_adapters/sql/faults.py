"""Drivers' errors as problems that say what to do, and that quote no row."""

from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone_adapters.sql.redaction import redacted

_FIXES: dict[Code, str] = {
    ConnectionCode.UNAVAILABLE: "Check that the server is up, and its `host` and `port`.",
    ConnectionCode.DENIED: "Check `database`, the credentials, their rights, `tls` and `ca_file`.",
    ConnectionCode.TIMEOUT: "Raise the connection's `statement_timeout_seconds`, or read less.",
    ConnectionCode.DISK_FULL: "Make free space on the server's disk.",
    ProjectCode.FILE_UNAVAILABLE: "Check the permissions of the file and its folder, and the free "
    "space.",
    LoadCode.BUSY: "Let the other work end, or raise the connection's `lock_timeout_seconds`.",
    LoadCode.SOURCE_FAILED: "Correct the process's table or query. If another pipeline writes "
    "that table, run it first.",
    LoadCode.SINK_FAILED: "Correct the rows or the target table. The target was left as it was.",
}


def fault(code: Code, system: str, message: str, *, about_data: bool = False) -> DponeError:
    """Only the first line of `message` is kept: later ones echo SQL or rows."""
    cause = message.strip().partition("\n")[0].rstrip(" .!:")
    if about_data:
        cause = redacted(cause)
    return code.error(f"{system}: {' '.join(cause.split())[:500]}.", fix=_FIXES[code])
