"""The figure of `projector-ci`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ngca_cli.reports.figures.panels import BLUE, GREY, PALETTE, RED, short
from ngca_cli.reports.figures.subject import Subject
from ngca_cli.reports.wording import percent
from ngca_cli.results.projector_result import Achieved, Cut, LoadingInterval, ProjectorResult, block_name

_COMPONENTS_SHOWN, _COLUMNS_SHOWN = 3, 12


def draw(area: SubFigure, subject: Subject) -> str:
    result = subject.result
    loadings = result.leading_loadings(_COMPONENTS_SHOWN, _COLUMNS_SHOWN)
    axes = area.subplots(1, 3 + bool(loadings) + bool(result.coverage))
    _spectrum(axes[0], result)
    _angles(axes[1], result.cuts)
    subject.scatter(axes[2], result.scores(subject.sample.values), result.output_names)
    if loadings:
        _loadings(axes[3], loadings, result.parameters["level"])
    if result.coverage:
        _coverage(axes[-1], result.coverage)
    state = f"within {result.max_angle_degrees:.3g}°" if result.separated else "not separated"
    return f"{block_name(result.components)} {state}"


def _spectrum(axes: Axes, result: ProjectorResult) -> None:
    first, last = result.components
    k = np.arange(1, min(max(20, last + 3), len(result.eigenvalues)) + 1)
    colours = np.where((first <= k) & (k <= last), RED, BLUE)
    lows, highs = result.eigenvalue_intervals[: len(k)].T
    axes.vlines(k, lows, highs, colors=colours.tolist())
    axes.scatter(k, result.eigenvalues[: len(k)], c=colours, s=14)
    axes.set(title="Eigenvalues; the block is red", xlabel="component", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    # The usual labels of a log axis are math text, which is switched off.
    low, high = axes.get_ylim()
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(FuncFormatter(lambda value, _: f"{value:g}" if high < 20 * low else ""))


def _angles(axes: Axes, cuts: list[Cut]) -> None:
    ks = [cut.k for cut in cuts]
    bars = axes.bar(ks, [cut.max_angle_degrees for cut in cuts], color=[BLUE if c.separated else GREY for c in cuts])
    axes.bar_label(bars, [f"{cut.max_angle_degrees:.2g}°" if cut.separated else "" for cut in cuts], fontsize=7)
    axes.set(title="Angle of 1-k; grey is a tie", xlabel="k", ylabel="degrees", xticks=ks, ylim=(0, 95))


def _loadings(axes: Axes, by_column: dict[str, list[LoadingInterval]], level: float) -> None:
    components = list(zip(*by_column.values(), strict=True))
    axes.axvline(0, color=GREY, linewidth=0.8)
    for k, (own, shade) in enumerate(zip(components, PALETTE, strict=False)):
        places = np.arange(len(own)) + 0.2 * (k - (len(components) - 1) / 2)
        axes.hlines(places, [one.low for one in own], [one.high for one in own], colors=shade)
        axes.scatter([one.estimate for one in own], places, color=shade, s=12, label=f"pc{own[0].component}")
    axes.set_yticks(range(len(by_column)), [short(name, 18) for name in by_column])
    axes.set(title=f"Loadings, {percent(level)} intervals", xlabel="loading", ylim=(len(by_column) - 0.5, -1.2))
    axes.legend(loc="upper center", ncols=len(components), columnspacing=0.5, handletextpad=0)


def _coverage(axes: Axes, achieved: list[Achieved]) -> None:
    levels = sorted({one.level for one in achieved})
    axes.plot([levels[0], 1], [levels[0], 1], color=GREY)
    for method, shade in zip(dict.fromkeys(one.method for one in achieved), PALETTE, strict=False):
        own = [one for one in achieved if one.method == method]
        worst = [min((one for one in own if one.level == at), key=lambda one: one.coverage) for at in levels]
        errors = [one.standard_error for one in worst]
        axes.errorbar(levels, [one.coverage for one in worst], errors, color=shade, marker="o", ms=3, label=method)
    axes.set(title="Coverage on each method's worst law", xlabel="nominal", ylabel="achieved")
    axes.legend()
