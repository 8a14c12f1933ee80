"""Runs commands in real processes, which can be killed. Forking them spares Python's start-up."""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from dpone.cli.main import main
from tests.faults import steps

_PATIENCE = 120


@dataclass
class Life:
    """`steps` are the seconds from each to the next. Only a command that ended has them."""

    exit: int
    stdout: str = ""
    stderr: str = ""
    steps: tuple = ()

    @property
    def killed(self):
        """After its first step, and before it had finished."""
        return self.exit == -signal.SIGKILL


@dataclass
class Nursery:
    process: subprocess.Popen

    def run(self, root, *argv, nth=0, delay=None, engines=False):
        """`kill -9` comes `delay` seconds into the `nth` step or, without one, just before it.

        With `engines`, statements are steps too.
        """
        order = [str(root), argv, dict(os.environ), nth, delay, engines]
        print(json.dumps(order), file=self.process.stdin, flush=True)
        return Life(**json.loads(self.process.stdout.readline()))


@contextmanager
def forking(*wrapper):
    with subprocess.Popen(
        [*wrapper, sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Nursery(process)


def _live(root, argv, nth, delay, engines, tell):
    moments, stdout, stderr = [], io.StringIO(), io.StringIO()

    def step(call):
        moments.append(time.monotonic())
        if len(moments) == nth and delay is None:
            os.kill(os.getpid(), signal.SIGKILL)
        elif len(moments) == nth:
            tell("now")
        return call()

    os.chdir(root)
    signal.alarm(_PATIENCE)
    with ExitStack() as stack, redirect_stdout(stdout), redirect_stderr(stderr):
        stack.enter_context(steps.disk_calls(step))
        if engines:
            watch = steps.statements(lambda f, text, _: step(f) if steps.is_step(text) else f())
            stack.enter_context(watch)
        try:
            status = main(argv)
        except BaseException:  # noqa: BLE001
            status = 70
            traceback.print_exc()
    spans = [b - a for a, b in zip(moments, [*moments[1:], time.monotonic()], strict=False)]
    life = {"exit": status, "stdout": stdout.getvalue(), "stderr": stderr.getvalue()}
    tell({**life, "steps": spans, "modules": list(sys.modules)})


def _serve(root, argv, variables, nth, delay, engines):
    ours, theirs = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(2, 1)
            os.environ.clear()
            os.environ.update(variables)
            tempfile.tempdir = None
            sys.dont_write_bytecode = True  # That would count as steps.
            with open(theirs, "w", buffering=1) as pipe:
                _live(root, argv, nth, delay, engines, lambda x: print(json.dumps(x), file=pipe))
        finally:
            os._exit(0)
    os.close(theirs)
    with open(ours) as pipe:
        if (line := pipe.readline()) == '"now"\n':
            time.sleep(delay)
            os.kill(child, signal.SIGKILL)
            line = pipe.readline()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not line:
        return {"exit": status}
    life = json.loads(line)
    for name in life.pop("modules"):
        with suppress(ImportError):
            import_module(name)
    return life


if __name__ == "__main__":
    for order in sys.stdin:
        print(json.dumps(_serve(*json.loads(order))), flush=True)  # noqa: T201
