"""The figure of `rpca`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.figures.panels import BLUE, GREY, RED
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import counted
from ngca_cli.results.rpca_result import Eigenvalues


def draw(area: SubFigure, subject: Subject) -> str:
    result = subject.result
    scores_area, bands_area = area.subfigures(1, 2, False, width_ratios=[3, 2])[0] if result.dimension else (None, area)
    for axes, (name, band) in zip(bands_area.subplots(2, sharex=True), result.eigenvalues.items(), strict=True):
        _band(axes, band, {"phi": "Φ", "psi": "Ψ"}[name])
    if scores_area:
        scores = result.scores(subject.sample.values)
        names = [f"{direction.name}: {direction.shape}" for direction in result.directions]
        grid = scores_area.add_gridspec(2, 2, width_ratios=[6, 1], height_ratios=[1, 5])
        main = scores_area.add_subplot(grid[1, 0])
        subject.scatter(main, scores, names)
        _marginal(scores_area.add_subplot(grid[1, 1], sharey=main), scores[:, :2][:, -1], upright=False)
        if result.dimension > 1:
            _marginal(scores_area.add_subplot(grid[0, 0], sharex=main), scores[:, 0], upright=True)
    return counted(result.dimension, "non-Gaussian direction")


def _marginal(axes: Axes, scores: Floats, *, upright: bool) -> None:
    """A histogram under the standard Gaussian density."""
    bins = int(np.clip(2 * np.sqrt(len(scores)), 12, 60))
    axes.hist(scores, bins, density=True, color=GREY, orientation="vertical" if upright else "horizontal")
    grid = np.linspace(scores.min(), scores.max(), 200)
    curve = grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
    axes.plot(*(curve if upright else curve[::-1]), color="black", linewidth=0.8)
    axes.axis("off")


def _band(axes: Axes, eigenvalues: Eigenvalues, symbol: str) -> None:
    centre, reach, values = eigenvalues.gaussian_value, eigenvalues.threshold, eigenvalues.values
    axes.axhspan(centre - reach, centre + reach, color=GREY, alpha=0.3, linewidth=0)
    colours = np.where(np.abs(values - centre) > reach, RED, BLUE)
    axes.scatter(np.arange(1, len(values) + 1), values, c=colours, s=np.clip(600 / len(values), 4, 25))
    axes.set_title(f"Eigenvalues of {symbol}, and their Gaussian band")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
