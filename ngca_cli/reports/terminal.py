"""A result's summary as text and Rich tables."""

import io
import os
import shutil
import sys
from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from ngca_cli.reports.layout import Line, Part
from ngca_cli.reports.long_names import shortener
from ngca_cli.reports.summary_parts import notes, parts_of
from ngca_cli.results.base import Result

_UNWRAPPED = 10_000  # columns, more than any line has


def _rich(part: Part, short: Callable[[str], str]) -> Text | Table:
    """As `Text`, so that `weight [kg]` is never taken for markup."""
    if isinstance(part, Line):
        return Text(short(part.text), part.style)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    headers, *rows = ([Text(short(cell)) for cell in row] for row in (part.headers, *part.rows))
    for k, header in enumerate(headers):
        if part.is_numeric[k]:
            width = max(row[k].cell_len for row in (headers, *rows))
            grid.add_column(header, justify="right", no_wrap=True, min_width=width)
        else:
            grid.add_column(header, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def summary(result: Result) -> str:
    """What the command would print, as plain text with its notes."""
    said = map(shortener(result), notes(result))
    return render(result, is_terminal=False) + "".join(f"note: {note}\n" for note in said)


def render(result: Result, *, is_terminal: bool) -> str:
    """In a pipe or with NO_COLOR the text is plain. Lines are wrapped for terminals only."""
    columns = shutil.get_terminal_size().columns if is_terminal else _UNWRAPPED
    is_styled = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    buffer = io.TextIOWrapper(
        io.BytesIO(), encoding=sys.stdout.encoding or "utf-8", errors="replace", write_through=True
    )
    console = Console(
        file=buffer,
        width=_UNWRAPPED,
        color_system="standard" if is_styled else None,
        highlight=False,
        force_jupyter=False,
    )
    short = shortener(result)
    for part in (_rich(part, short) for part in parts_of(result)):
        # Rich would cut numbers to fit a narrow terminal; a line that runs over is the lesser harm.
        least = Measurement.get(console, console.options, part).minimum if is_terminal else 0
        console.print(part, width=max(columns, least))
    buffer.seek(0)
    return "".join(text.rstrip() + "\n" for text in buffer)
