"""A recipe, as a plugin offers it."""

from collections.abc import Mapping, Sequence

import attrs


@attrs.frozen(kw_only=True)
class RecipeSpec:
    """Only data, in the syntax of a published recipe's `properties` and a component's `processes`.

    `dpone init pipeline` writes it out, so an upgrade changes no pipeline. `check` tells of one.
    """

    name: str
    description: str
    parameters: Mapping[str, Mapping[str, object]]
    processes: Sequence[Mapping[str, object]]
