"""Finds the secrets that a `credentials` block points to, and keeps them out of errors."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import attrs

from dpone.domain import wording
from dpone.domain.environments import Credentials, Vault
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.plugins.offers import offered
from dpone_ports.credentials import CredentialResolver

Resolvers = Mapping[str, CredentialResolver]
Blame = Callable[[Exception], Problem | None]
_UNAVAILABLE = ConnectionCode.CREDENTIALS_UNAVAILABLE


def resolver_of(wanted: Credentials, resolvers: Resolvers) -> CredentialResolver:
    return offered(resolvers, wanted.resolver, "credential resolver", _UNAVAILABLE)


def secrets_of(
    ref: str, wanted: Credentials, resolvers: Resolvers, vault: Vault | None
) -> Mapping[str, str]:
    found = resolver_of(wanted, resolvers)(wanted, vault)
    # What stands in place of a name may be the secret itself, so only the usual ones are shown.
    absent = [
        f"`{field}`" + (f" ({name})" if name.isupper() and "_" in name else "")
        for field, name in wanted.fields.items()
        if field not in found
    ]
    if absent:
        raise _UNAVAILABLE.error(
            f"`{wanted.resolver}` found no {wording.listed(absent)} for `{ref}`.",
            fix="Provide what its `credentials.fields` names.",
        )
    for field, secret in found.items():
        # A driver would cut it at a NUL, or quote it in a traceback.
        if re.search("[\0\ud800-\udfff]", secret):
            raise _UNAVAILABLE.error(
                f"The `{field}` of `{ref}` is not UTF-8 text.", fix="Store it as UTF-8."
            )
    return found


def masked(text: str, secrets: Iterable[Mapping[str, str]]) -> str:
    for each in secrets:
        for name, secret in each.items():
            text = text.replace(secret, "***") if secret and name != "username" else text
    return text


@contextmanager
def discreet(mask: Callable[[str], str], blame: Blame) -> Iterator[None]:
    """Mask the errors of the block. What a plugin lets escape may quote a secret too."""
    try:
        yield
    except Exception as error:
        problems = error.problems if isinstance(error, DponeError) else (blame(error),)
        if not (shown := [attrs.evolve(p, message=mask(p.message)) for p in problems if p]):
            raise
        raise DponeError(*shown) from None
