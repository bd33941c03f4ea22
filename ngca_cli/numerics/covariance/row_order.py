"""Whether the order of the rows says nothing, comes from sorting, or makes them a time series.

Rows that resemble their neighbours are only sorted if a trend and some steps in the mean describe them better than
an autoregression does, and leave little of the resemblance.
"""

from typing import Literal

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance import sorting
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.linalg import squared_norms

Order = Literal["independent", "sorted", "series"]

HEAD_ROWS = 5000  # enough to see an autocorrelation of 0.06, which widens no interval by 1%
_FEWEST_ROWS = 20  # in fewer, no autocorrelation can reach the level below
_MOST_COLUMNS = 48  # bounds the work; more would also hide a single dependent direction in noise
_ROWS_A_COLUMN = 5  # with fewer, whitening itself ties the rows together
_FALSE_ALARMS = 3e-4  # for each of the nine tests, so about one independent table in 500 is looked at further
_WINDOWS = ((1, 1), (2, 2), (3, 12))  # of lags: the second sees a period of four rows, the third slow drifts in noise
_MEMORIES = (1, 2, 4, 8, 16, 32, 64)  # rows averaged in the regressors of Corsi's (2009) autoregression
_FENCE = 3  # times the span of the middle 90%: ten deviations of a Gaussian, so only wild values are clipped
_NEGLIGIBLE = 0.05  # of the resemblance: sorted real tables leave up to 0.03, and a square wave in AR(0.3) noise 0.1
_CREDIBLE = 3  # standard errors of an autocorrelation
_SMOOTH = 0.4  # of triples of rows in order: groups of five rows raise the third to this
_EXPLAINED = 0.02  # a direction with less of its variance left is a function of the keys, such as a total or a square


def row_order(*stretches: Floats) -> Order:
    """Each stretch holds complete rows in the table's order: consecutive ones, or a random sample of them."""
    found: Order = "independent"
    for stretch in stretches:
        order = _order(stretch)
        if order == "series":
            return order
        found = order if order == "sorted" else found
    return found


def _order(values: Floats) -> Order:
    if len(values) < _FEWEST_ROWS:
        return "independent"
    z = _standardized(_telling_columns(values))
    if not _dependence(z, np.full((len(z), 1), len(z) ** -0.5)):
        return "independent"
    keys = sorting.sort_keys(z)
    others = _white(np.delete(z, keys, axis=1))
    return "series" if _is_series(others, sorting.trend(z[:, keys], sorting.turns(others))) else "sorted"


