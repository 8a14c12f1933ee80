"""A name that a faulty plugin stands behind fails where it is used, and nowhere else."""

from collections.abc import Mapping
from typing import TypeVar

import attrs

from dpone.domain import wording
from dpone.domain.errors import Code, DponeError, Location, Problem

T = TypeVar("T")


class WithheldError(DponeError, KeyError):
    """What a mapping of offers raises for such a name."""


@attrs.frozen
class Unusable:
    """Stands for the settings of a connection whose connector is withheld."""

    problem: Problem


def withheld(offers: Mapping[str, object], name: str) -> Problem | None:
    try:
        offers[name]
    except WithheldError as error:
        return error.problems[0]
    except KeyError:
        pass
    return None


def offered(
    offers: Mapping[str, T], name: str, what: str, code: Code, at: Location | None = None
) -> T:
    """The offer of that name. If there is none, raise the plugin's fault or else `code`."""
    if fault := withheld(offers, name):
        raise DponeError(attrs.evolve(fault, at=at))
    if name not in offers:
        raise code.error(
            f"No installed {what} is named {wording.shown(name)}.",
            fix=wording.choose(name, offers),
            at=at,
        )
    return offers[name]
