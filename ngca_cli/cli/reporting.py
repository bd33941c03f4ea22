"""Call the library for a command, and hand its result to the reports."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import ngca_cli
from ngca_cli.cli.failures import CheckFailed, errors_reported
from ngca_cli.cli.flags import Command, Inputs, Reporting, split_off, taking
from ngca_cli.cli.streams import STANDARD_OUTPUT, say, write_text
from ngca_cli.errors import NgcaError
from ngca_cli.options.declaring import Options
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.progress import tracker
from ngca_cli.tables.write.targets import check_outputs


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


def analysis_command(name: str, function: str, record: type[Options]) -> Command:
    @taking(record, Reporting)
    def command(inputs: Inputs, **options: Any) -> None:
        _run(name, inputs, options, lambda: getattr(ngca_cli, function)(inputs, **options))

    return command


@taking(DriftOptions, Reporting)
def drift_command(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="A table that is known to be good.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The table to check. Each is a file, a folder, or -.")],
    **options: Any,
) -> None:
    _run("drift", [baseline, new], options, lambda: ngca_cli.drift(baseline, new, **options))


def _run(name: str, inputs: list[str], options: dict[str, Any], analyse: Callable[[], Any]) -> None:
    """Takes the options for reporting out of `options`, and leaves the rest to `analyse`."""
    reporting, sources = split_off(Reporting, options), [*inputs, options.get("reference")]
    files = reporting.json, reporting.junit, reporting.markdown, options["output"]
    targets = ["-" if target in STANDARD_OUTPUT else target for target in files]
    with errors_reported(reporting.junit, name, sources):
        check_outputs([*targets, options["plot"]], sources)
        with progress(reporting.quiet):
            result = analyse()
        _write_files(result, reporting)
    _show(result, reporting, is_output_taken="-" in targets)


def _write_files(result: Any, reporting: Reporting) -> None:
    if reporting.json:
        write_text(reporting.json, result.to_json())
    if reporting.markdown:
        from ngca_cli.reports.markdown import to_markdown

        write_text(reporting.markdown, to_markdown(result, check=reporting.check), append=True)
    if reporting.junit:
        from ngca_cli.reports.junit import to_junit

        write_text(reporting.junit, to_junit(result))


def _show(result: Any, reporting: Reporting, *, is_output_taken: bool) -> None:
    from ngca_cli.reports.long_names import shortener

    short = shortener(result)
    if not reporting.quiet:
        from ngca_cli.reports import summary_parts, terminal

        if is_output_taken:
            say(map(short, summary_parts.input_lines(result)))
        else:
            write_text("-", terminal.render(result, is_terminal=sys.stdout.isatty()), encoding=sys.stdout.encoding)
        say(map(short, summary_parts.notes(result)), "note: ")
    if reporting.check and not result.check:
        if getattr(result, "skipped_groups", None) and all(group.check for group in result.groups.values()):
            raise NgcaError(f"{result.check.message}: {next(iter(result.skipped_groups.values()))}")
        say([short(result.check.message)], "check failed: ")
        raise CheckFailed
