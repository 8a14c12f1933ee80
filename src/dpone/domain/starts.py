"""What the commands that start something print."""

from typing import Literal

from dpone.domain.envelope import Framed


class DemoDocument(Framed):
    """The demo's folder, and the commands that were run in it."""

    schema: Literal["dpone.demo.v1"]
    project: str
    commands: list[str]


class LinksDocument(Framed):
    """The links that sign in to `dpone ui`. Each holds a key."""

    schema: Literal["dpone.ui-links.v1"]
    environment: str
    editor: str
    viewer: str
