"""Runs a command in a process that the system stops at a cap on memory or on CPU time."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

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


def capped(folder, *argv):
    with ProcessPoolExecutor(1, _CONTEXT) as pool:
        return pool.submit(_run, folder, argv).result()
