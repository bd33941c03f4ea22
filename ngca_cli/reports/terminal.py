"""A result as text and Rich tables: the verdict first, then the evidence."""

import io
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.measure import Measurement

from ngca_cli.errors import listing
from ngca_cli.reports.layout import Part, line, table
from ngca_cli.reports.summaries import gaussian_summary, projector_summary, rpca_summary, whiten_summary
from ngca_cli.reports.wording import counted, printable
from ngca_cli.results.base import Grouped, Input, Result

_VIEWS: dict[str, Callable[[Any], list[Part]]] = {
    "simulate": lambda result: [line(f"The truth: {counted(result.dimension, 'non-Gaussian direction')}.")],
    "whiten": whiten_summary.summarize,
    "test-gaussian": gaussian_summary.summarize,
    "rpca": rpca_summary.summarize,
    "projector-ci": projector_summary.summarize,
}
_NAMES_SHOWN = 12
_GROUPS_IN_FULL = 8


def _names(names: list[str]) -> str:
    return listing(names, _NAMES_SHOWN)


def input_lines(used: Input) -> list[str]:
    rows = counted(used.rows_read, "row")
    if used.rows_used < used.rows_read:
        rows = f"{used.rows_used:,} of {rows}"
    lines = [f"{used.name}: {rows}, {counted(len(used.columns), 'column')} ({_names(used.columns)})"]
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


def _parts(result: Result) -> list[Part]:
    heading: list[Part] = [*(line(text, "dim") for text in input_lines(result.input)), line("")]
    if not isinstance(result, Grouped):
        return heading + _VIEWS[result.command](result)
    parts: list[Part] = []
    for group in result.groups.values() if len(result.groups) <= _GROUPS_IN_FULL else ():
        parts += [*_parts(group), line("")]
    verdicts = (
        [
            key,
            f"{group.input.rows_used:,}",
            "pass" if group.check.passed else "FAIL",
            str(_VIEWS[result.command](group)[0]),
        ]
        for key, group in result.groups.items()
    )
    title = f"By {result.parameters['by']}; the checks allow for {counted(len(result.groups), 'group')}"
    return parts + heading[:-1] + table(title, ["group", ">rows", "check", "verdict"], verdicts)


def summary(result: Result) -> str:
    """What the command would print, as plain text with its notes."""
    return render(result, is_terminal=False) + "".join(f"note: {printable(note)}\n" for note in notes(result))


def render(result: Result, *, is_terminal: bool) -> str:
    """In a pipe or with NO_COLOR the text is plain. Lines are wrapped for terminals only."""
    columns = shutil.get_terminal_size().columns if is_terminal else 10_000
    is_styled = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    buffer = io.TextIOWrapper(
        io.BytesIO(), encoding=sys.stdout.encoding or "utf-8", errors="replace", write_through=True
    )
    console = Console(file=buffer, width=10_000, color_system="standard" if is_styled else None, highlight=False)
    for part in _parts(result):
        # Rich would cut numbers to fit a narrow terminal; a line that runs over is the lesser harm.
        console.print(part, width=max(columns, Measurement.get(console, console.options, part).minimum))
    buffer.seek(0)
    return "".join(text.rstrip() + "\n" for text in buffer)
