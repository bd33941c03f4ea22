"""Rows that form a time series, through a vector autoregression.

A linear process is Gaussian just where its innovations are, and they are independent, so the tests and the
search run on them unchanged. The fitted autocovariances tell how much dependence widens a confidence set.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Held, Mapped, Rows, Summary, merge, strips
from ngca_cli.numerics.blocks.sampling import joined
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import Moments, centred_product
from ngca_cli.numerics.covariance.survey import survey
from ngca_cli.numerics.linalg import squared_norms

_LONGEST_ORDER = 12  # a year of months
_MOST_REGRESSORS = 400  # bounds the cost of the fit
_ROWS_A_REGRESSOR = 40  # with fewer, Akaike's criterion picks orders that are too long
_FITTED_ROWS = 20_000  # fifty for each regressor; a longer series is thinned evenly
_KEPT_CELLS = 2_000_000  # of prediction errors, which then need not be computed again for each pass
_STRIPS_A_BLOCK = 4  # of lagged rows, whose summaries cost more than a strip's
_LEAST_ERROR = 1e-9  # of a direction's variance: less is rounding, as in a counter or a pure sine
_LONGEST_LAG = 5000  # bounds the sum of autocovariances; the stretches below see anything slower
_STRETCHES = 20  # the usual count for batch means (Schmeiser 1982)


@dataclass(frozen=True)
class Lagged:
    """Each row followed by the `order` rows before it."""

    source: Rows
    order: int
    closes_gaps: bool = False  # or else a missing row spoils the rows that look back on it
    stride: int = 1  # only one row in so many is given

    def blocks(self) -> Iterator[Block]:
        return self._blocks(complete=False)

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        complete = (block for block in self._blocks(complete=True) if len(block.numbers))
        summary: Summary = reduce(merge, map(summarize, complete), None)
        return summary

    def _blocks(self, *, complete: bool) -> Iterator[Block]:
        before, seen, lags = None, 0, np.arange(self.order, -1, -1)
        for block in self.source.blocks():
            block = block.complete() if self.closes_gaps else block
            n, p = block.values.shape
            run = np.empty((self.order + n, p))
            run[: self.order], run[self.order :] = np.nan if before is None else before, block.values
            given = np.arange(-seen % self.stride, n, self.stride)
            if complete:
                gaps = np.r_[0, np.cumsum(np.isnan(run @ np.zeros(p)))]
                given = given[gaps[given] == gaps[given + len(lags)]]
            for rows in (given[part] for part in strips(len(given), len(lags) * p // _STRIPS_A_BLOCK)):
                yield Block(block.numbers[rows], run.take(rows[:, None] + lags, 0).reshape(len(rows), len(lags) * p))
            before, seen = run[n:], seen + n


def _lagged_moments(data: Data) -> tuple[Lagged, Moments]:
    """Of the whitened rows, with as many lags as the rows and their gaps allow."""
    n, p = data.n, data.p
    longest = int(np.clip(min(n // (_ROWS_A_REGRESSOR * p), _MOST_REGRESSORS // p), 1, _LONGEST_ORDER))
    stride = max(n // max(_FITTED_ROWS, _ROWS_A_REGRESSOR * p), 1)
    for order, closes_gaps in dict.fromkeys([(longest, False), (1, False), (longest, True)]):
        white = Lagged(Mapped(data.rows, data.white), order, closes_gaps, stride)
        moments = white.fold(lambda block: Moments.of(block.values))
        if moments and moments.count * stride >= max(n / 2, min(n - 1, _rows_for_a_matrix(p))):
            break
    return Lagged(data.rows, order, closes_gaps), moments


def _rows_for_a_matrix(p: int) -> int:
    """With fewer, the errors of a full matrix of coefficients are no longer like independent rows."""
    return 4 * p + 12


def _regression(moments: Moments, p: int, order: int) -> tuple[float, int, Floats]:
    """Akaike's criterion, the order and the coefficients."""
    past, covariance = slice(p, (order + 1) * p), moments.covariance
    ridge = _LEAST_ERROR / 100 * np.eye(order * p)
    coefficients = np.linalg.solve(covariance[past, past] + ridge, covariance[past, :p]).T
    left, axes = np.linalg.eigh(covariance[:p, :p] - coefficients @ covariance[past, :p])
    # What is predicted exactly has no errors to look at, so it stays as it is.
    exact = axes[:, left < _LEAST_ERROR]
    criterion = moments.count * np.log(np.maximum(left, _LEAST_ERROR)).sum() + 2 * order * p * p
    return criterion, order, coefficients - exact @ exact.T @ coefficients


def _common_coefficient(moments: Moments, data: Data) -> float:
    """The columns' mean autocorrelation, less its bias of −(1 + 3ρ)/n (Kendall 1954)."""
    p, root = data.p, data.spectrum.scaled_root(standardize=True)
    lagged, past = (np.sum(root @ moments.scatter[part, p:] * root) for part in (slice(p), slice(p, None)))
    return float(np.clip(lagged / past + (1 + 3 * lagged / past) / moments.count, -1, 1))


