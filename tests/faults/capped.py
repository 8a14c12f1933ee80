"""Runs a command in a process that the system stops at a cap on memory or on CPU time."""

import math
import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

MEMORY, SECONDS = 384 * 2**20, 5

# Each process is a fork of one that has imported these, so it costs milliseconds.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["tests.support", "dpone.composition.project", "dpone_adapters.yaml.compiler"]
)


def _run(folder, argv):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    return folder.run(*argv, *([] if argv[0] == "workload" else ["--format", "json"]))


def cap_next_request(pid, memory):
    """The same caps for a server that is running. Its time counts from now."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    spent = math.ceil((int(user) + int(system)) / os.sysconf("SC_CLK_TCK"))
    resource.prlimit(pid, resource.RLIMIT_DATA, (memory, resource.RLIM_INFINITY))
    resource.prlimit(pid, resource.RLIMIT_CPU, (spent + SECONDS, resource.RLIM_INFINITY))


def capped(folder, *argv):
    with ProcessPoolExecutor(1, _CONTEXT) as pool:
        return pool.submit(_run, folder, argv).result()
