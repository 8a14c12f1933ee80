"""Times whole processes, ours and the peers', under the same conditions."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

WORK = Path(__file__).parent / ".work"
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"},
    "DO_NOT_TRACK": "1",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
}

# A child's peak memory starts at its parent's, so the parent must be a bare interpreter.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - start, usage.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    stdout: bytes


@cache
def ours() -> str:
    """Our command, with its bytecode compiled, or the one that DPONE_BENCHMARK_COMMAND names.

    That is the path of `dpone` in another environment, such as one with an earlier release.
    """
    if other := os.environ.get("DPONE_BENCHMARK_COMMAND"):
        return str(Path(other).absolute())
    for package in ("dpone", "dpone_ports", "dpone_adapters"):
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=1)
    return str(Path(sys.executable).with_name("dpone"))


def peer(name: str, *requirements: str) -> Path:
    """The `bin` folder of an environment that holds only this peer."""
    home = WORK / "peers" / name
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        install = [home / "bin/pip", "install", "--quiet", "--compile", *requirements]
        subprocess.run(install, check=True, env=ENVIRONMENT)
        (home / "installed").touch()
    return home / "bin"


def once(
    argv: Sequence[object], cwd: Path, env: Mapping[str, str] | None = None, *, status: int = 0
) -> Measured:
    """Wall time and peak resident memory of one process, which must end with `status`."""
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *map(str, argv)],
            cwd=cwd,
            env=ENVIRONMENT | dict(env or {}),
            capture_output=True,
        )
        if done.returncode != status:
            sys.exit(f"{argv} failed:\n{(done.stdout + done.stderr).decode()[-2000:]}")
        seconds, peak = map(float, figures.read().split())
    return Measured(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, done.stdout)


def library(tests: str, env: Mapping[str, str] | None = None) -> list[dict]:
    """What pytest-benchmark measures in one of the test files here."""
    with tempfile.NamedTemporaryFile("r") as figures:
        options = ["--benchmark-json", figures.name, "--benchmark-min-rounds", "200"]
        once([sys.executable, "-m", "pytest", tests, *options], Path(__file__).parent, env)
        return json.load(figures)["benchmarks"]


def in_turn(
    contenders: Mapping[str, Callable[[], Measured]], rounds: int = 5, *, warm: bool = True
) -> dict[str, Measured]:
    """The median time and highest memory of each, after a round to `warm` up.

    They alternate, so that a slow spell of the machine falls on all of them alike.
    """
    runs = [{name: run() for name, run in contenders.items()} for _ in range(rounds + warm)][warm:]
    return {
        name: Measured(
            statistics.median(each[name].seconds for each in runs),
            max(each[name].megabytes for each in runs),
            runs[-1][name].stdout,
        )
        for name in contenders
    }