@dataclass(frozen=True)
class Autoregression:
    """Of the whitened rows."""

    rows: Lagged  # in the table's own units
    moments: Moments  # of the lagged, whitened rows
    coefficients: Floats  # (p, order × p)
    n: int

    @classmethod
    def fit(cls, data: Data) -> "Autoregression":
        """The order is chosen by Akaike's criterion. In too few rows, all columns share one coefficient."""
        (lagged, moments), p = _lagged_moments(data), data.p
        if moments.count >= _rows_for_a_matrix(p):
            _, order, coefficients = min(_regression(moments, p, order) for order in range(1, lagged.order + 1))
        else:
            order, coefficients = 1, _common_coefficient(moments, data) * np.eye(p)
        return cls(replace(lagged, order=order), moments.of_columns(np.arange((order + 1) * p)), coefficients, data.n)

    def innovations(self, data: Data) -> Data:
        """The one-step prediction errors in the table's own units, each scaled to the same variance."""
        p, lags, count = data.p, self.rows.order + 1, self.moments.count
        to_white = np.kron(np.eye(lags), data.whitener)
        root = np.linalg.inv(data.whitener)
        mean = (data.moments.mean + self.moments.mean.reshape(lags, p) @ root.T).ravel()
        weights = root @ np.hstack([np.eye(p), -self.coefficients]) @ to_white
        has_leverage = _rows_for_a_matrix(p) <= count and data.n < _FITTED_ROWS
        if has_leverage:
            sizes, axes = np.linalg.eigh(self.moments.scatter[p:, p:])
            kept = sizes > 1e-12 * sizes[-1]
            weights = np.vstack([weights, (axes[:, kept] / np.sqrt(sizes[kept])).T @ to_white[p:]])

        def errors(lagged: Floats) -> Floats:
            plain, past = np.split(centred_product(lagged, mean, weights.T), [p], axis=1)
            return plain / np.sqrt(1 - np.minimum(squared_norms(past), 0.9))[:, None] if has_leverage else plain

        rows: Rows = Mapped(self.rows, errors)
        if data.n * p <= _KEPT_CELLS:
            rows = Held(joined(rows.fold(lambda block: [block])))
        found = survey(rows, data.n - self.rows.order, len(data.sample.numbers), data.seed)
        assert found is not None
        return Data.of(rows, found.moments, found.sample, data.seed)

    def linear_inflation(self, axes: Floats) -> Floats:
        """`product_inflation` for a Gaussian process with these autocovariances (Bartlett 1946)."""
        p, width = self.coefficients.shape
        n = self.n
        companion = np.vstack([self.coefficients, np.eye(width - p, width)])
        slowest = max(np.abs(np.linalg.eigvals(companion)).max(), 1e-9)
        # Least squares understates persistence by about (p + 3)/n of itself (Kendall 1954, for one series).
        stretch = min(1 + (p + 3) / n, max((1 - 1 / n) / slowest, 1))
        covariance = self.moments.covariance[p:, p : 2 * p]
        inflation = np.ones((p, p)) + np.eye(p)
        for lag in range(1, min(n, _LONGEST_LAG)):
            covariance = stretch * companion @ covariance
            lagged = axes @ covariance[:p] @ axes.T
            term = np.outer(np.diag(lagged), np.diag(lagged)) + lagged * lagged.T
            inflation += 2 * (1 - lag / n) * term
            if lag >= width // p and np.abs(term).max() < 1e-3:
                break
        scaled: Floats = np.maximum(inflation / (1 + np.eye(p)), 0.1)
        return scaled


def product_inflation(data: Data, axes: Floats, fourth: Floats) -> Floats:
    """By how much dependence multiplies the variance of the mean of uᵢuⱼ, for u = axes · y with E uᵢ²uⱼ² `fourth`.

    The autoregression gives a steady estimate, but cannot see correlations that wander. Where the means over
    long stretches vary clearly more than it predicts, they count instead.
    """
    linear = Autoregression.fit(data).linear_inflation(axes)
    weights, length, seen = axes @ data.whitener, -(-data.n // _STRETCHES), 0
    means = axes @ axes.T
    current, squares = np.zeros((2, data.p, data.p))
    for block in data.rows.blocks():
        u = (block.complete().values - data.moments.mean) @ weights.T
        for part in np.split(u, range(length - seen % length, len(u), length)):
            current += part.T @ part - len(part) * means
            seen += len(part)
            if seen % length == 0 or seen == data.n:
                squares += current**2
                current[:] = 0
    # The stretches' own errors sum to zero, and miss the dependence across their ends.
    observed = squares / (data.n * np.maximum(fourth - means**2, 1e-12)) * (1 + 6 / _STRETCHES)
    return np.where(observed > 3 * linear, observed, linear)
