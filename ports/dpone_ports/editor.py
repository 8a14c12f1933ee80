"""Writes the text of project files."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dpone.domain.tree import Key


class Editor(Protocol):
    def render(self, document: Mapping[str, object], schema: str | None = None) -> bytes:
        """A new file. `schema` is where editors find its JSON Schema, relative to the file."""

    def put(self, data: bytes, section: str, key: str, value: object) -> bytes:
        """A valid file with `value` under `section` and `key`, and its comments and order kept."""

    def replace(self, data: bytes, keys: Sequence[Key], text: str) -> bytes:
        """A valid file with the word `text` as the scalar at `keys`, and every other byte kept."""

    def edit(self, data: bytes, keys: Sequence[Key], value: object) -> bytes:
        """The file with `value` at `keys`, or with nothing there if it is None.

        What leads there is made, and what is left empty goes. All else is kept, comments too.
        """

    def json_schema(self, model: type) -> bytes: ...
