"""A result's check as JUnit XML: one test case, or one a group."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Grouped, Result


def to_junit(result: Result) -> str:
    checked = list(result.groups.values()) if isinstance(result, Grouped) else [result]
    skipped = result.skipped_groups if isinstance(result, Grouped) else {}
    totals = {
        "tests": str(len(checked) + len(skipped)),
        "failures": str(sum(not one.check.passed for one in checked)),
        "errors": str(len(skipped)),
    }
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals, name=f"ngca {result.command}")

    def case(name: str) -> Element:
        return SubElement(suite, "testcase", classname=f"ngca.{result.command}", name=printable(name))

    for one in checked:
        element = case(one.input.name)
        if not one.check.passed:
            SubElement(element, "failure", message=printable(one.check.message))
        lines = [one.check.message, *getattr(one, "findings", []), *one.notes]
        SubElement(element, "system-out").text = "\n".join(map(printable, lines))
    for key, reason in skipped.items():
        SubElement(case(f"{result.input.name}, group {key!r}"), "error", message=printable(reason))
    indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(suites, encoding="unicode") + "\n"
