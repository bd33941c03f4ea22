"""The first pass over a table: its moments, a random sample, and how much each row resembles the one before."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats, Rows
from ngca_cli.numerics.covariance.moments import Moments

_NEIGHBOURS = 1000  # rows of each block that are compared with the row before
_DISCRETE_VALUES = 20


class Survey(NamedTuple):
    moments: Moments
    parts: list[Block]
    steps: Floats  # by column: the sum of squared successive differences, and twice the sum of squares
    step_count: int

    def serial_correlation(self) -> float:
        """The largest lag-one autocorrelation of any column (von Neumann's ratio), or 0 if chance explains it."""
        differences, squares = self.steps[:, self.steps[1] > 0]
        largest = float(np.max(np.abs(1 - differences / squares), initial=0))
        chance = (3 + np.sqrt(2 * np.log(len(squares) + 1))) / np.sqrt(max(self.step_count, 1))
        return largest if largest > max(0.2, chance) else 0.0


def survey(rows: Rows, share: float, seed: int, *, diagonal: bool = False) -> Survey | None:
    """None if no row is complete. `share` is the part of the rows to sample."""

    def summarize(block: Block) -> Survey:
        head = block.values[:_NEIGHBOURS]
        with np.errstate(over="ignore", invalid="ignore"):
            change = np.diff(head, axis=0)
            steps = np.array([np.einsum("ij,ij->j", change, change), 2 * Moments.of(head, diagonal=True).scatter])
        return Survey(
            Moments.of(block.values, diagonal=diagonal), sampling.draw(block, share, seed), steps, len(change)
        )

    return rows.fold(summarize)


def discrete_columns(sample: Floats) -> list[int]:
    """The columns that take so few values that this alone makes them non-Gaussian."""
    ordered = np.sort(sample[:2000], axis=0)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    return np.flatnonzero(distinct <= max(min(_DISCRETE_VALUES, len(ordered) // 8), 2)).tolist()
