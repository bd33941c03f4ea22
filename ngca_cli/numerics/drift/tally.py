"""A probe's values in each table, counted between cuts that were placed without regard to the tables' labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats, Ints

_BINS = 32  # of the body: the narrowest window that is tested spans two
_TAIL_ROWS = np.unique(np.geomspace(1, 2**20, 41).round().astype(int))  # each √2 times the last
_MODES = 200  # the most tied values that get a bin of their own
_BEYOND = 2.0 ** np.arange(-3, 12)  # times a tail's length, for the rows outside the sample that set the cuts


def present(ascending: Floats) -> Floats:
    """Sorted values without the missing ones, which come last."""
    return ascending[: np.searchsorted(ascending, ascending.dtype.type(np.inf))]


def ordered(values: Floats) -> Floats:
    return present(np.sort(values)).astype(float, copy=False)


def cuts_for(pooled: Floats, *, beyond: bool = False) -> Floats:
    """From `ordered` values: at quantiles, ever closer in the tails, and on both sides of the commonest values."""
    n = len(pooled)
    if not n:
        return np.array([-np.inf, np.inf])
    tails = _TAIL_ROWS[: np.searchsorted(_TAIL_ROWS, n / _BINS)]
    gaps = np.diff(pooled)
    # The widest gap in the body is where two tables that do not overlap part.
    widest = [n // _BINS + 1 + gaps[n // _BINS : -1 - n // _BINS].argmax()] if n > 2 else []
    places = np.concatenate([np.arange(1, _BINS) * n // _BINS, tails, n - tails, np.array(widest, int)])
    tied, repeats = np.unique(pooled[1:][gaps == 0], return_counts=True)
    modes = tied[np.argsort(-repeats, kind="stable")[:_MODES]]
    cuts = [pooled[places], modes, np.nextafter(modes, np.inf), np.array([-np.inf, np.inf])]
    if beyond:
        low, middle, high = pooled[[n // 1000, n // 2, -1 - n // 1000]]
        cuts += [low - (middle - low) * _BEYOND, high + (high - middle) * _BEYOND]
        cuts += [pooled[:1], np.nextafter(pooled[-1:], np.inf)]
    return np.unique(np.concatenate(cuts))


class Region(NamedTuple):
    """The values from `low` up to but not including `high`, or all others."""

    low: float
    high: float
    outside: bool

    @property
    def is_one_value(self) -> bool:
        return bool(np.isfinite(self.low) and np.nextafter(self.low, np.inf) == self.high)

    def holds(self, values: Floats) -> NDArray[np.bool_]:
        return np.not_equal((values >= self.low) & (values < self.high), self.outside) & ~np.isnan(values)


@dataclass(frozen=True)
class Tally:
    cuts: Floats  # increasing, from −∞ to ∞
    below: Ints  # (2, cuts): the baseline's rows below each cut, and the new table's

    @classmethod
    def of(cls, values: Floats, baseline_rows: int) -> "Tally":
        """From the pooled values, the baseline's first."""
        pooled = ordered(values)
        cuts = cuts_for(pooled)
        old = np.sort(values[:baseline_rows]).searchsorted(cuts)
        return cls(cuts, np.array([old, pooled.searchsorted(cuts) - old]))

    @classmethod
    def of_counts(cls, ones: Ints, totals: Ints) -> "Tally":
        """Of a probe that is 0 or 1."""
        cuts = np.array([-np.inf, 1, np.nextafter(1, 2), np.inf])
        return cls(cuts, np.array([0 * totals, totals - ones, totals, totals]).T)

    @classmethod
    def of_flags(cls, flags: Floats, baseline_rows: int) -> "Tally":
        sides = np.split(flags, [baseline_rows])
        return cls.of_counts(np.array([np.count_nonzero(side) for side in sides]), np.array(list(map(len, sides))))

    @property
    def totals(self) -> Ints:
        return self.below[:, -1]

    def inside(self, regions: Ints) -> Ints:
        """(2, regions). `regions` is (3, regions): the places of two cuts, and 1 for what lies outside them."""
        between = self.below[:, regions[1]] - self.below[:, regions[0]]
        return np.where(regions[2], self.totals[:, None] - between, between)

    def region(self, regions: Ints, k: int) -> Region:
        return Region(float(self.cuts[regions[0, k]]), float(self.cuts[regions[1, k]]), bool(regions[2, k]))
