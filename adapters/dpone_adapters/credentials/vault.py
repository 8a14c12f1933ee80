"""Credentials in a key-value engine of HashiCorp Vault."""

import os
from collections.abc import Mapping
from pathlib import Path

import hvac
import requests
from hvac import exceptions
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from dpone.domain.environments import Credentials, Vault
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode
from dpone_adapters.credentials.files import secret_in

_SECONDS = 10
_RETRY = Retry(
    2,
    backoff_factor=0.5,
    status_forcelist=(412, 429, 500, 502, 503),
    raise_on_status=False,
    respect_retry_after_header=False,  # A rate limit may ask for hours, which no timeout covers.
)
_SETTINGS = "`vault` in environments/NAME/credential-runtime.yaml"


def from_vault(wanted: Credentials, vault: Vault | None) -> Mapping[str, str]:
    if vault is None and "VAULT_ADDR" in os.environ:
        vault = Vault(os.environ["VAULT_ADDR"], os.environ.get("VAULT_NAMESPACE"))
    if vault is None or not wanted.path:
        raise _unavailable(
            "`vault_kv` needs Vault's address and a secret's `path`.",
            f"Set {_SETTINGS}, or VAULT_ADDR; and `path` under `credentials`.",
        )
    where = f"{wanted.mount}/{wanted.path}"
    try:
        with requests.Session() as session:
            session.mount(vault.address, HTTPAdapter(max_retries=_RETRY))
            session.verify = vault.ca_file or os.environ.get("VAULT_CACERT") or True
            client = hvac.Client(
                vault.address, timeout=_SECONDS, namespace=vault.namespace, session=session
            )
            _log_in(client, vault)
            kv = client.secrets.kv
            if wanted.kv_version == 1:
                stored = kv.v1.read_secret(wanted.path, wanted.mount)["data"]
            else:
                reply = kv.v2.read_secret_version(wanted.path, None, wanted.mount, True)
                stored = reply["data"]["data"]
        found = {field: stored[key] for field, key in wanted.fields.items() if key in stored}
    except exceptions.InvalidPath:
        raise _unavailable(
            f"Vault has no secret at {where}.", "Check `mount`, `path` and `kv_version`."
        ) from None
    except (exceptions.Forbidden, exceptions.Unauthorized, exceptions.InvalidRequest):
        raise _unavailable(
            f"Vault refused the login, or access to {where}.",
            f"Check VAULT_TOKEN or the `auth` of {_SETTINGS}, and the policy.",
        ) from None
    except (exceptions.VaultError, OSError, ValueError, LookupError, TypeError) as error:
        # Only its kind: the message of a bad header would hold the token.
        raise _unavailable(
            f"Vault at {vault.address} gave no usable answer ({type(error).__name__}).",
            f"Check that it is up and unsealed, and the `address` and `ca_file` of {_SETTINGS}.",
        ) from None
    # A secret is JSON. A null or an object is no password, and must not be sent as its text.
    return {field: str(value) for field, value in found.items() if type(value) in (str, int)}


def _log_in(client: hvac.Client, vault: Vault) -> None:
    auth = vault.auth
    if auth.method == "kubernetes":
        try:
            token = secret_in(Path(auth.jwt_file), "The service account's token")
        except FileNotFoundError:
            raise _unavailable(f"{auth.jwt_file} does not exist.", "Correct `jwt_file`.") from None
        client.auth.kubernetes.login(auth.role, token, mount_point=auth.mount)


def _unavailable(cause: str, fix: str) -> DponeError:
    return ConnectionCode.CREDENTIALS_UNAVAILABLE.error(cause, fix=fix)
