"""What the figures share: colours, and a scatter plot by label."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.reports.wording import printable

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
BLUE, RED = PALETTE[:2]
GREY = "#999999"


def short(name: str, most: int = 24) -> str:
    return printable(name if len(name) <= most else name[: most - 1] + "…")


def _as_numbers(labels: list[str]) -> Floats | None:
    try:
        return np.array([label or "nan" for label in labels], float)
    except ValueError:
        return None


def scatter(axes: Axes, points: Floats, names: list[str], color: str | None, labels: list[str] | None) -> None:
    style: dict[str, Any] = {"s": np.clip(8000 / len(points), 4, 18), "linewidths": 0, "alpha": 0.75}
    axes.set(xlabel=short(names[0], 40), ylabel=short(names[1], 40))
    if color is None or labels is None:
        axes.scatter(*points.T, color=BLUE, **style)
        return
    counts = Counter(labels)
    numbers = _as_numbers(labels) if len(counts) > len(PALETTE) else None
    if numbers is not None:
        axes.figure.colorbar(
            axes.scatter(points[:, 0], points[:, 1], c=numbers, **style), label=short(color), shrink=0.7
        )
        return
    common, texts = sorted(label for label, _ in counts.most_common(len(PALETTE))), np.array(labels, object)
    others = ~np.isin(texts, common)
    groups = [("(others)", others, GREY)] if others.any() else []
    groups += [(label or "(empty)", texts == label, shade) for label, shade in zip(common, PALETTE, strict=False)]
    handles = [axes.scatter(*points[rows].T, color=shade, **style) for _, rows, shade in groups]
    texts_shown = [short(label) for label, _, _ in groups]
    axes.legend(handles, texts_shown, title=short(color), markerscale=1.8, frameon=True, framealpha=0.7)
