"""The figure of `whiten`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.figures.panels import short
from ngca_cli.reports.figures.subject import Subject

_HEATMAP_COLUMNS = 200
_NAMED_COLUMNS = 25


def draw(area: SubFigure, subject: Subject) -> str:
    result, values = subject.result, subject.sample.values
    white = result.scores(values)
    axes = area.subplots(1, 3 if subject.color else 2)
    _correlations(axes[0], values, result.input.columns, "Correlations before")
    area.colorbar(_correlations(axes[1], white, result.output_names, "Correlations after"), shrink=0.7)
    if subject.color:
        subject.scatter(axes[2], white, result.output_names)
    return f"whitened by {result.parameters['method']}"


def _correlations(axes: Axes, values: Floats, names: list[str], title: str) -> Any:
    centred = values[:, :_HEATMAP_COLUMNS] - values[:, :_HEATMAP_COLUMNS].mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    p = centred.shape[1]
    image = axes.imshow(centred.T @ centred, vmin=-1, vmax=1, cmap="RdBu_r", extent=(0.5, p + 0.5, p + 0.5, 0.5))
    axes.set_title(title + (f" (first {p} columns)" if p < len(names) else ""))
    if p <= _NAMED_COLUMNS:
        axes.set_xticks(range(1, p + 1), list(map(short, names)), rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(1, p + 1), list(map(short, names)))
    return image
