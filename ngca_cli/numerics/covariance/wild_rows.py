"""Rows so far out that they drown the others, such as a code of −9999999 for "missing"."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Rows
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.moments import Moments

_WILD = 1e3  # robust standard deviations
_ENOUGH_ROWS = 1000


@dataclass(frozen=True)
class Bulk:
    """Where most rows lie: a central row, and each column's robust spread, infinite where that is 0."""

    centre: Floats
    spreads: Floats

    @classmethod
    def of(cls, sample: Floats) -> "Bulk":
        sample = sample[:_ENOUGH_ROWS]
        middle = len(sample) // 2
        distance = np.abs(sample - np.partition(sample, middle, axis=0)[middle])
        typical = np.partition(distance, middle, axis=0)[middle]
        spreads = np.where(typical > 0, 1.48 * typical, np.inf)
        return cls(sample[(distance / spreads).max(axis=1).argmin()], spreads)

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
