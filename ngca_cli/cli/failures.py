"""What a run that gives no result leaves behind: one line, and a JUnit report that is not green."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import typer

from ngca_cli.cli.streams import write_text
from ngca_cli.errors import NgcaError
from ngca_cli.tables.write.targets import check_outputs

_LONG_QUOTE = re.compile(r"(?<!\w)'([^']{40})[^']{100,}([^']{20})'")
_OWN_REPORT = re.compile(rb'<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite [^>]*name="ngca ')


class CheckFailed(Exception):
    """The one way to exit 1."""


def describe(error: BaseException) -> str:
    if isinstance(error, typer.TyperException):
        return f"{error.format_message().rstrip('.')}; see --help"
    if isinstance(error, NgcaError | OSError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    if isinstance(error, MemoryError):
        return "out of memory; use fewer columns, or --pca"
    return f"unexpected {type(error).__name__}: {error}; run with --debug for a traceback"


def without_long_names(message: str) -> str:
    return _LONG_QUOTE.sub(r"'\1…\2'", message)


def _report(junit: str, command: str, name: str, message: str) -> None:
    from ngca_cli.reports.junit import error_junit

    with suppress(NgcaError):  # the error that led here is the one to tell
        write_text(junit, error_junit(command, name, message))


@contextmanager
def errors_reported(junit: str | None, command: str, inputs: list[str | None]) -> Iterator[None]:
    """An earlier run's report is replaced at once, in case this one is killed."""
    if junit is None:
        yield
        return
    check_outputs([junit], inputs)
    name = ", ".join(filter(None, inputs))
    if _is_own_report(junit):
        _report(junit, command, name, "the run did not finish")
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        _report(junit, command, name, describe(error))
        raise


def report_misuse(arguments: list[str], error: BaseException) -> None:
    """Arguments that could not be parsed may not mean what they seem to, so only an earlier report is replaced."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--junit=") else [word])]
    for flag, junit in pairwise(words):
        if flag == "--junit" and _is_own_report(junit):
            _report(junit, next(word for word in words if not word.startswith("-")), "arguments", describe(error))


def _is_own_report(junit: str) -> bool:
    with suppress(OSError):
        if Path(junit).is_file() and not junit.startswith("/dev/"):
            with open(junit, "rb") as file:
                return bool(_OWN_REPORT.match(file.read(400)))
    return False
