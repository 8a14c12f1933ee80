"""Runs the named benchmarks, or all of them: each module here that has a `main`."""

import importlib
import pkgutil
import sys

import benchmarks
from benchmarks import figures

modules = {
    found.name: importlib.import_module(f"benchmarks.{found.name}")
    for found in pkgutil.iter_modules(benchmarks.__path__)
    if not found.name.startswith(("_", "test_"))
}
runnable = {name: module.main for name, module in modules.items() if hasattr(module, "main")}
if unknown := set(sys.argv[1:]) - runnable.keys():
    sys.exit(f"Unknown: {', '.join(sorted(unknown))}. Choose from {', '.join(runnable)}.")
for name in sys.argv[1:] or runnable:
    print(f"\n## {name}\n", flush=True)
    runnable[name]()
figures.write()
