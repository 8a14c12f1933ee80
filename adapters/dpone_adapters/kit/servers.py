"""The usual settings of a database, to declare a `connection` with. It imports no driver."""

from dpone_adapters.servers import LOCK_SECONDS, Seconds, ServerConnection, ServerSettings

__all__ = ["LOCK_SECONDS", "Seconds", "ServerConnection", "ServerSettings"]
