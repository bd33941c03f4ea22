"""Terminal building blocks. Everything goes in as plain text, so that `weight [kg]` is never taken for markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import leading
from ngca_cli.reports.wording import printable
from ngca_cli.results.base import ExtremeRow, Histogram

Part = Text | Table

SHOWN = 10


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Part]:
    """A header that starts with '>' marks a column of numbers, which is aligned right and never cut or wrapped."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [list(map(line, row)) for row in rows]
    for k, header in enumerate(headers):
        heading = line(header.lstrip(">"))
        if header.startswith(">"):
            width = max(cell.cell_len for cell in (heading, *(row[k] for row in cells)))
            grid.add_column(heading, justify="right", no_wrap=True, min_width=width)
        else:
            grid.add_column(heading, overflow="fold")
    for row in cells:
        grid.add_row(*row)
    return [Text(), line(title, "bold"), grid]


def sparkline(histogram: Histogram) -> str:
    """Any row at all shows as the lowest bar, so that outliers can be seen."""
    bars = " ▁▂▃▄▅▆▇█" if "utf" in (sys.stdout.encoding or "").lower() else " .:-=+*#@"
    return "".join(bars[-(-8 * count // max(histogram.counts))] for count in histogram.counts)


def loadings_text(loadings: Floats, names: list[str]) -> str:
    return ", ".join(f"{names[k]} {loadings[k]:+.2f}" for k in leading(loadings))


def extreme_rows(rows: list[ExtremeRow], measure: str) -> list[Part]:
    listed = ", ".join(f"{row.row} ({row.score:.1f})" for row in rows[:SHOWN])
    return [Text(), line(f"Most extreme rows ({measure})", "bold"), line(listed)]
