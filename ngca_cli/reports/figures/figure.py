"""A result as a figure: a row of panels for each table or group."""

import textwrap
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure
from matplotlib.transforms import Bbox

from ngca_cli.analyses.drift.overlays import Overlay
from ngca_cli.analyses.scoring import column_picker
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block
from ngca_cli.options.declaring import PathName
from ngca_cli.reports.figures import drift_figure, gaussian_figure, projector_figure, rpca_figure, whiten_figure
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Grouped, Result
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.targets import atomic_output

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be called $x$
    "text.usetex": False,  # whatever the user's matplotlibrc says
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ngca",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
}
_PLOTTED_ROWS = 4000
_PLOTTED_GROUPS = 12
_LETTERS_AN_INCH = 10  # of a bold title, with room for wide ones
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}, ".png": {}}


_VIEWS = {
    "whiten": whiten_figure.draw,
    "test-gaussian": gaussian_figure.draw,
    "rpca": rpca_figure.draw,
    "projector-ci": projector_figure.draw,
}


Row = Callable[[SubFigure], str]  # draws a row of panels, and gives its title


def draw_figure(result: Result, table: Table, target: PathName, color: str | None) -> None:
    tables: dict[str | None, Table] = dict(table.groups()) if isinstance(result, Grouped) else {None: table}
    rows: list[Row] = [
        partial(_draw, _subject(one, tables[key], table, color)) for key, one in _plotted(result).items()
    ]
    has_coverage = any(getattr(one, "coverage", None) for one in getattr(result, "groups", {None: result}).values())
    _save(rows, target, 15 if has_coverage else 12)


def draw_overlays(result: Result, overlays: dict[str | None, list[Overlay]], target: PathName) -> None:
    _save([partial(drift_figure.draw, one, overlays.get(key, [])) for key, one in _plotted(result).items()], target, 12)


def _plotted(result: Result) -> dict[str | None, Any]:
    if not isinstance(result, Grouped):
        return {None: result}
    keys = list(result.groups)
    if len(keys) > _PLOTTED_GROUPS:
        keys.sort(key=lambda key: result.groups[key].check.passed)
        result.notes.append(f"The figure shows {_PLOTTED_GROUPS} of the {len(keys)} groups, failed checks first.")
    return {key: result.groups[key] for key in keys[:_PLOTTED_GROUPS]}


def _subject(result: Result, rows: Table, whole: Table, color: str | None) -> Subject:
    # A random sample would miss just the rows that matter most.
    extreme = [row.row for row in getattr(result, "extreme_rows", [])]
    share, seed = _PLOTTED_ROWS / result.input.rows_used, result.parameters["seed"]

    def shown(block: Block) -> list[Block]:
        return [block.take((sampling.random_keys(block.numbers, seed) <= share) | np.isin(block.numbers, extreme))]

    sample = sampling.joined(rows.fold(shown))
    labels = None if color is None else whole.labels(color, sample.numbers)
    return Subject(rows.name, result, sample.holding(column_picker(result, rows)(sample.values)), color, labels)


def _draw(subject: Subject, area: SubFigure) -> str:
    verdict: str = _VIEWS[subject.result.command](area, subject)
    shown, used = len(subject.sample.numbers), subject.result.input.rows_used
    sampled = f" (drawn from {shown:,} of {used:,} rows)" if shown < used else ""
    return f"{subject.title}: {verdict}{sampled}"


def _save(rows: list[Row], target: PathName, width: float) -> None:
    with rc_context(_STYLE), warnings.catch_warnings(), atomic_output(target) as path:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure = Figure(figsize=(width, 4.8 * len(rows)), dpi=110, layout="constrained")
        for area, draw in zip(figure.subfigures(len(rows), squeeze=False)[:, 0], rows, strict=True):
            title = printable(draw(area)).replace("p = ", "p\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
            area.suptitle(textwrap.fill(title, int(_LETTERS_AN_INCH * width), max_lines=3), fontweight="bold")
        _freeze_layout(figure)
        figure.savefig(path, metadata=_UNDATED[Path(target).suffix.lower()])


def _freeze_layout(figure: Figure) -> None:
    """The layout solver's last digits vary from run to run, and would end up in the file."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for area in figure.findobj(SubFigure):
        area.bbox_relative.set_points(area.bbox_relative.get_points().round(5))
        for title in area.texts:
            title.set_y(round(title.get_position()[1], 5))
    for axes in figure.axes:
        axes.set_position(Bbox(axes.get_position(original=True).get_points().round(5)))
