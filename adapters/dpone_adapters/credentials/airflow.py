"""Credentials from an Airflow Connection."""

from collections.abc import Mapping

from dpone.domain.environments import Credentials, Vault
from dpone.domain.loads.codes import ConnectionCode, extra_missing

_USUAL = {"username": "login", "password": "password"}


def from_connection(wanted: Credentials, _: Vault | None) -> Mapping[str, str]:
    """A field names `login`, `password` or a key of the extra. The address stays the registry's."""
    if not wanted.connection_id:
        raise ConnectionCode.CREDENTIALS_UNAVAILABLE.error(
            "`airflow_connection` is not told which Connection to read.",
            fix="Add `credentials.connection_id`.",
        )
    try:
        from airflow.sdk import Connection
    except ImportError as error:
        raise extra_missing("airflow", error) from None
    try:
        found = Connection.get(wanted.connection_id)
        values = {**found.extra_dejson, "login": found.login, "password": found.password}
    except Exception as error:  # noqa: BLE001 - each backend has its own, and may quote a secret
        raise ConnectionCode.CREDENTIALS_UNAVAILABLE.error(
            f"The Airflow Connection `{wanted.connection_id}` could not be read "
            f"({type(error).__name__}).",
            fix="Define it in Airflow, or correct `credentials.connection_id`.",
        ) from None
    named = (wanted.fields or _USUAL).items()
    return {field: str(values[key]) for field, key in named if values.get(key) is not None}
