"""What the figure of `drift` shows: for each of the top changes, the cells of both tables."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.analyses.drift.blaming import Blamed
from ngca_cli.analyses.drift.pairing import Paired
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.drift.comparison import Comparison

SHOWN = 3


@dataclass(frozen=True)
class Bars:
    title: str
    name: str
    shares: dict[str, tuple[float, float]]  # the baseline's and the new table's


@dataclass(frozen=True)
class Points:
    title: str
    names: list[str]  # one column, or two
    sides: list[Floats]  # (columns, rows) of the baseline's sample, and of the new table's


Overlay = Bars | Points


def overlays(paired: Paired, comparison: Comparison, blamed: list[Blamed]) -> list[Overlay]:
    """Where changes are few, the columns that came nearest to one fill the figure."""
    shown = [_overlay(paired, comparison, one.change.message, one.change.kind, one.columns) for one in blamed[:SHOWN]]
    rest = (one.probe.columns[0] for one in comparison.findings if one.probe.kind in ("number", "category"))
    told = {one.columns[0] for one in blamed}
    for k in [k for k in dict.fromkeys(rest) if k not in told][: SHOWN - len(shown)]:
        shown.append(_overlay(paired, comparison, f"{paired.coding.names[k]}: no change shown", "", [k]))
    return shown


def _overlay(paired: Paired, comparison: Comparison, title: str, kind: str, columns: list[int]) -> Overlay:
    coding, split = paired.coding, paired.pair.split
    name = coding.names[columns[0]]
    if kind == "missing" or name in coding.identifiers:
        before, after = (float(np.isnan(half).mean()) for half in np.split(paired.columns[columns[0]], [split]))
        return Bars(title, name, {"missing": (before, after), "present": (1 - before, 1 - after)})
    if name in coding.categories:
        old, now, _ = paired.text_counts(name)
        return Bars(
            title,
            name,
            {text: (old[text] / max(old.total(), 1), now[text] / max(now.total(), 1)) for text in old | now},
        )
    columns = [k for k in columns if k < len(coding.numbers)][:2]
    sides = np.split(paired.columns[columns], [split], axis=1)
    if kind == "outliers":  # a sample would miss them
        columns = columns if len(columns) > 1 else list(dict.fromkeys([*columns, *range(len(coding.numbers))]))[:2]
        sides = [
            np.vstack([own.rows.values, side.sample.values]).T[columns]
            for own, side in zip(comparison.extremes, paired.pair.sides, strict=True)
        ]
    return Points(title, [coding.names[k] for k in columns], sides)
