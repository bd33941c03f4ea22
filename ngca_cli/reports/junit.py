"""A check as JUnit XML: one test case, or one a group."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Grouped, Result


class _Case(NamedTuple):
    name: str
    outcome: str | None  # "failure", "error", or None for a pass
    message: str
    details: Sequence[str] = ()


def to_junit(result: Result) -> str:
    cases = []
    for one in result.groups.values() if isinstance(result, Grouped) else [result]:
        details = [*getattr(one, "findings", []), *(change.message for change in getattr(one, "changes", []))]
        cases.append(_Case(one.input.name, None if one.check else "failure", one.check.message, details + one.notes))
    for key, reason in result.skipped_groups.items() if isinstance(result, Grouped) else ():
        cases.append(_Case(f"{result.input.name}, group {key!r}", "error", reason))
    return _report(result.command, cases)


def error_junit(command: str, name: str, message: str) -> str:
    """Of a run that gave no result."""
    return _report(command, [_Case(name, "error", message)])


def _report(command: str, cases: list[_Case]) -> str:
    outcomes = [case.outcome for case in cases]
    totals = {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
    }
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals, name=f"ngca {command}")
    for name, outcome, message, details in cases:
        element = SubElement(suite, "testcase", classname=f"ngca.{command}", name=printable(name))
        if outcome:
            SubElement(element, outcome, message=printable(message)).text = printable(message)
        SubElement(element, "system-out").text = "\n".join(map(printable, dict.fromkeys([message, *details])))
    indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(suites, encoding="unicode") + "\n"
