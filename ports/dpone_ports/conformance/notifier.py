"""The contract of `Notifier`."""

from collections.abc import Callable, Mapping, Sequence

import attrs
import pytest

from dpone.domain.errors import DponeError
from dpone.domain.results.alerts import Alert
from dpone_ports.notifier import Notifier

_ALERT = Alert("dpone: orders in dev: 1 fail", "orders@v1 on 서울\n- fail: a < 5 & b", "fail")


@attrs.frozen
class NotifierCase:
    """With `secrets`, an alert reaches a service whose messages `received` gives, as text.

    With `refused`, it leads to one that fails.
    """

    notifier: Notifier
    secrets: Mapping[str, str]
    received: Callable[[], Sequence[str]]
    refused: Mapping[str, str]


class NotifierContract:
    """Subclass this and provide a `case` fixture: a `NotifierCase`."""

    def test_all_of_an_alert_arrives_once(self, case: NotifierCase) -> None:
        case.notifier(_ALERT, case.secrets)
        (message,) = case.received()
        for line in (_ALERT.title, *_ALERT.body.splitlines()):
            assert line in message

    def test_a_failure_is_raised_without_its_secrets(self, case: NotifierCase) -> None:
        with pytest.raises(Exception) as caught:  # noqa: PT011 - the text of others is never shown
            case.notifier(_ALERT, case.refused)
        if isinstance(caught.value, DponeError):
            assert not [secret for secret in case.refused.values() if secret in str(caught.value)]
