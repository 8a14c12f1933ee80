"""Runs a pipeline through our Python API, and prints how many rows it wrote."""

import sys

from dpone import ProjectLoadService

report = ProjectLoadService(".").run(sys.argv[1])
if not report.passed:
    sys.exit(str(report))
print(sum(load.inserted + load.updated for load in report.loads))
