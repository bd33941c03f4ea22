"""The families of regions in which a probe's rows are counted. Each depends on the pooled counts alone."""

from collections.abc import Callable

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.drift.tally import Tally

_TELLING = 0.01  # a region too small to reach this p-value takes no share of the false alarms (Tarone 1990)
_GROWTH = 2**0.5  # from one tail to the next, in rows
_TAIL_SHARES = 0.5 / _GROWTH ** np.arange(60)
# Halves, quarters, eighths and sixteenths of the rows, each overlapping half of the one before.
_WINDOWS = np.array([(k / halves, (k + 2) / halves) for halves in (4, 8, 16, 32) for k in range(1, halves - 2)])


def _nearest(pooled: Ints, shares: Floats) -> Ints:
    """The cuts that come nearest to having these shares of the rows below them."""
    places = np.searchsorted((pooled[1:] + pooled[:-1]) / 2, shares * pooled[-1])
    firsts: Ints = np.searchsorted(pooled, pooled[places])  # of cuts with no row between them
    return firsts


def _upper(tally: Tally, pooled: Ints) -> tuple[Ints, Ints | int, int]:
    return _nearest(pooled, 1 - _TAIL_SHARES), len(pooled) - 1, 0


def _lower(tally: Tally, pooled: Ints) -> tuple[Ints | int, Ints, int]:
    return 0, _nearest(pooled, _TAIL_SHARES), 0


def _both(tally: Tally, pooled: Ints) -> tuple[Ints, Ints, int]:
    return _nearest(pooled, _TAIL_SHARES[2:]), _nearest(pooled, 1 - _TAIL_SHARES[2:]), 1


def _windows(tally: Tally, pooled: Ints) -> tuple[Ints, Ints, int]:
    return _nearest(pooled, _WINDOWS[:, 0]), _nearest(pooled, _WINDOWS[:, 1]), 0


def _values(tally: Tally, pooled: Ints) -> tuple[Ints, Ints, int]:
    places = 1 + np.flatnonzero(np.nextafter(tally.cuts[1:-1], np.inf) == tally.cuts[2:])
    return places, places + 1, 0


def _cuts(tally: Tally, pooled: Ints) -> tuple[Ints, int, int]:
    return np.arange(len(pooled)), len(pooled) - 1, 0


_FAMILIES: dict[str, Callable[[Tally, Ints], tuple[Ints | int, Ints | int, int]]] = {
    "upper": _upper,
    "lower": _lower,
    "both": _both,
    "windows": _windows,
    "values": _values,
    "cuts": _cuts,
}


def family(tally: Tally, name: str) -> Ints:
    """Its different regions that could tell something, as `Tally.inside` takes them."""
    pooled = tally.below.sum(axis=0)
    first, last, outside = _FAMILIES[name](tally, pooled)
    first, last = np.divmod(np.unique(first * len(pooled) + last), len(pooled))
    between = pooled[last] - pooled[first]
    telling = (tally.totals.min() / pooled[-1]) ** np.minimum(between, pooled[-1] - between) <= _TELLING
    return np.array([first, last, np.full(len(first), outside)])[:, telling]
