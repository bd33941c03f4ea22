"""Rows so far out that they drown the others, such as a code of −9999999 for "missing"."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Rows
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.moments import Moments

_WILD = 1e3  # robust standard deviations: no measured law reaches so far, and codes for missing cells do
_ENOUGH_ROWS = 1000  # gives a robust spread to within 4%
_SWOLLEN = 10  # times its robust spread, a column's variance is 99% due to a few rows
_DROWNED = 1e10  # times its robust spread; centring then rounds away what tells a column from another such
_GLANCE_ROWS = 16  # their middle half is never a thousand times the robust spread


def drowned_columns(sample: Floats, deviations: Floats) -> Ints:
    """Those whose deviation is so far above their robust spread that most of their digits are lost."""
    some = np.sort(sample[:: max(len(sample) // _GLANCE_ROWS, 1)], axis=0)
    if np.all(deviations <= _DROWNED / _WILD * (some[-1 - len(some) // 4] - some[len(some) // 4])):
        return np.zeros(0, int)
    return np.flatnonzero(deviations > _DROWNED * Bulk.of(sample).spreads)


@dataclass(frozen=True)
class Bulk:
    """Where most rows lie: a central row, and each column's robust spread, infinite where that is 0."""

    centre: Floats
    spreads: Floats

    @classmethod
    def of(cls, sample: Floats) -> "Bulk":
        sample = sample[:: -(-len(sample) // _ENOUGH_ROWS)]
        middle = len(sample) // 2
        distance = np.abs(sample - np.partition(sample, middle, axis=0)[middle])
        typical = np.partition(distance, middle, axis=0)[middle]
        spreads = np.where(typical > 0, 1.48 * typical, np.inf)
        return cls(sample[(distance / spreads).max(axis=1).argmin()], spreads)

    def is_swollen(self, moments: Moments) -> bool:
        return bool(np.any(moments.deviations > _SWOLLEN * self.spreads))

    def _wildness(self, values: Floats) -> Floats:
        """Above 1 for a wild row."""
        ratios: Floats = (np.abs(values - self.centre) / self.spreads).max(axis=1) / _WILD
        return ratios

    def wild_rows(self, rows: Rows) -> Ints:
        """The numbers of the wildest, wildest first."""
        found = rows.fold(lambda block: Extremes.of(block, self._wildness(block.values)))
        return found.rows.numbers[found.scores > 1]

    def tamed_moments(self, rows: Rows) -> Moments:
        """After pulling wild rows towards the central row, which keeps every linear relation as it is."""

        def tamed(block: Block) -> Moments:
            return Moments.of((block.values - self.centre) / np.maximum(self._wildness(block.values), 1)[:, None])

        return rows.fold(tamed)
