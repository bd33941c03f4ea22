"""The parts of a summary, which the terminal and Markdown both show. They hold plain text, and never markup."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import leading
from ngca_cli.reports.wording import printable
from ngca_cli.results.base import ExtremeRow, Histogram

SHOWN = 10


@dataclass(frozen=True)
class Line:
    text: str
    style: str  # words such as bold, dim and red

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]


Part = Line | Grid


def line(text: str, style: str = "") -> Line:
    return Line(printable(text), style)


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Part]:
    """A header that starts with '>' marks a column of numbers, which is aligned right and never cut or wrapped."""
    names, is_numeric = [printable(one.removeprefix(">")) for one in headers], [one.startswith(">") for one in headers]
    return [line(""), line(title, "bold"), Grid(names, is_numeric, [list(map(printable, row)) for row in rows])]


def sparkline(histogram: Histogram) -> str:
    """Any row at all shows as the lowest bar, so that outliers can be seen."""
    bars = " ▁▂▃▄▅▆▇█" if "utf" in (sys.stdout.encoding or "").lower() else " .:-=+*#@"
    return "".join(bars[-(-8 * count // max(histogram.counts))] for count in histogram.counts)


def loadings_text(loadings: Floats, names: list[str]) -> str:
    return ", ".join(f"{names[k]} {loadings[k]:+.2f}" for k in leading(loadings))


def extreme_rows(rows: list[ExtremeRow], measure: str) -> list[Part]:
    listed = ", ".join(f"{row.row} ({row.score:.1f})" for row in rows[:SHOWN])
    return [line(""), line(f"Most extreme rows ({measure})", "bold"), line(listed)]
