"""Rows that form a time series, through a vector autoregression.

A linear process is Gaussian just where its innovations are, and they are independent, so the tests and the
search run on them unchanged. The fitted autocovariances tell how much dependence widens a confidence set.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats, Mapped, Rows, Summary, merge
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.covariance.survey import survey

_LONGEST_ORDER = 12
_MOST_REGRESSORS = 400
_LONGEST_LAG = 5000
_STRETCHES = 20


@dataclass(frozen=True)
class Lagged:
    """Each row followed by the `order` rows before it. A missing row spoils the rows that look back on it."""

    source: Rows
    order: int

    def blocks(self) -> Iterator[Block]:
        before = None
        for block in self.source.blocks():
            before = np.full((self.order, block.values.shape[1]), np.nan) if before is None else before
            run = np.vstack([before, block.values])
            lags = [run[self.order - lag : len(run) - lag] for lag in range(self.order + 1)]
            yield Block(block.numbers, np.hstack(lags))
            before = run[-self.order :]

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        complete = (block.complete() for block in self.blocks())
        summary: Summary = reduce(merge, (summarize(block) for block in complete if len(block.numbers)), None)
        return summary


@dataclass(frozen=True)
class Autoregression:
    """Of the whitened rows."""

    rows: Lagged
    moments: Moments  # of the lagged rows
    coefficients: Floats  # (p, order × p)

    @classmethod
    def fit(cls, data: Data) -> "Autoregression":
        """The order is chosen by Akaike's criterion."""
        p, mean, whitener = data.p, data.moments.mean, data.whitener
        white = Mapped(data.rows, lambda values: (values - mean) @ whitener.T)
        longest = int(np.clip(min(data.n // (40 * p), _MOST_REGRESSORS // p), 1, _LONGEST_ORDER))
        moments = Lagged(white, longest).fold(lambda block: Moments.of(block.values))
        if longest > 1 and (moments is None or moments.count < data.n / 2):  # gaps cost long lags too many rows
            longest, moments = 1, Lagged(white, 1).fold(lambda block: Moments.of(block.values))
        count, needed = moments.count if moments else 0, 4 * p + 12
        require(count >= needed, f"a time series needs {needed} rows that follow a complete row, not {count}")

        def regression(order: int) -> tuple[float, int, Floats]:
            past, covariance = slice(p, (order + 1) * p), moments.covariance
            coefficients = np.linalg.lstsq(covariance[past, past], covariance[past, :p], rcond=1e-12)[0].T
            left = np.linalg.eigvalsh(covariance[:p, :p] - coefficients @ covariance[past, :p])
            return count * np.log(np.maximum(left, 1e-12)).sum() + 2 * order * p * p, order, coefficients

        _, order, coefficients = min(map(regression, range(1, longest + 1)))
        return cls(Lagged(white, order), moments.of_columns(np.arange((order + 1) * p)), coefficients)

    def innovations(self, data: Data) -> Data:
        """The one-step prediction errors in the table's own units, each scaled to the same variance."""
        p, mean, root = data.p, self.moments.mean, data.spectrum.root
        precision = np.linalg.pinv(self.moments.scatter[p:, p:], rcond=1e-12, hermitian=True)

        def errors(lagged: Floats) -> Floats:
            now, past = np.hsplit(lagged - mean, [p])
            leverage = np.minimum(np.einsum("ij,ij->i", past @ precision, past), 0.9)
            studentized: Floats = (now - past @ self.coefficients.T) / np.sqrt(1 - leverage)[:, None] @ root.T
            return studentized

        rows = Mapped(self.rows, errors)
        found = survey(rows, len(data.sample.numbers) / data.n, data.seed)
        assert found is not None
        return Data.of(rows, found.moments, sampling.shuffled(sampling.joined(found.parts), data.seed), data.seed)

    def linear_inflation(self, axes: Floats) -> Floats:
        """`product_inflation` for a Gaussian process with these autocovariances (Bartlett 1946)."""
        p, width = self.coefficients.shape
        n = self.moments.count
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
    current, squares = np.zeros((2, data.p, data.p))
    for block in data.rows.blocks():
        u = (block.complete().values - data.moments.mean) @ weights.T
        for part in np.split(u, range(length - seen % length, len(u), length)):
            current += part.T @ part - len(part) * np.eye(data.p)
            seen += len(part)
            if seen % length == 0 or seen == data.n:
                squares += current**2
                current[:] = 0
    # The stretches' own errors sum to zero, and miss the dependence across their ends.
    observed = squares / (data.n * np.maximum(fourth - np.eye(data.p), 1e-12)) * (1 + 6 / _STRETCHES)
    return np.where(observed > 3 * linear, observed, linear)
