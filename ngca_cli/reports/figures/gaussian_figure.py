"""The figure of `test-gaussian`."""

from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.figures.panels import BLUE, GREY
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import p_clause


def draw(area: SubFigure, subject: Subject) -> str:
    result = subject.result
    radius, direction, rows = area.subplots(1, 3)
    _quantiles(radius, result.quantiles["radius"], "Q–Q plot of the radius")
    _quantiles(direction, result.quantiles["direction"], "Q–Q plot of the worst direction")
    scores = (subject.sample.values - result.mean) @ result.worst_direction.weights
    subject.scatter(rows, scores[:, None], ["score along the worst direction"])
    return f"{'consistent with a' if result.gaussian else 'not'} Gaussian ({p_clause(result.p_value)})"


def _quantiles(axes: Axes, points: Floats, title: str) -> None:
    axes.plot(points[[0, -1], 0], points[[0, -1], 0], color=GREY)
    axes.scatter(points[:, 0], points[:, 1], s=12, color=BLUE, zorder=3)
    axes.set(title=title, xlabel="Gaussian quantile", ylabel="observed quantile")
