"""Who is asking the web UI, why a request may be turned away, and what a viewer is not told."""

import attrs

from dpone.domain.codes import ProjectCode
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.errors import Code, Exit, Problem
from dpone.domain.loads.codes import ConnectionCode, LoadCode

ASK_AN_EDITOR = "An editor is shown the details."


class AccessCode(Code):
    ANONYMOUS = "DPONE_UI_NOT_SIGNED_IN", Exit.UNSAFE, "A request to the web UI names no user."
    FORBIDDEN = (
        "DPONE_UI_FORBIDDEN",
        Exit.UNSAFE,
        "The user may not do this, or the request came from another site.",
    )
    BUSY = "DPONE_UI_BUSY", Exit.UNAVAILABLE, "Too many slow requests are waiting already."
    PORT = "DPONE_UI_PORT_UNAVAILABLE", Exit.UNAVAILABLE, "`dpone ui` cannot listen on that port."


@attrs.frozen
class Visitor:
    """Anyone may read. An `editor` may also write, and run SQL."""

    name: str
    editor: bool

    def told(self, problem: Problem) -> Problem:
        """The words of a driver, a store or the disk may hold paths, addresses and logins."""
        if self.editor or not _is_about_the_server(problem.code):
            return problem
        return Problem(problem.code, problem.code.meaning, ASK_AN_EDITOR, severity=problem.severity)


def _is_about_the_server(code: Code) -> bool:
    return (
        (code.exit is Exit.UNAVAILABLE and not isinstance(code, AccessCode))
        or isinstance(code, (AirflowCode, ConnectionCode, LoadCode))
        or code in (ProjectCode.ENVIRONMENT_INVALID, ProjectCode.PLUGIN_FAILED)
    )
