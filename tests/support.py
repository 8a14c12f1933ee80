"""Builds projects on disk and runs the command line on them."""

import contextlib
import io
import json
import os
import shutil
import sys
import textwrap
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from dpone.cli.main import main
from tests.loads import servers

REPOSITORY = Path(__file__).parent.parent
SHARED = REPOSITORY.parent / "shared"
DPONE = [sys.executable, "-m", "dpone"]
FRAME = {"passed", "errors", "warnings"}


def missing(what):
    """Something that a test needs is not installed: users may skip it, and CI may not."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def needs(server, *modules):
    for name in modules:
        if not find_spec(name):
            missing(name)
    if server and not servers.find(server):
        missing(server)


def program(name):
    return shutil.which(name) or missing(name)


def validate(document):
    """Check a document, and the problems in it, against the published schemas."""
    problems = [*document.get("errors", ()), *document.get("warnings", ())]
    for part in (document, *problems):
        if version := part.get("schema") or part.get("kind"):
            schema = json.loads((REPOSITORY / "contracts" / f"{version}.schema.json").read_text())
            Draft202012Validator(schema).validate(part)
            undescribed = part.keys() - schema["properties"].keys()
            assert not undescribed or version == "dpone.error.v1", undescribed  # Errors gain keys.


def validate_result(document):
    """What a command prints names its schema and, unless it is a file to be kept, has the frame."""
    validate(document)
    if document["schema"] not in ("dpone.selection-state.v1", "dpone.workload-index.v1"):
        assert document.keys() >= FRAME
        assert document["passed"] == (not document["errors"])


@dataclass
class Result:
    exit: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [error["code"] for error in self.json["errors"]]

    @property
    def error(self):
        """The only error."""
        (error,) = self.json["errors"]
        return error

    @property
    def selected(self):
        report = self.json.get("selection") or self.json
        return [entry["id"] for entry in report["selected"]]


@dataclass
class Folder:
    root: Path

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        file.write_bytes(content)
        return file

    def read(self, path):
        return (self.root / path).read_text()

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text, f"{old!r} is not in {path}"
        (self.root / path).write_text(text.replace(old, new))

    def append(self, path, text):
        self.write(path, (self.read(path) + text).encode())

    def line_of(self, path, text):
        return next(n for n, line in enumerate(self.read(path).splitlines(), 1) if text in line)

    def run(self, *argv, cwd="."):
        """Run `dpone` in this process."""
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
        ):
            status = main([str(word) for word in argv])
        return Result(status, stdout.getvalue(), stderr.getvalue())

    def json(self, *argv, cwd="."):
        """Run it with `--format json`. Whatever it prints must fit its schema."""
        result = self.run(*argv, "--format", "json", cwd=cwd)
        validate_result(result.json)
        return result


def pipeline(name, *, metadata="", source=None, sink=None, extra=""):
    """A flow pipeline with one process. Each argument is YAML that replaces or adds to a part."""
    source = source or f"{{type: postgres, connection_ref: pg, table: {{name: {name}}}}}"
    sink = sink or (
        f"{{type: duckdb, connection_ref: warehouse, table: {{schema: raw, name: {name}}}, "
        "strategy: {mode: full_refresh}}"
    )
    return (
        "kind: dpone.flow.v1\n"
        f"metadata:\n  id: {name}\n{textwrap.indent(metadata, '  ')}\n"
        f"processes:\n  - name: load\n    source: {source}\n    sink: {sink}\n"
        f"{textwrap.indent(extra, '    ')}\n"
    )


class Flat(Folder):
    """A flat project."""

    def __init__(self, root):
        super().__init__(root)
        self.write("dpone.yaml", "schema: dpone.project.v1\n")

    def path(self, name, domain="sales"):
        return f"pipelines/{name}/pipeline.yaml"

    def add(self, name, text=None, *, domain="sales", **parts):
        catalog = f"domains/{domain}.yaml"
        if not (self.root / catalog).exists():
            self.write(catalog, f"schema: dpone.domain-catalog.v1\ndomain: {domain}\nworkloads:\n")
        self.append(catalog, f"  {name}:\n    authoring_source: {self.path(name)}\n")
        self.write(self.path(name), text or pipeline(name, **parts))


class DomainFirst(Folder):
    """A domain-first project."""

    def __init__(self, root):
        super().__init__(root)
        self.write("dpone.yaml", "schema: dpone.project.v1\nlayout: {mode: domain_first}\n")

    def path(self, name, domain="sales"):
        return f"workloads/{domain}/pipelines/{name}/pipeline.yaml"

    def add(self, name, text=None, *, domain="sales", **parts):
        self.write(
            f"workloads/{domain}/ownership.yaml",
            f"schema: dpone.domain-ownership.v1\ndomain: {domain}\n"
            f"owner: {{team: {domain}-team, contact: {domain}@example.com}}\n",
        )
        self.write(self.path(name, domain), text or pipeline(name, **parts))
