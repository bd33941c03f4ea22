"""The few most surprising rows of both tables: are too many of them in one?"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.blocks.sampling import EXTREMES_KEPT, Extremes
from ngca_cli.numerics.drift.tally import Tally

APART = 2  # rows this many times as surprising as all below them are a kind of their own
_SURPRISING = 8  # less than this is an ordinary extreme of a large table: one row in 10⁸ on an exponential tail


def episodes(extremes: Extremes, gap: float) -> Floats:
    """The scores, without those of rows within `gap` rows of a more surprising one."""
    is_near = np.abs(extremes.rows.numbers[:, None] - extremes.rows.numbers) < gap
    return np.compress(~np.tril(is_near, -1).any(axis=1), extremes.scores)


def tally_beyond(scores: list[Floats], cuts: Floats, totals: Ints) -> Tally:
    """`scores` holds all of each table's that reach the lowest cut."""
    cuts = np.r_[-np.inf, cuts, np.inf]
    below = np.array([total - (own[:, None] >= cuts).sum(axis=0) for own, total in zip(scores, totals, strict=True)])
    below[:, 0] = 0
    return Tally(cuts, below)


def known_scores(extremes: list[Extremes]) -> Floats:
    """The pooled highest scores, increasing. No row that was not kept exceeds the first."""
    return np.unique(np.sort(np.concatenate([own.scores for own in extremes]))[-EXTREMES_KEPT:])


def lowest_leap(known: Floats) -> Floats:
    """The cut, if there is one, under the rows that stand apart. One test of it needs far fewer rows than a search."""
    leaps: Floats = known[1:][(known[1:] >= APART * known[:-1]) & (known[1:] >= _SURPRISING)]
    return leaps[:1]


def unprecedented(baseline: Extremes, new: Extremes) -> Ints:
    """The places of the new extremes that stand apart from every row of the baseline."""
    floor = known_scores([baseline, new])[0]
    return np.flatnonzero(new.scores >= max(APART * baseline.scores[0], _SURPRISING, floor))
