"""The families of regions in which a probe's rows are counted. Each depends on the pooled counts alone."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.drift.tally import Tally

_TELLING = 0.01  # a region too small to reach this p-value takes no share of the false alarms (Tarone 1990)
_GROWTH = 2**0.5  # from one tail to the next, in rows
_TAIL_SHARES = 0.5 / _GROWTH ** np.arange(60)  # down to one row in a billion
# Halves, quarters, eighths and sixteenths of the rows, each overlapping half of the one before.
_WINDOWS = np.array([(k / halves, (k + 2) / halves) for halves in (4, 8, 16, 32) for k in range(1, halves - 2)])


_ENDS = np.zeros(len(_TAIL_SHARES))
# The shares of the pooled rows below a region and up to its end. "both" is what lies outside.
_SPANS = {
    "upper": np.array([1 - _TAIL_SHARES, 1 - _ENDS]),
    "lower": np.array([_ENDS, _TAIL_SHARES]),
    "both": np.array([_TAIL_SHARES[2:], 1 - _TAIL_SHARES[2:]]),
    "windows": _WINDOWS.T,
}


def _ends(name: str, cuts: Floats, pooled: Ints) -> Ints:
    """(2, regions): places of cuts. "values" are the single values, and "cuts" all that lies above each cut."""
    if name == "values":
        return np.add.outer([1, 2], np.flatnonzero(np.nextafter(cuts[1:-1], np.inf) == cuts[2:]))
    if name == "cuts":
        return np.array([np.arange(len(cuts)), np.full(len(cuts), len(cuts) - 1)])
    nearest = np.searchsorted(pooled[1:] + pooled[:-1], 2 * pooled[-1] * _SPANS[name])
    # Of cuts with no row between them, one stands for all: the first, or else ∞.
    return np.where(pooled[nearest] == pooled[-1], len(cuts) - 1, np.searchsorted(pooled, pooled[nearest]))


def families(tally: Tally, names: list[str]) -> tuple[Ints, Ints]:
    """Their different regions that could tell something, as `Tally.inside` takes them, and the family of each."""
    pooled = tally.below.sum(axis=0)
    ends, shape = [_ends(name, tally.cuts, pooled) for name in names], (len(names), len(pooled), len(pooled))
    owners = np.repeat(np.arange(len(names)), [own.shape[1] for own in ends])
    owners, first, last = np.unravel_index(np.unique(np.ravel_multi_index((owners, *np.hstack(ends)), shape)), shape)
    between = pooled[last] - pooled[first]
    telling = np.minimum(between, pooled[-1] - between) * np.log(tally.totals.min() / pooled[-1]) <= np.log(_TELLING)
    outside = np.array([name == "both" for name in names])[owners]
    return np.array([first, last, outside])[:, telling], owners[telling]