def _telling_columns(values: Floats) -> Floats:
    """Of too many columns, those that plainly follow the row before, and an even spread of the others."""
    n, p = values.shape
    most = min(_MOST_COLUMNS, n // _ROWS_A_COLUMN)
    if p <= most:
        return values
    centred = values - values.mean(axis=0)
    scores = np.abs(_scores(centred[1:] * centred[:-1]))
    plain = np.argsort(-scores)[: min(most // 2, np.sum(scores > normal_score(_FALSE_ALARMS / (2 * p))))]
    return values[:, np.union1d(plain, np.linspace(0, p - 1, most - len(plain)).astype(int))]


def _standardized(values: Floats) -> Floats:
    """Column by column in memory, as is all that follows."""
    z = np.array(values, order="F")
    low, high = np.sort(z, axis=0)[[len(z) // 20, -1 - len(z) // 20]]
    if not np.all(varies := high > low):
        z, low, high = z[:, varies], low[varies], high[varies]
    z -= low
    z /= high - low
    np.clip(z, -_FENCE, 1 + _FENCE, out=z)
    z -= z.mean(axis=0)
    z /= np.sqrt(squared_norms(z.T) / len(z))
    return z


def _white(z: Floats, floor: float = 1e-9) -> Floats:
    variances, axes = np.linalg.eigh(z.T @ z / len(z))
    kept = variances > floor
    white: Floats = ((axes[:, kept] / np.sqrt(variances[kept])).T @ z.T).T
    return white


def _past(y: Floats, first: int, last: int) -> Floats:
    """For each row, the sum of the rows from `first` to `last` before it."""
    window = np.zeros_like(y)
    sums = y if first == last else np.cumsum(y, axis=0)
    window[first:] = sums[:-first]
    if first < last:
        window[last + 1 :] -= sums[: -last - 1]
    return window


def _scores(products: Floats, bias: float | Floats = 0) -> Floats:
    """Each column's sum over its own spread, which holds for heavy tails and for groups of unequal variance."""
    scores: Floats = (products.sum(axis=0) + bias) / np.sqrt(squared_norms(products.T) + 1e-30)
    return scores


def _dependence(z: Floats, fitted: Floats) -> bool:
    """Whether `z`, the residuals on the orthonormal columns `fitted`, follow their past.

    That is tested in each column, in the directions that follow it most and least, and in all directions together.
    """
    y = _white(z)
    p = y.shape[1]
    if not p:
        return False
    single, of_columns = normal_score(_FALSE_ALARMS / np.array([2, 2 * z.shape[1]]))
    # The largest eigenvalue of a symmetric noise matrix is near √(2p) standard errors (Wigner 1958), and varies less.
    of_extremes = np.sqrt(2 * p - 2) + single - 1 + 1 / p
    bounds = np.repeat([of_columns, of_extremes, single], [z.shape[1], 2, 1])
    variances = np.concatenate([squared_norms(z.T) / len(z), [1, 1, p]])
    z, y = (np.asfortranarray(part, np.float32) for part in (z, y))
    products = np.empty((len(z), len(bounds)), np.float32, order="F")
    for first, last in _WINDOWS:
        past = _past(y, first, last)
        lagged = y.T @ past
        extreme = np.linalg.eigh(lagged + lagged.T)[1][:, [0, -1]]
        np.multiply(z, _past(z, first, last), out=products[:, :-3])
        np.multiply(y @ extreme, past @ extreme, out=products[:, -3:-1])
        np.einsum("ij,ij->i", y, past, out=products[:, -1])
        bias = np.sum(fitted * _past(fitted, first, last)) * variances
        if np.any(np.abs(_scores(products, bias)) > bounds):
            return True
    return False


def _slow_directions(y: Floats, trend: Floats) -> Floats:
    """`y` along the directions that, less their trend, follow their past beyond chance; or the nearest to that."""
    n, p = y.shape
    rest = y - trend @ (trend.T @ y)
    white, whitener = whitened(rest)
    past = _past(white, 1, 4) / 2
    values, axes = np.linalg.eigh(white.T @ past + past.T @ white)
    slow: Floats = y @ whitener @ axes[:, values >= min(values[-1], 2 * np.sqrt(2 * p * n))]
    return slow


def _is_smooth(y: Floats) -> bool:
    """Spares a plain series the steps: three rows of a group are in order a third of the time, whatever their law."""
    moves = np.diff(y, axis=0)
    in_order = np.mean(moves[1:] * moves[:-1] > 0, axis=0)
    return bool(np.sum(in_order > _SMOOTH + _CREDIBLE / np.sqrt(len(y))) > 1)


def _autoregression_length(y: Floats) -> float:
    """The description length of the columns, each regressed on its own recent means, as many as pay."""
    n = len(y)
    terms = np.empty((y.shape[1], len(_MEMORIES) + 1, n))
    # Before the first row, a column is taken to have stood still.
    sums = np.cumsum(np.vstack([np.tile(y[0], (_MEMORIES[-1] + 1, 1)), y[:-1]]).T, axis=1)
    for k, memory in enumerate(_MEMORIES):
        np.subtract(sums[:, -n:], sums[:, -n - memory : -memory], out=terms[:, k])
    terms[:, -1] = y.T
    gram = terms @ terms.mT
    gram += np.eye(gram.shape[1]) * (1e-12 * gram + 1e-30)  # the means of a pure wave are collinear
    explained = np.linalg.cholesky(gram)[:, -1] ** 2
    left = np.cumsum(explained[:, ::-1], axis=1)[:, ::-1] + 1e-9 * n
    return float(np.sum(np.min(n * np.log(left) + np.log(n) * np.arange(left.shape[1]), axis=1)))


def _resemblance(y: Floats, *, alternation: bool = True) -> float:
    """The squared autocorrelations of white rows at lags 1 and 2, summed over directions, less what chance adds."""
    n, p = y.shape
    lagged = np.array([y[lag:].T @ y[:-lag] for lag in (1, 2)])
    values = np.linalg.eigvalsh(lagged + lagged.mT) / (2 * n)
    counted = values if alternation else np.maximum(values[0], 0)
    return float(np.sum(counted**2) - p * (p + 1) / n * (1 if alternation else 1 / 4))


def _outside(y: Floats, basis: Floats) -> Floats:
    return _white(y - basis @ (basis.T @ y), _EXPLAINED)


def _is_series(whole: Floats, known: Floats) -> bool:
    """Of white rows, given the orthonormal columns that the sort keys and the groups in turn account for."""
    y, resemblance = _outside(whole, known), _resemblance(whole)
    trend = sorting.with_position(known)
    # A direction that is all trend is itself a key, such as the total of the columns.
    shares, axes = np.linalg.eigh(y.T @ trend @ (trend.T @ y) / len(y))
    y = y @ axes[:, shares < 1 - _EXPLAINED]
    if _resemblance(y) < _NEGLIGIBLE * resemblance or not _dependence(y, known):
        return False
    slow = _slow_directions(y, trend)
    if _is_smooth(slow):
        return True
    steps = sorting.fit_steps(slow, trend)
    if _autoregression_length(slow) < steps.length:
        return True
    rest = _outside(y, steps.basis)
    # Within groups, only resemblance that is credibly large counts: rows that alternate are pairs, such as siblings.
    credible = np.sqrt(max(_resemblance(rest, alternation=False), 0)) - _CREDIBLE / np.sqrt(len(y))
    matters = credible > np.sqrt(_NEGLIGIBLE * max(resemblance, 0)) or _resemblance(rest) > resemblance / 2
    return bool(matters and _dependence(rest, steps.basis))
