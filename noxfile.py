"""Every check of the project. Plain `nox` runs what CI runs."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nox

nox.options.sessions = ["lint", "types", "layers", "readme", "tests", "wheels", "airflow"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"


def install(session: nox.Session) -> None:
    session.install("--editable", ".[dev]")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after `--` go to pytest."""
    install(session)
    session.run("pytest", *(session.posargs or ["--numprocesses", "auto"]))


@nox.session
def faults(session: nox.Session) -> None:
    """Run every fault test, and not only CI's few. `-- --fault-seed N` varies them."""
    install(session)
    session.run("pytest", "tests/faults", "--thorough", "--numprocesses", "auto", *session.posargs)


@nox.session
def airflow(session: nox.Session) -> None:
    """Run the provider's tests on a real Airflow: the latest, or AIRFLOW_VERSION, such as 3.1."""
    version = os.environ.get("AIRFLOW_VERSION")
    pinned = [f"apache-airflow=={version}.*"] if version else ["--upgrade", "apache-airflow"]
    session.install("--editable", ".[dev,airflow]", *pinned)
    session.run("pytest", "tests/airflow", *(session.posargs or ["--numprocesses", "2"]))


@nox.session
def wheels(session: nox.Session) -> None:
    """Build our wheel and the example plugin's, and use them as a third party would."""
    session.install("--editable", ".", "hypothesis", "jsonschema", "pytest", "uv")
    session.run("pytest", "tests/wheels", *session.posargs)


@nox.session(venv_backend="none")
def readme(session: nox.Session) -> None:
    """Run the README's install command, as it is written, on a copy of the last commit."""
    lines = Path("README.md").read_text().splitlines()
    command = next(line for line in lines if line.endswith("dpone demo"))
    with TemporaryDirectory() as folder:
        session.run("git", "clone", "--quiet", ".", folder, external=True)
        with session.chdir(folder):
            session.run("sh", "-ec", command, external=True, silent=True)


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code."""
    session.install("ruff")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session: nox.Session) -> None:
    """Run mypy, strictly, on the three packages."""
    install(session)
    session.run("mypy", "--strict")


@nox.session
def layers(session: nox.Session) -> None:
    """Check that imports point one way."""
    install(session)
    session.run("lint-imports")


@nox.session
def generate(session: nox.Session) -> None:
    """Rewrite the JSON Schemas and the reference pages from the code."""
    install(session)
    session.run("python", "contracts/generate.py")
    session.run("python", "docs/generate.py")
    session.run("python", "-m", "benchmarks.figures")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Measure, beside the peers. Arguments after `--` name the benchmarks to run."""
    session.install(".[dev]")
    session.run("python", "-m", "benchmarks", *session.posargs)
