"""A result as the parts of its summary: what was read, the verdict, then the evidence."""

from collections.abc import Callable
from typing import Any

from ngca_cli.errors import listing
from ngca_cli.reports.layout import Part, line, table
from ngca_cli.reports.summaries import drift_summary, gaussian_summary, projector_summary, rpca_summary, whiten_summary
from ngca_cli.reports.wording import counted
from ngca_cli.results.base import Grouped, Input, Result
from ngca_cli.results.drift_result import DriftResult

_VIEWS: dict[str, Callable[[Any], list[Part]]] = {
    "simulate": lambda result: [line(f"The truth: {counted(result.dimension, 'non-Gaussian direction')}.")],
    "whiten": whiten_summary.summarize,
    "test-gaussian": gaussian_summary.summarize,
    "rpca": rpca_summary.summarize,
    "projector-ci": projector_summary.summarize,
    "drift": drift_summary.summarize,
}
_NAMES_SHOWN = 12
_GROUPS_IN_FULL = 8


def _names(names: list[str]) -> str:
    return listing(names, _NAMES_SHOWN)


def _rows(used: Input) -> str:
    some = f"{used.rows_used:,} of " * (used.rows_used < used.rows_read)
    return f"{used.name}: {some}{counted(used.rows_read, 'row')}{' taken as a time series' * used.serial}"


def input_lines(result: Result) -> list[str]:
    used = result.input
    lines = [f"{_rows(used)}, {counted(len(used.columns), 'column')} ({_names(used.columns)})"]
    if isinstance(result, DriftResult):
        lines.append(f"Against {_rows(result.baseline)}")
    by_reason: dict[str, list[str]] = {}
    for column in used.skipped_columns:
        by_reason.setdefault(column.reason, []).append(column.name)
    if by_reason:
        lines.append("Left out: " + "; ".join(f"{_names(names)} ({reason})" for reason, names in by_reason.items()))
    return lines


def notes(result: Result) -> list[str]:
    """A note that several groups share is given once."""
    groups: dict[str, list[str]] = {}
    for key, group in result.groups.items() if isinstance(result, Grouped) else ():
        for note in group.notes:
            groups.setdefault(note, []).append(key)
    return result.notes + [f"{_names(keys)}: {note}" for note, keys in groups.items()]


def parts_of(result: Result) -> list[Part]:
    heading: list[Part] = [*(line(text, "dim") for text in input_lines(result)), line("")]
    if not isinstance(result, Grouped):
        return heading + _VIEWS[result.command](result)
    parts: list[Part] = []
    for group in result.groups.values() if len(result.groups) <= _GROUPS_IN_FULL else ():
        parts += [*parts_of(group), line("")]
    verdicts = (
        [key, f"{group.input.rows_used:,}", "pass" if group.check else "FAIL", str(_VIEWS[result.command](group)[0])]
        for key, group in result.groups.items()
    )
    title = f"By {result.parameters['by']}; the checks allow for {counted(len(result.groups), 'group')}"
    return parts + heading[:-1] + table(title, ["group", ">rows", "check", "verdict"], verdicts)
