"""The figure of `drift`: the baseline and the new table overlaid, for the top changes."""

import textwrap
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import SubFigure
from matplotlib.ticker import PercentFormatter

from ngca_cli.analyses.drift.overlays import SHOWN, Bars, Overlay, Points
from ngca_cli.analyses.drift.units import amount
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.figures.panels import BLUE, RED, short
from ngca_cli.reports.summaries.drift_summary import verdict
from ngca_cli.reports.wording import printable
from ngca_cli.results.drift_result import DriftResult

_SIDES = (("baseline", BLUE), ("new", RED))
_BINS, _BARS, _POINTS = 40, 8, 2500
_SPANS_DECADES = 100  # the ratio of the outer percentiles from which an axis is logarithmic


def draw(result: DriftResult, overlays: list[Overlay], area: SubFigure) -> str:
    panels = area.subplots(1, SHOWN)
    for axes, overlay in zip(panels, overlays, strict=False):
        if isinstance(overlay, Bars):
            _bars(axes, overlay)
        else:
            (_histograms if len(overlay.names) == 1 else _scatter)(axes, overlay)
        axes.set_title(_wrapped(overlay.title), fontsize=9)
        axes.legend()
    for axes in panels[len(overlays) :]:
        axes.set_axis_off()
    certain = [
        change.message
        for change in result.changes
        if change.kind in ("gone", "added", "type", "new-group", "group-gone")
    ]
    return "; ".join([f"{result.input.name}: {verdict(result)}", *(short(message, 50) for message in certain[:2])])


def _wrapped(title: str) -> str:
    return textwrap.fill(printable(title).partition(", such as row")[0], 46, max_lines=4, placeholder=" …")


def _is_logarithmic(values: Floats) -> bool:
    return bool(values.min() > 0 and np.quantile(values, 0.995) > _SPANS_DECADES * np.quantile(values, 0.005))


def _make_logarithmic(set_scale: Callable[[str], object], axis: Axis) -> None:
    set_scale("log")
    axis.set_major_formatter(lambda value, _: amount(value))  # the usual labels are maths, which is turned off
    axis.set_minor_formatter("")


def _histograms(axes: Axes, overlay: Points) -> None:
    halves = [side[0, ~np.isnan(side[0])] for side in overlay.sides]
    pooled = np.concatenate(halves)
    # Each table's own body is in view, and what lies beyond is counted in the outer bins.
    ends = np.array([np.quantile(half, [0.002, 0.998]) for half in halves if len(half)])
    low, high, distinct = ends.min(), ends.max(), np.unique(pooled)
    if _is_logarithmic(pooled):
        _make_logarithmic(axes.set_xscale, axes.xaxis)
        edges = np.geomspace(low, high, _BINS + 1)
    elif 1 < len(distinct) <= 2 * _BINS and np.ptp(distinct) <= 4 * _BINS * np.median(np.diff(distinct)):
        middles = (distinct[1:] + distinct[:-1]) / 2
        edges = np.r_[2 * distinct[0] - middles[0], middles, 2 * distinct[-1] - middles[-1]]
    else:
        edges = np.histogram_bin_edges([low, high], _BINS)
    for half, (label, color) in zip(halves, _SIDES, strict=True):
        counts = np.histogram(np.clip(half, edges[0], edges[-1]), edges)[0]
        axes.stairs(counts / max(len(half), 1), edges, fill=True, alpha=0.5, color=color, label=label)
    axes.set(xlabel=short(overlay.names[0], 40), ylabel="share of rows")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _scatter(axes: Axes, overlay: Points) -> None:
    # As many rows of each, or the larger table would seem to reach farther. The first may be the extremes.
    count = min(_POINTS, *(side.shape[1] for side in overlay.sides))
    count = max(count, min(_POINTS // 5, max(side.shape[1] for side in overlay.sides)))
    for side, (label, color) in zip(overlay.sides, _SIDES, strict=True):
        rows = np.union1d(np.arange(min(100, side.shape[1])), np.linspace(0, side.shape[1] - 1, count).astype(int))
        axes.scatter(side[0, rows], side[1, rows], s=7, linewidths=0, alpha=0.55, color=color, label=label)
    scales = (axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)
    for values, scale in zip(np.hstack(overlay.sides), scales, strict=True):
        if len(values := values[~np.isnan(values)]) and _is_logarithmic(values):
            _make_logarithmic(*scale)
    axes.set(xlabel=short(overlay.names[0], 40), ylabel=short(overlay.names[1], 40))


def _bars(axes: Axes, overlay: Bars) -> None:
    texts = sorted(overlay.shares, key=lambda text: -abs(np.diff(np.sqrt(overlay.shares[text]))[0]))[:_BARS]
    places = np.arange(len(texts))
    for k, (label, color) in enumerate(_SIDES):
        axes.barh(places + 0.4 * k - 0.2, [overlay.shares[text][k] for text in texts], 0.4, color=color, label=label)
    axes.set_yticks(places, [short(text, 18) for text in texts])
    axes.invert_yaxis()
    axes.set(xlabel="share of rows", ylabel=short(overlay.name, 40))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
