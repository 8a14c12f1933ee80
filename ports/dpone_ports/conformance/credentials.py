"""The contract of `CredentialResolver`."""

from collections.abc import Mapping
from contextlib import suppress

import attrs
import pytest

from dpone.domain.environments import Credentials, Vault
from dpone.domain.errors import DponeError
from dpone_ports.credentials import CredentialResolver

SECRETS = {"username": "loader", "password": " pä$$ 'w0rd\"\\ "}


@attrs.frozen
class ResolverCase:
    """The `fields` of `credentials` lead to each of `SECRETS`, under the same keys."""

    resolver: CredentialResolver
    credentials: Credentials
    vault: Vault | None = None

    def resolve(self, fields: Mapping[str, str]) -> dict[str, str]:
        return dict(self.resolver(attrs.evolve(self.credentials, fields=fields), self.vault))


class ResolverContract:
    """Subclass this and provide a `case` fixture: a `ResolverCase`."""

    def test_every_secret_arrives_exactly(self, case: ResolverCase) -> None:
        assert case.resolve(case.credentials.fields) == SECRETS

    def test_only_what_is_asked_for_is_given(self, case: ResolverCase) -> None:
        assert case.resolve({"key": case.credentials.fields["password"]}) == {
            "key": SECRETS["password"]
        }

    def test_what_is_not_there_is_not_made_up(self, case: ResolverCase) -> None:
        with suppress(DponeError):
            assert case.resolve({"password": "NO_SUCH_SECRET"}) == {}

    def test_nothing_is_printed_or_logged(
        self,
        case: ResolverCase,
        capfd: pytest.CaptureFixture[str],
        caplog: pytest.LogCaptureFixture,
    ) -> None:
        with caplog.at_level("INFO"):
            case.resolve(case.credentials.fields)
        assert "w0rd" not in "".join((*capfd.readouterr(), caplog.text))
