"""An embedded engine in which pipeline tests run, one at a time."""

from typing import Protocol

from dpone.domain.authoring import process
from dpone.domain.testing.cases import Fixture
from dpone_ports.sink import Sink
from dpone_ports.source import Source


class Sandbox(Protocol):
    @property
    def dialect(self) -> str: ...

    @property
    def sink(self) -> Sink: ...

    @property
    def source(self) -> Source:
        """Reads the tables that `sink` has written."""

    def fixture(
        self, path: str, data: bytes, given: Fixture, options: process.SourceOptions
    ) -> tuple[Source, process.Source]:
        """A source of the rows in `data`, and what names them in it. Its errors name `path`."""

    def clear(self) -> None:
        """Remove every table and fixture, so that the next test finds it as if it were new."""
