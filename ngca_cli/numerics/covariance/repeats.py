"""Whether rows that repeat are copies, or only what the columns' precision makes likely.

In a rounded or discrete table, two rows are about as often one notch apart as they are equal. Copies have no such
neighbours.
"""

import numpy as np

from ngca_cli.numerics.blocks import copies
from ngca_cli.numerics.blocks.copies import Distinct, Prints
from ngca_cli.numerics.blocks.rows import Floats, Held, Ints
from ngca_cli.numerics.covariance.moments import Moments

FINGERPRINTED_ROWS = 30_000  # shows copies of one row in 5000, far fewer than could move a p-value
_SAMPLE_CELLS = 250_000  # bounds the work of judging a wide table
_EXCESS, _FEW = 3, 3  # copies are three times the chance count and three more, which a Poisson count all but never is
_RARE, _RARE_EXCESS = 0.01, 100  # so few copies do no harm, and a sample can understate so small a chance
_STUCK = 5  # times that one row of otherwise unseen values must occur
_EVEN = 0.05  # gaps this close are notches of one scale, even a logarithmic one; 2.5% of random gaps are


def has_copies(prints: Prints, share: float, sample: Floats, n: int) -> bool:
    """Of n rows, from the fingerprints of a `share` of them that holds copies together, and a random sample."""
    ordered = np.sort(prints)
    is_later = ordered[1:] == ordered[:-1]
    if share >= 1 and not is_later.any():
        return False
    sample = sample[: max(_SAMPLE_CELLS // sample.shape[1], 100)]
    _, firsts, counts = np.unique(copies.fingerprints(sample), return_index=True, return_counts=True)
    repeated = np.count_nonzero(np.diff(is_later, prepend=False) & is_later)
    distinct = (len(prints) - is_later.sum()) / share
    # Where each row occurs more often than there are rows to choose from, they are the categories of a variable.
    if (repeated <= _FEW and counts.max() < _STUCK) or distinct**2 < 2 * n:
        return False
    rows = sample[firsts][:, np.ptp(sample, axis=0) > 0]
    if not rows.size:
        return False
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in rows.T])
    by_chance = share * distinct**2 / 2 * max(_independent_rate(ranks), _neighbour_rate(rows, ranks))
    excess = _EXCESS if repeated > _RARE * len(prints) else _RARE_EXCESS
    return bool(repeated > excess * by_chance + _FEW or (by_chance < 1 and _is_stuck(rows, ranks, counts)))


def copies_among(values: Floats) -> np.ndarray:
    """For each row of an array, whether it is a copy of an earlier one. None is where rows repeat by nature."""
    rows, n = Held.of(np.asarray(values, float)), len(values)
    prints = copies.fingerprinted(rows.block, 0, 1)[0][1]
    if not has_copies(prints, 1, np.random.default_rng(0).permutation(rows.block.values), n):
        return np.zeros(n, bool)
    return ~np.isin(rows.block.numbers, next(Distinct.of(rows, n).blocks()).numbers)


def _independent_rate(ranks: Ints) -> float:
    """The chance that two rows are equal, from that of each column; correlation raises it as it would for Gaussians."""
    d = len(ranks)
    ties = np.array([np.sum(np.bincount(column) ** 2) - d for column in ranks.T])
    spread = np.linalg.eigvalsh(Moments.of(ranks[:, :: ranks.shape[1] // d + 1].astype(float)).correlation)
    logarithm = np.log((ties + 1) / d**2).sum() - np.log(np.maximum(spread, 0.01)).sum() / 2
    return float(np.exp(min(logarithm, 0)))


def _neighbour_rate(rows: Floats, ranks: Ints) -> float:
    """The chance that two rows differ only by one notch of one column."""
    d, p = ranks.shape
    # The next value of a column is one notch away only as often as its values are tied, or evenly spaced.
    is_notch = 1 - (ranks.max(axis=0) + 1) / d
    if p == 1 and d > 2:
        is_notch = np.mean(np.abs(np.diff(np.log(np.diff(np.sort(rows, axis=0), axis=0)), axis=0)) < _EVEN, axis=0)
    notches = copies.column_keys(p)
    places = ranks.astype(np.uint64) @ notches
    neighbours = np.isin(places[:, None] + notches, places).sum(axis=0)
    return float(neighbours @ is_notch / (d**2 / 2))


def _is_stuck(rows: Floats, ranks: Ints, counts: Ints) -> bool:
    """Whether the commonest row is a record written many times, not a resting state of zeros or common values."""
    top = counts.argmax()
    is_unseen = np.sum(ranks == ranks[top], axis=0) == 1
    return bool(counts[top] >= _STUCK and rows[top].all() and np.ptp(rows[top]) and is_unseen.mean() >= 0.5)
