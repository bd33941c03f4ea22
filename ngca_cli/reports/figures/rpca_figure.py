"""The figure of `rpca`."""

from dataclasses import replace
from itertools import compress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import signs
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.reports.figures.panels import BLUE, GREY, RED
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.summaries.rpca_summary import verdict
from ngca_cli.results.rpca_result import Eigenvalues

_PAIRED = 4  # directions


def draw(area: SubFigure, subject: Subject) -> str:
    """PCA's view, the leading directions in pairs, and the eigenvalues of Φ and Ψ."""
    result, subject = subject.result, _without_strays(subject)
    widths = [2, 3, 1.3] if result.dimension else [1, 1]
    areas = area.subfigures(1, len(widths), False, width_ratios=widths)[0]
    pca = areas[0].subplots()
    subject.scatter(pca, _principal_scores(subject.sample.values), ["pc1", "pc2"])
    pca.set_title("PCA of the standardized columns")
    if result.dimension:
        _pairs(areas[1], subject)
    for axes, (name, band) in zip(areas[-1].subplots(2, sharex=True), result.eigenvalues.items(), strict=True):
        _band(axes, band, {"phi": "Φ", "psi": "Ψ"}[name])
    return verdict(result)


def _without_strays(subject: Subject) -> Subject:
    """One of them would squeeze all other rows into a dot."""
    if RpcaOptions(**subject.result.parameters).needs_every_row:
        return subject
    kept = ~np.isin(subject.sample.numbers, subject.result.outliers.rows)
    labels = subject.labels and list(compress(subject.labels, kept))
    return replace(subject, sample=subject.sample.take(kept), labels=labels)


def _principal_scores(values: Floats) -> Floats:
    standard = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
    left, sizes, right = np.linalg.svd(standard, full_matrices=False)
    scores: Floats = left[:, :2] * sizes[:2] * signs(right[:2])
    return scores


def _pairs(area: SubFigure, subject: Subject) -> None:
    """Each pair below the diagonal, under each direction's histogram."""
    scores = subject.result.scores(subject.sample.values)[:, :_PAIRED]
    names = [f"{direction.name}: {direction.shape}" for direction in subject.result.directions]
    count = max(scores.shape[1] - 1, 1)
    grid = area.add_gridspec(count + 1, count + 1, width_ratios=[5] * count + [1], height_ratios=[1] + [5] * count)
    for row in range(count):
        for column in range(row + 1):
            axes, pair = area.add_subplot(grid[row + 1, column]), [column, row + 1][: scores.shape[1]]
            subject.scatter(axes, scores[:, pair], [names[k] for k in pair])
            _without_key(axes, count)
            axes.set(xlabel=axes.get_xlabel() * (row == count - 1), ylabel=axes.get_ylabel() * (column == 0))
            if row == column == 0 and len(pair) > 1:
                _marginal(area.add_subplot(grid[0, 0], sharex=axes), scores[:, 0], upright=True)
        _marginal(area.add_subplot(grid[row + 1, -1], sharey=axes), scores[:, pair[-1]], upright=False)


def _without_key(axes: Axes, panels: int) -> None:
    """PCA's panel has the legend, and small panels need small points."""
    if legend := axes.get_legend():
        legend.remove()
    for points in axes.collections:
        if points.colorbar:
            points.colorbar.remove()
        points.set(sizes=points.get_sizes() / panels)  # type: ignore[attr-defined]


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
    axes.set_title(f"Eigenvalues of {symbol}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
