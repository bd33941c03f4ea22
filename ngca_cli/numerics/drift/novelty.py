"""What is cheap enough to ask of every row: each number's residual on the others, and how surprising each cell is.

Arrays here are (columns, rows), so that a column is contiguous.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats, Ints, strips
from ngca_cli.numerics.drift.tally import present

ROWS_A_COLUMN = 3  # with fewer, a regression on the other columns fits the rows and leaves no residual
PARTNERS = 3  # columns that a message names beside the one to blame, and that a pair probe looks at
_RIDGE = 1e-9  # makes exactly dependent columns invertible
_RESOLUTION = 2.0**-20  # of a residual, in deviations; below it lies the rounding of the product, which is no data
_TAME = 4  # the surprise up to which a row helps to fit the regressions: one row in 10,000 on an exponential tail
_WILDEST = 1e20  # in deviations; keeps residuals finite in float32


@dataclass(frozen=True)
class Tails:
    """Exponential tails through each column's outer deciles and percentiles."""

    starts: Floats  # (2, columns, 1): where the lower and the upper tail would have a share of 1
    decades: Floats  # the signed distance over which that share falls tenfold

    @classmethod
    def of(cls, ascending: Floats, least: float) -> "Tails":
        """Of sorted columns. `least` is the shortest decade, for a column that never varies."""
        points = np.zeros((2, 3, len(ascending)))
        for k, column in enumerate(map(present, ascending)):
            places = np.array([len(column) // 10, len(column) // 100, 0])
            points[:, :, k] = column[np.array([places, -1 - places])] if len(column) else 0
        decile, percentile, end = points.transpose(1, 0, 2)
        # A tail that ends at a bound, or at one tied value, is no reason to call the next value wild.
        floor = np.maximum((decile[1] - decile[0]) / 8, least)
        lengths = np.abs(np.where(percentile == decile, end, percentile) - decile)
        decades = np.maximum(lengths, floor) * [[-1], [1]]
        return cls((decile - decades)[..., None], decades[..., None])

    def surprise(self, columns: Floats) -> Floats:
        """−log₁₀ of the share of rows that lie farther out; 0 for a missing cell."""
        low, high = columns - self.starts[0], columns - self.starts[1]
        low /= self.decades[0]
        high /= self.decades[1]
        surprise: Floats = np.fmax(np.maximum(low, high, out=low), 0, out=low)
        return surprise

    def beyond(self, columns: Floats, surprise: float) -> NDArray[np.bool_]:
        low, high = self.starts + surprise * self.decades
        return np.asarray(((columns <= low) | (columns >= high)).any(axis=0))


def residual_weights(z: Floats) -> Floats:
    """Rows that turn centred columns into each one's residual on the others."""
    precision = np.linalg.inv(z @ z.T / z.shape[1] + _RIDGE * np.eye(len(z)))
    weights: Floats = precision / np.diag(precision)[:, None]
    return weights


def residuals(weights: Floats, z: Floats) -> Floats:
    """Missing where the column's own cell is; another missing cell counts as that column's centre.

    They are in float32, which sorts twice as fast.
    """
    gaps, scaled = np.isnan(z), weights / _RESOLUTION
    has_gaps = gaps.any()
    filled, found = np.where(gaps, 0, z) if has_gaps else z, np.empty((len(weights), z.shape[1]), np.float32)
    for rows in strips(*z.T.shape):
        np.rint(scaled @ filled[:, rows], out=found[:, rows])
    if has_gaps:
        found[gaps[: len(found)]] = np.nan
    return found


@dataclass(frozen=True)
class Novelty:
    """Fitted on a sample of the number columns."""

    centres: Floats
    scales: Floats
    tails: Tails
    weights: Floats  # has no rows where no regression is possible
    residual_tails: Tails

    @classmethod
    def of(cls, columns: Floats) -> "Novelty":
        ascending = np.sort(columns)
        centres, scales = np.array([_centre_and_scale(present(column)) for column in ascending]).T[..., None]
        tails = Tails.of(_standardized(ascending, centres, scales, out=ascending), _RESOLUTION)
        z = _standardized(columns, centres, scales, out=ascending)
        is_tame = ~tails.beyond(z, _TAME)
        if len(z) < 2 or is_tame.sum() < ROWS_A_COLUMN * len(z):
            return cls(centres, scales, tails, np.zeros((0, len(z))), Tails.of(z[:0], 1))
        # Rows with a missing cell would blur an exact relation, so they help only where the others are too few.
        is_whole = is_tame & ~np.isnan(z).any(axis=0)
        tame = z.compress(is_whole if 2 * is_whole.sum() > is_tame.sum() else is_tame, axis=1)
        tame[np.isnan(tame)] = 0
        means = tame.mean(axis=1, keepdims=True)
        weights = residual_weights(np.subtract(tame, means, out=tame))
        found = residuals(weights, np.subtract(z, means, out=z))
        found.sort()
        return cls(
            centres + means * scales, scales, Tails(tails.starts - means, tails.decades), weights, Tails.of(found, 1)
        )

    def standardized(self, columns: Floats) -> tuple[Floats, Floats]:
        """The columns, and their residuals, of which there may be none."""
        z = _standardized(columns, self.centres, self.scales)
        return z, residuals(self.weights, z)

    def surprise(self, z: Floats, found: Floats) -> Floats:
        """Of each cell: on its own or beside the rest of its row, whichever is greater."""
        alone = self.tails.surprise(z)
        return np.maximum(alone, self.residual_tails.surprise(found), out=alone) if len(found) else alone

    def wildness(self, z: Floats, found: Floats) -> Floats:
        """Of each row: the surprise of its most surprising cell."""
        return np.concatenate([self.surprise(z[:, rows], found[:, rows]).max(axis=0) for rows in strips(*z.T.shape)])

    def reaching(self, z: Floats, found: Floats, surprise: float) -> NDArray[np.bool_]:
        """The rows with a cell at least so surprising, at a fraction of the cost of measuring each."""
        return self.tails.beyond(z, surprise) | self.residual_tails.beyond(found, surprise)

    def culprits(self, columns: Floats) -> Ints:
        """For each row. A wild cell also spoils the residuals of the others, so it goes before them."""
        z, found = self.standardized(columns)
        alone = self.tails.surprise(z)
        places: Ints = np.where(alone.max(axis=0) > _TAME, alone, self.surprise(z, found)).argmax(axis=0)
        return places

    def suspects(self, columns: Floats) -> list[list[int]]:
        """For each of a few rows: its culprit, and if that cell is ordinary on its own, what it is at odds with."""
        culprits, rows = self.culprits(columns), np.arange(columns.shape[1])
        alone = self.tails.surprise(_standardized(columns, self.centres, self.scales))[culprits, rows]
        is_plain = (alone > _TAME) | (not len(self.weights))
        return [
            [k] if plain else [k, *partners(self.weights, k)]
            for k, plain in zip(culprits.tolist(), is_plain, strict=True)
        ]


def partners(weights: Floats, column: int) -> list[int]:
    """The few columns that weigh most in this one's residual, each at least a third as much as the first."""
    sizes = np.abs(np.where(np.arange(weights.shape[1]) == column, 0, weights[column]))
    return [k for k in np.argsort(-sizes)[:PARTNERS].tolist() if k != column and sizes[k] >= sizes.max() / 3]


def _centre_and_scale(column: Floats) -> tuple[float, float]:
    if not len(column):
        return 0.0, 1.0
    middle, outer = column[len(column) // 2], len(column) // 20
    return middle, (column[-1 - outer] - column[outer]) / 3 or column[-1] - column[0] or abs(middle) or 1.0


def _standardized(columns: Floats, centres: Floats, scales: Floats, out: Floats | None = None) -> Floats:
    with np.errstate(over="ignore"):
        z: Floats = np.subtract(columns, centres, out=out)
        z /= scales
    return np.clip(z, -_WILDEST, _WILDEST, out=z)
