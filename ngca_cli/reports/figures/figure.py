"""A result as a figure: a row of panels for each table or group."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure
from matplotlib.transforms import Bbox

from ngca_cli.analyses.scoring import column_picker
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block
from ngca_cli.options.declaring import PathName
from ngca_cli.reports.figures import gaussian_figure, projector_figure, rpca_figure, whiten_figure
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Grouped, Result
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.targets import atomic_output

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be called $x$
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
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}, ".png": {}}


_VIEWS = {
    "whiten": whiten_figure.draw,
    "test-gaussian": gaussian_figure.draw,
    "rpca": rpca_figure.draw,
    "projector-ci": projector_figure.draw,
}


def draw_figure(result: Result, table: Table, target: PathName, color: str | None) -> None:

    def subject(title: str, result: Result, rows: Table) -> Subject:
        # A random sample would miss just the rows that matter most.
        extreme = [row.row for row in getattr(result, "extreme_rows", [])]
        share, seed = _PLOTTED_ROWS / result.input.rows_used, result.parameters["seed"]

        def shown(block: Block) -> list[Block]:
            return [block.take((sampling.random_keys(block.numbers, seed) <= share) | np.isin(block.numbers, extreme))]

        sample = sampling.joined(rows.fold(shown))
        labels = None if color is None else table.labels(color, sample.numbers)
        return Subject(title, result, sample.holding(column_picker(result, rows)(sample.values)), color, labels)

    if isinstance(result, Grouped):
        parts = [(key, rows) for key, rows in table.groups() if key in result.groups]
        if len(parts) > _PLOTTED_GROUPS:
            parts.sort(key=lambda part: result.groups[part[0]].check.passed)
            result.notes.append(f"The figure shows {_PLOTTED_GROUPS} of the {len(parts)} groups, failed checks first.")
        subjects = [subject(rows.name, result.groups[key], rows) for key, rows in parts[:_PLOTTED_GROUPS]]
    else:
        subjects = [subject(table.name, result, table)]
    save_figure(subjects, target)


def save_figure(subjects: list[Subject], target: str | os.PathLike[str]) -> None:
    with rc_context(_STYLE), warnings.catch_warnings(), atomic_output(target) as path:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        width = 15 if getattr(subjects[0].result, "coverage", None) else 12
        figure = Figure(figsize=(width, 4.8 * len(subjects)), dpi=110, layout="constrained")
        for area, subject in zip(figure.subfigures(len(subjects), squeeze=False)[:, 0], subjects, strict=True):
            verdict = _VIEWS[subject.result.command](area, subject)
            shown, used = len(subject.sample.numbers), subject.result.input.rows_used
            sampled = f" (drawn from {shown:,} of {used:,} rows)" if shown < used else ""
            area.suptitle(printable(f"{subject.title}: {verdict}{sampled}"), fontweight="bold")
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
