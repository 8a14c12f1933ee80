"""What one action in the form changes in the file."""

from collections.abc import Callable
from typing import Literal

import attrs

from dpone.domain.codes import ProjectCode
from dpone.domain.edits import found
from dpone.domain.forms import rules
from dpone.domain.forms.inputs import Keys, Kind, value_of
from dpone.domain.tree import Map, Seq


@attrs.frozen
class Edit:
    """`text` is what was typed in an input of that `kind`, or the name of a rule to add."""

    action: Literal["set", "remove", "add_rule", "add_column"]
    keys: Keys
    kind: Kind = "text"
    text: str = ""

    def change(self, parse: Callable[[], Map]) -> tuple[Keys, object]:
        """A place, and what it should say; None removes it. Most edits need not `parse`."""
        if self.action == "remove":
            return self.keys, None
        if self.action == "set":
            value = value_of(self.kind, self.text)
            emptied = value is None and _is_all_of_an_item(self.keys, parse())
            return self.keys, "" if emptied else value
        keys = (*self.keys, "quality" if self.action == "add_rule" else "properties")
        listed = found(parse(), keys)
        count = len(listed) if isinstance(listed, Seq) else 0
        if self.action == "add_column":
            return (*keys, count), {"name": f"column_{count + 1}", "logicalType": "string"}
        if self.text not in rules.KINDS:
            raise ProjectCode.USAGE.error("There is no such rule.", fix="Choose one of the list.")
        return (*keys, count), rules.new_rule(self.text)


def _is_all_of_an_item(keys: Keys, tree: Map) -> bool:
    """Without it, its column or rule would go, and those after it would move under the form."""
    item = found(tree, keys[:-1])
    listed = len(keys) > 1 and isinstance(keys[-2], int)
    return listed and isinstance(item, Map) and list(item) == [keys[-1]]
