"""The result of `dpone test` as lines of text, and as JUnit XML."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from dpone.cli.output import plain
from dpone.domain.testing.report import SuiteReport

# What a saved report begins with, in either format.
REPORT = re.compile(rb"<testsuite|dpone\.test-suite-report")


def lines(report: SuiteReport) -> Iterator[str]:
    for test in report.tests:
        note = "; the fixture stood for the query's result" if test.query_run is False else ""
        yield f"{test.name}: {test.status} ({test.path}{note})"
        yield from (f"{test.name}: {line}" for line in test.diff)
    counts = (f"{report.count(status):,} {status}" for status in ("passed", "failed", "blocked"))
    yield ", ".join(counts)


def junit(report: SuiteReport) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name="dpone",
        tests=str(len(report.tests)),
        failures=str(report.count("failed")),
        errors=str(report.count("blocked")),
    )
    for test in report.tests:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=test.pipeline or "",
            name=plain(test.name),
            file=plain(test.path),
            time=f"{test.seconds:.3f}",
        )
        if test.errors:
            first, tag = test.errors[0], "error" if test.status == "blocked" else "failure"
            fault = ElementTree.SubElement(
                case, tag, type=first.code.value, message=plain(first.message)
            )
            fault.text = "\n".join(map(plain, (*map(str, test.errors), *test.diff)))
    return bytes(ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True)).decode()
