"""What sorting does to independent rows: it leaves key columns in order, a trend along them, and steps in the mean."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.linalg import squared_norms

_RISES_A_FALL = 4  # a key falls once a group, so this allows groups of five rows
_LEAST_RISES = 8  # chance puts so many pairs in order once in 256 times
_TREND_DEGREE = 3  # in a key's normal scores; steps take up what a cubic leaves
_MOST_STEPS = 120  # bounds the work, which grows with its square
_ROWS_A_STEP = 5  # shorter groups cannot be told from a series
_LONGEST_TURN = 12  # groups in turn; more show no resemblance at the lags that are tested
_STEPS_AHEAD = 3  # a short group pays only once both of its ends are in


def sort_keys(values: Floats) -> list[int]:
    """The columns that are in order, either way: throughout, within groups, or among the ties of earlier keys."""
    moves = np.sign(np.diff(values, axis=0))
    rises, falls = _rises_and_falls(moves)
    keys = np.flatnonzero((falls == 0) & (rises > 0)).tolist()
    while True:
        rises, falls = _rises_and_falls(moves[~moves[:, keys].any(axis=1)])
        found = np.flatnonzero(rises >= _RISES_A_FALL * falls + _LEAST_RISES)
        if not len(found):
            return keys
        keys.append(int(found[np.argmin((falls[found] + 1) / rises[found])]))


def _rises_and_falls(moves: Floats) -> tuple[Floats, Floats]:
    up, down = (moves > 0).sum(axis=0), (moves < 0).sum(axis=0)
    return np.maximum(up, down), np.minimum(up, down)


def turns(y: Floats) -> Floats:
    """Indicators of the groups that take turns in white rows, as when sorted by subject and then by condition."""
    (n, p), y = y.shape, np.ascontiguousarray(y)

    def gain(period: int) -> float:
        means = np.full(n // period, 1 / (n // period)) @ y[: n - n % period].reshape(n // period, -1)
        return float(n // period * np.sum(means**2) - (period - 1) * (2 * p + np.log(n)))

    period = max(range(1, min(_LONGEST_TURN, n // _ROWS_A_STEP) + 1), key=gain)
    return np.eye(period)[np.arange(n) % period]


def trend(keys: Floats, groups: Floats) -> Floats:
    """Orthonormal columns that span `groups` and smooth functions of the keys."""
    ranks = [np.searchsorted(np.sort(key), key) for key in keys.T]
    return _spanning(groups, keys, *map(_powers, ranks))


def with_position(basis: Floats) -> Floats:
    """The same with smooth functions of a row's position, for a key that is not among the columns."""
    return _spanning(basis, _powers(np.arange(len(basis))))


def _powers(ranks: Ints) -> Floats:
    return normal_score((ranks[:, None] + 0.5) / len(ranks)) ** np.arange(1, _TREND_DEGREE + 1)


def _spanning(*columns: Floats) -> Floats:
    left, sizes, _ = np.linalg.svd(np.hstack(columns), full_matrices=False)
    basis: Floats = left[:, sizes > 1e-8 * sizes[0]]
    return basis


class Steps(NamedTuple):
    basis: Floats  # orthonormal columns: the trend, then the steps
    length: float  # the description length of the rows, in units of deviance


def fit_steps(y: Floats, basis: Floats) -> Steps:
    """Add steps in the mean of `y` to `basis` by forward selection, as many as minimize the description length."""
    n = len(y)
    start, most = basis.shape[1], min(_MOST_STEPS, n // _ROWS_A_STEP)
    rest = y - basis @ (basis.T @ y)
    # Running sums are products with the step after each row: of the basis, and of what is left of y.
    running, sums = np.empty((start + most, n)), np.ascontiguousarray(np.cumsum(rest, axis=0).T)
    running[:start], places = np.cumsum(basis.T, axis=1), np.arange(1.0, n + 1)
    norms = places - squared_norms(running[:start].T)  # of each step's part outside the basis
    squares = totals = np.sum(rest**2, axis=0) + 1e-9 * n
    spare = np.empty_like(sums)
    best, lowest = 0, _length(n, 0, squares, totals)
    for count in range(1, most + 1):
        if count > best + _STEPS_AHEAD:
            break
        end = np.argmax((1 / squares) @ np.square(sums, out=spare) / np.maximum(norms, 1e-3))
        known, norm = running[: start + count - 1], np.sqrt(max(norms[end], 1e-6))
        running[len(known)] = step = (np.minimum(places, places[end]) - known[:, end] @ known) / norm
        sizes = sums[:, end] / norm
        sums -= np.multiply(sizes[:, None], step, out=spare)
        norms -= step**2
        squares = np.maximum(squares - sizes**2, 1e-9 * n)
        if (length := _length(n, count, squares, totals)) < lowest:
            best, lowest = count, length
    return Steps(np.diff(running[: start + best], prepend=0).T, lowest)


def _length(n: int, count: int, squares: Floats, totals: Floats) -> float:
    """−2 log of the marginal likelihood, if steps may fall anywhere and groups' means vary as much as the rows do.

    A key's trend lies in one direction; in the others its coefficients are charged at Akaike's price.
    """
    rows_a_group, noise = n / (count + 1), squares * n / (n - count)
    step = 2 * (np.log(rows_a_group) + 1) + np.log(rows_a_group * totals / noise).sum()
    return float(n * np.log(noise).sum() + count * step + 2 * _TREND_DEGREE * (len(squares) - 1))
