"""Whether rows are a time series. Counts of rows feel more kinds of dependence than a covariance does.

Rain, volatility and a value that holds for a day come in bursts. Unlike the steps that sorting leaves, bursts fade
within a small part of the table, and no column is in order.
"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.covariance.row_order import row_order

_LAGS = 4  # averaged, which halves the noise of one
_CLEAR, _FEWEST_PAIRS = 5, 12  # standard errors, and neighbours that share a flag: chance gives neither
_FADED_WITHIN = 20  # parts of the table; fewer groups than about half as many still count as sorted
_ROWS_A_GROUP = 5  # a column with shorter runs is no key


def is_series(head: Floats | None, sample: Floats, codes: Floats) -> bool:
    """From complete numbers in the table's order: a sample, and the first rows unless the sample is all of them.

    `codes` holds the sample's categories. Where one of them groups the rows, its groups' means are no dependence.
    """
    runs = max((_runs(column) for column in codes.T), key=np.max, default=np.zeros(len(sample), int))
    if runs.any():
        starts = np.flatnonzero(np.diff(runs, prepend=-1))
        sample = sample - (np.add.reduceat(sample, starts) / np.bincount(runs)[:, None])[runs]
    stretches = [sample] if head is None else [head, sample]
    is_in_order = runs.any() or any(map(_is_monotone, sample.T))
    return row_order(*stretches) == "series" or (not is_in_order and any(map(_has_bursts, stretches)))


def _runs(codes: Floats) -> Ints:
    """Each row's group, if each category comes in one run; or else all 0."""
    codes = np.nan_to_num(codes, nan=-1)
    runs = np.cumsum(np.diff(codes, prepend=codes[0]) != 0)
    is_grouped = runs[-1] < len(codes) / _ROWS_A_GROUP and runs[-1] + 1 == len(np.unique(codes))
    return runs if is_grouped else np.zeros_like(runs)


def _is_monotone(column: Floats) -> bool:
    return bool(np.any(column[1:] > column[:-1]) != np.any(column[1:] < column[:-1]))


def _has_bursts(values: Floats) -> bool:
    n, far = len(values), len(values) // _FADED_WITHIN
    if far <= _LAGS:
        return False
    columns = np.ascontiguousarray(values.T)
    low, middle, high = np.sort(columns)[:, [n // 8, n // 2, -1 - n // 8]].T[..., None]
    flags = np.vstack([columns > middle, (columns < low) | (columns > high)])
    shares = np.count_nonzero(flags, axis=1) / n

    def excess(first: int) -> tuple[Floats, Floats]:
        lags = range(first, first + _LAGS)
        pairs = np.sum([np.count_nonzero(flags[:, lag:] & flags[:, :-lag], axis=1) for lag in lags], axis=0)
        return pairs / sum(n - lag for lag in lags) - shares**2, pairs

    (near, pairs), (later, _) = excess(1), excess(far)
    is_clear = (near > _CLEAR * shares * (1 - shares) / np.sqrt(_LAGS * n)) & (pairs >= _FEWEST_PAIRS)
    return bool(is_clear.any() and later[is_clear].sum() < near[is_clear].sum() / 2)
