"""The first pass over a table: its moments, a random sample, and its first rows."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats, Rows
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.covariance.row_order import HEAD_ROWS, Order, row_order

_HEAD_CELLS = 1_000_000  # bounds the memory that the first rows of a wide table take
_DISCRETE_VALUES = 20


class Survey(NamedTuple):
    moments: Moments
    parts: list[Block]
    head: sampling.Head

    def order(self, sample: Block) -> Order:
        """The first rows show quick dependence, and the sample, as a thinned series, slow dependence."""
        stretches = [self.head.rows.values]
        if len(stretches[0]) < self.moments.count:
            stretches.append(sample.values[np.argsort(sample.numbers[: self.head.size])])
        return row_order(*stretches)


def survey(rows: Rows, share: float, seed: int, *, diagonal: bool = False) -> Survey | None:
    """None if no row is complete. `share` is the part of the rows to sample."""

    def summarize(block: Block) -> Survey:
        head = sampling.Head.of(block, min(HEAD_ROWS, max(_HEAD_CELLS // block.values.shape[1], 200)))
        return Survey(Moments.of(block.values, diagonal=diagonal), sampling.draw(block, share, seed), head)

    return rows.fold(summarize)


def discrete_columns(sample: Floats) -> list[int]:
    """The columns that take so few values that this alone makes them non-Gaussian."""
    ordered = np.sort(sample[:2000], axis=0)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    return np.flatnonzero(distinct <= max(min(_DISCRETE_VALUES, len(ordered) // 8), 2)).tolist()
