"""Call the library for a command, and hand its result to the reports."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ngca_cli
from ngca_cli.cli.flags import Command, Inputs, Reporting, split_off, taking
from ngca_cli.errors import NgcaError
from ngca_cli.options.declaring import Options
from ngca_cli.progress import tracker
from ngca_cli.reports.wording import printable
from ngca_cli.tables.write.targets import atomic_output, check_outputs

STANDARD_OUTPUT = ("-", "/dev/stdout")


class CheckFailed(Exception):
    """The one way to exit 1."""


@contextmanager
def progress(quiet: bool) -> Iterator[None]:
    if quiet or not sys.stderr.isatty():
        yield
        return
    from ngca_cli.reports.progress_bars import Bars

    with Bars() as bars:
        token = tracker.set(bars.track)
        try:
            yield
        finally:
            tracker.reset(token)


def say(lines: Iterable[str], prefix: str = "") -> None:
    """On standard error."""
    for line in lines:
        print(prefix + printable(line), file=sys.stderr)


def write_text(target: str, text: str) -> None:
    if target in STANDARD_OUTPUT:
        with suppress(BrokenPipeError):  # the verdict of a check still counts after `| head`
            sys.stdout.buffer.write(text.encode())
            sys.stdout.flush()
        return
    with atomic_output(target) as path:
        path.write_bytes(text.encode())


def analysis_command(function: str, record: type[Options]) -> Command:
    @taking(record, Reporting)
    def command(inputs: Inputs, **options: Any) -> None:
        run_analysis(function, inputs, split_off(Reporting, options), options)

    return command


def run_analysis(function: str, inputs: list[str], reporting: Reporting, options: dict[str, Any]) -> None:
    json, junit, check, quiet = reporting.json, reporting.junit, reporting.check, reporting.quiet
    targets = ["-" if name in STANDARD_OUTPUT else name for name in (json, junit, options["output"])]
    check_outputs([*targets, options["plot"]], [*inputs, options.get("reference")])

    with progress(quiet):
        result = getattr(ngca_cli, function)(inputs, **options)
    if json:
        write_text(json, result.to_json())
    if junit:
        from ngca_cli.reports.junit import to_junit

        write_text(junit, to_junit(result))
    if not quiet:
        from ngca_cli.reports import terminal

        if "-" in targets:
            say(terminal.input_lines(result.input))
        else:
            with suppress(BrokenPipeError):
                sys.stdout.write(terminal.render(result, is_terminal=sys.stdout.isatty()))
                sys.stdout.flush()
        say(terminal.notes(result), "note: ")
    if check and not result.check.passed:
        if getattr(result, "skipped_groups", None) and all(group.check.passed for group in result.groups.values()):
            raise NgcaError(f"{result.check.message}: {next(iter(result.skipped_groups.values()))}")
        say([] if quiet else [result.check.message], "check failed: ")
        raise CheckFailed
