"""The figure of `test-gaussian`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.figures.panels import BLUE, GREY
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import p_clause


def draw(area: SubFigure, subject: Subject) -> str:
    result = subject.result
    radius, direction, rows = area.subplots(1, 3)
    of = "\nof the prediction errors" * result.input.serial
    _quantiles(radius, result.quantiles["radius"], f"Q–Q plot of the radius{of}")
    _quantiles(direction, result.quantiles["direction"], f"Q–Q plot of the worst direction{of}")
    scores = (subject.sample.values - result.mean) @ result.worst_direction.weights
    subject.scatter(rows, scores[:, None], ["score along the worst direction"])
    if result.outliers and (named := np.isin(subject.sample.numbers, result.outliers.rows)).any():
        rows.scatter(subject.sample.numbers[named], scores[named], s=30, facecolors="none", edgecolors="black", lw=0.5)
        rows.set_title("Outliers are ringed")
    return f"{'consistent with a' if result.gaussian else 'not'} Gaussian ({p_clause(result.p_value)})"


def _quantiles(axes: Axes, points: Floats, title: str) -> None:
    axes.plot(points[[0, -1], 0], points[[0, -1], 0], color=GREY)
    axes.scatter(points[:, 0], points[:, 1], s=12, color=BLUE, zorder=3)
    axes.set(title=title, xlabel="Gaussian quantile", ylabel="observed quantile")
