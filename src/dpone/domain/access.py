"""Who is asking the web UI, and why a request may be turned away."""

import attrs

from dpone.domain.errors import Code, Exit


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
