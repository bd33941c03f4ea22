"""A result with the sample of rows that its figure shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.reports.figures import panels


@dataclass(frozen=True)
class Subject:
    title: str
    result: Any
    sample: Block  # of the result's own columns
    color: str | None
    labels: list[str] | None

    def scatter(self, axes: Any, points: Floats, names: list[str]) -> None:
        """The first two of `points`' columns, or the only one against the row number."""
        if points.shape[1] == 1:
            points, names = np.column_stack([self.sample.numbers, points]), ["row", names[0]]
        panels.scatter(axes, points[:, :2], names, self.color, self.labels)
        extreme = [row.row for row in getattr(self.result, "extreme_rows", [])[:3]]
        for k in np.flatnonzero(np.isin(self.sample.numbers, extreme)):
            axes.annotate(self.sample.numbers[k], points[k, :2], xytext=(3, 3), textcoords="offset points", fontsize=7)
